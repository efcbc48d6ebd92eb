"""Convert plain text to the markup of a documentation tool."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass

from engine.comments.style import Style
from engine.patterns import compile_lazily
from engine.text.tokenization import TYPE_ARGUMENTS
from engine.types.traits import DocTool

_CODE_SPAN = compile_lazily(r"`+([^`\s](?:[^`]*[^`\s])?)`+")
_ARGUMENTS = rf"(?<=\w){TYPE_ARGUMENTS}"
# Type arguments, call arguments and subscripts are part of a word, even if they contain spaces.
_WORD = compile_lazily(rf"(?:{_ARGUMENTS}|(?<=\w)\([^()]*\)|\[[^\[\]]*\]|\S)+")
_PUNCTUATED_WORD = compile_lazily(r"""([("]*)(.+?)((?:'s)?[).,;:!?"]*)""")
_UNESCAPED_LESS_THAN = compile_lazily(r"(?<= )<(?= )(?![^{}]*\})")
_URL = compile_lazily(r"[a-z]+://[^\s<>]+")


def _format_backtick_code(code: str) -> str:
    return f"`{code}`"


def _escape_xml(text: str) -> str:
    return html.escape(text, quote=False)


def _escape_javadoc(text: str) -> str:
    return _escape_xml(text).replace("@", "&#64;")


def _format_javadoc_code(code: str) -> str:
    return f"<code>{_escape_javadoc(code)}</code>" if re.search(r"[{}@]", code) else f"{{@code {code}}}"


def _escape_doxygen(text: str) -> str:
    return re.sub(r"<(?=[\w/!])|(?<!\w)(?:[#@]|::)(?=\w)|&(?=\w+;)", r"\\\g<0>", text)


def _format_doxygen_code(code: str) -> str:
    # Clang does not support backticks, and parses `<b>` between them as HTML.
    return _escape_doxygen(code) if re.search(r"(?<!\w)<[\w/]|<[a-z]{1,3}>|@", code) else _format_backtick_code(code)


@dataclass(frozen=True)
class _Markup:
    # Matches a word that must be formatted as code, because the tool would misparse it as prose.
    is_code: re.Pattern[str]
    code: Callable[[str], str] = _format_backtick_code
    prose: Callable[[str], str] = str
    link: str = "{}"


_GENERIC = compile_lazily(_ARGUMENTS)
_NEVER_MATCHES = compile_lazily(r"(?!)")
_DOXYGEN = _Markup(_GENERIC, _format_doxygen_code, _escape_doxygen)
# TSDoc's rules, which suit JSDoc's Markdown too.
_TSDOC = _Markup(compile_lazily(r"[<>{}@]|^\*."))
# Matches what clippy treats as an identifier, and what Markdown treats as a link, HTML or emphasis.
_RUSTDOC = compile_lazily(r"_|::|\w\(\)|[a-z]\d*[A-Z]|(?:[A-Z]\d*){2}(?!s\b)[a-z]|[\[\]]|\w<|<[\w/!]|\*\w|\w\*")
_MARKUPS: dict[DocTool, _Markup] = {
    "javadoc": _Markup(_GENERIC, _format_javadoc_code, _escape_javadoc),
    "xmldoc": _Markup(_GENERIC, lambda code: f"<c>{_escape_xml(code)}</c>", _escape_xml),
    "jsdoc": _TSDOC,
    "rustdoc": _Markup(_RUSTDOC, link="<{}>"),
    "doxygen": _DOXYGEN,
    "godoc": _Markup(_NEVER_MATCHES),
}


def _format_word(word: str, markup: _Markup) -> str:
    parts = _PUNCTUATED_WORD.fullmatch(word)
    assert parts
    before, core, after = parts.groups()
    while core.count("(") > core.count(")") and after.startswith(")"):
        core, after = core + ")", after[1:]
    if _URL.fullmatch(core):
        return before + markup.link.format(markup.prose(core)) + after
    return before + markup.code(core) + after if markup.is_code.search(core) else markup.prose(word)


def escape_markup(markup: str, doc_tool: DocTool) -> str:
    """Escape each bare `<` in `markup`, so that a reused description causes no linter warning."""
    return _UNESCAPED_LESS_THAN.sub("&lt;", markup) if doc_tool in ("javadoc", "xmldoc") else markup


def apply_markup(text: str, doc_tool: DocTool, style: Style) -> str:
    """Format the code in `text` and escape the rest. `text` may already contain backtick code spans."""
    markup = _MARKUPS.get(doc_tool)
    # Doxygen skips plain and kernel-doc comments, where an escaping backslash would be visible.
    if markup is None or (markup is _DOXYGEN and (style.opener in ("//", "/*") or style.template.startswith("{name}"))):
        return text
    return "".join(
        markup.code(piece)
        if index % 2
        else _WORD.sub(lambda word: _format_word(word[0], markup), piece.replace("`", "'"))
        for index, piece in enumerate(_CODE_SPAN.split(text))
    )
