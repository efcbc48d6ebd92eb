"""The interface that a language implements to declare its types, fields, nested modules and imports."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from engine.patterns import compile_lazily
from engine.types.symbol import Import, Parameter, SymbolKind

SLASH_COMMENT_SEGMENTS = compile_lazily(
    rb"""
    ( (?: [^"'`/]++ | "(?:[^"\\\n]++|\\.)*+"? | '(?:[^'\\\n/]++|\\.|(?<![ \t])//?|/(?!/))*+'?
        | `[^`]*+`? | /(?![/*]) )++ )
    | ( //[^\n]*+ | /\*.*?(?:\*/|\Z) )
    """,
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class SymbolDeclaration:
    """A type, field or nested module in the syntax tree."""

    kind: SymbolKind
    # The language construct, as listed on `Type.construct` and `Field.construct`.
    construct: str
    name: Node
    node: Node
    # The node that a doc comment precedes: `node`, or its outermost wrapper or first attribute.
    first: Node
    public: bool
    # The node whose children are the members.
    body: Node | None = None
    # Replaces the enclosing declarations' names as the scope, for a member that is declared outside its owner.
    scope: Sequence[str] | None = None
    annotations: Sequence[Node] = ()
    bases: Sequence[str] = ()
    parameters: Sequence[Parameter] = ()
    type: str = ""
    value: Node | None = None
    # A docstring, in a language that has them.
    docstring: Node | None = None


# Takes a node and the declaration that encloses it.
Declarer = Callable[[Node, SymbolDeclaration | None], Iterable[SymbolDeclaration | Import]]


@dataclass(frozen=True)
class SymbolGrammar:
    """Describes a top-down traversal that never enters a function's body."""

    # By node type.
    declarers: Mapping[str, Declarer]
    # Node types that group declarations and declare nothing, such as a preprocessor conditional.
    containers: frozenset[str] = field(default_factory=frozenset)
    # Returns the docstring of the file's root node, in a language that has them.
    find_module_docstring: Callable[[Node], Node | None] | None = None
    # Splits a file without parsing it. Each match is either code (group 1) or documentation (group 2).
    segment_pattern: re.Pattern[bytes] = SLASH_COMMENT_SEGMENTS


def find_outermost_wrapper(node: Node, wrapper_types: Iterable[str]) -> Node:
    """Return the outermost consecutive ancestor of `node` whose type is in `wrapper_types`, or `node`."""
    while (parent := node.parent) and parent.type in wrapper_types:
        node = parent
    return node


def is_owner_public(owner: SymbolDeclaration | None) -> bool:
    return owner is None or owner.public
