"""Run `check` on the files of a commit, without a checkout."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from bot.cache import get_repository_cache_directory
from bot.git.index_cache import IndexedRepository
from bot.git.snapshot import Commit
from engine import api
from engine.classifiers.model_store import ModelStore
from engine.index.symbol_table import RepositoryIndex
from engine.types.finding import Report
from engine.types.source import UnreadableError


def create_index(commit: Commit) -> RepositoryIndex:
    return RepositoryIndex(IndexedRepository(commit, get_repository_cache_directory(str(commit.git.directory))))


def check_commit(commit: Commit, paths: Iterable[str]) -> Iterator[Report]:
    """Yield a report for each readable file in `paths`, with names resolved in the whole of `commit`."""
    index = create_index(commit)
    models = ModelStore()
    for path in paths:
        with suppress(UnreadableError):
            yield api.check_files([commit.read(path)], models, frozenset(), index)
