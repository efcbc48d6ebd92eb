"""Plan the writes to a pull request from the findings, the diff and the posted comments. Performs no I/O."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace

from bot.forges.protocol import Comment, InlineComment
from bot.review import cause_markdown, entries, markdown, markers, summary_markdown
from bot.review.coverage import ReviewCoverage
from bot.review.grouping import CauseGroup, FindingGroups, is_notice
from bot.review.hunks import Hunk
from bot.review.markdown import Revisions
from bot.review.placement import InlinePlacer
from bot.review.thread_matching import get_key, match_threads, read_posted_finding
from engine.types.finding import Finding, Report

# The number of digests that fit in a summary comment's marker along with its text.
_MAX_SUMMARY_DIGESTS = 4000


@dataclass(frozen=True)
class PostingPlan:
    review_body: str
    comments: tuple[InlineComment, ...]
    # The new body of each inline comment to update.
    edits: Mapping[Comment, str]
    # The summary comment's new body; None if it needs no write.
    summary: str | None


def _has_thread_ended(comment: Comment, findings: Sequence[Finding], coverage: ReviewCoverage) -> bool:
    """`comment` is open, and is the comment of none of `findings`."""
    if not markers.is_cause_key(get_key(comment)):
        return coverage.has_ended(read_posted_finding(comment))
    # A mention can now be in another comment.
    introduced = [finding for finding in findings if finding.introduced]
    if any(matches for _, _, matches in entries.match_entries(comment.body, introduced)):
        return False
    return coverage.is_file_read(comment.path) and not entries.retain_open_entries(comment.body, (), coverage)


def _plan_edit(
    comment: Comment,
    subject: Finding | CauseGroup | None,
    report: Report,
    coverage: ReviewCoverage,
    revisions: Revisions,
) -> str | None:
    """Return the new body of `comment`, or None if it is current. `subject` is None if it is no longer reported."""
    key, is_fixed = get_key(comment), markers.is_marked_fixed(comment.body)
    if isinstance(subject, Finding):
        is_current = key == markers.get_finding_key(subject) and not is_fixed
        return None if is_current else markdown.render_inline_comment(subject, revisions, with_suggestion=False)
    if subject:
        retained = entries.retain_open_entries(comment.body, report.findings, coverage, retains_omitted=False)
        body = cause_markdown.render_cause_comment(subject, revisions, retained)
        return None if markdown.is_same_content(body, comment.body) else body
    if is_fixed or not _has_thread_ended(comment, report.findings, coverage):
        return None
    return markdown.render_fixed_comment(key, comment.body, revisions)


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


def _find_rekeyed_findings(summary_body: str, recorded: Set[Finding], unposted: Sequence[Finding]) -> set[Finding]:
    """Return those of `unposted` that have an entry in the summary under another digest than their own."""
    rekeyed: set[Finding] = set()
    unclaimed = set(recorded)
    for _, _, matches in entries.match_entries(summary_body, unposted):
        if owner := next(filter(unclaimed.__contains__, matches), None):
            unclaimed.remove(owner)
        else:
            rekeyed.update([finding for finding in matches if finding not in recorded and finding not in rekeyed][:1])
    return rekeyed


def _place_comments(groups: FindingGroups, in_summary: Set[Finding], placer: InlinePlacer) -> FindingGroups:
    """Add inline comments to `placer`, and return the findings for the summary. Those of `in_summary` stay there."""
    cause_groups = [
        group
        for group in groups.cause_groups
        if not (in_summary.isdisjoint(group.mentions) and placer.add_cause_group(group))
    ]
    standalone = [finding for finding in groups.standalone if finding in in_summary or not placer.add_finding(finding)]
    return replace(groups, standalone=standalone, cause_groups=cause_groups)


def _count_digests(findings: Sequence[Finding]) -> Counter[str]:
    return Counter(map(markers.compute_finding_digest, findings))


def create_posting_plan(
    report: Report,
    hunks: Mapping[str, Sequence[Hunk]],
    posted: Sequence[Comment],
    summary: Comment | None,
    revisions: Revisions,
    max_comments: int,
    coverage: ReviewCoverage | None = None,
    notices: Sequence[str] = (),
) -> PostingPlan:
    """Plan the writes. `coverage` defaults to all but `report.skipped`; `notices` are paragraphs for the summary."""
    coverage = coverage or ReviewCoverage({skipped.path for skipped in report.skipped})
    findings = sorted(report.findings, key=lambda finding: (is_notice(finding), -finding.confidence))
    posted_body = summary.body if summary else ""
    listed = entries.find_listed_findings(posted_body, findings)
    subjects, unposted = match_threads(findings, posted, listed)
    posted_digests = Counter(markers.read_summary_marker(posted_body))
    placer = InlinePlacer(hunks, revisions, max_comments)
    recorded = _find_summary_findings(unposted.list_introduced(), posted_digests, listed)
    rekeyed = _find_rekeyed_findings(posted_body, recorded, unposted.list_introduced())
    summary_groups = _place_comments(unposted, recorded | rekeyed, placer)
    summary_findings = summary_groups.list_introduced()
    missing_digests = list(
        (posted_digests - _count_digests([*summary_findings, *summary_groups.preexisting])).elements()
    )
    # An entry does not record its digest, so each rekeyed finding replaces any missing one.
    posted_digests -= Counter(missing_digests[: len(rekeyed)])
    missing_count = len(missing_digests[len(rekeyed) :])
    digests = sorted((posted_digests | _count_digests(summary_findings)).elements())
    retained = entries.retain_open_entries(posted_body, findings, coverage) if missing_count else []
    summary_body = summary_markdown.render_summary_comment(
        summary_groups,
        digests[:_MAX_SUMMARY_DIGESTS],
        fixed_count=0 if retained else missing_count,
        revisions=revisions,
        closing_paragraphs=[*retained, *notices],
        has_inline_comments=bool(subjects or placer.comments),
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
