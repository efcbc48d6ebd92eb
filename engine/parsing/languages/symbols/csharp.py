"""C#'s types, fields, properties, events and using directives."""

from collections.abc import Iterator

from tree_sitter import Node

from engine.parsing.languages.base import extract_type_names, get_children, get_field_text, get_text
from engine.parsing.languages.symbols.base import SymbolDeclaration, SymbolGrammar, is_owner_public
from engine.types.symbol import Import, Parameter

_TYPE_CONSTRUCTS = {
    "class_declaration": "class",
    "interface_declaration": "interface",
    "struct_declaration": "struct",
    "record_declaration": "record",
    "enum_declaration": "enum",
    "delegate_declaration": "alias",
}


def _list_modifiers(node: Node) -> set[str]:
    return {get_text(modifier) for modifier in get_children(node, "modifier")}


def _is_public(node: Node, owner: SymbolDeclaration | None) -> bool:
    inherits_visibility = owner is not None and owner.construct in ("interface", "enum")
    return is_owner_public(owner) and (inherits_visibility or "public" in _list_modifiers(node))


def _find_initializer(node: Node) -> Node | None:
    return get_children(node)[-1] if get_children(node, "=") else None


def parse_parameters(parameter_list: Node | None) -> list[Parameter]:
    """Return the parameters in a `parameter_list` node, without the `@` that escapes a keyword."""
    if parameter_list is None:
        return []
    parameters = [
        (get_field_text(node, "name"), get_field_text(node, "type"), get_text(_find_initializer(node)))
        for node in get_children(parameter_list, "parameter")
    ]
    # The grammar puts a `params` array's fields on the list itself.
    if array_name := get_field_text(parameter_list, "name"):
        parameters.append((array_name, get_field_text(parameter_list, "type"), ""))
    return [Parameter(name.removeprefix("@"), type_name, default) for name, type_name, default in parameters]


def _declare_type(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    if name := node.child_by_field_name("name"):
        base_types = [base for base_list in get_children(node, "base_list") for base in get_children(base_list)]
        yield SymbolDeclaration(
            "type",
            _TYPE_CONSTRUCTS[node.type],
            name,
            node,
            node,
            _is_public(node, owner),
            body=node.child_by_field_name("body"),
            annotations=get_children(node, "attribute_list"),
            bases=extract_type_names(
                *(base.child_by_field_name("type") or base for base in base_types if base.type != "argument_list")
            ),
            parameters=parse_parameters(next(iter(get_children(node, "parameter_list")), None)),
        )


def _declare_fields(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    modifiers = _list_modifiers(node)
    is_constant = "const" in modifiers or {"static", "readonly"} <= modifiers
    for declaration in get_children(node, "variable_declaration"):
        for declarator in get_children(declaration, "variable_declarator"):
            if name := declarator.child_by_field_name("name"):
                yield SymbolDeclaration(
                    "field",
                    "constant" if is_constant else "field",
                    name,
                    node,
                    node,
                    _is_public(node, owner),
                    annotations=get_children(node, "attribute_list"),
                    type=get_field_text(declaration, "type"),
                    value=_find_initializer(declarator),
                )


def _declare_member(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    if name := node.child_by_field_name("name"):
        value = node.child_by_field_name("value")
        if value and value.type == "arrow_expression_clause":
            value = next(iter(get_children(value)), None)
        yield SymbolDeclaration(
            "field",
            "enum-member" if node.type == "enum_member_declaration" else "property",
            name,
            node,
            node,
            _is_public(node, owner),
            annotations=get_children(node, "attribute_list"),
            type=get_field_text(node, "type"),
            value=value,
        )


def _declare_import(node: Node, _owner: SymbolDeclaration | None) -> Iterator[Import]:
    for target in get_children(node)[-1:]:
        yield Import(get_field_text(node, "name") or "*", get_text(target))


GRAMMAR = SymbolGrammar(
    declarers={
        **dict.fromkeys(_TYPE_CONSTRUCTS, _declare_type),
        "field_declaration": _declare_fields,
        "event_field_declaration": _declare_fields,
        "property_declaration": _declare_member,
        "event_declaration": _declare_member,
        "enum_member_declaration": _declare_member,
        "using_directive": _declare_import,
    },
    containers=frozenset(
        [
            "namespace_declaration",
            "file_scoped_namespace_declaration",
            "declaration_list",
            "preproc_if",
            "preproc_elif",
            "preproc_else",
        ]
    ),
)
