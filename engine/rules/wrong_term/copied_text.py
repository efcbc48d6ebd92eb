"""A statement is identical to a sibling's, and has the words of that sibling's name instead of its own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.candidates import Candidate, Kind
from engine.comments.parsed_doc import parse_doc
from engine.comments.replacements import require_agreement
from engine.comments.sentences import parse_first_sentence
from engine.comments.statements import Statement, StatementIndex
from engine.comments.tags import parse_tags
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.wrong_term import NAME
from engine.rules.wrong_term.name_words import (
    find_occurrences,
    get_span,
    has_same_neighbor,
    is_whole_word,
    list_extra_words,
    may_be_synonyms,
    may_express,
    split_name,
    subtract_words,
)
from engine.text.antonyms import ABSOLUTE_OPPOSITES, are_opposite_terms, are_opposite_verbs, find_opposite_spelling
from engine.text.tokenization import (
    IDENTIFIER,
    STOP_WORDS,
    extract_content_stems,
    is_english,
    match_case,
    split_words,
    stem_word,
)
from engine.types.finding import Edit
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Field, Function, Symbol, Type

COPIED_COMMENT = Kind(
    NAME,
    "copied-comment",
    "The comment says {words}, but it documents {name}. The same text also documents {sibling}, on line {line}.",
    confidence.HIGH,
)
COPIED_PARAMETER = Kind(
    NAME,
    "copied-parameter",
    "The comment says {words}, but the parameter is named {name}. The same text also documents {sibling}.",
    confidence.HIGH,
)

# Text on more symbols than this is boilerplate.
_MAX_COPIES = 6
_MAX_CODE_LENGTH = 2000
# Beyond this many words into a statement, a word is rarely its subject.
_MAX_WORD_INDEX = 10
_ALIAS = compile_lazily(r"(?i)deprecated|obsolete|alias|synonym|same as|equivalent to [{<`:]|todo|inherit_?doc")
# The next term is negated, a reference point, or one of a pair.
_QUALIFIER = compile_lazily(
    r"(?i)\b(?:(?:regardless of|(?:relative|corresponding) to|since)(?: the)? "
    r"|(?:no[nt]|per|either|other|and|or)[ -])\Z"
)


@dataclass(frozen=True, slots=True)
class _Copy:
    statement: Statement
    original: Statement
    # The words of the original's name that the statement has, and those of its own name that it lacks.
    sibling_words: Sequence[str]
    missing_words: Sequence[str]
    # The first spelling of the first of `sibling_words`.
    match: re.Match[str]
    # The names differ in one word, and the two words exclude each other.
    is_opposite: bool
    # The names differ in one word, and the statement has it beside a word that both names share.
    is_phrase: bool


def _get_subject_name(statement: Statement, other: Statement) -> str:
    """Return the name that distinguishes the subject of `statement` from that of `other`."""
    symbol = statement.symbol
    if statement.parameter != other.parameter:
        return statement.parameter
    return symbol.scope[-1] if symbol.name == other.symbol.name and symbol.scope else symbol.name


def _get_implementation(symbol: Symbol) -> str:
    if isinstance(symbol, Function):
        return symbol.own_body[:_MAX_CODE_LENGTH]
    return symbol.value if isinstance(symbol, Field) else " ".join(symbol.bases) if isinstance(symbol, Type) else ""


def _are_aliases(symbol: Symbol, other: Symbol) -> bool:
    """Return whether one symbol is deprecated, refers to the other, or is a constant with the other's value."""
    for first, second in ((symbol, other), (other, symbol)):
        if first.doc and _ALIAS.search(first.doc.raw + first.annotations):
            return True
        if second.name in IDENTIFIER.findall(_get_implementation(first)):
            return True
    is_constant = isinstance(symbol, Field) and symbol.construct in ("enum-member", "macro", "constant")
    return is_constant and _get_implementation(symbol) == _get_implementation(other) != ""


