"""Compare a call's arguments with the signatures that it may refer to."""

import re
from collections.abc import Sequence

from engine.index.similar_names import SimilarNameIndex
from engine.parsing.languages.calls.extraction import Arguments, Step
from engine.parsing.languages.calls.grammars import CallGrammar
from engine.patterns import compile_lazily
from engine.rules.stale_example.values import Mismatch
from engine.types.finding import quote_code
from engine.types.symbol import Function, Parameter

_UNLIMITED = 10_000
# Decorators that are known to keep the signature.
_TRANSPARENT_DECORATORS = compile_lazily(
    r"@(?:\w+\.)*(?:staticmethod|classmethod|abstractmethod|overload|override|final|(?:async)?contextmanager|cache"
    r"|lru_cache)\b"
)
_VARIADIC_KEYWORDS = compile_lazily(r"[(,]\s*\*\*\w")
_VARIADIC_POSITIONALS = compile_lazily(r"[(,]\s*\*\w")


def has_reliable_signature(function: Function) -> bool:
    """Return False if a decorator, a macro or the body may accept other arguments than `function` declares."""
    if function.role == "property" or any(not each.name and each.variadic for each in function.parameters):
        return False
    if function.traits.has_decorators:
        is_method = bool(function.scope) and "staticmethod" not in function.annotations
        has_receiver = re.search(r"\(\s*(?:self|cls)\b", function.signature) is not None
        return is_method == has_receiver and "@" not in _TRANSPARENT_DECORATORS.sub("", function.annotations)
    return not (function.traits.has_destructuring and re.search(r"\barguments\b", function.body))


def _list_required(function: Function, keywords: set[str]) -> list[Parameter]:
    if not function.traits.checks_argument_count:
        return []
    if function.traits.has_destructuring and re.search(r"[}\]]\s*\?|\bvoid\b.*\)", function.signature):
        return []
    optional_names = {*keywords, *re.findall(r"([\w$]++)\?", function.signature)}
    if function.traits.has_destructuring:
        # A type parameter can be `void`, which makes the argument optional.
        optional_names.update(
            each.name for each in function.parameters[-1:] if re.fullmatch("[A-Z]", each.type.lstrip(": "))
        )
    return [each for each in function.parameters if not (each.default or each.variadic or each.name in optional_names)]


def _get_count_range(function: Function, arguments: Arguments, grammar: CallGrammar) -> tuple[int, int]:
    """Return the least and greatest number of positional arguments that `function` takes beside the keywords."""
    minimum = len(_list_required(function, {keyword.text for keyword in arguments.keywords}))
    if function.traits.has_decorators and _VARIADIC_POSITIONALS.search(function.signature):
        return minimum, _UNLIMITED
    if grammar.variadic_signature.search(function.signature):
        return min(minimum, len(function.parameters) - 1), _UNLIMITED
    return minimum, sum(not parameter.variadic for parameter in function.parameters)


def _describe_counts(functions: Sequence[Function], grammar: CallGrammar) -> str:
    def describe_range(minimum: int, maximum: int) -> str:
        if maximum == _UNLIMITED:
            return f"at least {minimum}"
        return str(minimum) if minimum == maximum else f"{minimum} to {maximum}" if minimum else f"at most {maximum}"

    ranges: list[tuple[int, int]] = []
    for minimum, maximum in sorted(_get_count_range(function, Arguments(0), grammar) for function in functions):
        if ranges and minimum <= ranges[-1][1]:
            ranges[-1] = ranges[-1][0], max(maximum, ranges[-1][1])
        else:
            ranges.append((minimum, maximum))
    return " or ".join(describe_range(*counts) for counts in ranges)


def _describe_count_mismatch(
    name: str, arguments: Arguments, functions: Sequence[Function], grammar: CallGrammar
) -> str:
    count, keywords = arguments.positional_count, {keyword.text for keyword in arguments.keywords}
    if len(functions) == 1 and count < _get_count_range(functions[0], arguments, grammar)[0]:
        omitted = [each.name for each in _list_required(functions[0], keywords)[count:]]
        if all(omitted):
            return f"calls {quote_code(name)} without {', '.join(map(quote_code, omitted))}, which it requires"
    passed = "1 argument" if count == 1 else f"{count} arguments"
    return f"passes {passed} to {quote_code(name)}, but it takes {_describe_counts(functions, grammar)}"


def find_argument_mismatch(
    step: Step, functions: Sequence[Function], grammar: CallGrammar, *, may_pass_receiver: bool = False
) -> Mismatch | None:
    """Return why none of `functions` accepts the arguments of `step`, or None if one may."""
    arguments = step.arguments
    if arguments is None or not functions:
        return None
    names = {parameter.name for function in functions for parameter in function.parameters}
    # `parameters` omits a leading `cls`, even a keyword-only one.
    unknown_keyword = next((each for each in arguments.keywords if each.text not in names and each.text != "cls"), None)
    if unknown_keyword and not any(_VARIADIC_KEYWORDS.search(function.signature) for function in functions):
        name = unknown_keyword.text
        message = f"The example passes {quote_code(name)}, but {quote_code(step.name)} has no such parameter."
        unused_names = names - {keyword.text for keyword in arguments.keywords}
        similar_name = next(iter(SimilarNameIndex(unused_names).find_similar(name)), None)
        mismatch = Mismatch(unknown_keyword.offset, name, message, similar_name)
    else:
        count = arguments.positional_count
        ranges = (_get_count_range(function, arguments, grammar) for function in functions)
        if not arguments.is_complete or any(low <= count <= high + may_pass_receiver for low, high in ranges):
            return None
        message = f"The example {_describe_count_mismatch(step.name, arguments, functions, grammar)}."
        mismatch = Mismatch(step.offset, step.name, message)
    return mismatch if all(map(has_reliable_signature, functions)) else None
