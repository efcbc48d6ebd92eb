"""Read and write GitLab's REST resources, and convert failures to forge-neutral errors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from typing import Any

from gitlab import Gitlab, GitlabError
from requests import ReadTimeout, RequestException, Response

from bot.forges import retry
from bot.forges.errors import InvalidRequestError, ReadOnlyError, RequestError, UnconfirmedWriteError

_TIMEOUT_SECONDS = 30
_DEFAULT_RATE_LIMIT_SECONDS = 60
_MAX_REASON_LENGTH = 300


def _raise_for_status(response: Response, **_options: object) -> None:
    """Raise RequestError unless `response` is 2xx.

    As a response hook, it runs before python-gitlab's retries, and before a redirect could carry the token elsewhere.
    """
    status = response.status_code
    if status < HTTPStatus.MULTIPLE_CHOICES:
        return
    try:
        data = response.json()
        reason = str(data.get("message") or data["error"])[:_MAX_REASON_LENGTH]
    except (ValueError, AttributeError, KeyError):
        reason = response.reason
    rate_limit_seconds = None
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        retry_after = response.headers.get("Retry-After", "")
        rate_limit_seconds = float(retry_after) if retry_after.isdecimal() else _DEFAULT_RATE_LIMIT_SECONDS
    raise RequestError(
        f"GitLab answered {status}: {reason}",
        status,
        is_retryable=status >= HTTPStatus.INTERNAL_SERVER_ERROR,
        rate_limit_seconds=rate_limit_seconds,
    )


class GitLabClient:
    """Every `path` parameter is relative to `/api/v4`."""

    def __init__(self, server_url: str, token: str, ca_file: str | None = None) -> None:
        self._gitlab = Gitlab(
            server_url,
            private_token=token,
            ssl_verify=ca_file or True,
            timeout=_TIMEOUT_SECONDS,
            # python-gitlab would retry a POST too, which duplicates a comment. `bot.forges.retry` does the retries.
            retry_transient_errors=False,
            keep_base_url=True,
        )
        self._gitlab.session.hooks["response"].append(_raise_for_status)

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except (RequestException, GitlabError) as error:
            message = f"no usable response from {self._gitlab.url} ({type(error).__name__})"
            raise RequestError(message, is_retryable=True, is_timeout=isinstance(error, ReadTimeout)) from None

    def _read(self, send: Callable[[], Any]) -> Any:
        return retry.retry_rate_limited(partial(retry.retry_read, self._convert_errors()(send)))

    def get_resource(self, path: str) -> Any:
        return self._read(lambda: self._gitlab.http_request("GET", path).json())

    def find_resource(self, path: str) -> Any:
        """Return the resource at `path`, or None if GitLab answers 404."""
        try:
            return self.get_resource(path)
        except RequestError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def list_resources(self, path: str, page_size: int = 100) -> list[Any]:
        return list(self._read(partial(self._gitlab.http_list, path, get_all=True, per_page=page_size)))

    def write_resource(self, method: str, path: str, content: dict[str, Any], identity: object = "") -> None:
        """Send a write, inside `retry_unconfirmed_write`. `identity` distinguishes the writes to one `path`."""
        write_key = f"{method} {path} {identity}"
        retry.raise_if_unconfirmed(write_key)
        send = partial(self._gitlab.http_request, method, path, post_data=content)
        try:
            retry.retry_rate_limited(self._convert_errors()(send))
        except RequestError as error:
            if error.is_retryable:
                raise UnconfirmedWriteError(str(error), write_key, is_timeout=error.is_timeout) from None
            if error.status == HTTPStatus.FORBIDDEN:
                raise ReadOnlyError(f"posting needs a token with the `api` scope ({error})") from None
            if error.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):
                raise InvalidRequestError(str(error)) from None
            raise
