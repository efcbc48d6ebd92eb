"""Split reStructuredText into blocks.

docutils is not used here: it drops the content of Sphinx's directives, and is too slow to index every page with.
"""

from collections.abc import Callable, Iterator, Sequence

from engine.parsing.pages.blocks import (
    CODE_DIRECTIVES,
    DATA_DIRECTIVES,
    VERSION_DIRECTIVES,
    Block,
    get_directive_language,
    skip_directive_options,
)
from engine.patterns import compile_lazily

# The indentation, including list markers.
_MARGIN = r"[ ]*+(?:(?:[-*+]|(?:\d++|\#)[.)])[ ]++)*+"
DIRECTIVE = compile_lazily(
    rf"{_MARGIN}\.\.[ ]++(?:\|[^|]*+\|[ ]++)?(?P<name>[\w-]++(?::[\w-]++)*+)[ ]?::(?P<argument>[ ].*|$)"
)
# Explicit markup that is no directive, link target or footnote.
_COMMENT = compile_lazily(r"[ ]*+\.\.(?:$|[ ]++(?![_\[]))")
_INDENTATION = compile_lazily(_MARGIN)
_ADORNMENT = compile_lazily(r"([!-/:-@\[-`{-~])\1*+")
_TABLE_BORDER = compile_lazily(r"[ ]*+(?:\+[-=][-=+]++|=++(?:[ ]++=++)++)")
# A shorter underline must be as long as its title.
_MIN_UNDERLINE_LENGTH = 4


def _get_indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


class _RstSplitter:
    def __init__(self, lines: Sequence[str]) -> None:
        self._line_count = len(lines)
        # The blank lines at the end let each construct look ahead.
        self._lines = [*(line.expandtabs().rstrip() for line in lines), "", ""]
        # By underline character, and by whether there is an overline.
        self._levels: dict[tuple[str, bool], int] = {}
        self._index = 0

    def split(self) -> Iterator[Block]:
        while self._index < self._line_count:
            line = self._lines[self._index]
            if not line:
                self._index += 1
            elif directive := DIRECTIVE.match(line):
                yield from self._read_directive(directive["name"].lower(), directive["argument"])
            elif _COMMENT.match(line):
                yield self._read_comment()
            elif _TABLE_BORDER.fullmatch(line):
                yield from self._read_table()
            elif title := self._read_title():
                yield title
            else:
                yield from self._read_paragraph()

    def _find_line(self, start: int, predicate: Callable[[str], object]) -> int:
        return next(
            (index for index in range(start, self._line_count) if predicate(self._lines[index])), self._line_count
        )

    def _find_indented_end(self, index: int) -> int:
        """Return the end of the lines that are indented relative to the text of the line at `index`."""
        margin = _INDENTATION.match(self._lines[index])
        assert margin
        return self._find_line(index + 1, lambda line: line and _get_indentation(line) <= margin.end())

    def _create_code_block(self, start: int, language: str) -> Block:
        start = min(self._find_line(start, bool), self._index)
        return Block(start, self._index, "code", language, opening=("::", ""))

    def _read_title(self) -> Block | None:
        first, second, third = self._lines[self._index : self._index + 3]
        has_overline = bool(second and first == third and _ADORNMENT.fullmatch(first))
        title, underline = (second, third) if has_overline else (first, second)
        is_long_enough = len(underline) >= min(len(title), _MIN_UNDERLINE_LENGTH)
        if first.startswith(" ") or not is_long_enough or not _ADORNMENT.fullmatch(underline):
            return None
        start = self._index + has_overline
        self._index = start + 2
        level = self._levels.setdefault((underline[0], has_overline), len(self._levels) + 1)
        return Block(start, start + 1, "heading", heading_level=level, is_editable=False)

    def _read_comment(self) -> Block:
        start = self._index
        is_empty = self._lines[start].strip() == ".." and not self._lines[start + 1]
        self._index = start + 1 if is_empty else self._find_indented_end(start)
        return Block(start, self._index, "hidden")

    def _read_directive(self, name: str, argument: str) -> Iterator[Block]:
        start = self._index
        if name in CODE_DIRECTIVES:
            self._index = self._find_indented_end(start)
            content_start = skip_directive_options(self._lines, start + 1, self._index)
            yield Block(start, content_start, "paragraph", is_editable=False)
            yield self._create_code_block(content_start, get_directive_language(name, argument))
        elif name in DATA_DIRECTIVES or name in VERSION_DIRECTIVES:
            self._index = self._find_indented_end(start)
            yield Block(start, self._index, "hidden" if name in DATA_DIRECTIVES else "paragraph")
        else:
            yield from self._read_paragraph()

    def _read_table(self) -> Iterator[Block]:
        """Yield each row. The table ends at a border that a blank line follows."""
        border = self._lines[self._index]
        is_grid, first_column_end = border.endswith("+"), border.find("= ") + 1

        def is_row_end(line: str) -> bool:
            return not line or bool(_TABLE_BORDER.fullmatch(line) or (not is_grid and line[:first_column_end].strip()))

        while self._index < self._line_count:
            start, line = self._index, self._lines[self._index]
            if line and not _TABLE_BORDER.fullmatch(line):
                self._index = self._find_line(start + 1, is_row_end)
                yield Block(start, self._index, "paragraph", opening=(border,), closing=(border,))
                continue
            self._index += 1
            if (line or is_grid) and not self._lines[self._index]:
                return

    def _read_paragraph(self) -> Iterator[Block]:
        start = self._index
        end = self._index = self._find_line(start + 1, lambda line: not line or DIRECTIVE.match(line))
        if self._lines[start].lstrip().startswith(">>>"):
            yield Block(start, end, "code", "pycon", opening=("::", ""))
            return
        yield Block(start, end, "paragraph")
        if self._lines[end - 1].endswith("::") and not DIRECTIVE.match(self._lines[end - 1]):
            self._index = self._find_indented_end(end - 1)
            yield self._create_code_block(end, "")


def split_rst(lines: Sequence[str]) -> Iterator[Block]:
    return _RstSplitter(lines).split()
