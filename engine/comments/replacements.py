"""Reject a word replacement that would leave the text around it false or ungrammatical."""

import re
from collections.abc import Sequence

from engine.patterns import compile_lazily
from engine.types.finding import Edit

_CONTEXT_LENGTH = 100
_ARTICLE = compile_lazily(r"(?i)\b(an?)\s+(?:\{@\w+\s+#?|<\w+>|<\w+ \w+=\"|(?::\w+)+:`~?|[@\\]\w+ |[`'\"*\[])*\Z")
# Spelling does not determine the article of "user", "hour", "one" or an acronym, so these match neither pattern.
_TAKES_AN = compile_lazily(r"(?i:[ai]|e(?!u)|o(?!n[ec])|u[pn](?!i))|8|1[18](?!\d)")
_TAKES_A = compile_lazily(r"(?i:[bcdgjkpqtvwyz]|h(?!our|on|eir)[aeiou])|[FLMNRSflmnrs][a-z]|[02-79]|1(?![18])")
# What follows a value and restates or explains it: "300 (5 minutes)", "0, which disables it".
_EXPLANATION = compile_lazily(
    r"(?:</\w+>|[`'\"}])*(?: ?[a-z]+)?\s*(?:\(|[,;:]?\s*(?:which|meaning|i\.e|that is|so|because|since|as)\b|, or\b)"
)


def _keeps_agreement(text: str, edit: Edit) -> bool:
    """Return whether the article before `edit` and the plural after it agree with the new text."""
    old_text, following = text[edit.start : edit.end], text[edit.end : edit.end + _CONTEXT_LENGTH]
    if article := _ARTICLE.search(text, max(0, edit.start - _CONTEXT_LENGTH), edit.start):
        expected = _TAKES_AN if article[1].lower() == "an" else _TAKES_A
        if not expected.match(edit.text.lstrip("\"'")):
            return False
    if "1" in (old_text, edit.text) and re.match(r" (?!(?:ms|s|px|if|when|on|for|by|and|or|in|to)\b)[a-z]", following):
        return False
    return not (following.startswith("s") and edit.text.endswith(("s", "x", "y", "ch", "sh")))


def require_agreement(text: str, edits: Sequence[Edit]) -> list[Edit]:
    """Return `edits`, or none of them if one would break an article or a plural in `text`."""
    return list(edits) if all(_keeps_agreement(text, edit) for edit in edits) else []


def replace_value(text: str, start: int, end: int, value: str) -> list[Edit]:
    """Return the edit that replaces a stated value, or none if `text` goes on to explain the old value."""
    return [] if _EXPLANATION.match(text, end) else require_agreement(text, [Edit(start, end, value)])
