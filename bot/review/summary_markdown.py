"""Render the summary comment and the step summary, within their size limits."""

from collections.abc import Sequence

from bot.reporters.text import format_count, format_totals, format_usage
from bot.review import entries, markdown, markers
from bot.review.cause_markdown import render_cause_group
from bot.review.grouping import CauseGroup, FindingGroups, group_findings
from bot.review.markdown import Revisions
from engine.types.finding import Finding, Report, quote_code

# For the headings and the other fixed text.
_RESERVED_LENGTH = 1500
_MIN_CAUSE_LENGTH = 3000
_MAX_LIST_LENGTH = 20_000


def _measure_paragraphs(paragraphs: Sequence[str]) -> int:
    return sum(len(paragraph) + 2 for paragraph in paragraphs)


def render_preexisting(findings: Sequence[Finding], revisions: Revisions, max_length: int) -> list[str]:
    """Return a collapsed list of `findings`, which the change did not introduce."""
    if not findings:
        return []
    title = f"{format_count(len(findings), 'finding')} that this change did not introduce"
    return markdown.render_details(title, entries.render_entry_list(findings, revisions, max_length, is_tracked=False))


def _render_notices(findings: Sequence[Finding], revisions: Revisions, max_length: int) -> list[str]:
    return ["Without a suggested fix:", *entries.render_entry_list(findings, revisions, max_length)] if findings else []


def _render_cause_groups(groups: Sequence[CauseGroup], revisions: Revisions, max_length: int) -> list[str]:
    group_length = min(max_length, max(_MIN_CAUSE_LENGTH, max_length // max(len(groups), 1)))
    texts = ("\n\n".join(render_cause_group(group, revisions, group_length)) for group in groups)
    sections = entries.take_within_length(texts, max_length)
    return sections + entries.render_omission(sum(len(group.mentions) for group in groups[len(sections) :]))


def _render_standalone(findings: Sequence[Finding], revisions: Revisions, max_length: int) -> list[str]:
    texts = (
        "\n\n".join([entries.render_entry(finding, revisions), *markdown.render_diff_block(finding.fix)])
        for finding in findings
    )
    sections = entries.take_within_length(texts, max_length)
    return sections + entries.render_omission(len(findings) - len(sections))


def _render_groups(groups: FindingGroups, revisions: Revisions, max_length: int) -> list[str]:
    """Return the paragraphs for `groups`. Each section has a share of `max_length`, so none displaces another."""
    max_length -= _RESERVED_LENGTH
    list_length = min(max_length // 5, _MAX_LIST_LENGTH)
    notices = _render_notices(groups.notices, revisions, list_length)
    preexisting = render_preexisting(groups.preexisting, revisions, list_length)
    max_length -= _measure_paragraphs([*notices, *preexisting])
    causes = _render_cause_groups(groups.cause_groups, revisions, max_length // 2 if groups.standalone else max_length)
    paragraphs = [*_render_standalone(groups.standalone, revisions, max_length - _measure_paragraphs(causes)), *causes]
    if any(finding.fix for finding in groups.list_introduced()):
        paragraphs.append(f"To apply the fixes, run {markdown.render_fix_command(revisions)}.")
    return [*paragraphs, *notices, *preexisting]


def render_summary_comment(
    groups: FindingGroups,
    digests: Sequence[str],
    fixed_count: int,
    revisions: Revisions,
    closing_paragraphs: Sequence[str] = (),
    *,
    has_inline_comments: bool,
) -> str:
    heading = "### docverb"
    finding_count = len(groups.list_introduced())
    if finding_count or not (closing_paragraphs or groups.preexisting):
        heading += (
            f": {format_count(finding_count, 'more finding' if has_inline_comments else 'finding')} on documentation"
        )
    header = [markers.format_summary_marker(digests), heading]
    if fixed_count:
        header.append(f"✅ {fixed_count} listed here earlier: fixed, or no longer applying.")
    remaining_length = markdown.MAX_BODY_LENGTH - _measure_paragraphs([*header, *closing_paragraphs])
    return "\n\n".join([*header, *_render_groups(groups, revisions, remaining_length), *closing_paragraphs])


def render_coverage(report: Report, revisions: Revisions, max_skipped_bytes: int) -> list[str]:
    """Return paragraphs on what the review left unread."""
    related = [
        f"- {markdown.render_location(passage, revisions)} ({quote_code(passage.symbol)})" for passage in report.related
    ]
    paragraphs = list(report.notes)
    if related:
        paragraphs += ["Not checked, and related to the change:", "\n".join(related)]
    if report.skipped:
        paragraphs += ["Not read:", markdown.render_skipped_files(report.skipped, max_skipped_bytes)]
    return paragraphs


def render_step_summary(report: Report, revisions: Revisions) -> str:
    # A step summary may hold 1 MiB, and a character four bytes.
    findings = _render_groups(group_findings(report.findings), revisions, 200_000)
    coverage = render_coverage(report, revisions, 100_000)
    return "\n\n".join(["### docverb", format_totals(report), *findings, *coverage, *format_usage(report.usage)]) + "\n"
