"""Combine fixes that replace the same lines, where they change different words."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from engine.types.finding import Edit, Fix

_TOKEN = re.compile(r"\w+|\W")


def _count_common_prefix(old_items: Sequence[object], new_items: Sequence[object]) -> int:
    differing = (index for index, (old, new) in enumerate(zip(old_items, new_items, strict=False)) if old != new)
    return next(differing, min(len(old_items), len(new_items)))


def find_changed_range(old_items: Sequence[object], new_items: Sequence[object]) -> tuple[int, int, int]:
    """Return where the two sequences start to differ, and where that difference ends in each."""
    start = _count_common_prefix(old_items, new_items)
    suffix_count = _count_common_prefix(old_items[start:][::-1], new_items[start:][::-1])
    return start, len(old_items) - suffix_count, len(new_items) - suffix_count


def _find_line_edits(old_line: str, new_line: str) -> set[Edit]:
    """Return an edit for each replaced token, or one for the whole changed range if the token counts differ."""
    old_tokens, new_tokens = _TOKEN.findall(old_line), _TOKEN.findall(new_line)
    offsets = list(accumulate(map(len, old_tokens), initial=0))
    if len(old_tokens) == len(new_tokens):
        pairs = zip(pairwise(offsets), old_tokens, new_tokens, strict=True)
        return {Edit(start, end, new) for (start, end), old, new in pairs if old != new}
    start, old_end, new_end = find_changed_range(old_tokens, new_tokens)
    return {Edit(offsets[start], offsets[old_end], "".join(new_tokens[start:new_end]))}


def _merge_line(old_line: str, first_line: str, second_line: str) -> str | None:
    """Return `old_line` with the edits of both new versions, or None if they touch each other."""
    first_edits, second_edits = _find_line_edits(old_line, first_line), _find_line_edits(old_line, second_line)
    edits = sorted(first_edits | second_edits)
    for pair in pairwise(edits):
        if pair[0].end >= pair[1].start and not (first_edits.issuperset(pair) or second_edits.issuperset(pair)):
            return None
    for edit in reversed(edits):
        old_line = old_line[: edit.start] + edit.text + old_line[edit.end :]
    return old_line


def _merge_pair(first: Fix, second: Fix) -> Fix | None:
    """Return one fix for both, or None. `second` starts within `first`. Neither may add or remove a line."""
    if first == second:
        return first
    if any(fix.text.count("\n") != fix.end_line - fix.start_line for fix in (first, second)):
        return None
    old_lines, new_lines = first.replaced.split("\n"), first.text.split("\n")
    line_pairs = zip(second.replaced.split("\n"), second.text.split("\n"), strict=True)
    for index, (old_line, new_line) in enumerate(line_pairs, start=second.start_line - first.start_line):
        if index == len(old_lines):
            old_lines.append(old_line)
            new_lines.append(new_line)
        elif (merged_line := _merge_line(old_line, new_lines[index], new_line)) is not None:
            new_lines[index] = merged_line
        else:
            return None
    return Fix(first.start_line, first.start_line + len(old_lines) - 1, "\n".join(new_lines), "\n".join(old_lines))


def merge_fixes(fixes: Sequence[Fix]) -> dict[Fix, list[Fix]]:
    """Return disjoint fixes in line order, each with those of `fixes` that it applies. A conflicting fix is omitted."""
    groups: list[tuple[Fix, list[Fix]]] = []
    for fix in sorted(fixes, key=lambda fix: fix.start_line):
        if not groups or fix.start_line > groups[-1][0].end_line:
            groups.append((fix, [fix]))
        elif merged := _merge_pair(groups[-1][0], fix):
            groups[-1] = merged, [*groups[-1][1], fix]
    return dict(groups)
