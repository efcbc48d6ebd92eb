"""`docverb summarize`: draft a summary for each function in the given paths."""

import os
import re
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from bot import cache
from bot.cli import targets
from bot.cli.arguments import add_drafting_arguments
from bot.git.index_cache import IndexedRepository
from bot.model_loading.lazy_generator import LazyGenerator, configure_generator
from bot.progress import log_message
from bot.reporters import json_format, text
from bot.reporters.skipped import collapse_directories
from bot.settings import Settings
from engine import api
from engine.classifiers.model_store import ModelStore
from engine.diff.line_lookup import find_innermost_function
from engine.drafting.routing import SummarizerEnsemble
from engine.errors import InputError
from engine.parsing.extraction import extract_functions
from engine.types.finding import SkippedFile
from engine.types.parsed_file import ParsedFile
from engine.types.source import UnreadableError
from engine.types.symbol import Function


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH[:LINE]")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_drafting_arguments(parser)
    parser.add_argument("--composite", type=Path, metavar="DIRECTORY", help="use a composite of the papers' models")


def _parse_location(argument: str) -> tuple[str, int | None]:
    """Split `PATH[:LINE]`. An existing path that ends in a colon and digits has no line number."""
    match = re.fullmatch(r"(.+):(\d{1,9})", argument)
    if match is None or os.path.exists(argument):
        return argument, None
    if os.path.isdir(match[1]):
        raise InputError(f"{argument}: a line number requires a file, not a directory")
    return match[1], int(match[2])


def _select_functions(file: ParsedFile, line: int | None, argument: str) -> list[Function]:
    if line is None:
        return [function for function in file.functions if function.is_reviewable]
    function = find_innermost_function(file.functions, line)
    if function is None:
        raise InputError(f"{argument}: no function at this line")
    return [function]


def _load_ensemble(arguments: Namespace, settings: Settings) -> SummarizerEnsemble:
    if arguments.composite is None:
        generator = configure_generator(LazyGenerator(arguments.device, arguments.model), settings)
        return SummarizerEnsemble.load(ModelStore(), generator)
    from engine.reproduction import composite

    return composite.load_composite(arguments.composite)


def run(arguments: Namespace) -> int:
    project_by_root: dict[Path, targets.Project] = {}
    functions_by_root: dict[Path, dict[Function, ParsedFile]] = defaultdict(dict)
    for argument in arguments.paths:
        target_path, line = _parse_location(argument)
        project, paths = targets.resolve_target(target_path, project_by_root)
        for path in paths:
            try:
                source = project.snapshot.read(path)
                file = ParsedFile(source, extract_functions(source))
            except UnreadableError as error:
                project.skipped.append(SkippedFile(path, str(error)))
            else:
                functions_by_root[project.root] |= dict.fromkeys(_select_functions(file, line, argument), file)
    skipped = [
        replace(entry, path=targets.format_path(root, entry.path))
        for root, project in project_by_root.items()
        for entry in collapse_directories(project.skipped)
    ]
    summaries = []
    for root, functions in functions_by_root.items():
        project = project_by_root[root]
        repository = IndexedRepository(project.snapshot, cache.get_repository_cache_directory(str(root)))
        ensemble = _load_ensemble(arguments, project.settings)
        project_summaries, notes = api.summarize_functions(list(functions.items()), repository, ModelStore(), ensemble)
        summaries += [replace(summary, path=targets.format_path(root, summary.path)) for summary in project_summaries]
        for note in (*project.settings.warnings, *notes):
            log_message(note)
    if arguments.format == "json":
        print(json_format.format_json(json_format.serialize_summaries(summaries, skipped)))
    else:
        print(*text.format_summaries(summaries), *text.format_skipped_files(skipped), sep="\n")
    return 0
