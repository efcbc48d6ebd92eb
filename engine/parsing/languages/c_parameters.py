"""Read C and C++ declarators and parameter lists, including lists that contain macros."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from engine.parsing.languages.base import get_children, get_field_text, get_text
from engine.patterns import compile_lazily
from engine.types.symbol import UNKNOWN_PARAMETERS, Parameter

NAME_TYPES = {"identifier", "field_identifier", "qualified_identifier", "destructor_name", "operator_name"}
_MACRO_NAME = compile_lazily(r"(?=.*_)[A-Z\d_]{3,}|_*(?:UNUSED|OPTIONAL)|__\w*unused\w*")
_NAME_IN_MACRO = compile_lazily(r"\b\w*UNUSED\w*\s*\(\s*(\w+)\s*\)\s*$")
_COMMENTED_NAME = compile_lazily(r"/\*\s*(?!(?i:unused|ignored?)\b)([A-Za-z_]\w*)\s*\*/")


def get_declarators(node: Node) -> list[Node]:
    """Follow a declaration's declarators from the outermost to its name."""
    chain: list[Node] = []
    while node.type not in NAME_TYPES:
        inner = node.child_by_field_name("declarator")
        if inner is None and node.type in ("reference_declarator", "parenthesized_declarator", "variadic_declarator"):
            inner = next(reversed(get_children(node)), None)
        if inner is None:
            break
        chain.append(node := inner)
    return chain


def _split_list(parameter_list: Node) -> Iterator[list[Node]]:
    """Yield the nodes between each pair of delimiters."""
    segment: list[Node] = []
    for child in parameter_list.children:
        if child.type in ("(", ",", ")"):
            yield segment
            segment = []
        else:
            segment.append(child)
    yield segment


def _get_declared_name(node: Node) -> str:
    chain = get_declarators(node)
    return get_text(chain[-1]) if chain and chain[-1].type == "identifier" else ""


def _has_macro(node: Node) -> bool:
    """Detect a macro that the grammar accepted as a name, a type or an attribute."""
    type_node = node.child_by_field_name("type")
    if type_node and type_node.type == "macro_type_specifier":
        return True
    # `CONTEXT unsigned port` parses as one sized type.
    if type_node and type_node.type == "sized_type_specifier" and get_children(type_node, "type_identifier"):
        return True
    return bool(_MACRO_NAME.fullmatch(_get_declared_name(node)))


def _recover_name(segment: Sequence[Node]) -> str:
    """Return the last identifier that is not a macro, or "" if the parameter appears to be unnamed."""
    source = " ".join(get_text(node) for node in segment if node.type != "comment").partition("=")[0]
    if match := _NAME_IN_MACRO.search(source[-200:]):
        return match[1]
    if re.search(r"[(,#]", source):
        return ""
    identifiers = [word for word in re.findall(r"\w+", source.partition("[")[0]) if not _MACRO_NAME.fullmatch(word)]
    return identifiers[-1] if len(identifiers) > 1 else ""


def _find_commented_name(node: Node, segment: Sequence[Node]) -> str:
    """Return `flags` for `int /*flags*/`."""
    comments = [child for child in (*node.children, *segment) if child.type == "comment"]
    matches = (_COMMENTED_NAME.fullmatch(get_text(child)) for child in comments if child.start_byte > node.start_byte)
    return next((match[1] for match in matches if match), "")


def read_parameters(declarator: Node) -> list[Parameter]:
    """Return the parameters, followed by `UNKNOWN_PARAMETERS` if the list may declare others."""
    parameter_list = declarator.child_by_field_name("parameters")
    if parameter_list is None:
        return []
    parameters, is_incomplete = [], parameter_list.has_error
    for segment in _split_list(parameter_list):
        node = next((child for child in segment if child.is_named and not child.is_extra), None)
        # C++ has no named node for the ellipsis of `printf(format, ...)`.
        is_incomplete |= any(child.type == "..." for child in segment)
        if node is None or get_text(node) == "void":
            continue
        name = _get_declared_name(node)
        if _has_macro(node) or any(child.has_error for child in segment):
            name, is_incomplete = _recover_name(segment), True
        elif not name and (name := _find_commented_name(node, segment)):
            is_incomplete = True
        type_name = get_field_text(node, "type") + ("*" if "*" in re.sub(r"/\*[^*]*\*/", "", get_text(node)) else "")
        parameters.append(Parameter(name, type_name, get_field_text(node, "default_value"), "..." in get_text(node)))
    return [*parameters, UNKNOWN_PARAMETERS] if is_incomplete else parameters
