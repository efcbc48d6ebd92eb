"""The description of a function's result opens with a literal or a type that the declared result excludes."""

import re
from collections.abc import Iterator
from string import digits

from engine.candidates import Candidate, Kind
from engine.comments.parsed_doc import is_compound_identifier, parse_doc
from engine.comments.prose import strip_inline_markup
from engine.comments.tags import parse_tags
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.wrong_type import NAME
from engine.rules.wrong_type.compatibility import are_contradictory
from engine.rules.wrong_type.type_expressions import UnionMember, parse_type
from engine.text.tokenization import split_words

_TEMPLATE = "The comment says it returns {claim}, but the result is {result}."
BOOLEAN_RESULT = Kind(NAME, "boolean-result", _TEMPLATE, confidence.HIGH)
NAMED_RESULT = Kind(NAME, "named-result", _TEMPLATE, confidence.HIGH)
RESULT_VARIANT = Kind(NAME, "result-variant", _TEMPLATE, confidence.HIGH)

_MAX_CLAIM_LENGTH = 300
_SUMMARY_CLAIM = compile_lazily(r"\s*+(?:<summary>\s*+|[@\\]brief )?(?:\w++ )?[Rr]eturns?\s++")
_BOOLEAN_CLAIM = compile_lazily(r"(?i)(true|false),? (?:if|iff|when|on success)\b")
# A type name that is the head of its noun phrase, unlike `Session` in "the Session identifier".
_TYPE_CLAIM = compile_lazily(
    r"(?:[Aa]n?|[Tt]he|[Tt]his) (?:new(?:ly created)? )?(?:instance of )?([A-Z][a-z\d]++(?:[A-Z][a-z\d]*+)*+)"
    r"(?: instance| object)?(?:\.?$|\. |,? (?:that|which|with|for|from|containing|representing)\b)"
)
_RETURNS = r"(?:(?:This|It) (?:function |method )?returns|Returns?)\s++"
# Each claim of a variant of `Option` or `Result`, with the result types that have no such variant.
_VARIANT_CLAIMS = [
    (compile_lazily(claim), compile_lazily(result))
    for claim, result in (
        (rf"{_RETURNS}\[?`(None|Some)\b", r"(?!.*Option)(?:Result<.*, *\w*Error>|Vec<.*|bool|usize)"),
        (rf"{_RETURNS}(?:\[?`(?=Err\b|Ok\b)|an (?=error))(\w++)", r"(?!.*(?:Result|Err))Option<.*|bool"),
    )
]


def _iterate_claim_spans(context: RuleContext) -> Iterator[tuple[int, int]]:
    """Yield the range of each description of the result."""
    if summary := _SUMMARY_CLAIM.match(context.text):
        yield summary.end(), parse_doc(context.symbol).find_sentence(summary.end()).end
    yield from ((tag.description_start, tag.description_end) for tag in parse_tags(context.doc) if tag.kind == "return")


def _excludes_boolean(context: RuleContext) -> bool:
    traits, result = context.symbol.traits, context.function.result
    if traits.has_header_files or not traits.has_boolean_type:
        return False
    declared = parse_type(result)
    is_built_in = all(member.category for member in declared)
    return result == "error" or (is_built_in and are_contradictory([UnionMember("boolean")], declared, context))


def _excludes_type(name: str, claim: str, context: RuleContext) -> bool:
    result = context.function.result
    declared = parse_type(result)
    # `Config` may abbreviate `PoolConfig`.
    if declared != (UnionMember("", result),) or result.rstrip(digits).endswith(name):
        return False
    references = parse_doc(context.symbol).find_references(name)
    is_code = is_compound_identifier(name) or any(reference.is_marked for reference in references)
    names_result = split_words(result)[-1] in split_words(claim.replace(name, ""))
    return is_code and not names_result and are_contradictory([UnionMember("", name)], declared, context)


def _check_variants(context: RuleContext) -> Iterator[Candidate]:
    function = context.function
    # The claim may be about a callback.
    if function.traits.doc_tool != "rustdoc" or "Fn" in function.signature:
        return
    doc = parse_doc(function)
    for claim_pattern, result_pattern in _VARIANT_CLAIMS:
        for sentence in doc.sentences if result_pattern.fullmatch(function.result) else ():
            if match := claim_pattern.match(doc.prose, sentence.start):
                yield context.create_candidate(RESULT_VARIANT, match.span(1), claim=match[1], result=function.result)


def check_result_claims(context: RuleContext) -> Iterator[Candidate]:
    function = context.function
    if not function.result or function.role != "function" or "eturn" not in context.doc.raw:
        return
    yield from _check_variants(context)
    for start, end in _iterate_claim_spans(context):
        claim = strip_inline_markup(re.sub(r"\s*</summary>", "", context.text[start:end][:_MAX_CLAIM_LENGTH]))
        if (match := _BOOLEAN_CLAIM.match(claim)) and _excludes_boolean(context):
            kind = BOOLEAN_RESULT
        elif (match := _TYPE_CLAIM.match(claim)) and _excludes_type(match[1], claim, context):
            kind = NAMED_RESULT
        else:
            continue
        if (offset := context.text.find(match[1], start, end)) >= 0:
            yield context.create_candidate(kind, (offset, offset + len(match[1])), claim=claim, result=function.result)
