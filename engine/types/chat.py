"""The interface between the engine and a chat model. A server, a batch file and a cache are all transports for it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Literal, Protocol

# A mean over source code and documentation. The engine has no tokenizer for a hosted model.
CHARACTERS_PER_TOKEN = 3.6


def estimate_tokens(text: str) -> int:
    return round(len(text) / CHARACTERS_PER_TOKEN)


@dataclass(frozen=True)
class ChatRequest:
    """A self-contained request. Both messages are valid Unicode, without surrogates."""

    system_message: str
    user_message: str

    @property
    def messages(self) -> list[dict[str, str]]:
        return [{"role": "system", "content": self.system_message}, {"role": "user", "content": self.user_message}]

    @cached_property
    def digest(self) -> str:
        """The key in the reply cache, and the `custom_id` in a batch file."""
        return sha256(json.dumps(self.messages).encode()).hexdigest()[:32]

    @property
    def estimated_tokens(self) -> int:
        return estimate_tokens(self.system_message) + estimate_tokens(self.user_message)


@dataclass(frozen=True, slots=True)
class ChatReply:
    text: str
    # As the transport reports them; 0 if it does not.
    input_tokens: int = 0
    output_tokens: int = 0
    # The reply was stored by an earlier run, so this run sent nothing for it.
    is_cached: bool = False


@dataclass(frozen=True, slots=True)
class ChatFailure:
    """A request has no reply."""

    # In docverb's own words, so that it is safe to post.
    cause: str


class ChatModel(Protocol):
    # True if a run only records its requests, and a later run reads the replies.
    is_batch: bool

    def log_estimate(self, requests: Sequence[ChatRequest]) -> None:
        """Tell the user the input tokens of those `requests` that have no stored reply."""

    def complete_chats(self, requests: Sequence[ChatRequest]) -> Sequence[ChatReply | ChatFailure]:
        """Return one result for each of `requests`, in order. An earlier request has priority for a time budget."""

    def discard_reply(self, request: ChatRequest) -> None:
        """Record that the reply to `request` is malformed, so that a later run asks again."""


@dataclass(frozen=True, slots=True)
class SelfTest:
    status: Literal["passed", "failed", "unanswered"]
    # Why the model may not judge; None if it may.
    rejection: str | None = None


@dataclass(frozen=True, slots=True)
class Judge:
    model: ChatModel
    # The estimated input tokens of one review. An audit has no budget.
    token_budget: int
    # The result from an earlier stage of the same run, which is then not repeated.
    self_test: SelfTest | None = None
