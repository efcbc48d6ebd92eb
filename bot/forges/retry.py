"""Retry the forge requests that are safe to retry."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import TypeVar

from bot.forges.errors import RequestError, UnconfirmedWriteError

Result = TypeVar("Result")
_MAX_SEND_COUNT = 3
_MAX_RATE_LIMIT_SECONDS = 120
_READ_RETRY_SECONDS = (0.5, 1, 2)
# The intervals at which an unconfirmed write is polled. A forge can store a write after a 5xx response.
_POLL_SECONDS_AFTER_ERROR = (2, 4, 6)
_POLL_SECONDS_AFTER_TIMEOUT = (2, 4, 8, 16, 30, 30)

# The writes that the enclosing `retry_unconfirmed_write` call is polling for, by write key.
_unconfirmed_writes: ContextVar[Mapping[str, UnconfirmedWriteError]] = ContextVar("unconfirmed_writes")


def retry_rate_limited(send: Callable[[], Result]) -> Result:
    """Call `send`, and again after each rate limit of at most `_MAX_RATE_LIMIT_SECONDS`."""
    for _ in range(_MAX_SEND_COUNT - 1):
        try:
            return send()
        except RequestError as error:
            seconds = error.rate_limit_seconds
            if seconds is None or seconds > _MAX_RATE_LIMIT_SECONDS:
                raise
        time.sleep(seconds)
    return send()


def retry_read(send: Callable[[], Result]) -> Result:
    """Call `send`, which must be idempotent, and again with backoff while its error is retryable."""
    for seconds in _READ_RETRY_SECONDS:
        try:
            return send()
        except RequestError as error:
            if not error.is_retryable:
                raise
        time.sleep(seconds)
    return send()


def raise_if_unconfirmed(write_key: str) -> None:
    """Keep a write from being sent again while `retry_unconfirmed_write` is polling for it."""
    if error := _unconfirmed_writes.get({}).get(write_key):
        raise error


def retry_unconfirmed_write(attempt: Callable[[], Result]) -> Result:
    """Call `attempt`, which must read the forge's state before it writes, until none of its writes is unconfirmed.

    While a write is unconfirmed, `attempt` only polls: `raise_if_unconfirmed` blocks that write. If it does not
    appear, it is sent again, except after a timeout: that request may still be running, and a review cannot be deleted.
    """
    unconfirmed: dict[str, UnconfirmedWriteError] = {}
    poll_intervals: dict[str, Iterator[int]] = {}
    send_counts: Counter[str] = Counter()
    reset_token = _unconfirmed_writes.set(unconfirmed)
    try:
        while True:
            try:
                return attempt()
            except UnconfirmedWriteError as error:
                key = error.write_key
                if key not in unconfirmed:
                    unconfirmed[key] = error
                    send_counts[key] += 1
                    intervals = _POLL_SECONDS_AFTER_TIMEOUT if error.is_timeout else _POLL_SECONDS_AFTER_ERROR
                    poll_intervals[key] = iter(intervals)
                elif seconds := next(poll_intervals[key], None):
                    time.sleep(seconds)
                elif error.is_timeout or send_counts[key] >= _MAX_SEND_COUNT:
                    raise
                else:
                    del unconfirmed[key]
    finally:
        _unconfirmed_writes.reset(reset_token)
