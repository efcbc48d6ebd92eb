"""Withhold each fix that would change more than documentation, and each draft that a rule would report."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine.candidates import Candidate
from engine.fixes import apply_fixes, select_safe_fixes
from engine.parsing.files import parse_file
from engine.pipeline.collection import collect_candidates
from engine.rules.base import RuleContext, RuleEnvironment
from engine.rules.coverage import Coverage
from engine.types.finding import Fix
from engine.types.parsed_file import ParsedFile
from engine.types.source import UnreadableError
from engine.types.symbol import Symbol


def _find_invalid_drafts(file: ParsedFile, drafts: dict[Symbol, Fix], environment: RuleEnvironment) -> set[Fix]:
    """Return the `drafts` that do not attach to their function, or that a rule reports."""
    if not drafts:
        return set()
    try:
        fixed_file = parse_file(apply_fixes(file.source, list(drafts.values())))
    except UnreadableError:
        return set(drafts.values())
    without_change = replace(environment, comparison=None, coverage=Coverage())
    contexts = {
        drafts[function]: RuleContext(fixed_function, fixed_file, without_change)
        for function, fixed_function in zip(file.functions, fixed_file.functions, strict=False)
        if function in drafts and fixed_function.doc
    }
    results = zip(contexts, collect_candidates(list(contexts.values())), strict=True)
    return set(drafts.values()) - {draft for draft, candidates in results if not candidates}


def _verify_file(candidates: Sequence[Candidate], environment: RuleEnvironment) -> Iterator[Candidate]:
    file = candidates[0].file
    pairs = [(candidate, candidate.create_line_fix()) for candidate in candidates]
    drafts = {candidate.symbol: fix for candidate, fix in pairs if fix and not candidate.symbol.doc}
    safe_fixes = select_safe_fixes(file.source, [fix for _, fix in pairs if fix], environment.coverage.record_note)
    safe_fixes -= _find_invalid_drafts(file, drafts, environment)
    for candidate, fix in pairs:
        yield replace(candidate, fix=fix if fix and fix in safe_fixes else ())


def verify_fixes(candidates: Sequence[Candidate], environment: RuleEnvironment) -> list[Candidate]:
    """Return `candidates`, grouped by file, each with a verified `Fix` or with none."""
    candidates_by_path: dict[str, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        candidates_by_path[candidate.symbol.path].append(candidate)
    return [candidate for group in candidates_by_path.values() for candidate in _verify_file(group, environment)]
