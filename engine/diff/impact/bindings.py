"""Find where a line of code gives a name a value: an assignment, a keyword, a key with a fallback, or an option."""

import re
from collections.abc import Iterator, Sequence

from engine.diff.impact.code_text import STRING_LITERAL
from engine.patterns import compile_lazily
from engine.text.quantities import Value, evaluate_expression
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Field

# Each match ends where the value starts.
_BINDING_PATTERNS = [
    compile_lazily(pattern)
    for pattern in (
        r"\b(?P<name>[A-Za-z_]\w*+)[\"'\]]*+\s*+(?::\s*+[\w.<>\[\]| ]++)?(?::=|\?\?=|\|\|=|=)(?![=>])\s*+",
        r"(?:^|[{,(])\s*+[\"']?(?P<name>[A-Za-z_][\w.-]*+)[\"']?\s*+:(?![:=])\s*+",
        r"\b(?P<name>[A-Za-z_]\w*+)\s*+(?:\|\||\?\?|or\b|\.unwrap_or\(|\.orElse\()\s*+",
        r"[\"'](?:--)?(?P<name>[A-Za-z_][\w.-]*+)[\"']\s*+,\s*+(?![\"']-|\w++ ?=)",
        r"^#\s*+define\s++(?P<name>\w++)\s++",
        r"(?:^[:,]|\),)\s*+(?P<name>[A-Za-z_]\w*+)[({]",
        r"\b(?P<name>(?:[sS]et|[wW]ith)[A-Z_]\w*+)\(",
    )
]
_DEFAULT_KEYWORDS = ("default", "defaultValue", "default_value", "default_value_t", "Default", "DefValue")
_DECLARATION_NAME = compile_lazily(r"[\"']--([\w-]+)|(?:\(|^|[nN]ame\W+)[\"']([A-Za-z_][\w.-]+)[\"']|^(\w+)\b.*[({]")
MAX_DECLARATION_LINES = 6
_EXPRESSION_TOKEN = compile_lazily(rf"{STRING_LITERAL.pattern}|[()\[\]{{}},;]")


def read_expression(line: str, start: int) -> str:
    """Return the expression at `start`, which ends at a comma, a semicolon or an unmatched bracket."""
    depth = 0
    for token in _EXPRESSION_TOKEN.finditer(line, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth < 0 or (depth == 0 and token[0] in ",;"):
            return line[start : token.start()].strip()
    return line[start:].strip()


def _find_declared_name(lines: Sequence[str], index: int) -> str:
    """Return the option or attribute whose declaration has a `default` keyword at `index` in `lines`."""
    for line in reversed(lines[max(0, index - MAX_DECLARATION_LINES) : index + 1]):
        if names := [next(filter(None, groups)) for groups in _DECLARATION_NAME.findall(line)]:
            option = re.search(r"[\"'](?:--)?([A-Za-z_][\w.-]+)[\"']", line) if "." in line.partition("(")[0] else None
            if (name := option[1] if option else names[0]) not in (*_DEFAULT_KEYWORDS, "type", "help"):
                return name
    return ""


def iterate_bindings(lines: Sequence[str], index: int) -> Iterator[tuple[str, str]]:
    """Yield each name that the code line at `index` in `lines` binds, with the expression."""
    # A C++ member initializer is recognized by the comma in front of it.
    line = f", {lines[index]}" if index and lines[index - 1].endswith(("),", ") :")) else lines[index]
    for pattern in _BINDING_PATTERNS if line else ():
        for match in pattern.finditer(line):
            name = _find_declared_name(lines, index) if match["name"] in _DEFAULT_KEYWORDS else match["name"]
            if name and (expression := read_expression(line, match.end())):
                yield name, expression


def _index_initializers(file: ParsedFile) -> dict[str, str]:
    """Map each field that `file` declares once, other than an enum member, to its initializer."""
    declarations = (symbols[0] for symbols in file.symbols_by_name.values() if len(symbols) == 1)
    return {s.name: s.value for s in declarations if isinstance(s, Field) and s.construct != "enum-member"}


def evaluate_in_file(expression: str, file: ParsedFile) -> Value | None:
    """Evaluate `expression`, following the constants that `file` declares."""
    return evaluate_expression(expression, file.get_view(_index_initializers).get)
