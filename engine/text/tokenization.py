"""Split identifiers and prose into lower-case words."""

import re
from collections.abc import Iterator
from functools import lru_cache

from engine.patterns import compile_lazily

_WORD = compile_lazily(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
IDENTIFIER = compile_lazily(r"[^\W\d]\w*")
# An identifier that cannot be taken for an English word.
CODE_NAME = compile_lazily(r"\b(?:\w*[a-z\d][A-Z]\w*|\w+_\w+)\b")

# Type arguments such as `<K, List<V>>`, nested up to three levels.
TYPE_ARGUMENTS = r"<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>"

_STOP_WORD_LIST = (
    "a an the this that these those of to for in on at by with from into as and or is are be it its if "
    "given specified provided new current all whether"
)
STOP_WORDS = frozenset(_STOP_WORD_LIST.split())
_NON_ENGLISH_STOP_WORD_LIST = (
    "der das und den dem ein eine einen nicht le la les une du el los las una que het een il di da"
)
_NON_ENGLISH_STOP_WORDS = frozenset(_NON_ENGLISH_STOP_WORD_LIST.split())


def is_english(sentence: str) -> bool:
    """Return whether `sentence` has under two non-ASCII letters and no stop word of another language."""
    non_ascii_letter_count = sum(letter.isalpha() and not letter.isascii() for letter in sentence)
    return non_ascii_letter_count < 2 and not _NON_ENGLISH_STOP_WORDS.intersection(sentence.lower().split())


def split_words(text: str) -> list[str]:
    return " ".join(_WORD.findall(text)).lower().split()


def iterate_words(text: str) -> Iterator[re.Match[str]]:
    """Yield the matches of the words that `split_words` returns."""
    return _WORD.finditer(text)


def match_case(original: str, word: str) -> str:
    """Return the lower-case `word` in the letter case of `original`."""
    if original.isupper() and len(original) > 1:
        return word.upper()
    return word.capitalize() if original[0].isupper() else word


@lru_cache(maxsize=50_000)
def stem_word(word: str) -> str:
    """Strip the inflectional suffix of `word`. The result is only for comparison with other stems."""
    stem = re.sub(r"(?<=\w{2})(ies|ied)$|(?<=\w{3})(ing|ed|es|(?<!s)s|e)$|(?<=\w{2})y$", "", word)
    return re.sub(r"(?<=\w{2})(\w)\1$", r"\1", stem)


def extract_content_stems(text: str) -> set[str]:
    return {stem_word(word) for word in split_words(text) if word not in STOP_WORDS}
