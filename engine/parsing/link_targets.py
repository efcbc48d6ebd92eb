"""Find the URLs, link targets and anchors in documentation. They name resources, never code."""

import re
from collections.abc import Iterator

from engine.patterns import compile_lazily

# Up to the punctuation that ends the sentence.
_URL_TAIL = r"(?:[^\s<>\"'`()\[\].,;:!?]++|[.,;:!?]++(?=[\w/#])|\([\w,]*+\))*+"
_URL = compile_lazily(
    r"(?<![\w.-])(?:[A-Za-z][\w+]{0,20}+://|mailto:|www\.|localhost[:/]"
    rf"|(?:[a-z\d-]{{1,63}}+\.){{1,6}}[a-z]{{2,3}}+(?::\d++)?/){_URL_TAIL}"
)
_TARGET_ROLE = r"(?:doc|ref|numref|download|file|term)"
# In each alternative, the only group is the target.
_COMMON_TARGETS = rf"""
    \b(?:href|src|srcset|poster|to|id)=("[^"\n]*+"|'[^'\n]*+')
    | <a[ ]name=("[^"\n]*+")
    | [:{{]{_TARGET_ROLE}[:}}]`(?:[^`<]{{0,300}}+<)?([^`<>]{{1,300}}+)>?`
    | <([^`<>]{{1,300}}+)>`_
    | `([^`<>\n]{{1,300}}+)`_(?![^\W_])
    | ^[ \t]*+\.\.[ ]_([^:\n]*+:.*)
    | ^[ \t]*+(?:\.\.[ ](?:\|[^|\n]*+\|[ ])?|[`:]{{3,}}+\{{)(?:image|figure|include|literalinclude)(?:::|\}})(.*)
    | ^[ \t]++:(?:target|name|file):(.*)
"""
_PAGE_TARGET = compile_lazily(
    _COMMON_TARGETS
    + r"""
    | \]\([ ]*+(<[^<>\n]*+>|(?:[^()\s]++|\([^()\s]*+\))*+)
    | \]\[([^\[\].\n]++)\]
    | ^[ ]{0,3}(\[(?!\^)[^\[\]\n]++\]:[ \t]*+\S*+)
    | \{[ :]*+(\#[\w.-]++)[ ]*+\}
    | ^(\([\w.-]++\)=)$
    """,
    re.MULTILINE | re.VERBOSE,
)
# In a comment, the target of a Markdown link may be a symbol, as in rustdoc. Only a path or an anchor counts.
_COMMENT_TARGET = compile_lazily(
    _COMMON_TARGETS + r"| \](?:\(|:[ ])((?=[^()\s]{0,300}(?:[/\#]|\.html|\.md))[^()\s]++)", re.MULTILINE | re.VERBOSE
)
# A path with a directory and a file extension, or one that starts with a dot or a slash; or a document's name.
FILE_PATH = compile_lazily(
    r"(?<![\w./~<*-])(?:(?:\.{0,2}|~)/[\w./-]++|[\w.-]++/(?:[\w.-]++/)*+[\w-]++(?:\.[a-z\d]{1,4}+)++(?![\w(])"
    r"|[\w-]++\.(?:mdx?|rst|html|png|svg)\b(?!\())"
)


def find_urls(text: str) -> Iterator[tuple[int, int]]:
    """Yield the range of each URL in `text`, with or without a scheme."""
    if "/" in text or "www." in text or "mailto:" in text:
        yield from (match.span() for match in _URL.finditer(text))


def find_link_targets(text: str, *, is_page: bool) -> Iterator[tuple[int, int]]:
    """Yield the range of each URL, link target, anchor and included path in `text`. Ranges may overlap."""
    yield from find_urls(text)
    for match in (_PAGE_TARGET if is_page else _COMMENT_TARGET).finditer(text):
        yield match.span(match.lastindex or 0)


def list_targets_and_paths(text: str) -> list[str]:
    """Return the URLs, link targets, anchors and file paths in `text`, which is from a page."""
    return [*(text[start:end] for start, end in find_link_targets(text, is_page=True)), *FILE_PATH.findall(text)]
