"""Plan the writes to a pull request from the findings, the diff and the posted comments. Performs no I/O."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from bot.forges.protocol import Comment, InlineComment
from bot.review import cause_markdown, entries, markdown, markers, summary_markdown
from bot.review.coverage import Coverage
from bot.review.grouping import CauseGroup, FindingGroups, group_findings, is_notice
from bot.review.hunks import Hunk
from bot.review.markdown import Revisions
from bot.review.placement import InlinePlacer
from engine.types.finding import Finding, Report

# The number of digests that fit in a summary comment's marker along with its text.
_MAX_SUMMARY_DIGESTS = 4000
_MAX_SUGGESTIONS_PER_CAUSE = 3


class _Subject(NamedTuple):
    """A finding or a cause, as it is matched to a comment."""

    key: str
    path: str
    line: int
    # Whether a comment on another path can be its own, as after a move. Functions of one name share their keys.
    may_have_moved: bool = True


@dataclass(frozen=True)
class PostingPlan:
    review_body: str
    comments: tuple[InlineComment, ...]
    # The new body of each inline comment to update.
    edits: Mapping[Comment, str]
    # The summary comment's new body; None if it needs no write.
    summary: str | None


def _match_comments(subjects: Sequence[_Subject], posted: Sequence[Comment]) -> dict[int, Comment]:
    """Map indexes of `subjects` to posted comments with the same key, preferring the same path and the nearest line."""
    comments_by_key: dict[str, list[Comment]] = defaultdict(list)
    for comment in posted:
        if marker := markers.read_finding_marker(comment.body):
            comments_by_key[marker[0]].append(comment)
    candidates = sorted(
        (comment.path != subject.path, abs(comment.line - subject.line), index, comment.id)
        for index, subject in enumerate(subjects)
        for comment in comments_by_key[subject.key]
        if subject.may_have_moved or comment.path == subject.path
    )
    unmatched_by_id = {comment.id: comment for comment in posted}
    comment_by_index: dict[int, Comment] = {}
    for *_, index, comment_id in candidates:
        if index not in comment_by_index and comment_id in unmatched_by_id:
            comment_by_index[index] = unmatched_by_id.pop(comment_id)
    return comment_by_index


def _separate_posted(
    findings: Sequence[Finding], posted: Sequence[Comment], listed: Set[Finding]
) -> tuple[dict[Comment, Finding | CauseGroup], FindingGroups]:
    """Return the subject of each comment in `posted` that is still reported, and the findings that have no comment."""
    finding_subjects = [
        _Subject(markers.get_finding_key(finding), finding.path, finding.line, may_have_moved=finding not in listed)
        for finding in findings
    ]
    finding_comments = _match_comments(finding_subjects, posted)
    groups = group_findings(finding for index, finding in enumerate(findings) if index not in finding_comments)
    causes = [group.cause for group in groups.cause_groups]
    cause_comments = _match_comments(
        [_Subject(markers.get_cause_key(cause), cause.path, cause.line) for cause in causes], posted
    )
    subjects: dict[Comment, Finding | CauseGroup] = {}
    subjects.update((comment, findings[index]) for index, comment in finding_comments.items())
    subjects.update((comment, groups.cause_groups[index]) for index, comment in cause_comments.items())
    unposted_groups = [group for index, group in enumerate(groups.cause_groups) if index not in cause_comments]
    return subjects, replace(groups, cause_groups=unposted_groups)


def _plan_edit(
    comment: Comment, subject: Finding | CauseGroup | None, report: Report, coverage: Coverage, revisions: Revisions
) -> str | None:
    """Return the new body of `comment`, or None if it is current. `subject` is None if it is no longer reported."""
    key, is_fixed = markers.read_finding_marker(comment.body) or ("", True)
    if isinstance(subject, Finding):
        return markdown.render_inline_comment(subject, revisions, with_suggestion=False) if is_fixed else None
    if subject:
        retained = entries.retain_unchecked_entries(comment.body, report.findings, coverage, retains_omitted=False)
        body = cause_markdown.render_cause_comment(subject, revisions, retained)
        return None if markdown.is_same_content(body, comment.body) else body
    if is_fixed or not coverage.is_checked(comment.path, rule=key.partition(":")[0]):
        return None
    if markers.is_cause_key(key) and entries.retain_unchecked_entries(comment.body, (), coverage):
        return None
    return markdown.render_fixed_comment(key, comment.body, revisions)


def _suggest_mentions(group: CauseGroup, placer: InlinePlacer, spare_count: int) -> CauseGroup:
    """Give suggestions to some mentions inside the diff, and return `group` without those mentions.

    `spare_count` is the number of comments that can be added without displacing another finding to the summary.
    """
    remaining: list[Finding] = []
    max_count = min(spare_count, _MAX_SUGGESTIONS_PER_CAUSE)
    for index, mention in enumerate(group.mentions):
        # If every other mention has a suggestion, the last one replaces the group's own comment.
        is_allowed = index - len(remaining) < max_count or (not remaining and index == len(group.mentions) - 1)
        if not (is_allowed and placer.add_suggestion(mention)):
            remaining.append(mention)
    return replace(group, mentions=remaining)


def _find_summary_findings(findings: Sequence[Finding], digests: Counter[str], listed: Set[Finding]) -> set[Finding]:
    """Return those of `findings` that the summary's `digests` record. Of those that share one, `listed` come first."""
    unclaimed_digests = digests.copy()
    recorded = set()
    for finding in sorted(findings, key=lambda finding: finding not in listed):
        digest = markers.compute_finding_digest(finding)
        if unclaimed_digests[digest] > 0:
            unclaimed_digests[digest] -= 1
            recorded.add(finding)
    return recorded


