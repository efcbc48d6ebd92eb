"""Decide which of the comments around a declaration is its doc comment."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from engine.parsing.languages.base import Language, get_text
from engine.patterns import compile_lazily
from engine.text.tokenization import IDENTIFIER
from engine.types.source import decode
from engine.types.symbol import Doc

# A directive for a linter, formatter or compiler.
_DIRECTIVE = compile_lazily(
    rb"(?://|/\*+|#)\s*(?:go:|line |export \w+$|\+[a-z]|nolint|lint:|revive:|eslint|tslint|@ts-|prettier-|biome-"
    rb"|istanbul |[cv]8 ignore|deno-|jshint|NOLINT|clang-format|cppcheck|coverity|CHECKSTYLE|NOSONAR|noinspection"
    rb"|@formatter|ReSharper|[#@]__\w+__|#?(?:end)?region|noqa|type:|pylint|fmt:|ruff:|pyright|mypy|nosec|#nosec"
    rb"|-\*-|docverb:|oxlint|dprint-|\$Flow[A-Z]|NOPMD|spotless:|[LG]COVR?_EXCL|IWYU |codeql\[|lgtm ?\[|nosemgrep"
    rb"|c[sS]pell:|spell-checker:|codespell:|\*INDENT-O)|#!|//(?:[a-z0-9]+:[a-z0-9]|extern \w+$)"
)
_TASK_NOTE = compile_lazily(rb"[\s/*#!]*(?:TODO|FIXME|XXX|HACK)\b")
# Documents the file, a group, or the previous member.
_NON_DECLARATION_COMMENT = compile_lazily(
    rb"\A/[/*][/*!]?<|(?i:\bcopyright\b.*\d{4}|SPDX-|licensed (?:under|to))|[@\\](?:\{|\}|"
    rb"(?:file|fileoverview|module|license|typedef|callback|defgroup|addtogroup|packageDocumentation)\b)"
)
# Doxygen's structural commands name the entity that the comment documents, wherever the comment is.
_STRUCTURAL_COMMAND = compile_lazily(
    rb"(?<![^\s*/!])[@\\](?:def|struct|union|enum|class|var|namespace|page|mainpage|dir|weakgroup|fn)\b(.*)"
)
_TRAILING_GAP = compile_lazily(rb"[ \t]{0,200}+[,;]?[ \t]{0,200}+(?P<newline>\n[ \t]{0,200}+)?")
_TRAILING_MARKER = compile_lazily(rb"/[/*][/*!]<")
_LINE_END = compile_lazily(rb"[ \t]*+(?:\n|\Z)")
_IGNORE = compile_lazily(rb"docverb:\s*ignore\b(?:\[([^\]\n]*)\])?")

_DOC_MARKERS = (b"/**", b"/*!", b"///", b"//!")
_COMMENTED_OUT = compile_lazily(rb"\A//(?![/!]).*(?:\);|[{}])\s*$", re.MULTILINE)
_DECLARATION_START = compile_lazily(rb"[/*\s]*+((?:[\w:<>*&\[\],]++[ \t]++){1,8}[*&]*[\w:~]+)\(")
_DECLARATION_END = compile_lazily(rb"(?:\)[ \w=]{0,30};|[{}])[\s*/]*\Z")
# `Doc.raw` is padded to its column, so the comments of a minified line would take quadratic memory.
_MAX_DOC_COLUMN = 1000
_MAX_IGNORES = 100
_MAX_GAP_BYTES = 400

Span = tuple[int, int]


def _is_description(content: bytes) -> bool:
    if _NON_DECLARATION_COMMENT.search(content) or _TASK_NOTE.match(content) or _COMMENTED_OUT.match(content):
        return False
    return bool(re.search(rb"[\w\x80-\xff]", content))


def _is_other_declaration(content: bytes, name: str) -> bool:
    """Detect a commented-out function other than `name`, which owns the comments above it."""
    header = None if content.startswith(_DOC_MARKERS) else _DECLARATION_START.match(content)
    if header is None or not _DECLARATION_END.search(content[-200:]):
        return False
    return name not in IDENTIFIER.findall(decode(header[1]))


@dataclass(frozen=True, slots=True)
class Attachment:
    doc: Doc | None
    # A comment describes the declaration, though it may not be a doc comment.
    has_description: bool
    # Where a new doc comment is inserted: above any directive that applies to the next line.
    insertion_offset: int
    start: int


class CommentIndex:
    """The comments of one file."""

    def __init__(self, data: bytes, nodes: Sequence[Node], language: Language) -> None:
        self._data, self._language = data, language
        self._ignores = list(_IGNORE.finditer(data))
        # Some grammars count a line comment's newline as part of it.
        self._rows = {node.start_byte: node.start_point.row for node in nodes}
        self.spans = sorted((n.start_byte, n.end_byte - (data[n.end_byte - 1] == ord("\n"))) for n in nodes)

    def find_spans(self, start: int, end: int) -> list[Span]:
        return self.spans[bisect_left(self.spans, (start,)) : bisect_left(self.spans, (end,))]

    def find_ignored_rules(self, start: int, end: int) -> tuple[str, ...]:
        first, last = (bisect_left(self._ignores, offset, key=lambda match: match.start()) for offset in (start, end))
        lists = [match[1] or b"*" for match in self._ignores[first : min(last, first + _MAX_IGNORES)]]
        return tuple(re.findall(r"[\w*-]+", decode(b" ".join(lists))))

    def create_doc(self, start: int, end: int, row: int) -> Doc:
        before = decode(self._data[self._data.rfind(b"\n", 0, start) + 1 : start])
        return Doc(row + 1, re.sub(r"\S", " ", before) + decode(self._data[start:end]))

    def get_blocks(self) -> list[tuple[int, str]]:
        """Return the first line and the text of each comment, with runs of line comments joined."""
        return [(self._rows[start] + 1, decode(self._data[start:end])) for start, end in self._join_blocks(self.spans)]

    def list_blocks(self) -> list[Span]:
        """Return the span of each comment, with runs of leading line comments joined, and without directives."""
        leading_spans: list[Span] = []
        blocks: list[Span] = []
        for span in self.spans:
            if not self._is_minified(span[0]):
                (leading_spans if self._is_leading(span) else blocks).append(span)
        return sorted([*self._join_blocks(leading_spans), *self._join_blocks(blocks, is_trailing=True)])

    def find_trailing_doc(self, end: int) -> Span | None:
        """Return the comment that follows a declaration's `end` on its line, or a `///<` comment on the next line."""
        index = bisect_left(self.spans, (end,))
        gap = _TRAILING_GAP.fullmatch(self._data, end, self.spans[index][0]) if index < len(self.spans) else None
        if gap is None or self._is_minified(gap.end()):
            return None
        start, comment_end = self.spans[index]
        has_marker = bool(_TRAILING_MARKER.match(self._data, start))
        if (gap["newline"] and not has_marker) or self._matches_span(_DIRECTIVE, (start, comment_end)):
            return None
        while has_marker and index + 1 < len(self.spans):
            index += 1
            next_start, next_end = self.spans[index]
            if not _TRAILING_MARKER.match(self._data, next_start) or self._data[comment_end:next_start].strip():
                break
            comment_end = next_end
        # Without a marker, a comment with code after it on its line precedes that code.
        return (start, comment_end) if has_marker or _LINE_END.match(self._data, comment_end) else None

    def attach(self, start: int, name: Node, header_end: int) -> Attachment:
        """Find the doc comment above `start`, or between `start` and `header_end` (among annotations, after `=`)."""
        opener, declared_name = self._language.doc_opener, get_text(name)
        above = self._collect_above(start)
        insertion_offset = start
        while (
            above and self._matches_span(_DIRECTIVE, above[-1]) and self._is_directly_above(above[-1], insertion_offset)
        ):
            insertion_offset = above.pop()[0]
        comments_start = above[0][0] if above else insertion_offset
        header_spans = [
            span for span in self.find_spans(start, header_end) if self._is_leading(span) or self._follows_binding(span)
        ]
        doc, has_description = None, False
        for first, end in self._iterate_candidates(above + header_spans, comments_start):
            content = self._data[first:end]
            is_marked = content.startswith(_DOC_MARKERS)
            if _is_other_declaration(content, declared_name) or (first < comments_start and doc):
                break
            if self._documents_other_entity(content, declared_name):
                continue
            # In C, a comment that is indented further belongs to the declaration before it.
            is_deeper = first < start and self._get_column(first) > self._get_column(start) + 1
            if not _is_description(content) or (is_deeper and (not is_marked or bool(opener and opener.match(b"/* ")))):
                has_description |= is_marked and content.startswith(b"/*") and _is_description(content)
                continue
            is_adjacent = end > start or self._is_adjacent((first, end), insertion_offset)
            # Across a blank line, a comment attaches only if it has a doc marker or names the declaration.
            is_linked = (is_marked and first > 0) or declared_name in IDENTIFIER.findall(decode(content[:200]))
            # An unmarked comment above `#if` may describe the whole conditional block.
            is_ambiguous = not is_marked and end <= start and self._has_directive(end, insertion_offset)
            is_doc = opener and opener.match(content) and (is_linked or (is_adjacent and not is_ambiguous))
            if is_doc and (is_marked or doc is None) and not self._is_minified(first):
                doc, comments_start = self.create_doc(first, end, self._rows[first]), min(first, comments_start)
                if is_marked:
                    break
            has_description |= is_adjacent
        return Attachment(doc, has_description, insertion_offset, comments_start)

    def _iterate_candidates(self, spans: Sequence[Span], start: int) -> Iterator[Span]:
        """Yield the blocks of `spans`, nearest first, and then the first marked block of an earlier paragraph."""
        yield from reversed(self._join_blocks(spans))
        while self._language.doc_opener and (paragraph := self._collect_above(start)):
            for first, end in reversed(self._join_blocks(paragraph)):
                content = self._data[first:end]
                if content.startswith(_DOC_MARKERS) or _is_other_declaration(content, ""):
                    yield first, end
                    return
            start = paragraph[0][0]

    def _documents_other_entity(self, content: bytes, name: str) -> bool:
        if self._language.traits.doc_tool == "rustdoc":
            return content.startswith((b"//!", b"/*!"))
        command = _STRUCTURAL_COMMAND.search(content) if self._language.traits.doc_tool == "doxygen" else None
        return command is not None and name not in IDENTIFIER.findall(decode(command[1]))

    def _is_minified(self, offset: int) -> bool:
        return offset > _MAX_DOC_COLUMN and self._data.find(b"\n", offset - _MAX_DOC_COLUMN, offset) < 0

    def _follows_binding(self, span: Span) -> bool:
        return self._data.startswith(b"/**", span[0]) and self._get_line_prefix(span[0]).rstrip().endswith(
            (b"=", b":", b"(")
        )

    def _get_gap(self, start: int, end: int) -> bytes:
        """Return up to `_MAX_GAP_BYTES` of a range, without the language's transparent directives."""
        gap, directive = self._data[start : min(end, start + _MAX_GAP_BYTES)], self._language.transparent_directive
        return directive.sub(b"\0", gap).replace(b"\0\n", b"").replace(b"\0", b"#") if directive else gap

    def _has_directive(self, start: int, end: int) -> bool:
        return len(self._get_gap(start, end)) < min(end - start, _MAX_GAP_BYTES)

    def _is_directly_above(self, span: Span, following: int) -> bool:
        return self._data.count(b"\n", span[1], following) <= 1

    def has_trailing_comment(self, start: int, end: int) -> bool:
        """Return whether a comment follows the declaration from `start` to `end`, on its last line or indented."""
        return any(
            not self._data[end:first].strip(b"\n\t ;") and self._get_column(first) > self._get_column(start)
            for first, _ in self.find_spans(end, end + 80)[:1]
        )

    def _get_column(self, offset: int) -> int:
        return len(self._get_line_prefix(offset).expandtabs(4))

    def _get_line_prefix(self, offset: int) -> bytes:
        return self._data[max(0, offset - 200) : offset].rpartition(b"\n")[2]

    def _collect_above(self, start: int) -> list[Span]:
        """Return the comments before `start`, up to code or to a blank line between comments."""
        spans: list[Span] = []
        directive = self._language.transparent_directive
        for index in range(bisect_left(self.spans, (start,)) - 1, -1, -1):
            span = self.spans[index]
            if directive and directive.match(self._get_line_prefix(span[0])):
                # The comment trails a directive, so it is part of the gap.
                if start - span[1] > _MAX_GAP_BYTES:
                    break
                continue
            gap = self._get_gap(span[1], start)
            if (
                start - span[1] > _MAX_GAP_BYTES
                or gap.strip()
                or not self._is_leading(span)
                or (spans and gap.count(b"\n") > 1)
            ):
                break
            spans.append(span)
            start = span[0]
        return spans[::-1]

    def _join_blocks(self, spans: Sequence[Span], *, is_trailing: bool = False) -> list[Span]:
        """Join each run of line comments that use the same marker. Trailing comments have code between them."""
        blocks: list[Span] = []
        # A C# doc comment continues across preprocessor lines; in other languages they end a block.
        is_contiguous = self._is_adjacent if self._language.traits.doc_tool == "xmldoc" else self._is_directly_above
        for span in spans:
            marker = self._get_line_marker(span)
            continues = not is_trailing and marker and blocks and marker == self._get_line_marker(blocks[-1])
            if (continues and is_contiguous(blocks[-1], span[0])) or (blocks and self._is_brief_of(blocks[-1], span)):
                blocks[-1] = (blocks[-1][0], span[1])
            elif not self._matches_span(_DIRECTIVE, span):
                blocks.append(span)
        return blocks

    def _is_brief_of(self, block: Span, following: Span) -> bool:
        """Detect Doxygen's `//!` brief description directly above a `/*! ... */` detailed description."""
        return (
            self._language.traits.doc_tool == "doxygen"
            and self._data.startswith(b"//!", block[0])
            and self._data.startswith((b"/*!", b"/**"), following[0])
            and not self._data.endswith(b"*/", *block)
            and self._is_directly_above(block, following[0])
            and _is_description(self._data[block[0] : block[1]])
        )

    def _get_line_marker(self, span: Span) -> bytes:
        match = re.match(rb"//[/!]?|#", self._data[span[0] : span[0] + 3])
        return match[0] if match else b""

    def _matches_span(self, pattern: re.Pattern[bytes], span: Span) -> bool:
        return bool(pattern.match(self._data, *span))

    def _is_adjacent(self, span: Span, following: int) -> bool:
        return following - span[1] <= _MAX_GAP_BYTES and self._get_gap(span[1], following).count(b"\n") <= 1

    def _is_leading(self, span: Span) -> bool:
        """Return whether the comment at `span` precedes the code that it describes, as opposed to trailing it."""
        before = self._get_line_prefix(span[0]).strip()
        if before and self._data.startswith(b"/**", span[0]) and before.endswith((b"{", b"}", b";")):
            return before.endswith(b"{") or bool(self._data[span[1] : span[1] + 80].partition(b"\n")[0].strip())
        return not before
