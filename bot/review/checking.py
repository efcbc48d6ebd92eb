"""Check the existing documentation in a directory's files, in parallel."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bot.cache import get_repository_cache_directory
from bot.git.index_cache import IndexedRepository, scan_file
from bot.git.snapshot import Directory, open_directory, read_file
from bot.progress import track_progress
from bot.review.check_cache import CheckCache
from bot.review.service import read_sources
from bot.settings import Settings
from bot.system import get_cpu_count, reduce_garbage_collection
from engine import api
from engine.classifiers.model_store import ModelStore
from engine.index.symbol_table import RepositoryIndex
from engine.types.chat import Judge
from engine.types.finding import Report, SkippedFile
from engine.types.repository import FileWords
from engine.types.source import UnreadableError

if TYPE_CHECKING:
    from concurrent.futures import Executor

# Fewer files take less time than starting the workers, or than computing a cache key.
_MIN_PARALLEL_FILES = 40
_MAX_WORKERS = 8
_FILES_PER_TASK = 8
_SCANS_PER_TASK = 32


def _open_repository(snapshot: Directory) -> IndexedRepository:
    return IndexedRepository(snapshot, get_repository_cache_directory(str(snapshot.root)))


class _FileChecker:
    def __init__(self, root: Path, settings: Settings, repository: IndexedRepository) -> None:
        self._root = root
        self._settings = settings
        self._models = ModelStore()
        self._index = RepositoryIndex(repository)

    def check_file(self, path: str) -> Report:
        try:
            disabled_rules = self._settings.get_disabled_rules(path)
            return api.check_files([read_file(self._root, path)], self._models, disabled_rules, self._index)
        except UnreadableError as error:
            return Report(skipped=(SkippedFile(path, str(error)),))


# Each worker process has one checker, and with it one index.
_worker_checker: _FileChecker


def _start_worker(root: Path, settings: Settings, words_by_path: dict[str, FileWords]) -> None:
    global _worker_checker
    gc.freeze()
    reduce_garbage_collection()
    repository = _open_repository(open_directory(root))
    repository.words_by_path = words_by_path
    _worker_checker = _FileChecker(root, settings, repository)


def _check_in_worker(path: str) -> Report:
    return _worker_checker.check_file(path)


def _create_pool(initializer: Callable[[], None] | None = None) -> "Executor":
    from concurrent.futures import ProcessPoolExecutor

    return ProcessPoolExecutor(min(get_cpu_count(), _MAX_WORKERS), initializer=initializer)


def _scan_in_parallel(snapshot: Directory, paths: Sequence[str]) -> Iterator[bytes | None]:
    """The workers read from disk, so a file outside a sparse checkout is scanned by this process."""
    with _create_pool() as pool:
        values = pool.map(partial(scan_file, Directory(snapshot.root)), paths, chunksize=_SCANS_PER_TASK)
        yield from (value or scan_file(snapshot, path) for path, value in zip(paths, values, strict=True))


def _check_each_file(snapshot: Directory, paths: Sequence[str], settings: Settings) -> Iterable[Report]:
    repository = _open_repository(snapshot)
    if len(paths) < _MIN_PARALLEL_FILES or get_cpu_count() == 1:
        yield from map(_FileChecker(snapshot.root, settings, repository).check_file, paths)
        return
    words_by_path = repository.load_words(partial(_scan_in_parallel, snapshot))
    with _create_pool(partial(_start_worker, snapshot.root, settings, words_by_path)) as pool:
        yield from pool.map(_check_in_worker, paths, chunksize=_FILES_PER_TASK)


def check_files(snapshot: Directory, paths: Sequence[str], settings: Settings) -> Report:
    """Check `paths`, resolving names in all the files of `snapshot`."""
    check_cache = CheckCache(snapshot, paths, settings) if len(paths) >= _MIN_PARALLEL_FILES else None
    if check_cache and (report := check_cache.read()):
        return report
    report = Report.merge(list(track_progress(_check_each_file(snapshot, paths, settings), "Checking", len(paths))))
    if check_cache:
        check_cache.write(report)
    return report


def audit_files(snapshot: Directory, paths: Sequence[str], settings: Settings, judge: Judge) -> Report:
    """Check `paths` with `judge` too. This runs in one process, and never uses the cache of `check_files`."""
    from engine.index.retrieval.visibility import IGNORED_REASON

    repository = IndexedRepository(snapshot, get_repository_cache_directory(str(snapshot.root)), settings.is_excluded)
    # An argument can name a file that git ignores. Only the rules read it.
    listed_paths = {path for path in set(snapshot.paths).intersection(paths) if not repository.is_ignored(path)}
    judged_paths = [path for path in paths if path in listed_paths]
    ignored_paths = [path for path in paths if path not in listed_paths]
    skipped = [SkippedFile(path, IGNORED_REASON) for path in ignored_paths]
    sources = read_sources(snapshot, track_progress(judged_paths, "Reading", len(judged_paths)), skipped)
    report = api.check_files(sources, ModelStore(), settings.get_disabled_rules, RepositoryIndex(repository), judge)
    return Report.merge([Report(skipped=tuple(skipped)), report, check_files(snapshot, ignored_paths, settings)])
