"""The entry point: build the parser, dispatch to a command, and map exceptions to exit statuses."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from types import ModuleType

from bot import VERSION
from bot.cli import server_arguments, training_arguments
from bot.cli.arguments import (
    Parser,
    add_batch_arguments,
    add_model_arguments,
    add_reporting_arguments,
    parse_positive_integer,
)
from bot.reporters.sanitization import sanitize_log_line
from bot.system import reduce_garbage_collection
from engine.errors import InputError

_TRAINING_PACKAGES = ("torch", "peft", "transformers", "sklearn", "lightgbm", "nltk", "openpyxl", "matplotlib")
_PACKAGES_BY_EXTRA = {"train": _TRAINING_PACKAGES, "server": server_arguments.SERVER_PACKAGES, "gitlab": ("gitlab",)}
_LONG_RUNNING_COMMANDS = ("serve", "worker", "train")
_INPUT_ERROR_STATUS = 2
_INTERNAL_ERROR_STATUS = 3
# 128 plus the number of SIGINT and of SIGPIPE, as in a shell.
_INTERRUPTED_STATUS = 130
_BROKEN_PIPE_STATUS = 141
_MAX_MESSAGE_LENGTH = 500


def _import_command(name: str) -> ModuleType:
    """Import a command's module on demand, so that a run loads only its own command's dependencies."""
    return import_module(f"bot.cli.commands.{name}")


def _add_command_arguments(name: str, parser: argparse.ArgumentParser) -> None:
    _import_command(name).add_arguments(parser)


class _VersionAction(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from engine.classifiers.model_card import get_model_versions
        from engine.generation.base_model import BASE_MODEL, BASE_REVISION

        print(f"docverb {VERSION}")
        for name, version in get_model_versions().items():
            print(f"  {name} {version}")
        print(f"  {BASE_MODEL} {BASE_REVISION[:12]}")
        parser.exit()


def _build_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="docverb", description="Review doc comments: flag the wrong ones, draft the missing ones.")
    parser.add_argument("--version", action=_VersionAction, nargs=0, help="show the versions of docverb and its models")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, description: str, *, is_lazy: bool = False) -> argparse.ArgumentParser:
        """Add a subcommand. If `is_lazy`, its module's `add_arguments` defines the arguments once it is selected."""
        add_arguments = partial(_add_command_arguments, name) if is_lazy else None
        return commands.add_parser(name, help=description, description=description, add_arguments=add_arguments)

    review = add_command("review", "review a change, or a pull request")
    source = review.add_mutually_exclusive_group()
    source.add_argument("--base", metavar="REV", help="compare with its merge base; default: the main branch")
    source.add_argument("--pr", metavar="OWNER/REPO#N", help="review a pull request; uses GITHUB_TOKEN")
    source.add_argument(
        "--last", type=parse_positive_integer, metavar="N", help="replay the last N commits, one by one"
    )
    review.add_argument("--head", metavar="REV", help="default: the working tree")
    review.add_argument("--post", action="store_true", help="post the review on the pull request")
    add_reporting_arguments(review)
    add_model_arguments(review)
    add_batch_arguments(review)
    add_command("check", "check every existing doc comment in files or directories", is_lazy=True)
    add_command("summarize", "draft a summary for each function, or for the one at LINE", is_lazy=True)
    add_command("action", "handle a GitHub workflow's event; action.yml runs this")
    add_command("gitlab", "review and post on the merge request of a GitLab CI job", is_lazy=True)
    server_arguments.add_serve_arguments(add_command("serve", "run the GitHub App; needs the server extra"))
    server_arguments.add_worker_arguments(add_command("worker", "run an additional job worker; needs the server extra"))
    server_arguments.add_app_arguments(add_command("app", "register the GitHub App; needs the server extra"))
    training_arguments.add_train(add_command("train", "build the corpus, or train a model; needs the train extra"))
    training_arguments.add_evaluate(add_command("evaluate", "score a model; the papers' tasks need the train extra"))
    return parser


def _insert_default_task(argv: Sequence[str]) -> Sequence[str]:
    match argv:
        case ["evaluate", *options] if not options or (options[0].startswith("--") and options[0] != "--help"):
            return ["evaluate", "consistency", *options]
    return argv


def _run_command(argv: Sequence[str] | None) -> int:
    arguments = _build_parser().parse_args(_insert_default_task(sys.argv[1:] if argv is None else argv))
    if arguments.command not in _LONG_RUNNING_COMMANDS:
        reduce_garbage_collection()
    try:
        return int(_import_command(arguments.command).run(arguments))
    except ModuleNotFoundError as error:
        extra = next((name for name, packages in _PACKAGES_BY_EXTRA.items() if error.name in packages), None)
        if extra is None:
            raise
        raise InputError(f'{error.name} is missing; in a clone of docverb, run `pip install ".[{extra}]"`') from None


def _print_internal_error(error: Exception) -> None:
    """Print the stack and a one-line message. The message is sanitized, since it can quote reviewed text."""
    import traceback

    stack = "".join(traceback.format_tb(error.__traceback__)).splitlines()
    message = f"docverb: internal error: {type(error).__name__}: {str(error)[:_MAX_MESSAGE_LENGTH]}"
    print(*map(sanitize_log_line, [*stack, message]), sep="\n", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _run_command(argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED_STATUS
    except BrokenPipeError:
        # The reader, such as `head`, closed the pipe. Redirect stdout so that the flush at exit does not raise again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE_STATUS
    except (InputError, OSError) as error:
        print(sanitize_log_line(f"docverb: {error}"), file=sys.stderr)
        return _INPUT_ERROR_STATUS
    except Exception as error:
        _print_internal_error(error)
        return _INTERNAL_ERROR_STATUS
    return status
