"""Decide whether a posted finding that a review no longer reports has ended, or was only not checked or repeated."""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import cache, partial

from bot.gate import JUDGE_RULE
from bot.git.snapshot import Snapshot
from bot.review.quotes import IGNORE_DIRECTIVE, PostedFinding, count_occurrences, read_text
from engine.parsing.files import is_reviewed_path
from engine.types.finding import ModelQuotes, Report, SkippedFile

_INNER_COMMENT_MARKER = re.compile(r" (?:\*|//[/!]?|#) ")


@dataclass(frozen=True)
class ReviewCoverage:
    # The paths that were not reviewed, on either side of the change.
    unread_paths: Set[str] = frozenset()
    # The unread line ranges of the other files.
    unread_parts: Sequence[SkippedFile] = ()
    # The rules that did not run on every symbol.
    incomplete_rules: Set[str] = frozenset()
    # The head's paths, if an unread file is new in the change: a path that is not among them may be its former name.
    head_paths: Set[str] | None = None
    # Each returns the text of a path: at the merge base, and at the head.
    read_old_text: Callable[[str], str] = lambda path: ""
    read_new_text: Callable[[str], str] = lambda path: ""

    @property
    def is_complete(self) -> bool:
        """Whether the rules read every file."""
        return not (self.unread_paths or self.incomplete_rules - {JUDGE_RULE})

    def is_file_read(self, path: str) -> bool:
        return path not in self.unread_paths and (self.head_paths is None or path in self.head_paths)

    def _is_in_unread_part(self, posted: PostedFinding) -> bool:
        ranges = [part.lines for part in self.unread_parts if part.lines and part.path == posted.path]
        if not ranges:
            return False
        lines = self.read_new_text(posted.path).split("\n")
        unread_text = "\n".join(line for first, last in ranges for line in lines[first - 1 : last])
        return not posted.code_spans or count_occurrences(posted.code_spans[0], unread_text) > 0

    def _has_model_finding_ended(self, path: str, quotes: ModelQuotes) -> bool:
        """A model may not repeat a finding, so its silence counts only if the words or the evidence changed."""
        text, code = self.read_new_text(path), self.read_new_text(quotes.evidence_path)
        if count_occurrences(quotes.words, text) < quotes.words_count:
            return True
        if count_occurrences(IGNORE_DIRECTIVE, text) > quotes.directive_count:
            return True
        if count_occurrences(quotes.evidence, code) == quotes.evidence_count:
            return False
        return JUDGE_RULE not in self.incomplete_rules or code == self.read_old_text(quotes.evidence_path)

    def has_ended(self, posted: PostedFinding) -> bool:
        if not self.is_file_read(posted.path):
            return False
        if posted.quotes:
            return self._has_model_finding_ended(posted.path, posted.quotes)
        if posted.rule == JUDGE_RULE and posted.code_spans:
            # Release 0.3 stored no quotes, and no rule repeats its checks. Its message first quotes the false words.
            text, first_line = self.read_new_text(posted.path), _INNER_COMMENT_MARKER.split(posted.code_spans[0])[0]
            return not count_occurrences(first_line, text) or text == self.read_old_text(posted.path)
        return posted.rule not in self.incomplete_rules and not self._is_in_unread_part(posted)


def compute_coverage(report: Report, old: Snapshot, new: Snapshot) -> ReviewCoverage:
    """`old` and `new` must stay open while the result is used.

    The unread paths include possible renames, because similarity cannot identify those of an unreadable file.
    """
    old_paths, new_paths = set(old.paths), set(new.paths)
    added_paths = new_paths - old_paths
    unread_paths = {skipped.path for skipped in report.skipped if not skipped.lines} | report.unread_old_paths
    has_unread_addition = any(path not in old_paths for path in unread_paths)
    if any(path in old_paths and path not in new_paths for path in unread_paths):
        unread_paths |= added_paths

    @cache
    def read_new_text(path: str) -> str:
        """An absent file may have been renamed to any added one."""
        paths = [path] if path in new_paths else sorted(filter(is_reviewed_path, added_paths))
        return "\n".join(read_text(new, current_path) for current_path in paths)

    return ReviewCoverage(
        unread_paths=unread_paths,
        unread_parts=[skipped for skipped in report.skipped if skipped.lines],
        incomplete_rules=report.incomplete_rules,
        head_paths=new_paths if has_unread_addition else None,
        read_old_text=partial(read_text, old),
        read_new_text=read_new_text,
    )
