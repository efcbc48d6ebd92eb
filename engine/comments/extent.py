"""Decide which lines of a doc comment belong to a tag, and whether that is certain."""

from engine.comments.examples import NONBLANK_LINE, get_indent_width
from engine.patterns import compile_lazily

BLOCK_TAG_NAMES = (
    r"returns?|retval|note|todo|see|since|author|brief|rtype|raises?|throws?|exception|warning|deprecated"
    r"|description|example|t?params?|pre|post|locks?|locality|remarks?|details"
)
# Doxygen's inline commands and Sphinx's roles can start a line without starting a tag.
_TAG_LINE = compile_lazily(r"[@\\](?!(?:[pacbe]|em|ref|link) )[\w{}]|:\w++(?: |:(?!`|\w++:`))")
_KNOWN_TAG = compile_lazily(rf"(?<!\S)[@\\](?:{BLOCK_TAG_NAMES})\b")
_SENTENCE_END = compile_lazily(r"[.!?][)\"'`]?\Z")


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text.rstrip()[-2:]))


def find_extent(text: str, head_end: int, limit: int, indent: int) -> tuple[int, bool]:
    """Return the end offset of a tag's description, and whether the ownership of every line is certain.

    The description starts at `head_end` and ends no later than `limit`. `indent` is that of the tag's first line.
    """
    first_line = text[head_end:limit].partition("\n")[0]
    if next_tag := _KNOWN_TAG.search(first_line):
        return head_end + len(first_line[: next_tag.start()].rstrip()), False
    end, is_certain = head_end + len(first_line.rstrip()), True
    for line in NONBLANK_LINE.finditer(text, head_end + len(first_line), limit):
        content, depth = line["content"].rstrip(), get_indent_width(line) - indent
        if _TAG_LINE.match(content):
            # An indented `@name` can be an annotation or a reference inside the description.
            return end, is_certain and (depth < 2 or bool(_KNOWN_TAG.match(content)))
        if depth <= 0 and text.count("\n", end, line.start()) > 1:
            break
        if depth <= 0:
            is_certain &= content[0].islower() and not ends_sentence(text[max(head_end, end - 2) : end])
        is_certain &= not _KNOWN_TAG.search(content)
        end = line.start("content") + len(content)
    return end, is_certain


def is_followed_by_paragraph(text: str, end: int) -> bool:
    """Return whether the first line after offset `end` is prose rather than a tag."""
    line = NONBLANK_LINE.search(text, end)
    return line is not None and not _TAG_LINE.match(line["content"])
