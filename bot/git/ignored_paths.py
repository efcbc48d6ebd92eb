"""Apply the .gitignore files of a snapshot to any path, including a tracked one, which git itself never ignores."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from weakref import finalize

from bot.git.client import Git, GitError
from bot.git.snapshot import Snapshot
from engine.types.source import UnreadableError

# A hook's GIT_DIR and the user's own patterns do not apply. `check-ignore` refuses literal pathspecs.
_GIT_OPTIONS = ("--git-dir=.git", "--work-tree=.", "-c", f"core.excludesFile={os.devnull}", "--no-literal-pathspecs")
_CHECK_IGNORE = ("check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching")
# The source, the line number, the pattern and the path.
_FIELD_COUNT = 4


class IgnoreMatcher:
    """Git reads patterns only from a working tree, so the .gitignore files are copied into an empty one."""

    def __init__(self, snapshot: Snapshot) -> None:
        root = Path(mkdtemp()).resolve()
        finalize(self, shutil.rmtree, root, ignore_errors=True)
        for path in snapshot.paths:
            if path == ".gitignore" or path.endswith("/.gitignore"):
                with suppress(UnreadableError, OSError):
                    if (file := (root / path).resolve()).is_relative_to(root):
                        file.parent.mkdir(parents=True, exist_ok=True)
                        file.write_bytes(snapshot.read(path).data)
        git = Git(root)
        git.run(*_GIT_OPTIONS, "init", "--quiet", "--template=")
        self._process = git.start(*_GIT_OPTIONS, *_CHECK_IGNORE)
        finalize(self, self._process.communicate)
        self._results: dict[str, bool] = {}

    def is_ignored(self, path: str) -> bool:
        if path not in self._results:
            self._results[path] = self._match_path(path)
        return self._results[path]

    def _match_path(self, path: str) -> bool:
        # Git exits on a path outside the working tree.
        if "/../" in f"/{path}/":
            return True
        stdin, stdout, record = self._process.stdin, self._process.stdout, b""
        assert stdin
        assert stdout
        # The prefix disables pathspec magic.
        os.write(stdin.fileno(), os.fsencode(f"./{path}\0"))
        while record.count(b"\0") < _FIELD_COUNT:
            if not (chunk := os.read(stdout.fileno(), 4096)):
                raise GitError(f"git check-ignore exited on {path!r}")
            record += chunk
        _, _, pattern, *_ = record.split(b"\0")
        return bool(pattern) and not pattern.startswith(b"!")
