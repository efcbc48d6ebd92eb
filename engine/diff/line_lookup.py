"""Map a line number to a function."""

from collections.abc import Iterable

from engine.types.symbol import Function


def find_innermost_function(functions: Iterable[Function], line: int) -> Function | None:
    """Return the innermost function whose line range, including its doc comment, contains `line`."""
    enclosing = (function for function in functions if function.span[0] <= line <= function.end_line)
    return max(enclosing, key=lambda function: (function.span[0], -function.end_line), default=None)
