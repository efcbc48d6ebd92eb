"""Split a documentation page (Markdown, MDX or reStructuredText) into blocks, each a symbol of kind `page`."""

import re
from collections.abc import Iterator

from engine.parsing.pages.blocks import Block
from engine.parsing.pages.formats import detect_page_format, is_mdx_path
from engine.parsing.pages.history import HISTORY_PAGE_REASON, HISTORY_SECTION_REASON, is_historical_title
from engine.parsing.pages.markdown import split_markdown
from engine.parsing.pages.markdown_syntax import FRONT_MATTER
from engine.parsing.pages.rst import split_rst
from engine.patterns import compile_lazily
from engine.types.finding import SkippedFile
from engine.types.parsed_file import ParsedFile
from engine.types.source import Source
from engine.types.symbol import Doc, PageBlock
from engine.types.traits import LanguageTraits

PAGE_TRAITS = {"markdown": LanguageTraits(doc_tool="markdown"), "rst": LanguageTraits(doc_tool="sphinx")}
_MAX_TITLE_LENGTH = 200
_IGNORE_DIRECTIVE = compile_lazily(r"docverb:\s*ignore\b(?:\[([^\]\n]*)\])?")
_FRONT_MATTER_TITLE = compile_lazily(r"(?m)^title[ ]*+[:=](.*)")


def parse_ignored_rules(text: str) -> tuple[str, ...]:
    """Return the rules that a `docverb: ignore` directive in `text` names, or "*"; nothing without a directive."""
    directive = _IGNORE_DIRECTIVE.search(text)
    return tuple(re.findall(r"[\w*-]+", directive[1] or "*")) if directive else ()


def split_page(source: Source) -> Iterator[Block]:
    if detect_page_format(source.path) == "rst":
        return split_rst(source.lines)
    return split_markdown(source.lines, is_mdx=is_mdx_path(source.path))


def _has_historical_front_matter(source: Source) -> bool:
    front_matter = FRONT_MATTER.match("\n".join(source.lines))
    title = front_matter and _FRONT_MATTER_TITLE.search(front_matter[0])
    return bool(title and is_historical_title(title[1][:_MAX_TITLE_LENGTH]))


def parse_page(source: Source, page_format: str) -> ParsedFile:
    """Return the blocks of the page in `source`. The sections about past versions are its `unread_parts`."""
    if page_format == "markdown" and _has_historical_front_matter(source):
        return ParsedFile(source, (), unread_parts=[SkippedFile(source.path, HISTORY_PAGE_REASON)])
    symbols: list[PageBlock] = []
    # The last line of each run of sections about past versions, by its first line.
    history_ends: dict[int, int] = {}
    history_start = history_level = 0
    headings: list[tuple[int, str]] = []
    ignored_rules: tuple[str, ...] = ()
    for block in split_page(source):
        text = "\n".join(source.lines[block.start : block.end]).rstrip()
        line, end_line = block.start + 1, block.start + 1 + text.count("\n")
        if (level := block.heading_level) and (not history_level or level <= history_level):
            title = text.strip("# ")[:_MAX_TITLE_LENGTH]
            headings = [*(heading for heading in headings if heading[0] < level), (level, title)]
            history_start = history_start if history_level else line
            history_level = level if is_historical_title(title) else 0
        if history_level:
            history_ends[history_start] = end_line
        elif block.construct != "code" and _IGNORE_DIRECTIVE.search(text):
            # A directive applies to its own block and to the next one.
            ignored_rules = parse_ignored_rules(text)
            continue
        elif text and block.construct != "hidden":
            symbols.append(
                PageBlock(
                    path=source.path,
                    language=page_format,
                    traits=PAGE_TRAITS[page_format],
                    name="",
                    scope=(),
                    line=line,
                    start_line=line,
                    end_line=end_line,
                    doc=Doc(line, text, is_markup=True),
                    ignored_rules=ignored_rules,
                    construct=block.construct,
                    code_language=block.code_language,
                    headings=tuple(title for _, title in headings),
                )
            )
        ignored_rules = ()
    unread_parts = [SkippedFile(source.path, HISTORY_SECTION_REASON, lines) for lines in history_ends.items()]
    return ParsedFile(source, (), symbols, unread_parts=unread_parts)
