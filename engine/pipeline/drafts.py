"""Give `missing-doc` candidates a drafted comment as their fix."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from engine.candidates import Candidate
from engine.drafting.comment_draft import CommentDraft
from engine.generation.protocol import Generator
from engine.rules.base import RuleEnvironment
from engine.rules.missing_doc import rule as missing_doc
from engine.types.chat import Judge
from engine.types.finding import Usage
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function, Symbol

MAX_DRAFTS = 500


def _draft_with_judge(
    files_by_function: Mapping[Function, ParsedFile], environment: RuleEnvironment, judge: Judge
) -> tuple[dict[Symbol, CommentDraft], Usage]:
    from engine.drafting import chat_drafts
    from engine.judging.exchange import exchange_requests
    from engine.judging.self_test import build_self_test

    is_ignored = environment.index.repository.is_ignored
    requests = {f: chat_drafts.build_request(f) for f in files_by_function if not is_ignored(f.path)}
    token_budget = judge.token_budget - build_self_test().chat.estimated_tokens
    totals = accumulate(request.estimated_tokens for request in requests.values())
    functions = [function for function, total in zip(requests, totals, strict=True) if total <= token_budget]
    outcomes: dict[Function, chat_drafts.DraftReply | str]
    outcomes, usage = dict.fromkeys(requests, "the review exceeds the `token-budget`"), Usage()
    if functions:
        exchange = exchange_requests([requests[function] for function in functions], judge, chat_drafts.parse_reply)
        outcomes.update(zip(functions, exchange.outcomes, strict=True))
        usage = exchange.usage
    for cause, count in Counter(outcome for outcome in outcomes.values() if isinstance(outcome, str)).items():
        note = f"The large model did not draft {count} of {len(outcomes)} comments: {cause}."
        environment.coverage.record_limit(missing_doc.NAME, note)
    replies = {function: outcome for function, outcome in outcomes.items() if not isinstance(outcome, str)}
    return chat_drafts.render_drafts(replies, files_by_function, environment.index.repository), usage


def add_drafts(
    candidates: Sequence[Candidate], environment: RuleEnvironment, generator: Generator, judge: Judge | None = None
) -> tuple[list[Candidate], Usage]:
    """Return `candidates` with the accepted drafts, and the usage of `judge`, whose model drafts first."""
    undocumented = [
        (candidate.symbol, candidate.file)
        for candidate in candidates
        if candidate.kind is missing_doc.UNDOCUMENTED and missing_doc.is_draftable(candidate.symbol)
    ]
    if len(undocumented) > MAX_DRAFTS:
        note = f"Only the first {MAX_DRAFTS} of {len(undocumented)} new functions were drafted."
        environment.coverage.record_limit(missing_doc.NAME, note)
    selected = dict(undocumented[:MAX_DRAFTS])
    drafts, usage = _draft_with_judge(selected, environment, judge) if judge and selected else ({}, Usage())
    if remaining := [(function, file) for function, file in selected.items() if function not in drafts]:
        # This imports NumPy, which most reviews never need.
        from engine.drafting.local_drafts import draft_locally

        local_drafts, notes = draft_locally(remaining, environment.index.repository, environment.models, generator)
        drafts |= local_drafts
        for note in notes:
            environment.coverage.record_limit(missing_doc.NAME, note)
    drafted_candidates = [
        replace(candidate, fix=draft.fix, confidence=draft.confidence)
        if (draft := drafts.get(candidate.symbol))
        else candidate
        for candidate in candidates
    ]
    return drafted_candidates, usage
