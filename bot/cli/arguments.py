"""The parser class, and the arguments that several commands share. Imported at start-up, so it must stay light."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from engine.errors import InputError


class Parser(argparse.ArgumentParser):
    """Raises InputError on a usage error. Defers the call to `add_arguments` until it first parses."""

    def __init__(self, add_arguments: Callable[[argparse.ArgumentParser], None] | None = None, **options: Any) -> None:
        super().__init__(**options)
        self._add_arguments = add_arguments

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self._add_arguments:
            self._add_arguments(self)
            self._add_arguments = None
        return super().parse_known_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")
    return int(text)


def add_reporting_arguments(parser: argparse.ArgumentParser) -> None:
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--fix", action="store_true", help="apply the fixes to the files")
    action.add_argument("--diff", action="store_true", help="print the fixes as a patch, and write nothing")
    action.add_argument("--update-baseline", action="store_true", help="record the findings in the baseline")
    parser.add_argument("--baseline", type=Path, metavar="FILE", help="report only the findings that are not in FILE")
    parser.add_argument("--format", choices=("text", "json", "github", "sarif", "gitlab"), default="text")
    add_fail_on_argument(parser)


def add_fail_on_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--fail-on", action="append", default=[], metavar="RULE", help="exit with 1 on this rule's findings; repeatable"
    )


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", metavar="auto|cpu|cuda", help="the device for the language model; default: auto")
    parser.add_argument("--model", metavar="NAME", help="a model on the server, on the hub or in a directory")


def add_batch_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--requests", type=Path, metavar="FILE", help="write the unanswered requests as OpenAI Batch input"
    )
    parser.add_argument(
        "--replies",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="read the model's replies from OpenAI Batch output; repeatable",
    )
