"""Apply the .gitignore files of a snapshot to any paths, including tracked ones, which git itself never ignores."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.git.client import Git
from bot.git.snapshot import Snapshot
from engine.types.source import UnreadableError, encode

# A hook's GIT_DIR and the user's own patterns do not apply. `check-ignore` refuses literal pathspecs.
_GIT_OPTIONS = ("--git-dir=.git", "--work-tree=.", "-c", f"core.excludesFile={os.devnull}", "--no-literal-pathspecs")


def find_ignored_paths(snapshot: Snapshot, paths: Iterable[str]) -> frozenset[str]:
    """Git reads patterns only from a working tree, so the .gitignore files are copied into an empty one."""
    pattern_paths = [path for path in snapshot.paths if path.rpartition("/")[2] == ".gitignore"]
    if not pattern_paths:
        return frozenset()
    with TemporaryDirectory() as directory:
        root = Path(directory).resolve()
        for path in pattern_paths:
            with suppress(UnreadableError, OSError):
                if (file := (root / path).resolve()).is_relative_to(root):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(snapshot.read(path).data)
        git = Git(root)
        git.run(*_GIT_OPTIONS, "init", "--quiet", "--template=")
        # The prefix disables pathspec magic. Git refuses a path outside the working tree.
        stdin = encode("".join(f"./{path}\0" for path in paths if "/../" not in f"/{path}/"))
        entries = git.read_entries(
            *_GIT_OPTIONS, "check-ignore", "--no-index", "--stdin", "-z", stdin=stdin, accept=(0, 1)
        )
        return frozenset(path.removeprefix("./") for path in entries)
