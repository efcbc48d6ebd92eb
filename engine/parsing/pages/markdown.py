"""Split Markdown and MDX into blocks."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from engine.parsing.pages.blocks import (
    CODE_DIRECTIVES,
    DATA_DIRECTIVES,
    VERSION_DIRECTIVES,
    Block,
    get_directive_language,
    parse_language,
    skip_directive_options,
)
from engine.parsing.pages.markdown_syntax import create_markdown_parser
from engine.parsing.pages.rst import split_rst
from engine.patterns import compile_lazily

if TYPE_CHECKING:
    from markdown_it.token import Token

# The content of a directive that is nested more deeply counts as code.
_MAX_DIRECTIVE_DEPTH = 5
_MYST_DIRECTIVE = compile_lazily(r"[ ]*+\{(?P<name>[a-z][\w:-]++)\}(?P<argument>.*)")
# R Markdown and Quarto write a language in braces, as MyST writes a directive.
_BRACED_LANGUAGES = ("python", "bash", "sh", "js", "sql", "julia", "cpp", "java", "rust", "go")
# In HTML, MDX and MyST, and as an unused link definition.
_COMMENT = compile_lazily(r"[\s>]*+(?:(?s:<!--(?:(?!-->).)*+-->|\{/\*(?:(?!\*/).)*+\*/\})\s*+|(?:%|\[//\]:) .*+\s*+)++")


def parse_markdown(lines: Sequence[str], *, is_mdx: bool, parses_inline: bool = False) -> list["Token"]:
    # markdown-it also ends a line at a bare carriage return, which git does not.
    text = "\n".join(lines).replace("\r", " ")
    return create_markdown_parser(is_mdx=is_mdx, parses_inline=parses_inline).parse(text)


def parse_directive(fence: "Token", depth: int) -> tuple[str, str]:
    """Return the name and the argument of the MyST directive `fence`; an empty name if it is an ordinary fence."""
    match = _MYST_DIRECTIVE.match(fence.info)
    if match is None or match["name"] in _BRACED_LANGUAGES or depth >= _MAX_DIRECTIVE_DEPTH:
        return "", fence.info
    return match["name"], match["argument"]


def _split_fence(fence: "Token", start: int, end: int, depth: int) -> Iterator[Block]:
    lines = fence.content.removesuffix("\n").split("\n") if fence.content else []
    name, argument = parse_directive(fence, depth)
    if not name or name in CODE_DIRECTIVES:
        option_count = skip_directive_options(lines, 0, len(lines)) if name else 0
        language = get_directive_language(name, argument) if name else parse_language(argument)
        yield Block(
            start + 1 + option_count, start + 1 + len(lines), "code", language, opening=(fence.markup or "~~~",)
        )
    elif name in DATA_DIRECTIVES or name in VERSION_DIRECTIVES:
        yield Block(start, end, "hidden" if name in DATA_DIRECTIVES else "paragraph")
    else:
        yield Block(start, start + 1, "paragraph")
        for block in split_rst(lines) if name == "eval-rst" else split_markdown(lines, is_mdx=False, depth=depth + 1):
            yield block._replace(start=start + 1 + block.start, end=start + 1 + block.end)


def split_markdown(lines: Sequence[str], *, is_mdx: bool, depth: int = 0) -> Iterator[Block]:
    table_header: tuple[str, ...] = ()
    for token in parse_markdown(lines, is_mdx=is_mdx):
        if token.map is None:
            continue
        start, end = token.map
        match token.type:
            case "fence":
                yield from _split_fence(token, start, end, depth)
            case "code_block":
                yield Block(start, end, "code", opening=("~~~",))
            case "heading_open":
                end -= not token.markup.startswith("#")
                yield Block(start, end, "heading", heading_level=int(token.tag[1]), is_editable=False)
            case "table_open":
                table_header = tuple(line.lstrip("> \t") for line in lines[start : start + 2])
            case "tr_open":
                yield Block(start, end, "paragraph", opening=table_header)
            case "front_matter" | "esm":
                yield Block(start, end, "hidden")
            case "html_block" | "jsx" | "paragraph_open" if _COMMENT.fullmatch("\n".join(lines[start:end])):
                yield Block(start, end, "hidden")
            case "paragraph_open" | "html_block" | "jsx" | "marker":
                yield Block(start, end, "paragraph", is_editable=token.type not in ("jsx", "marker"))
