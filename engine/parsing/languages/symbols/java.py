"""Java's types, fields and imports."""

from collections.abc import Iterator

from tree_sitter import Node

from engine.parsing.languages.base import extract_type_names, get_children, get_field_text, get_text
from engine.parsing.languages.symbols.base import SymbolDeclaration, SymbolGrammar, is_owner_public
from engine.types.symbol import Import, Parameter

_TYPE_CONSTRUCTS = {
    "class_declaration": "class",
    "interface_declaration": "interface",
    "enum_declaration": "enum",
    "record_declaration": "record",
    "annotation_type_declaration": "interface",
}


def _list_modifiers(node: Node) -> list[Node]:
    return [modifier for group in get_children(node, "modifiers") for modifier in group.children]


def _list_annotations(node: Node) -> list[Node]:
    return [modifier for modifier in _list_modifiers(node) if modifier.type.endswith("annotation")]


def _is_public(node: Node, owner: SymbolDeclaration | None) -> bool:
    is_interface_member = owner is not None and owner.construct == "interface"
    has_keyword = any(modifier.type == "public" for modifier in _list_modifiers(node))
    return is_owner_public(owner) and (has_keyword or is_interface_member)


def _parse_record_component(node: Node) -> Parameter:
    if node.type == "spread_parameter":
        return Parameter(get_field_text(get_children(node)[-1], "name"))
    return Parameter(get_field_text(node, "name"), get_field_text(node, "type"))


def _declare_type(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    if name := node.child_by_field_name("name"):
        components = get_children(node.child_by_field_name("parameters"), "formal_parameter", "spread_parameter")
        yield SymbolDeclaration(
            "type",
            _TYPE_CONSTRUCTS[node.type],
            name,
            node,
            node,
            _is_public(node, owner),
            body=node.child_by_field_name("body"),
            annotations=_list_annotations(node),
            bases=extract_type_names(*get_children(node, "superclass", "super_interfaces", "extends_interfaces")),
            parameters=[_parse_record_component(component) for component in components],
        )


def _declare_fields(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    keywords = {modifier.type for modifier in _list_modifiers(node)}
    is_constant = node.type == "constant_declaration" or {"static", "final"} <= keywords
    # An annotation type's element has its name and default value on the node itself.
    for declarator in node.children_by_field_name("declarator") or [node]:
        if name := declarator.child_by_field_name("name"):
            yield SymbolDeclaration(
                "field",
                "constant" if is_constant else "field",
                name,
                node,
                node,
                _is_public(node, owner),
                annotations=_list_annotations(node),
                type=get_field_text(node, "type"),
                value=declarator.child_by_field_name("value"),
            )


def _declare_enum_member(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    if name := node.child_by_field_name("name"):
        value = node.child_by_field_name("arguments")
        yield SymbolDeclaration("field", "enum-member", name, node, node, is_owner_public(owner), value=value)


def _declare_import(node: Node, _owner: SymbolDeclaration | None) -> Iterator[Import]:
    for path in get_children(node, "scoped_identifier", "identifier"):
        target = get_text(path)
        yield Import("*" if get_children(node, "asterisk") else target.rpartition(".")[2], target)


GRAMMAR = SymbolGrammar(
    declarers={
        **dict.fromkeys(_TYPE_CONSTRUCTS, _declare_type),
        "field_declaration": _declare_fields,
        "constant_declaration": _declare_fields,
        "annotation_type_element_declaration": _declare_fields,
        "enum_constant": _declare_enum_member,
        "import_declaration": _declare_import,
    },
    containers=frozenset(["enum_body_declarations"]),
)
