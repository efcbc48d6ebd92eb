"""Reduce a written type, or a literal, to the alternatives that can be compared."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from engine.patterns import compile_lazily
from engine.types.symbol import Function

_MAX_TYPE_LENGTH = 300
_NAMES_BY_CATEGORY = {
    "boolean": "bool boolean true false",
    "number": "int integer float double long short usize isize u8 u16 u32 u64 i32 i64 f32 f64 int32 int64 uint32 "
    "uint64 uint float64 number",
    "string": "str string",
    "bytes": "bytes bytearray",
    "list": "list array readonlyarray vec",
    "tuple": "tuple",
    "set": "set frozenset",
    "mapping": "dict dictionary map hashmap",
    "function": "function callable",
    "none": "none null undefined void nonetype",
}
_CATEGORIES = {name: category for category, names in _NAMES_BY_CATEGORY.items() for name in names.split()}
_MARKUP = compile_lazily(r"(?::\w++){1,2}:(?=`)|[`~!?]|\btyping\.|\breadonly |\.(?=<)")
_QUALIFIERS = compile_lazily(r"(?i)(?:,|\s\(|\s(?=optional))\s*(?:optional|default|required).*|[=.]\s*$")
_SEPARATOR = compile_lazily(r"[\[(<{]|[\])>}]|\||,(?: or\b)?|\bor\b")
_GENERIC = compile_lazily(r"(?P<name>[\w.]++)(?:[\[<](?P<arguments>.+)[\]>]| of (?P<items>\w++))?")
_TRANSPARENT_GENERICS = ("Optional", "Union", "Promise", "Awaitable", "Final", "ClassVar")
_STRING = r"""(?:'[^'\n\\]*+'|"[^"\n\\]*+"|`[^`]*+`)"""
_OPERAND = rf"(?:typeof )?(?:[\w$.]++(?:\(\))?|{_STRING}|-1)"
_LITERALS = [
    (category, compile_lazily(pattern))
    for category, pattern in (
        ("boolean", rf"[Tt]rue|[Ff]alse|!+{_OPERAND}|{_OPERAND} (?:[=!]==|instanceof|is|is not) {_OPERAND}"),
        ("number", r"-?\d[\d_.]*+"),
        ("string", rf"f?{_STRING}"),
        ("list", r"\[[^\[\]]*+\]"),
        ("none", r"None|null|undefined"),
    )
]
_RETURNED_EXPRESSION = compile_lazily(r"\breturn\b[ \t]*+([^;\n]*+)(?!\n\s*+[?.&|+])|\breturn\b")


class Alternative(NamedTuple):
    """One member of a union: a built-in category, or else a name."""

    category: str
    name: str = ""
    # The type of a list's or a set's items.
    item_type: str = ""


def _split_union(text: str) -> Iterator[str]:
    depth = start = 0
    for token in _SEPARATOR.finditer(text):
        if token[0] in "[(<{":
            depth += 1
        elif token[0] in "])>}":
            depth -= 1
        elif depth == 0:
            yield text[start : token.start()].strip()
            start = token.end()
    yield text[start:].strip()


def _parse_alternative(text: str) -> tuple[Alternative, ...]:
    if text.endswith("[]"):
        return (Alternative("list", item_type=text[:-2]),)
    if text.startswith("(") and text.endswith(")") and "|" in text and "," not in text:
        return parse_type(text[1:-1])
    if (generic := _GENERIC.fullmatch(text)) is None:
        return ()
    name = generic["name"]
    if name in _TRANSPARENT_GENERICS:
        return parse_type(generic["arguments"] or "")
    if category := _CATEGORIES.get(name.lower()):
        item_type = generic["arguments"] or generic["items"] or ""
        return (Alternative(category, name, item_type if category in ("list", "set") else ""),)
    name = name.rpartition(".")[2]
    return (Alternative("", name),) if name[:1].isupper() and not generic["items"] else ()


@lru_cache(maxsize=4096)
def parse_type(text: str) -> tuple[Alternative, ...]:
    """Return the alternatives of the type `text`, or none if any part is prose or is not understood."""
    if len(text) > _MAX_TYPE_LENGTH or "=>" in text:
        return ()
    parts = [_parse_alternative(part) for part in _split_union(_QUALIFIERS.sub("", _MARKUP.sub("", text).strip()))]
    if not all(parts):
        return ()
    # `int, str` is a union or a tuple.
    is_sequence = len(parts) > 1 and "," in text and not re.search(r"\bor\b|\|", text)
    return tuple(alternative for part in parts for alternative in part) + (
        (Alternative("tuple"),) if is_sequence else ()
    )


def infer_literal_type(expression: str) -> tuple[Alternative, ...]:
    """Return the type of `expression` if it is a literal or a comparison."""
    return tuple(Alternative(category) for category, pattern in _LITERALS if pattern.fullmatch(expression))[:1]


def infer_result_type(function: Function) -> tuple[Alternative, ...]:
    """Return the types that `function` returns, if every `return` has a literal or a comparison."""
    if "yield" in function.own_body:
        return ()
    types = [
        infer_literal_type(match[1].rstrip("} ")) if match[1] is not None else ()
        for match in _RETURNED_EXPRESSION.finditer(function.own_body)
    ]
    return tuple(dict.fromkeys(each for part in types for each in part)) if all(types) else ()
