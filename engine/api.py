"""The operations that every interface shares: review a change, check files, and summarize functions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import replace
from typing import TYPE_CHECKING

from engine.classifiers.model_store import ModelStore
from engine.comments.rendering import format_summary
from engine.diff.change_summary import ChangeSelector, ChangeSummary, SummaryEntry, list_reviewable_changes
from engine.diff.comparison import Comparison, FunctionChange, compare_sources
from engine.drafting.context import infer_function_style, load_nearby_functions
from engine.fixes import select_safe_fixes
from engine.generation.protocol import Generator
from engine.index.memory_repository import MemoryRepository
from engine.index.symbol_table import RepositoryIndex
from engine.large_model.protocol import Judge
from engine.parsing.files import parse_files
from engine.rules.base import RuleContext, RuleEnvironment
from engine.rules.change_scope import list_change_contexts, mark_existing_mistakes
from engine.rules.missing_doc import rule as missing_doc
from engine.rules.registry import RULES
from engine.rules.runner import DisabledRules, run_rules
from engine.types.finding import Finding, FunctionSummary, Report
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


def _verify_findings(files: Iterable[ParsedFile], findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Return `findings` in file and line order, with the file's digest, without fixes that change code tokens."""
    findings_by_path: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        findings_by_path[finding.path].append(finding)
    kept = []
    for source in (file.source for file in files):
        file_findings = sorted(findings_by_path.pop(source.path, ()), key=lambda finding: finding.line)
        safe_fixes = select_safe_fixes(source, [finding.fix for finding in file_findings if finding.fix])
        for finding in file_findings:
            if finding.fix in safe_fixes:
                kept.append(replace(finding, source_digest=source.digest))
            else:
                kept.append(replace(finding, fix=None))
    return tuple(kept)


def _find_mistakes(contexts: Sequence[RuleContext], disabled_rules: _Disabled) -> list[Finding]:
    return [
        finding
        for findings in run_rules(RULES, contexts, _get_disabled_by_path(disabled_rules))
        for finding in findings
    ]


def _count_symbols(file_count: int, symbols: Sequence[Symbol]) -> Report:
    functions = [symbol for symbol in symbols if isinstance(symbol, Function) and symbol.is_reviewable]
    return Report(
        file_count=file_count,
        function_count=len(functions),
        documented_count=sum(function.doc is not None for function in functions),
        comment_count=sum(symbol.doc is not None for symbol in symbols),
    )


def check_files(
    sources: Iterable[Source], models: ModelStore, disabled_rules: _Disabled, index: RepositoryIndex | None = None
) -> Report:
    """Check the existing documentation in `sources`, resolving names through `index` or else within `sources`."""
    files, skipped = parse_files(sources, index.extract_symbols) if index else parse_files(sources)
    index = index or RepositoryIndex(MemoryRepository(file.source for file in files))
    index.add_files(files)
    environment = RuleEnvironment(RULES, models, index)
    contexts = [RuleContext(symbol, file, environment) for file in files for symbol in file.symbols if symbol.doc]
    findings = (replace(finding, introduced=False) for finding in _find_mistakes(contexts, disabled_rules))
    counts = _count_symbols(len(files), [symbol for file in files for symbol in file.symbols])
    return replace(counts, findings=_verify_findings(files, findings), skipped=tuple(skipped))


def _create_environment(
    comparison: Comparison, repository: Repository, models: ModelStore, generator: Generator
) -> RuleEnvironment:
    return RuleEnvironment(RULES, models, RepositoryIndex(repository, comparison.files), generator, comparison)


def _create_context(change: FunctionChange, environment: RuleEnvironment) -> RuleContext:
    return RuleContext(change.function, change.file, environment, change.old, change.status != "unchanged")


def review_change(
    old_sources: Iterable[Source],
    new_sources: Iterable[Source],
    repository: Repository,
    models: ModelStore,
    generator: Generator,
    disabled_rules: _Disabled,
    judge: Judge | None = None,
) -> Report:
    """Review a change, given both versions of the files that it modifies. `repository` is the new side."""
    comparison = compare_sources(old_sources, new_sources)
    environment = _create_environment(comparison, repository, models, generator)
    contexts = list_change_contexts(comparison, environment)
    findings = mark_existing_mistakes(contexts, run_rules(RULES, contexts, _get_disabled_by_path(disabled_rules)))
    draft_notes: list[str] = []
    if judge:
        from engine.large_model.drafts import draft_missing_comments
        from engine.large_model.rule import judge_change

        findings += judge_change(contexts, judge, _get_disabled_by_path(disabled_rules))
        findings, draft_notes = draft_missing_comments(contexts, findings, judge)
    files = {file.source.path: file for file in (*comparison.files, *(context.file for context in contexts))}
    changed_symbols = [change.symbol for change in comparison.symbol_changes if change.status in ("added", "changed")]
    return replace(
        _count_symbols(len(comparison.files), changed_symbols),
        findings=_verify_findings(files.values(), findings),
        skipped=comparison.skipped,
        notes=tuple(note for notes in (*environment.incomplete_notes.values(), draft_notes) for note in notes),
        incomplete_rules=frozenset(environment.incomplete_notes),
        unread_old_paths=comparison.unparsed_old_paths,
    )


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
    environment = _create_environment(comparison, repository, models, generator)
    contexts = [_create_context(change, environment) for change in changes if change.status != "removed"]
    reported = _verify_findings(comparison.files, _find_mistakes(contexts, disabled_rules))
    offered = reported
    if len(changes) == 1 and contexts and not reported:
        # A single selected function gets a draft even where no rule asks for one.
        function = contexts[0].function
        if not function.doc and not function.has_non_doc_comment:
            offered = _verify_findings(comparison.files, missing_doc.draft_comments(contexts).values())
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
