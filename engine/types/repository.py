"""The engine's read-only interface to the repository under review."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from engine.types.parsed_file import ParsedFile
from engine.types.source import Source
from engine.types.symbol import Function

# `load_functions` truncates each body to the prefix that retrieval compares.
MAX_RETRIEVED_BODY_LENGTH = 600


class FileWords(NamedTuple):
    """A file's distinct words, each surrounded by spaces. The split is lexical, and so approximate."""

    # Outside comments and docstrings. In a file that is neither source code nor a page, every word.
    code: bytes
    # In comments and docstrings, or on a page.
    documentation: bytes
    # After a declaration keyword. C functions, variables and methods without a keyword are not among them.
    declared: bytes


class Repository(Protocol):
    @property
    def paths(self) -> Sequence[str]: ...

    @property
    def words_by_path(self) -> Mapping[str, FileWords]:
        """The words of every readable text file. The first access reads the files that are not cached."""

    def contains(self, path: str) -> bool:
        """Return whether `path` is a file, a symbolic link or a submodule."""

    def read(self, path: str) -> Source:
        """Raises UnreadableError."""

    def load_file(self, path: str) -> ParsedFile | None:
        """Return the source file or page at `path`, even a generated one, or None if it cannot be parsed."""

    def load_functions(self, paths: Iterable[str]) -> list[Function]:
        """Return the functions in `paths`, with truncated bodies. Unreadable and generated files have none."""

    def find_paths_containing(self, names: Iterable[str]) -> Sequence[str]:
        """Return the paths of the files that contain any of `names` as a whole word."""

    def is_excluded(self, path: str) -> bool:
        """Return whether the settings forbid findings in `path`."""

    def is_ignored(self, path: str) -> bool:
        """Return whether a .gitignore file matches `path`, even if it is tracked. No model may see such a file."""
