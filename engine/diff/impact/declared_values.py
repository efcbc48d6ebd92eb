"""Index the names in a file that hold a value: fields, parameters, options and the targets of statements."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from engine.diff.impact.bindings import MAX_DECLARATION_LINES, evaluate_in_file, iterate_bindings
from engine.diff.impact.code_text import extract_comparable_lines, find_enclosing_function
from engine.diff.impact.option_defaults import list_option_defaults
from engine.patterns import compile_lazily
from engine.text.option_names import OptionKey, get_option_key
from engine.text.quantities import Value
from engine.text.tokenization import IDENTIFIER
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Field, Function, Symbol

_FACTORY_NAME = compile_lazily(r"(?:New|Default|NewDefault)(?:[A-Z]\w*)?")
_BRANCH = compile_lazily(r"\b(?:if|switch|match|cfg)\b|\?")
_SETTER_NAME = compile_lazily(r"(?:[sS]et|[wW]ith)[A-Z_]")


@dataclass(frozen=True, eq=False)
class Binding:
    """A name that holds a value."""

    # - option: the default of a member of an options type.
    # - constructor: an unconditional assignment in a constructor that needs no argument.
    # - statement: any other assignment, keyword argument, key or fallback.
    role: Literal["field", "parameter", "option", "constructor", "statement"]
    name: str
    expression: str
    file: ParsedFile = field(repr=False)
    line: int
    # The field itself, or the function whose parameter list or body has the binding; None at the top level.
    symbol: Symbol | None
    # The types that an option or a constructor's assignment gives a default to.
    type_names: frozenset[str] = frozenset()

    @property
    def path(self) -> str:
        return self.file.source.path

    @property
    def key(self) -> OptionKey:
        return get_option_key(self.name)

    @property
    def container(self) -> tuple[str, ...]:
        """The qualified name of the enclosing type, object or function."""
        symbol = self.symbol
        return () if symbol is None else (*symbol.scope, symbol.name) if symbol.kind == "function" else symbol.scope

    @property
    def is_default(self) -> bool:
        """Whether the binding declares a default, as opposed to passing or assigning a value."""
        return self.role != "statement" or self.is_command_line_option

    @property
    def is_constant(self) -> bool:
        """Whether the binding is a field that is named as a constant or as a default."""
        is_field = self.symbol is not None and self.symbol.kind == "field"
        return is_field and (self.name.isupper() or "default" in self.name.lower())

    @property
    def is_command_line_option(self) -> bool:
        """Whether the name is written as a string, or is a field that an annotation turns into an option."""
        if self.symbol and self.symbol.kind == "field" and self.symbol.annotations:
            return True
        lines = self.file.source.lines[max(0, self.line - MAX_DECLARATION_LINES - 1) : self.line]
        return bool(re.search(rf"(?:--|[\"']){re.escape(self.name)}[\"' =]", " ".join(lines)))

    @cached_property
    def value(self) -> Value | None:
        return evaluate_in_file(self.expression, self.file)


def _find_line(file: ParsedFile, name: str, expression: str, first_line: int, last_line: int) -> int:
    """Return the first line in the range that has `name` and the start of `expression`, or else `first_line`."""
    lines, head = file.get_view(extract_comparable_lines), expression.partition("\n")[0]
    numbers = range(first_line, last_line + 1)
    return next((number for number in numbers if head in lines[number - 1].partition(name)[2]), first_line)


def _iterate_declarations(file: ParsedFile) -> Iterator[Binding]:
    for name, expression, symbol, type_names in list_option_defaults(file):
        line = _find_line(file, name, expression, symbol.line, symbol.end_line)
        yield Binding("option", name, expression, file, line, symbol, type_names)
    for declaration in file.symbols:
        if isinstance(declaration, Field) and declaration.value:
            yield Binding("field", declaration.name, declaration.value, file, declaration.line, declaration)
        line = declaration.line
        for parameter in declaration.parameters if isinstance(declaration, Function) else ():
            if parameter.name and parameter.default:
                line = _find_line(file, parameter.name, parameter.default, line, declaration.end_line)
                yield Binding("parameter", parameter.name, parameter.default, file, line, declaration)


def _get_constructed_type(function: Function) -> str:
    if function.role == "constructor" or function.name in ("new", "default"):
        return "".join(function.scope[-1:])
    is_factory = not function.scope and _FACTORY_NAME.fullmatch(function.name)
    return "".join(IDENTIFIER.findall(function.result)[:1]) if is_factory else ""


def _index_constructor_lines(file: ParsedFile) -> dict[int, str]:
    """Map the lines of each default constructor, up to its first branch, to the type that it constructs."""
    constructors_by_type = defaultdict(list)
    for function in file.functions:
        if type_name := _get_constructed_type(function):
            constructors_by_type[type_name].append(function)
    lines, types_by_line = file.get_view(extract_comparable_lines), {}
    for type_name, constructors in constructors_by_type.items():
        defaults = [c for c in constructors if all(p.default or p.name == "self" for p in c.parameters)]
        for constructor in defaults or (constructors if len(constructors) == 1 else []):
            for line in range(constructor.start_line, constructor.end_line + 1):
                if _BRANCH.search(lines[line - 1]):
                    break
                types_by_line[line] = type_name
    return types_by_line


def _iterate_statements(file: ParsedFile) -> Iterator[Binding]:
    lines, types_by_line = file.get_view(extract_comparable_lines), _index_constructor_lines(file)
    for line in range(1, len(lines) + 1):
        for name, expression in iterate_bindings(lines, line - 1):
            binding = Binding("statement", name, expression, file, line, find_enclosing_function(file, line))
            if line in types_by_line and not _SETTER_NAME.match(name):
                binding = replace(binding, role="constructor", type_names=frozenset([types_by_line[line]]))
            yield binding


def index_bindings(file: ParsedFile) -> dict[OptionKey, list[Binding]]:
    """Return the bindings by key, with at most one for each name on a line. Call it through `file.get_view`."""
    bindings, seen = defaultdict(list), set()
    for binding in _iterate_declarations(file):
        # Two declarations can share a line.
        if (binding.name, binding.line, binding.container) not in seen:
            seen |= {(binding.name, binding.line, binding.container), (binding.name, binding.line)}
            bindings[binding.key].append(binding)
    for binding in _iterate_statements(file):
        if (binding.name, binding.line) not in seen:
            bindings[binding.key].append(binding)
    return dict(bindings)


def index_aliases(file: ParsedFile) -> dict[str, list[Binding]]:
    """Map each name to the bindings whose whole expression it is, with any qualifier."""
    aliases = defaultdict(list)
    for bindings in file.get_view(index_bindings).values():
        for binding in bindings:
            aliases[re.split(r"\.|::", binding.expression)[-1]].append(binding)
    return dict(aliases)


def find_bindings(file: ParsedFile, name: str) -> list[Binding]:
    """Return the bindings in `file` with any spelling of `name`."""
    return file.get_view(index_bindings).get(get_option_key(name), [])
