"""Find the rows of a page's tables that have a default column, in Markdown and reStructuredText."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from engine.patterns import compile_lazily
from engine.types.parsed_file import ParsedFile

_DEFAULT_HEADER = compile_lazily(r"(?i)[\s*_`]*+defaults?(?: values?)?[\s*_`]*+")
_PIPE = compile_lazily(r"(?<!\\)\|")
_GRID_BORDER = compile_lazily(r"\s*+\+[-=][-=+]++")
_SIMPLE_BORDER = compile_lazily(r"\s*+=++(?: ++=++)++\s*+")
_LIST_CELL = compile_lazily(r"\s++(?P<row>\* ++)?-(?: |$)")


class Cell(NamedTuple):
    line: int
    column: int
    text: str


class OptionRow(NamedTuple):
    # The line of the table's header.
    table_line: int
    name: Cell
    default: Cell


_Table = list[list[Cell]]


def _split_at_pipes(number: int, line: str) -> list[Cell]:
    boundaries = [-1, *(pipe.start() for pipe in _PIPE.finditer(line)), len(line)]
    cells = [Cell(number, start + 1, line[start + 1 : end]) for start, end in pairwise(boundaries)]
    return cells if cells[0].text.strip("> \t") else cells[1:]


def _iterate_pipe_tables(lines: Sequence[str]) -> Iterator[_Table]:
    """Yield Markdown's tables and reStructuredText's grid tables."""
    for is_table, run in groupby(enumerate(lines, 1), lambda pair: "|" in pair[1] or bool(_GRID_BORDER.match(pair[1]))):
        if is_table:
            yield [_split_at_pipes(number, line) for number, line in run if "|" in line]


def _iterate_simple_tables(lines: Sequence[str]) -> Iterator[_Table]:
    table: _Table = []
    starts: list[int] = []
    for number, (line, next_line) in enumerate(pairwise([*lines, ""]), 1):
        if _SIMPLE_BORDER.fullmatch(line):
            starts = [column.start() for column in re.finditer("=+", line)] if next_line.strip() else []
            if not starts:
                yield table
                table = []
        elif starts:
            table.append([Cell(number, start, line[start:end]) for start, end in pairwise([*starts, len(line)])])


def _iterate_list_tables(lines: Sequence[str]) -> Iterator[_Table]:
    table: _Table = []
    cell_column = 0
    for number, line in enumerate([*lines, "end"], 1):
        cell = _LIST_CELL.match(line)
        if table and (line[:1].strip() or "list-table::" in line):
            yield table
            table = []
        elif cell and cell["row"]:
            cell_column = cell.end()
            table.append([])
        if cell and table and cell.end() <= cell_column:
            table[-1].append(Cell(number, cell.end(), line[cell.end() :]))


def list_option_rows(file: ParsedFile) -> list[OptionRow]:
    """Return each row with its first cell and its default. The rows of a table in a code block are included."""
    rows: list[OptionRow] = []
    for iterate_tables in (_iterate_pipe_tables, _iterate_simple_tables, _iterate_list_tables):
        for header, *body in filter(None, iterate_tables(file.source.lines)):
            columns = [index for index, cell in enumerate(header) if _DEFAULT_HEADER.fullmatch(cell.text)]
            if len(columns) == 1 and columns[0] > 0:
                rows += (OptionRow(header[0].line, row[0], row[columns[0]]) for row in body if len(row) > columns[0])
    return rows
