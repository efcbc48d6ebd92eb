"""The `missing-doc` rule: a new public function or type has no doc comment. An accepted draft is its fix."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from engine.comments.rendering import create_doc_fix
from engine.comments.style import Style
from engine.drafting.context import infer_function_style, load_nearby_functions
from engine.fixes import apply_fixes
from engine.parsing.files import parse_file
from engine.rules import confidence
from engine.rules.base import Rule, RuleContext
from engine.rules.missing_doc import exemptions
from engine.rules.missing_doc.conventions import exclude_undocumented_groups
from engine.rules.missing_doc.private_modules import exclude_private
from engine.rules.missing_doc.type_exemptions import is_candidate_type
from engine.rules.runner import run_rules
from engine.types.finding import Finding, quote_code
from engine.types.parsed_file import ParsedFile
from engine.types.repository import Repository
from engine.types.source import UnreadableError
from engine.types.symbol import Function, Symbol, Type

NAME = "missing-doc"
MAX_DRAFTS = 500

_Draft = tuple[RuleContext, Finding]


def _create_finding(context: RuleContext) -> Finding:
    symbol = context.symbol
    line = context.file.source.get_line(symbol.line)
    column = max(line.find(symbol.name), 0)
    return Finding(
        rule=NAME,
        path=symbol.path,
        line=symbol.line,
        function=symbol.qualified_name,
        message=f"{quote_code(symbol.name)} is new and public, and has no doc comment.",
        fix=None,
        confidence=confidence.CERTAIN,
        excerpt=line,
        columns=(column, column + len(symbol.name)),
        fingerprint_key="",
        span=symbol.span,
        kind=symbol.kind,
    )


def filter_valid_drafts(drafts: Sequence[_Draft]) -> Iterator[_Draft]:
    """Yield those of one file's `drafts` that attach to their function and pass the other rules."""
    file, environment = drafts[0][0].file, drafts[0][0].environment
    try:
        fixed_file = parse_file(apply_fixes(file.source, [finding.fix for _, finding in drafts if finding.fix]))
    except UnreadableError:
        return
    fixed_functions = dict(zip(file.functions, fixed_file.functions, strict=False))
    without_change = replace(environment, comparison=None)
    for context, finding in drafts:
        function = fixed_functions.get(context.function)
        if function and function.doc:
            (findings,) = run_rules(environment.rules, [RuleContext(function, fixed_file, without_change)])
            if not findings:
                yield context, finding


def _draft_undocumented(contexts: Sequence[RuleContext]) -> dict[Function, Finding]:
    if not contexts:
        return {}
    # This imports NumPy, which most reviews never need.
    from engine.drafting import routing

    environment = contexts[0].environment
    repository, generator, models = environment.index.repository, environment.generator, environment.models
    assert generator
    notes = []
    if len(contexts) > MAX_DRAFTS:
        notes.append(f"Only the first {MAX_DRAFTS} of {len(contexts)} new functions were drafted.")
        contexts = contexts[:MAX_DRAFTS]
    functions = [context.function for context in contexts]
    nearby_functions = load_nearby_functions(functions, repository)
    inputs = routing.build_summarizer_inputs(functions, nearby_functions, repository, models)
    drafts, generation_notes = routing.draft_summaries(inputs, routing.SummarizerEnsemble.load(models, generator))
    if notes or generation_notes:
        environment.incomplete_notes[NAME] = notes + generation_notes
    styles_by_path: dict[str, Style] = {}
    accepted = []
    for context, function, draft in zip(contexts, functions, drafts, strict=True):
        if draft.is_accepted:
            if function.path not in styles_by_path:
                styles_by_path[function.path] = infer_function_style(function, context.file, nearby_functions)
            style = styles_by_path[function.path]
            fix = create_doc_fix(context.file.source, function, draft.summary, context.tag_index, style)
            accepted.append((context, replace(_create_finding(context), fix=fix, confidence=draft.confidence)))
    return {
        context.function: finding
        for _, file_drafts in groupby(accepted, key=lambda draft: draft[1].path)
        for context, finding in filter_valid_drafts(list(file_drafts))
    }


def draft_comments(contexts: Sequence[RuleContext]) -> dict[Function, Finding]:
    """Return a finding with a drafted comment for each function of `contexts` that gets an accepted draft."""
    if not contexts:
        return {}
    contexts_by_function = {context.function: context for context in contexts}
    repository = contexts[0].environment.index.repository
    functions = exemptions.exclude_documented_elsewhere(list(contexts_by_function), repository)
    return _draft_undocumented([contexts_by_function[function] for function in functions])


def select_undocumented(symbols: Iterable[tuple[Symbol, ParsedFile]], repository: Repository) -> list[Symbol]:
    """Return the functions and types among `symbols` that are public API and that no comment documents."""
    candidates = [
        symbol
        for symbol, file in symbols
        if not symbol.ignores_rule(NAME)
        if (isinstance(symbol, Type) and is_candidate_type(symbol, file))
        or (isinstance(symbol, Function) and exemptions.is_candidate(symbol, file.functions_by_name[symbol.name]))
    ]
    public_symbols = exclude_private(candidates, repository)
    functions = [symbol for symbol in public_symbols if isinstance(symbol, Function)]
    undocumented_functions = set(exemptions.exclude_documented_elsewhere(functions, repository))
    return [symbol for symbol in public_symbols if isinstance(symbol, Type) or symbol in undocumented_functions]


def _check_symbols(contexts: Sequence[RuleContext]) -> list[list[Finding]]:
    repository = contexts[0].environment.index.repository
    undocumented = select_undocumented(((context.symbol, context.file) for context in contexts), repository)
    reported_symbols = set(exclude_undocumented_groups(undocumented, repository))
    reported = [context for context in contexts if context.symbol in reported_symbols]
    findings = {context.symbol: _create_finding(context) for context in reported}
    findings.update(_draft_undocumented([context for context in reported if is_draftable(context.symbol)]).items())
    return [[findings[context.symbol]] if context.symbol in findings else [] for context in contexts]


def is_draftable(symbol: Symbol) -> bool:
    return isinstance(symbol, Function) and symbol.role == "function"


RULE = Rule(
    NAME,
    "A new public function or type has no doc comment.",
    _check_symbols,
    examples=(),
    severity="notice",
    kinds=frozenset(["function", "type"]),
    requires_doc=False,
)
