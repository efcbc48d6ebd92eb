from collections.abc import Sequence
from functools import lru_cache

from tree_sitter import Node

from engine.parsing.languages.base import (
    Declaration,
    Language,
    extract_type_names,
    get_children,
    get_field_text,
    get_leading_siblings,
    get_text,
)
from engine.parsing.languages.symbols.rust import GRAMMAR as SYMBOL_GRAMMAR
from engine.patterns import compile_lazily
from engine.types.symbol import Parameter
from engine.types.traits import LanguageTraits

_TEST = compile_lazily(r"#\[(\w+::)*(test|bench|rstest)\b|cfg\((all\()?test\b")
# These attributes supply or hide the docs, or hand them to another language at run time.
_OWNS_DOC = compile_lazily(r"\bdoc\s*[=(]|(?:allow|expect)\([^()]*\bmissing_docs\b|\bpyfunction\b|\bpymethods\b")
_HIDDEN = compile_lazily(r"\bdoc\s*\(\s*hidden\b")
_ALLOWS_MISSING_DOCS = compile_lazily(r"(?:allow|expect)\([^()]*\bmissing_docs\b")


def _is_pub(node: Node) -> bool:
    return any(get_text(modifier) == "pub" for modifier in get_children(node, "visibility_modifier"))


@lru_cache(maxsize=512)
def _get_attributes(item: Node) -> str:
    """Return the outer and inner attributes of an item, or the inner attributes of a file."""
    inner = get_children(item.child_by_field_name("body") or item, "inner_attribute_item")
    return " ".join(map(get_text, [*get_leading_siblings(item, "attribute_item"), *inner]))


@lru_cache(maxsize=512)
def _find_private_types(container: Node) -> set[str]:
    """Return the types of a file or a module that are private or `#[doc(hidden)]`."""
    types = get_children(container.child_by_field_name("body") or container, "struct_item", "enum_item", "union_item")
    return {
        get_field_text(item, "name") for item in types if not _is_pub(item) or _HIDDEN.search(_get_attributes(item))
    }


def _has_inner_doc(body: Node | None) -> bool:
    return any(comment.child_by_field_name("inner") for comment in get_children(body, "line_comment", "block_comment"))


def _get_owner_name(owner: Node) -> str:
    if owner.type == "impl_item":
        return (extract_type_names(owner.child_by_field_name("type")) or [""])[-1]
    return get_field_text(owner, "name")


def _parse_parameter(node: Node) -> Parameter:
    pattern = get_field_text(node, "pattern")
    return Parameter(pattern if pattern.isidentifier() else "", get_field_text(node, "type"))


def _parse_declaration(node: Node, ancestors: Sequence[Node]) -> Declaration | None:
    name = node.child_by_field_name("name")
    if name is None:
        return None
    owners = [a for a in ancestors if a.type in ("impl_item", "trait_item", "mod_item", "function_item")]
    scope = [_get_owner_name(owner) for owner in reversed(owners)]
    attributes = get_leading_siblings(node, "attribute_item")
    annotated = " ".join(map(_get_attributes, [node, *owners]))
    file_attributes = _get_attributes(ancestors[-1])
    module = next((owner for owner in owners if owner.type == "mod_item"), ancestors[-1])
    in_trait = bool(owners) and owners[0].type == "trait_item"
    return Declaration(
        name=name,
        first=attributes[0] if attributes else node,
        body=node.child_by_field_name("body"),
        scope=scope,
        parameters=[_parse_parameter(p) for p in get_children(node.child_by_field_name("parameters"), "parameter")],
        public=(in_trait or _is_pub(node))
        and all(o.type == "impl_item" or (o.type != "function_item" and _is_pub(o)) for o in owners)
        and not any(_find_private_types(container).intersection(scope) for container in (module, ancestors[-1]))
        and not _HIDDEN.search(file_attributes),
        kind="constructor" if get_text(name) == "new" else "function",
        result=get_field_text(node, "return_type"),
        annotations=attributes,
        override=bool(owners and owners[0].child_by_field_name("trait")),
        test=bool(_TEST.search(f"{annotated} {file_attributes}")),
        described=bool(_OWNS_DOC.search(annotated) or _ALLOWS_MISSING_DOCS.search(file_attributes))
        or _has_inner_doc(node.child_by_field_name("body")),
    )


RUST = Language(
    name="rust",
    symbol_grammar=SYMBOL_GRAMMAR,
    traits=LanguageTraits(doc_tool="rustdoc", has_open_types=True, has_module_declarations=True),
    family="rust",
    grammar=("tree_sitter_rust", "language"),
    query_text="""
        [(function_item) (function_signature_item)] @function
        (closure_expression) @closure
        [(line_comment) (block_comment)] @comment
    """,
    declare=_parse_declaration,
    doc_opener=compile_lazily(rb"/\*\*(?!\*)|///(?!/)"),
)
