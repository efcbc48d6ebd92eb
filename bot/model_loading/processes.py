"""Helpers for the child processes that download and convert the language model."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Terminated(BaseException):
    """Raised in the main thread on SIGTERM."""


def _raise_terminated(*_: object) -> None:
    # A second SIGTERM must not interrupt the cleanup.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise _Terminated


@contextmanager
def unwind_on_sigterm() -> Iterator[None]:
    """On SIGTERM, run the block's cleanup handlers before the process terminates.

    Has no effect outside the main thread, or if the application has its own SIGTERM handler.
    """
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _raise_terminated)
    try:
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
    except _Terminated:
        signal.raise_signal(signal.SIGTERM)
        # PID 1 in a container ignores signals whose disposition is the default.
        raise SystemExit(128 + signal.SIGTERM) from None


def build_module_command(module: str) -> list[str]:
    """Return the command that runs `module` without the working directory, which is untrusted, on `sys.path`."""
    return [sys.executable, "-I" if sys.flags.isolated else "-P", "-m", module]


def describe_failure(stderr: str, exit_status: int) -> str:
    return stderr.strip().rpartition("\n")[2] or f"exit status {exit_status}"
