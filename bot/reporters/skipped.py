"""Shorten the list of skipped files."""

from collections import Counter
from collections.abc import Sequence
from posixpath import dirname

from engine.parsing import file_classification
from engine.parsing.pages.history import HISTORY_PAGE_REASON, RELEASED_MANUAL_REASON
from engine.types.finding import SkippedFile

SPARSE_REASON = "outside the sparse checkout"
_MAX_FILES_PER_DIRECTORY = 10


def _get_group(skipped: SkippedFile) -> SkippedFile:
    """Return the entry for the directory that `skipped` may be merged into, or `skipped` itself."""
    if skipped.lines:
        return skipped
    if skipped.reason == SPARSE_REASON:
        directory = "".join(skipped.path.partition("/")[:2])
    elif skipped.reason in (HISTORY_PAGE_REASON, RELEASED_MANUAL_REASON):
        directory = f"{dirname(skipped.path) or '.'}/"
    else:
        directory = file_classification.find_foreign_directory(skipped.path) or skipped.path
    return SkippedFile(directory, skipped.reason)


def collapse_directories(skipped: Sequence[SkippedFile]) -> tuple[SkippedFile, ...]:
    """Replace the files of each large vendored, generated, sparse or history directory with one counted entry."""
    group_by_entry = {entry: _get_group(entry) for entry in skipped}
    file_counts = Counter(group_by_entry.values())
    entries = (
        SkippedFile(group.path, f"{group.reason} ({file_counts[group]:,} files)")
        if file_counts[group] > _MAX_FILES_PER_DIRECTORY
        else entry
        for entry, group in group_by_entry.items()
    )
    return tuple(dict.fromkeys(entries))
