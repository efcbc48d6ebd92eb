"""Read the parameter, return and exception entries of a doc comment, in every style."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from engine.comments.examples import NONBLANK_LINE, get_indent_width, mask_examples, mask_quoted_tags
from engine.comments.extent import BLOCK_TAG_NAMES, find_extent
from engine.comments.prose import mask_comment_markers
from engine.patterns import compile_lazily
from engine.text.tokenization import STOP_WORDS
from engine.types.symbol import Doc

# "type" is a field that only states a parameter's type, such as Sphinx's `:type name:`.
TagKind = Literal["param", "return", "throws", "type", "yield"]

# reStructuredText and Markdown escape underscores and asterisks; a non-raw docstring doubles the backslash.
_WORD = r"(?:[\w$]|\\{1,2}_)++"
_WRITTEN_NAME = compile_lazily(rf"{_WORD}(?:(?:\[\])?[.:]++{_WORD})*+")
_NAME = rf"(?:\\{{0,2}}\*){{0,2}}&?(?:\.\.\.)?{_WORD}(?:(?:\[\])?\.{_WORD})*+"
# After a space, a word such as "in" starts the description: `@param size, in bytes`.
_NAMES = rf"(?P<names>{_NAME}(?:,(?: (?!(?:{'|'.join(sorted(STOP_WORDS))}) ))?{_NAME})*+)"
_SPACED_NAMES = rf"(?P<names>{_NAME}(?:`{{0,2}}, ?`{{0,2}}{_NAME})*+)"
_TYPE = r"\{(?!@)(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"
_SEPARATOR = r"(?:[ \t]*+(?:-++|:)(?=\s))?\s*+"
_DIRECTION = r"(?:\s*+\[(?i:in|out|inout|in ?[,/] ?out|out ?, ?in)\])?"
# Each pattern has a faster one that finds a part of every match.
_INLINE_PATTERNS: tuple[tuple[TagKind, str, str], ...] = (
    (
        "param",
        r"[@\\](?:param|arg)",
        rf"(?<!\S)(?:[@\\](?:param|argument)\b|@arg(?= \{{)){_DIRECTION}\s*+(?:{_TYPE}\s*+)?(?:\[|`)?{_NAMES}"
        rf"(?:\s*+=[^\]\n]{{0,200}}+\]++|\]|`)?(?:[ \t]++{_TYPE})?{_SEPARATOR}",
    ),
    ("return", r"[@\\]return", rf"(?<!\S)[@\\]returns?\b(?:\s*+{_TYPE})?{_SEPARATOR}"),
    (
        "throws",
        r"[@\\][ter]",
        rf"(?<!\S)[@\\](?:throws?|exception|raises?)\s++\{{?(?P<names>[\w.:]*\w)\}}?{_SEPARATOR}",
    ),
    (
        "param",
        r":[pak]",
        r"^[ \t]*+:(?:param|parameter|arg|argument|key|keyword|kwarg)[ \t]++(?=[^:\n]{0,200}+:)"
        rf"(?:[^:\n]*[ \t])??{_SPACED_NAMES}[ \t]*+:\s*+",
    ),
    ("type", r"[:@][tk]", rf"^[ \t]*+[:@](?:type|kwtype)[ \t]++(?P<names>{_NAME})[ \t]*+:\s*+"),
    ("yield", r"[@:]yield", rf"(?<!\S)@yields?\b(?:\s*+{_TYPE})?{_SEPARATOR}|^[ \t]*+:yields?(?: [^:\n]++)?:\s*+"),
    ("return", ":return", r"^[ \t]*+:returns?:\s*+"),
    ("throws", ":raise", r"^[ \t]*+:raises?:?[ \t]++(?:exc:|:\w++:)?`?~?(?P<names>[\w.]*\w)`?:?\s*+"),
    ("param", "<param", r"<param\s++name\s*+=\s*+[\"']@?(?P<names>\w++)[\"']\s*+/?>\s*+"),
    ("return", "<returns", r"<returns>\s*+"),
    ("throws", "<exception", r"<exception\s++cref\s*+=\s*+[\"'](?:\w:)?(?P<names>[\w.]++)[\"']\s*+>\s*+"),
    # Kernel-doc, whose names look like tags. `@TODO:` is a note.
    (
        "param",
        r"@[\w.]++:",
        rf"^[ \t]*+@(?!(?i:{BLOCK_TAG_NAMES})\b|[A-Z]{{4,}}:)(?P<names>\w++(?:\.\w++)*+):(?=\s)\s*+",
    ),
)
_INLINE_TAGS = [
    (kind, compile_lazily(prefilter), compile_lazily(pattern, re.MULTILINE))
    for kind, prefilter, pattern in _INLINE_PATTERNS
]
_CLOSING_ELEMENT = compile_lazily(r"</(?:param|returns|exception)>")
_HEADING = compile_lazily(
    r"^(?P<indent>[ \t]*+)(?P<hash>#++ )?(?P<title>[A-Z][a-z]++(?: [A-Za-z]++)?)"
    r"(?(hash):?|(?::|[ \t]*+\n[ \t]*+(?P<rule>-{3,}+)))[ \t]*+\n(?:[ \t]*+\n)?",
    re.MULTILINE,
)
_SECTIONS: dict[str, TagKind] = {
    **{
        f"{qualifier} {noun}".lstrip(): "param"
        for qualifier in ("", "input", "output", "keyword", "other", "optional", "required", "named", "positional")
        for noun in ("args", "arguments", "parameters", "params", "kwargs")
    },
    **dict.fromkeys(("returns", "return", "returned value"), "return"),
    "raises": "throws",
    **dict.fromkeys(("yields", "yield"), "yield"),
}
_NUMPY_ENTRY = compile_lazily(rf"{_SPACED_NAMES}(?:[ \t]*+:[^\n]*+|[ \t]*+)(?:\n\s*+|\Z)")
_LISTED_ENTRY = compile_lazily(
    rf"(?:[-*+] ++)?`{{0,2}}{_SPACED_NAMES}`{{0,2}}(?: ?\([^\n]{{0,300}}?\))?(?:[ \t]*+:|[ \t]++-++)(?:\s++|\Z)"
)
_RETURN_ENTRY = compile_lazily(r"(?:[\w.]++(?:\[[^\n]*\])?: )?")
_FIRST_LINE = compile_lazily(r".*+\s*+")
_BULLET = compile_lazily(r"[-*+] ")
_MAX_INDENT = 200


@dataclass(frozen=True, slots=True)
class Tag:
    kind: TagKind
    # Each name, unescaped, with its offset. These and the other numbers are offsets into the comment.
    names: tuple[tuple[str, int], ...]
    start: int
    description_start: int
    description_end: int
    end: int
    # The heading above a Google, NumPy or rustdoc entry, with its indentation; empty for an inline tag.
    heading: str = ""
    # The range from that heading to the end of its last entry.
    section: tuple[int, int] = (0, 0)
    # False where the range may include another owner's text, or omit part of the tag's own.
    has_certain_extent: bool = True


def opens_with_heading(text: str) -> bool:
    """Return whether `text` starts with a heading ("Args:", "# Safety"), not a phrase ("Shorthand for:")."""
    if (match := _HEADING.match(text)) is None:
        return False
    *before, last = match["title"].lower().split()
    return bool(match["hash"] or match["rule"] or not before or last in _SECTIONS)


def _parse_names(head: re.Match[str]) -> tuple[tuple[str, int], ...]:
    if "names" not in head.re.groupindex:
        return ()
    return tuple(
        (name[0].replace("\\", ""), name.start()) for name in _WRITTEN_NAME.finditer(head.string, *head.span("names"))
    )


def _get_line_prefix(text: str, offset: int) -> str:
    return text[max(0, offset - _MAX_INDENT) : offset].rpartition("\n")[2].expandtabs()


def _parse_inline_tag(kind: TagKind, head: re.Match[str], limit: int) -> Tag:
    text = head.string
    start, head_end = head.end() - len(head[0].lstrip()), head.start() + len(head[0].rstrip())
    limit, is_element = max(limit, head_end), text[start] == "<"
    if is_element and text.endswith("/>", start, head_end):
        return Tag(kind, _parse_names(head), start, head_end, head_end, head_end)
    if is_element and (closing := _CLOSING_ELEMENT.search(text, head_end, limit)):
        description_end = head_end + len(text[head_end : closing.start()].rstrip())
        return Tag(kind, _parse_names(head), start, min(head.end(), description_end), description_end, closing.end())
    end, is_certain = find_extent(text, head_end, limit, len(_get_line_prefix(text, start)))
    # A name on the line after its tag can be the first word of unrelated prose.
    is_certain &= not is_element and "\n" not in text[start:head_end]
    return Tag(kind, _parse_names(head), start, min(head.end(), end), end, end, has_certain_extent=is_certain)


def _parse_inline_tags(text: str) -> list[Tag]:
    heads = sorted(
        (
            (kind, head)
            for kind, prefilter, pattern in _INLINE_TAGS
            if prefilter.search(text)
            for head in pattern.finditer(text)
        ),
        key=lambda pair: pair[1].start(),
    )
    limits = [*(head.start() for _, head in heads[1:]), len(text)]
    parsed = [_parse_inline_tag(kind, head, limit) for (kind, head), limit in zip(heads, limits, strict=False)]
    prefixes = [_get_line_prefix(text, tag.start) for tag in parsed]
    margin = min((len(prefix) for prefix in prefixes if not prefix.strip()), default=0)
    is_multiline = "\n" in text.strip()
    for index, (tag, prefix) in enumerate(zip(parsed, prefixes, strict=True)):
        is_property = any("." in name for name, _ in tag.names)
        is_nested = len(prefix) > margin + 1 and not is_property and tag.start > len(prefix)
        # A tag in mid-line, or indented below the others, can be part of the preceding text.
        if is_multiline and text[tag.start] != "<" and (prefix.strip() or is_nested):
            for affected in range(max(0, index - 1), index + 1):
                parsed[affected] = replace(parsed[affected], has_certain_extent=False)
    return parsed


def _find_section_lines(text: str, heading: re.Match[str]) -> list[re.Match[str]]:
    """Return the non-blank lines under `heading`, including the headings nested inside an entry."""
    lines: list[re.Match[str]] = []
    for line in NONBLANK_LINE.finditer(text, heading.end()):
        first_line = lines[0] if lines else line
        depth = get_indent_width(line) - get_indent_width(first_line)
        is_flush = get_indent_width(first_line) <= get_indent_width(heading)
        if depth < 0:
            break
        if depth == 0 and (other := _HEADING.match(text, line.start())):
            if other["rule"] or (not heading["rule"] and (is_flush or other["title"].lower() in _SECTIONS)):
                break
        follows_blank_line = bool(lines) and line.start() > lines[-1].end() + 1
        is_next_bullet = _BULLET.match(first_line["content"]) and _BULLET.match(line["content"])
        if depth == 0 and follows_blank_line and is_flush and not heading["rule"] and not is_next_bullet:
            break
        lines.append(line)
    return lines


def _parse_section(heading: re.Match[str], kind: TagKind, lines: list[re.Match[str]]) -> Iterator[Tag]:
    text, indent = heading.string, get_indent_width(lines[0])
    if kind in ("return", "yield"):
        pattern = _FIRST_LINE if heading["rule"] else _RETURN_ENTRY
    else:
        pattern = _NUMPY_ENTRY if heading["rule"] else _LISTED_ENTRY
    section = heading.start(), lines[-1].start() + len(lines[-1][0].rstrip())
    starts = [line.start("content") for line in lines if get_indent_width(line) == indent]
    for start, limit in pairwise([*starts, section[1]]):
        end = start + len(text[start:limit].rstrip())
        if head := pattern.match(text, start, end):
            # An unindented line that is no entry can be the rest of this one.
            is_separate = text.count("\n", end, limit) > 1 and (heading["rule"] or _HEADING.match(text, limit - indent))
            is_certain = limit == section[1] or bool(is_separate or pattern.match(text, limit, section[1]))
            following = NONBLANK_LINE.search(text, end) if limit == section[1] else None
            if following and text.count("\n", end, following.start()) == 1 and following["content"][0].islower():
                is_certain = False
            yield Tag(kind, _parse_names(head), start, head.end(), end, end, heading[0], section, is_certain)
        if kind in ("return", "yield"):
            break


def _parse_sections(text: str) -> Iterator[Tag]:
    parsed_end = 0
    for heading in _HEADING.finditer(text):
        kind = _SECTIONS.get(heading["title"].lower())
        if kind and heading.start() >= parsed_end and (lines := _find_section_lines(text, heading)):
            parsed_end = lines[-1].end()
            yield from _parse_section(heading, kind, lines)


@lru_cache(maxsize=4096)
def parse_fields(doc: Doc) -> tuple[Tag, ...]:
    """Return the tags of `doc` with its type and yield fields, in order and without overlap."""
    if not re.search(r"[@\\:<#]|---", doc.raw):
        return ()
    text = mask_quoted_tags(mask_examples(mask_comment_markers(doc)))
    # In a docstring, `@word:` is one of Epydoc's fields, and not kernel-doc's parameter.
    is_docstring = not doc.raw.lstrip().startswith("/")
    fields: list[Tag] = []
    for tag in sorted([*_parse_inline_tags(text), *_parse_sections(text)], key=lambda tag: tag.start):
        if is_docstring and tag.names and tag.names[0][1] == tag.start + 1 and text[tag.start] == "@":
            continue
        if not fields or tag.start >= fields[-1].end:
            fields.append(tag)
        elif tag.end > fields[-1].end:
            fields[-1] = replace(fields[-1], has_certain_extent=False)
    return tuple(fields)


@lru_cache(maxsize=4096)
def parse_tags(doc: Doc) -> tuple[Tag, ...]:
    return tuple(tag for tag in parse_fields(doc) if tag.kind not in ("type", "yield"))


def get_tag_description(doc: Doc, tag: Tag) -> str:
    return " ".join(mask_comment_markers(doc)[tag.description_start : tag.description_end].split())


def find_name_end(doc: Doc, start: int, name: str) -> int:
    """Return the end offset of `name`, which is written at `start`, possibly with escapes."""
    end = start
    for _ in name:
        while doc.raw[end] == "\\":
            end += 1
        end += 1
    return end
