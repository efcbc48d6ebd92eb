"""Rank a repository's files by their distance from some symbols."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from heapq import nsmallest
from posixpath import basename, dirname

from engine.parsing.file_classification import is_production_path
from engine.parsing.languages import detect_language
from engine.types.symbol import Function, Symbol, Type

# `is_production_path` costs more than the ranking, so it sees only this multiple of the requested count.
_SHORTLIST_FACTOR = 4


@lru_cache(maxsize=1024)
def get_language_family(path: str) -> str:
    """Return the family of the language of `path`, or an empty string if it is not a source file."""
    language = detect_language(path)
    return language.family if language else ""


def get_file_stem(path: str) -> str:
    return basename(path).partition(".")[0]


def _list_ancestor_directories(path: str) -> list[str]:
    parts = dirname(path).split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts), 0, -1)]


def find_nearest_paths(paths: Iterable[str], symbols: Sequence[Symbol], count: int) -> list[str]:
    """Return the `count` production files in `paths` nearest to `symbols`, starting with their own files."""
    own_paths = {symbol.path for symbol in symbols}
    families = set(map(get_language_family, own_paths))
    bases = (base for symbol in symbols if isinstance(symbol, Function | Type) for base in symbol.bases)
    related_stems = {*map(get_file_stem, own_paths), *bases}
    own_directories = {directory for path in own_paths for directory in _list_ancestor_directories(path)}

    def compute_distance(path: str) -> tuple[bool, bool, int, int, str]:
        ancestors = _list_ancestor_directories(path)
        steps = next((step for step, directory in enumerate(ancestors) if directory in own_directories), len(ancestors))
        return path not in own_paths, get_file_stem(path) not in related_stems, steps - len(ancestors), steps, path

    candidates = (path for path in paths if get_language_family(path) in families)
    shortlist = nsmallest(_SHORTLIST_FACTOR * count, candidates, key=compute_distance)
    return [path for path in shortlist if path in own_paths or is_production_path(path)][:count]