def _are_opposites(
    statement: Statement, original: Statement, match: re.Match[str], own_word: str, *, is_phrase: bool
) -> bool:
    """Return whether the word `match` of `statement` excludes `own_word`, which the name of its subject has."""
    word = match[0].lower()
    if word.isdigit():
        # A number elsewhere may be a value, a size or one end of a range.
        return is_phrase and own_word.isdigit() and not re.match(r"\w|[-:.]+\d", match.string[match.end() :])
    # A member of a `Response` may well be about the request.
    is_same_member = statement.symbol is not original.symbol and statement.symbol.name == original.symbol.name
    if is_same_member and not is_phrase and word not in ABSOLUTE_OPPOSITES:
        return False
    # The argument of `decode` is "the encoded data", so only a summary can have the wrong verb.
    return are_opposite_terms(word, own_word) or (statement.role == "summary" and are_opposite_verbs(word, own_word))


def _compare_names(statement: Statement, original: Statement) -> _Copy | None:
    """Return a copy if `statement` has every word that distinguishes the original's name, and none of its own."""
    own_words = split_name(_get_subject_name(statement, original))
    other_words = split_name(_get_subject_name(original, statement))
    missing_words, sibling_words = subtract_words(own_words, other_words), subtract_words(other_words, own_words)
    if not (missing_words and sibling_words) or not all(find_occurrences(statement, word) for word in sibling_words):
        return None
    if any(may_express(statement, word, sibling_words) for word in missing_words):
        return None
    word, own_word = sibling_words[0], missing_words[0]
    match = find_occurrences(statement, word)[0]
    is_substitution = len(own_words) == len(other_words) and len(sibling_words) == len(missing_words) == 1
    is_phrase = is_substitution and has_same_neighbor(match, other_words, word)
    before = statement.prose[: match.start()]
    if _QUALIFIER.search(before) or (len(before.split()) >= _MAX_WORD_INDEX and not is_phrase):
        return None
    is_opposite = is_substitution and _are_opposites(statement, original, match, own_word, is_phrase=is_phrase)
    return _Copy(statement, original, sibling_words, missing_words, match, is_opposite, is_phrase)


def _is_about_sibling(copy: _Copy) -> bool:
    """Return whether words that do not exclude each other still show that the text describes only the sibling."""
    statement, symbol, sibling = copy.statement, copy.statement.symbol, copy.original.symbol
    if any(word in STOP_WORDS or word.isdigit() for word in (*copy.sibling_words, *copy.missing_words)):
        return False
    if any(may_be_synonyms(word, other) for word in copy.missing_words for other in copy.sibling_words):
        return False
    if sibling is symbol:
        return copy.is_phrase or is_whole_word(copy.match)
    # Related functions take the same arguments, and related types have the same members and purpose.
    if statement.role == "param" or symbol.kind == "type" or symbol.name == sibling.name:
        return False
    # An author who wrote the symbol's name in front of the text has read it.
    if (sentence := parse_first_sentence(symbol)) and sentence.leading_name:
        return False
    # As "Gets the label" does for `getLabel`, the text may only restate the sibling's name.
    return copy.is_phrase or (symbol.kind == "function" and not list_extra_words(statement.prose, sibling.name))


def _is_explained(copy: _Copy) -> bool:
    """Return whether the subject's own declaration or code has the sibling's words."""
    statement, symbol = copy.statement, copy.statement.symbol
    if statement.parameter != copy.original.parameter:
        parameters = getattr(symbol, "parameters", ())
        types = (parameter.type for parameter in parameters if parameter.name == statement.parameter)
        stems = extract_content_stems(" ".join([symbol.qualified_name, *types]))
    elif _are_aliases(symbol, copy.original.symbol):
        return True
    else:
        stems = extract_content_stems(f"{symbol.qualified_name} {symbol.signature} {_get_implementation(symbol)}")
    return stems.issuperset(map(stem_word, copy.sibling_words))


def _are_siblings(statement: Statement, other: Statement) -> bool:
    """Return whether the statements describe two parameters of one function, or one part of two symbols."""
    if statement.symbol is other.symbol:
        return statement.parameter != other.parameter
    # A comment in a nested declaration may be attached to two symbols.
    is_other_comment = statement.symbol.doc != other.symbol.doc
    return is_other_comment and statement.symbol.kind == other.symbol.kind and statement.parameter == other.parameter


