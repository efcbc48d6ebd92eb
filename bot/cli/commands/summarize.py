"""`docverb summarize`: draft a summary for each function in the given paths."""

import os
import re
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from bot.cli.arguments import add_model_arguments
from bot.cli.targets import Targets, format_path
from bot.model_loading.lazy_generator import LazyGenerator, configure_generator
from bot.progress import log_message
from bot.reporters import json_format, text
from bot.reporters.skipped import collapse_directories
from bot.settings import Settings
from bot.workspace import Workspace, WorkspaceOptions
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
    add_model_arguments(parser)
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
    targets = Targets(WorkspaceOptions())
    functions_by_workspace: dict[Workspace, dict[Function, ParsedFile]] = defaultdict(dict)
    for argument in arguments.paths:
        target_path, line = _parse_location(argument)
        workspace, paths = targets.add_argument(target_path)
        for path in paths:
            try:
                source = workspace.snapshot.read(path)
                file = ParsedFile(source, extract_functions(source))
            except UnreadableError as error:
                targets.selections[workspace].skipped.append(SkippedFile(path, str(error)))
            else:
                functions_by_workspace[workspace] |= dict.fromkeys(_select_functions(file, line, argument), file)
    skipped = [
        replace(entry, path=format_path(workspace.root, entry.path))
        for workspace, selection in targets.selections.items()
        for entry in collapse_directories(selection.skipped)
    ]
    summaries = []
    for workspace, functions in functions_by_workspace.items():
        repository = workspace.open_index()
        ensemble = _load_ensemble(arguments, workspace.settings)
        new_summaries, notes = api.summarize_functions(list(functions.items()), repository, ModelStore(), ensemble)
        summaries += [replace(summary, path=format_path(workspace.root, summary.path)) for summary in new_summaries]
        for note in (*workspace.settings.warnings, *notes):
            log_message(note)
    if arguments.format == "json":
        print(json_format.format_json(json_format.serialize_summaries(summaries, skipped)))
    else:
        print(*text.format_summaries(summaries), *text.format_skipped_files(skipped), sep="\n")
    return 0
