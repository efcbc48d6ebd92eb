"""Views of a parsed file's code without its comments. Call each `extract_` function through `ParsedFile.get_view`."""

from bisect import bisect_right
from operator import attrgetter

from engine.diff.line_lookup import find_innermost_function
from engine.patterns import compile_lazily
from engine.text.tokenization import IDENTIFIER
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function

STRING_LITERAL = compile_lazily(r""""(?:[^"\\\n]++|\\.)*+"|(?<![\w&<])'(?:[^'\\\n]++|\\.)*+'""")
# A longer line is data or minified code.
_MAX_LINE_LENGTH = 500
_MAX_NESTED_FUNCTIONS = 50


def extract_code_lines(file: ParsedFile) -> list[str]:
    """Return each line of `file` without comments and indentation. Line `n` is at index `n - 1`."""
    lines = list(file.source.lines)
    docs = {symbol.doc for symbol in file.symbols if symbol.doc}
    for doc in sorted(docs, key=lambda doc: -len(doc.raw.partition("\n")[0])):
        for index, text in enumerate(doc.raw.split("\n"), doc.line - 1):
            lines[index] = lines[index][: len(text) - len(text.lstrip())] + lines[index][len(text) :]
    return [line.strip() for line in lines]


def extract_comparable_lines(file: ParsedFile) -> list[str]:
    """Return `extract_code_lines`, with an empty string for each line that is too long for pattern matching."""
    return [line if len(line) <= _MAX_LINE_LENGTH else "" for line in file.get_view(extract_code_lines)]


def extract_code_text(file: ParsedFile) -> str:
    return "\n".join(file.get_view(extract_code_lines))


def _sort_functions(file: ParsedFile) -> list[Function]:
    return sorted(file.functions, key=attrgetter("start_line"))


def find_enclosing_function(file: ParsedFile, line: int) -> Function | None:
    """Return the innermost function that contains `line`, among the last few that start before it."""
    functions = file.get_view(_sort_functions)
    end = bisect_right(functions, line, key=attrgetter("start_line"))
    return find_innermost_function(functions[max(0, end - _MAX_NESTED_FUNCTIONS) : end], line)


def extract_words(file: ParsedFile) -> frozenset[str]:
    """Return the identifiers in the code and string literals, without parsing `file` again."""
    return frozenset(IDENTIFIER.findall(file.get_view(extract_code_text)))
