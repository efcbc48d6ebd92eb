"""Select the passages that a change may make false: those that describe its code, and those that it writes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice
from math import inf

from engine.diff.comparison import Comparison
from engine.index.proximity import get_file_stem
from engine.index.retrieval.passage_search import Query
from engine.index.retrieval.passages import Passage, list_passages
from engine.index.retrieval.search import search_passages
from engine.index.retrieval.terms import extract_terms
from engine.index.retrieval.unparsed_docs import UNPARSED_LANGUAGE
from engine.index.symbol_table import RepositoryIndex
from engine.judging.hunks import Hunk, list_hunks
from engine.judging.kinds import WRONG_CLAIM
from engine.judging.new_text import find_new_text
from engine.text.tokenization import CODE_NAME
from engine.types.finding import SkippedFile

DisabledRules = Callable[[str], Set[str]]

MAX_SEARCHED_HUNKS = 150
_MAX_QUERY_TERMS = 80
_NEARBY_LINES = 4
_OWN_TEXT_LENGTH = 600
_MAX_RANKED_PASSAGES = 250
_MIN_SCORE = 0.2
# An inline comment rarely describes other code than that beside it.
_MIN_INLINE_SCORE = 0.35
# The score of a changed symbol's own comments, which exceeds that of any other passage.
OWN_SCORE = inf


@dataclass(frozen=True)
class Selection:
    hunks: Sequence[Hunk]
    # For each hunk that was searched, the passages that may describe it with their scores, best first.
    rankings: Mapping[Hunk, Mapping[Passage, float]]
    # The passages that the change adds or edits.
    new_passages: Sequence[Passage]
    new_lines: Set[tuple[str, int]]
    skipped: Sequence[SkippedFile]

    @property
    def unsearched_count(self) -> int:
        return sum(not hunk.is_import for hunk in self.hunks) - len(self.rankings)


def is_enabled(passage: Passage, get_disabled_rules: DisabledRules) -> bool:
    rule = WRONG_CLAIM.rule
    return not passage.symbol.ignores_rule(rule) and rule not in get_disabled_rules(passage.path)


def _list_own_passages(hunk: Hunk) -> list[Passage]:
    """Return the comment on the symbol of `hunk`, and the comments among its lines."""
    if hunk.is_file_deleted:
        return []
    numbers = {line.number for line in hunk.lines}
    return [
        passage
        for passage in hunk.file.get_view(list_passages)
        if passage.symbol is hunk.symbol
        or (passage.symbol.kind == "inline" and (passage.line in numbers or passage.end_line + 1 in numbers))
    ]


def _build_query(hunk: Hunk, own_passages: Iterable[Passage]) -> Query:
    removed, added = (
        " ".join(x.text for x in hunk.changed_lines if x.status == status) for status in ("removed", "added")
    )
    name = hunk.symbol.name if hunk.symbol else ""
    first, last = hunk.changed_lines[0].index - _NEARBY_LINES, hunk.changed_lines[-1].index + _NEARBY_LINES
    nearby = " ".join(line.text for line in hunk.context_lines if first <= line.index <= last)
    weighted_terms = [
        (1.0, extract_terms(f"{removed} {added}")),
        (0.5, set(extract_terms(removed)) ^ set(extract_terms(added))),
        (1.0, extract_terms(name)),
        (0.8, extract_terms(" ".join([get_file_stem(hunk.path), *(hunk.symbol.scope if hunk.symbol else ())]))),
        (0.3, extract_terms(nearby)),
        (0.3, extract_terms(" ".join(passage.normalized_text for passage in own_passages)[:_OWN_TEXT_LENGTH])),
    ]
    weights: dict[str, float] = defaultdict(float)
    for weight, terms in weighted_terms:
        for term in set(terms):
            weights[term] += weight
    # Longer terms are rarer.
    kept_terms = nlargest(_MAX_QUERY_TERMS, weights, key=lambda term: (weights[term], len(term), term))
    identifiers = {name, *CODE_NAME.findall(f"{removed} {added}")[:_MAX_QUERY_TERMS]} - {""}
    return Query(hunk.path, name, {term: weights[term] for term in kept_terms}, frozenset(identifiers))


def _is_relevant(passage: Passage, score: float) -> bool:
    is_inline = passage.symbol.kind == "inline" and passage.symbol.language != UNPARSED_LANGUAGE
    return score >= (_MIN_INLINE_SCORE if is_inline else _MIN_SCORE)


def _rank_passages(
    hunks: Sequence[Hunk], index: RepositoryIndex, is_selectable: Callable[[Passage], bool]
) -> dict[Hunk, dict[Passage, float]]:
    own_passages = {hunk: _list_own_passages(hunk) for hunk in hunks}
    results = search_passages([_build_query(hunk, own_passages[hunk]) for hunk in hunks], index)
    rankings = {}
    for hunk, scores in zip(hunks, results, strict=True):
        ranking = dict.fromkeys(own_passages[hunk], OWN_SCORE)
        ranking |= {p: score for p, score in scores.items() if _is_relevant(p, score) and p not in ranking}
        rankings[hunk] = {p: ranking[p] for p in islice(filter(is_selectable, ranking), _MAX_RANKED_PASSAGES)}
    return rankings


def select_passages(comparison: Comparison, index: RepositoryIndex, get_disabled_rules: DisabledRules) -> Selection:
    def is_selectable(passage: Passage) -> bool:
        return not passage.symbol.test and is_enabled(passage, get_disabled_rules)

    hunks, skipped = list_hunks(comparison, index)
    # Existing documentation rarely describes a new symbol.
    searched = sorted((hunk for hunk in hunks if not hunk.is_import), key=lambda hunk: hunk.is_new_symbol)
    rankings = _rank_passages(searched[:MAX_SEARCHED_HUNKS], index, is_selectable) if searched else {}
    new_text = find_new_text(comparison, index)
    return Selection(hunks, rankings, list(filter(is_selectable, new_text.passages)), new_text.lines, skipped)
