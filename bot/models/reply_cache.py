"""A chat model that stores each reply of a transport on arrival, so that a later run does not send its request."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from bot.cache import compute_digest
from bot.git.blob_cache import BlobCache
from bot.models.transport import Transport
from bot.progress import log_message, track_progress
from bot.reporters.text import format_estimate
from engine.types.chat import ChatFailure, ChatReply, ChatRequest

FILE_NAME = "replies.sqlite"
MAX_CACHE_BYTES = 50_000_000
# After this many malformed replies to one request, the last one stays cached, so that re-runs cost nothing.
MAX_ATTEMPTS = 2


@dataclass(frozen=True)
class _Entry:
    text: str
    attempt_count: int
    is_discarded: bool = False

    @property
    def is_final(self) -> bool:
        return not self.is_discarded or self.attempt_count >= MAX_ATTEMPTS


class CachingChatModel:
    """Implements `ChatModel`. `directory` belongs to one repository."""

    is_batch = False

    def __init__(self, transport: Transport, directory: Path) -> None:
        self._transport = transport
        self._store = BlobCache(directory / FILE_NAME)

    def _compute_key(self, request: ChatRequest) -> str:
        return compute_digest(ascii(self._transport.identity).encode(), request.digest.encode())

    def _read_entries(self, requests: Sequence[ChatRequest]) -> dict[ChatRequest, _Entry]:
        request_by_key = {self._compute_key(request): request for request in requests}
        values = self._store.read(request_by_key)
        return {request_by_key[key]: _Entry(**json.loads(value)) for key, value in values.items()}

    def _write_entry(self, request: ChatRequest, entry: _Entry) -> None:
        self._store.write({self._compute_key(request): json.dumps(asdict(entry)).encode()})

    def log_estimate(self, requests: Sequence[ChatRequest]) -> None:
        cached = {request for request, entry in self._read_entries(requests).items() if entry.is_final}
        log_message(f"Sending {format_estimate(set(requests) - cached)}; {len(cached)} more cached.")

    def complete_chats(self, requests: Sequence[ChatRequest]) -> list[ChatReply | ChatFailure]:
        entries = self._read_entries(requests)
        results: dict[ChatRequest, ChatReply | ChatFailure] = {
            request: ChatReply(entry.text, is_cached=True) for request, entry in entries.items() if entry.is_final
        }
        pending = [request for request in dict.fromkeys(requests) if request not in results]
        if pending:
            for index, result in track_progress(self._transport.iterate_results(pending), "Judging", len(pending)):
                request = pending[index]
                results[request] = result
                if isinstance(result, ChatReply):
                    earlier_count = entries[request].attempt_count if request in entries else 0
                    self._write_entry(request, _Entry(result.text, earlier_count + 1))
            self._store.enforce_size_limit(MAX_CACHE_BYTES)
        return [results[request] for request in requests]

    def discard_reply(self, request: ChatRequest) -> None:
        if entry := self._read_entries([request]).get(request):
            self._write_entry(request, replace(entry, is_discarded=True))
