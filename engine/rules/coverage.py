"""The record of what a run did not read."""

from collections import defaultdict

from engine.types.finding import SkippedFile
from engine.types.symbol import Doc

# The rules do not read a longer comment or page block.
MAX_COMMENT_LENGTH = 200_000


def is_oversized(doc: Doc) -> bool:
    return len(doc.raw) > MAX_COMMENT_LENGTH


class Coverage:
    """The rules append to it, and never read it."""

    def __init__(self) -> None:
        # The inner dictionaries are ordered sets.
        self._notes_by_rule: dict[str, dict[str, None]] = defaultdict(dict)
        self._other_notes: dict[str, None] = {}
        self._unread: dict[SkippedFile, None] = {}

    def record_limit(self, rule_name: str, note: str) -> None:
        """Record that the rule stopped early. `note` is a sentence for the user."""
        self._notes_by_rule[rule_name][note] = None

    def record_note(self, note: str) -> None:
        """Record a limit that leaves the findings of every rule complete."""
        self._other_notes[note] = None

    def record_unread(self, part: SkippedFile) -> None:
        self._unread[part] = None

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(note for notes in (*self._notes_by_rule.values(), self._other_notes) for note in notes)

    @property
    def incomplete_rules(self) -> frozenset[str]:
        return frozenset(self._notes_by_rule)

    @property
    def unread(self) -> tuple[SkippedFile, ...]:
        return tuple(self._unread)
