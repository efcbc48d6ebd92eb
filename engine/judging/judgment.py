"""Send requests to the judge, and read its replies."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from engine.candidates import Candidate
from engine.index.retrieval.passages import Passage
from engine.judging.replies import Claim, parse_reply
from engine.judging.requests import JudgeRequest
from engine.judging.selection import DisabledRules
from engine.judging.self_test import build_self_test, passes_self_test
from engine.judging.verification import verify_claims
from engine.types.chat import ChatFailure, ChatModel, ChatReply, ChatRequest, estimate_tokens
from engine.types.finding import RelatedPassage, SkippedFile, Usage

SELF_TEST_FAILURE = "it failed the self-test, a small request with known answers; use a more capable model"
_MALFORMED_REPLY = "its reply is not in the requested format"


@dataclass(frozen=True)
class Judgment:
    candidates: tuple[Candidate, ...] = ()
    related: tuple[RelatedPassage, ...] = ()
    usage: Usage = field(default_factory=Usage)
    notes: tuple[str, ...] = ()
    skipped: tuple[SkippedFile, ...] = ()
    # False if there was no judge or a selected passage was not judged, so that an absent finding may not be fixed.
    is_complete: bool = True


@dataclass(frozen=True)
class Exchange:
    self_test: Literal["passed", "failed", "unanswered"]
    # For each request, its claims or the cause of their absence.
    outcomes: Sequence[list[Claim] | str]
    usage: Usage


def format_passage_count(count: int) -> str:
    return f"{count:,} passage{'s' * (count != 1)}"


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


def _read_result(request: ChatRequest, result: ChatReply | ChatFailure, model: ChatModel) -> list[Claim] | str:
    """Return the claims in `result`, or the cause of their absence."""
    if isinstance(result, ChatFailure):
        return result.cause
    claims = parse_reply(result.text)
    if claims is None:
        model.discard_reply(request)
    return _MALFORMED_REPLY if claims is None else claims


def exchange_requests(requests: Sequence[JudgeRequest], model: ChatModel) -> Exchange:
    """Send the self-test and `requests` in one batch, and parse the replies."""
    chats = [build_self_test().chat, *(request.chat for request in requests)]
    results = model.complete_chats(chats)
    self_test, *outcomes = (_read_result(chat, result, model) for chat, result in zip(chats, results, strict=True))
    usage = sum(map(_measure_usage, chats, results), Usage())
    if isinstance(results[0], ChatFailure):
        return Exchange("unanswered", outcomes, usage)
    is_passed = not isinstance(self_test, str) and passes_self_test(self_test)
    return Exchange("passed" if is_passed else "failed", outcomes, usage)


def _is_enabled(candidate: Candidate, get_disabled_rules: DisabledRules) -> bool:
    rule = candidate.kind.rule
    return rule not in get_disabled_rules(candidate.symbol.path) and not candidate.symbol.ignores_rule(rule)


def _deduplicate_candidates(candidates: Sequence[Candidate]) -> tuple[Candidate, ...]:
    """Keep one candidate for a sentence that several requests show, preferably an introduced one with a fix."""
    kept: dict[tuple[str, int, str], Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: (not candidate.introduced, not candidate.fix)):
        kept.setdefault((candidate.symbol.path, candidate.symbol.line, candidate.fingerprint_key), candidate)
    return tuple(kept.values())


def judge_requests(requests: Sequence[JudgeRequest], model: ChatModel, get_disabled_rules: DisabledRules) -> Judgment:
    """Return the verified claims. A request without a valid reply costs only its own passages."""
    if not requests:
        return Judgment()
    exchange = exchange_requests(requests, model)
    outcomes = [SELF_TEST_FAILURE] * len(requests) if exchange.self_test == "failed" else exchange.outcomes
    candidates: list[Candidate] = []
    causes: dict[Passage, str] = {}
    for request, outcome in zip(requests, outcomes, strict=True):
        if isinstance(outcome, str):
            causes |= dict.fromkeys(request.passages, outcome)
        else:
            candidates += (c for c in verify_claims(outcome, request) if _is_enabled(c, get_disabled_rules))
    passage_count = len({passage for request in requests for passage in request.passages})
    coverage = Usage(judged_passages=passage_count - len(causes), unjudged_passages=len(causes))
    return Judgment(
        candidates=_deduplicate_candidates(candidates),
        usage=exchange.usage + coverage,
        notes=tuple(
            f"The model did not judge {format_passage_count(count)}: {cause.rstrip('.')}."
            for cause, count in Counter(causes.values()).items()
        ),
        is_complete=not causes,
    )
