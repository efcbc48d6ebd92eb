"""The spellings by which code and documentation refer to one option."""

from functools import lru_cache

from engine.text.quantities import UNITS
from engine.text.tokenization import split_words

_UNIT_WORDS = frozenset(word for word in UNITS if len(word) > 1 and word != "min")
_AFFIXES = frozenset(["default", "dflt", "def", "k", "get", "set", "is", "with", "in", "opt", "m", "s", *_UNIT_WORDS])

OptionKey = tuple[str, ...]


@lru_cache(maxsize=4096)
def get_option_key(name: str) -> OptionKey:
    """Return the words that `DEFAULT_MAX_SIZE_BYTES`, `setMaxSize` and `--max-size` share."""
    words = split_words(name)
    return tuple(word for word in words if word not in _AFFIXES) or tuple(words)


def list_spellings(name: str) -> list[str]:
    """Return the identifiers that may have the same key as `name`."""
    spellings, key = {name}, get_option_key(name)
    unit_words = tuple(word for word in split_words(name) if word in _UNIT_WORDS)
    for words in (key, key + unit_words, ("default", *key)) if key else ():
        pascal_case, snake_case = "".join(map(str.capitalize, words)), "_".join(words)
        spellings |= {snake_case, snake_case.upper(), "-".join(words), pascal_case}
        spellings |= {
            words[0] + pascal_case[len(words[0]) :],
            *(verb + pascal_case for verb in ("set", "With", "with")),
        }
    return sorted(spellings)
