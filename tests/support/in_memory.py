"""A repository in memory and an unavailable language model, for calling the engine directly."""

from engine import api
from engine.classifiers.model_store import ModelStore
from engine.generation.protocol import ModelUnavailableError
from engine.index.memory_repository import MemoryRepository
from engine.types.finding import Finding
from engine.types.source import Source


class UnavailableGenerator:
    def generate(self, prompts):
        raise ModelUnavailableError("no model")


def review_file(old: Source, new: Source) -> tuple[Finding, ...]:
    """Return the findings on existing comments for one file's change."""
    return api.review_change(
        [old], [new], MemoryRepository([new]), ModelStore(), UnavailableGenerator(), frozenset(["missing-doc"])
    ).findings
