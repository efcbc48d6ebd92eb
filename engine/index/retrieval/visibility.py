"""Decide which files may be shown to a model."""

from engine.index.symbol_table import RepositoryIndex
from engine.parsing.file_classification import is_generated_or_vendored, is_production_path
from engine.types.parsed_file import ParsedFile


def is_visible_path(path: str, index: RepositoryIndex) -> bool:
    """Return False for a test, and for an excluded, generated or vendored path."""
    return is_production_path(path) and not index.repository.is_excluded(path)


def _is_generated(file: ParsedFile) -> bool:
    return is_generated_or_vendored(file.source)


def load_visible_file(path: str, index: RepositoryIndex) -> ParsedFile | None:
    file = index.load_file(path) if is_visible_path(path, index) else None
    return file if file and not file.get_view(_is_generated) else None
