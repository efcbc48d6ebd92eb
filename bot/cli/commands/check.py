"""`docverb check`: check every existing doc comment and page in the given paths."""

from argparse import ArgumentParser, Namespace

from bot.cli import reporting
from bot.cli.arguments import add_batch_arguments, add_model_arguments, add_reporting_arguments
from bot.cli.run_options import open_workspace_options
from bot.cli.targets import Targets
from bot.gate import NEW_CODE_RULE
from engine.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("--audit", action="store_true", help="also have a model judge every comment and page")
    add_reporting_arguments(parser)
    add_model_arguments(parser)
    add_batch_arguments(parser)


def _validate_arguments(arguments: Namespace) -> None:
    if NEW_CODE_RULE in arguments.fail_on:
        raise InputError(f"--fail-on {NEW_CODE_RULE} can never fail `check`: only `review` reports that rule")
    if arguments.audit:
        return
    for option in ("requests", "replies", "model", "device"):
        if getattr(arguments, option):
            raise InputError(f"--{option} needs --audit; without it, `check` uses no model")


def run(arguments: Namespace) -> int:
    _validate_arguments(arguments)
    with open_workspace_options(arguments) as options:
        targets = Targets(options)
        for argument in arguments.paths:
            targets.add_argument(argument)
        if arguments.baseline and len(targets.selections) > 1:
            raise InputError("--baseline describes one repository, and the paths are in several")
        results = [
            workspace.check_paths(selection, is_audit=arguments.audit)
            for workspace, selection in targets.selections.items()
        ]
    reporting.deliver_results(results, arguments)
    return any(reporting.evaluate_gate(result.report, result.settings, options.fail_on) for result in results)
