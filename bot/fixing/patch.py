"""Format a file's change as a unified diff that `git apply` and `patch -p1` accept."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bot.fixing.apply import FixedFile
from bot.fixing.merging import find_changed_range
from engine.types.finding import Fix

_CONTEXT_LINE_COUNT = 3
_NO_FINAL_NEWLINE = b"\n\\ No newline at end of file\n"


class _Change(NamedTuple):
    # The half-open range of the replaced lines, counted from 0.
    start: int
    end: int
    new_lines: list[bytes]


def format_patch_path(path: str) -> str:
    """Quote `path` as git does, so that a patch header is one line."""
    data = os.fsencode(path)
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % match[0][0], data)
    if escaped != data:
        return f'"{escaped.decode()}"'
    # The tab tells `patch` where a name with spaces ends.
    return f"{path}\t" if " " in path else path


def _find_changes(fixes: Sequence[Fix], old_lines: list[bytes], new_lines: list[bytes]) -> Iterator[_Change]:
    """Take the positions from `fixes`, since difflib needs quadratic time for a file with many similar lines."""
    shift = 0
    for fix in fixes:
        start, new_count = fix.start_line - 1, fix.text.count("\n") + 1
        removed, added = old_lines[start : fix.end_line], new_lines[start + shift : start + shift + new_count]
        shift += new_count - (fix.end_line - start)
        if removed != added:
            offset, old_end, new_end = find_changed_range(removed, added)
            yield _Change(start + offset, start + old_end, added[offset:new_end])


def _group_changes(changes: Iterable[_Change]) -> list[list[_Change]]:
    hunks: list[list[_Change]] = []
    for change in changes:
        if not hunks or change.start - hunks[-1][-1].end > 2 * _CONTEXT_LINE_COUNT:
            hunks.append([])
        hunks[-1].append(change)
    return hunks


def format_patch(path: str, file: FixedFile) -> bytes:
    old_lines, new_lines = io.BytesIO(file.old_data).readlines(), io.BytesIO(file.new_data).readlines()
    lines, shift = [], 0
    for changes in _group_changes(_find_changes(file.fixes, old_lines, new_lines)):
        start = position = max(changes[0].start - _CONTEXT_LINE_COUNT, 0)
        end = min(changes[-1].end + _CONTEXT_LINE_COUNT, len(old_lines))
        growth = sum(len(change.new_lines) - (change.end - change.start) for change in changes)
        lines.append(b"@@ -%d,%d +%d,%d @@\n" % (start + 1, end - start, start + 1 + shift, end - start + growth))
        for change in changes:
            lines += (b" " + line for line in old_lines[position : change.start])
            lines += (b"-" + line for line in old_lines[change.start : change.end])
            lines += (b"+" + line for line in change.new_lines)
            position = change.end
        lines += (b" " + line for line in old_lines[position:end])
        shift += growth
    header = f"--- {format_patch_path(f'a/{path}')}\n+++ {format_patch_path(f'b/{path}')}\n".encode() if lines else b""
    return header + b"".join(line if line.endswith(b"\n") else line + _NO_FINAL_NEWLINE for line in lines)
