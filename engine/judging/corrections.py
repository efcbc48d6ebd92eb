"""Turn a model's replacement into an edit of the quoted words that keeps their line breaks and comment markers."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import takewhile

from engine.patterns import compile_lazily
from engine.types.finding import Edit

_WORD = compile_lazily(r"\S+")
_TOKEN = compile_lazily(r"\w+|\W")


def _distribute_gaps(old_gaps: Sequence[str], word_count: int) -> list[str]:
    """Return the gaps in front of `word_count` words that replace those after `old_gaps`, keeping the line breaks."""
    gaps = [*old_gaps[:1], *[" "] * word_count][:word_count]
    for index, gap in enumerate(old_gaps[1:], 1):
        if "\n" in gap and word_count > 1:
            gaps[min(max(round(index * word_count / len(old_gaps)), 1), word_count - 1)] = gap
    return gaps


def rewrap_words(raw: str, masked: str, replacement: str) -> str:
    """Return `replacement` in the layout of `raw`. `masked` is `raw` with spaces in place of its markers."""
    matches = list(_WORD.finditer(masked))
    old_gaps = [raw[end : match.start()] for end, match in zip([0, *(m.end() for m in matches)], matches, strict=False)]
    old_words, new_words = [match[0] for match in matches], replacement.split()
    gaps: list[str] = []
    pending_break = ""
    for operation, start, end, new_start, new_end in SequenceMatcher(None, old_words, new_words, False).get_opcodes():
        own_gaps = old_gaps[start:end]
        new_gaps = own_gaps if operation == "equal" else _distribute_gaps(own_gaps, new_end - new_start)
        line_breaks = [gap for gap in own_gaps if "\n" in gap]
        is_break_lost = len(line_breaks) > sum("\n" in gap for gap in new_gaps)
        if new_gaps and pending_break and "\n" not in new_gaps[0]:
            new_gaps[0] = pending_break
        # A line break among the deleted words moves to the next word.
        pending_break = line_breaks[-1] if is_break_lost else ""
        gaps += new_gaps
    return new_words[0] + "".join((gap or " ") + word for gap, word in zip(gaps[1:], new_words[1:], strict=True))


def _measure_common_prefix(old_tokens: Sequence[str], new_tokens: Sequence[str]) -> int:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(old_tokens, new_tokens, strict=False))
    return sum(len(token) for token, _ in pairs)


def create_minimal_edit(start: int, old_text: str, new_text: str) -> Edit:
    """Return the edit of `old_text`, at offset `start`, without the tokens that `new_text` keeps at both ends."""
    prefix_length = _measure_common_prefix(_TOKEN.findall(old_text), _TOKEN.findall(new_text))
    suffix_length = _measure_common_prefix(*(_TOKEN.findall(t[prefix_length:])[::-1] for t in (old_text, new_text)))
    text = new_text[prefix_length : len(new_text) - suffix_length]
    return Edit(start + prefix_length, start + len(old_text) - suffix_length, text)
