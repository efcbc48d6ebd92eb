"""Parse source files, within limits that keep a review under 1 GB of memory."""

from collections.abc import Callable, Iterable

from engine.parsing.extraction import FunctionExtractor
from engine.parsing.file_classification import FOREIGN_REASON, is_generated_or_vendored
from engine.parsing.languages import detect_language
from engine.parsing.markup import parse_page
from engine.parsing.pages.formats import detect_page_format
from engine.parsing.saved_output import is_saved_page
from engine.parsing.symbol_extraction import SymbolExtractor
from engine.parsing.syntax_file import SyntaxFile
from engine.types.finding import SkippedFile
from engine.types.parsed_file import ParsedFile
from engine.types.source import Source, UnreadableError

# For each call of `parse_files`, which is each side of a change.
MAX_FUNCTIONS = 100_000
MAX_BYTES = 60_000_000
# This many other symbols take the memory of one function.
_SYMBOLS_PER_FUNCTION = 3

Extractor = Callable[[Source], ParsedFile]


def is_reviewed_path(path: str) -> bool:
    """Return whether `path` is source code or a page."""
    return bool(detect_language(path) or detect_page_format(path))


def extract_symbols(source: Source) -> ParsedFile:
    """Return the symbols of a source file or page. Raises UnreadableError."""
    if page_format := detect_page_format(source.path):
        return parse_page(source, page_format)
    syntax = SyntaxFile(source)
    functions = FunctionExtractor(syntax).extract_functions()
    return ParsedFile(source, functions, *SymbolExtractor(syntax, functions).extract_symbols())


def parse_file(source: Source, extract: Extractor = extract_symbols) -> ParsedFile:
    """Return the symbols in `source`. Raises UnreadableError, also for a generated or vendored file."""
    if is_generated_or_vendored(source):
        raise UnreadableError(FOREIGN_REASON)
    if detect_page_format(source.path) and is_saved_page(source.normalized_data):
        raise UnreadableError("saved output of docverb")
    return extract(source)


def parse_files(
    sources: Iterable[Source], extract: Extractor = extract_symbols
) -> tuple[list[ParsedFile], list[SkippedFile]]:
    """Return the files that parsed, and the others with the cause."""
    files: list[ParsedFile] = []
    skipped: list[SkippedFile] = []
    function_count = byte_count = 0
    for source in sources:
        try:
            if function_count > MAX_FUNCTIONS or byte_count > MAX_BYTES:
                limits = f"{MAX_FUNCTIONS:,} functions or {MAX_BYTES // 1_000_000} MB of code"
                raise UnreadableError(f"past the first {limits}")
            file = parse_file(source, extract)
        except UnreadableError as error:
            skipped.append(SkippedFile(source.path, str(error)))
        else:
            files.append(file)
            function_count += len(file.functions) + len(file.other_symbols) // _SYMBOLS_PER_FUNCTION
            byte_count += len(source.data)
    return files, skipped
