"""Documentation names an exception that the function no longer throws, or cannot throw."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from engine.candidates import Candidate, Kind
from engine.comments.parsed_doc import DocReference, is_compound_identifier, parse_doc
from engine.comments.replacements import require_agreement
from engine.comments.tags import Tag, parse_tags
from engine.comments.value_statements import MARKUP_END
from engine.diff.comparison import FunctionChange
from engine.index.resolution import Resolver, Scope
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext, RuleEnvironment
from engine.rules.impact import MentionSearch, create_line_fingerprint_key
from engine.rules.stale_value import NAME
from engine.rules.stale_value.exception_types import (
    CHECKED_EXCEPTIONS,
    compare_thrown_types,
    list_declared_exceptions,
    may_still_throw,
)
from engine.rules.stale_value.void_results import delete_tag
from engine.text.stubs import is_stub
from engine.types.finding import Cause, Edit, quote_code
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function, Symbol

REPLACED_EXCEPTION = Kind(
    NAME, "replaced-exception", "The {subject} names {words}, but this change {cause}.", confidence.HIGH
)
_TEMPLATE = "The comment says it throws {words}, but %s."
REMOVED_EXCEPTION = Kind(
    NAME, "removed-exception", _TEMPLATE % "this change removes that from the code", confidence.HIGH
)
UNDECLARED_EXCEPTION = Kind(
    NAME, "undeclared-exception", _TEMPLATE % "the signature does not declare that checked exception", confidence.MEDIUM
)

_THROWS = r"(?i:throws?|raises?)\s++(?:an?\s++)?(?:(?::\w++)++:|\{@\w++\s|<\w++(?:\s\w++=\")?>?|[`~])*+(?:\w++\.)*+\Z"
_OWN_THROW = compile_lazily(rf"(?:\A|\b(?:or|and|[Ii]t|will)\s|[,.]\s)\s*+{_THROWS}")
_NAMED_THROW = compile_lazily(rf"(?:\([^()]*+\))?{MARKUP_END}\s++(?:will\s)?{_THROWS}")
# An expression that can throw what no statement of the function does.
_CALL_OR_SUBSCRIPT = compile_lazily(r"(?<!\bif)(?<!\bfor)(?<!\bwhile)(?<=[\w>\])])[(\[]|\b(?:await|yield|new)\b")


class _StaleException(NamedTuple):
    reference: DocReference
    replacement: str
    cause: Cause
    file: ParsedFile


def _find_tag(symbol: Symbol, reference: DocReference) -> Tag | None:
    tags = (tag for tag in parse_tags(parse_doc(symbol).doc) if tag.kind == "throws")
    return next((tag for tag in tags if tag.start <= reference.start < tag.description_start), None)


def _is_thrown_by_documented_function(symbol: Symbol, reference: DocReference) -> bool:
    doc = parse_doc(symbol)
    sentence = doc.find_sentence(reference.start)
    is_stated = not sentence.is_non_assertive and _OWN_THROW.search(doc.prose[sentence.start : reference.start])
    return bool(is_stated or _find_tag(symbol, reference))


def _is_thrown_by(change: FunctionChange, reference: DocReference, scope: Scope, search: MentionSearch) -> bool:
    """Return whether the documentation in `scope` says that the changed function throws `reference`."""
    function, symbol, resolver = change.function, scope.symbol, search.index.get_view(Resolver)
    if not resolver.packages.is_in_package(symbol.path, function.path):
        return False
    if isinstance(symbol, Function) and symbol.is_same(function):
        return _is_thrown_by_documented_function(symbol, reference)
    doc = parse_doc(symbol)
    subjects = (r for r in doc.find_references(function.name) if _NAMED_THROW.match(doc.prose, r.end, reference.start))
    if (subject := next(subjects, None)) is None or doc.find_sentence(reference.start).is_historical:
        return False
    owner = resolver.find_owner(subject, scope)
    if owner.kind == "type" and owner.hierarchy:
        return owner.hierarchy.find_methods(function.name) == [function]
    is_resolved = (
        owner.module.contains(function.path)
        if owner.module
        else owner.kind == "none" and is_compound_identifier(function.name)
    )
    return is_resolved and search.index.find_symbols(function.name, function.path) == [function]


def _find_replacement(change: FunctionChange, environment: RuleEnvironment) -> tuple[str, str] | None:
    """Return the only exception type that `change` removes, and the only one that it adds, if they are unrelated."""
    removed, added = compare_thrown_types(change.old, change.function) if change.old else (set(), set())
    if len(removed) != 1 or len(added) != 1:
        return None
    (old_name,), (new_name,) = removed, added
    is_true = may_still_throw(change.function, old_name, change.file, environment.index.get_view(Resolver))
    return None if is_true else (old_name, new_name)


def _build_exception_table(environment: RuleEnvironment) -> dict[Symbol, list[_StaleException]]:
    if environment.comparison is None:
        return {}
    search, table = MentionSearch(environment, NAME), defaultdict(list)
    for change in environment.comparison.function_changes:
        function = change.function
        if change.status != "changed" or function.test or not (names := _find_replacement(change, environment)):
            continue
        old_name, new_name = names
        lines = range(function.line, function.end_line + 1)
        line = next((number for number in lines if new_name in change.file.source.get_line(number)), function.line)
        description = (
            f"makes {quote_code(function.name)} throw {quote_code(new_name)} instead of {quote_code(old_name)}"
        )
        paths = {*search.find_code_paths(function.name), *search.find_documentation_paths(function.name)}
        for file in search.load_files(sorted(paths.intersection(search.find_documentation_paths(old_name)))):
            for symbol in (symbol for symbol in file.symbols if symbol.doc and old_name in symbol.doc.raw):
                for reference in (
                    [] if new_name in parse_doc(symbol).text else parse_doc(symbol).find_references(old_name)
                ):
                    if _is_thrown_by(change, reference, Scope(symbol, file, change.file), search):
                        table[symbol].append(
                            _StaleException(reference, new_name, Cause(function.path, line, description), file)
                        )
    return dict(table)


def find_affected_symbols(environment: RuleEnvironment) -> list[tuple[Symbol, ParsedFile]]:
    return [(symbol, stale[0].file) for symbol, stale in environment.get_shared(_build_exception_table).items()]


def check_replaced_exceptions(context: RuleContext) -> Iterator[Candidate]:
    table = context.environment.get_shared(_build_exception_table)
    exceptions = table.get(context.symbol, []) if table else []
    for (name, cause), group in groupby(exceptions, lambda stale: (stale.reference.name, stale.cause)):
        stale_exceptions = list(group)
        first = stale_exceptions[0].reference
        edits = [Edit(stale.reference.start, stale.reference.end, stale.replacement) for stale in stale_exceptions]
        # A package qualifier may not contain the new type.
        is_editable = not any(stale.reference.qualifiers for stale in stale_exceptions)
        is_own = (
            context.symbol.path == cause.path and context.symbol.start_line <= cause.line <= context.symbol.end_line
        )
        yield context.create_candidate(
            REPLACED_EXCEPTION,
            (first.start, first.end),
            fix=require_agreement(context.text, edits) if is_editable else (),
            fingerprint_key="" if is_own else create_line_fingerprint_key(context, first.start, name),
            cause=cause,
        )


def _is_undeclared(function: Function, name: str) -> bool:
    """Return whether `name` is a checked exception that the compiler does not let `function` throw."""
    if function.traits.doc_tool != "javadoc" or name not in CHECKED_EXCEPTIONS or "Sneaky" in function.annotations:
        return False
    declared = list_declared_exceptions(function)
    return name not in declared and declared <= CHECKED_EXCEPTIONS and not re.search("(?i)throw", function.body)


def check_impossible_exceptions(context: RuleContext) -> Iterator[Candidate]:
    """Report a checked exception that is not declared, and a removed throw that no callee can have taken over."""
    function, doc = context.function, parse_doc(context.symbol)
    removed, added = compare_thrown_types(context.old, function) if context.old else (set(), set())
    can_propagate = added or is_stub(function) or _CALL_OR_SUBSCRIPT.search(function.own_body)
    for name in sorted(removed | CHECKED_EXCEPTIONS) if "E" in doc.text else ():
        for reference in doc.find_references(name):
            tag = _find_tag(function, reference)
            if name in removed and not can_propagate and _is_thrown_by_documented_function(function, reference):
                kind = REMOVED_EXCEPTION
            elif tag and _is_undeclared(function, name):
                kind = UNDECLARED_EXCEPTION
            else:
                continue
            fix = delete_tag(context, tag) if tag and len(tag.names) == 1 and name in removed and not added else []
            key = ".".join((*reference.qualifiers, name)).lower() if kind is UNDECLARED_EXCEPTION else ""
            yield context.create_candidate(kind, (reference.start, reference.end), fix=fix, fingerprint_key=key)
