"""The errors that every forge raises in place of its client library's."""

from engine.errors import InputError


class ForgeError(InputError):
    """The base class of the errors from a forge's API."""


class RequestError(ForgeError):
    """A request failed with the HTTP `status`, which is None for a network error.

    `is_retryable` means that an idempotent request may succeed when repeated. `rate_limit_seconds` is the time until
    the rate limit ends, if a rate limit caused the error.
    """

    def __init__(
        self,
        message: str,
        status: int | None = None,
        *,
        is_retryable: bool = False,
        is_timeout: bool = False,
        rate_limit_seconds: float | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.is_retryable = is_retryable
        self.is_timeout = is_timeout
        self.rate_limit_seconds = rate_limit_seconds

    @property
    def is_transient(self) -> bool:
        return self.is_retryable or self.rate_limit_seconds is not None


class ReadOnlyError(ForgeError):
    """The token lacks write permission, as on a pull request from a fork."""


class InvalidRequestError(ForgeError):
    """The forge rejected the request's content, so a retry cannot succeed."""


class UnconfirmedWriteError(ForgeError):
    """A write timed out or got a 5xx response, so the forge may have stored it, or may still store it."""

    def __init__(self, message: str, write_key: str = "", *, is_timeout: bool = False) -> None:
        super().__init__(message)
        self.write_key = write_key
        self.is_timeout = is_timeout
