"""Find the parameters that the comment on a class, a delegate or a macro documents."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import fields, replace
from operator import attrgetter

from engine.comments.tags import parse_tags
from engine.patterns import compile_lazily
from engine.rules.base import RuleContext
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Field, Function, InsertionPoint, Parameter, Symbol, Type

# These decorators generate a constructor from the annotated fields, or leave an existing one alone.
_DATACLASS_DECORATOR = compile_lazily(r"@(?:dataclasses\.)?dataclass\b|@attrs?\.(?:define|frozen|mutable)\b")
_NEUTRAL_DECORATOR = compile_lazily(r"@(?:\w+\.)?(?:final|total_ordering)\b")
_NEUTRAL_BASES = frozenset(["object", "Generic", "NamedTuple", "ABC"])
# A class's docstring may document the arguments of these methods too.
_CALL_METHODS = ("__new__", "__call__", "forward")


def _group_by_scope(file: ParsedFile) -> dict[tuple[str, ...], list[Symbol]]:
    members: dict[tuple[str, ...], list[Symbol]] = {}
    for symbol in file.symbols:
        if symbol.kind in ("function", "field"):
            members.setdefault(symbol.scope, []).append(symbol)
    return members


def _list_members(file: ParsedFile, declaration: Type) -> list[Symbol]:
    """Return the members inside `declaration`, without those of another class with its name."""
    members = file.get_view(_group_by_scope).get((*declaration.scope, declaration.name), [])
    start = bisect_left(members, declaration.start_line, key=attrgetter("start_line"))
    return members[start : bisect_right(members, declaration.end_line, key=attrgetter("start_line"))]


def _create_function(symbol: Symbol, parameters: Sequence[Parameter], body: str = "") -> Function:
    """Return a function with the name, position and comment of `symbol`."""
    common_fields = {field.name: getattr(symbol, field.name) for field in fields(Symbol) if field.name != "annotations"}
    return Function(
        **common_fields,
        role="constructor",
        body=body,
        own_body=body,
        parameters=tuple(parameters),
        result="",
        bases=(),
        override=False,
        has_non_doc_comment=False,
        insertion_point=InsertionPoint(symbol.start_line, 0, ""),
    )


def _has_custom_construction(declaration: Type) -> bool:
    """Return whether a metaclass or a decorator may change the arguments of the class."""
    decorators = _NEUTRAL_DECORATOR.sub("", _DATACLASS_DECORATOR.sub("", declaration.annotations))
    has_metaclass = re.search(r"metaclass ?=(?! ?(?:abc\.)?ABCMeta\b)", declaration.signature)
    return declaration.traits.has_docstrings and bool("@" in decorators or has_metaclass)


def _list_annotated_fields(members: Sequence[Symbol]) -> list[Parameter]:
    """Return the fields that the class body declares with a type."""
    return [
        Parameter(member.name, member.type, member.value)
        for member in members
        if isinstance(member, Field) and member.type and not re.search("ClassVar|KW_ONLY", member.type)
        if member.traits.has_docstrings and not member.signature.startswith("self.")
    ]


def _find_constructor(declaration: Type, file: ParsedFile) -> Function | None:
    """Return the only constructor of a class, with the class's comment; None if it is inherited or unknown."""
    if _has_custom_construction(declaration):
        return None
    members = _list_members(file, declaration)
    methods = [member for member in members if isinstance(member, Function)]
    constructors = [method for method in methods if method.role == "constructor" and method.name != "__new__"]
    if not constructors:
        is_dataclass = _DATACLASS_DECORATOR.search(declaration.annotations) or "NamedTuple" in declaration.bases
        has_all_fields = is_dataclass and _NEUTRAL_BASES.issuperset(declaration.bases)
        return _create_function(declaration, _list_annotated_fields(members)) if has_all_fields else None
    if len(constructors) > 1:
        return None
    (constructor,) = constructors
    documented = {name for tag in parse_tags(declaration.doc) for name, _ in tag.names} if declaration.doc else set()
    declared = {parameter.name for parameter in constructor.parameters}
    other_parameters = [
        parameter for method in methods if method.name in _CALL_METHODS for parameter in method.parameters
    ]
    # Some docstrings list the class's declared fields in place of the constructor's parameters.
    other_parameters += _list_annotated_fields(members)
    extra_parameters = [parameter for parameter in other_parameters if parameter.name in documented - declared]
    function = _create_function(declaration, [*constructor.parameters, *extra_parameters], constructor.body)
    return replace(function, signature=constructor.signature, annotations=constructor.annotations)


def _find_callable(symbol: Symbol, file: ParsedFile) -> Function | None:
    if isinstance(symbol, Field):
        # A macro without parameters may be an alias of a function.
        is_callable = symbol.construct == "macro" and f"{symbol.name}(" in symbol.signature
        return (
            replace(_create_function(symbol, symbol.parameters), signature="")
            if is_callable and symbol.traits.has_header_files
            else None
        )
    if not isinstance(symbol, Type):
        return None
    if symbol.parameters or (symbol.traits.doc_tool == "xmldoc" and re.search(r"\bdelegate ", symbol.signature)):
        return _create_function(symbol, symbol.parameters)
    # Other doc tools give a class no parameters, so there `@param` usually means a type parameter.
    if symbol.construct == "class" and symbol.traits.doc_tool in ("sphinx", "jsdoc"):
        return _find_constructor(symbol, file)
    return None


def create_callable_context(context: RuleContext) -> RuleContext | None:
    """Return `context` with its symbol as a function, or None if the symbol has no known parameter list."""
    if isinstance(context.symbol, Function):
        return context
    function = _find_callable(context.symbol, context.file)
    if function is None:
        return None
    old_symbol, comparison = context.old_symbol, context.environment.comparison
    old_function = (
        _find_callable(old_symbol, comparison.old_files[old_symbol.path]) if old_symbol and comparison else None
    )
    return replace(context, symbol=function, old_symbol=old_function)
