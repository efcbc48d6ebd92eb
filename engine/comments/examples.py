"""Find the code examples of a doc comment or a page, whose text is neither a tag nor a statement."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from engine.comments.prose import mask_comment_markers
from engine.patterns import compile_lazily
from engine.types.symbol import PageBlock, Symbol

# Replaces each non-blank character of an example. A reviewed file never contains it.
MASK = "\0"
NONBLANK_LINE = compile_lazily(r"^(?P<indent>[ \t]*+)(?P<content>\S.*)", re.MULTILINE)

# Every match of `_DELIMITED_EXAMPLE` has one of these, which are much faster to search for.
_DELIMITER_MARKERS = ("```", "~~~", "<pre", "<example", "code", "verbatim")
_DELIMITED_EXAMPLE = compile_lazily(
    r"""
    (?: (?P<fence>`{3,6}+|~{3,6}+)[`~]*+
      | <(?P<element>pre|example|(?<!\w[ ]<)code(?=[^<>]*+>[ \t]*+\n))\b(?:[^<>]*+>)?
      | (?<![\w{])[@\\](?P<command>code|verbatim)\b(?!:) )
    (?P<info>(?(fence)[^\n`~]*+|(?:\{\.?[\w+\#]*+\})?))
    (?P<code>.*?)
    (?: (?P=fence)[`~]*+ | </(?P=element)> | [@\\]end(?P=command) | \Z )
    """,
    re.DOTALL | re.VERBOSE,
)
_BLOCK_OPENER = compile_lazily(
    r"""
    (?P<doctest>(?=>>>[ ]))
    | (?P<tag>@example\b)
    | \.\.[ ](?:code|code-block|sourcecode|doctest|testcode)::(?P<info>.*)
    | (?:Examples?|Usage):[ \t]*+$
    | (?!\.\.[ ]).*::[ \t]*+$
    """,
    re.VERBOSE,
)
# In a Go comment, a tab follows the marker of each line of code.
_TAB_INDENTED_LINES = compile_lazily(r"(?m)(?:^\t*+ ++\t[^\n]*+\n?(?:[ \t]*+\n)*+)++")
_PROMPT = compile_lazily(r"(?m)^[ \t]*+(?:>>>|In \[\d+\]:) ")
_SESSION_LINE = compile_lazily(r"(?m)^(?:[ \t]*+(?:>>>|\.\.\.:?|In \[\d+\]:)(?P<code> .*)|.+)")
_MARKUP = compile_lazily(
    r"\{@code\b|</?(?:code|b|i|em|strong|tt)>|<!\[CDATA\[|\]\]>|<caption>[^<]*+</caption>"
    r"|(?P<entity>&(?:lt|gt|amp|quot|#\d\d);)"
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


class Example(NamedTuple):
    # The offset of `code` in the documentation.
    start: int
    # Spaces replace its markup, prompts and output, so that no character moves.
    code: str
    # The declared label in lower case, or else the comment's language. Empty for a page's block without a label.
    language: str
    # The markup does not say that the block is code, so it may be a template, a command or output.
    may_be_text: bool = False


class _Block(NamedTuple):
    # The range that is masked, which includes any delimiters.
    span: tuple[int, int]
    code_span: tuple[int, int]
    # The text after the opening delimiter, which starts with the language.
    info: str = ""
    may_be_text: bool = False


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
    if opener["doctest"] is not None:
        return depth >= 0 and not follows_blank_line and (is_expected_output or not re.match(r":\w|@\w", content))
    if opener["tag"]:
        return depth > 1 or not re.match(r"@\w", content)
    return depth > 0


def _find_delimited_blocks(text: str) -> Iterator[_Block]:
    if not any(marker in text for marker in _DELIMITER_MARKERS):
        return
    for match in _DELIMITED_EXAMPLE.finditer(text):
        if match["element"] == "example":
            # The element also has prose.
            yield _Block(match.span(), (match.start(), match.start()))
            inner_matches = _DELIMITED_EXAMPLE.finditer(text, *match.span("code"))
            yield from (_Block(inner.span(), inner.span("code")) for inner in inner_matches)
        else:
            yield _Block(match.span(), match.span("code"), match["info"], match["command"] == "verbatim")


def _find_indented_blocks(text: str) -> list[_Block]:
    """Return the examples that have no closing delimiter."""
    blocks: list[_Block] = []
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
            span = blocks[-1].span[0], line.end()
            blocks[-1] = blocks[-1]._replace(span=span, code_span=span)
        elif opener := _BLOCK_OPENER.match(line["content"]):
            opener_indent, is_expected_output = indent, bool(_PRINTED_OUTPUT.search(line["content"]))
            span = line.start("content") + opener.end(), line.end()
            blocks.append(_Block(span, span, opener["info"] or "", may_be_text=not (opener["tag"] or opener["info"])))
    return blocks


def _mask_blocks(text: str, blocks: Iterable[_Block]) -> str:
    pieces, offset = [], 0
    for start, end in (block.span for block in blocks):
        if start >= offset:
            pieces += [text[offset:start], _mask_text(text[start:end])]
            offset = end
    return "".join([*pieces, text[offset:]])


def mask_examples(text: str) -> str:
    """Replace the non-blank characters of each example with `MASK`, preserving offsets and indentation."""
    masked_text = _mask_blocks(text, _find_delimited_blocks(text))
    return _mask_blocks(masked_text, _find_indented_blocks(masked_text))


def _create_example(start: int, code: str, language: str, *, may_be_text: bool) -> Example:
    if not _PROMPT.search(code):
        return Example(start, code, language, may_be_text)
    return Example(start, _SESSION_LINE.sub(lambda line: (line["code"] or "").rjust(len(line[0])), code), "python")


def _read_comment_example(symbol: Symbol, text: str, block: _Block) -> Example:
    code = text[slice(*block.code_span)].replace(MASK, " ")
    code = _MARKUP.sub(lambda match: html.unescape(match["entity"] or "").rjust(len(match[0])), code)
    labels = re.findall(r"[\w+#-]+", block.info.lower()) or [symbol.language]
    language = "compile_fail" if "compile_fail" in labels else labels[0]
    return _create_example(block.code_span[0], code, language, may_be_text=block.may_be_text)


def find_examples(symbol: Symbol) -> list[Example]:
    """Return the examples in the documentation of `symbol`, in order."""
    if symbol.doc is None:
        return []
    if isinstance(symbol, PageBlock):
        example = _create_example(0, symbol.doc.raw, symbol.code_language, may_be_text=not symbol.code_language)
        return [example] if symbol.construct == "code" else []
    text = mask_comment_markers(symbol.doc)
    delimited_blocks = list(_find_delimited_blocks(text))
    masked_text = _mask_blocks(text, delimited_blocks)
    if symbol.traits.doc_tool == "godoc":
        indented_blocks = [_Block(match.span(), match.span()) for match in _TAB_INDENTED_LINES.finditer(masked_text)]
    else:
        indented_blocks = _find_indented_blocks(masked_text)
    examples = [_read_comment_example(symbol, text, block) for block in delimited_blocks]
    examples += [_read_comment_example(symbol, masked_text, block) for block in indented_blocks]
    return sorted(example for example in examples if example.code.strip())


def mask_quoted_tags(text: str) -> str:
    """Mask each span of inline code that contains tag syntax."""
    return _INLINE_CODE.sub(
        lambda match: _mask_text(match[0]) if re.search(r"[@\\:<](?:param|return|throw|arg)", match[0]) else match[0],
        text,
    )
