"""Split a documentation page (Markdown, MDX or reStructuredText) into blocks, each a symbol of kind `page`."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from posixpath import splitext
from typing import TYPE_CHECKING

from engine.patterns import compile_lazily
from engine.types.source import Source
from engine.types.symbol import Doc, PageBlock
from engine.types.traits import LanguageTraits

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

PAGE_TRAITS = {"markdown": LanguageTraits(doc_tool="markdown"), "rst": LanguageTraits(doc_tool="sphinx")}
_FORMATS_BY_SUFFIX = {".md": "markdown", ".markdown": "markdown", ".mdx": "markdown", ".rst": "rst"}
_HISTORY_WORDS = (
    r"change[-_ ]?logs?|changes|changesets?|history|news(?:[-_]?fragments)?|releases?(?:[-_ ]?notes?)?|rel[-_]?notes?"
    r"|whats?'?s?[-_ ]?new|migrat(?:e|ing|ions?)|upgrad(?:e|es|ing)|porting|deprecat(?:ed|ions?)|breaking"
)
_ARCHIVE_DIRECTORIES = r"blog|_?posts|rfcs?|adrs?|proposals?|proposed|archived?|versioned_docs|v?\d+\.(?:\d+|x)[\w.-]*"
_HISTORICAL_PATH = compile_lazily(
    rf"(?:^|[/_. -])(?:{_HISTORY_WORDS})(?:$|[/_. \d-])|(?:^|/)(?:{_ARCHIVE_DIRECTORIES})(?:/|\.\w+$)"
    # The manual of an older major version, or the guide from one version to the next.
    r"|(?:^|/)[\w-]+-\d+\.x/|(?:^|[/_-])\d+-?to-?\d+[/.-]"
    # A log of decisions, or a plan.
    r"|(?:^|/)(?:decisions|(?:project[-_])?plan)\.\w+$"
    # An enhancement proposal or a dated review.
    r"|(?:^|/)(?:[a-z]{1,2}ep|rfc|adr)[-_]?\d+[^/]*$|review[^/]*(?:19|20)\d\d[^/]*$",
    re.IGNORECASE,
)
_HISTORICAL_HEADING = compile_lazily(rf"\b(?:{_HISTORY_WORDS})\b|^\W*(?:version |v)?\d+\.\d+", re.IGNORECASE)
_IGNORE_DIRECTIVE = compile_lazily(r"docverb:\s*ignore\b(?:\[([^\]\n]*)\])?")
_RST_UNDERLINE = compile_lazily(r"([=\-~^\"'`#*+.:_])\1{2,}\s*")
_RST_CODE_DIRECTIVE = compile_lazily(
    r"\s*\.\. (?:(?:code(?:-block)?|sourcecode)::\s*(?P<language>\S*)|(?:doctest|testcode)::)"
)

# The 0-based half-open line range, the construct, the language of a code block, and the level of a heading.
_Block = tuple[int, int, str, str, int]


def detect_page_format(path: str) -> str | None:
    """Return "markdown" or "rst" by the suffix of `path`, or None if it is not a documentation page."""
    return _FORMATS_BY_SUFFIX.get(splitext(path)[1].lower())


def is_historical_path(path: str) -> bool:
    """Return whether the page at `path` describes past versions, as a changelog or a migration guide does."""
    return bool(_HISTORICAL_PATH.search(path))


@cache
def _create_markdown_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Only the block structure is needed.
    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join", "reference"])


def _split_markdown(lines: Sequence[str]) -> Iterator[_Block]:
    # markdown-it also ends a line at a bare carriage return, which git does not.
    for token in _create_markdown_parser().parse("\n".join(lines).replace("\r", " ")):
        if token.map is None:
            continue
        start, end = token.map
        if token.type == "fence":
            line_count = len(token.content.removesuffix("\n").split("\n")) if token.content else 0
            language = re.match(r"\W*([\w+#-]*)", token.info)
            yield start + 1, start + 1 + line_count, "code", language[1].lower() if language else "", 0
        elif token.type == "code_block":
            yield start, end, "code", "", 0
        elif token.type == "heading_open":
            yield start, start + 1, "heading", "", int(token.tag[1])
        elif token.type in ("paragraph_open", "tr_open", "html_block"):
            yield start, end, "paragraph", "", 0


def _get_indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def _split_rst(lines: Sequence[str]) -> Iterator[_Block]:
    heading_levels: dict[str, int] = {}
    index = 0
    while index < len(lines):
        if not lines[index].strip():
            index += 1
            continue
        start = index
        while index < len(lines) and lines[index].strip():
            index += 1
        last_line, directive = lines[index - 1], _RST_CODE_DIRECTIVE.match(lines[start])
        if index - start > 1 and _RST_UNDERLINE.fullmatch(last_line):
            level = heading_levels.setdefault(last_line[0], len(heading_levels) + 1)
            yield index - 2, index - 1, "heading", "", level
        elif lines[start].lstrip().startswith(">>>"):
            yield start, index, "code", "pycon", 0
        else:
            yield start, index, "paragraph", "", 0
        if directive or (last_line.rstrip().endswith("::") and not last_line.lstrip().startswith("..")):
            code_start, indentation = index, _get_indentation(lines[start] if directive else last_line)
            while index < len(lines) and (not lines[index].strip() or _get_indentation(lines[index]) > indentation):
                index += 1
            yield code_start + 1, index, "code", (directive and directive["language"]) or "", 0


def extract_page_blocks(source: Source, page_format: str) -> list[PageBlock]:
    """Return the blocks of the page in `source`, without the sections whose heading marks them as history."""
    lines = source.lines
    blocks: list[PageBlock] = []
    headings: list[tuple[int, str]] = []
    ignored_rules: tuple[str, ...] = ()
    split_page = _split_markdown if page_format == "markdown" else _split_rst
    for start, end, construct, code_language, level in split_page(lines):
        text = "\n".join(lines[start:end]).rstrip()
        if construct == "heading":
            headings = [*(heading for heading in headings if heading[0] < level), (level, text.strip("# ")[:200])]
        if construct != "code" and (directive := _IGNORE_DIRECTIVE.search(text)):
            # A directive applies to its own block and to the next one.
            ignored_rules = tuple(re.findall(r"[\w*-]+", directive[1] or "*"))
            continue
        if text and not any(_HISTORICAL_HEADING.search(title) for _, title in headings):
            blocks.append(
                PageBlock(
                    path=source.path,
                    language=page_format,
                    traits=PAGE_TRAITS[page_format],
                    name="",
                    scope=(),
                    line=start + 1,
                    start_line=start + 1,
                    end_line=start + 1 + text.count("\n"),
                    doc=Doc(start + 1, text, is_markup=True),
                    ignored_rules=ignored_rules,
                    construct=construct,
                    code_language=code_language,
                    headings=tuple(title for _, title in headings),
                )
            )
        ignored_rules = ()
    return blocks
