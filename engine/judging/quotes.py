"""Find a model's quotes in the passage and the code that it was shown, whatever their whitespace and markers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from engine.index.retrieval.code_lines import CodeLine
from engine.index.retrieval.passages import Passage
from engine.judging.requests import MAX_LINE_LENGTH, replace_unprintable
from engine.patterns import compile_lazily

# A request's prefix, a block quote's marker, or a comment marker, which a code block may contain too.
_LINE_MARKERS = compile_lazily(r"^(?:[ \t]*+(?:\+?>|//[/!]?|#+|/?\*+)(?=\s|$))+", re.MULTILINE)
_CODE_PREFIX = compile_lazily(r"^[|+-] ", re.MULTILINE)
_WORD_CHARACTER = compile_lazily(r"\w")


@dataclass(frozen=True, slots=True)
class Quote:
    # The passage's text, in which the whitespace includes every marker that the quote ignores.
    text: str
    # The ranges of `text` that match.
    spans: Sequence[tuple[int, int]]
    ignores_markers: bool


def mask_line_markers(text: str) -> str:
    return _LINE_MARKERS.sub(lambda match: " " * len(match[0]), text)


def _find_spans(quote: str, text: str) -> list[tuple[int, int]]:
    """Return the ranges of `text` that equal `quote` apart from whitespace, and that split no word."""
    if not _WORD_CHARACTER.search(quote):
        return []
    needle, haystack = "".join(quote.split()), "".join(text.split())
    index = haystack.find(needle)
    offsets = [offset for offset, character in enumerate(text) if not character.isspace()] if index >= 0 else []
    spans = []
    while index >= 0:
        start, end = offsets[index], offsets[index + len(needle) - 1] + 1
        if not any(offset and re.fullmatch(r"\w\w", text[offset - 1 : offset + 1]) for offset in (start, end)):
            spans.append((start, end))
        index = haystack.find(needle, index + 1)
    return spans


def find_quote(quote: str, passage: Passage) -> Quote | None:
    text = replace_unprintable(passage.text)
    masked_text = mask_line_markers(text)
    if spans := _find_spans(mask_line_markers(quote), masked_text):
        return Quote(masked_text, spans, ignores_markers=True)
    spans = _find_spans(quote, text)
    return Quote(text, spans, ignores_markers=False) if spans else None


def _find_lines(quote: str, code: Sequence[CodeLine]) -> Iterator[CodeLine]:
    """Yield the lines that `quote` covers, on the new side and on the old side of each file."""
    for other_status in ("removed", "added"):
        for _, group in groupby((line for line in code if line.status != other_status), lambda line: line.path):
            lines = list(group)
            text = replace_unprintable("\n".join(line.text[:MAX_LINE_LENGTH] for line in lines))
            for start, end in _find_spans(quote, text)[:100]:
                yield from lines[text.count("\n", 0, start) : text.count("\n", 0, end) + 1]


def find_evidence(quote: str, code: Sequence[CodeLine], passage: Passage) -> CodeLine | None:
    """Return the line of `code` that `quote` most likely means: a changed one, or else the nearest to `passage`."""
    unprefixed = _CODE_PREFIX.sub("", quote)
    lines = list(_find_lines(quote, code)) or list(_find_lines(unprefixed, code))
    if not lines and "\n" in unprefixed:
        # A quote may have lines of both sides, or omit some between them.
        matches = [
            list(_find_lines(part, code)) for part in unprefixed.split("\n")[:10] if _WORD_CHARACTER.search(part)
        ]
        lines = [line for match in matches for line in match] if all(matches) else []

    def get_rank(line: CodeLine) -> tuple[int, bool, int]:
        status_rank = ("added", "removed", "unchanged").index(line.status)
        is_other_file = line.path != passage.path
        return status_rank, is_other_file, 0 if is_other_file else abs(line.number - passage.symbol.line)

    return min(lines, key=get_rank, default=None)
