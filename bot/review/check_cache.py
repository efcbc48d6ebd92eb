"""Reuse the report of `check` while none of its inputs has changed."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from bot import cache
from bot.git.blob_cache import BlobCache
from bot.git.snapshot import Directory
from bot.settings import Settings
from engine.classifiers.model_card import MODELS_DIRECTORY
from engine.index.word_scan import is_indexed_path
from engine.types.finding import Finding, Fix, Report, SkippedFile
from engine.types.source import UnreadableError


def _identify_content(snapshot: Directory, path: str) -> str:
    with suppress(UnreadableError):
        return snapshot.read(path).digest
    return "unreadable"


def _compute_key(snapshot: Directory, paths: Sequence[str], settings: Settings) -> str:
    """Hash the engine, the models, the settings, and every file that a rule can read."""
    other_paths = sorted(set(filter(is_indexed_path, snapshot.paths)).difference(paths))
    blob_ids = snapshot.get_blob_ids(other_paths) if other_paths else {}
    contents = [blob_ids.get(path) or _identify_content(snapshot, path) for path in (*paths, *other_paths)]
    models = [
        (file.name, file.stat().st_mtime_ns, file.stat().st_size) for file in sorted(MODELS_DIRECTORY.glob("*/*"))
    ]
    inputs = json.dumps([asdict(settings), models, snapshot.paths, paths, contents], default=sorted)
    return cache.compute_digest(cache.get_engine_version(), b"check", inputs.encode())


def _deserialize_finding(record: dict[str, Any]) -> Finding:
    fix = record["fix"] and Fix(**record["fix"])
    return replace(Finding(**record), fix=fix, columns=tuple(record["columns"]), span=tuple(record["span"]))


def _deserialize_report(record: dict[str, Any]) -> Report:
    counts: dict[str, Any] = {name: value for name, value in record.items() if isinstance(value, int)}
    return Report(
        **counts,
        findings=tuple(map(_deserialize_finding, record["findings"])),
        skipped=tuple(
            SkippedFile(part["path"], part["reason"], part["lines"] and tuple(part["lines"]))
            for part in record["skipped"]
        ),
        notes=tuple(record["notes"]),
        incomplete_rules=frozenset(record["incomplete_rules"]),
    )


class CheckCache:
    def __init__(self, snapshot: Directory, paths: Sequence[str], settings: Settings) -> None:
        self._store = BlobCache(cache.get_repository_cache_directory(str(snapshot.root)) / "index.sqlite")
        self._compute_key = partial(_compute_key, snapshot, paths, settings)
        self._key = self._compute_key()

    def read(self) -> Report | None:
        value = self._store.read([self._key]).get(self._key)
        return _deserialize_report(json.loads(value)) if value else None

    def write(self, report: Report) -> None:
        """Store `report`, unless a file changed during the check."""
        if self._compute_key() == self._key:
            self._store.write({self._key: json.dumps(asdict(report), default=sorted).encode()})
