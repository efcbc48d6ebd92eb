"""JavaScript with JSX. TypeScript's trees have the same shape, so it shares `declare`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import takewhile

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
from engine.parsing.languages.symbols.javascript import GRAMMAR as SYMBOL_GRAMMAR
from engine.patterns import compile_lazily
from engine.types.symbol import UNKNOWN_PARAMETERS, FunctionRole, Parameter
from engine.types.traits import LanguageTraits

_EXPRESSIONS = {"arrow_function", "function_expression", "generator_function"}
_FUNCTIONS = _EXPRESSIONS | {"function_declaration", "generator_function_declaration", "method_definition"}
_CLASSES = {"class_declaration", "abstract_class_declaration", "class", "interface_declaration"}
# The nodes that name a function expression, with the field that holds the name.
_BINDINGS = {
    "variable_declarator": "name",
    "assignment_expression": "left",
    "pair": "key",
    "field_definition": "property",
    "public_field_definition": "name",
}
# The TypeScript nodes that name a function type.
_TYPE_BINDINGS = {"property_signature", "public_field_definition", "type_alias_declaration"}
_TRANSPARENT_EXPRESSIONS = {"parenthesized_expression", "as_expression", "satisfies_expression"}
# These higher-order functions return a function with the parameters of their argument.
_SIGNATURE_PRESERVING = compile_lazily(
    r"(?:[\w$]+\.)?(?:memo|memoize\w*|cache|debounce|throttle|once|curry|deprecate|forwardRef|useCallback|observer)"
)
_WRAPPERS = {
    "export_statement",
    "lexical_declaration",
    "variable_declaration",
    "expression_statement",
    "ambient_declaration",
}
_FRAMEWORK_METHOD = compile_lazily(
    r"toString|toJSON|valueOf|render|(should)?[cC]omponent[A-Z]\w+|ng[A-Z]\w+|\w+edCallback"
)
_COMMONJS_EXPORT = compile_lazily(r"(module\.)?exports\b")
DOC_OPENER = compile_lazily(rb"/\*\*")


@lru_cache(maxsize=1)
def _find_exported_names(program: Node) -> set[str] | None:
    """Return the names that a module exports apart from their declarations; None for a plain script."""
    names: set[str] = set()
    is_module = False
    for statement in get_children(program, "import_statement", "export_statement", "expression_statement"):
        source = get_text(statement)
        if statement.type == "expression_statement" and not _COMMONJS_EXPORT.match(source):
            continue
        is_module = True
        if statement.type != "import_statement" and statement.child_by_field_name("declaration") is None:
            names.update(re.findall(r"([\w$]+)\s*(?:[,;})]|$|\sas\s)", source))
    return names if is_module or "require(" in get_text(program) else None


def _is_exported(top_name: str, ancestors: Sequence[Node], is_module: bool) -> bool:
    if any(ancestor.type == "export_statement" for ancestor in ancestors):
        namespaces = [at for at, ancestor in enumerate(ancestors) if ancestor.type == "internal_module"]
        return not namespaces or any(a.type == "export_statement" for a in ancestors[: namespaces[0]])
    names = _find_exported_names(ancestors[-1])
    if names is None:
        return not is_module
    return top_name in names or top_name in ("module", "exports")


def _parse_parameter(node: Node) -> Parameter:
    pattern = node.child_by_field_name("pattern") or node.child_by_field_name("left") or node
    name = get_text(pattern).removeprefix("...")
    return Parameter(
        name if re.fullmatch(r"[\w$]+", name) else "",
        get_field_text(node, "type").lstrip(": "),
        get_field_text(node, "value") or get_field_text(node, "right"),
        get_text(pattern).startswith("..."),
    )


def _list_owners(ancestors: Sequence[Node]) -> list[str]:
    """Name the classes, objects and functions around a function, outermost first."""
    names = []
    for ancestor in reversed(ancestors):
        if ancestor.type in _BINDINGS:
            names += get_field_text(ancestor, _BINDINGS[ancestor.type]).split(".")
        elif ancestor.type in _CLASSES or ancestor.type in _FUNCTIONS - _EXPRESSIONS:
            names.append(get_field_text(ancestor, "name"))
    return [name for name in names if name and name != "prototype"]


def _get_role(node: Node, name: str) -> FunctionRole:
    if name == "constructor":
        return "constructor"
    if name.startswith("["):
        return "special"
    return "property" if get_children(node, "get", "set") else "function"


def _read_parameters(node: Node) -> list[Parameter]:
    parameter_nodes = get_children(node.child_by_field_name("parameters")) or node.children_by_field_name("parameter")
    return [
        _parse_parameter(parameter) for parameter in parameter_nodes if get_field_text(parameter, "pattern") != "this"
    ]


def _unwrap_expression(node: Node, ancestors: Sequence[Node]) -> tuple[int, list[str]]:
    """Return the index of the first ancestor that is no wrapper, and the callees that take `node` as first argument."""
    index, callees = 0, []
    while index + 2 < len(ancestors):
        parent = ancestors[index]
        if parent.type in _TRANSPARENT_EXPRESSIONS:
            node, index = parent, index + 1
        elif parent.type == "arguments" and ancestors[index + 1].type == "call_expression":
            if _get_first_child(parent) != node:
                break
            node, index = ancestors[index + 1], index + 2
            callees.append(get_field_text(node, "function"))
        else:
            break
    return index, callees


@lru_cache(maxsize=512)
def _get_first_child(parent: Node) -> Node:
    """Return the first named child that is no comment. Cached, because listing the children takes linear time."""
    return get_children(parent)[0]


def declare(node: Node, ancestors: Sequence[Node], is_module: bool = False) -> Declaration | None:
    """`is_module` is true if the file's suffix makes it a module even without an import or an export."""
    holder, name, qualifiers = node, node.child_by_field_name("name"), []
    callees: list[str] = []
    is_anonymous = False
    if node.type == "function_type":
        index = int(ancestors[0].type == "type_annotation")
        holder, ancestors = ancestors[index], ancestors[index + 1 :]
        is_named = holder.type in _TYPE_BINDINGS and (index == 0 or not holder.child_by_field_name("value"))
        name = holder.child_by_field_name("name") if is_named else None
    elif node.type in _EXPRESSIONS:
        index, callees = _unwrap_expression(node, ancestors)
        own_name, holder = name, ancestors[index]
        if holder.type == "export_statement":
            holder, ancestors, is_anonymous = node, ancestors[index:], own_name is None
            name = own_name or next(iter(get_children(ancestors[0], "default")), None)
        else:
            ancestors = ancestors[index + 1 :]
            name = holder.child_by_field_name(_BINDINGS[holder.type]) if holder.type in _BINDINGS else None
        if name and name.type == "member_expression":
            qualifiers = [part for part in get_field_text(name, "object").split(".") if part != "prototype"]
            name = name.child_by_field_name("property")
            if get_text(name) == "exports":
                name, is_anonymous = own_name or name, own_name is None
        if callees and (name is None or name.type.endswith("pattern")):
            return None
    if name is None:
        return None
    scope = _list_owners(ancestors) + qualifiers
    if holder.type == "property_signature" and ancestors[0].type != "interface_body":
        # A member of an object type literal is qualified by the enclosing alias.
        scope += [get_field_text(a, "name") for a in ancestors if a.type == "type_alias_declaration"]
    owner = next((ancestor for ancestor in ancestors if ancestor.type in _CLASSES), None)
    outer = [holder, *takewhile(lambda ancestor: ancestor.type in _WRAPPERS, ancestors)][-1]
    if holder.type == "variable_declarator" and holder != _get_first_child(ancestors[0]):
        outer = holder
    decorators = get_leading_siblings(holder, "decorator")
    # Any other wrapper may change the parameters, or return a value that is no function.
    has_unknown_wrapper = not all(map(_SIGNATURE_PRESERVING.fullmatch, callees))
    parameters = _read_parameters(node)
    if has_unknown_wrapper and get_field_text(node, "name") != get_text(name):
        parameters.append(UNKNOWN_PARAMETERS)
    bases = extract_type_names(*get_children(owner, "class_heritage", "extends_type_clause"))
    in_object = bool(ancestors) and ancestors[0].type == "object"
    return Declaration(
        name=name,
        first=decorators[0] if decorators else outer,
        body=node.child_by_field_name("body"),
        scope=[part for part in scope if part not in ("module", "exports", "this")],
        parameters=parameters,
        requires_parameter_tag=has_unknown_wrapper,
        public=not is_anonymous
        and not any(part.startswith(("_", "#")) for part in (*scope, get_text(name)))
        and not any(get_text(access) != "public" for access in get_children(holder, "accessibility_modifier"))
        # Inside a function, a call or a nested object, it is a helper or a callback.
        and not any(ancestor.type in _FUNCTIONS or ancestor.type in ("arguments", "array") for ancestor in ancestors)
        and not (in_object and (ancestors[1].type == "pair" or get_field_text(ancestors[1], "type")))
        and _is_exported([*scope, get_text(name)][0], ancestors, is_module),
        kind=_get_role(node, get_text(name)),
        result=get_field_text(node, "return_type").lstrip(": "),
        annotations=decorators + get_children(holder, "decorator"),
        bases=bases,
        override=bool(
            get_children(holder, "override_modifier") or (bases and _FRAMEWORK_METHOD.fullmatch(get_text(name)))
        ),
    )


QUERY = """
    [(function_declaration) (generator_function_declaration) (method_definition)
     (arrow_function) (function_expression) (generator_function)] @function
    (comment) @comment
"""

JAVASCRIPT = Language(
    name="javascript",
    symbol_grammar=SYMBOL_GRAMMAR,
    traits=LanguageTraits(
        doc_tool="jsdoc",
        has_open_types=True,
        has_optional_types=True,
        has_expression_bodies=True,
        has_destructuring=True,
        checks_argument_count=False,
    ),
    family="javascript",
    grammar=("tree_sitter_javascript", "language"),
    query_text=QUERY,
    declare=declare,
    doc_opener=DOC_OPENER,
)
declare_in_module = partial(declare, is_module=True)
JAVASCRIPT_MODULE = replace(JAVASCRIPT, declare=declare_in_module)
