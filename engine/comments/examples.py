"""Mask the code examples of a doc comment, whose text is neither a tag nor a statement about the function."""

import re
from collections.abc import Iterator

from engine.patterns import compile_lazily

# Replaces each non-blank character of an example. A reviewed file never contains it.
MASK = "\0"
NONBLANK_LINE = compile_lazily(r"^(?P<indent>[ \t]*+)(?P<content>\S.*)", re.MULTILINE)

# Every match of `_DELIMITED_EXAMPLE` has one of these, which are much faster to search for.
_DELIMITER_MARKERS = ("```", "~~~", "<pre", "<example", "code", "verbatim")
_DELIMITED_EXAMPLE = compile_lazily(
    r"(`{3,6}+|~{3,6}+)[`~]*+.*?(?:\1[`~]*+|\Z)|<(pre|example)\b.*?(?:</\2>|\Z)"
    r"|(?<![\w{])[@\\](code|verbatim)\b(?!:).*?(?:[@\\]end\3|\Z)",
    re.DOTALL,
)
_BLOCK_OPENER = compile_lazily(
    r"""
    (?P<doctest>>>>[ ])
    | (?P<tag>@example\b)
    | \.\.[ ](?:code|code-block|sourcecode|doctest|testcode)::
    | (?:Examples?|Usage):[ \t]*+$
    | (?!\.\.[ ]).*::[ \t]*+$
    """,
    re.VERBOSE,
)
_PRINTED_OUTPUT = compile_lazily(r"<BLANKLINE>|\bprint\(")
_INLINE_CODE = compile_lazily(
    r"`[^`\n]*+`|<(code|c)>(?:(?!<\1>).)*?</\1>"
    r"|\{@(?:code|snippet|literal)\s(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}",
    re.DOTALL,
)
_COMMENTED_OUT_CODE = compile_lazily(
    r"(?m)(?:[;{(]|[;{] ?\})[ \t]*+$"
    r"|^[^\w\n]*+(?:(?:if|for|while|return) ?\(|[\w.\[\] ]+ [:+-]?= |[\w.]++\(.*[),]$)"
)


def has_commented_out_code(text: str) -> bool:
    """Return whether a line of `text`, which is from an inline comment, is a statement and not prose."""
    return bool(_COMMENTED_OUT_CODE.search(text))


def get_indent_width(line: re.Match[str]) -> int:
    """Return the indentation of a `NONBLANK_LINE` match, in columns."""
    return len(line["indent"].expandtabs())


def _mask_text(text: str) -> str:
    return re.sub(r"\S", MASK, text)


def _is_inside_block(
    opener: re.Match[str], depth: int, content: str, *, follows_blank_line: bool, is_expected_output: bool
) -> bool:
    """Return whether a line, indented by `depth` columns relative to `opener`, continues its block."""
    if opener["doctest"]:
        return depth >= 0 and not follows_blank_line and (is_expected_output or not re.match(r":\w|@\w", content))
    if opener["tag"]:
        return depth > 1 or not re.match(r"@\w", content)
    return depth > 0


def _find_block_lines(text: str) -> Iterator[tuple[int, int]]:
    """Yield the range of each line of an example that has no closing delimiter."""
    opener, opener_indent, previous_end = None, 0, 0
    # After `<BLANKLINE>` or `print(`, a line that looks like a tag is a doctest's output.
    is_expected_output = False
    for line in NONBLANK_LINE.finditer(text):
        indent, follows_blank_line = get_indent_width(line), line.start() > previous_end + 1
        previous_end = line.end()
        if opener and _is_inside_block(
            opener,
            indent - opener_indent,
            line["content"],
            follows_blank_line=follows_blank_line,
            is_expected_output=is_expected_output,
        ):
            is_expected_output |= bool(_PRINTED_OUTPUT.search(line["content"]))
            yield line.span()
        elif opener := _BLOCK_OPENER.match(line["content"]):
            opener_indent, is_expected_output = indent, bool(_PRINTED_OUTPUT.search(line["content"]))
            if opener["doctest"] or opener["tag"]:
                yield line.start("content") + len(opener["tag"] or ""), line.end()


def mask_examples(text: str) -> str:
    """Replace the non-blank characters of each example with `MASK`, preserving offsets and indentation."""
    if any(marker in text for marker in _DELIMITER_MARKERS):
        text = _DELIMITED_EXAMPLE.sub(lambda match: _mask_text(match[0]), text)
    pieces, offset = [], 0
    for start, end in _find_block_lines(text):
        pieces += [text[offset:start], _mask_text(text[start:end])]
        offset = end
    return "".join([*pieces, text[offset:]])


def mask_quoted_tags(text: str) -> str:
    """Mask each span of inline code that contains tag syntax."""
    return _INLINE_CODE.sub(
        lambda match: _mask_text(match[0]) if re.search(r"[@\\:<](?:param|return|throw|arg)", match[0]) else match[0],
        text,
    )
