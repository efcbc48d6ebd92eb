"""C, and what C++ shares with it: declarators, and the macros that confuse both grammars."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from engine.parsing.languages.base import Declaration, Language, get_field_text, get_text
from engine.parsing.languages.c_parameters import NAME_TYPES, get_declarators, read_parameters
from engine.parsing.languages.symbols.c import GRAMMAR as SYMBOL_GRAMMAR
from engine.patterns import compile_lazily
from engine.types.traits import LanguageTraits

_ATTRIBUTE = (
    rb"(?=\w{0,60}?(?:DEPRECATED|UNUSED|NO_?RETURN|NON_?NULL|MUST_(?:CHECK|USE)|CHECK_RETURN|NO_SANITIZE|VISIBILITY"
    rb"|PRINTF_?(?:LIKE|FORMAT|ATTR)|ATTR(?:IBUTE)?_(?:PRINTF|FORMAT|PURE|CONST|MALLOC|COLD)))"
    rb"[A-Z\d_]++(?:\((?:[^()\n]|\([^()\n]*\)){0,200}\))?+"
)
_MACRO = compile_lazily(
    rb"^[ \t]*\#(?:.*\\\n)*.*"  # A directive: left alone.
    rb"|\b(?:class|struct)[ \t]+(?P<export>(?:[A-Z][A-Z\d_]+|\w*(?i:export|api|dll|private)\w*)(?:\([^()\n]*\))?)"
    rb"(?=[ \t]+(?!final)\w+\b\s*(?::(?!:)|\{|final\b))"
    rb"|^[ \t]*(?P<alone>Q_OBJECT|[A-Z_]*(?:BEGIN|END)_(?:NAMESPACE|DECLS|C_DECLS)\w*"
    rb"|[A-Z_]*(?:NAMESPACE|EXTERN_C)_(?:BEGIN|END)\w*)[ \t]*$"
    rb"|^[ \t]*(?P<leading_attribute>" + _ATTRIBUTE + rb")(?=\s+[A-Za-z_])"
    rb"|\)\s+(?P<trailing_attribute>(?:" + _ATTRIBUTE + rb"[ \t]*){1,8})(?=\s*[;{])"
    rb"|\b(?P<word>[A-Z\d_]*(?:API|EXPORT|EXTERN|PUBLIC|DECLSPEC|INLINE|CONSTEXPR\d*|NODISCARD|NOEXCEPT|_CALL))"
    rb"\b(?![ \t]*[(),=|\]]|;(?<!NOEXCEPT;))",
    re.MULTILINE,
)
DOC_OPENER = compile_lazily(rb"/[/*]")
# A comment above any other directive describes that directive, or belongs to another branch.
TRANSPARENT_DIRECTIVE = compile_lazily(
    rb"^[ \t]*#[ \t]*(?:if|pragma(?![ \t]+(?:once|mark|region|endregion))).*", re.MULTILINE
)
DIRECTIVE = compile_lazily(rb"^[ \t]*#(?:.*\\[ \t]*\n)*.*", re.MULTILINE)


def blank_macros(data: bytes) -> bytes:
    """Blank out export and inline macros, which make a declaration unparsable."""

    def blank_match(match: re.Match[bytes]) -> bytes:
        if match.lastgroup is None:
            return match[0]
        return match[0][: match.start(match.lastgroup) - match.start()].ljust(len(match[0]))

    return _MACRO.sub(blank_match, data)


def find_function_parts(node: Node, ancestors: Sequence[Node]) -> tuple[Node, Node] | None:
    """Return the function declarator and the name, if the node declares a function."""
    if node.type != "function_definition" and any(a.type == "compound_statement" for a in ancestors):
        return None
    match get_declarators(node):
        case [*_, declarator, name] if declarator.type == "function_declarator":
            # An upper-case name is a macro call, such as TEST(Suite, Case) { ... }.
            is_macro = get_text(name).isupper() and ("_" in get_text(name) or not get_field_text(node, "type"))
            if not is_macro and (name.type in NAME_TYPES or name.type == "template_function"):
                return declarator, name
    return None


def get_result_type(node: Node) -> str:
    return get_field_text(node, "type") + "*" * get_field_text(node, "declarator").startswith("*")


def is_file_local(node: Node) -> bool:
    header = get_text(node).partition("(")[0]
    return bool(re.search(r"\bstatic\b|STATIC|\blocal\b", header))


def _parse_declaration(node: Node, ancestors: Sequence[Node]) -> Declaration | None:
    parts = find_function_parts(node, ancestors)
    if parts is None:
        return None
    declarator, name = parts
    return Declaration(
        name=name,
        first=node,
        body=node.child_by_field_name("body"),
        scope=[],
        parameters=read_parameters(declarator),
        # Inside a body, this is a loop macro that parses as a function.
        public=not is_file_local(node) and not any(a.type == "compound_statement" for a in ancestors),
        result=get_result_type(node),
    )


C = Language(
    name="c",
    symbol_grammar=SYMBOL_GRAMMAR,
    traits=LanguageTraits(
        doc_tool="doxygen",
        has_open_types=True,
        has_void_type=True,
        has_boolean_type=False,
        has_header_files=True,
        has_namespaces=False,
    ),
    family="c",
    grammar=("tree_sitter_c", "language"),
    query_text="[(function_definition) (declaration)] @function (comment) @comment",
    declare=_parse_declaration,
    doc_opener=DOC_OPENER,
    prepare=blank_macros,
    transparent_directive=TRANSPARENT_DIRECTIVE,
)
