import re
from collections.abc import Sequence

from tree_sitter import Node

from engine.parsing.languages.base import (
    Declaration,
    Language,
    extract_type_names,
    get_children,
    get_field_text,
    get_text,
)
from engine.parsing.languages.symbols.java import GRAMMAR as SYMBOL_GRAMMAR
from engine.patterns import compile_lazily
from engine.types.symbol import UNKNOWN_PARAMETERS, Parameter
from engine.types.traits import LanguageTraits

_TYPES = {"class_declaration", "interface_declaration", "enum_declaration", "record_declaration"}
# Whatever is declared inside these is local or anonymous.
_LOCAL = {"block", "constructor_body", "object_creation_expression", "enum_constant"}
_OBJECT_METHODS = {"toString", "equals", "hashCode", "clone", "finalize", "compareTo"}
_DOC_EXEMPTION = compile_lazily(r"@SuppressWarnings\([^)]*(?i:javadoc|doclint)")
_TEST = compile_lazily(r"@(\w*Test|(Before|After)(Each|All|Class)?|Benchmark|VisibleForTesting)\b")


def _get_modifiers(node: Node) -> list[Node]:
    return [modifier for group in get_children(node, "modifiers") for modifier in group.children]


def _is_public(node: Node, owner: Node | None) -> bool:
    keywords = {modifier.type for modifier in _get_modifiers(node)}
    in_interface = owner is not None and owner.type == "interface_declaration"
    return "public" in keywords or (in_interface and "private" not in keywords)


def _parse_parameter(node: Node) -> Parameter:
    if node.type == "spread_parameter":
        return Parameter(get_field_text(get_children(node)[-1], "name"), get_text(get_children(node)[-2]) + "[]")
    return Parameter(get_field_text(node, "name"), get_field_text(node, "type"))


def _parse_declaration(node: Node, ancestors: Sequence[Node]) -> Declaration | None:
    name = node.child_by_field_name("name")
    if name is None:
        return None
    types = [ancestor for ancestor in ancestors if ancestor.type in _TYPES]
    annotations = [modifier for modifier in _get_modifiers(node) if modifier.type.endswith("annotation")]
    annotated = " ".join(map(get_text, annotations))
    parameter_list = node.child_by_field_name("parameters")
    # A record's header stands for its canonical constructor.
    is_record = node.type == "record_declaration"
    parameter_nodes = get_children(parameter_list, "formal_parameter", "spread_parameter")
    # The grammar rejects an annotation in front of `...`.
    is_incomplete = parameter_list is not None and parameter_list.has_error
    clauses = get_children(types[0], "superclass", "super_interfaces", "extends_interfaces") if types else []
    return Declaration(
        name=name,
        first=node,
        body=None if is_record else node.child_by_field_name("body"),
        end_byte=parameter_list.end_byte if is_record and parameter_list else None,
        scope=[get_field_text(owner, "name") for owner in reversed(types)],
        parameters=[*map(_parse_parameter, parameter_nodes), *[UNKNOWN_PARAMETERS] * is_incomplete],
        public=all(map(_is_public, [node, *types], [*types, None]))
        and not any(ancestor.type in _LOCAL for ancestor in ancestors),
        kind="constructor" if is_record or node.type == "constructor_declaration" else "function",
        result=get_field_text(node, "type"),
        annotations=annotations,
        bases=extract_type_names(*clauses),
        override=bool(re.search(r"\bOverride\b", annotated)) or get_text(name) in _OBJECT_METHODS,
        test=bool(_TEST.search(annotated)),
        described=bool(_DOC_EXEMPTION.search(annotated)),
    )


JAVA = Language(
    name="java",
    has_type_arguments=True,
    symbol_grammar=SYMBOL_GRAMMAR,
    traits=LanguageTraits(doc_tool="javadoc", has_void_type=True),
    family="java",
    grammar=("tree_sitter_java", "language"),
    query_text="""
        [(method_declaration) (constructor_declaration) (record_declaration)] @function
        (lambda_expression) @closure
        [(line_comment) (block_comment)] @comment
    """,
    declare=_parse_declaration,
    doc_opener=compile_lazily(rb"/\*\*|///(?!/)"),
)
