"""Decide which undocumented types need no doc comment of their own."""

import re

from engine.rules.missing_doc.exemptions import is_api
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Type

_MAX_SAME_NAME_SYMBOLS = 500
_C_SOURCE_PATH = re.compile(r"\.(?:c|cc|cpp|cxx)$")
# Rust attributes that supply or hide the documentation, or waive it.
_DOC_ATTRIBUTE = r"(?:doc\s*(?:=|\(\s*hidden)|(?:allow|expect)\([^()]*\bmissing_docs\b)"
_TYPE_OPT_OUT = re.compile(rf"#\[{_DOC_ATTRIBUTE}")
_FILE_OPT_OUT = re.compile(
    rf"^(?:package main[ \t\r]*(?://.*)?$|#!\[(?!doc\s*=){_DOC_ATTRIBUTE})".encode(), re.MULTILINE
)
_PYTHON_EXPORTS = re.compile(rb"^__all__\b[^=\n]*= *[\[(]([^\])]*)", re.MULTILINE)


def _opts_out(file: ParsedFile) -> bool:
    return bool(_FILE_OPT_OUT.search(file.source.data))


def _list_exported_names(file: ParsedFile) -> set[str]:
    return set(re.findall(r"\w+", b" ".join(_PYTHON_EXPORTS.findall(file.source.data)).decode(errors="replace")))


def _find_comment_end_lines(file: ParsedFile) -> set[int]:
    comments = (symbol.doc for symbol in file.other_symbols if symbol.kind == "inline" and symbol.doc)
    return {comment.line + comment.raw.rstrip().count("\n") for comment in comments}


def _is_hidden(symbol: Type, file: ParsedFile) -> bool:
    owners = [owner for name in symbol.scope for owner in file.symbols_by_name.get(name, [])[:_MAX_SAME_NAME_SYMBOLS]]
    if file.get_view(_opts_out) or any(_TYPE_OPT_OUT.search(other.annotations) for other in (symbol, *owners)):
        return True
    if symbol.traits.has_header_files:
        # A type in a source file is local to it, and the access of a nested type is not extracted.
        return bool(_C_SOURCE_PATH.search(symbol.path)) or any(owner.kind == "type" for owner in owners)
    exported_names = file.get_view(_list_exported_names)
    return bool(exported_names) and (*symbol.scope, symbol.name)[0] not in exported_names


def is_candidate_type(symbol: Type, file: ParsedFile) -> bool:
    """Return whether the type `symbol` needs a doc comment, judging only by its own `file`."""
    if symbol.doc or not is_api(symbol) or symbol.construct == "implementation" or _is_hidden(symbol, file):
        return False
    # Another part of a partial type may have the comment.
    if "partial" in symbol.signature.split() or symbol.start_line - 1 in file.get_view(_find_comment_end_lines):
        return False
    # A record's comment belongs to its canonical constructor, which is on the same line.
    same_name_symbols = file.symbols_by_name[symbol.name][:_MAX_SAME_NAME_SYMBOLS]
    return not any(other.doc and (other.kind == "type" or other.line == symbol.line) for other in same_name_symbols)
