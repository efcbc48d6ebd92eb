"""Send one request to GitHub's API, and convert PyGithub's exceptions to forge-neutral errors."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from github import GithubException, RateLimitExceededException
from github.Requester import Requester
from requests import ReadTimeout, RequestException

from bot.forges.errors import RequestError

_DEFAULT_RATE_LIMIT_SECONDS = 60


def get_api_url() -> str:
    return os.environ.get("GITHUB_API_URL", "").rstrip("/") or "https://api.github.com"


def _get_retry_after_seconds(error: GithubException) -> float | None:
    """Return the seconds to wait if `error` is a rate limit."""
    if error.status not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return None
    headers = {name.lower(): value for name, value in (error.headers or {}).items()}
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(float(headers["x-ratelimit-reset"]) - time.time(), 1)
    has_limit_header = "retry-after" in headers or headers.get("x-ratelimit-remaining") == "0"
    if has_limit_header or isinstance(error, RateLimitExceededException) or error.status != HTTPStatus.FORBIDDEN:
        return _DEFAULT_RATE_LIMIT_SECONDS
    return None


@contextmanager
def convert_api_errors() -> Iterator[None]:
    """Raise RequestError in place of the exceptions of PyGithub and requests."""
    try:
        yield
    except RequestException as error:
        message = f"no usable response from {get_api_url()} ({type(error).__name__})"
        raise RequestError(message, is_retryable=True, is_timeout=isinstance(error, ReadTimeout)) from None
    except GithubException as error:
        reason = error.data.get("message") if isinstance(error.data, dict) else None
        status = error.status
        raise RequestError(
            f"GitHub answered {status}: {reason or 'no reason'}",
            status,
            # GitHub answers a read with 422 when a diff takes too long to compute.
            is_retryable=status == HTTPStatus.UNPROCESSABLE_ENTITY or status >= HTTPStatus.INTERNAL_SERVER_ERROR,
            rate_limit_seconds=_get_retry_after_seconds(error),
        ) from None


@convert_api_errors()
def send_graphql_query(requester: Requester, query: str) -> Any:
    return requester.graphql_query(query, {})[1]["data"]


@convert_api_errors()
def send_request(
    requester: Requester, method: str, url: str, parameters: dict[str, Any] | None = None, body: object = None
) -> tuple[dict[str, Any], Any]:
    """Return the headers and the JSON of a 2xx response. Raises RequestError for any other status, 3xx included."""
    try:
        status, headers, text = requester.requestJson(method, url, parameters, input=body)
    except RuntimeError as error:  # PyGithub's error for a 301 that loops or leaves the API's host.
        raise GithubException(HTTPStatus.MOVED_PERMANENTLY.value, {"message": str(error)}, {}) from None
    try:
        data = json.loads(text)
    except ValueError:
        data = {"message": "the response is not JSON"}
        if status < HTTPStatus.MULTIPLE_CHOICES:
            status = HTTPStatus.BAD_GATEWAY.value
    if status >= HTTPStatus.MULTIPLE_CHOICES:
        raise requester.createException(status, headers, data if isinstance(data, dict) else {})
    return headers, data
