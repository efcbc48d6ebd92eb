"""Rank the passages of a few files against a query, by BM25 and by their symbols' relation to the changed one."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache
from heapq import nlargest
from math import log
from posixpath import dirname
from statistics import fmean

from engine.index.proximity import get_file_stem
from engine.index.retrieval.file_search import FileSearch, round_count
from engine.index.retrieval.passages import Passage, list_passages
from engine.index.retrieval.terms import extract_terms
from engine.parsing.pages.formats import detect_page_format
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function

_SATURATION = 0.6
_LENGTH_NORMALIZATION = 0.4
_MEAN_TERM_COUNT = 25
# The bytes of distinct words that a passage adds to the word index.
_INDEX_BYTES_PER_PASSAGE = 60
_SAME_DIRECTORY_FACTOR = 1.2
_SAME_FILE_FACTOR = 1.4
# An inline comment shares many words with any code, and states less about it than other passages do.
_KIND_FACTORS = {"inline": 0.6, "page": 1.2}
# For a page that is named after the changed file or one of its directories.
_TOPIC_FACTOR = 1.4
# The second hop adds this many terms, from this many passages.
_HOP_TERM_COUNT = 25
_HOP_PASSAGE_COUNT = 5
_HOP_WEIGHT = 0.8
# Shares of the best score, for a caller's comment and for that of a declaration that the change names.
_CALLER_BONUS = 0.3
_NAMED_BONUS = 0.4
# The share of a score that passes to the adjacent passages of a section or comment.
_NEIGHBOR_SHARE = 0.45
_REFERENCE_COUNT = 3
_FILE_DISCOUNT = 0.01


@dataclass(frozen=True)
class Query:
    path: str
    # The changed symbol's name; empty if it has none.
    name: str
    weights: Mapping[str, float]
    # The names whose uses and declarations relate a file to the change.
    identifiers: frozenset[str]


class _FileTerms:
    def __init__(self, file: ParsedFile) -> None:
        self.path = file.source.path
        self.passages = file.get_view(list_passages)
        self.counts: dict[Passage, Counter[str]] = {}
        # For each term, the passages that have it, with its BM25 weight in them.
        self.postings: dict[str, list[tuple[Passage, float]]] = defaultdict(list)
        stem = get_file_stem(self.path)
        extract_context_terms = cache(lambda headings, name: {*extract_terms(" ".join([stem, *headings[-3:], name]))})
        for passage in self.passages:
            context_terms = extract_context_terms(passage.headings, passage.symbol.qualified_name)
            counts = self.counts[passage] = Counter([*extract_terms(passage.text), *context_terms])
            penalty = _SATURATION * (1 + _LENGTH_NORMALIZATION * (counts.total() / _MEAN_TERM_COUNT - 1))
            factor = 1 if passage.is_code_block else _KIND_FACTORS.get(passage.symbol.kind, 1)
            for term, count in counts.items():
                self.postings[term].append((passage, factor * count / (count + penalty)))


def _is_description(passage: Passage) -> bool:
    return not passage.is_code_block and passage.symbol.kind != "inline"


def _compute_prior(path: str, changed_path: str) -> float:
    if detect_page_format(path):
        topic = set(extract_terms(get_file_stem(path)))
        return _TOPIC_FACTOR if topic and topic <= set(extract_terms(changed_path)) else 1
    if path == changed_path:
        return _SAME_FILE_FACTOR
    return _SAME_DIRECTORY_FACTOR if dirname(path) == dirname(changed_path) else 1


def _get_reference_score(scores: Mapping[Passage, float]) -> float:
    """Return the mean of the best scores. The changed symbol's own comment alone would dwarf the others."""
    return fmean(nlargest(_REFERENCE_COUNT, scores.values()) or [1])


def _diversify_files(scores: Mapping[Passage, float]) -> dict[Passage, float]:
    """Sort `scores`, discounting each passage for the better ones in its file."""
    counts: Counter[str] = Counter()
    discounted = {}
    for passage in sorted(scores, key=scores.__getitem__, reverse=True):
        discounted[passage] = scores[passage] / (1 + _FILE_DISCOUNT * counts[passage.path])
        counts[passage.path] += 1
    return dict(sorted(discounted.items(), key=lambda item: -item[1]))


