"""A comment refers to a parameter that the function does not have, outside its parameter tags."""

import re
from collections.abc import Iterator

from engine.candidates import Candidate, Kind
from engine.comments.parsed_doc import parse_doc
from engine.comments.tags import parse_tags
from engine.diff.impact.code_text import extract_code_text
from engine.index.similar_names import is_misspelling
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.stale_param import NAME
from engine.rules.stale_param.documented_names import list_documented_names, list_parameter_names
from engine.rules.stale_param.parameter_tags import describe_signature
from engine.text.tokenization import IDENTIFIER
from engine.types.finding import Edit

_TEMPLATE = "The comment refers to the parameter {words}, but {function} takes {parameters}."
REFERENCE = Kind(NAME, "reference", _TEMPLATE, confidence.HIGH)
NULL_CONDITION = Kind(NAME, "null-condition", _TEMPLATE, confidence.MEDIUM)

_REFERENCE = compile_lazily(
    r"""(?:(?P<element><paramref\s++name=["'])|(?<!\S)[@\\]p[ ]++(?=[a-z]))(?P<name>\w++)(?![(:<\[]|\.\w|->)"""
)
_NULL_CONDITION = compile_lazily(
    r"[Ii]f (?:\{@code |<code>)(?P<name>[a-z]\w*+)(?:\}|</code>) is (?:\{@code |<code>)?null\b"
)


def _check_markup_references(context: RuleContext, known_names: set[str]) -> Iterator[Candidate]:
    """Report the names in `<paramref>` elements and after Doxygen's `@p`."""
    function, text = context.function, parse_doc(context.symbol).prose
    references: dict[str, list[re.Match[str]]] = {}
    for match in _REFERENCE.finditer(text):
        references.setdefault(match["name"], []).append(match)
    for name, matches in references.items():
        if name in known_names:
            continue
        similar_names = [other for other in list_parameter_names(function) if is_misspelling(name, other)]
        # `@p` also formats fields, constants and the parameters of callbacks.
        if matches[0]["element"] or (similar_names and name not in context.file_identifiers):
            is_misspelled = len(similar_names) == 1 and similar_names[0] not in references
            edits = [Edit(*match.span("name"), similar_names[0]) for match in matches] if is_misspelled else []
            yield context.create_candidate(
                REFERENCE, matches[0].span("name"), fix=edits, **describe_signature(function)
            )


def _check_null_conditions(context: RuleContext, known_names: set[str]) -> Iterator[Candidate]:
    """Report the name in Javadoc's conventional `@throws NullPointerException if {@code name} is null`."""
    function, file = context.function, context.file
    for tag in parse_tags(context.doc):
        match = _NULL_CONDITION.match(context.text, tag.description_start) if tag.kind == "throws" else None
        if match is None or (name := match["name"]) in known_names or name in function.body:
            continue
        # The condition may be about a field, or about the result of a method.
        if (
            function.parameters
            and name not in file.symbols_by_name
            and f"{name}(" not in file.get_view(extract_code_text)
        ):
            yield context.create_candidate(NULL_CONDITION, match.span("name"), **describe_signature(function))


def check_parameter_references(context: RuleContext) -> Iterator[Candidate]:
    function, doc_tool = context.function, context.symbol.traits.doc_tool
    if doc_tool not in ("xmldoc", "doxygen", "javadoc") or function.role == "property":
        return
    if any(parameter.variadic or not parameter.name for parameter in function.parameters):
        return
    # A stale tag is reported with its references, and `stale-name` reports a name that the change removed.
    known_names = {"this", *IDENTIFIER.findall(function.signature), *list_parameter_names(function)}
    known_names.update(list_parameter_names(context.old), (entry.name for entry in list_documented_names(context.doc)))
    if doc_tool == "javadoc":
        yield from _check_null_conditions(context, known_names)
    elif _REFERENCE.search(context.doc.raw):
        yield from _check_markup_references(context, known_names)
