"""Render review comments as Markdown. Text from the pull request appears only inside code spans and fences."""

import re
import textwrap
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import PurePosixPath

from bot.forges.protocol import MarkdownDialect
from bot.reporters.text import format_count, format_diff
from bot.review import markers, quotes
from engine.types.finding import Finding, Fix, RelatedPassage, SkippedFile, quote_code
from engine.types.source import replace_invalid_utf8

MAX_BODY_LENGTH = 60_000
MAX_FIX_LENGTH = 10_000
_MAX_COUNTED_REASONS = 20
_MAX_CODE_SPAN_LENGTH = 100
# GitLab's limit on the lines that a suggestion replaces above its comment's line.
_MAX_SUGGESTION_OFFSET = 100
_BLOB_COMMIT = re.compile(r"/blob/[0-9a-f]{40,64}/")
# GitLab runs a line of this form as a quick action, and some versions end a fence at an inner one.
_QUICK_ACTION = re.compile(r"^/[a-z]", re.MULTILINE | re.IGNORECASE)
_PAGE_IGNORE_COMMENTS = {".mdx": "{{/* {} */}}", ".rst": ".. {}"}


@dataclass(frozen=True)
class Revisions:
    """The commits that a comment refers to, and what is needed to link to them."""

    repository_url: str
    merge_base: str
    head: str
    dialect: MarkdownDialect


def is_same_content(body: str, posted_body: str) -> bool:
    """Return whether the bodies differ at most in line terminators and in the commit that their links name."""
    first, second = (_BLOB_COMMIT.sub("", text).replace("\r\n", "\n").strip() for text in (body, posted_body))
    return first == second


def format_code_spans(text: str) -> str:
    """Put all of `text` in code spans. A backslash escape would stop neither a mention nor an autolink."""
    return " ".join(map(quote_code, textwrap.wrap(text, _MAX_CODE_SPAN_LENGTH, break_on_hyphens=False)))


def render_fence(info_string: str, text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    # Markdown ends a line at a carriage return too.
    content = replace_invalid_utf8(text).replace("\r", " ")
    return f"{fence}{info_string}\n{content}\n{fence}"


def render_details(title: str, paragraphs: Sequence[str]) -> list[str]:
    """Return `paragraphs` in a collapsed section. `title` is HTML, so it must not contain reviewed text."""
    return [f"<details><summary>{title}</summary>", *paragraphs, "</details>"]


def render_diff_block(fix: Fix | None) -> list[str]:
    """Return one fenced diff, or none if `fix` is None or reaches `MAX_FIX_LENGTH`."""
    if fix is None or len(fix.text + fix.replaced) >= MAX_FIX_LENGTH:
        return []
    return [render_fence("diff", "\n".join(format_diff(fix)))]


def can_suggest(fix: Fix) -> bool:
    if fix.end_line - fix.start_line > _MAX_SUGGESTION_OFFSET or ("```" in fix.text and _QUICK_ACTION.search(fix.text)):
        return False
    return fix.is_utf8 and len(fix.text) < MAX_FIX_LENGTH and "\r" not in fix.text


def render_suggestion(fix: Fix, revisions: Revisions) -> str:
    """Return the suggestion block for a comment whose last line is `fix.end_line`."""
    return render_fence(revisions.dialect.format_suggestion_info(fix.end_line - fix.start_line + 1), fix.text)


def render_link(text: str, path: str, line: int, commit: str, revisions: Revisions) -> str:
    return f"[{quote_code(text)}]({revisions.dialect.format_blob_url(revisions.repository_url, commit, path, line)})"


def render_location(subject: Finding | RelatedPassage, revisions: Revisions) -> str:
    return render_link(f"{subject.path}:{subject.line}", subject.path, subject.line, revisions.head, revisions)


def render_fix_command(revisions: Revisions) -> str:
    return f"`docverb review --base {revisions.merge_base[:12]} --fix`"


def format_ignore_hint(finding: Finding) -> str:
    """Return the directive that silences `finding`, and its position."""
    directive = f"docverb: ignore[{finding.rule}]"
    if finding.kind == "page":
        template = _PAGE_IGNORE_COMMENTS.get(PurePosixPath(finding.path).suffix.lower(), "<!-- {} -->")
        return f"`{template.format(directive)}` above the block"
    if finding.kind in ("module", "inline"):
        return f"`{directive}` in the comment"
    return f"a `{directive}` comment above the {finding.kind}"


def render_inline_comment(finding: Finding, revisions: Revisions, *, with_suggestion: bool) -> str:
    location = render_location(finding, revisions)
    if with_suggestion and finding.fix:
        fix_paragraphs = [render_suggestion(finding.fix, revisions)]
    elif diff := render_diff_block(finding.fix):
        fix_paragraphs = [f"At {location}:", *diff, f"To apply it, run {render_fix_command(revisions)}."]
    else:
        fix_paragraphs = [f"The {'text' if finding.kind == 'page' else 'comment'} is at {location}."]
    marker = markers.format_finding_marker(markers.get_finding_key(finding))
    footer = f"<sub>{finding.rule} · to silence it, put {format_ignore_hint(finding)}</sub>"
    return "\n\n".join([marker, quotes.format_message(finding), *fix_paragraphs, footer])


def read_message(body: str) -> str:
    """Return the paragraph after the marker of an open inline comment."""
    return "".join(body.replace("\r\n", "\n").split("\n\n")[1:2])


def render_fixed_comment(finding_key: str, body: str, revisions: Revisions) -> str:
    """Return the replacement for `body` once its finding is fixed. It quotes the message and drops the suggestion."""
    status = f"✅ Fixed, or no longer applies, as of {revisions.head[:7]}."
    return "\n\n".join([markers.format_finding_marker(finding_key, is_fixed=True), status, f"> {read_message(body)}"])


def render_review_body(inline_count: int, summary_count: int) -> str:
    body = f"docverb has {format_count(inline_count, 'finding')} on documentation."
    if summary_count:
        body += f" Its summary comment lists {summary_count} more."
    return body


def _render_skipped_file(file: SkippedFile) -> str:
    lines = f", lines {file.lines[0]} to {file.lines[1]}" if file.lines else ""
    return f"- Skipped {quote_code(file.path)}{lines}: {file.reason}"


def render_skipped_files(skipped: Sequence[SkippedFile], max_bytes: int) -> str:
    """List the files that fit in `max_bytes`, and count the others by reason."""
    lines = list(map(_render_skipped_file, skipped))
    shown_count = bisect(list(accumulate(len(line.encode()) + 1 for line in lines)), max_bytes)
    omitted_counts = Counter(file.reason for file in skipped[shown_count:]).most_common(_MAX_COUNTED_REASONS)
    return "\n".join(
        lines[:shown_count]
        + [f"- Skipped {format_count(count, 'more file')}: {reason}" for reason, count in omitted_counts]
    )
