"""The comment documents a type parameter that the declaration does not have."""

import re
from collections.abc import Iterator

from engine.candidates import Candidate, Kind, Wording
from engine.comments.parsed_doc import parse_doc
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.stale_param import NAME
from engine.text.tokenization import IDENTIFIER, STOP_WORDS, TYPE_ARGUMENTS
from engine.types.finding import Edit
from engine.types.symbol import Symbol

TYPE_PARAMETER = Kind(
    NAME,
    "type-parameter",
    "The comment documents the type parameter {words}, but {owner} declares {declared}.",
    confidence.HIGH,
)

_MAX_HEADER_LINES = 30
_MAX_HEADER_LENGTH = 3000
_TAG = compile_lazily(
    r"""(?:(?<!\S)@param\s++<(?=\w++>)|(?<!\S)[@\\](?:tparam|typeParam)[ \t]++|<typeparam\s++name=["'])(\w++)"""
)
_TYPE_ARGUMENTS = compile_lazily(TYPE_ARGUMENTS)
_BOUND = compile_lazily(r"\bextends\b.*|=.*", re.DOTALL)


def _get_header(context: RuleContext, symbol: Symbol) -> str:
    """Return the source from the start of `symbol`, which includes a C++ template header, and its signature."""
    lines = context.file.source.lines[
        symbol.start_line - 1 : min(symbol.line, symbol.start_line + _MAX_HEADER_LINES) - 1
    ]
    line = context.file.source.get_line(symbol.line)[:_MAX_HEADER_LENGTH].partition(symbol.name)[0]
    prefix = "\n".join([*lines, line]) if symbol.traits.has_header_files else ""
    return f"{prefix} {symbol.signature}"[:_MAX_HEADER_LENGTH]


def _list_type_parameters(symbol: Symbol, header: str) -> list[str]:
    """Return the names in the list that follows `template`, a modifier or the name of `symbol`."""
    opener = (
        r"template"
        if symbol.traits.has_header_files
        else rf"^|\b(?:public|protected|private|static|final|abstract|default|{re.escape(symbol.name)})"
    )
    match = re.search(rf"(?:{opener})\s*({TYPE_ARGUMENTS})", header.strip())
    entries = _TYPE_ARGUMENTS.sub("", match[1][1:-1]).split(",") if match else []
    return [name for entry in entries for name in IDENTIFIER.findall(_BOUND.sub("", entry))[-1:]]


def check_type_parameters(context: RuleContext) -> Iterator[Candidate]:
    symbol = context.symbol
    if not _TAG.search(context.doc.raw) or symbol.kind == "field":
        return
    tags = list(_TAG.finditer(parse_doc(symbol).prose))
    header = _get_header(context, symbol)
    owners = [
        owner
        for name in symbol.scope
        for owner in context.file.symbols_by_name.get(name, ())
        if owner.kind == "type" and owner.start_line <= symbol.line <= owner.end_line
    ]
    visible = set(IDENTIFIER.findall(" ".join([header, *(_get_header(context, owner) for owner in owners)])))
    declared, documented = _list_type_parameters(symbol, header), [tag[1] for tag in tags]
    # An unnamed template parameter can be documented under any name, and `@tparam The ...` omits the name.
    if {"typename", "class"} & set(declared) or any(
        len(name) > 1 and name.lower() in STOP_WORDS for name in documented
    ):
        return
    undocumented = [name for name in declared if name not in documented]
    absent = [tag for tag in tags if tag[1] not in visible]
    edits = []
    if len(absent) == len(undocumented) == 1 and len(documented) == len(declared):
        name = absent[0][1]
        if declared[documented.index(name)] == undocumented[0] and IDENTIFIER.findall(context.text).count(name) == 1:
            edits = [Edit(*absent[0].span(1), undocumented[0])]
    declared_text = ", ".join(declared) or Wording("none")
    for tag in absent:
        yield context.create_candidate(
            TYPE_PARAMETER, tag.span(1), fix=edits, owner=symbol.name, declared=declared_text
        )
