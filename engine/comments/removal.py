"""Compute the edits that delete tags from a doc comment, and nothing else."""

from collections.abc import Sequence

from engine.comments.prose import mask_comment_markers
from engine.comments.tags import Tag
from engine.types.finding import Edit
from engine.types.symbol import Doc


def _merge_ranges(text: str, ranges: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Join the ranges that overlap or that only whitespace separates."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _delete_range(doc: Doc, start: int, end: int, *, is_first_entry: bool) -> Edit | None:
    """Delete whole lines where the range fills them. Return None if the comment would be empty."""
    text = mask_comment_markers(doc)
    previous_end, next_start = len(text[:start].rstrip()), len(text) - len(text[end:].lstrip())
    line_start, line_end = text.rfind("\n", 0, start) + 1, end + len(text[end:].partition("\n")[0])
    if not previous_end and next_start == len(text):
        return None
    if next_start < line_end:
        return Edit(start, next_start, "")
    if previous_end > line_start or doc.raw[end:line_end].strip():
        return Edit(previous_end, end, "")
    if not line_start:
        return Edit(0, line_end + 1, "") if doc.raw.lstrip().startswith("//") else Edit(start, next_start, "")
    if is_first_entry:
        # The next entry takes this one's position under the heading.
        return Edit(line_start - 1, text.rindex("\n", 0, next_start), "")
    # The blank lines above are deleted too if a blank line or the end of the comment follows.
    if previous_end and not text[line_end + 1 :].partition("\n")[0].strip():
        return Edit(text.index("\n", previous_end), line_end, "")
    return Edit(line_start - 1, line_end, "")


def delete_tags(doc: Doc, deleted_tags: Sequence[Tag]) -> list[Edit]:
    """Return the edits that delete `deleted_tags` and any heading left empty; no edits if an extent is uncertain."""
    if not all(tag.has_certain_extent for tag in deleted_tags):
        return []
    text = mask_comment_markers(doc)
    ranges = _merge_ranges(text, [(tag.start, tag.end) for tag in deleted_tags])
    first_entry_starts = set()
    for tag in deleted_tags:
        heading_start, section_end = tag.section
        if not tag.heading or text[heading_start + len(tag.heading) : tag.start].strip():
            continue
        first_entry_starts.add(tag.start)
        if any(start <= tag.start and section_end <= end for start, end in ranges):
            ranges.append((heading_start + len(tag.heading) - len(tag.heading.lstrip()), section_end))
    edits = [
        _delete_range(doc, start, end, is_first_entry=start in first_entry_starts)
        for start, end in _merge_ranges(text, ranges)
    ]
    return [edit for edit in edits if edit]
