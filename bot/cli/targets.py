"""Resolve path arguments to workspaces and their files."""

import os
from pathlib import Path

from bot.path_selection import PathSelection
from bot.workspace import Workspace, WorkspaceOptions
from engine.errors import InputError


def find_repository_root(directory: Path) -> Path | None:
    return next((candidate for candidate in (directory, *directory.parents) if (candidate / ".git").exists()), None)


class Targets:
    """The paths that the arguments select, in each git working tree or plain directory that has one."""

    def __init__(self, options: WorkspaceOptions) -> None:
        self.selections: dict[Workspace, PathSelection] = {}
        self._options = options

    def _open_workspace(self, directory: Path) -> Workspace:
        root = find_repository_root(directory) or (Path.cwd() if directory.is_relative_to(Path.cwd()) else directory)
        workspace = next((opened for opened in self.selections if opened.root == root), None)
        if workspace is None:
            workspace = Workspace(root, self._options)
            self.selections[workspace] = PathSelection(workspace.snapshot, workspace.settings)
        return workspace

    def add_argument(self, argument: str) -> tuple[Workspace, list[str]]:
        """Return the workspace that contains the path `argument`, and the files to read under that path."""
        if not os.path.exists(argument):
            raise InputError(f"{argument}: no such file or directory")
        path = Path(argument)
        # A symbolic link to a file stays unresolved, so that it is skipped like any other link.
        path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        workspace = self._open_workspace(path if path.is_dir() else path.parent)
        return workspace, self.selections[workspace].add_path(path.relative_to(workspace.root).as_posix())


def format_path(root: Path, path: str, start: Path = Path()) -> str:
    """Make a workspace's `path` relative to `start`, by default the working directory. A trailing slash is kept."""
    relative_path = Path(os.path.relpath(root / path, start)).as_posix()
    return f"{relative_path}/" if path.endswith("/") else relative_path
