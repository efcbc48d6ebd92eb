"""Go's types, struct fields, constants, variables and imports."""

from collections.abc import Iterator

from tree_sitter import Node

from engine.parsing.languages.base import extract_type_names, get_children, get_field_text, get_text
from engine.parsing.languages.symbols.base import SymbolDeclaration, SymbolGrammar, is_owner_public
from engine.types.symbol import Import

_TYPE_CONSTRUCTS = {"struct_type": "struct", "interface_type": "interface"}


def _find_first_node(spec: Node) -> Node:
    """Return the declaration of a `spec` that is not in a parenthesized group, since its doc comment precedes that."""
    parent = spec.parent
    is_grouped = parent is None or parent.child_count < 2 or "(" in (parent.children[0].type, parent.children[1].type)
    return spec if parent is None or is_grouped else parent


def _is_exported(name: Node, owner: SymbolDeclaration | None) -> bool:
    return is_owner_public(owner) and get_text(name)[:1].isupper()


def _declare_type(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    name, definition = node.child_by_field_name("name"), node.child_by_field_name("type")
    if name is None or definition is None:
        return
    body = next(iter(get_children(definition, "field_declaration_list")), None)
    embedded = [
        *(field.child_by_field_name("type") for field in get_children(body) if not get_field_text(field, "name")),
        *get_children(definition, "type_elem"),
    ]
    construct = _TYPE_CONSTRUCTS.get(definition.type, "alias")
    yield SymbolDeclaration(
        "type",
        construct,
        name,
        node,
        _find_first_node(node),
        _is_exported(name, owner),
        body=definition if construct == "interface" else body,
        bases=extract_type_names(definition) if construct == "alias" else extract_type_names(*embedded),
    )


def _declare_fields(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    construct = {"const_spec": "constant", "var_spec": "variable"}.get(node.type, "field")
    values = get_children(node.child_by_field_name("value"))
    names = [name for name in node.children_by_field_name("name") if name.is_named]
    for index, name in enumerate(names):
        yield SymbolDeclaration(
            "field",
            construct,
            name,
            node,
            node if construct == "field" else _find_first_node(node),
            _is_exported(name, owner),
            type=get_field_text(node, "type"),
            value=values[index] if len(values) == len(names) else None,
        )


def _declare_import(node: Node, _owner: SymbolDeclaration | None) -> Iterator[Import]:
    target = get_field_text(node, "path").strip('"`')
    alias = get_field_text(node, "name")
    yield Import("*" if alias == "." else alias or target.rpartition("/")[2], target)


GRAMMAR = SymbolGrammar(
    declarers={
        "type_spec": _declare_type,
        "type_alias": _declare_type,
        "field_declaration": _declare_fields,
        "const_spec": _declare_fields,
        "var_spec": _declare_fields,
        "import_spec": _declare_import,
    },
    containers=frozenset(
        [
            *("type_declaration", "const_declaration", "var_declaration", "var_spec_list"),
            *("import_declaration", "import_spec_list"),
        ]
    ),
)
