"""A description has the opposite of a term in its subject's name or in the changed code, or another unit."""

import re
from collections.abc import Iterator, Sequence

from engine.candidates import Candidate, Kind
from engine.comments.replacements import require_agreement
from engine.comments.statements import Statement, StatementIndex
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.wrong_term import NAME
from engine.rules.wrong_term.name_words import get_span, has_same_neighbor, is_whole_word, list_extra_words, split_name
from engine.text.antonyms import ABSOLUTE_OPPOSITES, Term
from engine.text.quantities import UNITS, find_name_unit
from engine.text.tokenization import IDENTIFIER, is_english, iterate_words, match_case, split_words
from engine.types.finding import Edit

_EITHER_IS_WRONG = "Either the comment or the code is wrong."
OPPOSITE_TERM = Kind(
    NAME, "opposite-term", f"The comment says {{words}}, but it describes {{name}}. {_EITHER_IS_WRONG}", confidence.HIGH
)
OTHER_UNIT = Kind(NAME, "other-unit", OPPOSITE_TERM.template, confidence.HIGH)
INVERTED_TERM = Kind(
    NAME,
    "inverted-term",
    f"The comment says {{words}}, but this change makes the code {{code}}. {_EITHER_IS_WRONG}",
    confidence.HIGH,
)

_MAX_CODE_LENGTH = 5000
# The words of a statement that are not in the name. More of them can reverse a term: `max_age` is "the minimum age
# at which an entry is evicted".
_MAX_EXTRA_WORDS = 2
_MAX_EXTRA_WORDS_FOR_FIX = 1
# In reverse order, "next" and "previous" exchange meanings.
_REVERSED = compile_lazily(r"(?i)backward|revers|invers|opposite")
_STATED_UNIT = compile_lazily(r"\bin ([a-z]{4,}s)\b(?![-/]| per\b)")


def _has_term(text: str, term: Term) -> bool:
    return not set(term).isdisjoint(split_words(text[:_MAX_CODE_LENGTH]))


def _get_subject(statement: Statement) -> tuple[str, str]:
    """Return the name that `statement` describes, and the code and the text in which its terms are looked up."""
    symbol = statement.symbol
    if statement.role == "param":
        return statement.parameter, f"{symbol.qualified_name} {statement.parameter}"
    return symbol.name, f"{symbol.qualified_name} {symbol.code}"


def _iterate_opposites(statement: Statement) -> Iterator[tuple[re.Match[str], Term, Term]]:
    """Yield each whole word of `statement` that has an opposite, with its own term and the opposite one."""
    for match in iterate_words(statement.prose):
        for term, opposite in ABSOLUTE_OPPOSITES.get(match[0].lower(), ()):
            if is_whole_word(match):
                yield match, term, opposite


def _replace_term(
    context: RuleContext, statement: Statement, match: re.Match[str], term: Term, opposite: Term
) -> list[Edit]:
    """Return the edit that writes `opposite` for `match`; none if the comment has `term` again."""
    text = statement.text if statement.role == "param" else context.text
    if sum(word in term for word in split_words(text)) > 1:
        return []
    replacement = match_case(match[0], opposite[term.index(match[0].lower())])
    return require_agreement(context.text, [Edit(*get_span(statement, match), replacement)])


def _restates_name(match: re.Match[str], name: str, word: str) -> bool:
    """Return whether the statement opens with the words of `name`, with `match` in the position of `word`."""
    name_words = split_name(name)
    is_aligned = len(name_words) == 1 or has_same_neighbor(match, name_words, word)
    return is_aligned and not list_extra_words(match.string[: match.start()], name)


def _check_opposite_term(context: RuleContext, statement: Statement) -> Iterator[Candidate]:
    name, code = _get_subject(statement)
    name_words: Sequence[str] = split_name(name)
    if ABSOLUTE_OPPOSITES.keys().isdisjoint(name_words):
        return
    for match, term, opposite in _iterate_opposites(statement):
        word = next((word for word in name_words if word in opposite), None)
        if word is None or _has_term(code, term) or _has_term(statement.prose, opposite):
            continue
        extra_word_count = len(list_extra_words(statement.prose, f"{name} {match[0]}"))
        if extra_word_count <= _MAX_EXTRA_WORDS and _restates_name(match, name, word):
            is_fixable = extra_word_count <= _MAX_EXTRA_WORDS_FOR_FIX
            fix = _replace_term(context, statement, match, term, opposite) if is_fixable else []
            yield context.create_candidate(OPPOSITE_TERM, get_span(statement, match), fix=fix, name=name)


def _find_inverted_identifier(old_body: str, body: str, term: Term, opposite: Term) -> str | None:
    """Return the identifier in `body` that has `opposite` where its line of `old_body` had `term`."""
    old_lines = {tuple(split_words(line)) for line in old_body[:_MAX_CODE_LENGTH].split("\n")}
    for line in body[:_MAX_CODE_LENGTH].split("\n"):
        words = split_words(line)
        if _has_term(line, opposite) and any(
            tuple(spelling if word in opposite else word for word in words) in old_lines for spelling in term
        ):
            return next((name for name in IDENTIFIER.findall(line) if _has_term(name, opposite)), None)
    return None


def _check_inverted_term(context: RuleContext, statement: Statement) -> Iterator[Candidate]:
    old = context.old
    if old is None or context.symbol.kind != "function" or statement.role != "summary":
        return
    function = context.function
    for match, term, opposite in _iterate_opposites(statement):
        if _has_term(function.code, term) or _has_term(old.code, opposite) or _has_term(statement.prose, opposite):
            continue
        identifier = _find_inverted_identifier(old.own_body, function.own_body, term, opposite)
        if identifier and context.old_comment_contains(match[0]):
            fix = _replace_term(context, statement, match, term, opposite)
            code = context.find_code_line(identifier)
            yield context.create_candidate(INVERTED_TERM, get_span(statement, match), fix=fix, code=code)


def _check_unit(context: RuleContext, statement: Statement) -> Iterator[Candidate]:
    """Report "the delay in seconds" on the field or parameter `delay_ms`."""
    if (statement.role != "param" and context.symbol.kind != "field") or not (
        match := _STATED_UNIT.search(statement.prose)
    ):
        return
    name, code = _get_subject(statement)
    words = split_words(name)
    # `milliSeconds` is one unit.
    stated_unit, unit = UNITS.get(match[1]), UNITS.get("".join(words[-2:])) or find_name_unit("".join(words[1:][-1:]))
    if not (stated_unit and unit and unit.dimension == stated_unit.dimension == "time"):
        return
    # With a second unit, the statement or the declaration may describe a conversion.
    if unit not in map(UNITS.get, statement.words) and stated_unit not in map(UNITS.get, split_words(code)):
        span = statement.start + match.start(1), statement.start + match.end(1)
        yield context.create_candidate(OTHER_UNIT, span, name=name)


def check_opposite_terms(context: RuleContext) -> Iterator[Candidate]:
    for statement in context.file.get_view(StatementIndex).get_descriptions(context.symbol):
        for check in (_check_inverted_term, _check_opposite_term, _check_unit):
            for candidate in check(context, statement):
                if is_english(statement.text) and not _REVERSED.search(context.text):
                    yield candidate
