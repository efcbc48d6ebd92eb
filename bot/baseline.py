"""The baseline: a file of known findings, which later runs do not report."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from posixpath import basename
from typing import NamedTuple

from bot.git.renames import RenameHistory
from bot.git.snapshot import Snapshot
from engine.errors import InputError
from engine.types.finding import Finding, Report
from engine.types.source import UnreadableError

FORMAT_VERSION = 1
MAX_BASELINE_BYTES = 20_000_000


class Entry(NamedTuple):
    """A finding's identity. It has no line number, and the field names are the keys in the file."""

    path: str
    symbol: str
    rule: str
    words: str
    # The words of the line, if `check` without a model cannot find the mistake. Not part of the identity.
    text: str = ""


# A file can repeat a mistake, so a baseline is a multiset.
Baseline = Counter[Entry]


def create_entry(finding: Finding) -> Entry:
    # A module is named after its file, and an entry must survive a rename.
    symbol = "" if finding.kind == "module" else finding.function
    return Entry(finding.path, symbol, finding.rule, " ".join(finding.fingerprint_key.split()))


def _format_entry(entry: Entry) -> str:
    return json.dumps({key: value for key, value in entry._asdict().items() if value or key != "text"})


def format_baseline(baseline: Baseline) -> bytes:
    """Return JSON with one sorted entry on each line."""
    lines = ",\n".join(f"    {_format_entry(entry)}" for entry in sorted(baseline.elements()))
    findings = f"[\n{lines}\n  ]" if lines else "[]"
    return f'{{\n  "version": {FORMAT_VERSION},\n  "findings": {findings}\n}}\n'.encode()


def parse_baseline(data: bytes) -> Baseline:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from None
    match document:
        case {"version": version} if version != FORMAT_VERSION:
            raise InputError(f"its version is {version!r}, and this docverb reads version {FORMAT_VERSION}")
        case {"version": _, "findings": list(records)}:
            return Counter(_parse_entry(record, number) for number, record in enumerate(records, start=1))
    raise InputError("expected an object with `version` and a list of `findings`")


def _parse_entry(record: object, number: int) -> Entry:
    match record:
        case {"path": str(path), "symbol": str(symbol), "rule": str(rule), "words": str(words), **other}:
            return Entry(path, symbol, rule, words, str(other.get("text", "")))
    raise InputError(f"finding {number} must have the strings path, symbol, rule, words")


def read_baseline(snapshot: Snapshot, path: str) -> Baseline:
    """Raises InputError if the file is absent or damaged."""
    if not snapshot.contains(path):
        raise InputError(f"baseline {path}: no such file; `docverb check . --update-baseline` creates it")
    try:
        return parse_baseline(snapshot.read(path, MAX_BASELINE_BYTES).data)
    except (InputError, UnreadableError) as error:
        raise InputError(f"baseline {path}: {error}") from None


def read_base_baseline(base: Snapshot, new: Snapshot, path: str) -> Baseline:
    """Return the baseline for a change, which the change cannot extend.

    It is empty if `path` is, and for the change that adds or repairs the file.
    """
    if not path:
        return Baseline()
    try:
        return read_baseline(base, path)
    except InputError:
        read_baseline(new, path)
        return Baseline()


def _may_be_renamed(entry: Entry, finding: Finding, history: RenameHistory) -> bool:
    new_paths = history.find_new_paths(entry.path)
    if new_paths is None:
        return not finding.introduced and basename(entry.path) == basename(finding.path)
    return finding.path in new_paths


def match_findings(findings: Sequence[Finding], baseline: Baseline, history: RenameHistory) -> dict[int, Entry]:
    """Return the entries that `findings` match, by index. Each entry matches one finding at most.

    The entry of a file that no longer exists matches in the files that it may have been renamed to.
    """
    entries = [create_entry(finding) for finding in findings]
    matches: dict[int, Entry] = {}
    # A mistake that predates the change takes an entry first.
    indexes = sorted(range(len(findings)), key=lambda index: findings[index].introduced)
    unmatched = list(baseline.elements())
    # A file that was moved keeps its base name, so that is tried before any name.
    for get_path_key in (str, basename, lambda _: ""):
        groups = defaultdict(list)
        for entry in unmatched:
            groups[entry._replace(path=get_path_key(entry.path), text="")].append(entry)
        for index in indexes:
            finding, group = findings[index], groups[entries[index]._replace(path=get_path_key(entries[index].path))]
            for position in reversed(range(0 if index in matches else len(group))):
                if group[position].path == finding.path or _may_be_renamed(group[position], finding, history):
                    matches[index] = group.pop(position)
                    break
        unmatched = [entry for group in groups.values() for entry in group if not history.snapshot.contains(entry.path)]
    return matches


def remove_known_findings(report: Report, baseline: Baseline, history: RenameHistory) -> Report:
    matches = match_findings(report.findings, baseline, history) if baseline else {}
    findings = tuple(finding for index, finding in enumerate(report.findings) if index not in matches)
    return replace(report, findings=findings, baselined_count=report.baselined_count + len(matches))
