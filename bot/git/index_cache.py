"""The repository as the engine sees it. Each file's words and symbols are computed once for each content."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from bot import cache
from bot.git.blob_cache import BlobCache
from bot.git.ignored_paths import IgnoreMatcher
from bot.git.snapshot import Snapshot, WorkingTree
from bot.progress import track_progress
from engine.index.word_scan import is_indexed_path, scan_words
from engine.parsing.file_classification import is_generated_or_vendored
from engine.parsing.files import extract_symbols
from engine.parsing.serialization import deserialize_file, serialize_file
from engine.types.parsed_file import ParsedFile
from engine.types.repository import MAX_RETRIEVED_BODY_LENGTH, FileWords
from engine.types.source import Source, UnreadableError
from engine.types.symbol import Function


def _compute_key(table: bytes, path: str, content_id: bytes) -> str:
    return cache.compute_digest(cache.get_engine_version(), table, os.fsencode(path), content_id)


def _parse_or_none(source: Source) -> ParsedFile | None:
    try:
        return extract_symbols(source)
    except UnreadableError:
        return None


def scan_file(snapshot: Snapshot, path: str) -> bytes | None:
    """Return the cache value for the words of `path`, or None if it is unreadable."""
    try:
        return b"\n".join(scan_words(snapshot.read(path)))
    except UnreadableError:
        return None


class IndexedRepository:
    """Implements `Repository` for `snapshot`, with a cache in `directory`."""

    def __init__(self, snapshot: Snapshot, directory: Path, is_excluded: Callable[[str], bool] | None = None) -> None:
        self._snapshot = snapshot
        self._cache = BlobCache(directory / "index.sqlite")
        self._is_excluded = is_excluded

    @property
    def paths(self) -> Sequence[str]:
        return self._snapshot.paths

    def contains(self, path: str) -> bool:
        # On disk, a directory outlives its last file.
        return path in self._path_set if isinstance(self._snapshot, WorkingTree) else self._snapshot.contains(path)

    @cached_property
    def _path_set(self) -> frozenset[str]:
        return frozenset(self.paths)

    def read(self, path: str) -> Source:
        return self._snapshot.read(path)

    def is_excluded(self, path: str) -> bool:
        return self._is_excluded is not None and self._is_excluded(path)

    @cached_property
    def _ignore_matcher(self) -> IgnoreMatcher:
        return IgnoreMatcher(self._snapshot)

    def is_ignored(self, path: str) -> bool:
        return self._ignore_matcher.is_ignored(path)

    def find_paths_containing(self, names: Iterable[str]) -> Sequence[str]:
        return self._snapshot.find_paths_containing(names)

    @cached_property
    def words_by_path(self) -> dict[str, FileWords]:
        return self.load_words(lambda paths: (scan_file(self._snapshot, path) for path in paths))

    def load_words(self, scan_files: Callable[[Sequence[str]], Iterable[bytes | None]]) -> dict[str, FileWords]:
        """Return every file's words. `scan_files` applies `scan_file` to the paths that are not cached."""
        paths = list(filter(is_indexed_path, self.paths))
        blob_ids = self._snapshot.get_blob_ids(paths)
        keys = {path: _compute_key(b"words", path, blob_id.encode()) for path, blob_id in blob_ids.items()}
        cached_values = self._cache.read(keys.values())
        # A file that git has not hashed is scanned each time, which costs little more than hashing it.
        unscanned_paths = [path for path in paths if keys.get(path) not in cached_values]
        scans = track_progress(scan_files(unscanned_paths), "Indexing", len(unscanned_paths))
        scanned_values = {path: value for path, value in zip(unscanned_paths, scans, strict=True) if value}
        self._cache.write({keys[path]: value for path, value in scanned_values.items() if path in keys})
        values = {path: cached_values[key] for path, key in keys.items() if key in cached_values} | scanned_values
        return {path: FileWords(*values[path].split(b"\n")) for path in paths if path in values}

    def load_file(self, path: str) -> ParsedFile | None:
        return next(iter(self._load_files([path], include_generated=True)), None)

    def load_functions(self, paths: Iterable[str]) -> list[Function]:
        return [
            replace(function, body=function.body[:MAX_RETRIEVED_BODY_LENGTH], own_body="")
            for file in self._load_files(paths, include_generated=False)
            for function in file.functions
        ]

    def _load_files(self, paths: Iterable[str], *, include_generated: bool) -> list[ParsedFile]:
        sources = {}
        for path in paths:
            with suppress(UnreadableError):
                source = self.read(path)
                if include_generated or not is_generated_or_vendored(source):
                    sources[_compute_key(b"symbols", path, source.data)] = source
        records = {key: json.loads(value) for key, value in self._cache.read(sources).items()}
        files = {key: _parse_or_none(source) for key, source in sources.items() if key not in records}
        self._cache.write({key: json.dumps(file and serialize_file(file)).encode() for key, file in files.items()})
        files |= {key: record and deserialize_file(sources[key], record) for key, record in records.items()}
        return [file for key in sources if (file := files[key])]
