"""A class docstring's `Attributes` section lists a name that the class does not have."""

from collections.abc import Iterator
from dataclasses import replace

from engine.candidates import Candidate, Kind
from engine.comments.tags import parse_tags
from engine.diff.impact.code_text import extract_words
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.stale_param import NAME
from engine.types.symbol import Type

ATTRIBUTE = Kind(
    NAME, "attribute", "The comment documents the attribute {words}, but {owner} does not define it.", confidence.HIGH
)

_HEADING = "Attributes"
_DYNAMIC_ATTRIBUTES = compile_lazily(r"setattr|__getattr|__dict__|\bvars\(")


def check_attribute_entries(context: RuleContext) -> Iterator[Candidate]:
    symbol, doc = context.symbol, context.doc
    if not isinstance(symbol, Type) or not symbol.traits.has_docstrings or _HEADING not in doc.raw:
        return
    # The entries have the syntax of parameters, and the two headings have equal lengths, so offsets are preserved.
    tags = parse_tags(replace(doc, raw=doc.raw.replace(_HEADING, "Parameters")))
    entries = [
        entry
        for tag in tags
        if _HEADING in doc.raw[tag.section[0] : tag.section[0] + len(tag.heading)]
        for entry in tag.names
    ]
    absent = [
        (name, start)
        for name, start in entries
        if name.isidentifier() and not {name, f"_{name}"} & context.file.get_view(extract_words)
    ]
    # If no entry is an attribute, the section is prose or the attributes are created elsewhere.
    if not 0 < len(absent) < len(entries) or "metaclass" in symbol.signature:
        return
    if _DYNAMIC_ATTRIBUTES.search("\n".join(context.file.source.lines[symbol.start_line - 1 : symbol.end_line])):
        return
    for name, start in absent:
        # A base class, which may be external, can define any attribute.
        if set(symbol.bases) <= {"object", "Enum", "IntEnum", "NamedTuple", "Exception"} and not name.istitle():
            yield context.create_candidate(ATTRIBUTE, (start, start + len(name)), owner=symbol.name)
