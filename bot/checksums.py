"""Detect corruption in a cached directory. Standard library only, because `action_setup` imports it."""

import json
import zlib
from pathlib import Path

CHECKSUM_FILE = "checksums.json"
_CHUNK_BYTES = 1 << 20


def _compute_checksum(path: Path) -> str | None:
    """Return the file's size and CRC-32, or None if it is unreadable. CRC-32 is fast enough to verify on every run."""
    checksum = 0
    try:
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                checksum = zlib.crc32(chunk, checksum)
            return f"{file.tell()}:{checksum:08x}"
    except OSError:
        return None


def _compute_checksums(directory: Path) -> dict[str, str | None]:
    paths = (path for path in directory.rglob("*") if path.is_file() and path != directory / CHECKSUM_FILE)
    return {path.relative_to(directory).as_posix(): _compute_checksum(path) for path in paths}


def write_checksums(directory: Path) -> None:
    (directory / CHECKSUM_FILE).write_text(json.dumps(_compute_checksums(directory)), encoding="utf-8")


def find_changed_files(directory: Path) -> set[str]:
    """Return the relative paths modified, removed or added since `write_checksums(directory)`.

    If `CHECKSUM_FILE` is missing or malformed, the result contains only that name.
    """
    try:
        expected = set(json.loads((directory / CHECKSUM_FILE).read_bytes()).items())
        return {name for name, _ in expected ^ set(_compute_checksums(directory).items())}
    except (OSError, ValueError, TypeError, AttributeError):
        return {CHECKSUM_FILE}
