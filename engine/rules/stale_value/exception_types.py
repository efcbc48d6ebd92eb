"""The exception types that a function throws, and their subclass relations."""

import builtins
import re

from engine.index.resolution import Resolver
from engine.patterns import compile_lazily
from engine.text.tokenization import IDENTIFIER
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function

_THROWN = compile_lazily(r"\b(?:throw(?:\s+new)?|raise)\s+(?:\w+(?:\.|::))*([A-Z]\w+)")
# A throw whose type the statement does not show: `raise self.error`, `throw failure;`, a bare `raise`.
_RETHROW = compile_lazily(r"\b(?:raise|throw)\b(?!\s+(?:new\b|(?:\w+(?:\.|::))*[A-Z]\w*[a-z]))")
_ROOT_EXCEPTIONS = {"Exception", "RuntimeException", "Throwable", "Error", "BaseException", "SystemException"}
# The JDK's checked exceptions that extend `Exception` directly, so that none is a subtype of another.
_CHECKED_PREFIXES = "IO SQL Interrupted CloneNotSupported Transformer SAX URISyntax GeneralSecurity"
CHECKED_EXCEPTIONS = frozenset(f"{prefix}Exception" for prefix in _CHECKED_PREFIXES.split())
_UNCHECKED_PREFIXES = (
    "IllegalArgument IllegalState NullPointer UnsupportedOperation IndexOutOfBounds NoSuchElement ClassCast "
    "Argument InvalidOperation NotSupported KeyNotFound Timeout"
)
# The base class of each standard exception of the JDK, .NET and JavaScript. Python's come from `builtins`.
_BASE_CLASSES = {
    **dict.fromkeys([*_ROOT_EXCEPTIONS, *CHECKED_EXCEPTIONS, "RangeError"], ""),
    **{f"{prefix}Exception": "" for prefix in _UNCHECKED_PREFIXES.split()},
    "NumberFormatException": "IllegalArgumentException",
    "ArgumentNullException": "ArgumentException",
    "ArgumentOutOfRangeException": "ArgumentException",
    "FileNotFoundException": "IOException",
}


def list_declared_exceptions(function: Function) -> set[str]:
    clause = re.search(r"(?s)\)\s*+throws\b(.*)", function.signature)
    return {name for name in IDENTIFIER.findall(clause[1]) if name[0].isupper()} if clause else set()


def list_thrown_types(function: Function) -> set[str]:
    return {*_THROWN.findall(function.own_body), *list_declared_exceptions(function)}


def compare_thrown_types(old: Function, new: Function) -> tuple[set[str], set[str]]:
    """Return the types that only `old` throws, and those that only `new` does; neither if `new` adds a rethrow."""
    if len(_RETHROW.findall(new.own_body)) > len(_RETHROW.findall(old.own_body)):
        return set(), set()
    old_types = list_thrown_types(old)
    return old_types - set(IDENTIFIER.findall(new.code)) - _ROOT_EXCEPTIONS, list_thrown_types(new) - old_types


def _may_extend(external_name: str, base: str) -> bool:
    if isinstance(builtin := getattr(builtins, external_name, None), type):
        return any(ancestor.__name__ == base for ancestor in builtin.__mro__) or base in ("IOError", "EnvironmentError")
    return _BASE_CLASSES.get(external_name, base) == base


def may_still_throw(function: Function, name: str, file: ParsedFile, resolver: Resolver) -> bool:
    """Return whether a type that `function` throws may be a subclass of `name`."""
    for thrown in list_thrown_types(function):
        hierarchy = resolver.find_hierarchy(thrown, file)
        types = hierarchy.types if hierarchy else ()
        ancestors = {thrown, *(base for declaration in types for base in declaration.bases)}
        external_names = ancestors - {declaration.name for declaration in types}
        if name in ancestors or any(_may_extend(external, name) for external in external_names):
            return True
    return False
