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
from engine.parsing.languages.symbols.csharp import GRAMMAR as SYMBOL_GRAMMAR
from engine.patterns import compile_lazily
from engine.types.symbol import UNKNOWN_PARAMETERS, FunctionRole, Parameter
from engine.types.traits import LanguageTraits

_TYPES = {"class_declaration", "interface_declaration", "struct_declaration", "record_declaration"}
_KINDS: dict[str, FunctionRole] = {"constructor_declaration": "constructor", "operator_declaration": "special"}
_INTERFACE_METHODS = {"Dispose", "DisposeAsync", "Equals", "CompareTo", "GetEnumerator", "Clone"}
_DOC_EXEMPTION = compile_lazily(r"EditorBrowsableState\.Never|SuppressMessage\b.*\b(?:CS1591|SA1600)\b")
_TEST = compile_lazily(r"\b(Test|TestCase|TestMethod|Fact|Theory|SetUp|TearDown|Benchmark)\b")


def _get_modifiers(node: Node) -> set[str]:
    return {get_text(modifier) for modifier in get_children(node, "modifier")}


def _is_public(node: Node, owner: Node | None) -> bool:
    modifiers = _get_modifiers(node)
    in_interface = owner is not None and owner.type == "interface_declaration"
    return "public" in modifiers or (in_interface and not modifiers & {"private", "internal", "protected"})


def _parse_parameters(parameter_nodes: Node | None) -> list[Parameter]:
    if parameter_nodes is None:
        return []
    found = [
        (
            get_field_text(node, "name"),
            get_field_text(node, "type"),
            get_text(node.children[-1]) if get_children(node, "=") else "",
        )
        for node in get_children(parameter_nodes, "parameter")
    ]
    # The grammar puts a `params` array's fields on the list itself.
    if variadic := get_field_text(parameter_nodes, "name"):
        found.append((variadic, get_field_text(parameter_nodes, "type"), ""))
    parameters = [Parameter(name.removeprefix("@"), declared, default) for name, declared, default in found]
    is_conditional = parameter_nodes.has_error or any(
        child.type.startswith("preproc") for child in parameter_nodes.children
    )
    return [*parameters, UNKNOWN_PARAMETERS] if is_conditional else parameters


def _parse_declaration(node: Node, ancestors: Sequence[Node]) -> Declaration | None:
    name = node.child_by_field_name("name") or node.child_by_field_name("operator")
    if name is None:
        return None
    types = [ancestor for ancestor in ancestors if ancestor.type in _TYPES]
    attributes = get_children(node, "attribute_list")
    bases = extract_type_names(*get_children(types[0], "base_list")) if types else []
    modifiers = _get_modifiers(node)
    # A type declaration stands for its primary constructor.
    primary_list = get_children(node, "parameter_list")[0] if node.type in _TYPES else None
    return Declaration(
        name=name,
        first=node,
        body=None if primary_list else node.child_by_field_name("body"),
        end_byte=primary_list.end_byte if primary_list else None,
        scope=[get_field_text(owner, "name") for owner in reversed(types)],
        parameters=_parse_parameters(primary_list or node.child_by_field_name("parameters")),
        public=all(map(_is_public, [node, *types], [*types, None])),
        kind="constructor" if primary_list else _KINDS.get(node.type, "function"),
        result=get_field_text(node, "returns") or get_field_text(node, "type"),
        annotations=attributes,
        bases=bases,
        override="override" in modifiers or (bool(bases) and get_text(name) in _INTERFACE_METHODS),
        test=any(_TEST.search(get_text(attribute)) for attribute in attributes),
        described=any(_DOC_EXEMPTION.search(get_text(attribute)) for attribute in attributes),
    )


CSHARP = Language(
    name="csharp",
    has_type_arguments=True,
    symbol_grammar=SYMBOL_GRAMMAR,
    traits=LanguageTraits(doc_tool="xmldoc", has_open_types=True, has_void_type=True, has_partial_declarations=True),
    family="csharp",
    grammar=("tree_sitter_c_sharp", "language"),
    query_text="""
        [(method_declaration) (constructor_declaration) (operator_declaration) (local_function_statement)]
            @function
        [(record_declaration (parameter_list)) (class_declaration (parameter_list))
         (struct_declaration (parameter_list))] @function
        [(lambda_expression) (anonymous_method_expression)] @closure
        [(comment) (documentation_comment)] @comment
    """,
    declare=_parse_declaration,
    doc_opener=compile_lazily(rb"/\*\*|///(?!/)"),
    transparent_directive=compile_lazily(rb"^[ \t]*#[ \t]*(?:if|elif|else|endif|pragma|nullable|line).*", re.MULTILINE),
)
