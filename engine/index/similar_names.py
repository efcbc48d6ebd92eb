"""Find the declared name that a misspelled or outdated one most likely means."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from engine.index.proximity import get_language_family
from engine.index.symbol_table import RepositoryIndex
from engine.text.tokenization import split_words, stem_word
from engine.types.source import decode

_MIN_TYPO_SIMILARITY = 0.88
_MISSPELLING_KEY = "?"
_MAX_NAMES_PER_KEY = 200


def _iterate_keys(name: str) -> Iterator[tuple[str, ...]]:
    """Yield the words of `name`, and each list that omits one. Names that differ in one word share a key."""
    words = sorted(split_words(name)[:12])
    yield ("".join(split_words(name)),)
    yield tuple(words)
    if len(words) > 2:
        yield from ((*words[:index], *words[index + 1 :]) for index in range(len(words)))
    else:
        # Sharing one of two words means little, so these keys only find misspellings.
        yield from ((_MISSPELLING_KEY, word) for word in words)


def compute_similarity(name: str, other: str) -> float:
    """Return the case-insensitive similarity of the names, from 0 to 1."""
    # Most runs compare no names, so RapidFuzz is imported on first use.
    from rapidfuzz.distance import Indel

    return Indel.normalized_similarity(name.lower(), other.lower())


def count_edits(name: str, other: str) -> int:
    """Return how many insertions, deletions, substitutions and adjacent transpositions separate the names."""
    from rapidfuzz.distance import OSA

    return OSA.distance(name, other)


def is_misspelling(name: str, other: str) -> bool:
    """Return whether the names differ only in case, separators, word order, inflection or a few letters."""
    words, other_words = split_words(name), split_words(other)
    if "".join(words) == "".join(other_words) or sorted(map(stem_word, words)) == sorted(map(stem_word, other_words)):
        return True
    changed = [pair for pair in zip(words, other_words, strict=False) if pair[0] != pair[1]]
    if len(words) != len(other_words) or len(changed) != 1:
        return False
    shorter, longer = sorted(changed[0], key=len)
    # A prefix changes the meaning: "escape" and "unescape".
    if len(shorter) <= 3 or longer[2:].endswith(shorter):
        return False
    return compute_similarity(shorter, longer) >= 0.8 and compute_similarity(name, other) >= _MIN_TYPO_SIMILARITY


class SimilarNameIndex:
    def __init__(self, names: Iterable[str]) -> None:
        self._names_by_key: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in names:
            for key in set(_iterate_keys(name)):
                self._names_by_key[key].append(name)

    def find_similar(self, name: str) -> list[str]:
        """Return the names that add, omit or replace at most one word of `name`, the most similar first."""
        candidates = {
            other
            for key in _iterate_keys(name)
            for other in self._names_by_key.get(key, ())[:_MAX_NAMES_PER_KEY]
            if other != name and (_MISSPELLING_KEY not in key or is_misspelling(name, other))
        }
        return sorted(candidates, key=lambda other: (-compute_similarity(name, other), other))


class Vocabulary:
    """The identifiers in a repository's source code. Obtain it with `index.get_view(Vocabulary)`."""

    def __init__(self, index: RepositoryIndex) -> None:
        words: set[bytes] = set()
        for path, file_words in index.repository.words_by_path.items():
            if get_language_family(path):
                words.update(file_words.code.split())
        # Each name is surrounded by spaces.
        self.joined_names = decode(b" %b " % b" ".join(words))
        self._indexes_by_first_word: dict[str, SimilarNameIndex] = {}

    @cached_property
    def _names(self) -> list[str]:
        return sorted(self.joined_names.split(), key=_normalize_name)

    def has_longer_name(self, name: str) -> bool:
        """Return whether `name` is part of an identifier, as an abbreviation or a prefix for a family of names is."""
        return name in self.joined_names

    def find_similar(self, name: str) -> list[str]:
        """Return the similar identifiers that start with the first word of `name`, the most similar first."""
        prefix = "".join(split_words(name)[:1])
        if prefix not in self._indexes_by_first_word:
            start, end = (bisect_left(self._names, key, key=_normalize_name) for key in (prefix, f"{prefix}~"))
            self._indexes_by_first_word[prefix] = SimilarNameIndex(self._names[start:end])
        return self._indexes_by_first_word[prefix].find_similar(name)


def _normalize_name(name: str) -> str:
    return name.lstrip("_").lower()
