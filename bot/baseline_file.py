"""Locate, read and write the baseline that `--baseline` or the `baseline` setting names."""

from dataclasses import dataclass
from pathlib import Path

from bot.baseline import Baseline, format_baseline, read_base_baseline, read_baseline
from bot.fixing.file_writer import overwrite_file
from bot.git.snapshot import Commit, Directory, WorkingTree
from bot.progress import log_message
from bot.reporters.text import format_count
from bot.settings import Settings
from engine.errors import InputError


@dataclass(frozen=True)
class BaselineFile:
    # The workspace, if the file is in it; otherwise the file's own directory.
    snapshot: Directory
    path: str

    def read(self, *, may_be_absent: bool = False) -> Baseline:
        if may_be_absent and not self.snapshot.contains(self.path):
            return Baseline()
        return read_baseline(self.snapshot, self.path)

    def read_for_change(self, old: Commit, new: Commit | WorkingTree) -> Baseline:
        """Return the baseline at `old`, unless the file is outside the repository or has an uncommitted edit."""
        if not isinstance(self.snapshot, WorkingTree):
            return self.read()
        if isinstance(new, WorkingTree) and old.git.run("status", "--porcelain", "--ignored", "-uall", "--", self.path):
            return self.read()
        return read_base_baseline(old, new, self.path)

    def write(self, baseline: Baseline) -> None:
        file, data = self.snapshot.root / self.path, format_baseline(baseline)
        if file.resolve() != self.snapshot.root.resolve() / self.path:
            raise InputError(f"baseline {self.path}: a symbolic link")
        try:
            if file.exists():
                overwrite_file(file, file.read_bytes(), data)
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
        except OSError as error:
            raise InputError(f"cannot write baseline {self.path}: {error.strerror}") from None
        log_message(f"Recorded {format_count(baseline.total(), 'finding')} in the baseline.")


def find_baseline_file(snapshot: Directory, settings: Settings, path: Path | None) -> BaselineFile | None:
    """`path` is relative to the working directory, and replaces the setting, which is relative to `snapshot`."""
    if path is None:
        return BaselineFile(snapshot, settings.baseline) if settings.baseline else None
    file = path.resolve()
    if file.is_relative_to(snapshot.root):
        return BaselineFile(snapshot, file.relative_to(snapshot.root).as_posix())
    return BaselineFile(Directory(file.parent), file.name)
