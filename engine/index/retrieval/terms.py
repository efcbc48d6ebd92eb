"""The search terms of code and prose, such that `max_delay`, `MaxDelay` and "maximum delays" share some."""

from functools import lru_cache
from itertools import chain

from engine.patterns import compile_lazily
from engine.text.tokenization import STOP_WORDS, split_words, stem_word

_TOKEN = compile_lazily(r"\d+(?:\.\d+)+|[A-Za-z0-9]+(?:[_-]+[A-Za-z0-9]+)*")
_MAX_TOKEN_LENGTH = 80
# What `stem_word` strips.
_SUFFIXES = ("", "e", "s", "es", "ed", "ing", "y", "ies", "ied")


@lru_cache(maxsize=100_000)
def _split_token(token: str) -> tuple[str, ...]:
    if len(token) > _MAX_TOKEN_LENGTH:
        return ()
    if "." in token:
        return (token.removesuffix(".0"),)
    words = split_words(token)
    stems = [stem_word(word) for word in words if word not in STOP_WORDS and (len(word) > 1 or word.isdigit())]
    return (*stems, "".join(words)) if len(words) > 1 else tuple(stems)


def extract_terms(text: str) -> list[str]:
    """Return the stem of each word in `text`. A compound identifier gives its words' stems, and itself."""
    return list(chain.from_iterable(map(_split_token, _TOKEN.findall(text))))


def normalize_index_words(words: bytes) -> list[bytes]:
    """Return the words of a `FileWords` field in the form that `list_spellings` returns."""
    return words.lower().replace(b"_", b"").split()


def list_spellings(term: str) -> list[bytes]:
    """Return the whole words that give `term`."""
    return [(stem + suffix).encode() for stem in (term, term + term[-1]) for suffix in _SUFFIXES]
