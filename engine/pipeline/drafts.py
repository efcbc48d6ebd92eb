"""Give `missing-doc` candidates a drafted comment as their fix."""

from collections.abc import Sequence
from dataclasses import replace

from engine.candidates import Candidate
from engine.generation.protocol import Generator
from engine.rules.base import RuleEnvironment
from engine.rules.missing_doc import rule as missing_doc
from engine.types.symbol import Function

MAX_DRAFTS = 500


def add_drafts(candidates: Sequence[Candidate], environment: RuleEnvironment, generator: Generator) -> list[Candidate]:
    """Return `candidates`, with a draft for each undocumented function that gets an accepted one."""
    files_by_function = {
        candidate.symbol: candidate.file
        for candidate in candidates
        if candidate.kind is missing_doc.UNDOCUMENTED
        if isinstance(candidate.symbol, Function) and candidate.symbol.role == "function"
    }
    if not files_by_function:
        return list(candidates)
    # This imports NumPy, which most reviews never need.
    from engine.drafting.local_drafts import draft_locally

    selected = list(files_by_function.items())[:MAX_DRAFTS]
    drafts, notes = draft_locally(selected, environment.index.repository, environment.models, generator)
    if len(files_by_function) > MAX_DRAFTS:
        notes.insert(0, f"Only the first {MAX_DRAFTS} of {len(files_by_function)} new functions were drafted.")
    for note in notes:
        environment.coverage.record_limit(missing_doc.NAME, note)
    return [
        replace(candidate, fix=draft.fix, confidence=draft.confidence)
        if (draft := drafts.get(candidate.symbol))
        else candidate
        for candidate in candidates
    ]
