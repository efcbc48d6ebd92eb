"""Reduce an example's syntax tree to its imports, variable bindings and member chains."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from engine.parsing.languages.base import get_children
from engine.parsing.languages.calls.grammars import CallGrammar
from engine.patterns import compile_lazily
from engine.types.symbol import Import

# The name of the step for `await` and for Rust's `?`.
UNWRAP = "?"
ENTER = "__enter__"
# A longer chain is split, and the receiver of its second part is unknown.
_MAX_CHAIN_LENGTH = 40
_IDENTIFIERS = frozenset(
    [
        *("identifier", "type_identifier", "field_identifier", "property_identifier", "namespace_identifier"),
        *("package_identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"),
    ]
)
# These stand for their first named child.
_WRAPPERS = frozenset(
    [
        *("generic_type", "generic_name", "generic_function", "template_type", "template_method", "template_function"),
        *("parenthesized_expression", "non_null_expression", "expression_list", "literal_element", "type_annotation"),
        *("pointer_type", "pointer_declarator", "reference_declarator", "unary_expression", "type"),
    ]
)
_UNWRAPPERS = frozenset(["await", "await_expression", "try_expression"])
_LEAVES = frozenset(["string", "comment", "line_comment", "block_comment", "token_tree", "string_literal", "integer"])
# By node type, the fields in which every identifier is a declaration.
_DECLARING_FIELDS = {
    **dict.fromkeys(("for_statement", "for_in_clause", "for_in_statement", "range_clause"), "left"),
    **dict.fromkeys(("for_expression", "let_condition", "match_arm"), "pattern"),
    **dict.fromkeys(("function_declarator", "for_range_loop"), "declarator"),
    **dict.fromkeys(("arrow_function", "catch_clause"), "parameter"),
    **dict.fromkeys(("enhanced_for_statement", "declaration_expression", "type_spec"), "name"),
    "foreach_statement": "left",
    "lambda_expression": "parameters",
    "as_pattern": "alias",
}
_PARAMETER_LISTS = frozenset(["parameters", "lambda_parameters", "closure_parameters", "formal_parameters"])
_DECLARATION_SUFFIXES = ("_definition", "_declaration", "_item", "_specifier", "_def", "function_statement")
_INITIALIZERS = ("literal_value", "field_initializer_list", "initializer_expression")
_ELISION = compile_lazily(r"\.\.|/\*|\?\?|\betc\b|\[,|\(\s*\?|<\w[\w -]*>\s*[,)]")


class Name(NamedTuple):
    text: str
    offset: int


class Arguments(NamedTuple):
    positional_count: int
    keywords: tuple[Name, ...] = ()
    # False if arguments are unpacked, elided or not parsed.
    is_complete: bool = True


class Step(NamedTuple):
    """One name in a chain such as `a.b(1).c`."""

    name: str
    offset: int
    arguments: Arguments | None = None
    # The fields that a struct literal or an object initializer sets. None unless the step instantiates a type.
    initialized_fields: tuple[Name, ...] | None = None


Chain = tuple[Step, ...]


class Statement(NamedTuple):
    """A chain that is evaluated, a variable that is bound, or both. An empty chain has an unknown value."""

    offset: int
    chain: Chain = ()
    variable: str = ""
    declared_type: Chain = ()


@dataclass
class Snippet:
    grammar: CallGrammar
    imports: list[tuple[Import, int]] = field(default_factory=list)
    # In order of evaluation.
    statements: list[Statement] = field(default_factory=list)
    # The functions and types that the example declares, and the members that it assigns.
    defined_names: set[str] = field(default_factory=set)
    has_syntax_error: bool = False


class _Extractor:
    def __init__(self, text: str, grammar: CallGrammar) -> None:
        self._text, self._grammar = text, grammar
        self._pending: list[Node] = []
        self._snippet = Snippet(grammar)

    def extract_snippet(self, root: Node) -> Snippet:
        grammar, pending = self._grammar, self._pending
        pending.append(root)
        while pending:
            node = pending.pop()
            node_type = node.type
            if node_type in _IDENTIFIERS or node_type in _LEAVES:
                continue
            if node_type in grammar.import_types and self._add_imports(node):
                continue
            if node_type == "as_pattern" and node.parent and node.parent.type == "with_item":
                self._add_context_manager(node)
            elif node_type in grammar.bindings:
                self._add_binding(node)
            elif node_type in grammar.calls or node_type in grammar.members or node_type in grammar.constructions:
                self._snippet.statements.append(Statement(node.end_byte, self._read_chain(node)))
            else:
                self._add_declarations(node, node_type)
                pending += node.named_children
        self._snippet.statements.sort(key=lambda statement: statement.offset)
        self._snippet.has_syntax_error = root.has_error
        return self._snippet

    def _get_text(self, node: Node) -> str:
        return self._text[node.start_byte : node.end_byte]

    def _add_imports(self, node: Node) -> bool:
        if node.type in self._grammar.bindings and "require(" not in self._text[node.start_byte : node.end_byte][:500]:
            return False
        declarations = self._grammar.language.symbol_grammar.declarers[node.type](node, None)
        imports = [(imported, node.start_byte) for imported in declarations if isinstance(imported, Import)]
        self._snippet.imports += imports
        return bool(imports)

    def _iterate_identifiers(self, node: Node) -> Iterator[Node]:
        pending = [(node, 0)]
        while pending:
            current, depth = pending.pop()
            if current.type in _IDENTIFIERS:
                yield current
            elif depth < 4:
                skipped = current.child_by_field_name("type")
                pending += [(child, depth + 1) for child in current.named_children if child != skipped]

    def _shadow_names(self, node: Node) -> None:
        names = map(self._get_text, self._iterate_identifiers(node))
        self._snippet.statements += [Statement(node.start_byte, variable=name) for name in names]

    def _add_declarations(self, node: Node, node_type: str) -> None:
        if node_type in _PARAMETER_LISTS:
            self._shadow_names(node)
        elif node_type in _DECLARING_FIELDS:
            if declared := node.child_by_field_name(_DECLARING_FIELDS[node_type]):
                self._shadow_names(declared)
        elif node_type.endswith(_DECLARATION_SUFFIXES) and (name := node.child_by_field_name("name")):
            self._snippet.defined_names.add(self._get_text(name))

    def _add_binding(self, node: Node) -> None:
        target, value = map(node.child_by_field_name, self._grammar.bindings[node.type])
        if target is None or target.type in self._grammar.bindings:
            self._pending += node.named_children
            return
        if value is None and node.child_count > 2 and node.children[-2].type == "=":
            value = node.children[-1]
        declaration = node.parent if node.type.endswith("declarator") and node.parent else node
        if _has_error_child(node) or (declaration.has_error and get_children(declaration, "ERROR")):
            self._shadow_names(target)
            return
        chain = self._read_chain(value) if value else ()
        variable = _strip_wrappers(target)
        if variable.type in self._grammar.members:
            self._snippet.defined_names.update(step.name for step in self._read_chain(variable)[-1:])
        elif variable.type not in _IDENTIFIERS and not variable.type.startswith("subscript"):
            self._shadow_names(target)
        type_node = node.child_by_field_name("type") or declaration.child_by_field_name("type")
        is_inferred = type_node is None or self._get_text(type_node) in ("var", "auto")
        declared_type = () if is_inferred else self._read_chain(type_node) or (Step("", 0),)
        name = self._get_text(variable) if variable.type in _IDENTIFIERS else ""
        self._snippet.statements.append(Statement(node.end_byte, chain, name, declared_type))

    def _add_context_manager(self, node: Node) -> None:
        """Bind the target of Python's `with value as target` to the result of `__enter__`."""
        chain, alias = self._read_chain(node.named_child(0)), node.child_by_field_name("alias")
        if alias:
            self._shadow_names(alias)
        entered = (*chain, Step(ENTER, node.end_byte, Arguments(0))) if chain else ()
        self._snippet.statements.append(Statement(node.end_byte, entered, self._get_text(alias) if alias else ""))

    def _read_chain(self, node: Node | None, depth: int = 0) -> Chain:
        """Return the steps of `node`, and queue its other subexpressions. An unknown receiver is a nameless step."""
        if node is None:
            return ()
        node, grammar = _strip_wrappers(node), self._grammar
        node_type = node.type
        if node_type in _IDENTIFIERS:
            return (Step(self._get_text(node), node.start_byte),)
        if depth > _MAX_CHAIN_LENGTH:
            self._pending.append(node)
            return ()
        if _has_error_child(node):
            self._pending += node.named_children
            return ()
        if node_type in _UNWRAPPERS and node.named_child_count:
            return (*(self._read_chain(node.named_child(0), depth + 1) or (Step("", 0),)), Step(UNWRAP, 0))
        if node_type in grammar.members:
            qualifier, name = map(node.child_by_field_name, grammar.members[node_type])
            receiver = (self._read_chain(qualifier, depth + 1) or (Step("", 0),)) if qualifier else ()
            chain = (*receiver, *(self._read_chain(name, depth + 1) or (Step("", 0),)))
            if node_type not in grammar.calls:
                return chain
        elif callee_field := grammar.calls.get(node_type) or grammar.constructions.get(node_type):
            chain = self._read_chain(node.child_by_field_name(callee_field), depth + 1)
        else:
            self._pending.append(node)
            return ()
        arguments = self._read_arguments(node.child_by_field_name("arguments"))
        fields = self._read_initialized_fields(node) if node_type in grammar.constructions else None
        if not chain or chain[-1].arguments:
            return (*chain, Step("", 0))
        return (*chain[:-1], Step(chain[-1].name, chain[-1].offset, arguments, fields))

    def _read_keys(self, literal: Node) -> Iterator[Name]:
        for entry in get_children(literal):
            key = entry.named_child(0) if entry.child_count > 2 and entry.children[1].type in (":", "=") else None
            if key and (key := _strip_wrappers(key)).type in _IDENTIFIERS:
                yield Name(self._get_text(key), key.start_byte)

    def _read_initialized_fields(self, construction: Node) -> tuple[Name, ...]:
        self._pending += get_children(construction, "class_body")
        literals = get_children(construction, *_INITIALIZERS)
        self._pending += literals
        return tuple(key for literal in literals for key in self._read_keys(literal))

    def _read_arguments(self, argument_list: Node | None) -> Arguments:
        if argument_list is None:
            return Arguments(0, is_complete=False)
        if argument_list.type not in ("arguments", "argument_list"):
            self._pending.append(argument_list)
            return Arguments(1, is_complete=argument_list.type == "generator_expression")
        count, keywords = 0, []
        is_complete = not argument_list.has_error and not _ELISION.search(self._get_text(argument_list)[:300])
        for argument in argument_list.named_children:
            argument_type = argument.type
            self._pending.append(argument)
            if argument.is_extra:
                is_complete = is_complete and argument_list.named_child_count > 1
            elif argument_type in ("keyword_argument", "argument") and (name := argument.child_by_field_name("name")):
                keywords.append(Name(self._get_text(name), name.start_byte))
            elif argument_type.endswith(("splat", "spread_element", "ellipsis", "variadic_argument")):
                is_complete = False
            else:
                if self._grammar.spreads_results and argument_type in self._grammar.calls:
                    is_complete = is_complete and argument_list.named_child_count > 1
                count += 1
        return Arguments(count, tuple(keywords), is_complete)


def _has_error_child(node: Node) -> bool:
    """Return whether the parser skipped or invented a token between the parts of `node`, which may be unrelated."""
    return node.has_error and any(child.is_error or child.is_missing for child in node.children)


def _strip_wrappers(node: Node) -> Node:
    while node.type in _WRAPPERS and (inner := node.named_child(0) if node.named_child_count else None):
        node = inner
    return node


def parse_snippet(text: str, grammar: CallGrammar) -> Snippet:
    """Parse the example `text`. Offsets in the result are indexes into it. Raises UnreadableError."""
    if grammar.ignored_text:
        text = grammar.ignored_text.sub(lambda match: " " * len(match[0]), text)
    # One byte for each character.
    _, root = grammar.language.parse(f"{text}\n".encode("ascii", "replace"))
    return _Extractor(text, grammar).extract_snippet(root)
