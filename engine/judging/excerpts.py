"""Choose the code that accompanies passages in a request."""

from collections.abc import Iterable, Sequence

from engine.index.retrieval.code_lines import CodeLine, get_code_lines, get_signature_lines
from engine.index.retrieval.definitions import DefinitionSearch, extract_definition, extract_outline
from engine.index.retrieval.passages import Passage
from engine.index.symbol_table import RepositoryIndex
from engine.judging.requests import measure_code

_INLINE_CONTEXT_LINES = 10
# A name is looked up for each this many characters that its definition may take.
_LENGTH_PER_NAME = 150
# Signatures come first, up to this share of the definitions.
_SIGNATURE_SHARE = 0.4
_LABEL_LENGTH = 10


def get_declaration_line(passage: Passage) -> list[CodeLine]:
    """Return the one line of code that tells what `passage` is attached to."""
    symbol = passage.symbol
    if symbol.kind == "page":
        return []
    if symbol.kind == "inline":
        return get_code_lines(passage.file, symbol.start_line, symbol.end_line)[:1]
    return get_signature_lines(symbol, passage.file)[:1]


def get_attached_code(passage: Passage) -> list[CodeLine]:
    """Return the declaration that `passage` documents, or the code around an inline comment."""
    symbol = passage.symbol
    if symbol.kind == "page":
        return []
    if symbol.kind in ("inline", "module"):
        first_line, last_line = passage.line - _INLINE_CONTEXT_LINES, passage.end_line + 2 * _INLINE_CONTEXT_LINES
        outline = extract_outline(passage.file.symbols, passage.file) if symbol.kind == "module" else []
        return get_code_lines(passage.file, first_line, last_line) + outline
    return extract_definition(symbol, passage.file)


def find_definitions(
    passages: Sequence[Passage], shown_code: Iterable[CodeLine], index: RepositoryIndex, max_length: int
) -> list[CodeLine]:
    """Return up to `max_length` characters of the code that `passages` describe, other than `shown_code`."""
    shown = {(line.path, line.number) for line in shown_code if line.status != "removed"}
    shown_paths = {path for path, _ in shown}
    signatures, details = DefinitionSearch(index).find_excerpts(passages, max_length // _LENGTH_PER_NAME)
    definitions: list[CodeLine] = []
    length = 0
    for excerpts, limit in ((signatures, _SIGNATURE_SHARE * max_length), (details, max_length)):
        for excerpt in excerpts:
            lines = [line for line in excerpt if (line.path, line.number) not in shown]
            new_paths = {line.path for line in lines} - shown_paths
            added_length = measure_code(lines) + sum(len(path) + _LABEL_LENGTH for path in new_paths)
            if length + added_length <= limit:
                definitions += lines
                shown.update((line.path, line.number) for line in lines)
                shown_paths |= new_paths
                length += added_length
    return definitions
