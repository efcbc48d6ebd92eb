"""The operations that every interface shares: review a change, check files, and summarize functions."""

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from engine.candidates import Candidate
from engine.classifiers.model_store import ModelStore
from engine.comments.rendering import format_summary
from engine.diff.change_summary import ChangeSelector, ChangeSummary, SummaryEntry, list_reviewable_changes
from engine.diff.comparison import FunctionChange, compare_sources
from engine.drafting.context import infer_function_style, load_nearby_functions
from engine.generation.protocol import Generator
from engine.index.memory_repository import MemoryRepository
from engine.index.symbol_table import RepositoryIndex
from engine.judging.judgment import Judgment
from engine.judging.kinds import WRONG_CLAIM
from engine.parsing.files import parse_files
from engine.pipeline.change_scope import list_change_contexts, list_old_contexts, mark_existing_mistakes
from engine.pipeline.collection import DisabledRules, collect_candidates, select_enabled
from engine.pipeline.deduplication import merge_claims
from engine.pipeline.drafts import add_drafts
from engine.pipeline.formatting import create_findings
from engine.pipeline.verification import verify_fixes
from engine.rules.base import RuleContext, RuleEnvironment
from engine.rules.coverage import is_oversized
from engine.rules.missing_doc import rule as missing_doc
from engine.rules.missing_doc.exemptions import exclude_documented_elsewhere
from engine.types.chat import Judge
from engine.types.finding import Finding, FunctionSummary, Report, SkippedFile
from engine.types.parsed_file import ParsedFile
from engine.types.repository import Repository
from engine.types.source import Source
from engine.types.symbol import Function, Symbol

if TYPE_CHECKING:
    from engine.drafting.routing import SummarizerEnsemble

MAX_SUMMARIES = 100

# The same rules for every path, or a function of the path.
_Disabled = Set[str] | DisabledRules


def _get_disabled_by_path(disabled_rules: _Disabled) -> DisabledRules:
    return disabled_rules if callable(disabled_rules) else lambda _: disabled_rules


def _finish_candidates(
    candidates: Sequence[Candidate], files: Sequence[ParsedFile], environment: RuleEnvironment
) -> tuple[Finding, ...]:
    return create_findings(verify_fixes(candidates, environment), (file.source.path for file in files))


def _build_report(
    candidates: Sequence[Candidate],
    files: Sequence[ParsedFile],
    skipped: Sequence[SkippedFile],
    counted_symbols: Sequence[Symbol],
    environment: RuleEnvironment,
    judgment: Judgment,
) -> Report:
    coverage = environment.coverage
    functions = [symbol for symbol in counted_symbols if isinstance(symbol, Function) and symbol.is_reviewable]
    unread_parts = (part for file in files for part in file.unread_parts)
    return Report(
        findings=_finish_candidates(candidates, files, environment),
        file_count=len(files),
        function_count=len(functions),
        documented_count=sum(function.doc is not None for function in functions),
        comment_count=sum(bool(symbol.doc and not is_oversized(symbol.doc)) for symbol in counted_symbols),
        skipped=tuple(dict.fromkeys([*skipped, *unread_parts, *coverage.unread, *judgment.skipped])),
        notes=(*coverage.notes, *judgment.notes),
        incomplete_rules=coverage.incomplete_rules.union(() if judgment.is_complete else [WRONG_CLAIM.rule]),
        related=judgment.related,
        usage=judgment.usage,
    )


def check_files(
    sources: Iterable[Source],
    models: ModelStore,
    disabled_rules: _Disabled,
    index: RepositoryIndex | None = None,
    judge: Judge | None = None,
) -> Report:
    """Check the existing documentation in `sources`, resolving names through `index` or else within `sources`.

    With `judge`, this is an audit: the model reads every comment and page too.
    """
    get_disabled_rules = _get_disabled_by_path(disabled_rules)
    sources = list(sources)
    index = index or RepositoryIndex(MemoryRepository(sources))
    historical_pages: list[SkippedFile] = []
    files, skipped = parse_files(index.select_current_sources(sources, historical_pages), index.extract_symbols)
    skipped += historical_pages
    index.add_files(files)
    environment = RuleEnvironment(models, index)
    contexts = [RuleContext(symbol, file, environment) for file in files for symbol in file.symbols if symbol.doc]
    candidates = list(chain.from_iterable(collect_candidates(contexts)))
    judgment = Judgment()
    if judge:
        from engine.judging.audit import audit_files

        judgment = audit_files(files, index, judge, get_disabled_rules)
    candidates = select_enabled(merge_claims(candidates, judgment.candidates), get_disabled_rules)
    candidates = [replace(candidate, introduced=False) for candidate in candidates]
    symbols = [symbol for file in files for symbol in file.symbols]
    return _build_report(candidates, files, skipped, symbols, environment, judgment)


def _collect_change_candidates(
    contexts: Sequence[RuleContext], environment: RuleEnvironment, get_disabled_rules: DisabledRules
) -> list[Candidate]:
    """Run the rules on `contexts`, and on the old versions of those with a candidate, which tell what is new."""
    reported = [
        pair for pair in zip(contexts, collect_candidates(contexts, get_disabled_rules), strict=True) if pair[1]
    ]
    old_contexts = list_old_contexts([context for context, _ in reported], environment)
    old_candidates = dict(zip(old_contexts, collect_candidates(list(old_contexts.values())), strict=True))
    return [
        candidate
        for index, (context, candidates) in enumerate(reported)
        for candidate in mark_existing_mistakes(context, candidates, old_candidates.get(index, ()))
    ]


