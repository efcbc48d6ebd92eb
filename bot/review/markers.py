"""The hidden first line that identifies a docverb comment. Every later release must parse these formats."""

import hashlib
import re
from collections.abc import Sequence

from engine.types.finding import Cause, Finding

_FINDING_MARKER = re.compile(r"<!-- docverb:1 finding ([\w-]+:[0-9a-f]+)( fixed)? -->")
_SUMMARY_MARKER = re.compile(r"<!-- docverb:1 summary((?: [0-9a-f]+)*) -->")
_ANSWER_MARKER = re.compile(r"<!-- docverb:1 answer (\d{1,20}) -->")
_CAUSE_KEY_PREFIX = "cause:"


def _compute_digest(*identity: str) -> str:
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:8]


def compute_finding_digest(finding: Finding) -> str:
    """Hash the finding's identity. The line is excluded, so a rebase keeps the digest."""
    identity = (finding.rule, finding.function, finding.fingerprint_key)
    # A function's digest is stored in posted comments, and excludes the path. A page has no name but its path.
    return _compute_digest(*identity, *(() if finding.kind == "function" else (finding.kind, finding.path)))


def get_finding_key(finding: Finding) -> str:
    return f"{finding.rule}:{compute_finding_digest(finding)}"


def get_cause_key(cause: Cause) -> str:
    """Return the key of the comment on `cause`. It has the format of a finding's key."""
    return _CAUSE_KEY_PREFIX + _compute_digest(cause.description)


def is_cause_key(key: str) -> bool:
    return key.startswith(_CAUSE_KEY_PREFIX)


def format_finding_marker(finding_key: str, *, is_fixed: bool = False) -> str:
    suffix = " fixed" if is_fixed else ""
    return f"<!-- docverb:1 finding {finding_key}{suffix} -->"


def read_finding_marker(body: str) -> tuple[str, bool] | None:
    """Return the key, and whether it is marked fixed. Only the start of `body` is matched, never quoted text."""
    match = _FINDING_MARKER.match(body)
    return (match[1], bool(match[2])) if match else None


def is_marked_fixed(body: str) -> bool:
    marker = read_finding_marker(body)
    return marker is not None and marker[1]


def format_summary_marker(digests: Sequence[str]) -> str:
    return f"<!-- docverb:1 summary{''.join(f' {digest}' for digest in digests)} -->"


def read_summary_marker(body: str) -> list[str] | None:
    match = _SUMMARY_MARKER.match(body)
    return match[1].split() if match else None


def format_answer_marker(command_id: int) -> str:
    return f"<!-- docverb:1 answer {command_id} -->"


def read_answer_marker(body: str) -> int | None:
    """Return the id of the comment whose command `body` answers."""
    match = _ANSWER_MARKER.match(body)
    return int(match[1]) if match else None
