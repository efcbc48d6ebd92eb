"""The transport for an OpenAI-compatible server: concurrency, retries and timeouts.

Redirects are not followed, and neither the standard proxy variables nor `.netrc` are read, so code reaches only the
configured host.
"""

import asyncio
import json
import random
import re
import ssl
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from functools import cached_property
from http import HTTPStatus
from typing import Any

import httpx

from bot.cache import compute_digest
from bot.models import chat_completions
from bot.models.chat_completions import RequestFormat
from bot.models.server_config import ServerConfig
from bot.models.time_budget import TimeBudget, describe_timeout
from engine.types.chat import ChatFailure, ChatReply, ChatRequest

RETRY_DELAYS_SECONDS = (0.5, 1, 2, 4, 8, 16)
# A busy server gets every one of `RETRY_DELAYS_SECONDS`.
_MAX_RETRIES_AFTER_ERROR = 3
_BUSY_STATUSES = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE, 529)
_TRANSIENT_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, *_BUSY_STATUSES, *range(500, 600))
_CONNECT_TIMEOUT_SECONDS = 10
# The first request is sent alone for this long, so that a refusal of its format or key is not repeated for each.
_PROBE_SECONDS = 0.5
_MAX_RESPONSE_BYTES = 2_000_000
# After this many transient failures with no reply between them, the server is taken to be unavailable.
_MAX_CONSECUTIVE_FAILURES = 32


@dataclass(frozen=True, slots=True)
class _Response:
    status: int
    body: bytes
    retry_after_seconds: float


class _RequestError(Exception):
    """A request has no response. The message is a cause that is safe to post."""


