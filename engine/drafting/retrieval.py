"""Find the documented functions of a repository that are most similar to a given function."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.comments.sentences import extract_summary
from engine.text.tokenization import split_words, stem_word
from engine.types.symbol import Function

_MAX_BODY_LENGTH = 600
# The keys of `field_weights` in the retrieval card.
FIELDS = ("name", "whole name", "signature", "body", "place")
_SHORTLIST_SIZE = 12

# A field and a token in it.
Term = tuple[str, str]
# By field, the cosine similarity of a query to each indexed function.
FieldSimilarities = Mapping[str, NDArray[np.float64]]


@dataclass(frozen=True, slots=True)
class Neighbour:
    function: Function
    summary: str
    similarity: float


def _extract_field_terms(function: Function) -> dict[str, set[str]]:
    name_stems = [stem_word(word) for word in split_words(function.name)]
    parameter_text = " ".join(f"{parameter.type} {parameter.name}" for parameter in function.parameters)
    return {
        "name": {*name_stems, f"^{''.join(name_stems[:1])}"},
        "whole name": {function.name},
        "signature": {
            *split_words(parameter_text),
            f"->{function.result}",
            f"{function.role}/{len(function.parameters)}",
        },
        "body": set(split_words(function.body[:_MAX_BODY_LENGTH])) or {""},
        "place": {function.path, function.path.rpartition("/")[0], ".".join(function.scope)},
    }


class RetrievalIndex:
    """A TF-IDF index. Similarity is the weighted sum of one cosine per field."""

    def __init__(self, functions: Iterable[Function], targets: Iterable[Function] = ()) -> None:
        # Index `targets` even without a comment, so that a target's own comment cannot affect the IDF of its terms.
        target_locations = {(target.path, target.line) for target in targets}
        self._rows = [
            (function, summary)
            for function in functions
            if (summary := extract_summary(function)) or (function.path, function.line) in target_locations
        ]
        self._has_summary = np.array([bool(summary) for _, summary in self._rows])
        terms_by_row = [_extract_field_terms(function) for function, _ in self._rows]
        postings: dict[Term, list[int]] = defaultdict(list)
        for row, fields in enumerate(terms_by_row):
            for field, terms in fields.items():
                for term in terms:
                    postings[field, term].append(row)
        self._postings = {term: np.array(rows) for term, rows in postings.items()}
        squared_weights = {field: np.zeros(len(terms_by_row)) for field in FIELDS}
        for (field, term), rows in self._postings.items():
            squared_weights[field][rows] += self._compute_idf(field, term) ** 2
        self._norms = {field: np.sqrt(values) for field, values in squared_weights.items()}

    def _compute_idf(self, field: str, term: str) -> float:
        return math.log(1 + (len(self._rows) + 1) / (len(self._postings.get((field, term), ())) + 1))

    def compute_field_similarities(self, function: Function) -> FieldSimilarities:
        similarities = {}
        for field, terms in _extract_field_terms(function).items():
            squared_weights = {term: self._compute_idf(field, term) ** 2 for term in sorted(terms)}
            dot_products = np.zeros(len(self._rows))
            for term, squared_weight in squared_weights.items():
                dot_products[self._postings.get((field, term), [])] += squared_weight
            similarities[field] = dot_products / (self._norms[field] * math.sqrt(sum(squared_weights.values())))
        return similarities

    def find_neighbours(self, function: Function, count: int, field_weights: Mapping[str, float]) -> list[Neighbour]:
        """Return up to `count` functions with distinct summaries, the nearest first, excluding `function`."""
        return self.rank_neighbours(function, self.compute_field_similarities(function), count, field_weights)

    def rank_neighbours(
        self, function: Function, similarities: FieldSimilarities, count: int, field_weights: Mapping[str, float]
    ) -> list[Neighbour]:
        """Like `find_neighbours`, with precomputed `similarities`."""
        total = np.zeros(len(self._rows))
        for field in FIELDS:
            total += field_weights[field] * similarities[field]
        neighbours_by_summary: dict[str, Neighbour] = {}
        for row in np.argsort(np.where(self._has_summary, -total, 0), kind="stable")[:_SHORTLIST_SIZE]:
            other, summary = self._rows[row]
            if summary and not function.is_same(other):
                neighbours_by_summary.setdefault(summary, Neighbour(other, summary, float(total[row])))
        return list(neighbours_by_summary.values())[:count]
