"""Send a batch of requests with the self-test, and parse the replies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from engine.judging.replies import parse_reply
from engine.judging.self_test import build_self_test, passes_self_test
from engine.types.chat import ChatFailure, ChatModel, ChatReply, ChatRequest, estimate_tokens
from engine.types.finding import Usage

Parsed = TypeVar("Parsed")

_SELF_TEST_FAILURE = "it failed the self-test, a small request with known answers; use a more capable model"
_MALFORMED_REPLY = "its reply is not in the requested format"


@dataclass(frozen=True)
class Exchange(Generic[Parsed]):
    self_test: Literal["passed", "failed", "unanswered"]
    # For each request, its parsed reply or the cause of its absence.
    outcomes: Sequence[Parsed | str]
    usage: Usage

    @property
    def trusted_outcomes(self) -> Sequence[Parsed | str]:
        """`outcomes`, without any reply if the model failed the self-test."""
        return [_SELF_TEST_FAILURE] * len(self.outcomes) if self.self_test == "failed" else self.outcomes


def _measure_usage(request: ChatRequest, result: ChatReply | ChatFailure) -> Usage:
    if isinstance(result, ChatFailure):
        return Usage(requests=1)
    if result.is_cached:
        return Usage(requests=1, cached_requests=1)
    return Usage(
        requests=1,
        input_tokens=result.input_tokens or request.estimated_tokens,
        output_tokens=result.output_tokens or estimate_tokens(result.text),
    )


def _read_result(
    request: ChatRequest, result: ChatReply | ChatFailure, model: ChatModel, parse: Callable[[str], Parsed | None]
) -> Parsed | str:
    if isinstance(result, ChatFailure):
        return result.cause
    parsed = parse(result.text)
    if parsed is None:
        model.discard_reply(request)
    return _MALFORMED_REPLY if parsed is None else parsed


def exchange_requests(
    requests: Sequence[ChatRequest], model: ChatModel, parse: Callable[[str], Parsed | None]
) -> Exchange[Parsed]:
    """`parse` returns None for a malformed reply."""
    batch = [build_self_test().chat, *requests]
    results = model.complete_chats(batch)
    usage = sum(map(_measure_usage, batch, results), Usage())
    outcomes = [_read_result(*pair, model, parse) for pair in zip(requests, results[1:], strict=True)]
    if isinstance(results[0], ChatFailure):
        return Exchange("unanswered", outcomes, usage)
    claims = _read_result(batch[0], results[0], model, parse_reply)
    return Exchange("passed" if not isinstance(claims, str) and passes_self_test(claims) else "failed", outcomes, usage)
