"""Render the mentions that one edit made false: a list of links, and a patch."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from bot.fixing.patch import format_patch_path
from bot.reporters.text import format_count, format_diff
from bot.review import entries, markdown, markers
from bot.review.grouping import CauseGroup
from bot.review.markdown import Revisions
from engine.fixes import select_disjoint_fixes
from engine.types.finding import Finding, Fix

# Leaves room in the body for the entries of `retain_open_entries`.
_MAX_COMMENT_LENGTH = 40_000
# For the headline and the fixed text.
_RESERVED_LENGTH = 600
_MAX_EXPANDED_HUNKS = 3
_MAX_FOOTER_HINTS = 3


def _format_hunks(path: str, fixes: Sequence[Fix]) -> Iterator[str]:
    """Yield a unified diff of `fixes` without context lines. The first hunk includes the file header."""
    header = [f"--- {format_patch_path(f'a/{path}')}", f"+++ {format_patch_path(f'b/{path}')}"]
    line_shift = 0
    for fix in select_disjoint_fixes(fixes):
        old_count, new_count = fix.replaced.count("\n") + 1, fix.text.count("\n") + 1
        ranges = f"@@ -{fix.start_line},{old_count} +{fix.start_line + line_shift},{new_count} @@"
        yield "\n".join([*header, ranges, *format_diff(fix)])
        header = []
        line_shift += new_count - old_count


def _render_patch(mentions: Sequence[Finding], max_length: int) -> list[str]:
    all_hunks = [
        hunk
        for path, file_mentions in groupby(mentions, key=lambda mention: mention.path)
        for hunk in _format_hunks(path, [mention.fix for mention in file_mentions if mention.fix])
    ]
    hunks = entries.take_within_length(all_hunks, max_length)
    block = markdown.render_fence("diff", "\n".join(hunks))
    # A long run of backticks in the patch lengthens both fences.
    if not hunks or len(block) > max_length + _RESERVED_LENGTH // 6:
        return []
    if len(all_hunks) == len(hunks) <= _MAX_EXPANDED_HUNKS:
        return [block]
    title = "Patch" if len(hunks) == len(all_hunks) else f"Patch: the first {len(hunks)} of {len(all_hunks)} hunks"
    return markdown.render_details(title, [block])


def render_cause_group(group: CauseGroup, revisions: Revisions, max_length: int) -> list[str]:
    """Return the headline, the list of mentions and the patch, in about `max_length` characters."""
    mentions = group.mentions
    mention_count = format_count(len(mentions), "mention")
    headline = f"This change {group.cause.description}, which leaves {mention_count} in the documentation out of date."
    max_length -= _RESERVED_LENGTH + len(headline)
    mention_list = entries.render_entry_list(mentions, revisions, max_length // 2)
    return [headline, *mention_list, *_render_patch(mentions, max_length - sum(map(len, mention_list)))]


def _render_fix_instruction(mentions: Sequence[Finding], revisions: Revisions) -> list[str]:
    fix_count = sum(mention.fix is not None for mention in mentions)
    command = markdown.render_fix_command(revisions)
    if fix_count == len(mentions):
        return [f"To apply {'it' if fix_count == 1 else 'them all'}, run {command}."]
    return [f"To fix {fix_count} of them, run {command}. The others have no automatic fix."] if fix_count else []


def render_cause_comment(group: CauseGroup, revisions: Revisions, closing_paragraphs: Sequence[str] = ()) -> str:
    rules = ", ".join(sorted({mention.rule for mention in group.mentions}))
    hints = list(dict.fromkeys(map(markdown.format_ignore_hint, group.mentions)))[:_MAX_FOOTER_HINTS]
    paragraphs = [
        markers.format_finding_marker(markers.get_cause_key(group.cause)),
        *render_cause_group(group, revisions, _MAX_COMMENT_LENGTH),
        *_render_fix_instruction(group.mentions, revisions),
        *closing_paragraphs,
        f"<sub>{rules} · to silence a mention, put {', or '.join(hints)}</sub>",
    ]
    return "\n\n".join(paragraphs)
