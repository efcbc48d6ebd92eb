"""Documented entities and their doc comments, as plain values that outlive the syntax tree."""

import re
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from engine.types.traits import LanguageTraits

SymbolKind = Literal["function", "type", "field", "module", "inline", "page"]
# "special" covers operators, destructors and other functions whose meaning the language defines.
FunctionRole = Literal["function", "constructor", "property", "special"]

_EMPTY_RESULT_TYPES = ("", "void", "VOID", "None", "()", "Promise<void>", "NoReturn", "never")
_RETURN_WITH_VALUE = re.compile(r"\b(?:return\b[ \t]*(?!None\b)[^\s;}]|yield\b)")
# `own_body` omits the closure.
_RETURNED_CLOSURE = re.compile(r"\breturn (?:async )?(?:function\b|lambda\b|(?:\([^()]{0,200}\)|\w+) ?=>)")


@dataclass(frozen=True, slots=True)
class Doc:
    """A comment, a docstring, or a block of a page."""

    line: int
    # The text with its comment markers, padded so that every character keeps its column.
    raw: str
    # True on a page, where `raw` has no comment markers.
    is_markup: bool = False

    def get_position(self, offset: int) -> tuple[int, int]:
        """Return the line and the 0-based column of `offset`, an index into `raw`."""
        return self.line + self.raw.count("\n", 0, offset), offset - self.raw.rfind("\n", 0, offset) - 1


@dataclass(frozen=True, slots=True)
class Parameter:
    # Empty if the parameter is unnamed or destructured.
    name: str
    type: str = ""
    default: str = ""
    # Accepts any number of arguments, so the comment may document names that the signature lacks.
    variadic: bool = False


# Ends a list that may be incomplete, for example because it contains a macro or a parse error.
UNKNOWN_PARAMETERS = Parameter("", variadic=True)


@dataclass(frozen=True, slots=True)
class InsertionPoint:
    """The position in front of which a new doc comment is inserted, and its indentation."""

    line: int
    column: int
    indent: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Symbol:
    """Anything that documentation can describe. Each subclass sets `kind`."""

    kind: ClassVar[SymbolKind]

    path: str
    language: str
    traits: LanguageTraits = field(compare=False, repr=False)
    name: str
    # The names of the enclosing declarations, outermost first.
    scope: tuple[str, ...]
    # The line of the name. The range includes annotations, but not a comment above them.
    line: int
    start_line: int
    end_line: int
    doc: Doc | None
    # Source text without comments.
    annotations: str = ""
    signature: str = ""
    public: bool = True
    test: bool = False
    # The rules that a `docverb: ignore` directive names, or "*".
    ignored_rules: tuple[str, ...] = ()

    @property
    def qualified_name(self) -> str:
        return ".".join((*self.scope, self.name))

    @property
    def code(self) -> str:
        """The source text that the documentation describes, without comments."""
        return self.signature

    @property
    def span(self) -> tuple[int, int]:
        """The first and last line, including the doc comment."""
        return min(self.start_line, self.doc.line if self.doc else self.start_line), self.end_line

    def ignores_rule(self, rule_name: str) -> bool:
        return rule_name in self.ignored_rules or "*" in self.ignored_rules


@dataclass(frozen=True, slots=True, kw_only=True)
class Function(Symbol):
    kind: ClassVar[SymbolKind] = "function"

    role: FunctionRole
    # Source text without comments. `own_body` also omits nested functions.
    body: str
    own_body: str
    parameters: tuple[Parameter, ...]
    # The declared return type.
    result: str
    # The types that the function's class extends or implements.
    bases: tuple[str, ...]
    override: bool
    # A plain comment, a doc attribute or a decorator describes the function.
    has_non_doc_comment: bool
    insertion_point: InsertionPoint

    @property
    def code(self) -> str:
        return f"{self.signature} {self.body}".strip()

    @property
    def is_reviewable(self) -> bool:
        """False for an undocumented declaration without a body, which only informs the review of other functions."""
        return bool(self.body or self.doc)

    @property
    def returns_value(self) -> bool:
        """Decided by the declared return type or, where that is optional and absent, by the body."""
        if self.result or not self.traits.has_optional_types:
            return self.result not in _EMPTY_RESULT_TYPES
        is_expression = self.traits.has_expression_bodies and not self.body.startswith("{")
        return is_expression or bool(_RETURN_WITH_VALUE.search(self.own_body) or _RETURNED_CLOSURE.search(self.body))

    def is_same(self, other: "Function") -> bool:
        """Return whether `other` is at the same position, or is this function's header declaration or definition."""
        if (self.path, self.line, self.name) == (other.path, other.line, other.name):
            return True
        return (
            self.traits.has_header_files
            and other.traits.has_header_files
            and bool(self.body) != bool(other.body)
            and (self.scope[-1:], self.name) == (other.scope[-1:], other.name)
            and _count_fixed_parameters(self) == _count_fixed_parameters(other)
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Type(Symbol):
    """`signature` is the header. The members are the symbols whose `scope` ends with `name`."""

    kind: ClassVar[SymbolKind] = "type"

    # class, struct, interface, record, enum, alias, or implementation for a Rust `impl` block.
    construct: str
    # The supertypes, embedded types or aliased types, without qualifiers and type arguments.
    bases: tuple[str, ...] = ()
    # Record components, or the parameters of a primary constructor or a delegate.
    parameters: tuple[Parameter, ...] = ()
    # Changes when anything in the declaration does.
    checksum: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Field(Symbol):
    """A named value."""

    kind: ClassVar[SymbolKind] = "field"

    # field, property, constant, variable, enum-member or macro.
    construct: str
    type: str = ""
    # The initializer, truncated.
    value: str = ""
    # Of a function-like macro.
    parameters: tuple[Parameter, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Module(Symbol):
    """A namespace or inline module; or the file, which has one for each doc comment that no declaration owns."""

    kind: ClassVar[SymbolKind] = "module"


@dataclass(frozen=True, slots=True, kw_only=True)
class InlineComment(Symbol):
    """Any other comment. It has the name of the enclosing symbol, and `signature` is the code beside it."""

    kind: ClassVar[SymbolKind] = "inline"


@dataclass(frozen=True, slots=True, kw_only=True)
class PageBlock(Symbol):
    """A block of a Markdown or reStructuredText page. Its name is empty."""

    kind: ClassVar[SymbolKind] = "page"

    # paragraph (which includes a table row or a directive), heading, or code.
    construct: str
    # The language that a code block declares, in lower case.
    code_language: str = ""
    # The titles of the enclosing sections, outermost first.
    headings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Import:
    # The name that the import binds; "*" if it binds every member of `target`.
    name: str
    # A dotted path (`java.util.List`, `.models.User`, `crate.io.Read`), Go's import path, or in JavaScript
    # the module specifier followed by `:member` for a named import.
    target: str


def _count_fixed_parameters(function: Function) -> int:
    return sum(not parameter.variadic for parameter in function.parameters)
