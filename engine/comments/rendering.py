"""Write a new doc comment in a file's style."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

from engine.comments.escaping import apply_markup, escape_markup
from engine.comments.style import Style
from engine.comments.tag_completion import select_tag_entries
from engine.comments.tag_reuse import TagEntry, TagIndex
from engine.patterns import compile_lazily
from engine.text.verbs import convert_mood, get_lemma
from engine.types.finding import Fix
from engine.types.source import Source
from engine.types.symbol import Function

# A line must not break inside code, nor before a mark that would then open a list, a quote or a heading.
_NON_BREAKING = compile_lazily(r"`[^`]{1,60}`|\{@code [^{}]{1,60}\}| (?=(?:[-+*>]|#+|\d+[.)])(?:\s|$)|[*>])")
_GO_DIRECTIVE = compile_lazily(r"//(?:line |extern |export |[a-z0-9]+:[a-z0-9])")


def format_summary(summary: str, function: Function, style: Style) -> str:
    """Return `summary` with the mood, case, punctuation and leading function name that `style` requires."""
    sentence = convert_mood(summary, third=style.third_person)
    first_word = sentence.partition(" ")[0]
    if not style.capital and first_word.istitle():
        sentence = sentence[0].lower() + sentence[1:]
    if style.template == "{name} {summary}":
        if not get_lemma(first_word) and not first_word.endswith("s"):
            verb = "returns" if function.returns_value else "is"
            sentence = f"{verb} {sentence}"
        sentence = f"{function.name} {sentence}"
    return sentence if style.full_stop else sentence.removesuffix(".")


def _wrap_text(text: str, width: int, first_indent: str = "", continuation_indent: str = "") -> list[str]:
    lines = textwrap.wrap(
        _NON_BREAKING.sub(lambda match: match[0].replace(" ", "\0"), text),
        max(width, 40),
        initial_indent=first_indent,
        subsequent_indent=continuation_indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace("\0", " ") for line in lines]


def render_tag_entry(entry: TagEntry, width: int) -> list[str]:
    *leading_lines, head = entry.head.split("\n")
    if leading_lines:
        continuation_indent = head
    else:
        continuation_indent = head[: len(head) - len(head.lstrip())]
        if not entry.tail:
            continuation_indent += "    "
    return [*leading_lines, *_wrap_text(entry.description + entry.tail, width, head, continuation_indent)]


def _render_tag_lines(entries: Sequence[TagEntry], style: Style, width: int) -> list[str]:
    lines: list[str] = []
    heading = None
    for entry in entries:
        if entry.heading != heading:
            heading = entry.heading
            if heading or style.blank_before_tags:
                lines.append("")
            lines += heading.split("\n")[:-1]
        lines += render_tag_entry(entry, width)
    if lines and style.blank_after_tags:
        lines.append("")
    return lines


def _render_comment(summary: str, entries: Sequence[TagEntry], function: Function, style: Style) -> list[str]:
    sentence = format_summary(summary, function, style)
    template = style.template.replace("{name} {summary}", "{summary}")
    paragraphs = template.replace("{name}", function.name).replace("{summary}", sentence).split("\n")
    is_docstring = not style.opener.startswith("/")
    is_line_comment = style.opener.startswith("//")
    if is_docstring:
        margin = ""
        opener = closer = style.opener
    else:
        opener, closer = f"{style.opener} ", " */"
        margin = opener if is_line_comment else style.margin
    available_width = style.width - len(function.insertion_point.indent.expandtabs(4))
    tag_lines = _render_tag_lines(entries, style, available_width - len(margin))
    is_compact = not is_line_comment and (style.compact_when_long if tag_lines else style.compact)
    one_line = opener + paragraphs[0] + closer
    if is_compact and not tag_lines and len(paragraphs) == 1 and (is_docstring or len(one_line) <= available_width):
        return [one_line]
    width = available_width - len(opener if is_compact else margin)
    # Docstring linters require the summary to be on one line.
    inner_lines = [
        *(paragraphs if is_docstring else (line for paragraph in paragraphs for line in _wrap_text(paragraph, width))),
        *tag_lines,
    ]
    if is_line_comment:
        return [margin + line for line in inner_lines]
    first_line = opener + inner_lines.pop(0) if is_compact else style.opener
    return [first_line, *(margin + line for line in inner_lines), closer if is_docstring else style.closer]


def create_doc_fix(source: Source, function: Function, summary: str, tag_index: TagIndex, style: Style) -> Fix:
    """Return the fix that inserts a doc comment for `function`. Its text includes the anchor line."""
    insertion_point = function.insertion_point
    if function.traits.has_docstrings:
        # Docstring linters treat `name()` in a summary as a signature.
        summary = summary.replace(f" {function.name}()", f" {function.name}")
    summary = apply_markup(summary, function.traits.doc_tool, style)
    entries = select_tag_entries(function, summary, tag_index)
    entries = [
        replace(entry, description=escape_markup(entry.description, function.traits.doc_tool)) for entry in entries
    ]
    comment = [(insertion_point.indent + line).rstrip() for line in _render_comment(summary, entries, function, style)]
    line_number = insertion_point.line
    if function.traits.has_docstrings and insertion_point.column == 0:
        # Anchor to the function header, which always exists and is in the diff.
        line_number -= 1
        lines = [source.get_line(line_number), *comment]
    else:
        before, after = (
            source.get_line(line_number)[: insertion_point.column],
            source.get_line(line_number)[insertion_point.column :],
        )
        if function.traits.doc_tool == "godoc" and style.opener == "//" and _GO_DIRECTIVE.match(after):
            # gofmt separates a directive from the doc comment with an empty comment line.
            comment.append(insertion_point.indent + "//")
        lines = [*comment, insertion_point.indent + after]
        if before.strip():
            lines.insert(0, before.rstrip())
    return Fix(line_number, line_number, "\n".join(lines), source.get_line(line_number))
