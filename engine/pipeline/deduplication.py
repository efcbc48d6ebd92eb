"""Keep one candidate for each mistake."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from engine.candidates import Candidate
from engine.comments.sentences import parse_first_sentence
from engine.rules.registry import RULES_BY_NAME

_Position = tuple[int, int]


def _is_in_first_sentence(candidate: Candidate) -> bool:
    sentence, doc = parse_first_sentence(candidate.symbol), candidate.symbol.doc
    return bool(sentence and doc and doc.get_position(candidate.span[0])[0] <= doc.get_position(sentence.end)[0])


def deduplicate_candidates(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return one symbol's `candidates`, without those that repeat an earlier one's key, span or first sentence."""
    if len(candidates) < 2:
        return list(candidates)
    kept = []
    seen: set[str | tuple[int, int]] = set()
    is_first_sentence_reported = False
    for candidate in candidates:
        rule, (_, key) = RULES_BY_NAME[candidate.kind.rule], candidate.key
        if key in seen or candidate.span in seen:
            continue
        if is_first_sentence_reported and not rule.checks_tags and _is_in_first_sentence(candidate):
            continue
        kept.append(candidate)
        seen.update((key, candidate.span))
        is_first_sentence_reported |= rule.covers_first_sentence and _is_in_first_sentence(candidate)
    return kept


def _get_range(candidate: Candidate, span: tuple[int, int]) -> tuple[_Position, _Position]:
    assert candidate.symbol.doc
    start, end = span
    return candidate.symbol.doc.get_position(start), candidate.symbol.doc.get_position(end)


def merge_claims(candidates: Sequence[Candidate], claims: Sequence[Candidate]) -> list[Candidate]:
    """Return the rules' `candidates`, and those of the judge's `claims` that overlap neither them nor their edits.

    A candidate without a fix takes that of an overlapping claim.
    """
    merged = list(candidates)
    ranges_by_path: dict[str, list[tuple[int, _Position, _Position]]] = defaultdict(list)
    for index, candidate in enumerate(candidates if claims else ()):
        if candidate.symbol.doc:
            edits = candidate.fix if isinstance(candidate.fix, tuple) else ()
            for span in (candidate.span, *((edit.start, edit.end) for edit in edits)):
                ranges_by_path[candidate.symbol.path].append((index, *_get_range(candidate, span)))
    for claim in claims:
        start, end = _get_range(claim, claim.span)
        ranges = ranges_by_path[claim.symbol.path]
        overlapping = [index for index, other_start, other_end in ranges if other_start < end and start < other_end]
        if not overlapping:
            merged.append(claim)
        elif not any(merged[index].fix for index in overlapping):
            merged[overlapping[0]] = replace(merged[overlapping[0]], fix=claim.create_line_fix() or ())
    return merged
