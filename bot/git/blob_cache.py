"""A disposable key-value store in SQLite. A damaged row is a cache miss, and a damaged database is recreated."""

import json
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

_DAY_SECONDS = 24 * 3600
_RETENTION_SECONDS = 30 * _DAY_SECONDS
_TRANSIENT_ERROR_CODES = {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL}
_SCHEMA = """
PRAGMA synchronous = OFF;
PRAGMA cell_size_check = ON;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, used REAL, checksum INTEGER, value BLOB);
CREATE INDEX IF NOT EXISTS entries_by_use ON entries (used);
"""
_SELECT = """
SELECT key, CAST(used AS REAL), CAST(checksum AS INTEGER), CAST(value AS BLOB) FROM entries
WHERE rowid IN (SELECT entries.rowid FROM json_each(?) AS requested JOIN entries ON entries.key = requested.value)
"""
_DELETE_EXCESS = """
DELETE FROM entries WHERE key IN (
    SELECT key FROM (SELECT key, sum(length(value)) OVER (ORDER BY used DESC, key) AS size FROM entries) WHERE size > ?
)
"""

Result = TypeVar("Result")


def _compute_checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))


class BlobCache:
    """Entries that are unused for 30 days are deleted. An unwritable `path` only costs time."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, keys: Iterable[str]) -> dict[str, bytes]:
        """Return the values of those `keys` that have an intact entry."""
        keys = list(keys)

        def read_rows(database: sqlite3.Connection) -> dict[str, bytes]:
            values, now = {}, time.time()
            database.execute("BEGIN")
            # Selecting by `rowid` reads the pages in file order.
            for key, used, checksum, value in database.execute(_SELECT, [json.dumps(keys)]).fetchall():
                if isinstance(key, str) and value is not None and checksum == _compute_checksum(key, value):
                    values[key] = value
                    # An update rewrites the whole row, so it is done once a day at most.
                    if (used or 0) < now - _DAY_SECONDS:
                        database.execute("UPDATE entries SET used = ? WHERE key = ?", [now, key])
            return values

        return self._run_transaction(read_rows) or {}

    def write(self, values: Mapping[str, bytes]) -> None:
        def write_rows(database: sqlite3.Connection) -> None:
            now = time.time()
            rows = ((key, now, _compute_checksum(key, value), value) for key, value in values.items())
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
            database.execute("DELETE FROM entries WHERE used < ?", [now - _RETENTION_SECONDS])

        if values:
            self._run_transaction(write_rows)

    def enforce_size_limit(self, max_bytes: int) -> None:
        """Delete the least recently used entries, until the values take at most `max_bytes`."""
        self._run_transaction(lambda database: database.execute(_DELETE_EXCESS, [max_bytes]))

    def _run_transaction(self, operation: Callable[[sqlite3.Connection], Result]) -> Result | None:
        """Return the result of `operation`, or None if the cache is unusable."""
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            for _ in range(2):
                try:
                    with closing(sqlite3.connect(self._path)) as database, database:
                        database.executescript(_SCHEMA)
                        return operation(database)
                # A corrupt schema can put invalid UTF-8 in SQLite's error message, and a corrupt length can be huge.
                except (sqlite3.Error, UnicodeDecodeError, MemoryError) as error:
                    if getattr(error, "sqlite_errorcode", 0) & 0xFF in _TRANSIENT_ERROR_CODES:
                        break
                    self._path.unlink(missing_ok=True)
                    self._path.with_name(f"{self._path.name}-journal").unlink(missing_ok=True)
        return None
