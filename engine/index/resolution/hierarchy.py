"""A type with its supertypes and their members."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from engine.patterns import compile_lazily
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function, Import, Symbol, Type

# Supertypes outside any repository that add no members, or only those in UNIVERSAL_MEMBERS.
TRANSPARENT_BASES = frozenset(
    [
        *("Object", "Serializable", "Cloneable", "Comparable", "AutoCloseable", "Closeable", "RandomAccess"),
        *("Exception", "RuntimeException", "IOException", "IllegalArgumentException", "IllegalStateException"),
        *("IDisposable", "IEquatable", "IComparable", "ICloneable", "ABC", "Generic", "Protocol"),
        *("Debug", "Display", "Default", "Clone", "Copy", "Send", "Sync", "Sized", "Drop", "From", "TryFrom", "AsRef"),
        *("PartialEq", "Eq", "Hash", "FromStr", "enable_shared_from_this", "noncopyable"),
    ]
)
UNIVERSAL_MEMBERS = frozenset(
    [
        *("equals", "hashCode", "toString", "clone", "finalize", "getClass", "wait", "notify", "notifyAll", "class"),
        *("values", "valueOf", "name", "ordinal", "compareTo", "close", "prototype", "constructor"),
        *("getMessage", "getLocalizedMessage", "getCause", "initCause", "getStackTrace", "setStackTrace", "args"),
        *("printStackTrace", "fillInStackTrace", "addSuppressed", "getSuppressed", "with_traceback", "add_note"),
        *("Message", "InnerException", "StackTrace", "Data", "Source", "HResult", "HelpLink", "GetObjectData"),
        *("Equals", "GetHashCode", "ToString", "GetType", "Dispose", "CompareTo", "Clone", "Finalize", "Invoke"),
    ]
)
# Annotations and hooks that generate members, or look them up at run time.
# Each starts with a literal, which makes separate searches much faster than one alternation.
_GENERATED_MEMBER_PATTERNS = [
    compile_lazily(pattern)
    for pattern in (
        *(rb"lombok\b", rb"__getattr(?:ibute)?__", rb"setattr\((?<!\wsetattr\()", rb"macro_rules!", rb"bitflags!"),
        *(rb"metaclass\s*=\s*(?!(?:abc\.)?ABCMeta)", rb"definePropert", rb"Object\.assign\([\w.]+\.prototype"),
        *(rb"new Proxy\(", rb"derive\([^)]*Builder"),
    )
]


@dataclass(frozen=True)
class Hierarchy:
    """A type with its supertypes in the repository."""

    types: Sequence[Type]
    files: Sequence[ParsedFile]
    # False if a member may come from an external supertype, a code generator or a run-time hook.
    is_closed: bool

    @cached_property
    def members(self) -> dict[str, list[Symbol]]:
        """The members that `files` declare, by name, with those of a subtype first."""
        members: dict[str, list[Symbol]] = {}
        for name in dict.fromkeys(declaration.name for declaration in self.types):
            for file in self.files:
                for member in file.get_view(_group_by_owner).get(name, ()):
                    members.setdefault(member.name, []).append(member)
        return members

    def find_methods(self, name: str) -> list[Function]:
        return [member for member in self.members.get(name, ()) if isinstance(member, Function)]


def _group_by_owner(file: ParsedFile) -> dict[str, list[Symbol]]:
    members: dict[str, list[Symbol]] = {}
    for symbol in file.symbols:
        if symbol.scope and symbol.kind != "inline":
            members.setdefault(symbol.scope[-1], []).append(symbol)
    return members


def _index_imports(file: ParsedFile) -> dict[str, Import]:
    return {imported.name: imported for imported in file.imports}


def find_import(file: ParsedFile, name: str) -> Import | None:
    return file.get_view(_index_imports).get(name)


def has_generated_members(file: ParsedFile) -> bool:
    return any(pattern.search(file.source.data) for pattern in _GENERATED_MEMBER_PATTERNS)
