"""Split a file's comments and page blocks into passages, the units that are retrieved and judged."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from engine.comments.parsed_doc import is_code_block
from engine.comments.prose import mask_comment_markers
from engine.index.retrieval.unparsed_docs import extract_help_strings
from engine.patterns import compile_lazily
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Doc, PageBlock, Symbol

# Consecutive paragraphs of a comment are joined up to this length.
_JOINED_LENGTH = 500
_MAX_LENGTH = 1200
_MAX_PARENT_DISTANCE = 20
_PARAGRAPH = compile_lazily(r"\S.*(?:\n[^\S\n]*+\S.*)*")
_WORD = compile_lazily(r"[^\W\d_]{2}")


@dataclass(frozen=True, eq=False)
class Passage:
    file: ParsedFile
    symbol: Symbol
    doc: Doc
    # The range in `doc.raw`.
    start: int
    end: int
    # That range, with spaces in place of the comment markers.
    text: str
    line: int

    @cached_property
    def path(self) -> str:
        return self.symbol.path

    @property
    def end_line(self) -> int:
        return self.line + self.text.count("\n")

    @cached_property
    def normalized_text(self) -> str:
        return " ".join(self.text.split())

    @property
    def headings(self) -> tuple[str, ...]:
        return self.symbol.headings if isinstance(self.symbol, PageBlock) else ()

    @property
    def is_code_block(self) -> bool:
        return is_code_block(self.symbol)

    def is_same_section(self, other: "Passage") -> bool:
        """Return whether `other` is under the same heading of a page, or in the same comment."""
        if self.path != other.path:
            return False
        return self.headings == other.headings if self.symbol.kind == "page" else self.doc == other.doc


def _split_paragraph(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield ranges of at most _MAX_LENGTH characters that end with a line, or else with a word."""
    while end - start > _MAX_LENGTH:
        limit = start + _MAX_LENGTH
        cut = next((index for gap in "\n " if (index := text.rfind(gap, start + _JOINED_LENGTH, limit)) >= 0), limit)
        yield start, cut
        start = cut + (text[cut] == "\n")
    yield start, end


def _split_text(text: str) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    for paragraph in _PARAGRAPH.finditer(text):
        line_start = text.rfind("\n", 0, paragraph.start()) + 1
        for start, end in _split_paragraph(text, line_start, paragraph.end()):
            if ranges and end - ranges[-1][0] <= _JOINED_LENGTH:
                start, _ = ranges.pop()
            ranges.append((start, end))
    return ranges


def split_passages(symbol: Symbol, file: ParsedFile) -> Iterator[Passage]:
    if doc := symbol.doc:
        text, line, offset = mask_comment_markers(doc), doc.line, 0
        for start, end in _split_text(text):
            line, offset = line + text.count("\n", offset, start), start
            if _WORD.search(text, start, end):
                yield Passage(file, symbol, doc, start, end, text[start:end], line)


def list_passages(file: ParsedFile) -> list[Passage]:
    """Return the passages of `file`, in line order. Call it through `file.get_view`."""
    # Several declarations may share one comment.
    symbols = [*{symbol.doc: symbol for symbol in reversed(file.symbols)}.values(), *extract_help_strings(file)]
    passages = (passage for symbol in symbols for passage in split_passages(symbol, file))
    return sorted(passages, key=lambda passage: passage.line)


def _index_positions(file: ParsedFile) -> dict[Passage, int]:
    return {passage: position for position, passage in enumerate(file.get_view(list_passages))}


def list_preceding_passages(passage: Passage, count: int) -> list[Passage]:
    """Return up to `count` passages in front of `passage` in its section, nearest first."""
    position = passage.file.get_view(_index_positions)[passage]
    preceding = passage.file.get_view(list_passages)[max(position - count, 0) : position]
    return list(takewhile(passage.is_same_section, reversed(preceding)))


def _measure_indentation(passage: Passage) -> int:
    return len(passage.text) - len(passage.text.lstrip())


def find_parent_passage(passage: Passage) -> Passage | None:
    """Return the directive or the list item that a page's `passage` is indented under, which names its subject."""
    indentation = _measure_indentation(passage)
    if passage.symbol.kind != "page" or not indentation:
        return None
    preceding = list_preceding_passages(passage, _MAX_PARENT_DISTANCE)
    return next((other for other in preceding if _measure_indentation(other) < indentation), None)
