"""A file's code without its comments, as numbered lines."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import Literal

from engine.patterns import compile_lazily
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Symbol

_MAX_SIGNATURE_LINES = 12
# An import statement, or a line of a Go import block.
_IMPORT = compile_lazily(
    r"\s*+(?:(?:import|from \S+ import|use|using|package|#\s*include)\b(?! *\(\w| var )|\"[\w./-]+\"$)"
)


@dataclass(frozen=True, slots=True)
class CodeLine:
    path: str
    # On the new side. For a removed line, the line that follows it.
    number: int
    text: str
    status: Literal["added", "removed", "unchanged"] = "unchanged"
    # The position among the file's code lines, which tells whether two lines are adjacent.
    index: int = 0
    # The line number on the old side, of a removed line.
    old_number: int = 0

    @property
    def is_import(self) -> bool:
        return bool(_IMPORT.match(self.text))


def list_code_lines(file: ParsedFile) -> list[CodeLine]:
    """Return the lines of `file` that hold code. Call it through `file.get_view`."""
    texts = list(file.source.lines)
    for doc in {symbol.doc for symbol in file.symbols if symbol.doc}:
        for index, comment in enumerate(doc.raw.split("\n"), doc.line - 1):
            start = len(comment) - len(comment.lstrip())
            texts[index] = texts[index][:start].ljust(len(comment)) + texts[index][len(comment) :]
    numbered = [(number, text.rstrip()) for number, text in enumerate(texts, 1) if text.strip()]
    return [CodeLine(file.source.path, number, text, index=index) for index, (number, text) in enumerate(numbered)]


def get_code_lines(file: ParsedFile, first_line: int, last_line: int) -> list[CodeLine]:
    lines = file.get_view(list_code_lines)
    start = bisect_left(lines, first_line, key=lambda line: line.number)
    return lines[start : bisect_right(lines, last_line, key=lambda line: line.number)]


def get_signature_lines(symbol: Symbol, file: ParsedFile) -> list[CodeLine]:
    """Return the lines from the name of `symbol` to the end of its parameter list."""
    lines = get_code_lines(file, symbol.line, min(symbol.end_line, symbol.line + _MAX_SIGNATURE_LINES))
    depth = 0
    for count, line in enumerate(lines, 1):
        depth += line.text.count("(") - line.text.count(")")
        if depth <= 0:
            return lines[:count]
    return lines