def _parse_retry_after(header: str) -> float:
    """Return the seconds that `header`, a number or an HTTP date, asks to wait; 0 if it is not valid."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header):
        return float(header)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(header).timestamp() - time.time()
    return 0


def _describe_connection_error(error: BaseException) -> str:
    """Name the type of the innermost error. Its message can contain the URL."""
    while cause := error.__cause__ or error.__context__:
        if not isinstance(cause, Exception):
            break
        error = cause
    return f"the connection to the model server failed ({type(error).__name__})"


class ServerTransport:
    def __init__(self, config: ServerConfig, model_name: str, budget: TimeBudget | None) -> None:
        """An empty `model_name` selects the server's only model. Without a `budget`, each request has a timeout."""
        self._config = config
        self._configured_name = model_name
        self._budget = budget
        self._format = RequestFormat()
        self._pending_timeouts: set[asyncio.Timeout] = set()
        self._has_responded = False
        self._success_count = self._consecutive_failure_count = 0
        # Once it is set, no request is sent.
        self._fatal_failure: ChatFailure | None = None

    def _create_client(self) -> httpx.AsyncClient:
        config = self._config
        headers = {"User-Agent": "docverb"}
        if config.key:
            headers["Authorization"] = f"Bearer {config.key}"
            # Azure's deployment URLs take a key in their own header.
            if "api-version=" in config.query:
                headers["api-key"] = config.key
        return httpx.AsyncClient(
            headers=headers,
            proxy=config.proxy_url or None,
            trust_env=False,
            verify=ssl.create_default_context(),
            timeout=httpx.Timeout(None, connect=_CONNECT_TIMEOUT_SECONDS),
        )

    def _get_remaining_seconds(self) -> float:
        return self._budget.get_remaining_seconds() if self._budget else self._config.timeout_seconds

    def _get_deadline(self) -> float:
        return asyncio.get_running_loop().time() + self._get_remaining_seconds()

    def _record_success(self) -> None:
        """Restart the other requests' timeouts: a server with one slot may only now begin the next one."""
        self._success_count += 1
        self._consecutive_failure_count = 0
        for timeout in self._pending_timeouts:
            if not timeout.expired():
                timeout.reschedule(self._get_deadline())

    def _record_failure(self, failure: ChatFailure, *, is_fatal: bool = False) -> ChatFailure:
        self._consecutive_failure_count += 1
        if is_fatal or self._consecutive_failure_count >= _MAX_CONSECUTIVE_FAILURES:
            self._fatal_failure = failure
        return failure

    async def _send_once(self, client: httpx.AsyncClient, path: str, payload: dict[str, Any] | None) -> _Response:
        """Raises TimeoutError, even if the body keeps arriving: httpx's own timeout applies to each read."""
        if not self._get_remaining_seconds():
            raise TimeoutError
        url = f"{self._config.base_url}{path}?{self._config.query}".removesuffix("?")
        body = bytearray()
        async with asyncio.timeout_at(self._get_deadline()) as timeout:
            self._pending_timeouts.add(timeout)
            try:
                async with client.stream("POST" if payload else "GET", url, json=payload) as response:
                    self._has_responded = True
                    async for chunk in response.aiter_bytes():
                        body += chunk
                        if len(body) > _MAX_RESPONSE_BYTES:
                            raise _RequestError(f"the model server's response exceeds {_MAX_RESPONSE_BYTES:,} bytes")
            finally:
                self._pending_timeouts.remove(timeout)
        status = chat_completions.find_embedded_status(bytes(body)) if response.is_success else None
        retry_after_seconds = _parse_retry_after(response.headers.get("Retry-After", ""))
        return _Response(status or response.status_code, bytes(body), retry_after_seconds)

    async def _send(
        self, client: httpx.AsyncClient, path: str, payload: dict[str, Any] | None = None
    ) -> _Response | ChatFailure:
        """Send a request, and retry it after a transient failure."""
        retry_count = 0
        while not self._fatal_failure:
            success_count, status, retry_after_seconds = self._success_count, 0, 0.0
            try:
                response = await self._send_once(client, path, payload)
            except TimeoutError:
                seconds = self._budget.seconds if self._budget else self._config.timeout_seconds
                return self._record_failure(ChatFailure(describe_timeout(seconds)))
            except _RequestError as error:
                return ChatFailure(str(error))
            except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
                failure = ChatFailure(_describe_connection_error(error))
                if not (self._has_responded or isinstance(error, httpx.RemoteProtocolError | httpx.ReadError)):
                    return self._record_failure(failure, is_fatal=True)
            else:
                status, retry_after_seconds = response.status, response.retry_after_seconds
                failure = chat_completions.describe_error(status, response.body)
                if status in chat_completions.FATAL_STATUSES:
                    return self._record_failure(failure, is_fatal=True)
                if status not in _TRANSIENT_STATUSES:
                    return response
            if retry_count >= (len(RETRY_DELAYS_SECONDS) if status in _BUSY_STATUSES else _MAX_RETRIES_AFTER_ERROR):
                return self._record_failure(failure)
            delay = max(retry_after_seconds, RETRY_DELAYS_SECONDS[retry_count] * random.uniform(1, 1.25))
            if delay >= self._get_remaining_seconds():
                return self._record_failure(failure)
            await asyncio.sleep(delay)
            # A rate limit that admits other requests admits this one in its turn.
            if not (status == HTTPStatus.TOO_MANY_REQUESTS and self._success_count > success_count):
                retry_count += 1
        return self._fatal_failure

    async def _fetch_model_name(self) -> str | ChatFailure:
        async with self._create_client() as client:
            response = await self._send(client, "/models")
        if isinstance(response, ChatFailure):
            return response
        with suppress(*chat_completions.MALFORMED_ERRORS):
            (model,) = json.loads(response.body)["data"]
            return str(model["id"])
        return ChatFailure("the model server does not list exactly one model, so DOCVERB_MODEL must name one")

    @cached_property
    def _model_name(self) -> str | ChatFailure:
        azure_deployment = self._config.base_url.partition("/openai/deployments/")[2]
        return self._configured_name or azure_deployment or asyncio.run(self._fetch_model_name())

    @property
    def identity(self) -> str:
        return "server-" + compute_digest(ascii((self._config.base_url, self._model_name)).encode())

    async def _complete_chat(
        self, client: httpx.AsyncClient, request: ChatRequest, model_name: str
    ) -> ChatReply | ChatFailure:
        request_format, is_long_prompt = self._format, False
        while True:
            response = await self._send(client, "/chat/completions", request_format.build_payload(request, model_name))
            if isinstance(response, ChatFailure):
                return response
            if response.status == HTTPStatus.OK:
                break
            is_refusal = response.status in chat_completions.REFUSAL_STATUSES
            if not (is_refusal and (fallback := request_format.find_fallback(response.body))):
                return chat_completions.describe_error(response.status, response.body)
            request_format = fallback
            is_long_prompt |= chat_completions.is_context_error(response.body)
        self._record_success()
        # A limit that one long prompt needed does not apply to the others.
        self._format = (
            replace(request_format, output_limit=self._format.output_limit) if is_long_prompt else request_format
        )
        return chat_completions.parse_reply(response.body, request)

    def iterate_results(self, requests: Sequence[ChatRequest]) -> Iterator[tuple[int, ChatReply | ChatFailure]]:
        if not requests:
            return
        model_name = self._model_name
        if isinstance(model_name, ChatFailure):
            yield from enumerate([model_name] * len(requests))
            return
        indexes: dict[asyncio.Task[ChatReply | ChatFailure], int] = {}
        with asyncio.Runner() as runner:
            client, next_index = self._create_client(), 0
            is_probing = not self._success_count
            try:
                while indexes or next_index < len(requests):
                    while next_index < len(requests) and len(indexes) < (1 if is_probing else self._config.concurrency):
                        coroutine = self._complete_chat(client, requests[next_index], model_name)
                        indexes[runner.get_loop().create_task(coroutine)] = next_index
                        next_index += 1
                    timeout = _PROBE_SECONDS if is_probing else None
                    completed, _ = runner.run(asyncio.wait(indexes, timeout=timeout, return_when="FIRST_COMPLETED"))
                    is_probing = False
                    for task in completed:
                        yield indexes.pop(task), task.result()
            finally:
                runner.run(_close_client(client, list(indexes)))


async def _close_client(client: httpx.AsyncClient, tasks: Sequence[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    await client.aclose()
