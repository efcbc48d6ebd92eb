"""The interface of anything that answers chat requests: a server, a local model or a batch file."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from engine.types.chat import ChatFailure, ChatReply, ChatRequest


class Transport(Protocol):
    @property
    def identity(self) -> str:
        """The model's key in the reply cache. It contains no secret."""

    def iterate_results(self, requests: Sequence[ChatRequest]) -> Iterator[tuple[int, ChatReply | ChatFailure]]:
        """Yield the index and the result of each of `requests` once, in completion order.

        An earlier request has priority for a time budget. Closing the iterator cancels the remaining requests.
        """
