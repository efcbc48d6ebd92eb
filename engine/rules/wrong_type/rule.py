"""The `wrong-type` rule: a documented type or result contradicts the signature."""

import re
from collections.abc import Iterator

from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import Rule, RuleContext, RuleExample, check_individually
from engine.rules.wrong_type import NAME
from engine.rules.wrong_type.compatibility import are_contradictory
from engine.rules.wrong_type.documented_types import (
    DocumentedType,
    read_attribute_types,
    read_function_types,
    read_own_type,
)
from engine.rules.wrong_type.failure_claims import check_failure_claims
from engine.rules.wrong_type.result_claims import check_null_claims, check_result_claims
from engine.rules.wrong_type.tag_consistency import check_tag_consistency
from engine.rules.wrong_type.type_expressions import Alternative, infer_literal_type, infer_result_type, parse_type
from engine.text.stubs import is_stub
from engine.types.finding import Finding, quote_code
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Field, Function, Parameter, Symbol

_MAX_DOCUMENTED_TYPES = 200
# The comment describes another signature than the declaration's.
_OTHER_SIGNATURE = compile_lazily(r"@(?:overload|callback|typedef|also|signature|event|name|function|method)\b")
_NO_PLAIN_RETURN = compile_lazily(r"(?i)\b(?:throw|raise|async|assert)|abstract|implemented|\breturn\b")
# These often mean "not set", whatever the type.
_SENTINELS = ("false", "False", "0", "-1", "''", '""', "[]")

# A type, and the end of the sentence "..., but ...".
_Evidence = tuple[tuple[Alternative, ...], str]


def _describe_value(subject: str, declared_type: str, value: str, value_noun: str) -> _Evidence:
    if declared_type:
        return parse_type(declared_type.strip("'\"")), f"{subject} is declared as {quote_code(declared_type)}"
    literal_type = () if value in _SENTINELS else infer_literal_type(value)
    return literal_type, f"its {value_noun} is {quote_code(value)}"


def _describe_parameter(parameter: Parameter | None, context: RuleContext) -> _Evidence:
    if parameter is None or parameter.variadic:
        return (), ""
    # Python code uses literals of any type as sentinels, and documents the accepted values in prose.
    default = "" if context.symbol.traits.has_docstrings else parameter.default
    return _describe_value(quote_code(parameter.name), parameter.type, default, "default")


def _describe_result(function: Function) -> _Evidence:
    if function.traits.has_decorators and re.search(r"@(?!property|\w+method\b|\w*cache)", function.annotations):
        return (), ""
    if function.result:
        return parse_type(function.result.strip("'\"")), f"the result is declared as {quote_code(function.result)}"
    inferred = () if is_stub(function) else infer_result_type(function)
    categories = " or ".join(f"a {each.category}" for each in inferred if each.category != "none")
    return inferred, f"the function returns {categories}"


def _describe_symbol(symbol: Symbol | None) -> _Evidence:
    if isinstance(symbol, Field):
        return _describe_value(quote_code(symbol.name), symbol.type, symbol.value, "value")
    if isinstance(symbol, Function) and symbol.role == "property" and not symbol.parameters:
        return _describe_result(symbol)
    return (), ""


def _index_members(file: ParsedFile) -> dict[tuple[str, ...], Symbol]:
    declarations = (symbol for symbol in reversed(file.symbols) if symbol.kind in ("field", "function"))
    return {(*symbol.scope, symbol.name): symbol for symbol in declarations}


def _find_evidence(documented: DocumentedType, context: RuleContext) -> _Evidence:
    symbol = context.symbol
    if documented.subject == "self":
        return _describe_symbol(symbol)
    function: Symbol | None = symbol
    if symbol.kind == "type":
        members, scope = context.file.get_view(_index_members), (*symbol.scope, symbol.name)
        if documented.subject == "attribute":
            return _describe_symbol(members.get((*scope, documented.name)))
        function = members.get((*scope, "__init__")) or members.get((*scope, "constructor"))
    if not isinstance(function, Function):
        return (), ""
    if documented.subject == "result":
        return _describe_result(function) if function.role != "constructor" else ((), "")
    return _describe_parameter(
        next((each for each in function.parameters if each.name == documented.name), None), context
    )


def _is_missing_result(documented: DocumentedType, symbol: Symbol) -> bool:
    """Return whether the comment gives a result type to a function that is implemented and has no result."""
    if not isinstance(symbol, Function) or symbol.role != "function" or symbol.result or symbol.annotations:
        return False
    if symbol.returns_value or symbol.override or is_stub(symbol) or _NO_PLAIN_RETURN.search(symbol.code):
        return False
    alternatives = parse_type(documented.text)
    is_optional = any(each.category == "none" for each in alternatives) or re.search(
        "Optional|Promise|[?]", documented.text
    )
    return bool(alternatives) and not is_optional and not symbol.name[:1].isupper()


def _read_documented_types(context: RuleContext) -> Iterator[DocumentedType]:
    symbol, doc = context.symbol, context.doc
    if symbol.kind != "field":
        yield from read_function_types(doc)
    yield from read_attribute_types(doc) if symbol.kind == "type" else read_own_type(doc)


def _check_documented_types(context: RuleContext) -> Iterator[Finding]:
    for documented in list(_read_documented_types(context))[:_MAX_DOCUMENTED_TYPES]:
        actual, evidence = _find_evidence(documented, context)
        is_wrong = bool(actual) and are_contradictory(parse_type(documented.text), actual, context)
        if documented.subject == "result" and _is_missing_result(documented, context.symbol):
            is_wrong, evidence = True, "the function returns nothing"
        if is_wrong:
            text = documented.text.partition("\n")[0].rstrip()
            message = f"The comment gives the type {quote_code(text)}, but {evidence}."
            key = f"{documented.subject} {documented.name} type"
            yield context.create_finding(NAME, documented.offset, text, message, confidence.HIGH, fingerprint_key=key)


def _check_symbol(context: RuleContext) -> Iterator[Finding]:
    if _OTHER_SIGNATURE.search(context.doc.raw):
        return
    if context.symbol.traits.has_optional_types:
        yield from _check_documented_types(context)
    if context.symbol.traits.doc_tool == "jsdoc":
        yield from check_tag_consistency(context)
    if context.symbol.kind == "function":
        yield from check_result_claims(context)
        yield from check_null_claims(context)
        yield from check_failure_claims(context)


RULE = Rule(
    NAME,
    "A documented type or result contradicts the signature, or a JSDoc type its own default or description.",
    check_individually(_check_symbol),
    kinds=frozenset(["function", "type", "field"]),
    examples=(
        RuleExample(
            "A type that contradicts the annotation",
            "client.py",
            '''
            def connect(port: int):
                """Connect to the local server.

                Args:
                    port (str): Where the server listens.
                """
                return open_socket("localhost", port)
            ''',
            "",
        ),
        RuleExample(
            "A truth value from a function that returns a number",
            "Queue.java",
            """
            class Queue {
                /** @return true if the queue has items */
                int size() { return count; }
            }
            """,
            "",
        ),
        RuleExample(
            "A description of the type in other words",
            "stats.py",
            '''
            def total(values: list[float] | None):
                """Add up the values.

                Args:
                    values (sequence of numbers): The terms.
                """
                return sum(values or [])
            ''',
            None,
        ),
    ),
)
