"""Classify a job's exception as plain data, which can cross a process boundary and holds no reviewed code."""

import traceback
from dataclasses import dataclass
from http import HTTPStatus

from sqlalchemy.exc import SQLAlchemyError

from bot.forges.errors import RequestError, UnconfirmedWriteError
from bot.git.client import GitError
from bot.reporters.sanitization import sanitize_log_line
from bot.server.process import ProcessError
from engine.errors import InputError


class StaleReadError(Exception):
    """The API still returns the state from before the webhook event."""


_TRANSIENT_ERRORS = (UnconfirmedWriteError, GitError, StaleReadError, SQLAlchemyError)


@dataclass(frozen=True)
class Failure:
    error_type: str
    # For the server's log.
    details: str
    # For the check run, so it names nothing on the server.
    cause: str
    is_transient: bool = False
    is_crash: bool = False
    rate_limit_seconds: float | None = None


def describe_error(error: Exception) -> str:
    """Return a log message. An unexpected error gets only its traceback: its message may quote reviewed code."""
    if isinstance(error, ProcessError):
        return f"the process {error}"
    if isinstance(error, InputError | OSError):
        return sanitize_log_line(str(error))
    if isinstance(error, _TRANSIENT_ERRORS):
        return type(error).__name__
    return f"{type(error).__name__} at\n{''.join(traceback.format_tb(error.__traceback__)).rstrip()}"


def classify_error(error: Exception) -> Failure:
    error_type, details = type(error).__name__, describe_error(error)
    if isinstance(error, ProcessError):
        return Failure(error_type, details, details, is_crash=True)
    if isinstance(error, MemoryError):
        return Failure(error_type, details, "the process ran out of memory", is_crash=True)
    if isinstance(error, RequestError):
        if error.status is None:
            return Failure(error_type, details, "the API did not respond", is_transient=True)
        is_transient = error.status == HTTPStatus.UNAUTHORIZED or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR
        return Failure(error_type, details, details, is_transient, rate_limit_seconds=error.rate_limit_seconds)
    return Failure(error_type, details, f"the job raised {error_type}", isinstance(error, _TRANSIENT_ERRORS))
