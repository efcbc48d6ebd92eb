"""Atomic writes and an on-disk result cache, so that an interrupted run can resume."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from engine.errors import InputError

Value = TypeVar("Value")
Logger = Callable[[str], None]


def compute_digest(*parts: object) -> str:
    """Hash the `repr` of `parts`. Renaming a dataclass or a field in `parts` invalidates stored digests."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=8).hexdigest()


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f"{path.name}.partial")
    temporary_path.write_bytes(data)
    temporary_path.replace(path)


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value).encode())


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def compute_cached(cache_directory: Path, key: object, compute: Callable[[], Value]) -> Value:
    """Return the result of `compute`, cached as JSON. `key` must include every input of `compute`."""
    path = cache_directory / f"{compute_digest(key)}.json"
    if not path.exists():
        write_json(path, compute())
    value: Value = read_json(path)
    return value
