"""Rank files by the words that they share with a query, in one pass over the word index and without parsing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from heapq import nsmallest
from math import log, log2
from posixpath import dirname

from engine.index.retrieval.terms import list_spellings, normalize_index_words
from engine.index.retrieval.unparsed_docs import is_configuration_path
from engine.types.repository import FileWords
from engine.types.source import encode

# A term in more files than this selects none of them.
_MAX_FILES_PER_TERM = 1500
# An identifier in the code of more files than this is not the changed symbol's alone.
_MAX_FILES_PER_IDENTIFIER = 60
_IDENTIFIER_WEIGHT = 1.5
_SAME_DIRECTORY_FACTOR = 1.3
# The size of a file's documentation words, in bytes, that halves its score.
_HALVING_SIZE = 30_000
_MAX_RANKED_FILES = 400


def round_count(count: float) -> float:
    """Round `count` to a power of the square root of 2, so that an unrelated edit rarely changes a ranking."""
    return float(2 ** (round(2 * log2(max(count, 1))) / 2))


def _get_documentation(path: str, words: FileWords) -> bytes:
    """The index lists all the words of a configuration file as code, including those of its comments."""
    return words.code if is_configuration_path(path) else words.documentation


class FileSearch:
    """The files of `words_by_path` whose documentation has one of `terms`, or whose code has one of `identifiers`."""

    def __init__(
        self, words_by_path: Mapping[str, FileWords], terms: Iterable[str], identifiers: Iterable[str]
    ) -> None:
        self._words_by_path = words_by_path
        terms_by_spelling = defaultdict(list)
        for term in terms:
            for spelling in list_spellings(term):
                terms_by_spelling[spelling].append(term)
        spellings, needles = set(terms_by_spelling), {encode(name): name for name in identifiers}
        needle_set = set(needles)
        self.paths_by_term: dict[str, set[str]] = defaultdict(set)
        self._paths_by_identifier: dict[str, list[str]] = defaultdict(list)
        for path, words in self._words_by_path.items():
            for spelling in spellings.intersection(normalize_index_words(_get_documentation(path, words))):
                for term in terms_by_spelling[spelling]:
                    self.paths_by_term[term].add(path)
            for needle in needle_set.intersection(words.code.split()) if needles else ():
                self._paths_by_identifier[needles[needle]].append(path)
        self.documentation_size = round_count(sum(len(words.documentation) for words in self._words_by_path.values()))

    def is_rare_identifier(self, name: str) -> bool:
        return len(self._paths_by_identifier[name]) <= _MAX_FILES_PER_IDENTIFIER

    def _compute_idf(self, file_count: int) -> float:
        return log(1 + round_count(len(self._words_by_path)) / round_count(file_count))

    def rank_paths(self, weights: Mapping[str, float], identifiers: Set[str], changed_path: str) -> list[str]:
        """Return the paths that match the weighted terms and the identifiers of one changed file, best first."""
        scores: dict[str, float] = defaultdict(float)
        for term, weight in sorted(weights.items()):
            if len(paths := self.paths_by_term[term]) <= _MAX_FILES_PER_TERM:
                score = weight * self._compute_idf(len(paths))
                for path in paths:
                    scores[path] += score
        for name in sorted(filter(self.is_rare_identifier, identifiers)):
            for path in self._paths_by_identifier[name]:
                scores[path] += _IDENTIFIER_WEIGHT * self._compute_idf(len(self._paths_by_identifier[name]))
        directory = dirname(changed_path) + "/"

        def get_rank(path: str) -> tuple[float, str]:
            factor = _SAME_DIRECTORY_FACTOR if path.startswith(directory) else 1
            return -scores[path] * factor / (
                1 + len(_get_documentation(path, self._words_by_path[path])) / _HALVING_SIZE
            ), path

        return nsmallest(_MAX_RANKED_FILES, scores, key=get_rank)
