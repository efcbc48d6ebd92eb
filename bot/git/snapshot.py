"""The files of a repository at one moment: a commit's, or the working tree's."""

import os
import re
import stat
import subprocess
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Protocol
from weakref import finalize

from bot.git.client import Git
from engine.parsing.languages import detect_language
from engine.types.source import MAX_FILE_BYTES, Source, UnreadableError, check_size, encode

_JUNCTION_TAG = 0xA0000003
_REGULAR_FILE_MODES = ("100644", "100755")


class MissingBlobError(UnreadableError):
    """The object database lacks a file's content."""


class Snapshot(Protocol):
    @property
    def paths(self) -> Sequence[str]: ...

    def contains(self, path: str) -> bool: ...

    def read(self, path: str, max_bytes: int = MAX_FILE_BYTES) -> Source:
        """Raises UnreadableError for a file that is missing, too large or a link."""

    def find_paths_containing(self, names: Iterable[str]) -> list[str]:
        """Return the paths of the files that contain any of `names` as a whole word."""

    def get_blob_ids(self, paths: Sequence[str]) -> dict[str, str]:
        """Return git's id for the content of those `paths` that have one. A partial clone fetches them at once."""


def _search_words(git: Git, names: Iterable[str], revision_or_option: str) -> list[str]:
    patterns = "\n".join(names).encode(errors="ignore")
    return git.read_entries(
        "grep", "-lzwIF", "--no-color", "-f", "-", revision_or_option, stdin=patterns, accept=(0, 1)
    )


class Commit:
    def __init__(self, git: Git, revision: str) -> None:
        self.git = git
        self.revision = revision
        self._requested_blobs: set[str] = set()
        self._finalizers: list[Callable[[], object]] = []

    def close(self) -> None:
        """Wait for the `git cat-file` processes to exit. A later `read` starts new ones."""
        self.__dict__.pop("_readers", None)
        while self._finalizers:
            self._finalizers.pop()()

    @cached_property
    def _blobs(self) -> dict[str, tuple[str, str]]:
        entries = (
            entry.partition("\t") for entry in self.git.read_entries("ls-tree", "-rz", "--full-tree", self.revision)
        )
        return {path: (details[:6], details.rpartition(" ")[2]) for details, _, path in entries}

    @cached_property
    def paths(self) -> list[str]:
        return [path for path, (mode, _) in self._blobs.items() if mode in _REGULAR_FILE_MODES]

    @cached_property
    def _readers(self) -> tuple[subprocess.Popen[bytes], subprocess.Popen[bytes]]:
        readers = self.git.start("cat-file", "--batch-check"), self.git.start("cat-file", "--batch")
        self._finalizers += [finalize(self, reader.communicate) for reader in readers]
        return readers

    @cached_property
    def _missing_blobs(self) -> set[str]:
        """The blobs that a partial clone lacked on first access."""
        return self.git.list_missing_objects(self.revision)

    def take_missing_blobs(self, paths: Iterable[str]) -> set[str]:
        """Return the ids of the blobs to fetch for `paths`. No id is returned twice."""
        if not self._missing_blobs:
            return set()
        blobs = {self._blobs[path][1] for path in paths if path in self._blobs}
        blobs = (blobs & self._missing_blobs) - self._requested_blobs
        self._requested_blobs |= blobs
        return blobs

    def get_blob_ids(self, paths: Sequence[str]) -> dict[str, str]:
        self.git.fetch_blobs(self.take_missing_blobs(paths))
        return {path: self._blobs[path][1] for path in paths if path in self._blobs}

    def contains(self, path: str) -> bool:
        return path in self._blobs

    def read(self, path: str, max_bytes: int = MAX_FILE_BYTES) -> Source:
        mode, blob = self._blobs.get(path, ("", ""))
        if mode not in _REGULAR_FILE_MODES:
            raise UnreadableError("a symbolic link or submodule" if mode else "no such file")
        sizes, contents = self._readers
        check_size(self._request_blob(sizes, blob), max_bytes)
        size = self._request_blob(contents, blob)
        assert contents.stdout
        return Source(path, contents.stdout.read(size + 1)[:-1])

    @staticmethod
    def _request_blob(reader: subprocess.Popen[bytes], blob: str) -> int:
        """Request a blob, and return the size that git announces."""
        assert reader.stdin
        assert reader.stdout
        with suppress(BrokenPipeError):  # git exits when a lazy fetch fails.
            os.write(reader.stdin.fileno(), f"{blob}\n".encode())
        match reader.stdout.readline().split():
            case [_, b"blob", size]:
                return int(size)
        raise MissingBlobError("its content is missing from the repository")

    def find_paths_containing(self, names: Iterable[str]) -> list[str]:
        if self._missing_blobs:  # `git grep` would fetch every missing blob separately.
            return self._search_source_files(names)
        return [entry.removeprefix(f"{self.revision}:") for entry in _search_words(self.git, names, self.revision)]

    def _search_source_files(self, names: Iterable[str]) -> list[str]:
        paths = list(filter(detect_language, self.paths))
        self.git.fetch_blobs(self.take_missing_blobs(paths))
        pattern = re.compile(rb"(?<!\w)(?:%s)(?!\w)" % b"|".join(re.escape(encode(name)) for name in names))
        matching_paths = []
        for path in paths:
            with suppress(UnreadableError):
                if pattern.search(self.read(path).data):
                    matching_paths.append(path)
        return matching_paths


