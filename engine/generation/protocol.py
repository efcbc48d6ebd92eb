"""The interface that every language model back end implements."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Protocol

MAX_NEW_TOKENS = 40


@dataclass(frozen=True, slots=True)
class Generation:
    # The rest of the prompt's last line; empty if the model did not finish it.
    text: str
    mean_log_probability: float
    # The text and the log-probability of each token, including the one that ends the line.
    tokens: Sequence[tuple[str, float]] = ()

    @classmethod
    def create(cls, text: str, tokens: Sequence[tuple[str, float]]) -> "Generation":
        return cls(text, sum(value for _, value in tokens) / max(len(tokens), 1), tokens)

    def list_log_probabilities(self, length: int) -> list[float]:
        """Return the log-probabilities of the tokens that start in the first `length` characters of `text`."""
        starts = accumulate((len(token_text) for token_text, _ in self.tokens), initial=0)
        values = [value for start, (_, value) in zip(starts, self.tokens, strict=False) if start < length]
        return values or [self.mean_log_probability]


class ModelUnavailableError(Exception):
    """The language model cannot be downloaded, loaded or run; the message gives the cause."""


class Generator(Protocol):
    def generate(self, prompts: Sequence[str]) -> Iterable[Generation]:
        """Return the greedy one-line completion of each prompt. Raises ModelUnavailableError."""
