"""Compare the types in a comment's tags with the annotations and literals in the code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.candidates import Candidate, Kind
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.wrong_type import NAME
from engine.rules.wrong_type.compatibility import are_contradictory
from engine.rules.wrong_type.documented_types import (
    DocumentedType,
    read_attribute_types,
    read_function_types,
    read_own_type,
)
from engine.rules.wrong_type.type_expressions import (
    UnionMember,
    get_yield_type,
    infer_literal_type,
    infer_result_type,
    parse_type,
)
from engine.text.stubs import is_stub
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Field, Function, Symbol


def _create_kind(name: str, contradiction: str) -> Kind:
    return Kind(NAME, name, f"The comment gives the type {{words}}, but {contradiction}.", confidence.HIGH)


DECLARED_TYPE = _create_kind("declared-type", "{name} is declared as {code}")
LITERAL_TYPE = _create_kind("literal-type", "{name} is initialized to {code}")
RESULT_TYPE = _create_kind("result-type", "the result is declared as {code}")
RETURNED_LITERAL = _create_kind("returned-literal", "the function returns a value of type {code}")
YIELD_TYPE = _create_kind("yield-type", "the function is declared to yield {code}")
MISSING_RESULT = _create_kind("missing-result", "the function returns nothing")
TAG_DEFAULT = _create_kind("tag-default", "it gives {name} the default {code}")

_NO_PLAIN_RETURN = compile_lazily(r"(?i)\b(?:throw|raise|async|assert)|abstract|implemented|\breturn\b")
_RESULT_CHANGING_DECORATOR = compile_lazily(r"@(?!property|\w+method\b|\w*cache)")
_TAG_WITH_DEFAULT = compile_lazily(
    r"@(?:param|arg|argument|cfg|prop|property)\s++\{[?!]?(?P<type>(?i:boolean|string|number|object))=?\}[ \t]++"
    r"\[(?P<name>[\w.$]++)=(?P<default>[^\]\n]{1,200}+)\]"
)
# These often mean "not set", whatever the type.
_SENTINELS = ("false", "False", "0", "-1", "''", '""', "[]")


class _CodeType(NamedTuple):
    """A type that the code has, with the evidence for the message of `kind`."""

    kind: Kind
    members: tuple[UnionMember, ...]
    code: str
    name: str = ""


def _get_value_type(name: str, annotation: str, value: str) -> _CodeType:
    if annotation:
        return _CodeType(DECLARED_TYPE, parse_type(annotation.strip("'\"")), annotation, name)
    return _CodeType(LITERAL_TYPE, () if value in _SENTINELS else infer_literal_type(value), value, name)


def _get_result_type(function: Function) -> _CodeType | None:
    if function.role == "constructor":
        return None
    if function.traits.has_decorators and _RESULT_CHANGING_DECORATOR.search(function.annotations):
        return None
    if function.result:
        return _CodeType(RESULT_TYPE, parse_type(function.result.strip("'\"")), function.result)
    members = () if is_stub(function) else infer_result_type(function)
    return _CodeType(RETURNED_LITERAL, members, " | ".join(member.category for member in members))


def _get_member_type(symbol: Symbol | None) -> _CodeType | None:
    if isinstance(symbol, Field):
        return _get_value_type(symbol.name, symbol.type, symbol.value)
    is_getter = isinstance(symbol, Function) and symbol.role == "property" and not symbol.parameters
    return _get_result_type(symbol) if isinstance(symbol, Function) and is_getter else None


def _get_function_type(documented: DocumentedType, function: Function) -> _CodeType | None:
    if documented.subject == "result":
        return _get_result_type(function)
    if documented.subject == "yield":
        item_type = get_yield_type(function.result.strip("'\""))
        return _CodeType(YIELD_TYPE, parse_type(item_type), item_type)
    for parameter in function.parameters:
        if parameter.name == documented.name and not parameter.variadic:
            # Python code uses literals of any type as sentinels, and documents the accepted values in prose.
            default = "" if function.traits.has_docstrings else parameter.default
            return _get_value_type(parameter.name, parameter.type, default)
    return None


def _index_members(file: ParsedFile) -> dict[tuple[str, ...], Symbol]:
    declarations = (symbol for symbol in reversed(file.symbols) if symbol.kind in ("field", "function"))
    return {(*symbol.scope, symbol.name): symbol for symbol in declarations}


def _is_missing_result(documented: DocumentedType, symbol: Symbol) -> bool:
    """Return whether the comment gives a result type to a function that is implemented and has no result."""
    if not isinstance(symbol, Function) or symbol.role != "function" or symbol.result or symbol.annotations:
        return False
    if symbol.returns_value or symbol.override or is_stub(symbol) or _NO_PLAIN_RETURN.search(symbol.code):
        return False
    categories = {member.category for member in parse_type(documented.text)}
    is_optional = "none" in categories or re.search("Optional|Promise|[?]", documented.text)
    return bool(categories) and not is_optional and not symbol.name[:1].isupper()


def _find_code_type(documented: DocumentedType, context: RuleContext) -> _CodeType | None:
    symbol = context.symbol
    if documented.subject == "self":
        return _get_member_type(symbol)
    function: Symbol | None = symbol
    if symbol.kind == "type":
        members, scope = context.file.get_view(_index_members), (*symbol.scope, symbol.name)
        if documented.subject == "attribute":
            return _get_member_type(members.get((*scope, documented.name)))
        function = members.get((*scope, "__init__")) or members.get((*scope, "constructor"))
    return _get_function_type(documented, function) if isinstance(function, Function) else None


def _read_documented_types(context: RuleContext) -> Iterator[DocumentedType]:
    symbol, doc = context.symbol, context.doc
    if symbol.kind != "field":
        yield from read_function_types(doc)
    yield from read_attribute_types(doc) if symbol.kind == "type" else read_own_type(doc)


def check_documented_types(context: RuleContext) -> Iterator[Candidate]:
    for documented in _read_documented_types(context):
        span = documented.offset, documented.offset + len(documented.text.partition("\n")[0].rstrip())
        key = f"{documented.subject} {documented.name} type"
        if documented.subject == "result" and _is_missing_result(documented, context.symbol):
            yield context.create_candidate(MISSING_RESULT, span, fingerprint_key=key)
        elif actual := _find_code_type(documented, context):
            if are_contradictory(parse_type(documented.text), actual.members, context):
                yield context.create_candidate(
                    actual.kind, span, fingerprint_key=key, name=actual.name, code=actual.code
                )


def check_tag_defaults(context: RuleContext) -> Iterator[Candidate]:
    """Report a JSDoc tag such as `@param {boolean} [mode="fast"]`."""
    for tag in _TAG_WITH_DEFAULT.finditer(context.text) if "=" in context.doc.raw else ():
        name, default = tag["name"], tag["default"]
        members = () if default in _SENTINELS else infer_literal_type(default)
        if members and members[0].category not in (tag["type"].lower(), "none", "list"):
            key = f"parameter {name} type"
            yield context.create_candidate(TAG_DEFAULT, tag.span("type"), fingerprint_key=key, name=name, code=default)
