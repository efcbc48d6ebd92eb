"""Sample functions of whole repositories, as the summarizers receive them in a review."""

import random
from collections.abc import Callable, Iterator, Sequence

from engine.classifiers.model_store import ModelStore
from engine.comments.sentences import extract_summary
from engine.drafting.context import load_nearby_functions
from engine.drafting.routing import build_summarizer_inputs
from engine.drafting.summarizers import SummarizerInput
from engine.index.proximity import get_language_family
from engine.parsing.file_classification import is_generated_or_vendored, is_production_path
from engine.rules.missing_doc import rule as missing_doc
from engine.text.accessor_patterns import is_accessor
from engine.training.references import RepositoryOpener
from engine.types.parsed_file import ParsedFile
from engine.types.repository import Repository
from engine.types.symbol import Function

_MAX_FILES = 150
_MAX_FUNCTIONS_PER_FILE = 6

FunctionSelector = Callable[[Sequence[ParsedFile], Repository], Sequence[Function]]


def select_documented(files: Sequence[ParsedFile], _repository: Repository) -> list[Function]:
    """Return the functions that have a body and a summary to compare a draft with."""
    return [function for file in files for function in file.functions if function.body and extract_summary(function)]


def select_undocumented(files: Sequence[ParsedFile], repository: Repository) -> list[Function]:
    """Return the functions that `missing-doc` drafts for in a repository that does not document accessors."""
    functions = (
        (function, file) for file in files for function in file.functions if missing_doc.is_draftable(function)
    )
    symbols = missing_doc.select_undocumented(functions, repository)
    return [symbol for symbol in symbols if isinstance(symbol, Function) and not is_accessor(symbol.body)]


def build_inputs(functions: Sequence[Function], repository: Repository, models: ModelStore) -> list[SummarizerInput]:
    return build_summarizer_inputs(functions, load_nearby_functions(functions, repository), repository, models)


def _sample_functions(repository: Repository, select_functions: FunctionSelector, count: int) -> list[Function]:
    rng = random.Random(0)
    paths = [path for path in repository.paths if get_language_family(path) and is_production_path(path)]
    files = map(repository.load_file, rng.sample(paths, min(len(paths), _MAX_FILES)))
    functions = select_functions(
        [file for file in files if file and not is_generated_or_vendored(file.source)], repository
    )
    functions_by_path: dict[str, list[Function]] = {}
    for function in rng.sample(functions, len(functions)):
        functions_by_path.setdefault(function.path, []).append(function)
    capped = [function for members in functions_by_path.values() for function in members[:_MAX_FUNCTIONS_PER_FILE]]
    return rng.sample(capped, min(len(capped), count))


def sample_inputs(
    names: Sequence[str], open_repository: RepositoryOpener, select_functions: FunctionSelector, function_count: int
) -> Iterator[tuple[str, SummarizerInput]]:
    """Yield up to an equal share of `function_count` inputs from each repository in `names`, with its name."""
    models = ModelStore()
    for name in names:
        with open_repository(name) as repository:
            functions = _sample_functions(repository, select_functions, -(-function_count // len(names)))
            yield from ((name, summarizer_input) for summarizer_input in build_inputs(functions, repository, models))
