"""Open the corpus's repositories at their listed commits, for the trainers that need whole files."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bot.git.corpus import open_repository_copy
from bot.git.index_cache import IndexedRepository
from engine.errors import InputError
from engine.training.corpus import read_repository_list
from engine.types.repository import Repository


class CorpusRepositories:
    def __init__(self, list_path: Path, clones_directory: Path, work_directory: Path) -> None:
        self._list_path = list_path
        self._entries = {entry.repository: entry for entry in read_repository_list(list_path)}
        self._clones_directory = clones_directory
        self._cache_directory = work_directory / "indexes"

    def list_names(self, split: str) -> list[str]:
        return [name for name, entry in self._entries.items() if entry.split == split]

    @contextmanager
    def open_repository(self, name: str) -> Iterator[Repository]:
        if name not in self._entries:
            raise InputError(f"the repository {name} is not in {self._list_path}")
        with closing(open_repository_copy(self._clones_directory, self._entries[name])) as commit:
            yield IndexedRepository(commit, self._cache_directory / name)
