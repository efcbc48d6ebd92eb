"""Choose the diff lines of new inline comments."""

from collections.abc import Mapping, Sequence

from bot.forges.protocol import InlineComment
from bot.review import cause_markdown, markdown
from bot.review.grouping import CauseGroup
from bot.review.hunks import Hunk, find_old_line
from bot.review.markdown import Revisions
from engine.types.finding import Cause, Finding


def _find_anchor_line(finding: Finding, hunks: Sequence[Hunk]) -> int | None:
    """Return the finding's line if it is in `hunks`, and otherwise a changed line in its span."""
    first_line, last_line = finding.span
    anchors = [
        *(finding.line for hunk in hunks if finding.line in hunk.lines),
        *(line for hunk in hunks for line in hunk.added if first_line <= line <= last_line),
        *(line for hunk in hunks for line in hunk.beside_deletion if first_line <= line <= last_line),
    ]
    return anchors[0] if anchors else None


def _find_cause_line(cause: Cause, hunks: Sequence[Hunk]) -> int | None:
    """Return the line of `cause` if it is in `hunks`. A deletion at the end of a file has only a preceding line."""
    anchors = [
        *(cause.line for hunk in hunks if cause.line in hunk.added or cause.line in hunk.beside_deletion),
        *(cause.line - 1 for hunk in hunks if cause.line in hunk.deletions and cause.line - 1 in hunk.lines),
        *(cause.line for hunk in hunks if cause.line in hunk.lines),
    ]
    return anchors[0] if anchors else None


class InlinePlacer:
    """Collects up to `max_comments` in `comments`. Each `add_` method returns whether it added one."""

    def __init__(self, hunks_by_path: Mapping[str, Sequence[Hunk]], revisions: Revisions, max_comments: int) -> None:
        self._hunks_by_path = hunks_by_path
        self._revisions = revisions
        self._max_comments = max_comments
        self._suggested_lines: set[tuple[str, int]] = set()
        self.comments: list[InlineComment] = []

    def _get_hunks(self, path: str) -> Sequence[Hunk]:
        """Return the hunks of `path`, or none once `max_comments` is reached."""
        return self._hunks_by_path.get(path, ()) if len(self.comments) < self._max_comments else ()

    def _append_comment(self, path: str, lines: range, body: str) -> None:
        self.comments.append(InlineComment(path, lines, body, find_old_line(self._get_hunks(path), lines[-1])))

    def _add_suggestion(self, finding: Finding) -> bool:
        """Add a suggestion if the finding's fix is in one hunk and overlaps no earlier suggestion."""
        if not (finding.fix and markdown.can_suggest(finding.fix)):
            return False
        lines = range(finding.fix.start_line, finding.fix.end_line + 1)
        if not any(lines[0] in hunk.lines and lines[-1] in hunk.lines for hunk in self._get_hunks(finding.path)):
            return False
        # Two suggestions for one line cannot be applied together.
        positions = {(finding.path, line) for line in lines}
        if positions & self._suggested_lines:
            return False
        self._suggested_lines |= positions
        body = markdown.render_inline_comment(finding, self._revisions, with_suggestion=True)
        self._append_comment(finding.path, lines, body)
        return True

    def add_finding(self, finding: Finding) -> bool:
        if self._add_suggestion(finding):
            return True
        if line := _find_anchor_line(finding, self._get_hunks(finding.path)):
            body = markdown.render_inline_comment(finding, self._revisions, with_suggestion=False)
            self._append_comment(finding.path, range(line, line + 1), body)
        return line is not None

    def add_cause_group(self, group: CauseGroup) -> bool:
        """Add one comment: a suggestion for an only mention, or else the whole patch on the line of a cause."""
        if len(group.mentions) == 1 and self._add_suggestion(group.mentions[0]):
            return True
        for cause in (group.cause, *group.causes):
            if line := _find_cause_line(cause, self._get_hunks(cause.path)):
                body = cause_markdown.render_cause_comment(group, self._revisions)
                self._append_comment(cause.path, range(line, line + 1), body)
                return True
        return False
