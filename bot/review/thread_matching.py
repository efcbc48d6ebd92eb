"""Match a review's findings and causes to the inline comments that earlier reviews posted."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace

from bot.forges.protocol import Comment
from bot.review import entries, markdown, markers
from bot.review.grouping import CauseGroup, FindingGroups, group_findings
from bot.review.quotes import PostedFinding
from engine.types.finding import Finding

# The index of a finding or a cause group, a comment that can be its own, and the position that it was reported at.
_Pair = tuple[int, Comment, str, int]


def get_key(comment: Comment) -> str:
    return (markers.read_finding_marker(comment.body) or ("",))[0]


def read_posted_finding(comment: Comment) -> PostedFinding:
    """`comment` is an open comment on one finding."""
    return PostedFinding(comment.path, get_key(comment).partition(":")[0], markdown.read_message(comment.body))


def _add_nearest_pairs(pairs: Iterable[_Pair], index_by_comment: dict[Comment, int]) -> None:
    """Add the `pairs` of which both sides are unmatched, preferring the same path and then the nearest line."""
    matched_indexes = set(index_by_comment.values())
    ranked = sorted(pairs, key=lambda pair: (pair[1].path != pair[2], abs(pair[1].line - pair[3]), pair[0], pair[1].id))
    for index, comment, _, _ in ranked:
        if index not in matched_indexes and comment not in index_by_comment:
            index_by_comment[comment] = index
            matched_indexes.add(index)


def _match_findings(
    findings: Sequence[Finding], comments_by_key: Mapping[str, Sequence[Comment]], listed: Set[Finding]
) -> dict[Comment, int]:
    index_by_comment: dict[Comment, int] = {}
    # Functions of one name share their keys, so a finding that is listed elsewhere has not moved from another file.
    key_pairs = (
        (index, comment, finding.path, finding.line)
        for index, finding in enumerate(findings)
        for comment in comments_by_key.get(markers.get_finding_key(finding), ())
        if finding not in listed or comment.path == finding.path
    )
    _add_nearest_pairs(key_pairs, index_by_comment)
    # An edit of the sentence, or a rename of its symbol, gives the same mistake another key.
    unmatched = {
        comment: read_posted_finding(comment)
        for key, comments in comments_by_key.items()
        for comment in comments
        if not (markers.is_cause_key(key) or markers.is_marked_fixed(comment.body) or comment in index_by_comment)
    }
    word_pairs = (
        (index, comment, finding.path, finding.line)
        for comment, posted in unmatched.items()
        for index, finding in enumerate(findings)
        if finding.introduced and posted.is_same_mistake(finding) and finding not in listed
    )
    _add_nearest_pairs(word_pairs, index_by_comment)
    return index_by_comment


def _match_groups(groups: Sequence[CauseGroup], comments_by_key: Mapping[str, Sequence[Comment]]) -> dict[Comment, int]:
    index_by_comment: dict[Comment, int] = {}
    key_pairs = (
        (index, comment, cause.path, cause.line)
        for index, group in enumerate(groups)
        for cause in group.causes
        for comment in comments_by_key.get(markers.get_cause_key(cause), ())
    )
    _add_nearest_pairs(key_pairs, index_by_comment)
    # Another edit of the code gives the same mentions another cause.
    index_by_mention = {mention: index for index, group in enumerate(groups) for mention in group.mentions}
    word_pairs = [
        (index_by_mention[mention], comment, mention.cause.path, mention.cause.line)
        for key, comments in comments_by_key.items()
        for comment in comments
        if markers.is_cause_key(key) and comment not in index_by_comment
        for _, _, mentions in entries.match_entries(comment.body, index_by_mention)
        for mention in mentions
        if mention.cause
    ]
    _add_nearest_pairs(word_pairs, index_by_comment)
    return index_by_comment


def match_threads(
    findings: Sequence[Finding], posted: Sequence[Comment], listed: Set[Finding]
) -> tuple[dict[Comment, Finding | CauseGroup], FindingGroups]:
    """Return the subject of each comment in `posted` that is still reported, and the findings that have no comment.

    `listed` has the findings with an entry in the summary comment.
    """
    comments_by_key = defaultdict(list)
    for comment in posted:
        comments_by_key[get_key(comment)].append(comment)
    finding_indexes = _match_findings(findings, comments_by_key, listed)
    matched_indexes = set(finding_indexes.values())
    groups = group_findings(finding for index, finding in enumerate(findings) if index not in matched_indexes)
    group_indexes = _match_groups(groups.cause_groups, comments_by_key)
    subjects: dict[Comment, Finding | CauseGroup] = {
        **{comment: findings[index] for comment, index in finding_indexes.items()},
        **{comment: groups.cause_groups[index] for comment, index in group_indexes.items()},
    }
    unposted = [group for index, group in enumerate(groups.cause_groups) if index not in group_indexes.values()]
    return subjects, replace(groups, cause_groups=unposted)
