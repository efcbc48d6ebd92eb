"""Extract the text of a doc comment."""

import html
import re
from functools import lru_cache

from engine.patterns import compile_lazily
from engine.types.symbol import Doc

_STRING_MARKERS = compile_lazily(r"\A\s*[rRuU]?(?:\"\"\"|'''|\"|')|(?:\"\"\"|'''|\"|')\Z")
_HASH_MARKERS = compile_lazily(r"^[ \t]*+#++:?", re.MULTILINE)
_COMMENT_MARKERS = compile_lazily(
    r"(?<!\*)\*+/\Z|^[ \t]*(?:/\*(?:[*!]<|[*!]*)|//(?:[/!]<|[/!]*)|\*++(?!/))(?:[ \t]*[-=*#~_+/]{4,}[ \t]*$)?",
    re.MULTILINE,
)
_MARKUP_CHARACTER = compile_lazily(r"[<\[`@\\*%#]")
_INLINE_MARKUP = [
    (compile_lazily(pattern), replacement)
    for pattern, replacement in (
        (r"\{@(?:link|linkplain|linkcode|code|literal|value)\s+#?([^{}]*)\}", r"\1"),
        (r"<(?:see|paramref|typeparamref)\s+\w+=\"(?:\w:)?([^\"]*)\"\s*/>", r"\1"),
        (r"</?(?:c|code|tt|b|i|em|strong|var|para|a|see|br)\b[^<>]*>", ""),
        (r"\[([^\[\]]+)\]\([^()]*\)", r"\1"),
        (r"\[(`[^`]+`)\](?:\[[^\[\]]*\])?", r"\1"),
        (r"(?::\w++){1,3}:`~?([^`]+)`", r"\1"),
        (r"(?<!\w)[@\\](?:p|a|c|e|b|ref) +|`+|(?<![\w*])\*\*?(?=\w+\*)|(?<=\w)\*\*?(?=[\s.,]|$)", ""),
        (r"(?<![\w@])[@%#](?=[A-Za-z_])", ""),
    )
]


def _replace_with_spaces(match: re.Match[str]) -> str:
    return "\n".join([" " * len(line) for line in match[0].split("\n")])


@lru_cache(maxsize=4096)
def mask_comment_markers(doc: Doc) -> str:
    """Return `doc` with its comment markers replaced by spaces, preserving offsets."""
    if doc.is_markup:
        return doc.raw
    markers = {"/": _COMMENT_MARKERS, "#": _HASH_MARKERS}.get(doc.raw.lstrip()[:1], _STRING_MARKERS)
    return markers.sub(_replace_with_spaces, doc.raw)


def strip_inline_markup(text: str) -> str:
    """Return `text` as one line without inline markup."""
    line = " ".join(text.split())
    for pattern, replacement in _INLINE_MARKUP if _MARKUP_CHARACTER.search(line) else ():
        line = pattern.sub(replacement, line)
    return html.unescape(line) if ";" in line else line
