"""Run the self-test, send a batch of requests, and parse the replies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from engine.judging.replies import parse_reply
from engine.judging.self_test import build_self_test, passes_self_test
from engine.types.chat import ChatFailure, ChatModel, ChatReply, ChatRequest, Judge, SelfTest, estimate_tokens
from engine.types.finding import Usage

Parsed = TypeVar("Parsed")

_SELF_TEST_FAILURE = "it failed the self-test, a small request with known answers; use a more capable model"
_MALFORMED_REPLY = "its reply is not in the requested format"


@dataclass(frozen=True)
class Exchange(Generic[Parsed]):
    self_test: SelfTest
    # For each request, its parsed reply or the cause of its absence.
    outcomes: Sequence[Parsed | str]
    usage: Usage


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


def send_requests(
    requests: Sequence[ChatRequest], model: ChatModel, parse: Callable[[str], Parsed | None]
) -> tuple[list[Parsed | str], Usage]:
    """Return each request's parsed reply or the cause of its absence. `parse` returns None for a malformed reply."""
    results = model.complete_chats(requests)
    outcomes = [_read_result(*pair, model, parse) for pair in zip(requests, results, strict=True)]
    return outcomes, sum(map(_measure_usage, requests, results), Usage())


def run_self_test(model: ChatModel) -> tuple[SelfTest, Usage]:
    (outcome,), usage = send_requests([build_self_test().chat], model, parse_reply)
    if not isinstance(outcome, str) and passes_self_test(outcome):
        return SelfTest("passed"), usage
    if not isinstance(outcome, str) or outcome == _MALFORMED_REPLY:
        return SelfTest("failed", _SELF_TEST_FAILURE), usage
    return SelfTest("unanswered", None if model.is_batch else f"{outcome} (in the self-test)"), usage


def exchange_requests(
    requests: Sequence[ChatRequest], judge: Judge, parse: Callable[[str], Parsed | None]
) -> Exchange[Parsed]:
    """Return no reply if the self-test rejects the model. A live model is then sent none of `requests`."""
    self_test, self_test_usage = (judge.self_test, Usage()) if judge.self_test else run_self_test(judge.model)
    outcomes: list[Parsed | str]
    outcomes, usage = [], Usage()
    if judge.model.is_batch or not self_test.rejection:
        outcomes, usage = send_requests(requests, judge.model, parse)
    if self_test.rejection:
        outcomes = [self_test.rejection] * len(requests)
    return Exchange(self_test, outcomes, self_test_usage + usage)
