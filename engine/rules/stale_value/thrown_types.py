"""Find the documentation, outside a function's own comment, of an exception that the function no longer throws."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from engine.comments.name_usage import (
    NameUsage,
    find_clause_span,
    is_about_past,
    is_distinctive,
    iterate_usages,
    mask_link_targets,
)
from engine.comments.replacements import require_agreement
from engine.diff.comparison import FunctionChange
from engine.fixes import Edit
from engine.index.resolution import Resolver
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext, RuleEnvironment
from engine.rules.impact import MentionSearch, create_line_fingerprint_key, format_impact_message, get_file_edits
from engine.rules.stale_value import NAME
from engine.rules.stale_value.outcomes import find_replaced_exception
from engine.text.tokenization import IDENTIFIER
from engine.types.finding import Cause, Finding, quote_code
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function, PageBlock, Symbol

MAX_FUNCTIONS = 100
_THROW_VERB = compile_lazily(r"(?i)\b(?:throws?|thrown|raise[sd]?)\b")
_CALL = compile_lazily(r"(?<!\w)(?!(?:if|for|while|switch|return)\b)(\w++)\s*+\(")


@dataclass(frozen=True)
class StaleException:
    usage: NameUsage
    old_name: str
    new_name: str
    cause: Cause
    file: ParsedFile


def _is_about_function(function: Function, usage: NameUsage, symbol: Symbol, file: ParsedFile) -> bool:
    """Return whether `symbol` declares `function` or only delegates to it, or the sentence at `usage` names it."""
    assert symbol.doc
    if isinstance(symbol, Function):
        is_in_supertype = bool(symbol.scope) and symbol.scope[-1] in function.bases and not symbol.body
        if symbol.is_same(function) or (symbol.name == function.name and is_in_supertype):
            return True
        is_sibling = (symbol.path, symbol.scope) == (function.path, function.scope)
        if is_sibling and set(_CALL.findall(symbol.body)) == {function.name}:
            return len(file.functions_by_name[function.name]) == 1 + (symbol.name == function.name)
    text = mask_link_targets(symbol.doc)
    clause = text[slice(*find_clause_span(text, usage.offset))]
    headings = symbol.headings[-1:] if isinstance(symbol, PageBlock) else ()
    name = re.escape(function.name)
    pattern = rf"\b{name}\b" if is_distinctive(function.name) else rf"[`.#]{name}\b|\b{name}\("
    return bool(_THROW_VERB.search(clause)) and any(re.search(pattern, part) for part in (clause, *headings))


def _iterate_stale_exceptions(
    search: MentionSearch, change: FunctionChange, old_name: str, new_name: str
) -> Iterator[tuple[Symbol, StaleException]]:
    function, index = change.function, search.index
    hierarchy = index.get_view(Resolver).find_hierarchy(new_name, change.file)
    if hierarchy and any(old_name in declaration.bases for declaration in hierarchy.types):
        return
    lines = enumerate(change.file.source.lines[function.line - 1 : function.end_line], function.line)
    line = next((number for number, text in lines if new_name in text), function.line)
    description = f"makes {quote_code(function.name)} throw {quote_code(new_name)} instead of {quote_code(old_name)}"
    cause = Cause(function.path, line, description)
    related_paths = {*index.find_code_paths(function.name), *index.find_documentation_paths(function.name)}
    for file in search.load_files(path for path in index.find_documentation_paths(old_name) if path in related_paths):
        for symbol in file.symbols:
            if not symbol.doc or symbol == function or new_name in symbol.doc.raw:
                continue
            for usage in iterate_usages(symbol, old_name):
                if usage.is_in_example or is_about_past(symbol.doc, usage.offset):
                    continue
                if _is_about_function(function, usage, symbol, file) and old_name not in IDENTIFIER.findall(
                    symbol.code
                ):
                    if search.predates_change(symbol, old_name):
                        yield symbol, StaleException(usage, old_name, new_name, cause, file)


def _build_exception_table(environment: RuleEnvironment) -> dict[Symbol, list[StaleException]]:
    if environment.comparison is None:
        return {}
    search = MentionSearch(environment, NAME)
    production_paths = {edit.path for edit in environment.get_shared(get_file_edits)}
    replacements = [
        (change, names)
        for change in environment.comparison.function_changes
        if change.status == "changed" and change.old and change.function.path in production_paths
        if (names := find_replaced_exception(change.old, change.function))
    ]
    if len(replacements) > MAX_FUNCTIONS:
        search.record_limit(f"{MAX_FUNCTIONS} functions that throw another type")
    table = defaultdict(list)
    for change, (old_name, new_name) in replacements[:MAX_FUNCTIONS]:
        # `stale-name` reports every mention of a type that was itself renamed.
        if not any(old_name in file.symbols_by_name for file in environment.comparison.old_files.values()) or any(
            old_name in file.symbols_by_name for file in environment.comparison.files
        ):
            for symbol, stale in _iterate_stale_exceptions(search, change, old_name, new_name):
                table[symbol].append(stale)
    return dict(table)


def find_affected_symbols(environment: RuleEnvironment) -> list[tuple[Symbol, ParsedFile]]:
    return [(symbol, stale[0].file) for symbol, stale in environment.get_shared(_build_exception_table).items()]


def check_thrown_types(context: RuleContext) -> Iterator[Finding]:
    exceptions_by_line = defaultdict(list)
    for stale in context.environment.get_shared(_build_exception_table).get(context.symbol, ()):
        exceptions_by_line[context.doc.get_position(stale.usage.offset)[0]].append(stale)
    for exceptions in exceptions_by_line.values():
        first = exceptions[0]
        edits = {Edit(e.usage.offset, e.usage.offset + len(e.old_name), e.new_name) for e in exceptions}
        # A package qualifier may not contain the new type.
        is_certain = len(edits) == len({edit.start for edit in edits}) and not any(
            e.usage.qualifier for e in exceptions
        )
        yield context.create_finding(
            NAME,
            first.usage.offset,
            first.old_name,
            format_impact_message(context.symbol, f"names {quote_code(first.old_name)}", first.cause.description),
            confidence.HIGH,
            require_agreement(context.text, list(edits)) if is_certain else [],
            create_line_fingerprint_key(context, first.usage.offset, first.old_name),
            first.cause,
        )
