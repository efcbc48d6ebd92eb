"""Send requests to the judge, and collect the verified claims in its replies."""

from collections import Counter
from collections.abc import Sequence

from engine.candidates import Candidate
from engine.index.retrieval.passages import Passage
from engine.judging.exchange import exchange_requests
from engine.judging.judgment import Judgment
from engine.judging.replies import parse_reply
from engine.judging.requests import JudgeRequest
from engine.judging.verification import verify_claims
from engine.types.chat import Judge
from engine.types.finding import Usage


def format_passage_count(count: int) -> str:
    return f"{count:,} passage{'s' * (count != 1)}"


def _deduplicate_candidates(candidates: Sequence[Candidate]) -> tuple[Candidate, ...]:
    """Keep one candidate for a sentence that several requests show, preferably an introduced one with a fix."""
    kept: dict[tuple[str, int, str], Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: (not candidate.introduced, not candidate.fix)):
        kept.setdefault((candidate.symbol.path, candidate.symbol.line, candidate.fingerprint_key), candidate)
    return tuple(kept.values())


def judge_requests(requests: Sequence[JudgeRequest], judge: Judge, *, includes_possible: bool = False) -> Judgment:
    """Return the verified claims. A request without a valid reply costs only its own passages."""
    if not requests:
        return Judgment()
    exchange = exchange_requests([request.chat for request in requests], judge, parse_reply)
    candidates: list[Candidate] = []
    causes: dict[Passage, str] = {}
    for request, outcome in zip(requests, exchange.outcomes, strict=True):
        if isinstance(outcome, str):
            causes |= dict.fromkeys(request.passages, outcome)
        else:
            candidates += verify_claims(outcome, request, includes_possible=includes_possible)
    passage_count = len({passage for request in requests for passage in request.passages})
    coverage = Usage(judged_passages=passage_count - len(causes), unjudged_passages=len(causes))
    return Judgment(
        candidates=_deduplicate_candidates(candidates),
        usage=exchange.usage + coverage,
        estimated_tokens=sum(request.chat.estimated_tokens for request in requests),
        self_test=exchange.self_test,
        notes=tuple(
            f"The model did not judge {format_passage_count(count)}: {cause.rstrip('.')}."
            for cause, count in Counter(causes.values()).items()
        ),
        is_complete=not causes,
    )
