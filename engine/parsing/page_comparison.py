"""Decide whether a fix of a page changes only words and code."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from functools import lru_cache
from operator import attrgetter

from engine.parsing.markup import split_page
from engine.parsing.pages.formats import detect_page_format, is_mdx_path
from engine.parsing.pages.markdown_structure import iterate_markdown_structure
from engine.parsing.pages.rst_structure import iterate_rst_structure
from engine.types.finding import Fix
from engine.types.source import Source, UnreadableError

# The lines on each side of a fix that are parsed with it, within its block.
_CONTEXT_LINE_COUNT = 2


class PageComparator:
    """Compares the page in `source` with edited versions. The constructor raises UnreadableError."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._is_rst = detect_page_format(source.path) == "rst"
        self._blocks = [block for block in split_page(source) if block.start < block.end]
        self._structure = self._describe(source.lines)
        self._describe_excerpt = lru_cache(maxsize=64)(self._describe)

    def _describe(self, lines: Sequence[str]) -> list[Hashable]:
        if self._is_rst:
            return list(iterate_rst_structure(lines))
        return list(iterate_markdown_structure(lines, is_mdx=is_mdx_path(self._source.path)))

    def has_same_structure(self, edited: Source) -> bool:
        """Compare the whole page. Raises UnreadableError."""
        return self._structure == self._describe(edited.lines)

    def is_safe_in_block(self, fix: Fix) -> bool:
        """Compare only the lines around `fix`, which must be inside one block. The page's size does not add cost."""
        start, end, lines = fix.start_line - 1, fix.end_line, self._source.lines
        index = bisect_right(self._blocks, start, key=attrgetter("start")) - 1
        if index < 0:
            return False
        block = self._blocks[index]
        if end > block.end or not block.is_editable or block.construct == "hidden":
            return False
        before = lines[max(block.start, start - _CONTEXT_LINE_COUNT) : start]
        after = lines[end : min(block.end, end + _CONTEXT_LINE_COUNT)]
        first_line = next((line for line in (*before, *lines[start:end]) if line.strip()), "")
        # In Markdown, the indentation of a list item's content would make the excerpt a code block.
        margin = "" if self._is_rst else first_line.removesuffix(first_line.lstrip("> \t"))

        def describe(replacement: Sequence[str]) -> list[Hashable]:
            content = (line.removeprefix(margin) for line in (*before, *replacement, *after))
            return self._describe_excerpt((*block.opening, *content, *block.closing))

        try:
            return describe(lines[start:end]) == describe(fix.text.split("\n"))
        except UnreadableError:
            return False
