"""`docverb check`: check every existing doc comment in the given paths."""

from argparse import ArgumentParser, Namespace
from functools import partial

from bot.baseline import Baseline, Entry, remove_known_findings, update_baseline
from bot.cli import reporting, targets
from bot.cli.arguments import add_reporting_arguments
from bot.cli.baseline_file import find_baseline_file
from bot.review.checking import check_files
from bot.settings import validate_rule_names
from engine.errors import InputError
from engine.types.finding import Report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH")
    add_reporting_arguments(parser)


def _is_checked(project: targets.Project, skipped_paths: set[str], entry: Entry) -> bool:
    """Return whether this run would have found `entry`, so that its absence means that it is fixed."""
    if not project.snapshot.contains(entry.path):
        return entry.path.startswith(tuple(project.directory_prefixes))
    is_enabled = entry.rule not in project.settings.get_disabled_rules(entry.path)
    return is_enabled and entry.path in project.paths and entry.path not in skipped_paths


def _check_project(project: targets.Project, arguments: Namespace) -> Report:
    """Check `project.paths`. The rules in `--fail-on` run even if the top-level settings disable them."""
    project.settings = project.settings.enable_rules(validate_rule_names(arguments.fail_on))
    baseline_file = find_baseline_file(project.snapshot, project.settings, arguments)
    baseline = baseline_file.read(may_be_absent=arguments.update_baseline) if baseline_file else Baseline()
    discovery_report = Report(skipped=tuple(project.skipped), notes=project.settings.warnings)
    report = Report.merge([discovery_report, check_files(project.snapshot, list(project.paths), project.settings)])
    if baseline_file and arguments.update_baseline:
        is_checked = partial(_is_checked, project, {file.path for file in report.skipped})
        baseline = update_baseline(baseline, report.findings, project.snapshot, is_checked)
        baseline_file.write(baseline)
    return remove_known_findings(report, baseline, project.snapshot)


def run(arguments: Namespace) -> int:
    projects = targets.find_projects(arguments.paths)
    if arguments.baseline and len(projects) > 1:
        raise InputError("--baseline describes one repository, and the paths are in several")
    results = [(project, _check_project(project, arguments)) for project in projects]
    reporting.deliver_reports([(project.root, report) for project, report in results], arguments)
    return any(reporting.has_failing_findings(report, project.settings, arguments) for project, report in results)