class PassageSearch:
    def __init__(self, files: Sequence[ParsedFile], file_search: FileSearch, changed_path: str) -> None:
        self._files = [file.get_view(_FileTerms) for file in files]
        self._paths = {file.source.path for file in files}
        self._file_search = file_search
        self._passages = [passage for file in self._files for passage in file.passages]
        estimated_count = file_search.documentation_size / _INDEX_BYTES_PER_PASSAGE
        self._passage_count = max(estimated_count, round_count(len(self._passages)))
        self._priors = [_compute_prior(file.path, changed_path) for file in self._files]
        self._idfs: dict[str, float] = {}

    def _compute_idf(self, term: str) -> float:
        """Estimate the inverse frequency of `term` in all passages. A file that is not loaded counts as one."""
        if term not in self._idfs:
            paths = self._file_search.paths_by_term.get(term, set())
            count = (
                sum(len(file.postings.get(term, ())) for file in self._files) + len(paths) - len(self._paths & paths)
            )
            self._idfs[term] = log(1 + self._passage_count / round_count(count + 1))
        return self._idfs[term]

    def _score_terms(self, weights: Mapping[str, float]) -> dict[Passage, float]:
        scores: dict[Passage, float] = defaultdict(float)
        for term, weight in sorted(weights.items()):
            term_score = weight * self._compute_idf(term)
            for file, prior in zip(self._files, self._priors, strict=True):
                for passage, passage_weight in file.postings.get(term, ()):
                    scores[passage] += prior * term_score * passage_weight
        return scores

    def _select_hop_terms(
        self, scores: Mapping[Passage, float], query_weights: Mapping[str, float]
    ) -> dict[str, float]:
        weights: dict[str, float] = defaultdict(float)
        for passage in nlargest(_HOP_PASSAGE_COUNT, filter(_is_description, scores), key=scores.__getitem__):
            for term in passage.file.get_view(_FileTerms).counts[passage]:
                weights[term] += scores[passage] / (1 + query_weights.get(term, 0))
        terms = nlargest(_HOP_TERM_COUNT, sorted(weights), key=lambda term: weights[term] * self._compute_idf(term))
        return {term: weights[term] for term in terms}

    def expand_query(self, weights: Mapping[str, float]) -> dict[str, float]:
        """Return the weighted terms of the best passages. They find the copies that share no word with the code."""
        return self._select_hop_terms(self._score_terms(weights), weights)

    def _compute_bonus(self, passage: Passage, query: Query, rare_names: Set[str]) -> float:
        symbol = passage.symbol
        if symbol.name in rare_names and symbol.kind != "inline":
            return _NAMED_BONUS
        is_caller = query.name in rare_names and isinstance(symbol, Function) and f"{query.name}(" in symbol.own_body
        return _CALLER_BONUS if is_caller else 0

    def score_passages(self, query: Query) -> dict[Passage, float]:
        """Return the matching passages, best first, with scores that are relative to the best ones."""
        scores = self._score_terms(query.weights)
        hop_scores = self._score_terms(self._select_hop_terms(scores, query.weights))
        best, best_hop = _get_reference_score(scores), _get_reference_score(hop_scores)
        rare_names = set(filter(self._file_search.is_rare_identifier, query.identifiers))
        totals = [
            scores.get(passage, 0) / best
            + _HOP_WEIGHT * hop_scores.get(passage, 0) / best_hop
            + self._compute_bonus(passage, query, rare_names)
            for passage in self._passages
        ]
        neighbor_scores = [0.0] * len(totals)
        for index, (passage, following) in enumerate(zip(self._passages, self._passages[1:], strict=False)):
            if passage.is_same_section(following):
                neighbor_scores[index] = max(neighbor_scores[index], totals[index + 1])
                neighbor_scores[index + 1] = totals[index]
        smoothed_scores = {
            passage: max(total, total + _NEIGHBOR_SHARE * (neighbor_score - total))
            for passage, total, neighbor_score in zip(self._passages, totals, neighbor_scores, strict=True)
            if total or neighbor_score
        }
        return _diversify_files(smoothed_scores)
