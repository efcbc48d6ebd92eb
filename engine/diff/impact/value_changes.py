"""List the defaults, constants and other literals whose value a change replaces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.diff.comparison import Comparison
from engine.diff.impact.bindings import evaluate_in_file, iterate_bindings
from engine.diff.impact.code_text import find_enclosing_function
from engine.diff.impact.declared_values import Binding, find_bindings
from engine.diff.impact.file_edits import FileEdit, LineEdit
from engine.patterns import compile_lazily
from engine.text.quantities import Value, evaluate_expression
from engine.types.finding import Cause, quote_code
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Field, Function, Symbol

_INITIALIZER_NAME = compile_lazily(
    r"(?i)default|^_*(?:new|init)|init(?:ialize)?$|config|option|flag|setting|parse|reset"
)
_FALLBACK = compile_lazily(r"(?i)default|\|\||\?\?|\bor\b|unwrap_or|orElse|\b(?:get|pop)\w*\(\s*[\"']|flag")
_RETURNED_NUMBER = compile_lazily(r"\breturn (-?\d[\w.]*+)\s*+(?:[;}]|$)")


@dataclass(frozen=True)
class ValueChange:
    # Its name is empty for an argument or an operand.
    binding: Binding
    old: Value
    new: Value
    cause: Cause
    # `old` and `new` are the names of units.
    is_unit: bool = False

    @property
    def is_local(self) -> bool:
        """Whether the binding is an ordinary statement, which only the comments around it can describe."""
        binding, function = self.binding, self.binding.symbol
        if binding.role != "statement" or not isinstance(function, Function):
            return not binding.name
        is_initializer = function.role == "constructor" or _INITIALIZER_NAME.search(function.name)
        return not binding.name or not (is_initializer or _FALLBACK.search(binding.file.source.get_line(binding.line)))


def _compare_values(binding: Binding, old_expression: str, old_file: ParsedFile) -> Iterator[ValueChange]:
    old, new = evaluate_in_file(old_expression, old_file), binding.value
    # A number that becomes a duration, or the reverse, may be the same amount.
    if old and new and type(old.data) is type(new.data) and old.dimension == new.dimension and old != new:
        subject = quote_code(binding.name) if binding.name else "a value"
        description = f"sets {subject} to {quote_code(binding.expression)} instead of {quote_code(old_expression)}"
        yield ValueChange(binding, old, new, Cause(binding.path, binding.line, description))


def _get_initializers(symbol: Symbol) -> dict[str, str]:
    if isinstance(symbol, Function):
        return {parameter.name: parameter.default for parameter in symbol.parameters}
    return {symbol.name: symbol.value} if isinstance(symbol, Field) else {}


def _iterate_declaration_changes(comparison: Comparison, paths: set[str]) -> Iterator[ValueChange]:
    for change in comparison.symbol_changes:
        old, new = change.old, change.symbol
        if change.status != "changed" or old is None or old.test or old.path not in paths:
            continue
        old_expressions = _get_initializers(old)
        for name, expression in _get_initializers(new).items():
            if old_expressions.get(name, expression) != expression:
                for binding in find_bindings(change.file, name):
                    if (binding.symbol, binding.name, binding.expression) == (new, name, expression):
                        yield from _compare_values(binding, old_expressions[name], comparison.old_files[old.path])


def _find_replaced_number(line_edit: LineEdit) -> tuple[str, str] | None:
    old, new = map(_RETURNED_NUMBER.search, (line_edit.old_text, line_edit.new_text))
    if old and new:
        return old[1], new[1]
    numbers = [pair for pair in line_edit.substitutions if all(token[0].isdigit() for token in pair)]
    return numbers[0] if len(numbers) == 1 and evaluate_expression(numbers[0][0]) else None


def _iterate_line_changes(edit: FileEdit, file: ParsedFile, line_edit: LineEdit) -> Iterator[ValueChange]:
    line = line_edit.new_line
    old_expressions = dict(iterate_bindings(edit.old_lines, line_edit.old_line - 1))
    names = [
        name
        for name, expression in dict(iterate_bindings(edit.new_lines, line - 1)).items()
        if old_expressions.get(name, expression) != expression and evaluate_in_file(expression, file)
    ]
    for name in names:
        bindings = [binding for binding in find_bindings(file, name) if (binding.name, binding.line) == (name, line)]
        if len(bindings) == 1:
            yield from _compare_values(bindings[0], old_expressions[name], edit.old)
    if not names and (numbers := _find_replaced_number(line_edit)):
        binding = Binding("statement", "", numbers[1], file, line, find_enclosing_function(file, line))
        yield from _compare_values(binding, numbers[0], edit.old)


def list_value_changes(comparison: Comparison, edits: Sequence[FileEdit]) -> list[ValueChange]:
    changes = list(_iterate_declaration_changes(comparison, {edit.old.source.path for edit in edits}))
    for edit in edits:
        if edit.new:
            for line_edit in edit.line_edits.values():
                changes += _iterate_line_changes(edit, edit.new, line_edit)
    return list({change.binding: change for change in reversed(changes)}.values())[::-1]
