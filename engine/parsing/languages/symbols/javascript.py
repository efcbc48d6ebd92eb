"""JavaScript's and TypeScript's classes, interfaces, enums, aliases, fields, variables and imports."""

from collections.abc import Iterator

from tree_sitter import Node

from engine.parsing.languages.base import (
    extract_type_names,
    get_children,
    get_field_text,
    get_leading_siblings,
    get_text,
)
from engine.parsing.languages.symbols.base import (
    SymbolDeclaration,
    SymbolGrammar,
    find_outermost_wrapper,
    is_owner_public,
)
from engine.types.symbol import Import

_TYPE_CONSTRUCTS = {
    "class_declaration": "class",
    "abstract_class_declaration": "class",
    "class": "class",
    "interface_declaration": "interface",
    "enum_declaration": "enum",
    "type_alias_declaration": "alias",
}
_WRAPPERS = frozenset(
    ["export_statement", "ambient_declaration", "expression_statement", "lexical_declaration", "variable_declaration"]
)
_FUNCTION_EXPRESSIONS = ("arrow_function", "function_expression", "generator_function")
_MEMBER_TYPES = ("field_definition", "public_field_definition", "property_signature", "pair")


def _is_public(name: Node, node: Node, first: Node, owner: SymbolDeclaration | None) -> bool:
    is_hidden = get_text(name).startswith(("_", "#")) or any(
        get_text(modifier) != "public" for modifier in get_children(node, "accessibility_modifier")
    )
    is_member = owner is not None and owner.kind != "module"
    return is_owner_public(owner) and not is_hidden and (is_member or first.type == "export_statement")


def _create_type(name: Node, node: Node, first: Node, owner: SymbolDeclaration | None) -> SymbolDeclaration:
    aliased = node.child_by_field_name("value")
    is_object_type = aliased is not None and aliased.type == "object_type"
    heritage = get_children(node, "class_heritage", "extends_type_clause")
    return SymbolDeclaration(
        "type",
        _TYPE_CONSTRUCTS[node.type],
        name,
        node,
        first,
        _is_public(name, node, first, owner),
        body=aliased if is_object_type else node.child_by_field_name("body"),
        annotations=get_children(node, "decorator"),
        bases=extract_type_names(*heritage, None if is_object_type else aliased),
    )


def _declare_type(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    if name := node.child_by_field_name("name"):
        yield _create_type(name, node, find_outermost_wrapper(node, _WRAPPERS), owner)


def _declare_namespace(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    if name := node.child_by_field_name("name"):
        first, body = find_outermost_wrapper(node, _WRAPPERS), node.child_by_field_name("body")
        yield SymbolDeclaration("module", "module", name, node, first, _is_public(name, node, first, owner), body)


def _find_object_literal(value: Node | None) -> Node | None:
    """Return the object literal that `value` is, apart from any type assertions."""
    while value and value.type in ("as_expression", "satisfies_expression"):
        value = value.named_children[0]
    return value if value and value.type == "object" else None


def _declare_binding(
    name: Node, node: Node, value: Node | None, owner: SymbolDeclaration | None, scope: list[str] | None = None
) -> Iterator[SymbolDeclaration]:
    """Declare `name` as a field, or as a class if `value` is one. A function is left to the function query."""
    decorators = get_leading_siblings(node, "decorator")
    first = decorators[0] if decorators else find_outermost_wrapper(node, _WRAPPERS)
    is_variable = node.type == "variable_declarator"
    if value and value.type == "class":
        yield _create_type(name, value, first, owner)
    elif value is None or value.type not in _FUNCTION_EXPRESSIONS:
        is_constant = is_variable and node.parent is not None and get_field_text(node.parent, "kind") == "const"
        yield SymbolDeclaration(
            "field",
            "constant" if is_constant else "variable" if is_variable else "field",
            name,
            node,
            first,
            _is_public(name, node, first, owner),
            body=_find_object_literal(value),
            scope=scope,
            annotations=[*decorators, *get_children(node, "decorator")],
            type=get_field_text(node, "type").lstrip(": "),
            value=value,
        )


def _declare_variable(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration | Import]:
    name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
    if name and value and value.type == "call_expression" and get_field_text(value, "function") == "require":
        module = get_field_text(value, "arguments").strip("()'\" ")
        if name.type == "identifier":
            yield Import(get_text(name), module)
        for member in get_children(name, "shorthand_property_identifier_pattern"):
            yield Import(get_text(member), f"{module}:{get_text(member)}")
    elif name and name.type == "identifier":
        yield from _declare_binding(name, node, value, owner)


def _declare_member(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    name = node.child_by_field_name("name") or node.child_by_field_name("property") or node.child_by_field_name("key")
    if name and name.type.endswith("identifier"):
        yield from _declare_binding(name, node, node.child_by_field_name("value"), owner)


def _declare_assigned_property(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    """Declare the property in `Owner.name = value`, `Owner.prototype.name = value` or `this.name = value`."""
    target = node.child_by_field_name("left")
    if target and (name := target.child_by_field_name("property")):
        qualifiers = get_field_text(target, "object").split(".")
        scope = [part for part in qualifiers if part not in ("prototype", "module", "exports")]
        value = node.child_by_field_name("right")
        yield from _declare_binding(name, node, value, owner, None if scope == ["this"] else scope)


def _declare_instance_fields(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    """Declare the properties that the top-level statements of a constructor assign to `this`."""
    if get_field_text(node, "name") != "constructor":
        return
    for statement in get_children(node.child_by_field_name("body"), "expression_statement"):
        for assignment in get_children(statement, "assignment_expression"):
            if get_field_text(assignment, "left").startswith("this."):
                yield from _declare_assigned_property(assignment, owner)


def _declare_enum_member(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    if owner and owner.construct == "enum":
        name, value = node.child_by_field_name("name") or node, node.child_by_field_name("value")
        yield SymbolDeclaration("field", "enum-member", name, node, node, owner.public, value=value)


def _declare_imports(node: Node, _owner: SymbolDeclaration | None) -> Iterator[Import]:
    module = get_field_text(node, "source").strip("'\"")
    for clause in (child for group in get_children(node, "import_clause") for child in get_children(group)):
        if clause.type != "named_imports":
            yield Import(get_text(clause).rpartition(" ")[2], module)
        for specifier in get_children(clause, "import_specifier"):
            name = get_field_text(specifier, "name")
            yield Import(get_field_text(specifier, "alias") or name, f"{module}:{name}")


GRAMMAR = SymbolGrammar(
    declarers={
        **dict.fromkeys(_TYPE_CONSTRUCTS, _declare_type),
        **dict.fromkeys(_MEMBER_TYPES, _declare_member),
        "internal_module": _declare_namespace,
        "module": _declare_namespace,
        "variable_declarator": _declare_variable,
        "assignment_expression": _declare_assigned_property,
        "method_definition": _declare_instance_fields,
        "enum_assignment": _declare_enum_member,
        "property_identifier": _declare_enum_member,
        "import_statement": _declare_imports,
    },
    containers=_WRAPPERS,
)
