import re
from collections.abc import Sequence
from functools import lru_cache

from tree_sitter import Node

from engine.parsing.languages.base import (
    Declaration,
    Language,
    extract_type_names,
    get_children,
    get_field_text,
    get_text,
)
from engine.parsing.languages.symbols.python import GRAMMAR as SYMBOL_GRAMMAR
from engine.parsing.languages.symbols.python import find_docstring
from engine.patterns import compile_lazily
from engine.types.source import UnreadableError
from engine.types.symbol import FunctionRole, Parameter
from engine.types.traits import LanguageTraits

_PROPERTY = compile_lazily(r"property\b|\.(setter|getter|deleter)\b")
# These decorators supply the docstring, or turn it into help text, an API description or a prompt.
_OWNS_DOCSTRING = compile_lazily(
    r"@[\w.]*?(doc|wraps|Appender|Substitution)|@(click|typer)\.|@([\w.]+\.)?(command|group|callback|tool|task)\b"
    r"|@[\w.]+\.(route|get|post|put|patch|delete|register|prompt|resource)\b"
)
_EXPORT_LIST = compile_lazily(r"\n__all__\b[^=\n]*= *[\[(]([^\])]*)")
_READS_DOCSTRING = compile_lazily(r"\b(\w+)\.__doc__|\b(?:typer\.run|[fF]ire\.Fire|command\(\))\((\w+)\)")
# The scanner serializes up to 257 bytes of string state and 2 bytes per indentation level into a 1,024-byte
# buffer, and writes past its end from 384 levels on.
_MAX_INDENTATION_LEVELS = 380
_INDENTATION = compile_lazily(rb"\n[ \t\f\r]*\\?")
# At each comment line, the scanner reads ahead to the next line of code.
_COMMENT_RUN = compile_lazily(rb"\n(?:[ \t]*+#.*+\n(?:[ \t]*+\n)*+){64,}+")
# The last lines of a run can hold a directive for the function below, so they remain separate comments.
_SEPARATE_LINE_COUNT = 8


def _validate_indentation(data: bytes) -> None:
    """Refuse `data` if its count of distinct indentations, an upper bound on its depth, is over the limit."""
    indentations = _INDENTATION.findall(data)
    distinct = set(indentations)
    # Indentation accumulates across a line that holds only a backslash, so each can produce a new width.
    has_continuation = any(indentation.endswith(b"\\") for indentation in distinct)
    continuation_count = len(re.findall(rb"\n[ \t\f\r]*\\(?=\r?\n)", data)) if has_continuation else 0
    if len(distinct) + continuation_count > _MAX_INDENTATION_LEVELS:
        raise UnreadableError(f"more than {_MAX_INDENTATION_LEVELS} levels of indentation")


def _find_comment_runs(data: bytes) -> list[tuple[int, int]]:
    """Return the spans of long runs of `#` lines. Joining them preserves the syntax, even inside a string."""
    return [
        (run.start() + 1, run.start() + len(run[0].rsplit(b"\n", _SEPARATE_LINE_COUNT + 1)[0]) + 1)
        for run in _COMMENT_RUN.finditer(data)
    ]


@lru_cache(maxsize=1)
def _scan_module(module: Node) -> tuple[set[str] | None, set[str]]:
    """Return the names in `__all__`, if there is one, and the functions whose docstring the code uses."""
    source = get_text(module)
    lists = _EXPORT_LIST.findall(f"\n{source}")
    readers = _READS_DOCSTRING.findall(source) if any(word in source for word in ("__doc__", "typer", "Fire")) else []
    exported = set(re.findall(r"\w+", " ".join(lists)))
    return exported or None, {name for names in readers for name in names}


def _parse_parameter(node: Node) -> Parameter:
    name = node.child_by_field_name("name") or (node.children[0] if node.type == "typed_parameter" else node)
    return Parameter(
        get_text(name).lstrip("*"),
        get_field_text(node, "type"),
        get_field_text(node, "value"),
        get_text(name).startswith("*"),
    )


def _get_role(name: str, decorators: str) -> FunctionRole:
    if name in ("__init__", "__new__"):
        return "constructor"
    if name.startswith("__") and name.endswith("__"):
        return "special"
    return "property" if _PROPERTY.search(decorators) else "function"


def _parse_declaration(node: Node, ancestors: Sequence[Node]) -> Declaration | None:
    name_node = node.child_by_field_name("name")
    if name_node is None:
        return None
    name = get_text(name_node)
    owners = [owner for owner in ancestors if owner.type in ("class_definition", "function_definition")]
    scope = [get_field_text(owner, "name") for owner in reversed(owners)]
    first = ancestors[0] if ancestors[0].type == "decorated_definition" else node
    decorators = get_children(first, "decorator")
    decorator_text = " ".join(map(get_text, decorators))
    parameter_nodes = get_children(node.child_by_field_name("parameters"))
    parameters = [
        _parse_parameter(parameter) for parameter in parameter_nodes if not parameter.type.endswith("separator")
    ]
    if parameters and parameters[0].name in ("self", "cls"):
        del parameters[0]
    exported, docstring_users = _scan_module(ancestors[-1])
    bases = extract_type_names(owners[0].child_by_field_name("superclasses")) if owners else []
    return Declaration(
        name=name_node,
        first=first,
        body=node.child_by_field_name("body"),
        scope=scope,
        parameters=parameters,
        public=all(owner.type == "class_definition" for owner in owners)
        and not any(part.startswith("_") for part in (*scope, name))
        and (exported is None or (*scope, name)[0] in exported),
        kind=_get_role(name, decorator_text),
        result=get_field_text(node, "return_type"),
        annotations=decorators,
        bases=bases,
        override=bool(re.search(r"\boverrides?\b", decorator_text)),
        test=name.startswith("test_") or "pytest" in decorator_text or any("TestCase" in base for base in bases),
        described=bool(_OWNS_DOCSTRING.search(decorator_text))
        or name in docstring_users
        or ("Cmd" in bases and name.startswith("do_")),
    )


PYTHON = Language(
    name="python",
    symbol_grammar=SYMBOL_GRAMMAR,
    traits=LanguageTraits(doc_tool="sphinx", has_docstrings=True, has_optional_types=True, has_decorators=True),
    family="python",
    grammar=("tree_sitter_python", "language"),
    query_text="(function_definition) @function (lambda) @closure (comment) @comment",
    declare=_parse_declaration,
    doc_opener=None,
    docstring=find_docstring,
    validate=_validate_indentation,
    find_joined_spans=_find_comment_runs,
)
