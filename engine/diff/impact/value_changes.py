"""List the defaults and constants whose value a change replaces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.diff.comparison import Comparison
from engine.diff.impact.bindings import evaluate_in_file, iterate_bindings
from engine.diff.impact.code_text import find_enclosing_function
from engine.diff.impact.file_edits import FileEdit
from engine.patterns import compile_lazily
from engine.text.quantities import Value
from engine.types.finding import Cause, quote_code
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Field, Function, Symbol

_INITIALIZER_NAME = compile_lazily(
    r"(?i)default|^_*(?:new|init)|init(?:ialize)?$|config|option|flag|setting|parse|reset"
)
_FALLBACK = compile_lazily(
    r"(?i)default|\|\||\?\?|\bor\b|unwrap_or|orElse|\b(?:get|pop)\w*\(\s*[\"']|flag"
    # A default in a destructuring pattern.
    r"|[{,] \w+ = [^;]*\} =|^\w+ = [^;]*,$"
)


@dataclass(frozen=True)
class Binding:
    """A name that holds a value."""

    name: str
    path: str
    line: int
    # The field itself, or the function whose parameter list or body has the binding; None at the top level.
    symbol: Symbol | None
    is_parameter: bool = False


@dataclass(frozen=True)
class ValueChange:
    binding: Binding
    old: Value
    new: Value
    cause: Cause
    # The binding is an ordinary statement of a function, which only the comments beside it can describe.
    is_local: bool = False
    # `old` and `new` are the names of units.
    is_unit: bool = False


def find_binding_symbol(file: ParsedFile, name: str, line: int) -> Symbol | None:
    fields = (s for s in file.symbols_by_name.get(name, ()) if s.kind == "field" and s.start_line <= line <= s.end_line)
    return next(fields, None) or find_enclosing_function(file, line)


def _compare_expressions(
    binding: Binding, expressions: tuple[str, str], files: tuple[ParsedFile, ParsedFile], *, is_local: bool = False
) -> Iterator[ValueChange]:
    old_text, new_text = expressions
    old, new = map(evaluate_in_file, expressions, files)
    if old is None or new is None or type(old.data) is not type(new.data) or old == new:
        return
    # A number that becomes a duration, or the reverse, may be the same amount.
    if old.dimension == new.dimension:
        subject = quote_code(binding.name) if binding.name else "a value"
        description = f"sets {subject} to {quote_code(new_text)} instead of {quote_code(old_text)}"
        yield ValueChange(binding, old, new, Cause(binding.path, binding.line, description), is_local)


def _iterate_declaration_changes(comparison: Comparison, paths: set[str]) -> Iterator[ValueChange]:
    for change in comparison.symbol_changes:
        old, new = change.old, change.symbol
        if change.status != "changed" or old is None or old.test or old.path not in paths:
            continue
        files = comparison.old_files[old.path], change.file
        if isinstance(old, Field) and isinstance(new, Field) and old.value != new.value and old.name == new.name:
            yield from _compare_expressions(Binding(new.name, new.path, new.line, new), (old.value, new.value), files)
        elif isinstance(old, Function) and isinstance(new, Function):
            old_defaults = {parameter.name: parameter.default for parameter in old.parameters}
            for parameter in new.parameters:
                if parameter.default != (old_default := old_defaults.get(parameter.name, parameter.default)):
                    lines = enumerate(change.file.source.lines[new.line - 1 : new.end_line], new.line)
                    line = next(
                        (n for n, text in lines if parameter.name in text and parameter.default in text), new.line
                    )
                    binding = Binding(parameter.name, new.path, line, new, is_parameter=True)
                    yield from _compare_expressions(binding, (old_default, parameter.default), files)


def _iterate_statement_changes(edit: FileEdit) -> Iterator[ValueChange]:
    for line_edit in edit.line_edits.values() if edit.new else ():
        assert edit.new
        old_expressions = dict(iterate_bindings(edit.old_lines, line_edit.old_line - 1))
        new_expressions = dict(iterate_bindings(edit.new_lines, line_edit.new_line - 1))
        pairs = [
            (name, (old_expressions[name], expression))
            for name, expression in new_expressions.items()
            if old_expressions.get(name, expression) != expression
        ]
        # The argument of a call, such as `sleep(5)`, is bound to no name.
        numbers = [pair for pair in line_edit.substitutions if all(token[0].isdigit() for token in pair)]
        if len(numbers) == 1 and not pairs:
            binding = Binding("", edit.path, line_edit.new_line, None)
            yield from _compare_expressions(binding, numbers[0], (edit.old, edit.new), is_local=True)
        for name, expressions in pairs:
            if evaluate_in_file(expressions[1], edit.new) is None:
                continue
            symbol = find_binding_symbol(edit.new, name, line_edit.new_line)
            is_local = isinstance(symbol, Function) and not (
                symbol.role == "constructor"
                or _INITIALIZER_NAME.search(symbol.name)
                or _FALLBACK.search(line_edit.new_text)
            )
            binding = Binding(name, edit.path, line_edit.new_line, symbol)
            yield from _compare_expressions(binding, expressions, (edit.old, edit.new), is_local=is_local)


def list_value_changes(comparison: Comparison, edits: Sequence[FileEdit]) -> list[ValueChange]:
    changes = list(_iterate_declaration_changes(comparison, {edit.old.source.path for edit in edits}))
    changes += (change for edit in edits for change in _iterate_statement_changes(edit))
    unique_changes = {
        (c.binding.path, c.binding.symbol, c.binding.name or c.binding.line, c.old, c.new): c for c in reversed(changes)
    }
    return list(reversed(unique_changes.values()))
