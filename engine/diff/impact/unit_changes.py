"""List the fields and parameters whose unit of time or size a change replaces."""

from collections.abc import Iterator

from engine.diff.impact.code_text import find_enclosing_function
from engine.diff.impact.declared_values import Binding
from engine.diff.impact.file_edits import FileEdit, LineEdit
from engine.diff.impact.value_changes import ValueChange
from engine.text.quantities import Value, find_name_unit
from engine.text.tokenization import IDENTIFIER
from engine.types.finding import Cause, quote_code
from engine.types.parsed_file import ParsedFile


def _find_binding(file: ParsedFile, line_edit: LineEdit, token: str) -> Binding | None:
    """Return the field or parameter that `token` names, or else the only one that `token` is called with."""
    line = line_edit.new_line
    function = find_enclosing_function(file, line)
    parameters = {parameter.name for parameter in function.parameters} if function else set()
    bindings = {}
    for name in set(IDENTIFIER.findall(line_edit.new_text)) - {"self", "this"}:
        if name in parameters:
            bindings[name] = Binding("parameter", name, "", file, line, function)
        elif field := next((symbol for symbol in file.symbols_by_name.get(name, ()) if symbol.kind == "field"), None):
            bindings[name] = Binding("field", name, "", file, line, field)
    if token in bindings:
        return bindings[token]
    # The line may convert the number to the new unit.
    is_only_edit = line_edit.new_text == line_edit.old_text.replace(*line_edit.substitutions[0])
    arguments = [
        name
        for name in bindings
        if any(f"{token}({this}{name})" in line_edit.new_text for this in ("", "self.", "this."))
    ]
    return bindings[arguments[0]] if is_only_edit and len(arguments) == 1 else None


def iterate_unit_changes(edit: FileEdit) -> Iterator[ValueChange]:
    """Yield a change for an edit such as `ofSeconds(delay)` to `ofMillis(delay)`, or `delaySecs` to `delayMs`."""
    seen = set()
    for line_edit in edit.line_edits.values():
        for old_token, new_token in line_edit.substitutions:
            old, new = find_name_unit(old_token), find_name_unit(new_token)
            if edit.new is None or old is None or new is None or old == new or old.dimension != new.dimension:
                continue
            binding = _find_binding(edit.new, line_edit, new_token)
            if binding and old_token not in edit.new.symbols_by_name and (binding.name, binding.symbol) not in seen:
                seen.add((binding.name, binding.symbol))
                description = f"measures {quote_code(binding.name)} in {new.name} instead of {old.name}"
                cause = Cause(binding.path, binding.line, description)
                yield ValueChange(binding, Value(old.name), Value(new.name), cause, is_unit=True)
