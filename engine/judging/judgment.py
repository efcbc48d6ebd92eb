"""The judge's result for one review or audit."""

from dataclasses import dataclass, field

from engine.candidates import Candidate
from engine.types.chat import SelfTest
from engine.types.finding import RelatedPassage, SkippedFile, Usage


@dataclass(frozen=True)
class Judgment:
    candidates: tuple[Candidate, ...] = ()
    related: tuple[RelatedPassage, ...] = ()
    usage: Usage = field(default_factory=Usage)
    # The part of the token budget that the requests take, whether or not their replies are cached.
    estimated_tokens: int = 0
    self_test: SelfTest | None = None
    notes: tuple[str, ...] = ()
    skipped: tuple[SkippedFile, ...] = ()
    # False if there was no judge or a selected passage was not judged, so that an absent finding may not be fixed.
    is_complete: bool = True
