"""C's and C++'s structs, classes, enums, aliases, fields, variables, macros and namespaces."""

from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from engine.parsing.languages.base import extract_type_names, get_children, get_field_text, get_text
from engine.parsing.languages.symbols.base import SymbolDeclaration, SymbolGrammar, find_outermost_wrapper
from engine.types.symbol import Parameter

_TYPE_CONSTRUCTS = {
    "struct_specifier": "struct",
    "union_specifier": "struct",
    "class_specifier": "class",
    "enum_specifier": "enum",
}
_NAME_TYPES = ("identifier", "field_identifier", "type_identifier", "primitive_type")


def _find_declared_name(declarator: Node) -> tuple[Node | None, bool]:
    """Return the name in `declarator`, and whether it names a function as opposed to a pointer to one."""
    node: Node | None = declarator
    is_function = False
    while node and node.type not in _NAME_TYPES and node.type != "qualified_identifier":
        is_function = node.type == "function_declarator"
        node = node.child_by_field_name("declarator") or next(reversed(get_children(node)), None)
    return (node if node and node.type in _NAME_TYPES else None), is_function


def _create_type(name: Node, specifier: Node, statement: Node) -> SymbolDeclaration:
    return SymbolDeclaration(
        "type",
        _TYPE_CONSTRUCTS[specifier.type],
        name.child_by_field_name("name") or name,
        statement,
        find_outermost_wrapper(statement, ["template_declaration"]),
        public=True,
        body=specifier.child_by_field_name("body"),
        bases=extract_type_names(*get_children(specifier, "base_class_clause")),
    )


def _is_definition(specifier: Node | None) -> bool:
    return specifier is not None and specifier.type in _TYPE_CONSTRUCTS and bool(specifier.child_by_field_name("body"))


def _declare_type(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    if not _is_definition(node):
        return
    if name := node.child_by_field_name("name"):
        yield _create_type(name, node, node)
    else:
        # The members of an anonymous enum or union belong to the enclosing scope.
        for member in get_children(node.child_by_field_name("body"), "enumerator"):
            yield from _declare_enum_member(member, owner)


def _declare_typedef(node: Node, _owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    specifier = node.child_by_field_name("type")
    # `using Name = Type;` has a name in place of declarators.
    for declarator in node.children_by_field_name("declarator") or node.children_by_field_name("name"):
        name, _ = _find_declared_name(declarator)
        if name and specifier and _is_definition(specifier):
            yield _create_type(name, specifier, node)
            return
        if name:
            first = find_outermost_wrapper(node, ["template_declaration"])
            yield SymbolDeclaration("type", "alias", name, node, first, True, bases=extract_type_names(specifier))


def _declare_variables(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    specifier = node.child_by_field_name("type")
    if specifier and _is_definition(specifier):
        yield from (replace(declared, first=node) for declared in _declare_type(specifier, owner) if declared.body)
    is_constant = any(get_text(word).startswith("const") for word in get_children(node, "type_qualifier"))
    is_member = owner is not None and owner.kind == "type"
    for declarator in node.children_by_field_name("declarator"):
        name, is_function = _find_declared_name(declarator)
        if name and not is_function:
            pointer = "*" if get_text(declarator).startswith("*") else ""
            yield SymbolDeclaration(
                "field",
                "constant" if is_constant else "field" if is_member else "variable",
                name,
                node,
                find_outermost_wrapper(node, ["template_declaration"]),
                public=True,
                type="" if _is_definition(specifier) else get_text(specifier) + pointer,
                value=declarator.child_by_field_name("value") or node.child_by_field_name("default_value"),
            )


def _declare_enum_member(node: Node, _owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    if name := node.child_by_field_name("name"):
        yield SymbolDeclaration("field", "enum-member", name, node, node, True, value=node.child_by_field_name("value"))


def _declare_macro(node: Node, _owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    if name := node.child_by_field_name("name"):
        names = get_field_text(node, "parameters").strip("()").replace("\\", " ").split(",")
        parameters = [Parameter(text.strip(". \t\n"), variadic="..." in text) for text in names if text.strip()]
        value = node.child_by_field_name("value")
        yield SymbolDeclaration("field", "macro", name, node, node, True, scope=(), parameters=parameters, value=value)


def _declare_namespace(node: Node, _owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    """Declare a namespace; an anonymous one is named by its keyword."""
    name = node.child_by_field_name("name") or node.children[0]
    yield SymbolDeclaration("module", "namespace", name, node, node, True, node.child_by_field_name("body"))


GRAMMAR = SymbolGrammar(
    declarers={
        **dict.fromkeys(_TYPE_CONSTRUCTS, _declare_type),
        "type_definition": _declare_typedef,
        "alias_declaration": _declare_typedef,
        "declaration": _declare_variables,
        "field_declaration": _declare_variables,
        "enumerator": _declare_enum_member,
        "preproc_def": _declare_macro,
        "preproc_function_def": _declare_macro,
        "namespace_definition": _declare_namespace,
    },
    containers=frozenset(
        [
            *("preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef", "preproc_else"),
            *("linkage_specification", "declaration_list", "template_declaration"),
        ]
    ),
)
