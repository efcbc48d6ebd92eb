"""Collect the functions near those to draft for, which supply examples and the comment style."""

from collections.abc import Mapping, Sequence

from engine.comments.style import Style, infer_style
from engine.index.proximity import find_nearest_paths, get_file_stem, get_language_family
from engine.text.tokenization import IDENTIFIER
from engine.types.parsed_file import ParsedFile
from engine.types.repository import Repository
from engine.types.symbol import Function, Symbol

_NEARBY_FILE_COUNT = 200

# By language family, nearest first.
NearbyFunctions = Mapping[str, Sequence[Function]]


def load_nearby_functions(functions: Sequence[Function], repository: Repository) -> NearbyFunctions:
    nearby_functions = {}
    for family in sorted({get_language_family(function.path) for function in functions}):
        members = [function for function in functions if get_language_family(function.path) == family]
        file_count = _NEARBY_FILE_COUNT + len({member.path for member in members})
        nearby_functions[family] = repository.load_functions(find_nearest_paths(repository.paths, members, file_count))
    return nearby_functions


def load_related_declarations(functions: Sequence[Function], repository: Repository) -> list[Symbol]:
    """Return the types and fields in the files of `functions`, and in those named after these or a result type."""
    stems = {get_file_stem(function.path) for function in functions if function.traits.has_header_files}
    stems.update(name for function in functions for name in IDENTIFIER.findall(function.result))
    own_paths = {function.path for function in functions}
    paths = (path for path in repository.paths if path in own_paths or get_file_stem(path) in stems)
    files = map(repository.load_file, find_nearest_paths(paths, functions, _NEARBY_FILE_COUNT + len(own_paths)))
    return [symbol for file in files if file for symbol in file.other_symbols if symbol.kind in ("type", "field")]


def infer_function_style(function: Function, file: ParsedFile, nearby_functions: NearbyFunctions) -> Style:
    """Infer the style from the other doc comments in `file` or, if it has none, from those in nearby files."""
    samples = [other for other in file.functions if other.doc and other is not function] or [
        other
        for other in nearby_functions[get_language_family(function.path)]
        if other.doc and other.language == function.language and other.path != function.path
    ]
    return infer_style(function.traits.doc_tool, samples)
