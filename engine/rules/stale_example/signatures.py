"""Compare a call's arguments with the signatures that it may refer to."""

import re
from collections.abc import Sequence

from engine.candidates import Kind, Wording
from engine.index.similar_names import SimilarNameIndex, is_misspelling
from engine.parsing.languages.calls.extraction import Arguments, Step
from engine.parsing.languages.calls.grammars import CallGrammar
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.stale_example import NAME
from engine.rules.stale_example.values import Mismatch
from engine.types.symbol import Function, Parameter

KEYWORD = Kind(NAME, "keyword", "The example passes {words}, but {callee} has no such parameter.", confidence.HIGH)
OMITTED_ARGUMENT = Kind(
    NAME, "omitted-argument", "The example calls {words} without {omitted}, which it requires.", confidence.HIGH
)
ARGUMENT_COUNT = Kind(
    NAME, "argument-count", "The example passes {passed} to {words}, but it takes {accepted}.", confidence.HIGH
)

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
    if function.role == "property" or any(
        parameter.variadic and not parameter.name for parameter in function.parameters
    ):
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
        last_parameters = function.parameters[-1:]
        optional_names.update(parameter.name for parameter in last_parameters if re.fullmatch("[A-Z]", parameter.type))
    return [
        parameter
        for parameter in function.parameters
        if not (parameter.default or parameter.variadic or parameter.name in optional_names)
    ]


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


def _find_keyword_mismatch(callee: str, arguments: Arguments, functions: Sequence[Function]) -> Mismatch | None:
    if any(_VARIADIC_KEYWORDS.search(function.signature) for function in functions):
        return None
    names = {parameter.name for function in functions for parameter in function.parameters}
    # `parameters` omits a leading `cls`, even a keyword-only one.
    keyword = next((keyword for keyword in arguments.keywords if keyword.text not in (*names, "cls")), None)
    if keyword is None:
        return None
    unused_names = names - {other.text for other in arguments.keywords}
    similar_name = next(iter(SimilarNameIndex(unused_names).find_similar(keyword.text)), None)
    is_fixable = similar_name is not None and is_misspelling(keyword.text, similar_name)
    return Mismatch(KEYWORD, keyword.offset, keyword.text, {"callee": callee}, similar_name, is_fixable)


def find_argument_mismatch(
    step: Step, functions: Sequence[Function], grammar: CallGrammar, *, may_pass_receiver: bool
) -> Mismatch | None:
    """Return why none of `functions` accepts the arguments of `step`, or None if one may."""
    arguments = step.arguments
    if arguments is None or not functions or not all(map(has_reliable_signature, functions)):
        return None
    if mismatch := _find_keyword_mismatch(step.name, arguments, functions):
        return mismatch
    count = arguments.positional_count
    ranges = [_get_count_range(function, arguments, grammar) for function in functions]
    if not arguments.is_complete or any(low <= count <= high + may_pass_receiver for low, high in ranges):
        return None
    if all(count < low for low, _ in ranges):
        keywords = {keyword.text for keyword in arguments.keywords}
        required = min((_list_required(function, keywords) for function in functions), key=len)
        if all(omitted := tuple(parameter.name for parameter in required[count:])):
            return Mismatch(OMITTED_ARGUMENT, step.offset, step.name, {"omitted": omitted})
    passed = Wording("1 argument" if count == 1 else f"{count} arguments")
    evidence = {"passed": passed, "accepted": Wording(_describe_counts(functions, grammar))}
    return Mismatch(ARGUMENT_COUNT, step.offset, step.name, evidence)
