"""What a review could check. A finding that is absent from a report is fixed only if its file and rule were checked."""

from collections.abc import Set
from dataclasses import dataclass


@dataclass(frozen=True)
class Coverage:
    # The paths that were not reviewed, on either side of the change.
    unread_paths: Set[str] = frozenset()
    # The rules that did not run on every function.
    incomplete_rules: Set[str] = frozenset()
    # The head's paths, if an unread file is new in the change: a path that is not among them may be its former name.
    head_paths: Set[str] | None = None

    @property
    def is_complete(self) -> bool:
        return not (self.unread_paths or self.incomplete_rules)

    def is_checked(self, path: str, rule: str) -> bool:
        if path in self.unread_paths or rule in self.incomplete_rules:
            return False
        return self.head_paths is None or path in self.head_paths


def compute_coverage(
    old_paths: Set[str], new_paths: Set[str], unread_paths: Set[str], incomplete_rules: Set[str]
) -> Coverage:
    """Extend `unread_paths` to possible renames. Similarity cannot identify those of a file that is unreadable."""
    added_paths = new_paths - old_paths
    has_unread_addition = any(path not in old_paths for path in unread_paths)
    if any(path in old_paths and path not in new_paths for path in unread_paths):
        unread_paths = unread_paths | added_paths
    return Coverage(unread_paths, incomplete_rules, new_paths if has_unread_addition else None)
