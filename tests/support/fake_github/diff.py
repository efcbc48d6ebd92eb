"""Unified diffs: which lines can carry a comment, and where a line has moved to."""

import re
from dataclasses import dataclass

HUNK_HEADER = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True)
class ChangedFile:
    status: str
    path: str
    old_path: str
    blob: str
    patch: str | None  # None when there are no hunks: a binary file, a pure rename, a mode change

    def count(self, sign):
        return sum(line.startswith(sign) for line in (self.patch or "").split("\n"))


def parse_hunks(patch):
    """Per hunk, the line numbers on each side: RIGHT is added or context, LEFT is deleted."""
    parsed_hunks = []
    for line in patch.split("\n"):
        if header := HUNK_HEADER.match(line):
            old, new = int(header[1]), int(header[3])
            parsed_hunks.append({"LEFT": set(), "RIGHT": set()})
        elif line.startswith("-"):
            parsed_hunks[-1]["LEFT"].add(old)
            old += 1
        elif line.startswith(("+", " ")):
            parsed_hunks[-1]["RIGHT"].add(new)
            new += 1
            old += line.startswith(" ")
    return parsed_hunks


def compute_line_shift(patch, first, last):
    """How far a patch without context moves lines first..last; None if it changes them."""
    line_shift = 0
    for header in HUNK_HEADER.finditer(patch):
        start, removed, added = int(header[1]), int(header[2] or 1), int(header[4] or 1)
        # A pure insertion names the line it comes after.
        before, after = (start - 1, start + removed) if removed else (start, start + 1)
        if after <= first:
            line_shift += added - removed
        elif before < last:
            return None
    return line_shift
