"""Find the paths that a file which no longer exists may have been renamed to."""

from bot.git.snapshot import Commit, Snapshot


class RenameHistory:
    """A file can only have been renamed to one that was added by the commit, or the change, that deleted it.

    `old` is the state before the change that leads to `new`, or None if there is no commit.
    """

    def __init__(self, old: Commit | None, new: Snapshot) -> None:
        self.snapshot = new
        self._old = old
        self._added_by_deleted_path: dict[str, frozenset[str] | None] = {}
        self._present_by_added_paths: dict[frozenset[str], frozenset[str]] = {}

    def _load_deletion(self, old: Commit, path: str) -> None:
        """Record the paths that were added when `path` was deleted, also for the other paths deleted with it."""
        self._added_by_deleted_path[path] = None
        if old.contains(path):
            deleted_paths = set(old.paths).difference(self.snapshot.paths)
            added_paths = frozenset(self.snapshot.paths).difference(old.paths)
        else:
            options = ("-1", "--no-renames", "--no-show-signature", "--diff-filter=D", "--format=%H", "--no-follow")
            if not (commit := old.git.read_text("log", *options, old.revision, "--", path)):
                return
            diff = ("diff-tree", "-r", "-z", "--no-commit-id", "--name-only", "--no-renames")
            deleted_paths = set(old.git.read_entries(*diff, "--diff-filter=D", commit, "--"))
            added_paths = frozenset(old.git.read_entries(*diff, "--diff-filter=A", commit, "--"))
        self._added_by_deleted_path |= dict.fromkeys(deleted_paths, added_paths)

    def _find_added_paths(self, deleted_path: str) -> frozenset[str] | None:
        if self._old and deleted_path not in self._added_by_deleted_path:
            self._load_deletion(self._old, deleted_path)
        return self._added_by_deleted_path.get(deleted_path)

    def find_new_paths(self, deleted_path: str) -> frozenset[str] | None:
        """Return the existing paths, through any number of renames. None if no available commit has the deletion."""
        added_paths = self._find_added_paths(deleted_path)
        if added_paths is None:
            return None
        if added_paths not in self._present_by_added_paths:
            present_paths = self._present_by_added_paths[added_paths] = frozenset(
                filter(self.snapshot.contains, added_paths)
            )
            later_paths = {self.find_new_paths(path) or frozenset() for path in added_paths - present_paths}
            self._present_by_added_paths[added_paths] = present_paths.union(*later_paths)
        return self._present_by_added_paths[added_paths]
