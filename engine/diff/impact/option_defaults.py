"""Find the defaults of the members of a JavaScript or TypeScript options type, which cannot have initializers."""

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
_MEMBER = compile_lazily(r"(?P<name>\w++)(?:\s*+:\s*+\w++)?\s*+=\s*+")
_FALLBACK = compile_lazily(r"(?<![\w.])(?P<source>\w++)\??\.(?P<name>\w++)\s*+(?:\?\?|\|\|)=?\s*+")
# The first of several merged objects, whose members the others override.
_MERGED_OBJECT = compile_lazily(
    r"(?:\{\s*+\.\.\.|\b(?:assign|extend|\w*[mM]erge)\(\s*+(?:\{\},\s*+|Object\.create\()?)(\w++)\)?,"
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


def _iterate_member_defaults(members: str) -> Iterator[tuple[str, str]]:
    """Yield each name in a destructuring pattern that has a default, except those of nested patterns."""
    offset = 0
    while text := read_expression(members, offset):
        if member := _MEMBER.match(text):
            yield member["name"], text[member.end() :]
        offset = members.index(text, offset) + len(text)
        offset = members.find(",", offset) + 1 or len(members)


def _iterate_function_defaults(function: Function) -> Iterator[OptionDefault]:
    types = {parameter.name: parameter.type for parameter in function.parameters}
    patterns = [
        (match["members"], match["type"] or "") for match in _DESTRUCTURED_PARAMETER.finditer(function.signature)
    ]
    body = function.own_body
    patterns += ((m["members"], types[m["source"]]) for m in _DESTRUCTURING.finditer(body) if m["source"] in types)
    for members, annotation in patterns:
        for name, expression in _iterate_member_defaults(members):
            yield OptionDefault(name, expression, function, _get_type_names(annotation))
    for line in body.split("\n"):
        for match in _FALLBACK.finditer(line):
            if match["source"] in types:
                expression = read_expression(line, match.end())
                yield OptionDefault(match["name"], expression, function, _get_type_names(types[match["source"]]))


def _index_object_types(file: ParsedFile) -> dict[tuple[str, ...], frozenset[str]]:
    """Map the qualified name of each object of defaults to its own types, and those of the options merged into it."""
    merged_types: dict[str, frozenset[str]] = defaultdict(frozenset)
    for function in file.functions:
        for name in _MERGED_OBJECT.findall(function.own_body):
            merged_types[name] |= _get_type_names(" ".join(parameter.type for parameter in function.parameters))
    lines, object_types = file.get_view(extract_comparable_lines), {}
    for field in file.other_symbols:
        if isinstance(field, Field) and field.value.startswith("{") and "default" in field.name.lower():
            assertion = _TYPE_ASSERTION.search(lines[field.end_line - 1])
            own_types = _get_type_names(field.type or (assertion[1] if assertion else ""))
            object_types[*field.scope, field.name] = own_types | merged_types[field.name]
    return object_types


def list_option_defaults(file: ParsedFile) -> list[OptionDefault]:
    """Return the defaults in destructuring patterns, after `??` or `||`, and in objects named as defaults."""
    if not any(symbol.traits.has_destructuring for symbol in file.symbols[:1]):
        return []
    defaults = [default for function in file.functions for default in _iterate_function_defaults(function)]
    object_types = _index_object_types(file)
    fields = (symbol for symbol in file.other_symbols if isinstance(symbol, Field) and symbol.scope in object_types)
    return defaults + [OptionDefault(field.name, field.value, field, object_types[field.scope]) for field in fields]
