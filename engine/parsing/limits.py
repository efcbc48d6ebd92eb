"""Run tree-sitter under limits, so that no input crashes or hangs the process."""

import time
from collections.abc import Sequence

import tree_sitter
from tree_sitter import Node, Point, Range

from engine.patterns import compile_lazily
from engine.types.source import UnreadableError

# Ordinary code is read two or three times; a scanner that rescans its input is stopped at this many bytes.
_BASE_READ_BYTES = 10_000_000
_READS_PER_BYTE = 20
_CHUNK_BYTES = 512
# The timeout covers error recovery and queries, which read nothing. Ordinary code takes under 1 s per MB.
_BASE_CPU_SECONDS = 1.0
_CPU_SECONDS_PER_BYTE = 5e-6
_END_OF_INPUT = 0xFFFFFFFF
# Each unclosed `<` can open type arguments or be a comparison. At end of input, tree-sitter enumerates these
# alternatives in one uninterruptible step that takes quadratic memory.
_MAX_ANGLE_DEPTH = 1000
_ANGLE_TOKEN = compile_lazily(rb"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'\\?.'|<<|->|[<>;]""")


class _CpuTimeout:
    """A tree-sitter progress callback that cancels the operation once the thread has used its CPU time."""

    def __init__(self, byte_count: int) -> None:
        self._seconds = _BASE_CPU_SECONDS + byte_count * _CPU_SECONDS_PER_BYTE
        self._wall_deadline = time.monotonic() + self._seconds
        self._cpu_deadline = time.thread_time() + self._seconds
        self._is_expired = False

    def poll(self, _offset: int, _has_error: bool = False) -> bool:
        # CPU time never exceeds wall time, and the wall clock needs no system call.
        self._is_expired = time.monotonic() > self._wall_deadline and time.thread_time() > self._cpu_deadline
        return self._is_expired

    def raise_if_expired(self) -> None:
        if self._is_expired:
            raise UnreadableError(f"parsing exceeds the timeout of {self._seconds:.0f} s of CPU time")


class _MeteredInput:
    """A tree-sitter read callback that reports end of input once `remaining_bytes` is used up."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.remaining_bytes: float = _BASE_READ_BYTES + _READS_PER_BYTE * len(data)

    def read(self, offset: int, _point: Point) -> bytes:
        chunk = self.data[offset : offset + _CHUNK_BYTES]
        self.remaining_bytes -= len(chunk)
        return chunk if self.remaining_bytes >= 0 else b""


def validate_angle_depth(data: bytes) -> None:
    """Refuse `data` if one statement has too many unclosed `<`. Only `;` counts as the end of a statement."""
    if data.count(b"<") <= _MAX_ANGLE_DEPTH:
        return
    depth = 0
    for token in _ANGLE_TOKEN.findall(data):
        depth = 0 if token == b";" else max(0, depth + {b"<": 1, b">": -1}.get(token, 0))
        if depth > _MAX_ANGLE_DEPTH:
            raise UnreadableError(f"type arguments nested more than {_MAX_ANGLE_DEPTH} levels deep")


def _join_lines(data: bytes, spans: Sequence[tuple[int, int]]) -> tuple[bytes, list[Range]]:
    """Replace the newlines inside `spans` with spaces. Each span must end at the start of a line.

    The returned ranges restore the row number after each span, so that later nodes keep their positions.
    """
    joined, ranges = bytearray(data), []
    offset = row = 0
    for start, end in spans:
        joined[start : end - 1] = data[start : end - 1].replace(b"\n", b" ")
        end_row = row + data.count(b"\n", offset, end)
        ranges.append(Range((row, 0), (end_row, 0), offset, end))
        offset, row = end, end_row
    ranges.append(Range((row, 0), (_END_OF_INPUT, _END_OF_INPUT), offset, _END_OF_INPUT))
    return bytes(joined), ranges


def parse_with_limits(grammar: tree_sitter.Language, data: bytes, joined_spans: Sequence[tuple[int, int]]) -> Node:
    """Return the root of `data`'s tree, with each of `joined_spans` lexed as one line. Raises UnreadableError."""
    parser, source, timeout = tree_sitter.Parser(grammar), _MeteredInput(data), _CpuTimeout(len(data))
    if joined_spans:
        source.data, parser.included_ranges = _join_lines(data, joined_spans)
    try:
        tree = parser.parse(source.read, progress_callback=timeout.poll)
    except ValueError:
        timeout.raise_if_expired()
        raise
    except SystemError as error:
        # The binding wraps an exception from the read callback, such as KeyboardInterrupt, once per later call.
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        raise cause from None
    if source.remaining_bytes < 0:
        raise UnreadableError(f"the parser rescans it more than {_READS_PER_BYTE} times")
    if not joined_spans and not tree.root_node.has_error:
        # `Node.text` is several times faster on a tree that was parsed from bytes. This reuses every node.
        return parser.parse(data, tree).root_node
    # `Node.text` reads through the same callback.
    source.data, source.remaining_bytes = data, float("inf")
    return tree.root_node


def capture_with_limits(query: tree_sitter.Query, root: Node) -> dict[str, list[Node]]:
    """Return `query`'s captures under `root`, by capture name. Raises UnreadableError."""
    timeout = _CpuTimeout(root.end_byte)
    captures = tree_sitter.QueryCursor(query).captures(root, progress_callback=timeout.poll)
    timeout.raise_if_expired()
    return captures
