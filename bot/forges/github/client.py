"""Read and write one repository's REST resources, with retries, pagination and redirects."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from itertools import count
from typing import Any, Self

from github import Auth, Github

from bot.forges import retry
from bot.forges.errors import InvalidRequestError, ReadOnlyError, RequestError, UnconfirmedWriteError
from bot.forges.github import transport
from bot.forges.retry import Result
from engine.errors import InputError

SECONDS_BETWEEN_WRITES = 1.0
_TIMEOUT_SECONDS = 15


class Client(Github):
    waits_for_rate_limit = True

    def __enter__(self) -> Self:
        return self


def create_client(token: str | Auth.Auth | None, *, wait_on_rate_limit: bool = True) -> Client:
    """Return a client. With `wait_on_rate_limit`, a short rate limit causes a sleep instead of RequestError."""
    client = Client(
        base_url=transport.get_api_url(),
        auth=Auth.Token(token) if token and isinstance(token, str) else token or None,
        # PyGithub's default retries a POST too, which posts a review twice. `bot.forges.retry` does the retries.
        retry=None,
        timeout=_TIMEOUT_SECONDS,
        seconds_between_requests=0,
        seconds_between_writes=SECONDS_BETWEEN_WRITES,
        per_page=100,
        lazy=True,
        api_version="2022-11-28",
    )
    client.waits_for_rate_limit = wait_on_rate_limit
    return client


@contextmanager
def translate_api_errors(subject: str) -> Iterator[None]:
    """Raise InputError with a message for the user, prefixed with `subject`, when a request fails."""
    try:
        with transport.convert_api_errors():
            yield
    except RequestError as error:
        message = f"{subject}: {error}"
        if error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.NOT_FOUND):
            message += "; check the repository name, and that GITHUB_TOKEN is set and has `contents: read`"
        raise InputError(message) from None


class RepositoryClient:
    """Requests under `/repos/{full_name}`. Every `path` parameter is relative to that."""

    def __init__(self, client: Client, full_name: str) -> None:
        self._requester = client.requester
        self.full_name = full_name
        self.waits_for_rate_limit = client.waits_for_rate_limit
        # Called immediately before every write request, retries included. An exception from it cancels the write.
        self.before_write: Callable[[], None] = lambda: None

    def _build_url(self, path: str) -> str:
        return f"/repos/{self.full_name}/{path}".rstrip("/")

    def _send(self, send: Callable[[], Result]) -> Result:
        return retry.retry_rate_limited(send) if self.waits_for_rate_limit else send()

    def _read_url(self, url: str, **parameters: object) -> tuple[dict[str, Any], Any]:
        send = partial(transport.send_request, self._requester, "GET", url, parameters or None)
        return self._send(partial(retry.retry_read, send))

    def get_authenticated_user(self) -> Any:
        return self._read_url("/user")[1]

    def query_graphql(self, query: str) -> Any:
        return self._send(partial(retry.retry_read, partial(transport.send_graphql_query, self._requester, query)))

    def get_resource(self, path: str = "", **parameters: object) -> Any:
        return self._read_url(self._build_url(path), **parameters)[1]

    def find_resource(self, path: str) -> Any:
        """Return the resource at `path`, or None if GitHub answers 404."""
        try:
            return self.get_resource(path)
        except RequestError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def list_resources(self, path: str, **parameters: object) -> Iterator[Any]:
        for page in count(1):
            headers, items = self._read_url(self._build_url(path), **parameters, per_page=100, page=page)
            yield from items
            if 'rel="next"' not in headers.get("link", ""):
                return

    def write_resource(self, method: str, path: str, **content: object) -> Any:
        """Send a write, and return the response's JSON. Call it inside `retry_unconfirmed_write`."""
        # Successive updates of one resource are different writes. A create is the same write whatever its content.
        write_key = f"{method} {path}" if method == "POST" else f"{method} {path} {json.dumps(content)}"
        retry.raise_if_unconfirmed(write_key)
        try:
            return self._send_write(method, path, content, write_key)
        except RequestError as error:
            if error.status not in range(HTTPStatus.MULTIPLE_CHOICES, HTTPStatus.BAD_REQUEST):
                raise
            # A write to a renamed or transferred repository is redirected without being stored.
            current_name = self.get_resource()["full_name"]
            if current_name == self.full_name:
                raise
        self.full_name = current_name
        return self._send_write(method, path, content, write_key)

    def _send_write(self, method: str, path: str, content: object, write_key: str) -> Any:
        def send_once() -> Any:
            self.before_write()
            return transport.send_request(self._requester, method, self._build_url(path), body=content)[1]

        try:
            return self._send(send_once)
        except RequestError as error:
            if error.status is None or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise UnconfirmedWriteError(str(error), write_key, is_timeout=error.is_timeout) from None
            if error.status == HTTPStatus.FORBIDDEN and error.rate_limit_seconds is None:
                permission = "checks" if path.startswith("check-runs") else "pull-requests"
                raise ReadOnlyError(f"{method} {path} needs a token with `{permission}: write` ({error})") from None
            if error.status == HTTPStatus.UNPROCESSABLE_ENTITY:
                raise InvalidRequestError(str(error)) from None
            raise
