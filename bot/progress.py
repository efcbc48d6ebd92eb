"""Report progress on stderr. An operation shorter than the initial delay prints nothing and never imports rich."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
_INITIAL_DELAY_SECONDS = 1.0
_LOG_INTERVAL_SECONDS = 10.0


def log_message(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def track_progress(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    """Yield `items`, with a progress bar if stderr is a terminal, and periodic log lines otherwise."""
    remaining = iter(items)
    next_report_time = time.monotonic() + _INITIAL_DELAY_SECONDS
    for completed_count, item in enumerate(remaining, start=1):
        yield item
        if time.monotonic() < next_report_time or completed_count == total:
            continue
        if sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            console = Console(stderr=True)
            yield from progress.track(remaining, description, total, completed_count, console=console, transient=True)
        else:
            log_message(f"{description}: {completed_count} of {total}")
            next_report_time = time.monotonic() + _LOG_INTERVAL_SECONDS
