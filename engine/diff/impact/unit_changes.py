"""List the fields and parameters whose unit of time or size a change replaces."""

from collections.abc import Iterator

from engine.diff.impact.code_text import find_enclosing_function
from engine.diff.impact.file_edits import FileEdit, LineEdit
from engine.diff.impact.value_changes import Binding, ValueChange
from engine.text.quantities import Value, find_name_unit
from engine.text.tokenization import IDENTIFIER
from engine.types.finding import Cause, quote_code
from engine.types.parsed_file import ParsedFile


def _iterate_bindings(file: ParsedFile, line_edit: LineEdit, token: str) -> Iterator[Binding]:
    """Yield the field or parameter that `token` names, or else the only one that its line reads."""
    path, line = file.source.path, line_edit.new_line
    function = find_enclosing_function(file, line)
    parameters = {parameter.name for parameter in function.parameters} if function else set()
    bindings = {}
    for name in IDENTIFIER.findall(line_edit.new_text):
        field = next((symbol for symbol in file.symbols_by_name.get(name, ()) if symbol.kind == "field"), None)
        if name not in ("self", "this") and (name in parameters or field):
            bindings[name] = Binding(name, path, line, function if name in parameters else field, name in parameters)
    if token in bindings:
        yield bindings[token]
    elif len(bindings) == 1 and not any(map(str.isdigit, line_edit.old_text + line_edit.new_text)):
        yield from bindings.values()


def iterate_unit_changes(edit: FileEdit) -> Iterator[ValueChange]:
    """Yield a change for an edit such as `ofSeconds(delay)` to `ofMillis(delay)`, or `delaySecs` to `delayMs`."""
    seen = set()
    for line_edit in edit.line_edits.values():
        for old_token, new_token in line_edit.substitutions:
            old, new = find_name_unit(old_token), find_name_unit(new_token)
            if edit.new is None or old is None or new is None or old == new or old.dimension != new.dimension:
                continue
            for binding in _iterate_bindings(edit.new, line_edit, new_token):
                if (binding.name, binding.symbol) not in seen:
                    seen.add((binding.name, binding.symbol))
                    description = f"measures {quote_code(binding.name)} in {new.name} instead of {old.name}"
                    cause = Cause(binding.path, binding.line, description)
                    yield ValueChange(binding, Value(old.name), Value(new.name), cause, is_unit=True)
