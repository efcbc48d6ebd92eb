"""Reduce a written type, or a literal, to the union members that can be compared."""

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
_ITERATOR = compile_lazily(r"(?:\w++\.)*+(?:Async)?(?:Generator|Iterator|Iterable|IterableIterator)[\[<](.++)")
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


class UnionMember(NamedTuple):
    """One member of a union: a built-in category, or else a name."""

    category: str
    name: str = ""
    # The type of a list's or a set's items.
    item_type: str = ""


def _split_type_list(text: str, separator: str = "") -> Iterator[str]:
    """Split `text` outside its brackets, at `separator`, or else at every separator."""
    depth = start = 0
    for token in _SEPARATOR.finditer(text):
        if token[0] in "[(<{":
            depth += 1
        elif token[0] in "])>}":
            depth -= 1
        elif depth == 0 and separator in token[0]:
            yield text[start : token.start()].strip()
            start = token.end()
    yield text[start:].strip()


def _parse_member(text: str) -> tuple[UnionMember, ...]:
    if text.endswith("[]"):
        return (UnionMember("list", item_type=text[:-2]),)
    if text.startswith("(") and text.endswith(")") and "|" in text and "," not in text:
        return parse_type(text[1:-1])
    if (generic := _GENERIC.fullmatch(text)) is None:
        return ()
    name = generic["name"]
    if name in _TRANSPARENT_GENERICS:
        return parse_type(generic["arguments"] or "")
    if category := _CATEGORIES.get(name.lower()):
        item_type = generic["arguments"] or generic["items"] or ""
        return (UnionMember(category, name, item_type if category in ("list", "set") else ""),)
    name = name.rpartition(".")[2]
    return (UnionMember("", name),) if name[:1].isupper() and not generic["items"] else ()


@lru_cache(maxsize=4096)
def parse_type(text: str) -> tuple[UnionMember, ...]:
    """Return the union members of the type `text`, or none if any part is prose or is not understood."""
    if len(text) > _MAX_TYPE_LENGTH or "=>" in text:
        return ()
    parts = [_parse_member(part) for part in _split_type_list(_QUALIFIERS.sub("", _MARKUP.sub("", text).strip()))]
    if not all(parts):
        return ()
    # `int, str` is a union or a tuple.
    is_sequence = len(parts) > 1 and "," in text and not re.search(r"\bor\b|\|", text)
    return tuple(member for part in parts for member in part) + ((UnionMember("tuple"),) if is_sequence else ())


def get_yield_type(result: str) -> str:
    """Return the type of the items of the iterator type `result`, or an empty string."""
    if (iterator := _ITERATOR.fullmatch(result)) is None or len(list(_split_type_list(result))) > 1:
        return ""
    return next(_split_type_list(iterator[1][:-1], ","))


def infer_literal_type(expression: str) -> tuple[UnionMember, ...]:
    """Return the type of `expression` if it is a literal or a comparison."""
    return tuple(UnionMember(category) for category, pattern in _LITERALS if pattern.fullmatch(expression))[:1]


def infer_result_type(function: Function) -> tuple[UnionMember, ...]:
    """Return the types that `function` returns, if every `return` has a literal or a comparison."""
    if "yield" in function.own_body:
        return ()
    types = [
        infer_literal_type(match[1].rstrip("} ")) if match[1] is not None else ()
        for match in _RETURNED_EXPRESSION.finditer(function.own_body)
    ]
    return tuple(dict.fromkeys(member for part in types for member in part)) if all(types) else ()