def _find_copy(file: ParsedFile, statement: Statement) -> _Copy | None:
    statements = file.get_view(StatementIndex)
    originals = statements.find_identical(statement)
    if len(originals) > _MAX_COPIES:
        originals = [other for other in statements.get_descriptions(statement.symbol) if other.key == statement.key]
    for original in originals:
        copy = _compare_names(statement, original) if _are_siblings(statement, original) else None
        if copy and (copy.is_opposite or _is_about_sibling(copy)) and not _is_explained(copy):
            return copy
    return None


def _create_edit(copy: _Copy) -> Edit | None:
    """Return the edit that writes the symbol's own word in the form of the sibling's, if that form is known."""
    written, word, own_word = copy.match[0], copy.sibling_words[0], copy.missing_words[0]
    # Apart from the name's other words, a term such as "up" may have another meaning.
    is_unambiguous = copy.is_opposite and word in ABSOLUTE_OPPOSITES
    if not (is_unambiguous or copy.is_phrase) or not is_whole_word(copy.match):
        return None
    replacement = find_opposite_spelling(written.lower(), own_word)
    # A short word may be an abbreviation, which does not belong in prose.
    if replacement is None and written.lower() == word and (len(own_word) > 3 or len(own_word) == len(word)):
        replacement = own_word
    return Edit(*get_span(copy.statement, copy.match), match_case(written, replacement)) if replacement else None


def _create_fix(context: RuleContext, copies: Sequence[_Copy]) -> list[Edit]:
    """Return the edits that correct all of `copies`; none if the comment would still have the sibling's word."""
    copy, edits = copies[0], list(filter(None, map(_create_edit, copies)))
    # The other parameter's tag has the word too, and is correct.
    text = copy.statement.text if copy.original.symbol is context.symbol else context.text
    is_complete = len(edits) == len(copies) == text.lower().count(stem_word(copy.sibling_words[0]))
    return require_agreement(context.text, edits) if is_complete else []


def _create_candidate(context: RuleContext, copies: Sequence[_Copy]) -> Candidate:
    statement, original = copies[0].statement, copies[0].original
    span, fix = get_span(statement, copies[0].match), _create_fix(context, copies)
    symbol, sibling = statement.symbol, original.symbol
    if sibling is symbol:
        return context.create_candidate(
            COPIED_PARAMETER, span, fix=fix, name=statement.parameter, sibling=original.parameter
        )
    name, sibling_name = (
        (symbol.qualified_name, sibling.qualified_name) if symbol.name == sibling.name else (symbol.name, sibling.name)
    )
    return context.create_candidate(COPIED_COMMENT, span, fix=fix, name=name, sibling=sibling_name, line=sibling.line)


def _is_reportable(context: RuleContext, copy: _Copy, summary: Statement | None) -> bool:
    statement, sentence = copy.statement, context.sentence
    offset = get_span(statement, copy.match)[0]
    # `wrong-verb` checks a function's action word.
    if context.symbol.kind == "function" and sentence and sentence.word and sentence.word_start == offset:
        return False
    if not is_english(statement.text) or parse_doc(context.symbol).find_sentence(offset).is_non_assertive:
        return False
    if copy.original.symbol is context.symbol:
        # A later sentence of the tag may distinguish the parameters.
        tag = next(tag for tag in parse_tags(context.doc) if tag.description_start <= offset < tag.description_end)
        return set(copy.missing_words).isdisjoint(split_words(context.text[offset : tag.description_end]))
    if summary is None or statement is summary:
        return True
    # A word of the symbol's own summary is true of it, whichever sibling is named for that word.
    is_in_summary = all(find_occurrences(summary, word) for word in copy.sibling_words)
    return not is_in_summary or _find_copy(context.file, summary) is not None


def check_copied_text(context: RuleContext) -> Iterator[Candidate]:
    sentence = context.sentence
    # Another name in front of the comment is a finding of its own.
    if sentence and sentence.leading_name and not sentence.leading_name.endswith(context.symbol.name):
        return
    statements = context.file.get_view(StatementIndex).get_descriptions(context.symbol)
    summary = next((statement for statement in statements if statement.role == "summary"), None)
    copies_by_word: dict[str, list[_Copy]] = {}
    for statement in statements:
        if (copy := _find_copy(context.file, statement)) and _is_reportable(context, copy, summary):
            copies_by_word.setdefault(copy.sibling_words[0], []).append(copy)
    for copies in copies_by_word.values():
        yield _create_candidate(context, copies)
