"""Find the files that contain a word."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain

from engine.index.word_scan import split_index_words
from engine.types.source import encode

# Building the set of all words, and the posting lists, costs about as much as this many linear scans.
_SCANS_BEFORE_VOCABULARY = 8
_SCANS_BEFORE_INVERTING = 300


class WordIndex:
    """Scans the files' word lists for the first queries, and inverts them once that has become cheaper."""

    def __init__(self, words_by_path: Mapping[str, bytes]) -> None:
        self._words_by_path = words_by_path
        self._is_inverted = False
        self._paths_by_word: dict[bytes, list[str]] = {}

    @cached_property
    def _vocabulary(self) -> set[bytes]:
        return set(chain.from_iterable(map(bytes.split, self._words_by_path.values())))

    def find_paths(self, phrase: str) -> Iterator[str]:
        """Yield the paths of the files that contain every word of `phrase`, in any order and case-sensitively."""
        words = split_index_words(encode(phrase))
        needles = [b" %b " % word for word in words]
        for path in self._find_paths_with_word(max(words, key=len)) if words else ():
            if len(needles) == 1 or all(needle in self._words_by_path[path] for needle in needles):
                yield path

    def _find_paths_with_word(self, word: bytes) -> list[str]:
        if self._is_inverted or word in self._paths_by_word:
            return self._paths_by_word.get(word, [])
        if len(self._paths_by_word) >= _SCANS_BEFORE_VOCABULARY and word not in self._vocabulary:
            return []
        if len(self._paths_by_word) < _SCANS_BEFORE_INVERTING:
            # A search is several times faster if its needle does not end in a space, which is frequent.
            needle = b" %b " % word
            paths = [path for path, words in self._words_by_path.items() if words.find(word) >= 0 and needle in words]
            self._paths_by_word[word] = paths
            return paths
        self._is_inverted, self._paths_by_word = True, defaultdict(list)
        for path, words in self._words_by_path.items():
            for file_word in words.split():
                self._paths_by_word[file_word].append(path)
        return self._paths_by_word.get(word, [])