class SparseFiles(Commit):
    """The index entries that a sparse checkout omits from the working tree."""

    def __init__(self, git: Git) -> None:
        super().__init__(git, "HEAD")

    @cached_property
    def _blobs(self) -> dict[str, tuple[str, str]]:
        entries = (entry.partition("\t") for entry in self.git.read_entries("ls-files", "-zt", "--stage"))
        return {
            path: (details.split()[1], details.split()[2])
            for details, _, path in entries
            if details.startswith("S ") and not os.path.lexists(self.git.directory / path)
        }

    def find_paths_containing(self, names: Iterable[str]) -> list[str]:
        return self._search_source_files(names)


class Directory:
    """The files under a directory. Hidden and linked directories are listed, but not entered."""

    def __init__(self, root: Path, hidden_paths: frozenset[str] = frozenset()) -> None:
        self.root = root
        # Files that are neither listed nor searched.
        self.hidden_paths = hidden_paths

    @cached_property
    def paths(self) -> list[str]:
        paths = []
        for directory, children, names in os.walk(self.root):
            pruned = [child for child in children if child.startswith(".") or Path(directory, child).is_symlink()]
            children[:] = set(children).difference(pruned)
            paths += [Path(directory, name).relative_to(self.root).as_posix() for name in (*names, *pruned)]
        return sorted(set(paths) - self.hidden_paths)

    def contains(self, path: str) -> bool:
        return os.path.lexists(self.root / path)

    def read(self, path: str, max_bytes: int = MAX_FILE_BYTES) -> Source:
        return read_file(self.root, path, max_bytes)

    def find_paths_containing(self, names: Iterable[str]) -> list[str]:
        return [path for path in _search_words(Git(self.root), names, "--no-index") if path not in self.hidden_paths]

    def get_blob_ids(self, paths: Sequence[str]) -> dict[str, str]:
        return {}


class WorkingTree(Directory):
    """The tracked files as they are on disk, and the untracked ones that git does not ignore.

    Files outside a sparse checkout are read from the index.
    """

    def __init__(self, git: Git, hidden_paths: frozenset[str] = frozenset()) -> None:
        super().__init__(git.directory, hidden_paths)
        self.git = git
        self.sparse_files = SparseFiles(git)

    def close(self) -> None:
        self.sparse_files.close()

    def take_missing_blobs(self, paths: Iterable[str]) -> set[str]:
        return self.sparse_files.take_missing_blobs(paths) if self.sparse_files.paths else set()

    def contains(self, path: str) -> bool:
        return super().contains(path) or self.sparse_files.contains(path)

    def read(self, path: str, max_bytes: int = MAX_FILE_BYTES) -> Source:
        if self.sparse_files.contains(path):
            return self.sparse_files.read(path, max_bytes)
        return super().read(path, max_bytes)

    @cached_property
    def paths(self) -> list[str]:
        entries = self.git.read_entries("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return sorted(set(entries) - set(self.git.read_entries("ls-files", "-z", "--deleted")) - self.hidden_paths)

    def get_blob_ids(self, paths: Sequence[str]) -> dict[str, str]:
        # "H" marks a file that git compares with the working tree; "C" repeats it if it is modified.
        blob_ids = {}
        for entry in self.git.read_entries("ls-files", "-zv", "--stage", "--cached", "--modified"):
            details, _, path = entry.partition("\t")
            blob_ids[path] = details.split()[2] if details.startswith("H ") and path not in blob_ids else ""
        unmodified_ids = {path: blob_ids[path] for path in paths if blob_ids.get(path)}
        return unmodified_ids | (self.sparse_files.get_blob_ids(paths) if self.sparse_files.paths else {})

    def find_paths_containing(self, names: Iterable[str]) -> list[str]:
        names = list(names)
        paths = [*_search_words(self.git, names, "--untracked"), *self.sparse_files.find_paths_containing(names)]
        return [path for path in paths if path not in self.hidden_paths]


def open_directory(root: Path, hidden_paths: frozenset[str] = frozenset()) -> Directory:
    """Return the working tree at `root`, or its plain files if it is not the root of one."""
    return WorkingTree(Git(root), hidden_paths) if (root / ".git").exists() else Directory(root, hidden_paths)


def read_file(root: Path, path: str, max_bytes: int = MAX_FILE_BYTES) -> Source:
    """Read a regular file under `root`, without following a link in `path`. Raises UnreadableError."""
    file, names = str(root), path.split("/")
    try:
        for name in names:
            file = f"{file}/{name}"
            status = os.lstat(file)
            # The reparse tag marks a junction on Windows.
            if stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION_TAG or name == "..":
                raise UnreadableError("a symbolic link")
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("not a regular file")
        check_size(status.st_size, max_bytes)
        with open(file, "rb") as stream:
            return Source(path, stream.read())
    except (FileNotFoundError, NotADirectoryError):
        raise UnreadableError("not a regular file") from None
    except OSError as error:
        raise UnreadableError(str(error.strerror)) from None
