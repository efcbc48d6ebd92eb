"""Compare the words of an identifier with the words of a statement."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from engine.comments.statements import Statement
from engine.fixes import Edit
from engine.patterns import compile_lazily
from engine.text.tokenization import CODE_NAME, STOP_WORDS, split_words, stem_word
from engine.text.verb_lexicon import are_synonyms
from engine.text.verbs import get_lemma

# Accessor prefixes, naming conventions and variants of one operation, which a comment need not mention.
_FILLER_WORD_LIST = (
    "get set is has can should do try use m p s k t impl internal async sync mut ref unchecked const self ex "
    "property value values default raw opt ptr obj"
)
_FILLER_WORDS = frozenset(_FILLER_WORD_LIST.split()) | (STOP_WORDS - {"from", "to", "in", "and", "or", "all"})
_SYNONYM_GROUPS = """
0 zero first|1 one first single|2 two second double pair|3 three third triple|4 four fourth quad|5 five fifth
6 six sixth|7 seven seventh|8 eight byte|16 short half word|32 int integer float single|64 long double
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
_Y_ENDINGS = ("y", "ies", "ied")
_SYNONYMS: dict[str, set[str]] = {}
for _group in re.split(r"[|\n]", _SYNONYM_GROUPS):
    for _word in _group.split():
        _SYNONYMS.setdefault(stem_word(_word), set()).update(map(stem_word, _group.split()))
