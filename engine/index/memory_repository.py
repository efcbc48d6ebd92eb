"""A repository that consists of given sources, with no cache."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from engine.index.word_scan import scan_words
from engine.parsing.files import extract_symbols, parse_files
from engine.types.parsed_file import ParsedFile
from engine.types.repository import FileWords
from engine.types.source import Source, UnreadableError, encode
from engine.types.symbol import Function


class MemoryRepository:
    """Implements `Repository`."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._sources = {source.path: source for source in sources}
        self.paths = list(self._sources)

    @cached_property
    def words_by_path(self) -> dict[str, FileWords]:
        words_by_path = {}
        for path, source in self._sources.items():
            with suppress(UnreadableError):
                words_by_path[path] = scan_words(source)
        return words_by_path

    def contains(self, path: str) -> bool:
        return path in self._sources

    def read(self, path: str) -> Source:
        if path not in self._sources:
            raise UnreadableError("no such file")
        return self._sources[path]

    def load_file(self, path: str) -> ParsedFile | None:
        try:
            return extract_symbols(self.read(path))
        except UnreadableError:
            return None

    def load_functions(self, paths: Iterable[str]) -> list[Function]:
        files, _ = parse_files(map(self.read, paths))
        return [function for file in files for function in file.functions]

    def find_paths_containing(self, names: Iterable[str]) -> list[str]:
        needles = [encode(name) for name in names]
        return [path for path, source in self._sources.items() if any(needle in source.data for needle in needles)]

    def is_excluded(self, path: str) -> bool:
        return False

    def is_ignored(self, path: str) -> bool:
        return False
