"""Resolve path arguments to projects and source files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bot import settings
from bot.git.client import Git
from bot.git.snapshot import Directory, WorkingTree
from bot.reporters.skipped import SPARSE_REASON
from bot.settings import Settings
from engine.errors import InputError
from engine.parsing import file_classification
from engine.parsing.files import is_reviewed_path
from engine.types.finding import SkippedFile

_EXCLUDED_REASON = "excluded by the settings"


@dataclass
class Project:
    """A git working tree or a plain directory, and the files selected in it."""

    root: Path
    snapshot: Directory
    settings: Settings
    # An ordered set of paths relative to `root`.
    paths: dict[str, None] = field(default_factory=dict)
    # The directory arguments, as prefixes of those paths.
    directory_prefixes: list[str] = field(default_factory=list)
    skipped: list[SkippedFile] = field(default_factory=list)


def find_repository_root(directory: Path) -> Path | None:
    return next((candidate for candidate in (directory, *directory.parents) if (candidate / ".git").exists()), None)


def _open_snapshot(directory: Path) -> Directory:
    if root := find_repository_root(directory):
        return WorkingTree(Git(root))
    return Directory(Path.cwd() if directory.is_relative_to(Path.cwd()) else directory)


def _get_skip_reason(project: Project, path: str) -> str | None:
    """Return why a source file or a directory that was found under an argument is not read."""
    if isinstance(project.snapshot, WorkingTree) and project.snapshot.sparse_files.contains(path):
        return SPARSE_REASON
    if file_classification.is_generated_or_vendored_path(path):
        return file_classification.FOREIGN_REASON
    return "a submodule, or a hidden or linked directory" if (project.root / path).is_dir() else None


def _expand_directory(project: Project, directory: str) -> list[str]:
    """Return the source files to read under `directory`, and add the others to `project.skipped`."""
    prefix = "" if directory == "." else f"{directory}/"
    project.directory_prefixes.append(prefix)
    paths = [path for path in project.snapshot.paths if path.startswith(prefix)]
    # Git lists nothing in an ignored directory, but this one was named explicitly.
    paths = paths or [prefix + path for path in Directory(project.root / directory).paths if path != ".git"]
    paths = [path for path in paths if is_reviewed_path(path) or (project.root / path).is_dir()]
    reasons = {path: _get_skip_reason(project, path) for path in paths if not project.settings.is_excluded(path)}
    project.skipped += [SkippedFile(path, reason) for path, reason in reasons.items() if reason]
    if paths and not reasons:
        project.skipped.append(SkippedFile(directory, _EXCLUDED_REASON))
    return [path for path, reason in reasons.items() if not reason]


def resolve_target(argument: str, project_by_root: dict[Path, Project]) -> tuple[Project, list[str]]:
    """Return the project that contains the path `argument`, and the source files under that path.

    A new project is added to `project_by_root`.
    """
    if not os.path.exists(argument):
        raise InputError(f"{argument}: no such file or directory")
    path = Path(argument)
    # A symbolic link to a file stays unresolved, so that it is skipped like any other link.
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    snapshot = _open_snapshot(path if path.is_dir() else path.parent)
    if snapshot.root not in project_by_root:
        project_by_root[snapshot.root] = Project(snapshot.root, snapshot, settings.read_settings(snapshot))
    project = project_by_root[snapshot.root]
    relative_path = path.relative_to(snapshot.root).as_posix()
    if path.is_dir():
        return project, _expand_directory(project, relative_path)
    if project.settings.is_excluded(relative_path):
        project.skipped.append(SkippedFile(relative_path, _EXCLUDED_REASON))
        return project, []
    return project, [relative_path]


def find_projects(arguments: Sequence[str]) -> list[Project]:
    project_by_root: dict[Path, Project] = {}
    for argument in arguments:
        project, paths = resolve_target(argument, project_by_root)
        project.paths |= dict.fromkeys(paths)
    return list(project_by_root.values())


def format_path(root: Path, path: str, start: Path = Path()) -> str:
    """Make a project's `path` relative to `start`, by default the working directory. A trailing slash is kept."""
    relative_path = Path(os.path.relpath(root / path, start)).as_posix()
    return f"{relative_path}/" if path.endswith("/") else relative_path
