"""Check what a comment's prose says that a function returns against the declared result type."""

import re
from collections.abc import Iterator

from engine.comments.prose import strip_inline_markup
from engine.comments.tags import parse_tags
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.wrong_type import NAME
from engine.rules.wrong_type.compatibility import are_contradictory
from engine.rules.wrong_type.type_expressions import Alternative, parse_type
from engine.text.tokenization import split_words
from engine.types.finding import Finding, quote_code

_MAX_CLAIM_LENGTH = 300
_SUMMARY_CLAIM = compile_lazily(r"\s*+(?:<summary>\s*+|[@\\]brief )?(?:\w++ )?(?:[Rr]eturns?|reports(?= whether))\s++")
_BOOLEAN_CLAIM = compile_lazily(r"(?i)(true|false),? (?:if|iff|when|on success)\b")
_NON_BOOLEAN_CLAIM = compile_lazily(r"(?i)(?:the |an? )?(number of|list of|array of)\b")
_ITERATOR_CLAIM = compile_lazily(r"(?:[Aa]n?|[Tt]he) (iterator|generator) (?:of|over)\b")
_NON_ITERATOR_TYPE = compile_lazily(r"(?:[Ll]ist|[Ss]et|Vec|Stream)[<\[].*")
_NEW_CONTAINER_CLAIM = compile_lazily(r"[Aa]n? (?:new|empty) (list|set|map)(?:\.?$| (?:containing|with)\b)")
_CONTAINER_TYPE = compile_lazily(r"(List|Set|Map)<")
_BOOLEAN_WORDS = compile_lazily(r"(?i)\b(?:true|false|whether|if|bool\w*|success\w*)\b")
# A function that fills in its arguments is often said to return them.
_OUTPUT_PARAMETER = compile_lazily(r"[*&]|\b(?:out|ref)\b")
_PRIMITIVE_TYPES = ("boolean", "bool", "byte", "char", "short", "int", "long", "float", "double")
# Null is an alternative to the value itself, and not part of a condition on another value.
_NULL_CLAIM = compile_lazily(
    r"(?:(?!\b(?:[Ii]f|[Ww]hether|when|that|which|[Tt]rue|[Ff]alse|null)\b).)*?"
    r"(?:\bor null(?= if| when| for| to|\.?$)|[,.;(] ?(?:(?:[Mm]ay|[Cc]an) be null\b|null (?:means|for|if)\b))"
)
# A type name that is the head of its noun phrase, unlike `Session` in "the Session identifier".
_TYPE_CLAIM = compile_lazily(
    r"(?:[Aa]n?|[Tt]he|[Tt]his) (?:new(?:ly created)? )?(?:instance of )?([A-Z][a-z\d]++(?:[A-Z][a-z\d]*+)*+)"
    r"(?: instance| object)?(?:\.?$|\. |,? (?:that|which|with|for|from|containing|representing)\b)"
)


def _find_claims(context: RuleContext) -> Iterator[tuple[int, int]]:
    """Yield the range of each description of the result."""
    if summary := _SUMMARY_CLAIM.match(context.text):
        yield summary.end(), summary.end() + len(re.split(r"\.\s|\n\s*\n|@ret|</sum", context.text[summary.end() :])[0])
    for tag in parse_tags(context.doc):
        if tag.kind == "return":
            yield tag.description_start, tag.description_end


def _find_contradicted_words(claim: str, declared: tuple[Alternative, ...], context: RuleContext) -> str | None:
    traits, result = context.symbol.traits, context.function.result
    if match := _BOOLEAN_CLAIM.match(claim):
        is_truthy = traits.has_header_files or not traits.has_boolean_type
        is_wrong = result == "error" or are_contradictory([Alternative("boolean")], declared, context)
        return match[1] if is_wrong and not is_truthy and all(each.category for each in declared) else None
    if (match := _ITERATOR_CLAIM.match(claim)) and _NON_ITERATOR_TYPE.fullmatch(result):
        return match[1]
    if (match := _NEW_CONTAINER_CLAIM.match(claim)) and (container := _CONTAINER_TYPE.match(result)):
        return match[1] if match[1] != container[1].lower() else None
    if match := _NON_BOOLEAN_CLAIM.match(claim):
        has_outputs = bool(_OUTPUT_PARAMETER.search(context.function.signature))
        is_boolean = [each.category for each in declared] == ["boolean"]
        return match[1] if is_boolean and not has_outputs and not _BOOLEAN_WORDS.search(claim) else None
    if (match := _TYPE_CLAIM.match(claim)) and len(declared) == 1 and declared[0].name == result:
        is_code_name = len(split_words(match[1])) > 1 or re.search(rf'(?:@link |@code |"|`){match[1]}\b', context.text)
        if (
            not is_code_name
            or declared[0].category
            or split_words(result)[-1] in split_words(claim.replace(match[1], ""))
        ):
            return None
        return match[1] if are_contradictory([Alternative("", match[1])], declared, context) else None
    return None


def check_null_claims(context: RuleContext) -> Iterator[Finding]:
    """Report a tag that allows null for a parameter or a result of a primitive type."""
    function, traits = context.function, context.symbol.traits
    if "null" not in context.doc.raw or traits.has_optional_types or traits.has_header_files:
        return
    types = {parameter.name: parameter.type for parameter in function.parameters}
    for tag in parse_tags(context.doc):
        if tag.kind == "throws" or not tag.has_certain_extent:
            continue
        declared = types.get(tag.names[0][0], "") if tag.names else function.result
        if (
            declared in _PRIMITIVE_TYPES
            and f"{declared} {tag.names[0][0] if tag.names else ''}[" not in function.signature
        ):
            start, end = tag.description_start, min(tag.description_end, tag.description_start + _MAX_CLAIM_LENGTH)
            if _NULL_CLAIM.match(strip_inline_markup(context.text[start:end])):
                subject = quote_code(tag.names[0][0]) if tag.names else "the result"
                message = f"The comment allows `null`, but {subject} has the primitive type {quote_code(declared)}."
                offset = context.text.find("null", start, end)
                yield context.create_finding(NAME, offset, "null", message, confidence.HIGH, fingerprint_key=subject)


def check_result_claims(context: RuleContext) -> Iterator[Finding]:
    function = context.function
    if not function.result or function.role != "function" or "eturn" not in context.doc.raw:
        return
    declared = parse_type(function.result)
    if not declared and function.result != "error":
        return
    for start, end in _find_claims(context):
        claim = strip_inline_markup(context.text[start : min(end, start + _MAX_CLAIM_LENGTH)])
        words = _find_contradicted_words(claim, declared, context)
        if words and (offset := context.text.find(words, start, end)) >= 0:
            message = (
                f"The comment says it returns {quote_code(claim)}, but the result is {quote_code(function.result)}."
            )
            yield context.create_finding(NAME, offset, words, message, confidence.HIGH)
