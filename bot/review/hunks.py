"""Parse a unified diff into hunks, which hold the lines that accept an inline comment."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

_HEADER = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@")
_MAX_LINE = 10**9


@dataclass(frozen=True)
class Hunk:
    # Line numbers on the new side.
    lines: range
    added: tuple[int, ...]
    # The lines immediately after and before each deleted line.
    beside_deletion: tuple[int, ...]
    # The old number of the first of `lines`, and for each deleted line the new number of the line after it.
    old_start: int
    deletions: tuple[int, ...]


def _build_hunk(old_start: int, new_start: int, prefixes: Sequence[str]) -> Hunk:
    new_line = new_start
    added, deletions = [], []
    for prefix in prefixes:
        if prefix == "-":
            deletions.append(new_line)
            continue
        if prefix == "+":
            added.append(new_line)
        new_line += 1
    lines = range(new_start, new_line)
    beside_deletion = tuple(line for after in deletions for line in (after, after - 1) if line in lines)
    return Hunk(lines, tuple(added), beside_deletion, old_start, tuple(deletions))


def parse_hunks(patch: str) -> list[Hunk]:
    sections: list[tuple[int, int, list[str]]] = []
    for line in patch.split("\n"):
        if header := _HEADER.match(line):
            sections.append((int(header[1]), int(header[2]), []))
        elif sections and line.startswith(("+", "-", " ")):
            sections[-1][2].append(line[0])
    return [_build_hunk(*section) for section in sections]


def unfold_hunks(hunks: Sequence[Hunk]) -> list[Hunk]:
    """Return one hunk that spans the whole file, or none if no line of `hunks` is on the new side."""
    if not any(hunk.lines for hunk in hunks):
        return []
    unfolded = Hunk(
        lines=range(1, _MAX_LINE),
        added=tuple(line for hunk in hunks for line in hunk.added),
        beside_deletion=tuple(line for hunk in hunks for line in hunk.beside_deletion),
        old_start=1,
        deletions=tuple(line for hunk in hunks for line in hunk.deletions),
    )
    return [unfolded]


def find_old_line(hunks: Sequence[Hunk], new_line: int) -> int | None:
    """Return the old number of `new_line`, or None if that line is added or is outside `hunks`."""
    hunk = next((hunk for hunk in hunks if new_line in hunk.lines), None)
    if hunk is None or new_line in hunk.added:
        return None
    line_shift = bisect_right(hunk.deletions, new_line) - bisect_left(hunk.added, new_line)
    return hunk.old_start + new_line - hunk.lines.start + line_shift
