"""Decide which files may be shown to a model."""

from collections.abc import Callable
from functools import cache

from engine.index.retrieval.unparsed_docs import is_configuration_path, parse_configuration
from engine.index.symbol_table import RepositoryIndex
from engine.parsing.file_classification import is_generated_or_vendored, is_production_path
from engine.types.parsed_file import ParsedFile
from engine.types.source import Source, encode

IGNORED_REASON = "ignored by git, so the model did not read it"


def is_visible_path(path: str, index: RepositoryIndex) -> bool:
    """Return False for a test, and for an excluded, ignored, generated or vendored path."""
    return is_production_path(path) and not index.repository.is_excluded(path) and not index.repository.is_ignored(path)


def _is_generated(file: ParsedFile) -> bool:
    return is_generated_or_vendored(file.source)


def _create_configuration_loader(index: RepositoryIndex) -> Callable[[str], ParsedFile]:
    return cache(lambda path: parse_configuration(Source(path, encode(index.read_text(path)))))


def load_visible_file(path: str, index: RepositoryIndex) -> ParsedFile | None:
    """Return the source file, page or configuration file at `path`, if a model may see it."""
    if not is_visible_path(path, index):
        return None
    file = index.get_view(_create_configuration_loader)(path) if is_configuration_path(path) else index.load_file(path)
    return file if file and not file.get_view(_is_generated) else None
