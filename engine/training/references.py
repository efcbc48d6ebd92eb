"""Read data sets that refer to functions in the corpus's repositories instead of containing their code."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from engine.errors import InputError
from engine.types.parsed_file import ParsedFile
from engine.types.repository import Repository
from engine.types.symbol import Function

WRITTEN_SUMMARIES_FILE = "written-summaries.csv"
WRITTEN_SUMMARIES_SOURCE = f"the model-written summaries of training functions in {WRITTEN_SUMMARIES_FILE}"
_LOCATION_COLUMNS = ("repository", "path", "line", "name")

# A CSV row, with at least `_LOCATION_COLUMNS`.
Reference = dict[str, str]
ResolvedReference = tuple[Reference, Function, ParsedFile]
# Opens the repository OWNER/NAME at the commit in the repository list.
RepositoryOpener = Callable[[str], AbstractContextManager[Repository]]


def read_references(path: Path, *value_columns: str) -> list[Reference]:
    """Return the rows of the CSV file at `path`. Raises InputError if one lacks a location or a `value_columns`."""
    columns = (*_LOCATION_COLUMNS, *value_columns)
    with path.open(encoding="utf-8-sig", newline="") as file:
        references = list(csv.DictReader(file))
    for line_number, reference in enumerate(references, start=2):
        if not all(map(reference.get, columns)):
            raise InputError(f"{path}:{line_number}: expected a value in each of the columns {', '.join(columns)}")
    return references


def _resolve_in_repository(references: Iterable[Reference], repository: Repository) -> Iterator[ResolvedReference]:
    files: dict[str, ParsedFile | None] = {}
    for reference in references:
        if (path := reference["path"]) not in files:
            files[path] = repository.load_file(path)
        if file := files[path]:
            functions = file.functions_by_name.get(reference["name"], [])
            yield from [
                (reference, function, file) for function in functions if str(function.line) == reference["line"]
            ][:1]


def resolve_references(
    references: Iterable[Reference], open_repository: RepositoryOpener
) -> Iterator[tuple[str, Repository, list[ResolvedReference]]]:
    """Yield each repository's name, the open repository, and those of its `references` that locate a function."""
    references_by_repository = defaultdict(list)
    for reference in references:
        references_by_repository[reference["repository"]].append(reference)
    for name, own_references in references_by_repository.items():
        with open_repository(name) as repository:
            yield name, repository, list(_resolve_in_repository(own_references, repository))
