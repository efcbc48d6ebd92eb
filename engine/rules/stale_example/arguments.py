"""Decide whether a call that matches no declaration is a mistake, and whether the reviewed change caused it."""

from dataclasses import replace

from engine.index.proximity import get_language_family
from engine.parsing.languages.calls.extraction import Step
from engine.parsing.languages.calls.grammars import CallGrammar
from engine.rules.base import RuleContext
from engine.rules.stale_example.signature_changes import SignatureChanges
from engine.rules.stale_example.signatures import OMITTED_ARGUMENT, find_argument_mismatch
from engine.rules.stale_example.values import Mismatch, Overloads
from engine.types.symbol import Function


def _list_visible_overloads(context: RuleContext, callee: Overloads) -> list[Function]:
    """Return the overloads as `context.file` declares them. The index has only the new side of a change."""
    file, overloads = context.file, list(callee.functions)
    own = next((function for function in overloads if function.path == file.source.path), None)
    if own is None:
        return overloads
    declared = [function for function in file.functions_by_name.get(own.name, ()) if function.scope == own.scope]
    return declared + [function for function in overloads if (function.path, function.scope) != (own.path, own.scope)]


def _may_be_extension(context: RuleContext, step: Step, callee: Overloads, grammar: CallGrammar) -> bool:
    if not (grammar.has_extension_methods and callee.receiver):
        return False
    if grammar.module_system != "type":
        # In Rust, `Type::name(value)` may call a trait's method, but a value's own method hides the trait's.
        return not callee.receiver.is_instance and any("self" in function.signature for function in callee.functions)
    symbols = context.environment.index.find_symbols(step.name, context.symbol.path)
    return any("(this " in symbol.signature for symbol in symbols)


def _may_be_abbreviated(context: RuleContext, callee: Overloads, mismatch: Mismatch) -> bool:
    """A page often omits the arguments that are not its subject, in a constructor or where no compiler objects."""
    function = callee.functions[0]
    is_lenient = function.traits.has_optional_types or function.role == "constructor"
    # Whether an untyped parameter is optional is declared elsewhere in TypeScript, and nowhere in JavaScript.
    is_undeclared = get_language_family(function.path) == "javascript" and not any(p.type for p in function.parameters)
    return mismatch.kind is OMITTED_ARGUMENT and (is_undeclared or (context.symbol.kind == "page" and is_lenient))


def check_arguments(context: RuleContext, step: Step, callee: Overloads, grammar: CallGrammar) -> Mismatch | None:
    """Return the mismatch of the call `step`. An uncertain one counts only if the old signature accepted the call."""
    is_unbound = callee.receiver is not None and not callee.receiver.is_instance and grammar.module_system != "type"
    overloads = _list_visible_overloads(context, callee)
    mismatch = find_argument_mismatch(step, overloads, grammar, may_pass_receiver=is_unbound)
    if mismatch is None or _may_be_extension(context, step, callee, grammar):
        return None
    is_certain = callee.is_complete and callee.is_resolved
    for change in context.environment.get_shared(SignatureChanges).list_changes(overloads):
        if find_argument_mismatch(step, [change.old], grammar, may_pass_receiver=is_unbound) is None:
            return replace(mismatch, is_fixable=mismatch.is_fixable and is_certain, cause=change.cause)
    is_reported = is_certain and not _may_be_abbreviated(context, callee, mismatch)
    return mismatch if is_reported else None
