"""Rust's types, fields, variants, constants, macros, inline modules and use declarations."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from tree_sitter import Node

from engine.parsing.languages.base import (
    extract_type_names,
    get_children,
    get_field_text,
    get_leading_siblings,
    get_text,
)
from engine.parsing.languages.symbols.base import SymbolDeclaration, SymbolGrammar, is_owner_public
from engine.types.symbol import Import, SymbolKind

_CONSTRUCTS: dict[str, tuple[SymbolKind, str]] = {
    "struct_item": ("type", "struct"),
    "union_item": ("type", "struct"),
    "enum_item": ("type", "enum"),
    "trait_item": ("type", "interface"),
    "type_item": ("type", "alias"),
    "associated_type": ("type", "alias"),
    "mod_item": ("module", "module"),
    "field_declaration": ("field", "field"),
    "enum_variant": ("field", "enum-member"),
    "const_item": ("field", "constant"),
    "static_item": ("field", "variable"),
    "macro_definition": ("field", "macro"),
}


def _is_public(node: Node, owner: SymbolDeclaration | None) -> bool:
    inherits_visibility = owner is not None and owner.construct in ("interface", "enum", "enum-member")
    has_keyword = any(get_text(modifier) == "pub" for modifier in get_children(node, "visibility_modifier"))
    return is_owner_public(owner) and (inherits_visibility or has_keyword)


def _declare_item(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    if name := node.child_by_field_name("name"):
        kind, construct = _CONSTRUCTS[node.type]
        attributes = get_leading_siblings(node, "attribute_item")
        supertypes = node.child_by_field_name("type" if construct == "alias" else "bounds")
        yield SymbolDeclaration(
            kind,
            construct,
            name,
            node,
            attributes[0] if attributes else node,
            _is_public(node, owner),
            body=node.child_by_field_name("body"),
            annotations=attributes,
            bases=extract_type_names(supertypes),
            type=get_field_text(node, "type"),
            value=node.child_by_field_name("value"),
        )


def _declare_impl(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    """Declare an `impl` block as a part of its type, with the implemented trait as a base."""
    name = node.child_by_field_name("type")
    while name and (inner := name.child_by_field_name("name") or name.child_by_field_name("type")):
        name = inner
    if name:
        attributes = get_leading_siblings(node, "attribute_item")
        yield SymbolDeclaration(
            "type",
            "implementation",
            name,
            node,
            attributes[0] if attributes else node,
            is_owner_public(owner),
            body=node.child_by_field_name("body"),
            annotations=attributes,
            bases=extract_type_names(node.child_by_field_name("trait")),
        )


def _declare_flags(node: Node, owner: SymbolDeclaration | None) -> Iterator[SymbolDeclaration]:
    """Declare the structs and constants of a `bitflags!` invocation, whose body the grammar leaves as tokens."""
    if get_field_text(node, "macro").rpartition("::")[2] != "bitflags":
        return
    for body in get_children(node, "token_tree"):
        for tokens in _split_items(body, lambda token: token.type == "token_tree" and get_text(token)[0] == "{"):
            type_name = _find_declared_name(tokens, "struct")
            if type_name is None:
                continue
            is_public = is_owner_public(owner) and any(token.type == "pub" for token in tokens)
            yield SymbolDeclaration("type", "struct", type_name, type_name, tokens[0], is_public)
            for constant in _split_items(tokens[-1], lambda token: token.type == ";"):
                if name := _find_declared_name(constant, "const"):
                    scope = (get_text(type_name),)
                    yield SymbolDeclaration(
                        "field", "constant", name, constant[-1], constant[0], is_public, scope=scope
                    )


def _split_items(token_tree: Node, is_last_token: Callable[[Node], bool]) -> Iterator[list[Node]]:
    """Yield the tokens of each item between the delimiters of `token_tree`, without comments."""
    tokens: list[Node] = []
    for token in token_tree.children[1:-1]:
        if not token.type.endswith("comment"):
            tokens.append(token)
            if is_last_token(token):
                yield tokens
                tokens = []


def _find_declared_name(tokens: Sequence[Node], keyword: str) -> Node | None:
    return next((name for token, name in pairwise(tokens) if token.type == keyword and name.type == "identifier"), None)


def _declare_imports(node: Node, _owner: SymbolDeclaration | None) -> Iterator[Import]:
    pending = [("", argument) for argument in node.children_by_field_name("argument")]
    while pending:
        prefix, clause = pending.pop()
        if clause.type == "scoped_use_list":
            pending += [(f"{prefix}{get_field_text(clause, 'path')}::", n) for n in get_children(clause, "use_list")]
        elif clause.type == "use_list":
            pending += [(prefix, child) for child in get_children(clause)]
        else:
            is_renamed = clause.type == "use_as_clause"
            path = prefix + (get_field_text(clause, "path") if is_renamed else get_text(clause))
            segments = path.removesuffix("::self").split("::")
            yield Import(get_field_text(clause, "alias") or segments[-1], ".".join(segments).removesuffix(".*"))


GRAMMAR = SymbolGrammar(
    declarers={
        **dict.fromkeys(_CONSTRUCTS, _declare_item),
        "impl_item": _declare_impl,
        "macro_invocation": _declare_flags,
        "use_declaration": _declare_imports,
    },
    containers=frozenset(["foreign_mod_item", "declaration_list"]),
)
