"""A source file's syntax tree and comments, with conversions between byte offsets, lines and text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from tree_sitter import Node

from engine.parsing.comment_attachment import CommentIndex, Span
from engine.parsing.languages import detect_language
from engine.patterns import compile_lazily
from engine.types.source import Source, UnreadableError, decode

MAX_NESTING = 400
TOO_DEEP_REASON = f"nested more than {MAX_NESTING} levels deep"
# A tree-sitter query counts levels in 16 bits, and silently matches nothing below the last one.
_MAX_QUERY_DEPTH = 50_000
# These macros are blanked out too, but are not part of the declaration that follows.
_BRACKETING_MACRO = compile_lazily(rb"BEGIN|END|Q_OBJECT")
_MAX_MACRO_LINE_LENGTH = 1000


def get_span(node: Node) -> Span:
    return node.start_byte, node.end_byte


def _validate_depth(root: Node) -> None:
    pending = [(0, root)]
    while pending:
        depth, node = pending.pop()
        if depth > _MAX_QUERY_DEPTH:
            raise UnreadableError(TOO_DEEP_REASON)
        if depth + node.descendant_count > _MAX_QUERY_DEPTH:
            # Unclosed brackets are siblings in an error node, where a query takes quadratic time.
            unclosed_count = sum(child.type in ("{", "(", "[") for child in node.children) if node.is_error else 0
            pending += [(depth + 1 + unclosed_count, child) for child in node.children]


class SyntaxFile:
    """Parses `source`. Raises UnreadableError."""

    def __init__(self, source: Source) -> None:
        language = detect_language(source.path, source.data)
        if language is None:
            raise UnreadableError("not in a supported language")
        self.path = source.path
        self.language = language
        self.data = source.normalized_data
        self._parsed_data, self.root = language.parse(self.data)
        _validate_depth(self.root)
        self.captures = language.find_captures(self.root)
        self.comments = CommentIndex(self.data, self.captures.get("comment", []), language)
        self._line_starts = [0, *(newline.end() for newline in re.finditer(b"\n", self.data))]
        # By function node.
        self.docstrings: dict[Node, Node] = {}
        if language.docstring:
            for node in self.captures.get("function", []):
                if (body := node.child_by_field_name("body")) and (docstring := language.docstring(body)):
                    self.docstrings[node] = docstring
        self._documentation_spans = sorted([*self.comments.spans, *map(get_span, self.docstrings.values())])

    def get_line_number(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def get_line_start(self, offset: int) -> int:
        return self._line_starts[self.get_line_number(offset) - 1]

    def get_line_end(self, offset: int) -> int:
        line = self.get_line_number(offset)
        return self._line_starts[line] if line < len(self._line_starts) else len(self.data)

    def find_declaration_start(self, first: Node) -> int:
        """Return the offset of `first`, or of the macros that were blanked out in front of it."""
        start = first.start_byte
        if self.language.prepare is None:
            return start
        for line in range(self.get_line_number(start), 0, -1):
            line_start = self._line_starts[line - 1]
            if start - line_start > _MAX_MACRO_LINE_LENGTH:
                break
            original = self.data[line_start:start]
            if self._parsed_data[line_start:start].strip() or _BRACKETING_MACRO.search(original):
                break
            if original.strip():
                start -= len(original.lstrip())
            elif b"\n" in original:
                break
        return start

    def get_code(self, start: int, end: int, excluded_spans: Iterable[Span] = ()) -> str:
        """Return the text from `start` to `end` without comments, function docstrings and `excluded_spans`."""
        spans = self._documentation_spans
        documentation_spans = spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]
        pieces = []
        for cut_start, cut_end in sorted([*documentation_spans, *excluded_spans]):
            pieces.append(self.data[start:cut_start])
            start = max(start, cut_end)
        return decode(b"".join([*pieces, self.data[start:end]])).strip()
