"""A markdown-it parser with the block syntax of MDX, MkDocs, MyST and Docusaurus."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from engine.patterns import compile_lazily

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

FRONT_MATTER = compile_lazily(r"(---|\+\+\+)[ \t]*+\n(?![ \t]*+\n).*?^(?:\1|\.\.\.)[ \t]*+$", re.DOTALL | re.MULTILINE)
_MKDOCS_CONTAINER = compile_lazily(r"(?:!!!|\?\?\?\+?)[ ]*+[\w\"]|===[+!]*+[ ]++\"")
_COLON_FENCE = compile_lazily(r"(?P<marker>:{3,}+)[ ]*+(?P<info>.*)")
_JSX_START = compile_lazily(r"<[A-Za-z/>]|\{")
_JSX_TOKEN = compile_lazily(r"\"[^\"\n]*+\"|[<>{}]")
_CONTAINER_INDENTATION = 4


def _find_jsx_end(text: str, start: int, limit: int) -> int:
    """Return the end of the JSX tag or the expression in braces at `start`; `limit` if it is not closed before that."""
    depth = 0
    for token in _JSX_TOKEN.finditer(text, start, limit):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth <= 0 and token[0] == (">" if text[start] == "<" else "}"):
            return token.end()
    return limit


def find_jsx(text: str) -> Iterator[str]:
    """Yield each JSX tag and each expression in braces."""
    end = 0
    while match := _JSX_START.search(text, end):
        end = _find_jsx_end(text, match.start(), len(text))
        yield text[match.start() : end]


def _get_line(state: "StateBlock", index: int) -> str:
    return state.src[state.bMarks[index] + state.tShift[index] : state.eMarks[index]]


def _push_token(state: "StateBlock", token_type: str, start: int, end: int) -> None:
    token = state.push(token_type, "", 0)
    token.map, token.content = [start, end], state.getLines(start, end, state.blkIndent, False)
    state.line = end


def _parse_front_matter(state: "StateBlock", start: int, _end: int, _is_probe: bool) -> bool:
    match = FRONT_MATTER.match(state.src) if start == 0 else None
    if match:
        _push_token(state, "front_matter", 0, match[0].count("\n") + 1)
    return bool(match)


def _parse_mkdocs_container(state: "StateBlock", start: int, end: int, is_probe: bool) -> bool:
    """Parse an admonition or a tab, whose content is indented Markdown."""
    is_container = bool(_MKDOCS_CONTAINER.match(_get_line(state, start))) and not state.is_code_block(start)
    if is_container and not is_probe:
        _push_token(state, "marker", start, start + 1)
        indentation, state.blkIndent = state.blkIndent, state.sCount[start] + _CONTAINER_INDENTATION
        state.push("container_open", "", 1)
        state.md.block.tokenize(state, start + 1, end)
        state.push("container_close", "", -1)
        state.blkIndent = indentation
    return is_container


def _parse_colon_fence(state: "StateBlock", start: int, end: int, is_probe: bool) -> bool:
    """Parse `:::{name}` as a fence, and the other lines that start with `:::` as markers."""
    match = None if state.is_code_block(start) else _COLON_FENCE.match(_get_line(state, start))
    if match is None or is_probe:
        return bool(match)
    if match["info"].startswith("{"):
        closing_lines = (index for index in range(start + 1, end) if _get_line(state, index).strip() == match["marker"])
        last = next(closing_lines, end)
        _push_token(state, "fence", start, min(last + 1, end))
        token = state.tokens[-1]
        token.info, token.content = match["info"], state.getLines(start + 1, last, state.sCount[start], True)
        return True
    # `::: package.name` is a reference to code, which mkdocstrings resolves.
    if re.fullmatch(r"\w++\.[\w.]++", match["info"].strip()):
        return False
    _push_token(state, "marker", start, start + 1)
    return True


def _parse_esm(state: "StateBlock", start: int, end: int, _is_probe: bool) -> bool:
    is_esm = state.sCount[start] == 0 and _get_line(state, start).startswith(("import ", "export "))
    if is_esm:
        _push_token(state, "esm", start, next((index for index in range(start, end) if state.isEmpty(index)), end))
    return is_esm


def _parse_jsx(state: "StateBlock", start: int, end: int, is_probe: bool) -> bool:
    """Parse a tag or an expression that fills its line, or that spans several lines."""
    offset = state.bMarks[start] + state.tShift[start]
    if not _JSX_START.match(state.src, offset):
        return False
    jsx_end = _find_jsx_end(state.src, offset, state.eMarks[end - 1])
    if state.src[jsx_end : state.eMarks[start]].strip():
        return False
    if not is_probe:
        _push_token(state, "jsx", start, start + 1 + state.src.count("\n", offset, jsx_end))
    return True


@cache
def create_markdown_parser(*, is_mdx: bool, parses_inline: bool) -> "MarkdownIt":
    """Return a parser that leaves link reference definitions as paragraphs."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("reference")
    rules = parser.block.ruler
    rules.before("table", "front_matter", _parse_front_matter)
    rules.before("table", "mkdocs_container", _parse_mkdocs_container, {"alt": ["paragraph", "blockquote"]})
    rules.before("table", "colon_fence", _parse_colon_fence, {"alt": ["paragraph", "blockquote"]})
    if is_mdx:
        rules.before("table", "esm", _parse_esm)
        rules.before("table", "jsx", _parse_jsx, {"alt": ["paragraph", "blockquote"]})
        parser.disable(["code", "html_block"])
    return parser if parses_inline else parser.disable(["inline", "text_join"])
