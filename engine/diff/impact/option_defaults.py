"""Find the defaults of the members of a JavaScript or TypeScript options type, which cannot have initializers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from engine.diff.impact.bindings import read_expression
from engine.diff.impact.code_text import extract_comparable_lines
from engine.patterns import compile_lazily
from engine.text.tokenization import IDENTIFIER
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Field, Function

_PATTERN = r"\{(?P<members>(?:[^{}]++|\{[^{}]*+\})*+)\}"
_DESTRUCTURED_PARAMETER = compile_lazily(rf"[(,]\s*+{_PATTERN}\s*+(?::\s*+(?P<type>[^,)=]++))?")
_DESTRUCTURING = compile_lazily(
    rf"\b(?:const|let|var)\s*+{_PATTERN}\s*+(?::[^=]++)?=\s*+(?P<source>\w++)(?![.(\[]|\?\.)"
)
_OVERRIDDEN_LITERAL = compile_lazily(
    r"\{(?P<members>(?:[^{};.]++|\.(?!\.)|\{[^{}]*+\})*+)\.\.\.(?P<source>\w++)\s*+[,}]"
)
_LITERAL_MEMBER = compile_lazily(r"(?P<name>\w++)\s*+:\s*+")
_PATTERN_MEMBER = compile_lazily(r"(?P<name>\w++)(?:\s*+:\s*+\w++)?\s*+=\s*+")
_FALLBACK = compile_lazily(
    r"(?<![\w.])(?P<source>\w++)\??\.(?P<name>\w++)\s*+(?:\?\?|\|\|)=?\s*+(?=(?P<rest>.{1,200}))"
)
# The first of several merged objects, whose members the others override.
_MERGED_OBJECT = compile_lazily(
    r"(?:\{\s*+\.\.\.|\b(?:assign|extend|\w*[mM]erge)\(\s*+(?:\{\},\s*+|Object\.create\()?)(?P<name>\w++)\)?,"
    r"(?=(?P<overrides>[^;}]{1,200}))"
)
_TYPE_ASSERTION = compile_lazily(r"\}\s*+(?:as const\s++)?(?:satisfies|as)\s(.*)")
_WRAPPER_TYPES = ("Partial", "Required", "Readonly")


class OptionDefault(NamedTuple):
    name: str
    expression: str
    # The function that applies the default, or the member of an object of defaults.
    symbol: Function | Field
    # The names in the type of the options.
    type_names: frozenset[str]


def _get_type_names(annotation: str) -> frozenset[str]:
    return frozenset(name for name in IDENTIFIER.findall(annotation) if name[0].isupper()) - {*_WRAPPER_TYPES}


def _iterate_members(members: str, head: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """Yield the name and the value of each of the comma-separated `members` that starts with `head`."""
    offset = 0
    while text := read_expression(members, offset):
        if member := head.match(text):
            yield member["name"], text[member.end() :]
        offset = members.find(",", members.index(text, offset) + len(text)) + 1 or len(members)


def _iterate_function_defaults(function: Function) -> Iterator[tuple[str, str, str]]:
    """Yield the name and the expression of each default, with the type of the parameter that it completes."""
    types, body = {parameter.name: parameter.type for parameter in function.parameters}, function.own_body
    for match in _DESTRUCTURED_PARAMETER.finditer(function.signature):
        yield from ((*member, match["type"] or "") for member in _iterate_members(match["members"], _PATTERN_MEMBER))
    for pattern, head in ((_DESTRUCTURING, _PATTERN_MEMBER), (_OVERRIDDEN_LITERAL, _LITERAL_MEMBER)):
        for match in pattern.finditer(body):
            if match["source"] in types:
                yield from ((*member, types[match["source"]]) for member in _iterate_members(match["members"], head))
    for match in _FALLBACK.finditer(body):
        if match["source"] in types:
            yield match["name"], read_expression(match["rest"], 0), types[match["source"]]


def _index_object_types(file: ParsedFile) -> dict[tuple[str, ...], frozenset[str]]:
    """Map the qualified name of each object of defaults to its own types, and those of the options merged into it."""
    merged_types: dict[str, list[str]] = defaultdict(list)
    for function in file.functions:
        for merge in _MERGED_OBJECT.finditer(function.own_body):
            overrides = IDENTIFIER.findall(merge["overrides"])
            merged_types[merge["name"]] += (p.type for p in function.parameters if p.name in overrides)
    lines, object_types = file.get_view(extract_comparable_lines), {}
    for field in file.other_symbols:
        if isinstance(field, Field) and ("default" in field.name.lower() or merged_types[field.name]):
            assertions = _TYPE_ASSERTION.findall(lines[field.end_line - 1])
            annotations = [field.type, *assertions, *merged_types[field.name]]
            object_types[*field.scope, field.name] = _get_type_names(" ".join(annotations))
    return object_types


def list_option_defaults(file: ParsedFile) -> list[OptionDefault]:
    """Return the defaults in destructuring patterns, after `??` or `||`, and in objects that options override."""
    if not any(symbol.traits.has_destructuring for symbol in file.symbols[:1]):
        return []
    defaults = [
        OptionDefault(name, expression, function, _get_type_names(annotation))
        for function in file.functions
        for name, expression, annotation in _iterate_function_defaults(function)
    ]
    object_types = _index_object_types(file)
    fields = (symbol for symbol in file.other_symbols if isinstance(symbol, Field) and symbol.scope in object_types)
    return defaults + [OptionDefault(field.name, field.value, field, object_types[field.scope]) for field in fields]
