"""Record findings in a baseline, and drop the entries that a run proves fixed."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import cache, cached_property, partial

from bot.baseline import Baseline, Entry, create_entry, match_findings
from bot.gate import JUDGE_RULE, NEW_CODE_RULE
from bot.git.renames import RenameHistory
from bot.git.snapshot import Snapshot
from bot.settings import Settings
from engine.types.finding import Finding, Report
from engine.types.source import UnreadableError

_MAX_TEXT_LENGTH = 200
# Ends the `words` of a mention that only a review finds: a digest of its line, and an ordinal.
_LINE_KEY_SUFFIX = re.compile(r":[0-9a-f]{8}:\d+$")


@dataclass(frozen=True)
class CheckedScope:
    """What a run of `check` read."""

    report: Report
    settings: Settings
    paths: Set[str]
    # Whether a path, which need not exist, is under the run's arguments.
    covers_path: Callable[[str], bool] = lambda _: False
    is_audit: bool = False

    @cached_property
    def unread_lines_by_path(self) -> defaultdict[str, list[tuple[int, int] | None]]:
        """None stands for a whole file."""
        lines_by_path = defaultdict(list)
        for skipped in self.report.skipped:
            lines_by_path[skipped.path].append(skipped.lines)
        return lines_by_path

    def has_read(self, path: str, rule: str) -> bool:
        is_complete = rule not in self.settings.get_disabled_rules(path) | self.report.incomplete_rules
        return is_complete and path in self.paths and None not in self.unread_lines_by_path[path]


def _join_words(text: str) -> str:
    """Return the words of `text`, each between spaces, so that a substring test ignores wrapping and markup."""
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])


def _read_words(snapshot: Snapshot, path: str, lines: tuple[int, int] | None = None) -> str:
    try:
        source_lines = snapshot.read(path).lines
    except UnreadableError:
        return ""
    return _join_words("\n".join(source_lines[lines[0] - 1 : lines[1]] if lines else source_lines))


def _get_line_text(finding: Finding) -> str:
    """Return the words of the finding's line, or of its marked part if the line is long."""
    start, end = finding.columns
    return _join_words(finding.excerpt[start:end] if finding.excerpt[_MAX_TEXT_LENGTH:] else finding.excerpt).strip()


def _may_need_review(entry: Entry) -> bool:
    """Return whether only a review or a model finds `entry`. The entries of version 0.3.0 have no `text`."""
    return bool(entry.text or _LINE_KEY_SUFFIX.search(entry.words) or entry.rule in (JUDGE_RULE, NEW_CODE_RULE))


def _is_fixed(entry: Entry, scope: CheckedScope, history: RenameHistory, read_words: Callable[..., str]) -> bool:
    """Return whether `entry`, which the run did not find, is known to be fixed."""
    if history.snapshot.contains(entry.path):
        if not scope.has_read(entry.path, entry.rule):
            return False
        paths = frozenset([entry.path])
    elif (new_paths := history.find_new_paths(entry.path)) is None:
        return scope.covers_path("")
    elif scope.covers_path(entry.path) and all(map(scope.covers_path, new_paths)):
        paths = new_paths
    else:
        return False
    is_judged = scope.is_audit and entry.rule == JUDGE_RULE and not scope.report.usage.unjudged_passages
    if _may_need_review(entry) and not is_judged:
        unchecked_texts = [read_words(path) for path in paths]
    else:
        unchecked_texts = [read_words(path, lines) for path in paths for lines in scope.unread_lines_by_path[path]]
    phrases = [entry.text] if entry.text else re.findall(r"\w+", _LINE_KEY_SUFFIX.sub("", entry.words))
    return not any(all(_join_words(phrase) in text for phrase in phrases) for text in unchecked_texts)


def update_baseline(
    baseline: Baseline, findings: Sequence[Finding], scope: CheckedScope, history: RenameHistory
) -> Baseline:
    """Return the entries of `findings`, and those of `baseline` that `scope` does not prove fixed."""
    checked_entries = {create_entry(finding) for finding in scope.report.findings if finding.source == "rule"}
    updated = Baseline(
        entry if (entry := create_entry(finding)) in checked_entries else entry._replace(text=_get_line_text(finding))
        for finding in findings
    )
    read_words = cache(partial(_read_words, history.snapshot))
    unmatched = baseline - Baseline(match_findings(findings, baseline, history).values())
    # Where a review is recorded, `scope` also has findings that the change did not touch.
    unrecorded_entries = checked_entries.difference(updated)
    return updated + Baseline(
        entry
        for entry in unmatched.elements()
        if entry._replace(text="") in unrecorded_entries or not _is_fixed(entry, scope, history, read_words)
    )
