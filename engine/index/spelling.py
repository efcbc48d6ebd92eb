"""Find the identifier that a name misspells by one keystroke."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from engine.index.similar_names import Vocabulary, count_edits
from engine.index.symbol_table import RepositoryIndex
from engine.text.tokenization import CODE_NAME, split_words, stem_word

_NAME_LENGTHS = range(7, 80)
_MIN_WORD_LENGTH = 4
# A word that the documentation of this many files has is spelled correctly.
_MIN_DOCUMENTING_FILES = 2


def _find_mistyped_word(name: str, other: str) -> str | None:
    """Return the word of `name` that differs from `other` by one edit, unless that edit is an affix."""
    words, other_words = split_words(name), split_words(other)
    pairs = [pair for pair in zip(words, other_words, strict=False) if pair[0] != pair[1]]
    if len(words) != len(other_words) or len(pairs) != 1 or count_edits(name, other) != 1:
        return None
    word, correct_word = pairs[0]
    # A first or last letter often distinguishes two names: `pthread` and `thread`, or `printf` and `print`.
    is_affix = word[0] != correct_word[0] or word.startswith(correct_word) or correct_word.startswith(word)
    is_word = word.isalpha() and min(len(word), len(correct_word)) >= _MIN_WORD_LENGTH
    return word if is_word and not is_affix and stem_word(word) != stem_word(correct_word) else None


class SpellChecker:
    """Obtain it with `index.get_view(SpellChecker)`."""

    def __init__(self, index: RepositoryIndex) -> None:
        self._index = index
        self.find_correction = cache(self._find_correction)

    def _iterate_candidates(self, name: str) -> Iterator[str]:
        """Yield the identifiers that have the first or the second half of `name`. One edit leaves a half intact."""
        names, middle = self._index.get_view(Vocabulary).joined_names, len(name) // 2
        for fragment in (f" {name[:middle]}", f"{name[middle + 1 :]} "):
            offset = names.find(fragment)
            while offset >= 0:
                end = names.index(" ", offset + 1)
                candidate = names[names.rindex(" ", 0, offset + 1) + 1 : end]
                if abs(len(candidate) - len(name)) <= 1:
                    yield candidate
                offset = names.find(fragment, end)

    def _is_known_word(self, word: str) -> bool:
        pattern = rf"(?:(?<![A-Za-z]){word}|{word.capitalize()}|{word.upper()})(?![a-z])"
        paths = list(islice(self._index.find_documentation_paths(word), _MIN_DOCUMENTING_FILES))
        names = self._index.get_view(Vocabulary).joined_names
        return len(paths) == _MIN_DOCUMENTING_FILES or re.search(pattern, names) is not None

    def _find_correction(self, name: str) -> str | None:
        """Return the identifier that `name` misspells. The mistyped word must be unknown to the repository."""
        index = self._index
        if len(name) not in _NAME_LENGTHS or not CODE_NAME.fullmatch(name) or any(index.find_code_paths(name)):
            return None
        for candidate in sorted(set(self._iterate_candidates(name))):
            if (word := _find_mistyped_word(name, candidate)) and not self._is_known_word(word):
                return None if index.occurs_in_code(name) else candidate
        return None
