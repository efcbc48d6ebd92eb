"""Cache each repository's commits and index in a separate directory, which keeps its code out of others' drafts."""

import os
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from bot import cache
from bot.server.job import Job
from bot.server.queue import RETENTION_PERIOD

_CHECKSUM_FILE = "checksum"
_CHUNK_BYTES = 1 << 20


def _compute_directory_size(directory: Path) -> int:
    total_bytes = 0
    # A job may delete files concurrently.
    with suppress(OSError):
        for file in directory.rglob("*"):
            total_bytes += file.lstat().st_size
    return total_bytes


def _compute_checksum(directory: Path) -> bytes:
    """Return a CRC-32 of the names, modes and contents of everything in `directory`."""
    checksum = 0
    for path in sorted(set(directory.rglob("*")) - {directory / _CHECKSUM_FILE}):
        checksum = zlib.crc32(b"%s\0%o\0" % (os.fsencode(path.relative_to(directory)), path.lstat().st_mode), checksum)
        if path.is_file():
            with path.open("rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    checksum = zlib.crc32(chunk, checksum)
    return b"%08x" % checksum


def _is_intact(directory: Path) -> bool:
    try:
        return (directory / _CHECKSUM_FILE).read_bytes() == _compute_checksum(directory)
    except OSError:
        return False


def _remove_path(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    if not path.is_dir():
        path.unlink(missing_ok=True)


class RepositoryCache:
    def __init__(self, max_bytes: int) -> None:
        self._root = cache.get_cache_directory() / "app"
        self._repositories_directory = self._root / "repositories"
        self._locks_directory = self._root / "locks"
        self._max_bytes = max_bytes
        self._create_directories()

    def _create_directories(self) -> None:
        """The cache may be deleted or damaged while a worker runs."""
        for directory in (self._root, self._repositories_directory, self._locks_directory):
            if directory.is_file():
                directory.unlink(missing_ok=True)
            directory.mkdir(parents=True, exist_ok=True, mode=0o700)

    def _create_lock(self, directory: Path, *, blocking: bool = True) -> FileLock:
        """Return the lock on `directory`, which workers on one machine share. The OS releases a dead worker's lock."""
        self._create_directories()
        return FileLock(self._locks_directory / directory.name, blocking=blocking)

    @contextmanager
    def lock_directory(self, job: Job) -> Iterator[Path]:
        """Yield the repository's directory, emptied unless it is exactly as the last completed use left it."""
        # Keyed by id, since another repository can reuse a name.
        directory = self._repositories_directory / f"{job.installation}-{job.repository_id}"
        with self._create_lock(directory):
            if not _is_intact(directory):
                _remove_path(directory)
            directory.mkdir(exist_ok=True)
            # Without a checksum, whatever a crashed job leaves is discarded.
            (directory / _CHECKSUM_FILE).write_bytes(b"")
            directory.touch()
            yield directory
            with suppress(OSError):
                (directory / _CHECKSUM_FILE).write_bytes(_compute_checksum(directory))

    def remove_repositories(self, uninstall_job: Job) -> None:
        """Delete the repositories in `uninstall_job.removed`, or all of the installation's if that is None."""
        id_patterns = ["*"] if uninstall_job.removed is None else map(str, uninstall_job.removed)
        for id_pattern in id_patterns:
            for directory in list(self._repositories_directory.glob(f"{uninstall_job.installation}-{id_pattern}")):
                with self._create_lock(directory):
                    _remove_path(directory)

    def enforce_size_limit(self) -> None:
        """Evict least recently used directories down to `max_bytes`, and those unused for `RETENTION_PERIOD`.

        After that period, the repository's uninstall job may have been pruned from the queue.
        """
        last_use_times = {}
        for directory in self._repositories_directory.glob("*"):
            with suppress(FileNotFoundError):
                last_use_times[directory] = directory.stat().st_mtime
        remaining_bytes = self._max_bytes
        for directory in sorted(last_use_times, key=last_use_times.__getitem__, reverse=True):
            size = _compute_directory_size(directory)
            if size <= remaining_bytes and last_use_times[directory] > time.time() - RETENTION_PERIOD.total_seconds():
                remaining_bytes -= size
                continue
            with suppress(Timeout), self._create_lock(directory, blocking=False):
                _remove_path(directory)
