"""A source file's bytes and its normalized lines."""

from codecs import BOM_UTF8
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

MAX_FILE_BYTES = 2_000_000


class UnreadableError(Exception):
    """A file cannot be reviewed; the message says why."""


class ContentError(UnreadableError):
    """A regular file is too large, or is not text with supported line ends."""


def decode(data: bytes) -> str:
    """Decode `data` losslessly: `encode` restores the same bytes, whatever their encoding."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def replace_invalid_utf8(text: str) -> str:
    """Replace the non-UTF-8 bytes in `text` with U+FFFD, for output."""
    return encode(text).decode("utf-8", "replace")


def check_size(size: int, max_bytes: int = MAX_FILE_BYTES) -> None:
    if size > max_bytes:
        raise ContentError(f"larger than {max_bytes // 1_000_000} MB")


@dataclass(frozen=True)
class Source:
    path: str
    data: bytes

    @cached_property
    def normalized_data(self) -> bytes:
        """The bytes with LF line ends and no byte order mark. Line numbers are the original's."""
        check_size(len(self.data))
        if b"\0" in self.data:
            raise ContentError("holds NUL bytes: binary, or text saved as UTF-16")
        if self.data.startswith(b"version https://git-lfs"):
            raise ContentError("a Git LFS pointer")
        normalized = self.data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
        if b"\r" in normalized and b"\n" not in normalized:
            raise ContentError("its lines end in a bare carriage return")
        return normalized

    @cached_property
    def digest(self) -> str:
        """A hash of the whole file. CRLF counts as LF, because git may convert line endings on checkout."""
        return sha256(self.data.replace(b"\r\n", b"\n")).hexdigest()

    @cached_property
    def lines(self) -> list[str]:
        # Not splitlines(): git and GitHub do not end a line at a form feed or U+2028.
        return decode(self.normalized_data).split("\n")

    def get_line(self, number: int) -> str:
        return self.lines[number - 1]
