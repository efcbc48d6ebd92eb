"""Rank files by the words that they share with a query, in one pass over the word index and without parsing."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from math import log, log2
from posixpath import dirname

from engine.index.retrieval.terms import list_spellings, normalize_index_words
from engine.index.retrieval.unparsed_docs import is_configuration_path
from engine.types.repository import FileWords
from engine.types.source import decode, encode

# A term in more files than this selects none of them.
_MAX_FILES_PER_TERM = 1500
# An identifier in the code of more files than this is not the changed symbol's alone.
_MAX_FILES_PER_IDENTIFIER = 60
_IDENTIFIER_WEIGHT = 1.5
_SAME_DIRECTORY_FACTOR = 1.3
# The size of a file's documentation words, in bytes, that halves its score.
_HALVING_SIZE = 30_000
_MAX_RANKED_FILES = 300
_MAX_SCANNED_FILES = 2500


def round_count(count: float) -> float:
    """Round `count` to a power of the square root of 2, so that an unrelated edit rarely changes a ranking."""
    return float(2 ** (round(2 * log2(max(count, 1))) / 2))


class FileSearch:
    """The files of `words_by_path` whose documentation has one of `terms`."""

    def __init__(self, words_by_path: Mapping[str, FileWords], terms: Iterable[str]) -> None:
        self._words_by_path = words_by_path
        spellings_by_term = {term: list_spellings(term) for term in terms}
        spellings = set().union(*spellings_by_term.values())
        paths_by_spelling = defaultdict(list)
        self._paths_by_identifier: dict[str, list[str]] = defaultdict(list)
        self._sizes: dict[str, int] = {}
        for path, words in words_by_path.items():
            # The index lists all the words of a configuration file as code, including those of its comments.
            documentation = words.code if is_configuration_path(path) else words.documentation
            self._sizes[path] = len(documentation)
            for spelling in spellings.intersection(normalize_index_words(documentation)):
                paths_by_spelling[spelling].append(path)
        self.paths_by_term = {
            term: set().union(*(paths_by_spelling[spelling] for spelling in own_spellings))
            for term, own_spellings in spellings_by_term.items()
        }
        self.documentation_size = round_count(sum(self._sizes.values()))

    def add_identifiers(self, names: Iterable[str], changed_paths: Set[str]) -> None:
        """Also match the files whose code has one of `names`. A large repository is scanned near `changed_paths`."""
        paths, needles = sorted(self._words_by_path), set(map(encode, names))
        if len(paths) > _MAX_SCANNED_FILES:
            margin = _MAX_SCANNED_FILES // (2 * len(changed_paths))
            indexes = [bisect_left(paths, path) for path in changed_paths]
            paths = sorted({path for index in indexes for path in paths[max(index - margin, 0) : index + margin]})
        for path in paths:
            for needle in needles.intersection(self._words_by_path[path].code.split()):
                self._paths_by_identifier[decode(needle)].append(path)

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
        directory, sizes = dirname(changed_path) + "/", self._sizes
        ranks = {
            path: score * (_SAME_DIRECTORY_FACTOR if path.startswith(directory) else 1) / (_HALVING_SIZE + sizes[path])
            for path, score in scores.items()
        }
        # Sorting floats is several times faster than sorting pairs of a rank and a path.
        min_rank = min(sorted(ranks.values())[-_MAX_RANKED_FILES:], default=0)
        best_paths = sorted(path for path, rank in ranks.items() if rank >= min_rank)
        return sorted(best_paths, key=ranks.__getitem__, reverse=True)[:_MAX_RANKED_FILES]
