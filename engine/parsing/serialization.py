"""Convert symbols to and from JSON values: functions for the corpus, and whole files for the index cache."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from engine.parsing.languages import LANGUAGES_BY_NAME
from engine.parsing.markup import PAGE_TRAITS
from engine.types.finding import SkippedFile
from engine.types.parsed_file import ParsedFile
from engine.types.source import Source
from engine.types.symbol import (
    Doc,
    Field,
    Function,
    Import,
    InlineComment,
    InsertionPoint,
    Module,
    PageBlock,
    Parameter,
    Symbol,
    Type,
)

_STORED_KEYS = {"role": "kind", "has_non_doc_comment": "described", "insertion_point": "slot"}
_KEYS_BY_FIELD = {field.name: _STORED_KEYS.get(field.name, field.name) for field in fields(Function) if field.compare}


def _serialize_parameters(parameters: Iterable[Parameter]) -> list[tuple[str, str, str, bool]]:
    return [(parameter.name, parameter.type, parameter.default, parameter.variadic) for parameter in parameters]


def serialize_function(function: Function) -> dict[str, Any]:
    record = {key: getattr(function, name) for name, key in _KEYS_BY_FIELD.items()}
    point = function.insertion_point
    record["parameters"] = _serialize_parameters(function.parameters)
    record["doc"] = function.doc and (function.doc.line, function.doc.raw)
    record["slot"] = (point.line, point.column, point.indent)
    return record


def deserialize_function(record: dict[str, Any]) -> Function:
    values = {name: record[key] for name, key in _KEYS_BY_FIELD.items()}
    values.update(
        {name: tuple(record[name]) for name in ("scope", "bases", "ignored_rules")},
        traits=LANGUAGES_BY_NAME[record["language"]].traits,
        parameters=tuple(Parameter(*parameter) for parameter in record["parameters"]),
        doc=record["doc"] and Doc(*record["doc"]),
        insertion_point=InsertionPoint(*record["slot"]),
    )
    return Function(**values)


_CLASSES_BY_KIND: dict[str, type[Symbol]] = {cls.kind: cls for cls in (Type, Field, Module, InlineComment, PageBlock)}
_FIELD_NAMES_BY_KIND = {
    kind: [field.name for field in fields(cls) if field.compare] for kind, cls in _CLASSES_BY_KIND.items()
}


def _serialize_symbol(symbol: Symbol) -> tuple[str, dict[str, Any]]:
    values = {name: getattr(symbol, name) for name in _FIELD_NAMES_BY_KIND[symbol.kind]}
    values["doc"] = symbol.doc and (symbol.doc.line, symbol.doc.raw, symbol.doc.is_markup)
    if "parameters" in values:
        values["parameters"] = _serialize_parameters(values["parameters"])
    return symbol.kind, values


def _deserialize_symbol(kind: str, record: dict[str, Any]) -> Symbol:
    values: dict[str, Any] = {name: tuple(value) if type(value) is list else value for name, value in record.items()}
    values["doc"] = record["doc"] and Doc(*record["doc"])
    values["traits"] = PAGE_TRAITS.get(record["language"]) or LANGUAGES_BY_NAME[record["language"]].traits
    if "parameters" in values:
        values["parameters"] = tuple(Parameter(*parameter) for parameter in record["parameters"])
    return _CLASSES_BY_KIND[kind](**values)


def serialize_file(file: ParsedFile) -> dict[str, Any]:
    """Return everything in `file` except its source."""
    return {
        "functions": [serialize_function(function) for function in file.functions],
        "other_symbols": [_serialize_symbol(symbol) for symbol in file.other_symbols],
        "imports": [(imported.name, imported.target) for imported in file.imports],
        "unread_parts": [(part.reason, part.lines) for part in file.unread_parts],
    }


def deserialize_file(source: Source, record: dict[str, Any]) -> ParsedFile:
    return ParsedFile(
        source,
        [deserialize_function(function) for function in record["functions"]],
        [_deserialize_symbol(kind, values) for kind, values in record["other_symbols"]],
        [Import(name, target) for name, target in record["imports"]],
        [SkippedFile(source.path, reason, lines and tuple(lines)) for reason, lines in record["unread_parts"]],
    )
