"""Python's classes, attributes, module variables and imports."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from engine.parsing.languages.base import extract_type_names, get_children, get_field_text, get_text
from engine.parsing.languages.symbols.base import (
    SymbolDeclaration,
    SymbolGrammar,
    find_outermost_wrapper,
    is_owner_public,
)
from engine.patterns import compile_lazily
from engine.types.symbol import Import

_SEGMENTS = compile_lazily(
    rb"""
    ( (?: [^"'\#]++ | "(?!"")(?:[^"\\\n]++|\\.)*+"? | '(?!'')(?:[^'\\\n]++|\\.)*+'? )++ )
    | ( \#[^\n]*+ | "{3}(?:[^"]++|"(?!""))*+(?:"{3})? | '{3}(?:[^']++|'(?!''))*+(?:'{3})? )
    """,
    re.VERBOSE | re.DOTALL,
)


def _get_string_literal(statement: Node | None) -> Node | None:
    if statement and statement.type == "expression_statement" and statement.child_count == 1:
        value = statement.children[0]
        if value.type in ("string", "concatenated_string"):
            return value
    return None


def find_docstring(body: Node) -> Node | None:
    """Return the string literal that is the first statement of `body`, a module or a block."""
    statement = body.child(0) if body.child_count else None
    while statement and statement.is_extra:
        statement = statement.next_sibling
    return _get_string_literal(statement)


def _declare_class(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if name and body:
        first = find_outermost_wrapper(node, ["decorated_definition"])
        yield SymbolDeclaration(
            "type",
            "class",
            name,
            node,
            first,
            is_owner_public(owner) and not get_text(name).startswith("_"),
            body=body,
            annotations=get_children(first, "decorator"),
            bases=extract_type_names(node.child_by_field_name("superclasses")),
            docstring=find_docstring(body),
        )


def _create_field(statement: Node, name: Node, construct: str, owner: SymbolDeclaration | None) -> SymbolDeclaration:
    assignment = statement.children[0]
    return SymbolDeclaration(
        "field",
        "constant" if get_text(name).isupper() else construct,
        name,
        statement,
        statement,
        is_owner_public(owner) and not get_text(name).startswith("_"),
        type=get_field_text(assignment, "type"),
        value=assignment.child_by_field_name("right"),
        docstring=_get_string_literal(statement.next_named_sibling),
    )


def _get_assignment_target(statement: Node) -> Node | None:
    assignment = statement.child(0) if statement.type == "expression_statement" else None
    return assignment.child_by_field_name("left") if assignment and assignment.type == "assignment" else None


def _declare_variable(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    if (target := _get_assignment_target(node)) and target.type == "identifier":
        yield _create_field(node, target, "field" if owner else "variable", owner)


def _declare_instance_attributes(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    """Declare the attributes that the top-level statements of `__init__` assign to `self`."""
    if owner is None or get_field_text(node, "name") != "__init__":
        return
    for statement in get_children(node.child_by_field_name("body")):
        target = _get_assignment_target(statement)
        if target and get_field_text(target, "object") == "self" and (name := target.child_by_field_name("attribute")):
            yield _create_field(statement, name, "field", owner)


def _declare_imports(node: Node, _owner: SymbolDeclaration | None) -> Iterator[Import]:
    module = get_field_text(node, "module_name")
    if get_children(node, "wildcard_import"):
        yield Import("*", module)
    prefix = module if not module or module.endswith(".") else f"{module}."
    for clause in node.children_by_field_name("name"):
        if clause.type == "aliased_import":
            yield Import(get_field_text(clause, "alias"), prefix + get_field_text(clause, "name"))
        else:
            # `import a.b` binds `a`.
            name = get_text(clause).partition(".")[0]
            yield Import(name, prefix + name)


GRAMMAR = SymbolGrammar(
    declarers={
        "class_definition": _declare_class,
        "expression_statement": _declare_variable,
        "function_definition": _declare_instance_attributes,
        "import_statement": _declare_imports,
        "import_from_statement": _declare_imports,
    },
    containers=frozenset(
        [
            *("decorated_definition", "block", "if_statement", "elif_clause", "else_clause"),
            *("try_statement", "except_clause", "finally_clause", "with_statement"),
        ]
    ),
    find_module_docstring=find_docstring,
    segment_pattern=_SEGMENTS,
)
