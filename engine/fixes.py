"""Create fixes, verify that they change only comments, and apply them."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from engine.parsing.tokens import create_code_comparator
from engine.types.finding import Fix
from engine.types.source import Source, UnreadableError, encode
from engine.types.symbol import Doc

# Verification reparses the file for each batch of fixes. The fixes that remain after this many bytes are dropped.
_MAX_VERIFIED_BYTES = 10_000_000


@dataclass(frozen=True, slots=True, order=True)
class Edit:
    """Replaces a range of a doc comment."""

    start: int
    end: int
    text: str


def create_edit_fix(source: Source, doc: Doc, edits: Sequence[Edit]) -> Fix:
    """Turn edits into a fix of the fewest whole lines."""
    edits = sorted(set(edits))
    (first_line, column), (last_line, _) = doc.get_position(edits[0].start), doc.get_position(edits[-1].end)
    replaced = text = "\n".join(source.lines[first_line - 1 : last_line])
    shift = edits[0].start - column
    for edit in reversed(edits):
        text = text[: edit.start - shift] + edit.text + text[edit.end - shift :]
    return Fix(first_line, last_line, text, replaced)


def select_disjoint_fixes(fixes: Sequence[Fix]) -> list[Fix]:
    """Return `fixes` in line order, without those that overlap an earlier one."""
    selected: list[Fix] = []
    for fix in sorted(fixes, key=lambda fix: fix.start_line):
        if not selected or fix.start_line > selected[-1].end_line:
            selected.append(fix)
    return selected


def apply_fixes(source: Source, fixes: Sequence[Fix]) -> Source:
    """Apply compatible fixes, keeping the byte order mark, the line ends and every other byte."""
    body = source.data.removeprefix(BOM_UTF8)
    lines = body.split(b"\n")
    for fix in reversed(select_disjoint_fixes(fixes)):
        old_lines = lines[fix.start_line - 1 : fix.end_line]
        new_lines = encode(fix.text).split(b"\n")
        # Added lines copy the terminator of the first replaced line, or of its predecessor at the end of the file.
        reference_line = lines[max(0, min(fix.start_line - 1, len(lines) - 2))]
        for index in range(len(new_lines)):
            if index == len(new_lines) - 1:
                original_line = old_lines[-1]
            elif index < len(old_lines) - 1:
                original_line = old_lines[index]
            else:
                original_line = reference_line
            if original_line.endswith(b"\r"):
                new_lines[index] += b"\r"
        lines[fix.start_line - 1 : fix.end_line] = new_lines
    return Source(source.path, source.data[: len(source.data) - len(body)] + b"\n".join(lines))


def select_safe_fixes(source: Source, fixes: Sequence[Fix]) -> set[Fix]:
    """Return the fixes after which the file parses to the same code."""
    if not fixes:
        return set()
    try:
        has_same_code = create_code_comparator(source)
    except UnreadableError:
        return set()
    remaining_bytes = _MAX_VERIFIED_BYTES

    def find_safe_fixes(batch: Sequence[Fix]) -> set[Fix]:
        nonlocal remaining_bytes
        remaining_bytes -= len(source.data)
        if remaining_bytes < 0:
            return set()
        # One parse usually verifies the whole batch; otherwise bisect it.
        with suppress(UnreadableError):
            if has_same_code(apply_fixes(source, batch)):
                return set(batch)
        half = len(batch) // 2
        return find_safe_fixes(batch[:half]) | find_safe_fixes(batch[half:]) if half else set()

    safe_fixes: set[Fix] = set()
    pending = set(fixes)
    while remaining_bytes > 0 and (batch := select_disjoint_fixes(list(pending))):
        safe_fixes |= find_safe_fixes(batch)
        pending.difference_update(batch)
    return safe_fixes