def review_change(
    old_sources: Iterable[Source],
    new_sources: Iterable[Source],
    repository: Repository,
    models: ModelStore,
    generator: Generator,
    disabled_rules: _Disabled,
    judge: Judge | None = None,
    old_paths: Iterable[str] = (),
) -> Report:
    """Review a change, given both versions of the files that it modifies. `repository` is the new side.

    `old_paths` lists every file of the old side, so that a link to a deleted file of any type is found.
    """
    from engine.judging.review import judge_change  # `check` starts faster without it.

    get_disabled_rules = _get_disabled_by_path(disabled_rules)
    select_sources = RepositoryIndex(repository).select_current_sources
    historical_pages: list[SkippedFile] = []
    comparison = compare_sources(select_sources(old_sources, []), select_sources(new_sources, historical_pages))
    comparison = replace(comparison, old_paths=frozenset(old_paths))
    environment = RuleEnvironment(models, RepositoryIndex(repository, comparison.files), comparison)
    contexts = list_change_contexts(comparison, environment)
    candidates = _collect_change_candidates(contexts, environment, get_disabled_rules)
    judgment = judge_change(comparison, environment.index, judge, get_disabled_rules)
    candidates = select_enabled(merge_claims(candidates, judgment.candidates), get_disabled_rules)
    draft_judge = judge and Judge(judge.model, judge.token_budget - judgment.estimated_tokens, judgment.self_test)
    candidates, draft_usage = add_drafts(candidates, environment, generator, draft_judge)
    symbols = [change.symbol for change in comparison.symbol_changes if change.status in ("added", "changed")]
    skipped = [*comparison.skipped, *historical_pages]
    report = _build_report(candidates, comparison.files, skipped, symbols, environment, judgment)
    return replace(report, usage=report.usage + draft_usage, unread_old_paths=comparison.unparsed_old_paths)


def summarize_functions(
    selected: Sequence[tuple[Function, ParsedFile]],
    repository: Repository,
    models: ModelStore,
    ensemble: "SummarizerEnsemble",
) -> tuple[list[FunctionSummary], list[str]]:
    """Return a summary of each function in `selected`, and notes on the summarizers that were unavailable."""
    from engine.drafting.routing import build_summarizer_inputs, draft_summaries

    functions = [function for function, _ in selected]
    nearby_functions = load_nearby_functions(functions, repository)
    drafts, notes = draft_summaries(build_summarizer_inputs(functions, nearby_functions, repository, models), ensemble)
    summaries = [
        FunctionSummary(
            path=function.path,
            line=function.line,
            function=function.qualified_name,
            language=function.language,
            category=draft.prediction.category,
            action_word=draft.prediction.action_word,
            summary=format_summary(draft.summary, function, infer_function_style(function, file, nearby_functions)),
            summarizer=draft.summarizer,
            confidence=draft.confidence,
        )
        for (function, file), draft in zip(selected, drafts, strict=True)
    ]
    return summaries, notes


def _is_finding_on(finding: Finding, change: FunctionChange) -> bool:
    function = change.function
    location = (function.path, function.qualified_name, function.end_line)
    return change.status != "removed" and (finding.path, finding.function, finding.span[1]) == location


def _lacks_comment(function: Function, repository: Repository) -> bool:
    has_comment = function.doc or function.has_non_doc_comment
    return not has_comment and bool(exclude_documented_elsewhere([function], repository))


def summarize_change(
    old_sources: Iterable[Source],
    new_sources: Iterable[Source],
    repository: Repository,
    models: ModelStore,
    generator: Generator,
    disabled_rules: _Disabled,
    is_unread: Callable[[str], bool],
    select_changes: ChangeSelector,
) -> ChangeSummary:
    """Summarize the functions that `select_changes` returns, each with its findings.

    `is_unread` identifies the paths that are absent from `new_sources` for another reason than deletion.
    """
    from engine.drafting.routing import SummarizerEnsemble  # Imports NumPy.

    comparison = compare_sources(old_sources, new_sources)
    matching_changes = select_changes(list_reviewable_changes(comparison, is_unread))
    changes = matching_changes[:MAX_SUMMARIES]
    if not changes:
        return ChangeSummary((), 0, comparison.skipped, ())
    ensemble = SummarizerEnsemble.load(models, generator)
    summaries, notes = summarize_functions([(c.function, c.file) for c in changes], repository, models, ensemble)
    environment = RuleEnvironment(models, RepositoryIndex(repository, comparison.files), comparison)
    get_disabled_rules = _get_disabled_by_path(disabled_rules)
    contexts = [
        RuleContext(change.function, change.file, environment, change.old, change.status != "unchanged")
        for change in changes
        if change.status != "removed"
    ]
    candidates = select_enabled([*chain.from_iterable(collect_candidates(contexts))], get_disabled_rules)
    candidates, _ = add_drafts(candidates, environment, generator)
    reported = offered = _finish_candidates(candidates, comparison.files, environment)
    if len(changes) == 1 and contexts and not reported and _lacks_comment(contexts[0].function, repository):
        # A single selected function gets a draft even where no rule asks for one.
        candidates, _ = add_drafts([missing_doc.create_candidate(contexts[0])], environment, generator)
        offered = _finish_candidates(candidates, comparison.files, environment)
    entries = [
        SummaryEntry(
            change.status,
            summary,
            ensemble.is_certain(summary.summarizer, summary.confidence),
            findings=tuple(finding for finding in reported if _is_finding_on(finding, change)),
            fixes=tuple(finding.fix for finding in offered if finding.fix and _is_finding_on(finding, change)),
        )
        for change, summary in zip(changes, summaries, strict=True)
    ]
    return ChangeSummary(tuple(entries), len(matching_changes) - len(changes), comparison.skipped, tuple(notes))
