"""Turn the arguments that `review` and `check` share into workspace options."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from bot.model_loading.lazy_generator import LazyGenerator
from bot.models.batch_files import BatchFiles
from bot.models.selection import JudgeSelector
from bot.settings import validate_rule_names
from bot.workspace import WorkspaceOptions
from engine.errors import InputError


@contextmanager
def open_judge_selector(arguments: Namespace, generator: LazyGenerator) -> Iterator[JudgeSelector]:
    """On a normal exit, write the file that `--requests` names."""
    batch = BatchFiles(arguments.requests, arguments.replies) if arguments.requests or arguments.replies else None
    yield JudgeSelector(generator, batch)
    if batch:
        batch.write_requests()


@contextmanager
def open_workspace_options(arguments: Namespace) -> Iterator[WorkspaceOptions]:
    if arguments.diff and arguments.format != "text":
        raise InputError("--diff prints a patch, so it cannot be combined with --format")
    fail_on = validate_rule_names(arguments.fail_on)
    generator = LazyGenerator(arguments.device, arguments.model)
    with open_judge_selector(arguments, generator) as judges:
        yield WorkspaceOptions(fail_on, arguments.baseline, arguments.update_baseline, generator, judges)
