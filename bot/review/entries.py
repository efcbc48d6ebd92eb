"""The one-line entries by which a comment lists findings. Posted entries are parsed to find those still open."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes

from bot.review.coverage import Coverage
from bot.review.markdown import Revisions, render_location
from engine.types.finding import Finding

# No line of a diff block starts with a bracket or an asterisk, so a patch cannot contain an entry.
_ENTRY = re.compile(
    r"^(?:\* )?(?P<text>\[`[^`\n]*`\]\(\S*?/blob/[0-9a-f]{40,64}/(?P<path>[^\s#?]+)\S*?#L\d+\) "
    r"\*\*(?P<rule>[\w-]+)\*\*: (?P<message>[^\r\n]*))",
    re.MULTILINE,
)
_OMISSION = re.compile(r"^And (\d+ )?more, which `docverb review` prints\.", re.MULTILINE)
_MAX_UNCHECKED_LENGTH = 15_000


@dataclass(frozen=True)
class _PostedEntry:
    path: str
    rule: str
    message: str
    text: str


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
    return f"{render_location(finding, revisions)} **{finding.rule}**: {finding.message}"


def render_omission(omitted_count: int) -> list[str]:
    return [f"And {omitted_count} more, which `docverb review` prints."] if omitted_count else []


def render_entry_list(
    findings: Sequence[Finding], revisions: Revisions, max_length: int, *, is_tracked: bool = True
) -> list[str]:
    """Return a list of the `findings` that fit in `max_length`, and a count of the others.

    Unless `is_tracked`, the bullets and the count have a form that `retain_unchecked_entries` does not parse.
    """
    bullet = "*" if is_tracked else "-"
    items = take_within_length((f"{bullet} {render_entry(finding, revisions)}" for finding in findings), max_length)
    omission = render_omission(len(findings) - len(items))
    if not is_tracked:
        items, omission = [*items, *(f"- {text}" for text in omission)], []
    return ["\n".join(items), *omission] if items else omission


def _parse_entries(body: str) -> list[_PostedEntry]:
    return [
        _PostedEntry(os.fsdecode(unquote_to_bytes(match["path"])), match["rule"], match["message"], match["text"])
        for match in _ENTRY.finditer(body)
    ]


def find_listed_findings(body: str, findings: Iterable[Finding]) -> set[Finding]:
    """Return those of `findings` that have an entry in `body`."""
    listed = {(entry.path, entry.rule, entry.message) for entry in _parse_entries(body)}
    return {finding for finding in findings if (finding.path, finding.rule, finding.message) in listed}


def retain_unchecked_entries(
    body: str, findings: Iterable[Finding], coverage: Coverage, *, retains_omitted: bool = True
) -> list[str]:
    """Return paragraphs for the entries of `body` that are neither in `findings` nor known to be fixed."""
    reported = {(finding.path, finding.rule, finding.message) for finding in findings}
    entries = [
        entry
        for entry in _parse_entries(body)
        if not coverage.is_checked(entry.path, entry.rule) and (entry.path, entry.rule, entry.message) not in reported
    ]
    # An omitted entry has no recorded path, so it may belong to any unread file.
    has_omitted = retains_omitted and not coverage.is_complete and bool(_OMISSION.search(body))
    if not (entries or has_omitted):
        return []
    texts = take_within_length((entry.text for entry in entries), _MAX_UNCHECKED_LENGTH)
    paragraphs = ["Still open, because the latest review could not check them:", *texts]
    if has_omitted or len(texts) < len(entries):
        paragraphs.append("And more, which `docverb review` prints.")
    return paragraphs
