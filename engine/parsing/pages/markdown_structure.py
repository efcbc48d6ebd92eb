"""Describe what a fix must preserve in Markdown and MDX: everything except words and code."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING

from engine.parsing.link_targets import list_targets_and_paths
from engine.parsing.pages.blocks import CODE_DIRECTIVES, DATA_DIRECTIVES
from engine.parsing.pages.markdown import parse_directive, parse_markdown
from engine.parsing.pages.markdown_syntax import find_jsx
from engine.parsing.pages.rst_structure import describe_directive, iterate_rst_structure
from engine.patterns import compile_lazily

if TYPE_CHECKING:
    from markdown_it.token import Token

# The label of a reference link, which a definition anywhere on the page may resolve, and a definition's target.
_LINK_LABEL = compile_lazily(r"\[[^\[\]]*+\](?!\[[^\]])(?::\s*+\S++)?")
# A site generator's tag, such as `{% include a %}` or `{{< ref "a" >}}`, and a snippet's path in MkDocs.
_TEMPLATE_TAG = compile_lazily(r"\{[{%!][^{}]*+\}|-8<-.*")
_HTML_MARKUP = compile_lazily(r"(?is)<h[1-6]\b.{0,500}?</h[1-6]>|<[^<>]*+>")
_CELL_SEPARATOR = compile_lazily(r"(?<!\\)\|")


def _join_text(tokens: Sequence["Token"]) -> str:
    """Return the text of the inline `tokens`. In a code span that is no role's argument, only the words remain."""
    pieces = [""]
    for token in tokens:
        if token.type == "code_inline":
            is_role = pieces[-1].endswith("}")
            pieces.append("`" + (token.content if is_role else re.sub(r"\W", " ", token.content)) + "`")
        else:
            pieces.append(token.content if token.type in ("text", "html_inline") else "\n")
    return "".join(pieces)


def _describe_text(text: str) -> Hashable:
    return *list_targets_and_paths(text), *_LINK_LABEL.findall(text), *_TEMPLATE_TAG.findall(text)


def _iterate_inline_structure(tokens: Sequence["Token"], *, is_mdx: bool) -> Iterator[Hashable]:
    for token in tokens:
        if token.type not in ("text", "softbreak"):
            yield token.type, token.attrs.get("href"), token.attrs.get("src")
    text = _join_text(tokens)
    yield _describe_text(text), text.count("`"), *_HTML_MARKUP.findall(text)
    if is_mdx:
        yield text.count("<"), text.count("}"), *find_jsx(text)


def _iterate_fence_structure(fence: "Token", depth: int) -> Iterator[Hashable]:
    name, argument = parse_directive(fence, depth)
    yield describe_directive(name, argument) if name else argument
    if name == "eval-rst":
        yield from iterate_rst_structure(fence.content.split("\n"))
    elif name in DATA_DIRECTIVES:
        yield fence.content
    elif name and name not in CODE_DIRECTIVES:
        yield from iterate_markdown_structure(fence.content.split("\n"), is_mdx=False, depth=depth + 1)


def iterate_markdown_structure(lines: Sequence[str], *, is_mdx: bool, depth: int = 0) -> Iterator[Hashable]:
    """Yield values that are equal for two pages with the same structure, links, anchors and paths."""
    is_heading = False
    for token in parse_markdown(lines, is_mdx=is_mdx, parses_inline=True):
        yield token.type, token.tag, token.markup, token.hidden
        if is_heading or token.type in ("front_matter", "esm", "jsx", "marker"):
            yield token.content
        elif token.type == "inline":
            yield from _iterate_inline_structure(token.children or (), is_mdx=is_mdx)
        elif token.type == "fence":
            yield from _iterate_fence_structure(token, depth)
        elif token.type == "html_block":
            yield _describe_text(token.content), *_HTML_MARKUP.findall(token.content)
        elif token.type == "tr_open" and token.map:
            # The parser drops the cells past the header's count.
            yield len(_CELL_SEPARATOR.findall(lines[token.map[0]]))
        is_heading = token.type == "heading_open"
