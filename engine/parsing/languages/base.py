"""What a language module provides, and the tree helpers that they share."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib import import_module

import tree_sitter
from tree_sitter import Node

from engine.parsing.languages.symbols.base import SymbolGrammar
from engine.parsing.limits import capture_with_limits, parse_with_limits, validate_angle_depth
from engine.types.source import decode
from engine.types.symbol import FunctionRole, Parameter
from engine.types.traits import LanguageTraits


@dataclass(frozen=True, slots=True)
class Declaration:
    """A function as its language sees it."""

    name: Node
    # The node in front of which a doc comment stands.
    first: Node
    body: Node | None
    scope: Sequence[str]
    parameters: Sequence[Parameter]
    public: bool
    kind: FunctionRole = "function"
    result: str = ""
    annotations: Sequence[Node] = ()
    bases: Sequence[str] = ()
    override: bool = False
    test: bool = False
    described: bool = False
    # The node is only known to be a function if its doc comment has a parameter tag.
    requires_parameter_tag: bool = False
    # The byte offset at which the declaration ends, if that is before the end of its node.
    end_byte: int | None = None


@dataclass(frozen=True)
class Language:
    name: str
    traits: LanguageTraits
    # Declares everything but functions.
    symbol_grammar: SymbolGrammar
    # The grammar's module and function; imported only when a file needs it.
    grammar: tuple[str, str]
    # Captures @function, @comment, and @closure for nested code that is not a @function.
    query_text: str
    # Takes a @function node and its ancestors, innermost first; returns None if it declares no function.
    declare: Callable[[Node, Sequence[Node]], Declaration | None]
    # Matches the start of a doc comment above a function.
    doc_opener: re.Pattern[bytes] | None
    # Languages of one family call, override and document each other's functions.
    family: str
    # Finds a doc comment inside a function's body.
    docstring: Callable[[Node], Node | None] | None = None
    # Blanks out what the grammar cannot parse, preserving every offset.
    prepare: Callable[[bytes], bytes] | None = None
    # Matches the preprocessor lines that may separate a doc comment from its function.
    transparent_directive: re.Pattern[bytes] | None = None
    # The grammar's cost explodes on deeply nested `<`.
    has_type_arguments: bool = False
    # Raises UnreadableError for input that would crash the grammar's scanner.
    validate: Callable[[bytes], None] | None = None
    # Finds the byte spans to lex as one line each, where the scanner takes quadratic time in the line count.
    find_joined_spans: Callable[[bytes], Sequence[tuple[int, int]]] | None = None

    @cached_property
    def _grammar(self) -> tree_sitter.Language:
        module, function = self.grammar
        return tree_sitter.Language(getattr(import_module(module), function)())

    @cached_property
    def query(self) -> tree_sitter.Query:
        return tree_sitter.Query(self._grammar, self.query_text)

    def parse(self, data: bytes) -> tuple[bytes, Node]:
        """Return the bytes that were parsed, and the root of their tree. Raises UnreadableError."""
        parsed = self.prepare(data) if self.prepare else data
        if self.has_type_arguments:
            validate_angle_depth(parsed)
        if self.validate:
            self.validate(parsed)
        joined_spans = self.find_joined_spans(parsed) if self.find_joined_spans else ()
        return parsed, parse_with_limits(self._grammar, parsed, joined_spans)

    def find_captures(self, root: Node) -> dict[str, list[Node]]:
        """Return the nodes that `query_text` captures under `root`, by capture name. Raises UnreadableError."""
        return capture_with_limits(self.query, root)


def get_text(node: Node | None) -> str:
    return decode(node.text or b"") if node else ""


def get_field_text(node: Node, name: str) -> str:
    return get_text(node.child_by_field_name(name))


def get_children(node: Node | None, *types: str) -> list[Node]:
    """Return the children of the given types, or all named ones but comments."""
    if node is None:
        return []
    if types:
        return [child for child in node.children if child.type in types]
    return [child for child in node.named_children if not child.is_extra]


def get_leading_siblings(node: Node, kind: str) -> list[Node]:
    """Return the siblings of one type that stand directly before a node, comments aside."""
    found = []
    sibling = node.prev_named_sibling
    while sibling and (sibling.type == kind or "comment" in sibling.type):
        if sibling.type == kind:
            found.append(sibling)
        sibling = sibling.prev_named_sibling
    return found[::-1]


def extract_type_names(*clauses: Node | None) -> list[str]:
    """Return the bare names in a list of base types: `extends a.B<C>, D` gives B and D."""
    return list(_parse_type_names(" ".join(map(get_text, clauses))))


@lru_cache(maxsize=16)
def _parse_type_names(clauses: str) -> list[str]:
    listed = re.sub(r"<.*?>+|\[.*?\]+|\w+\s*=\s*[\w.]+", "", clauses, flags=re.DOTALL)
    keywords = {"extends", "implements", "public", "protected", "private", "virtual", "object"}
    return [name for name in re.findall(r"\b(\w+)\b(?!\.|::)", listed) if name not in keywords]
