from collections.abc import Sequence
from functools import lru_cache

from tree_sitter import Node

from engine.parsing.languages.base import Declaration, Language, get_children, get_field_text, get_text
from engine.parsing.languages.symbols.go import GRAMMAR as SYMBOL_GRAMMAR
from engine.patterns import compile_lazily
from engine.types.symbol import Parameter
from engine.types.traits import LanguageTraits

# Methods of the standard library's interfaces, which are documented there.
_INTERFACE_METHOD = compile_lazily(
    r"String|GoString|Error|Unwrap|Is|As|Len|Less|Swap|Read|Write|Close|Seek|ServeHTTP|RoundTrip"
    r"|(Marshal|Unmarshal)[A-Z]\w*"
)


def _parse_parameters(parameter_nodes: Node | None) -> list[Parameter]:
    return [
        Parameter(name, get_field_text(group, "type"))
        for group in get_children(parameter_nodes)
        for name in [get_text(node) for node in group.children_by_field_name("name")] or [""]
    ]


@lru_cache(maxsize=1)
def _is_main_package(root: Node) -> bool:
    return any(
        get_text(name) == "main" for clause in get_children(root, "package_clause") for name in get_children(clause)
    )


def _parse_declaration(node: Node, ancestors: Sequence[Node]) -> Declaration | None:
    name = node.child_by_field_name("name")
    if name is None:
        return None
    receivers = _parse_parameters(node.child_by_field_name("receiver"))
    scope = [receiver.type.lstrip("*").partition("[")[0] for receiver in receivers]
    scope += [get_field_text(owner, "name") for owner in ancestors if owner.type == "type_spec"]
    return Declaration(
        name=name,
        first=node,
        body=node.child_by_field_name("body"),
        scope=scope,
        parameters=_parse_parameters(node.child_by_field_name("parameters")),
        public=all(part[:1].isupper() for part in (*scope, get_text(name))) and not _is_main_package(ancestors[-1]),
        result=get_field_text(node, "result"),
        # Any method may implement an interface without saying so.
        bases=["interface"] if receivers else [],
        override=bool(receivers and _INTERFACE_METHOD.fullmatch(get_text(name))),
    )


GO = Language(
    name="go",
    symbol_grammar=SYMBOL_GRAMMAR,
    traits=LanguageTraits(doc_tool="godoc", has_open_types=True, has_implicit_interfaces=True),
    family="go",
    grammar=("tree_sitter_go", "language"),
    query_text="""
        [(function_declaration) (method_declaration) (method_elem)] @function
        (func_literal) @closure
        (comment) @comment
    """,
    declare=_parse_declaration,
    doc_opener=compile_lazily(rb"/[/*]"),
)
