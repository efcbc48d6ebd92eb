"""Render the answer to `/summarize`. Text from the model or the pull request appears only inside code spans."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from bot.reporters.text import format_count
from bot.review import markdown
from bot.review.markdown import Revisions
from bot.review.summarize_command import MAX_COMMANDS_PER_HOUR, NAME
from engine.diff.change_summary import ChangeSummary, SummaryEntry
from engine.types.finding import Fix, quote_code

_MAX_SKIPPED_BYTES = 3000
# For the heading, the notes, the skipped files and the footer.
_RESERVED_BYTES = 6000

HELP_MESSAGE = f"""### docverb: {NAME}

| Write | To get |
|---|---|
| `{NAME}` | Each added, changed and removed function, with a one-line summary and any finding |
| `{NAME} PATH` | The same for one file or directory |
| `{NAME} FUNCTION` | The same for one function, such as `Bus.remove` or `remove` |
| `{NAME}` in a review thread | The function at that line, with a suggestion where one fits |

Put the command at the start of a line. The pull request's author and people with write permission may use it, \
{MAX_COMMANDS_PER_HOUR} times an hour each. Each answer replaces the one before."""

OUTDATED_MESSAGE = "This thread's lines have changed since. Ask again on the new lines."


def _render_entry(entry: SummaryEntry, revisions: Revisions) -> str:
    summary = entry.summary
    commit = revisions.merge_base if entry.status == "removed" else revisions.head
    link = markdown.render_link(summary.function, summary.path, summary.line, commit, revisions)
    sentence = markdown.format_code_spans(summary.summary)
    line = f"- **{entry.status}** {link} ({summary.category}, {quote_code(summary.action_word)}): {sentence}"
    if not entry.is_certain:
        line += " *(uncertain)*"
    return "\n".join([line, *(f"  - ⚠️ **{finding.rule}**: {finding.message}" for finding in entry.findings)])


def _render_entries(entries: Sequence[SummaryEntry], revisions: Revisions, max_bytes: int) -> list[str]:
    """Return an item for each entry that fits in `max_bytes`. A file's first item starts with the file's heading."""
    items: list[str] = []
    byte_count = 0
    for path, group in groupby(entries, key=lambda entry: entry.summary.path):
        for index, entry in enumerate(group):
            item = _render_entry(entry, revisions)
            if index == 0:
                item = f"\n#### {quote_code(path)}\n\n{item}"
            byte_count += len(item.encode()) + 1
            if byte_count > max_bytes:
                return items
            items.append(item)
    return items


def _expand_fix(fix: Fix, lines: range, line_texts: Sequence[str]) -> Fix:
    """Return `fix` extended to all of `lines`, because a suggestion in a thread replaces the thread's lines."""
    prefix, suffix = line_texts[: fix.start_line - lines[0]], line_texts[fix.end_line + 1 - lines[0] :]
    return Fix(lines[0], lines[-1], "\n".join([*prefix, fix.text, *suffix]), "\n".join(line_texts))


def render_fix_blocks(entry: SummaryEntry, lines: range, line_texts: Sequence[str], revisions: Revisions) -> list[str]:
    """Return at most one block: a suggestion if a fix is within the thread's `lines`, and otherwise a diff."""
    for fix in entry.fixes:
        if fix.start_line in lines and fix.end_line in lines:
            expanded_fix = _expand_fix(fix, lines, line_texts)
            if markdown.can_suggest(expanded_fix):
                return [markdown.render_suggestion(expanded_fix, revisions)]
    return [block for fix in entry.fixes for block in markdown.render_diff_block(fix)][:1]


def render_answer(
    change_summary: ChangeSummary, empty_message: str, revisions: Revisions, fix_blocks: Sequence[str] = ()
) -> str:
    max_bytes = markdown.MAX_BODY_LENGTH - _RESERVED_BYTES - sum(len(block.encode()) for block in fix_blocks)
    items = _render_entries(change_summary.entries, revisions, max_bytes)
    status_counts = Counter(entry.status for entry in change_summary.entries[: len(items)])
    totals = ", ".join(f"{count} {status}" for status, count in sorted(status_counts.items()))
    omitted_count = len(change_summary.entries) - len(items) + change_summary.omitted_count
    paragraphs = [
        f"### docverb: {format_count(len(items), 'function')} ({totals})" if items else empty_message,
        "\n".join(items).strip(),
        *fix_blocks,
        f"And {omitted_count} more. `{NAME} PATH` narrows the list." if omitted_count else "",
        *change_summary.notes,
        markdown.render_skipped_files(change_summary.skipped, _MAX_SKIPPED_BYTES),
        f"<sub>At {revisions.head[:7]} · summaries are drafted from the code, and can be wrong · `{NAME} help`</sub>",
    ]
    return "\n\n".join(filter(None, paragraphs))
