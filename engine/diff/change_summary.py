"""The result of `/summarize`, and the selectors that choose its functions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.diff.comparison import ChangeStatus, Comparison, FunctionChange
from engine.diff.line_lookup import find_innermost_function
from engine.types.finding import Finding, Fix, FunctionSummary, SkippedFile

ChangeSelector = Callable[[Sequence[FunctionChange]], Sequence[FunctionChange]]


@dataclass(frozen=True)
class SummaryEntry:
    status: ChangeStatus
    summary: FunctionSummary
    is_certain: bool
    findings: tuple[Finding, ...]
    # The fixes of `findings`, or a drafted comment for an undocumented function.
    fixes: tuple[Fix, ...]


@dataclass(frozen=True)
class ChangeSummary:
    entries: tuple[SummaryEntry, ...]
    # The selected functions beyond the limit on `entries`.
    omitted_count: int
    skipped: tuple[SkippedFile, ...]
    notes: tuple[str, ...]


def list_reviewable_changes(comparison: Comparison, is_unread: Callable[[str], bool]) -> list[FunctionChange]:
    """Return the changes in display order. A function is not listed as removed if its new file was not read."""
    skipped_paths = {file.path for file in comparison.skipped}
    changes = [
        change
        for change in comparison.function_changes
        if change.function.is_reviewable
        if change.status != "removed" or not (change.function.path in skipped_paths or is_unread(change.function.path))
    ]
    return sorted(changes, key=lambda change: (change.function.path, change.status == "removed", change.function.line))


def select_changed(changes: Sequence[FunctionChange]) -> list[FunctionChange]:
    return [change for change in changes if change.status != "unchanged"]


def select_by_name(changes: Sequence[FunctionChange], name: str) -> list[FunctionChange]:
    """Select by `name`, a file, directory or function. Unchanged functions are returned only if no other matches."""
    path_segments = f"/{name.removeprefix('./').strip('/')}/"
    name_suffix = f".{name.removesuffix('()').replace('::', '.').replace('#', '.').lstrip('.')}"
    matches = [
        change
        for change in changes
        if path_segments in f"/{change.function.path}/"
        or f".{change.function.qualified_name}".replace(".#", ".").endswith(name_suffix)
    ]
    return select_changed(matches) or matches


def select_at_line(changes: Sequence[FunctionChange], path: str, line: int, *, old_side: bool) -> list[FunctionChange]:
    """Select the innermost function whose code or doc comment contains `line` of `path`."""
    # A renamed file's old lines are shown under its new path.
    is_renamed = not any(change.old and change.old.path == path for change in changes)
    candidates = []
    for change in changes:
        if change.status == "removed" and not old_side:
            continue
        function = change.old if old_side else change.function
        if function and path == (change.function if is_renamed else function).path:
            candidates.append((function, change))
    innermost = find_innermost_function((function for function, _ in candidates), line)
    return [change for function, change in candidates if function is innermost]