def _place_comments(
    groups: FindingGroups, in_summary: Set[Finding], placer: InlinePlacer, max_comments: int
) -> FindingGroups:
    """Add inline comments to `placer`, and return the findings for the summary. Those of `in_summary` stay there."""
    summary_groups = []
    for index, group in enumerate(groups.cause_groups):
        if not in_summary.isdisjoint(group.mentions):
            summary_groups.append(group)
            continue
        pending_count = len(groups.cause_groups) - index + len(groups.standalone)
        remaining = _suggest_mentions(group, placer, max_comments - len(placer.comments) - pending_count)
        if remaining.mentions and not placer.add_cause_group(remaining):
            summary_groups.append(remaining)
    standalone = [finding for finding in groups.standalone if finding in in_summary or not placer.add_finding(finding)]
    return replace(groups, standalone=standalone, cause_groups=summary_groups)


def _count_digests(findings: Sequence[Finding]) -> Counter[str]:
    return Counter(map(markers.compute_finding_digest, findings))


def create_posting_plan(
    report: Report,
    hunks: Mapping[str, Sequence[Hunk]],
    posted: Sequence[Comment],
    summary: Comment | None,
    revisions: Revisions,
    max_comments: int,
    coverage: Coverage | None = None,
    notices: Sequence[str] = (),
) -> PostingPlan:
    """Plan the writes. `coverage` defaults to all but `report.skipped`; `notices` are paragraphs for the summary."""
    coverage = coverage or Coverage({skipped.path for skipped in report.skipped})
    findings = sorted(report.findings, key=lambda finding: (is_notice(finding), -finding.confidence))
    listed = entries.find_listed_findings(summary.body if summary else "", findings)
    subjects, unposted = _separate_posted(findings, posted, listed)
    posted_digests = Counter(markers.read_summary_marker(summary.body) if summary else None)
    placer = InlinePlacer(hunks, revisions, max_comments)
    in_summary = _find_summary_findings(unposted.list_introduced(), posted_digests, listed)
    summary_groups = _place_comments(unposted, in_summary, placer, max_comments)
    summary_findings = summary_groups.list_introduced()
    digests = sorted((posted_digests | _count_digests(summary_findings)).elements())
    missing_count = (posted_digests - _count_digests([*summary_findings, *summary_groups.preexisting])).total()
    retained = entries.retain_unchecked_entries(summary.body, findings, coverage) if summary and missing_count else []
    summary_body = summary_markdown.render_summary_comment(
        summary_groups,
        digests[:_MAX_SUMMARY_DIGESTS],
        fixed_count=0 if retained else missing_count,
        revisions=revisions,
        closing_paragraphs=[*retained, *notices],
    )
    if summary:
        needs_summary_write = not markdown.is_same_content(summary_body, summary.body)
    else:
        # Preexisting findings are listed only on a pull request that has other comments from docverb.
        lists_preexisting = summary_groups.preexisting and any(finding.introduced for finding in findings)
        needs_summary_write = bool(summary_findings or notices or lists_preexisting)
    edits = {comment: _plan_edit(comment, subjects.get(comment), report, coverage, revisions) for comment in posted}
    return PostingPlan(
        review_body=markdown.render_review_body(len(placer.comments), len(summary_findings)),
        comments=tuple(placer.comments),
        edits={comment: body for comment, body in edits.items() if body},
        summary=summary_body if needs_summary_write else None,
    )