# A quantity and its axis, as in `dx` and `cy`.
_COORDINATE = compile_lazily(r"[cdfnpv][xyz]")
_IDENTIFIER_OR_CALL = compile_lazily(
    r"(?<!\w)(?:(?P<member>#)|(?P<package>(?<=[a-z]\.)(?=[a-z]\w*+\.)))?(?P<name>\w++)(?P<call>\()?"
)
_QUALIFIER = compile_lazily(
    r"(?i)(?:\b(?:regardless of|(?:relative|corresponding) to|since) (?:the )?"
    r"|\b(?:no[nt]|per|one|either|other|and|or) |\b(?:non|re)-|&\w*+)\Z"
)
_WORD = compile_lazily(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


@lru_cache(maxsize=20_000)
def split_name(name: str) -> tuple[str, ...]:
    """Return the words of the identifier `name` that a comment can be expected to mention."""
    words = (word for word in split_words(name) if word not in _FILLER_WORDS)
    return tuple(part for word in words for part in (word if _COORDINATE.fullmatch(word) else [word]))


def subtract_words(words: Sequence[str], others: Sequence[str]) -> list[str]:
    stems = set(map(stem_word, others))
    return [word for word in dict.fromkeys(words) if stem_word(word) not in stems]


def _is_y_derivative(word: str, other: str) -> bool:
    """Return whether one word is the other plus "y", as "ready" is. `stem_word` gives such words one stem."""
    return stem_word(word) == stem_word(other) and word.endswith(_Y_ENDINGS) != other.endswith(_Y_ENDINGS)


def is_spelling_of(word: str, other: str) -> bool:
    """Return whether the words have one stem, or one is a prefix of the other with at least three letters."""
    if _is_y_derivative(word, other):
        return False
    shorter, longer = sorted((stem_word(word), stem_word(other)), key=len)
    return shorter == longer or (len(shorter) >= 3 and not shorter.isdigit() and longer.startswith(shorter))


def _is_abbreviation(word: str, other: str) -> bool:
    letters = iter(other)
    return word[0] == other[0] and word.isalpha() and all(letter in letters for letter in word)


def may_express(statement: Statement, word: str, ignored_words: Sequence[str] = ()) -> bool:
    """Return whether `statement` has `word`, a synonym, or an expansion or abbreviation of it.

    The statement's `ignored_words` count as neither synonyms nor expansions.
    """
    stem = stem_word(word)
    if stem in statement.stems:
        return True
    if word.isalpha() and len(word) > 1 and word in "".join(other[0] for other in statement.words):
        return True
    return any(
        stem_word(other) in _SYNONYMS.get(stem, ())
        or (len(word) <= 5 and _is_abbreviation(word, other))
        or (len(other) > 2 and other.isalpha() and (stem_word(other) in word or _is_abbreviation(other, word)))
        or (len(stem) > 3 and (stem in other or stem[:5] == other[:5]))
        or are_synonyms(word, get_lemma(other) or other)
        for other in subtract_words(statement.words, [*ignored_words, *STOP_WORDS])
    )


def are_interchangeable(word: str, other: str) -> bool:
    """Return whether two words of identifiers can mean the same."""
    return (
        is_spelling_of(word, other)
        or stem_word(min(word, other, key=len)) in max(other, word, key=len)
        or (
            min(len(word), len(other)) > 4
            and any(a.rstrip("s").endswith(b[:4]) for a, b in ((word, other), (other, word)))
        )
        or stem_word(other) in _SYNONYMS.get(stem_word(word), ())
        or are_synonyms(word, other)
        or _is_abbreviation(*sorted((word, other), key=len))
    )


def _is_written_as(word: str, written: str) -> bool:
    """Return whether `written` is an inflection of `word`, or expands it as "frequency" does "freq"."""
    if stem_word(written) == stem_word(word):
        return written == word or not (written in STOP_WORDS or _is_y_derivative(word, written))
    if word in ("min", "max"):
        return written in (f"{word}imum", f"{word}imal")
    return (
        len(word) > 3 and written.startswith(stem_word(word)) and len(written) > len(word) + 3 and not get_lemma(word)
    )


def find_occurrences(statement: Statement, word: str) -> list[Edit]:
    """Return the range in the comment and the text of each spelling of `word`. "2D" has no 2, and "3x3" no x."""
    return [
        Edit(statement.start + match.start(), statement.start + match.end(), match[0])
        for match in _WORD.finditer(statement.prose)
        if _is_written_as(word, match[0].lower())
        if not (word.isdigit() and statement.prose[match.end() : match.end() + 1].isalpha())
        if not (word == "x" and statement.prose[: match.start()][-1:].isdigit())
    ]


def _match_identifier(statement: Statement, occurrence: Edit) -> re.Match[str]:
    offset = occurrence.start - statement.start
    return next(match for match in _IDENTIFIER_OR_CALL.finditer(statement.prose) if match.end("name") > offset)


def is_qualified(statement: Statement, offset: int) -> bool:
    """Return whether the term at `offset` in the comment is negated, or is a reference point or one of a pair."""
    return bool(_QUALIFIER.search(statement.prose[: offset - statement.start]))


def is_in_reference(statement: Statement, occurrence: Edit) -> bool:
    """Return whether `occurrence` is in a package name, a call in a tag, or an identifier in a later sentence."""
    match = _match_identifier(statement, occurrence)
    if statement.role == "detail" and CODE_NAME.fullmatch(match["name"]):
        return True
    return match["package"] is not None or (statement.role != "summary" and bool(match["member"] or match["call"]))


def is_in_unrelated_identifier(statement: Statement, occurrence: Edit, name_words: Sequence[str]) -> bool:
    """Return whether `occurrence` is in a compound, such as `GeoJSON`, with no other word of `name_words`."""
    words = [word for word in split_words(_match_identifier(statement, occurrence)["name"]) if len(word) > 1]
    other_words = subtract_words(words, [occurrence.text.lower()])
    return bool(other_words) and subtract_words(other_words, name_words) == other_words


def has_phrase(statement: Statement, word: str, name_words: Sequence[str]) -> bool:
    """Return whether `statement` has `word` beside the same word, on the same side, as `name_words` does."""
    words = [other for other in statement.words if other not in STOP_WORDS]
    return any(
        word in pair and all(map(_is_written_as, pair, written))
        for pair in pairwise(other for other in name_words if other not in STOP_WORDS)
        for written in pairwise(words)
    )
