"""Report a statement that was copied from a sibling, and replace its wrong word where that is certain."""

from collections.abc import Iterator, Sequence

from engine.comments.replacements import require_agreement
from engine.fixes import Edit
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.wrong_term import NAME
from engine.rules.wrong_term.copies import find_copies
from engine.rules.wrong_term.copy_evidence import Copy
from engine.rules.wrong_term.name_words import find_occurrences, is_spelling_of
from engine.rules.wrong_term.terms import OPPOSITE_TERMS
from engine.text.tokenization import is_english, match_case, split_words
from engine.types.finding import Finding, quote_code


def _find_replacement(copy: Copy, written: str) -> str | None:
    """Return the symbol's own word in the form of `written`, or None if that form is unknown."""
    foreign, missing = copy.foreign_words[0], copy.missing_words[0]
    # A number that is not beside the word that it follows in the name may be a value.
    if foreign.isdigit() and not copy.is_phrase:
        return None
    for terms, opposites in OPPOSITE_TERMS.get(written.lower(), ()):
        if missing in opposites:
            return match_case(written, opposites[terms.index(written.lower())])
    # A short word may be an abbreviation, which does not belong in prose.
    is_word = missing.isdigit() == foreign.isdigit() and (len(missing) > 3 or len(foreign) == len(missing))
    return match_case(written, missing) if written.lower() == foreign and is_word else None


def _create_edits(context: RuleContext, copies: Sequence[Copy]) -> list[Edit]:
    """Return the edits that correct all of `copies`; none if the comment would still have the wrong word."""
    edits, text = [], context.text
    for copy in copies:
        occurrence, *others = find_occurrences(copy.statement, copy.foreign_words[0])
        replacement = _find_replacement(copy, occurrence.text)
        is_in_identifier = any(
            character.isalnum() or character == "_"
            for character in text[occurrence.start - 1] + text[occurrence.end : occurrence.end + 1]
        )
        if others or not replacement or is_in_identifier or not (copy.is_contrast or copy.is_phrase):
            return []
        edits.append(Edit(occurrence.start, occurrence.end, replacement))
    statement = copies[0].statement
    # The other parameter's tag has the word too, and is right.
    checked_text = statement.text if copies[0].original.symbol is statement.symbol else text
    wrong_word = copies[0].foreign_words[0]
    is_complete = sum(is_spelling_of(word, wrong_word) for word in split_words(checked_text)) == len(edits)
    return require_agreement(text, edits) if is_complete else []


def _describe_evidence(copy: Copy) -> str:
    statement, original = copy.statement, copy.original
    symbol, sibling = statement.symbol, original.symbol
    if sibling is symbol:
        own_name, name = quote_code(statement.parameter), quote_code(original.parameter)
        return f"the parameter is named {own_name}. The same text describes {name}, which it fits."
    own_name, name = (
        quote_code(each.qualified_name if sibling.name == symbol.name else each.name) for each in (symbol, sibling)
    )
    location = f"line {sibling.line}" if sibling.path == symbol.path else f"in {quote_code(sibling.path)}"
    if copy.is_swap:
        return f"it documents {own_name}. It may be swapped with the comment on {name}, {location}."
    degree = "The same" if original.key == statement.key else "Nearly the same"
    return f"it documents {own_name}. {degree} text is on {name}, {location}, which it fits."


def check_copied_text(context: RuleContext) -> Iterator[Finding]:
    symbol, summary = context.symbol, context.sentence
    # Another name in front of the comment is a finding of its own.
    if summary and summary.leading_name and not summary.leading_name.endswith(symbol.name):
        return
    copies_by_word: dict[str, list[Copy]] = {}
    for copy in find_copies(context):
        if is_english(copy.statement.text):
            copies_by_word.setdefault(copy.foreign_words[0], []).append(copy)
    for foreign_word, copies in copies_by_word.items():
        word = find_occurrences(copies[0].statement, foreign_word)[0]
        # The model of `wrong-verb` decides on a function's action word.
        if summary and summary.word and symbol.kind == "function" and word.start == summary.word_start:
            continue
        message = f"The comment says {quote_code(word.text)}, but {_describe_evidence(copies[0])}"
        yield context.create_finding(
            NAME, word.start, word.text, message, confidence.HIGH, _create_edits(context, copies)
        )
