"""A drafted doc comment."""

from typing import NamedTuple

from engine.types.finding import Fix


class CommentDraft(NamedTuple):
    # Inserts the comment.
    fix: Fix
    confidence: float
