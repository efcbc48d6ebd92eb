"""The one-line entries by which a comment lists findings. Posted entries are parsed to find those still open."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import unquote_to_bytes

from bot.review.coverage import ReviewCoverage
from bot.review.markdown import Revisions, render_location
from bot.review.quotes import PostedFinding, format_message
from engine.types.finding import Finding

# No line of a diff block starts with a bracket or an asterisk, so a patch cannot contain an entry.
_ENTRY = re.compile(
    r"^(?:\* )?(?P<text>\[`[^`\n]*`\]\(\S*?/blob/[0-9a-f]{40,64}/(?P<path>[^\s#?]+)\S*?#L\d+\) "
    r"\*\*(?P<rule>[\w-]+)\*\*: (?P<message>[^\r\n]*))",
    re.MULTILINE,
)
_OMISSION = re.compile(r"^And (\d+ )?more, which `docverb review` prints\.", re.MULTILINE)
_MAX_RETAINED_LENGTH = 15_000


def take_within_length(texts: Iterable[str], max_length: int) -> list[str]:
    """Return the longest prefix of `texts` that fits in `max_length` characters, with two for each separator."""
    taken = []
    for text in texts:
        max_length -= len(text) + 2
        if max_length < 0:
            break
        taken.append(text)
    return taken


def render_entry(finding: Finding, revisions: Revisions) -> str:
    return f"{render_location(finding, revisions)} **{finding.rule}**: {format_message(finding)}"


def render_omission(omitted_count: int) -> list[str]:
    return [f"And {omitted_count} more, which `docverb review` prints."] if omitted_count else []


def render_entry_list(
    findings: Sequence[Finding], revisions: Revisions, max_length: int, *, is_tracked: bool = True
) -> list[str]:
    """Return a list of the `findings` that fit in `max_length`, and a count of the others.

    Unless `is_tracked`, the bullets and the count have a form that `retain_open_entries` does not parse.
    """
    bullet = "*" if is_tracked else "-"
    items = take_within_length((f"{bullet} {render_entry(finding, revisions)}" for finding in findings), max_length)
    omission = render_omission(len(findings) - len(items))
    if not is_tracked:
        items, omission = [*items, *(f"- {text}" for text in omission)], []
    return ["\n".join(items), *omission] if items else omission


def parse_entries(body: str) -> list[tuple[PostedFinding, str]]:
    """Return each finding that `body` lists, with its entry."""
    return [
        (PostedFinding(os.fsdecode(unquote_to_bytes(match["path"])), match["rule"], match["message"]), match["text"])
        for match in _ENTRY.finditer(body)
    ]


def find_listed_findings(body: str, findings: Iterable[Finding]) -> set[Finding]:
    """Return those of `findings` that have an entry in `body`."""
    listed = {(posted.path, posted.rule, posted.message) for posted, _ in parse_entries(body)}
    return {finding for finding in findings if (finding.path, finding.rule, finding.message) in listed}


def match_entries(body: str, findings: Iterable[Finding]) -> list[tuple[PostedFinding, str, list[Finding]]]:
    """Return each finding that `body` lists, with its entry and those of `findings` that are the same mistake."""
    findings_by_path = defaultdict(list)
    for finding in findings:
        findings_by_path[finding.path].append(finding)
    return [
        (posted, entry, list(filter(posted.is_same_mistake, findings_by_path[posted.path])))
        for posted, entry in parse_entries(body)
    ]


def retain_open_entries(
    body: str, findings: Iterable[Finding], coverage: ReviewCoverage, *, retains_omitted: bool = True
) -> list[str]:
    """Return paragraphs for the entries of `body` that are not in `findings`, and have not ended."""
    entries = [
        entry for posted, entry, matches in match_entries(body, findings) if not (matches or coverage.has_ended(posted))
    ]
    # An omitted entry has no recorded path, so it may belong to any unread file.
    has_omitted = retains_omitted and not coverage.is_complete and bool(_OMISSION.search(body))
    if not (entries or has_omitted):
        return []
    texts = take_within_length(entries, _MAX_RETAINED_LENGTH)
    paragraphs = ["Still open, although the latest review did not check or repeat them:", *texts]
    if has_omitted or len(texts) < len(entries):
        paragraphs.append("And more, which `docverb review` prints.")
    return paragraphs
