"""Compare the words of an identifier with the words of a statement."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from engine.comments.statements import Statement
from engine.patterns import compile_lazily
from engine.text.tokenization import STOP_WORDS, iterate_words, split_words, stem_word
from engine.text.verb_lexicon import are_synonyms
from engine.text.verbs import get_lemma

# Accessor prefixes, naming conventions and variants of one operation, which a comment need not mention.
_FILLER_WORD_LIST = (
    "get set is has can should do try use m p s k t impl internal async sync mut ref unchecked const self ex "
    "property value values default raw opt ptr obj"
)
_FILLER_WORDS = frozenset(_FILLER_WORD_LIST.split()) | (STOP_WORDS - {"from", "to", "in", "and", "or", "all"})
_SYNONYM_GROUPS = """
0 zero first|1 one first single|2 two second double pair|3 three third triple|4 four fourth quad
count number num n nb size length len amount total many capacity
length magnitude norm|index idx position pos offset location i
min minimum smallest lowest least lower low|max maximum largest highest greatest upper high limit
start begin beginning first from initial|end stop last to final finish|source src from input in original
destination dst dest target to output out result|error err exception failure fail failed|id identifier key name
directory dir folder path file filename|delay timeout duration interval time period|type kind class mode
x horizontal width column|y vertical height row|message msg text string str|callback cb handler listener function fn
options opts settings config configuration parameters params arguments args
date time timestamp instant|url uri address link|rx receive|tx transmit send sent
data buffer buf bytes array content|item element entry node object
previous prev old last|left lhs first|right rhs second other
"""
_SYNONYMS: dict[str, set[str]] = {}
for _group in re.split(r"[|\n]", _SYNONYM_GROUPS):
    for _word in _group.split():
        _SYNONYMS.setdefault(stem_word(_word), set()).update(map(stem_word, _group.split()))
# A quantity and its axis, as in `dx` and `cy`.
_COORDINATE = compile_lazily(r"[cdfnpv][xyz]")
_MAX_ABBREVIATION_LENGTH = 5


@lru_cache(maxsize=20_000)
def split_name(name: str) -> tuple[str, ...]:
    """Return the words of the identifier `name` that a comment can be expected to mention."""
    words = (word for word in split_words(name) if word not in _FILLER_WORDS)
    return tuple(part for word in words for part in (word if _COORDINATE.fullmatch(word) else [word]))


def subtract_words(words: Sequence[str], others: Collection[str]) -> list[str]:
    """Return each of `words` once, except those that have the stem of one of `others`."""
    stems = set(map(stem_word, others))
    return [word for word in dict.fromkeys(words) if stem_word(word) not in stems]


def list_extra_words(text: str, name: str) -> list[str]:
    """Return the content words of `text` that `name` lacks, without an opening verb."""
    words = split_words(text)
    start = 1 if words and get_lemma(words[0]) else 0
    return subtract_words(words[start:], [*split_words(name), *STOP_WORDS])


def _is_abbreviation(word: str, other: str) -> bool:
    letters = iter(other)
    return word[0] == other[0] and word.isalpha() and all(letter in letters for letter in word)


def may_be_synonyms(word: str, other: str) -> bool:
    """Return whether the lower-case words may mean the same: as synonyms, derivatives, or by abbreviation."""
    shorter, longer = sorted((word, other), key=len)
    stem = stem_word(shorter)
    return (
        stem_word(other) in _SYNONYMS.get(stem_word(word), ())
        or (len(shorter) <= _MAX_ABBREVIATION_LENGTH and _is_abbreviation(shorter, longer))
        or (len(stem) > 2 and stem.isalpha() and stem[:5] in longer)
        or are_synonyms(get_lemma(word) or word, get_lemma(other) or other)
    )


def may_express(statement: Statement, word: str, ignored_words: Sequence[str]) -> bool:
    """Return whether `statement` has `word`, its initials, or a possible synonym outside `ignored_words`."""
    initials = "".join(other[0] for other in statement.words)
    if stem_word(word) in statement.stems or (word.isalpha() and len(word) > 1 and word in initials):
        return True
    return any(may_be_synonyms(word, other) for other in subtract_words(statement.words, [*ignored_words, *STOP_WORDS]))


def _is_spelling(written: str, word: str) -> bool:
    """Return whether `written` is `word`, its plural or singular, or the long form of "min" or "max"."""
    if written.endswith("s") or word.endswith("s"):
        return stem_word(written) == stem_word(word) and written not in STOP_WORDS
    return written in (word, f"{word}imum", f"{word}imal")


def find_occurrences(statement: Statement, word: str) -> list[re.Match[str]]:
    """Return each spelling of the lower-case `word` in `statement.prose`, including those inside identifiers."""
    return [match for match in iterate_words(statement.prose) if _is_spelling(match[0].lower(), word)]


def get_span(statement: Statement, match: re.Match[str]) -> tuple[int, int]:
    """Return the range in the comment of `match`, which is in `statement.prose`."""
    return statement.start + match.start(), statement.start + match.end()


def is_whole_word(match: re.Match[str]) -> bool:
    """Return False if `match` is part of an identifier, a qualified name, a range, a pair or a hyphenated word."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    return not (re.search(r"[\w#&/-]\Z|\w[.:]+\Z", before[-3:]) or re.match(r"[\w(/-]|[.:]+\w", after))


def has_same_neighbor(match: re.Match[str], name_words: Sequence[str], word: str) -> bool:
    """Return whether `match` is beside the same word, on the same side, as `word` is in `name_words`."""
    index = name_words.index(word)
    pairs = (
        *zip(split_words(match.string[: match.start()])[-1:], name_words[:index][-1:], strict=False),
        *zip(split_words(match.string[match.end() :])[:1], name_words[index + 1 :], strict=False),
    )
    return any(stem_word(written) == stem_word(neighbor) and neighbor not in STOP_WORDS for written, neighbor in pairs)
