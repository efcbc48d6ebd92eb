"""Argument parsers for `docverb train` and `docverb evaluate`."""

import argparse
import math
from contextlib import suppress
from pathlib import Path

from bot.cli.arguments import Parser, add_batch_arguments, add_model_arguments, parse_positive_integer
from engine.reproduction import names

_MODELS_BY_TASK = {
    "category": names.CLASSIFIERS,
    "action-word": names.ACTION_WORD_MODELS,
    "summary": (*names.SUMMARIZERS, names.COMPOSITE),
}
_DEFAULT_EXAMPLE_COUNT = 6000
_DEFAULT_FUNCTION_COUNT = 900


def parse_minutes(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")


def parse_seed(text: str) -> int:
    with suppress(ValueError):
        if 0 <= int(text) < 2**31:
            return int(text)
    raise argparse.ArgumentTypeError(f"expected a number from 0 to {2**31 - 1}, not {text!r}")


def parse_rate(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number that is at least 0 and below 1, not {text!r}")


def _add_task_options(task: argparse.ArgumentParser, name: str, *extra_models: str) -> None:
    """Add the options that training and evaluating share."""
    models = (names.SHIPPED, *_MODELS_BY_TASK[name], *extra_models)
    model_help = f"one of {', '.join(models)}; default: {names.SHIPPED}, the model that docverb uses"
    task.add_argument("--model", choices=models, default=names.SHIPPED, metavar="NAME", help=model_help)
    if name == "category":
        task.add_argument("--data", type=Path, required=True, metavar="PATH", help="an .xlsx workbook of labels")
    else:
        task.add_argument(
            "--data",
            "--corpus",
            dest="corpus",
            type=Path,
            default=Path("corpus"),
            metavar="PATH",
            help="corpus directory",
        )
        task.add_argument("--language", choices=tuple(names.LANGUAGES), default="java", help="c includes C++")
    if name == "action-word":
        task.add_argument("--condition", choices=names.CONDITIONS, default="standard", help="challenge: structure only")
    if name == "summary":
        classifiers = (*names.CLASSIFIERS, names.SHIPPED)
        task.add_argument(
            "--classifier", choices=classifiers, default=classifiers[0], help="category classifier of the composite"
        )
    task.add_argument("--seed", type=parse_seed, default=0, metavar="N")
    task.add_argument("--format", choices=("text", "json"), default="text")


def _add_budget_options(task: argparse.ArgumentParser, name: str) -> None:
    minutes_help = "CPU time per network of a paper, including earlier runs; default: %(default)g"
    task.add_argument(
        "--minutes", type=parse_minutes, default=names.DEFAULT_MINUTES[name], metavar="N", help=minutes_help
    )
    task.add_argument(
        "--pace",
        type=parse_positive_integer,
        metavar="N",
        help="count N examples as a minute, instead of measuring time",
    )


def _add_work_option(part: argparse.ArgumentParser) -> None:
    part.add_argument("--work", type=Path, default=Path("runs"), metavar="DIRECTORY", help="directory for checkpoints")


def _add_repository_options(part: argparse.ArgumentParser) -> None:
    part.add_argument("--list", type=Path, default=Path("models/corpus-repositories.csv"), metavar="CSV")
    part.add_argument(
        "--copies",
        type=Path,
        default=Path(".cache/repositories"),
        metavar="DIRECTORY",
        help="directory of OWNER/NAME clones; missing ones are fetched into it",
    )


def _format_help(purpose: str, name: str, *extra_models: str) -> str:
    return (
        f"{purpose}: {', '.join((names.SHIPPED, *_MODELS_BY_TASK[name], *extra_models))}"
        if name in _MODELS_BY_TASK
        else purpose
    )


def add_train(command: argparse.ArgumentParser) -> None:
    shared = Parser(add_help=False)
    shared.add_argument(
        "--models", type=Path, default=Path("models"), metavar="DIRECTORY", help="output directory for shipped models"
    )
    _add_work_option(shared)
    parts = command.add_subparsers(dest="part", required=True, metavar="PART")

    def add_part(name: str, description: str) -> argparse.ArgumentParser:
        parser = parts.add_parser(name, help=_format_help(description, name), description=description, parents=[shared])
        if name in _MODELS_BY_TASK:
            _add_task_options(parser, name)
            _add_budget_options(parser, name)
        else:
            parser.add_argument("--corpus", type=Path, default=Path("corpus"), metavar="DIRECTORY")
            parser.set_defaults(model=names.SHIPPED, format="json")
        return parser

    _add_repository_options(add_part("corpus", "build the corpus from a list of repositories"))
    add_part("category", "train a category predictor")
    add_part("action-word", "train an action-word predictor")
    summary = add_part("summary", "train a summarizer")
    summary.set_defaults(example_count=_DEFAULT_EXAMPLE_COUNT, functions=_DEFAULT_FUNCTION_COUNT, literal_only=False)
    adapter = add_part("adapter", "train the language model's adapter, continuing the one in the models directory")
    adapter.add_argument(
        "--lessons",
        dest="example_count",
        type=parse_positive_integer,
        default=_DEFAULT_EXAMPLE_COUNT,
        metavar="N",
        help="number of training examples",
    )
    adapter.add_argument("--literal-only", action="store_true", help="train only on the model-written summaries")
    retrieval = add_part("retrieval", "fit the retrieval field weights and the action-word vote")
    router = add_part("router", "fit the similarity bands and the routes")
    acceptance = add_part("draft-acceptance", "fit the estimates and thresholds that decide which drafts are posted")
    for parser in (summary, adapter, router, acceptance):
        _add_repository_options(parser)
    for parser in (retrieval, router):
        parser.add_argument(
            "--functions",
            type=parse_positive_integer,
            default=_DEFAULT_FUNCTION_COUNT,
            metavar="N",
            help="validation sample size",
        )


def _add_consistency_options(task: argparse.ArgumentParser) -> None:
    task.add_argument("--data", type=Path, metavar="JSONL", help="labelled comments; default: the bundled set")
    add_model_arguments(task)
    add_batch_arguments(task)
    task.add_argument("--comments", type=parse_positive_integer, metavar="N", help="use only the first N comments")
    task.add_argument(
        "--false-alarm-rate",
        type=parse_rate,
        default=0.001,
        metavar="RATE",
        help="the share of true comments that a recommended model may report; default: %(default)g",
    )
    task.add_argument("--format", choices=("text", "json"), default="text")


def add_evaluate(command: argparse.ArgumentParser) -> None:
    tasks = command.add_subparsers(dest="task", required=True, metavar="TASK")

    def add_task(name: str, description: str, *extra_models: str) -> argparse.ArgumentParser:
        parser = tasks.add_parser(name, help=_format_help(description, name, *extra_models), description=description)
        _add_task_options(parser, name, *extra_models)
        _add_work_option(parser)
        return parser

    description = "score a large model on labelled comments; the default task"
    _add_consistency_options(tasks.add_parser("consistency", help=description, description=description))
    category = add_task("category", "cross-validate a category predictor")
    category.add_argument("--folds", type=parse_positive_integer, default=10, metavar="N")
    _add_budget_options(category, "category")
    action_word = add_task(
        "action-word", "score an action-word predictor", names.NAME_BASELINE, names.SHIPPED_WITHOUT_NEIGHBOURS
    )
    action_word.add_argument(
        "--pictures", type=Path, metavar="DIRECTORY", help="output directory for confusion matrices"
    )
    action_word.add_argument("--statistics", action="store_true", help="also describe the training split's summaries")
    summary = add_task("summary", "score a summarizer")
    for parser in (action_word, summary):
        parser.add_argument(
            "--external", type=Path, metavar="JSONL", help="also on these rows of `code` and `reference`"
        )
    summary.add_argument(
        "--functions",
        type=parse_positive_integer,
        metavar="N",
        help="maximum function count; all models use the same sample",
    )
