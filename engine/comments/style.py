"""Infer the doc comment style of a file."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from engine.comments.prose import mask_comment_markers
from engine.comments.sentences import Sentence, parse_first_sentence
from engine.comments.tags import parse_tags
from engine.patterns import compile_lazily
from engine.text.verbs import is_third_person
from engine.types.symbol import Function
from engine.types.traits import DocTool

Value = TypeVar("Value")
_OPENER = compile_lazily(r"\s*[rRuU]?(///|//!|//|/\*\*|/\*!|/\*|\"\"\"|''')")
_MARGIN = compile_lazily(r"[ \t]*+(?:\*++[ \t]++)?(?=[^\s*])")
_CLOSING_LINE = compile_lazily(r"[ \t]*\*{1,2}/")
_MAX_SAMPLES = 40


@dataclass(frozen=True)
class Style:
    opener: str
    # The prefix of a block comment's inner lines.
    margin: str = " * "
    # A block comment's last line.
    closer: str = " */"
    # Whether the summary shares the opener's line: in a comment that is only a summary, and in a longer one.
    compact: bool = False
    compact_when_long: bool = False
    # Where the name and the summary go.
    template: str = "{summary}"
    third_person: bool = True
    capital: bool = True
    full_stop: bool = True
    blank_before_tags: bool = True
    blank_after_tags: bool = False
    width: int = 80


_DEFAULT_STYLES: dict[DocTool, Style] = {
    "sphinx": Style('"""', compact=True, compact_when_long=True, third_person=False, width=88),
    "godoc": Style("//", template="{name} {summary}", capital=False),
    "rustdoc": Style("///", width=100),
    "xmldoc": Style("///", template="<summary>\n{summary}\n</summary>", blank_before_tags=False, width=100),
    "javadoc": Style("/**", width=100),
}


def _select_most_common(values: Iterable[Value], default: Value) -> Value:
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value == default)) if counts else default


def _infer_template(text: str, sentence: Sentence) -> str:
    before = text[: sentence.leading_name_start]
    if tag := re.search(r"<summary>(\s*)", before):
        return "<summary>\n{summary}\n</summary>" if "\n" in tag[1] else "<summary>{summary}</summary>"
    tag = re.search(r"[@\\]brief +", before)
    template = tag[0] if tag else ""
    if sentence.leading_name:
        gap = text[sentence.leading_name_start + len(sentence.leading_name) : sentence.start]
        template += "{name}" + re.sub(r"\(.*\)", "()", re.sub(r"\s+", " ", gap))
    return template + "{summary}"


def _infer_block_layout(raw: str) -> tuple[str, str] | None:
    """Return the margin and the closing line of a block comment with inner text, relative to its opener's column."""
    column = len(raw) - len(raw.lstrip())
    *inner_lines, last_line = [line[column:] for line in raw.split("\n")[1:]] or [""]
    margins = [match[0] for line in inner_lines if (match := _MARGIN.match(line))]
    if not margins or not last_line.endswith("*/"):
        return None
    return min(margins, key=len), last_line if _CLOSING_LINE.fullmatch(last_line) else Style.closer


def _infer_tag_style(style: Style, samples: Sequence[Function]) -> Style:
    docs = [function.doc for function in samples if function.doc]
    ends_with_blank_line = (bool(re.search(r"\n\s*\n\s*(?:\"\"\"|''')\Z", doc.raw)) for doc in docs if parse_tags(doc))
    return replace(style, blank_after_tags=_select_most_common(ends_with_blank_line, False))


def infer_style(doc_tool: DocTool, samples: Sequence[Function]) -> Style:
    """Return the majority style of the comments in `samples`, defaulting to the convention of `doc_tool`."""
    default = _DEFAULT_STYLES.get(doc_tool, Style("/**"))
    samples = [sample for sample in samples if sample.doc][:_MAX_SAMPLES]
    parsed_samples = [
        (match[1], function.doc.raw, mask_comment_markers(function.doc), sentence)
        for function in samples
        if function.doc and (match := _OPENER.match(function.doc.raw)) and (sentence := parse_first_sentence(function))
    ]
    opener = _select_most_common((sample[0] for sample in parsed_samples), default.opener)
    comments = [sample[1:] for sample in parsed_samples if sample[0] == opener]
    layouts = [
        (not text[sentence.end :].strip(), "\n" not in text[: len(text) - len(text.lstrip())])
        for _, text, sentence in comments
    ]
    compact_when_long = _select_most_common(
        (compact for is_summary_only, compact in layouts if not is_summary_only), default.compact_when_long
    )
    block_layouts = [layout for raw, _, _ in comments if (layout := _infer_block_layout(raw))]
    gaps = (re.search(r"\S(\s*\n\s*)(?:[@\\:](?:param|return)|<param|@\w+:)", text) for _, text, _ in comments)
    sentences = [sentence for _, _, sentence in comments if sentence.text]
    max_line_width = max((len(line.expandtabs(4)) for _, text, _ in comments for line in text.split("\n")), default=0)
    style = Style(
        opener=opener,
        margin=_select_most_common((margin for margin, _ in block_layouts), default.margin),
        closer=_select_most_common((closer for _, closer in block_layouts), default.closer),
        compact=_select_most_common(
            (compact for is_summary_only, compact in layouts if is_summary_only), compact_when_long
        ),
        compact_when_long=compact_when_long,
        template=_select_most_common(
            (_infer_template(text, sentence) for _, text, sentence in comments), default.template
        ),
        third_person=_select_most_common(
            (is_third_person(sentence.word) for sentence in sentences if sentence.word), default.third_person
        ),
        capital=_select_most_common((sentence.text[0].isupper() for sentence in sentences), default.capital),
        full_stop=_select_most_common((sentence.text.endswith(".") for sentence in sentences), True),
        blank_before_tags=_select_most_common(
            (gap[1].count("\n") > 1 for gap in gaps if gap), default.blank_before_tags
        ),
        # Ten or more comments reveal the line limit; fewer give only a lower bound.
        width=min(max(max_line_width, 79 if len(comments) >= 10 else default.width), 120),
    )
    if doc_tool == "godoc" or style.template.endswith("{name} {summary}"):
        # Godoc requires a leading name, which is then the subject of the sentence.
        return replace(style, template=_DEFAULT_STYLES["godoc"].template, third_person=True, capital=False)
    return _infer_tag_style(style, samples)
