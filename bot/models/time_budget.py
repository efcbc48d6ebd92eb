"""The time that one review may spend on the model."""

import time
from functools import cached_property

from bot.models.server_config import TIMEOUT_VARIABLE, read_timeout_seconds


def describe_timeout(seconds: float) -> str:
    return f"the timeout of {seconds:g} s expired ({TIMEOUT_VARIABLE})"


class TimeBudget:
    """Starts on first use, so that parsing and the rules do not consume it."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    @cached_property
    def _deadline(self) -> float:
        return time.monotonic() + self.seconds

    def get_remaining_seconds(self) -> float:
        return max(0, self._deadline - time.monotonic())


def create_review_budget() -> TimeBudget:
    """Raises InputError."""
    return TimeBudget(read_timeout_seconds())
