"""Expand paths to the source files and pages that a command reads."""

from dataclasses import dataclass, field

from bot.git.snapshot import Directory, WorkingTree
from bot.reporters.skipped import SPARSE_REASON
from bot.settings import Settings
from engine.parsing import file_classification
from engine.parsing.files import is_reviewed_path
from engine.types.finding import SkippedFile

_EXCLUDED_REASON = "excluded by the settings"


@dataclass
class PathSelection:
    """The files selected in `snapshot`. Every path is relative to its root."""

    snapshot: Directory
    settings: Settings
    # An ordered set.
    paths: dict[str, None] = field(default_factory=dict)
    skipped: list[SkippedFile] = field(default_factory=list)
    _directory_prefixes: list[str] = field(default_factory=list)

    def add_path(self, path: str) -> list[str]:
        """Select the file or directory `path`, and return the files to read under it."""
        paths = []
        if (self.snapshot.root / path).is_dir():
            paths = self._expand_directory(path)
        elif self.settings.is_excluded(path):
            self.skipped.append(SkippedFile(path, _EXCLUDED_REASON))
        elif path not in self.snapshot.hidden_paths:
            paths = [path]
        self.paths |= dict.fromkeys(paths)
        return paths

    def covers_path(self, path: str) -> bool:
        """Return whether `path`, which need not exist, is a selected file or is under a selected directory."""
        return path in self.paths or path.startswith(tuple(self._directory_prefixes))

    def _get_skip_reason(self, path: str) -> str | None:
        if isinstance(self.snapshot, WorkingTree) and self.snapshot.sparse_files.contains(path):
            return SPARSE_REASON
        if file_classification.is_generated_or_vendored_path(path):
            return file_classification.FOREIGN_REASON
        return "a submodule, or a hidden or linked directory" if (self.snapshot.root / path).is_dir() else None

    def _expand_directory(self, directory: str) -> list[str]:
        """Return the files to read under `directory`, and add the others to `skipped`."""
        root, prefix = self.snapshot.root, "" if directory == "." else f"{directory}/"
        self._directory_prefixes.append(prefix)
        paths = [path for path in self.snapshot.paths if path.startswith(prefix)]
        # Git lists nothing in an ignored directory, but this one was named explicitly.
        paths = paths or [prefix + path for path in Directory(root / directory).paths if path != ".git"]
        paths = [path for path in paths if path not in self.snapshot.hidden_paths]
        paths = [path for path in paths if is_reviewed_path(path) or (root / path).is_dir()]
        reasons = {path: self._get_skip_reason(path) for path in paths if not self.settings.is_excluded(path)}
        self.skipped += [SkippedFile(path, reason) for path, reason in reasons.items() if reason]
        if paths and not reasons:
            self.skipped.append(SkippedFile(directory, _EXCLUDED_REASON))
        return [path for path, reason in reasons.items() if not reason]
