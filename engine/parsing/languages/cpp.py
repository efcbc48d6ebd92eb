import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from tree_sitter import Node

from engine.parsing.languages import c
from engine.parsing.languages.base import (
    Declaration,
    Language,
    extract_type_names,
    get_children,
    get_field_text,
    get_text,
)
from engine.parsing.languages.c_parameters import read_parameters
from engine.parsing.languages.symbols.c import GRAMMAR as SYMBOL_GRAMMAR
from engine.patterns import compile_lazily
from engine.types.symbol import FunctionRole
from engine.types.traits import LanguageTraits

ONLY_CPP = compile_lazily(
    rb"^[ \t]*(?:namespace\b[\w :]*\s*\{|template[ \t]*<|class[ \t]+\w[\w \t]*(?:[:;]|\s*\{)"
    rb"|(?:public|private|protected):|#include <[a-z_]+>)|\bstd::\w",
    re.MULTILINE,
)
_CLASSES = {"class_specifier", "struct_specifier", "union_specifier"}
_INTERNAL_NAMESPACE = compile_lazily(r"^$|\b(detail|details|internal|impl)\b")


@lru_cache(maxsize=16)
def _list_access_labels(owner: Node) -> list[tuple[int, str]]:
    labels = get_children(owner.child_by_field_name("body"), "access_specifier")
    default = "private" if owner.type == "class_specifier" else "public"
    return [(0, default), *((label.start_byte, get_text(label)) for label in labels)]


def _is_public_member(member: Node, owner: Node) -> bool:
    labels = _list_access_labels(owner)
    return labels[bisect_left(labels, (member.start_byte + 1,)) - 1][1] == "public"


def _get_role(name: Node, scope: Sequence[str]) -> FunctionRole:
    if name.type in ("destructor_name", "operator_name", "operator_cast"):
        return "special"
    return "constructor" if get_text(name) in scope[-1:] else "function"


def _parse_declaration(node: Node, ancestors: Sequence[Node]) -> Declaration | None:
    parts = c.find_function_parts(node, ancestors)
    if parts is None:
        return None
    declarator, name = parts
    classes = [ancestor for ancestor in ancestors if ancestor.type in _CLASSES]
    scope = [
        part for owner in reversed(classes) for part in get_field_text(owner, "name").partition("<")[0].split("::")
    ]
    while inner := name.child_by_field_name("name"):
        scope += extract_type_names(name.child_by_field_name("scope"))
        name = inner
    wrappers = ("template_declaration", "friend_declaration")
    first = [node, *takewhile(lambda ancestor: ancestor.type in wrappers, ancestors)][-1]
    if ancestors[0].type == "linkage_specification":
        first = ancestors[0]
    hidden = any(
        ancestor.type == "compound_statement"
        or (ancestor.type == "namespace_definition" and _INTERNAL_NAMESPACE.search(get_field_text(ancestor, "name")))
        for ancestor in ancestors
    )
    return Declaration(
        name=name,
        first=first,
        body=node.child_by_field_name("body"),
        scope=scope,
        parameters=read_parameters(declarator),
        # A member defined outside its class is as public as its declaration, which the rules look up.
        public=not hidden
        and (all(_is_public_member(node, owner) for owner in classes) if classes else not c.is_file_local(node)),
        kind=_get_role(name, scope),
        result=c.get_result_type(node),
        bases=extract_type_names(*get_children(classes[0], "base_class_clause")) if classes else [],
        override=bool(get_children(declarator, "virtual_specifier")),
    )


CPP = Language(
    name="cpp",
    has_type_arguments=True,
    symbol_grammar=SYMBOL_GRAMMAR,
    traits=LanguageTraits(doc_tool="doxygen", has_open_types=True, has_void_type=True, has_header_files=True),
    family="c",
    grammar=("tree_sitter_cpp", "language"),
    query_text="""
        [(function_definition) (declaration) (field_declaration)] @function
        (lambda_expression) @closure
        (comment) @comment
    """,
    declare=_parse_declaration,
    doc_opener=c.DOC_OPENER,
    prepare=c.blank_macros,
    transparent_directive=c.TRANSPARENT_DIRECTIVE,
)
