"""`docverb review`: a change in the current repository, its last commits, or a pull request."""

import os
import re
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from bot.cli import reporting
from bot.cli.run_options import open_workspace_options
from bot.git.client import Git
from bot.progress import log_message
from bot.reporters import json_format, text
from bot.reporters.sanitization import sanitize_log_line
from bot.workspace import ReplayedCommit, Workspace, WorkspaceOptions
from engine.errors import InputError
from engine.types.finding import Report

# Each option, the options that exclude it, and the reason.
_CONFLICTS = (
    ("head", ("pr",), "a pull request has its own head"),
    ("fix", ("pr", "last"), "it works on the working tree"),
    ("diff", ("pr", "last"), "it works on the working tree"),
    ("baseline", ("pr",), "a pull request uses the base's `baseline` setting"),
    ("baseline", ("last",), "a replay uses no baseline"),
    ("update-baseline", ("pr", "last", "head"), "it works on the working tree"),
)


def _print_replay_json(report_by_commit: dict[str, Report], total: Report) -> None:
    findings = [
        finding | {"commit": commit}
        for commit, report in report_by_commit.items()
        for finding in json_format.serialize_report(report)["findings"]
    ]
    document = json_format.serialize_report(total) | {"findings": findings, "commits": len(report_by_commit)}
    print(json_format.format_json(document))
    for note in total.notes:
        log_message(note)


def _print_replay_totals(report_by_commit: dict[str, Report], total: Report) -> None:
    """Print the totals, after the notes and skipped files of the commits that had no finding to print."""
    clean_reports = [report for report in report_by_commit.values() if not report.findings]
    unprinted = Report.merge(clean_reports)
    for note in unprinted.notes:
        log_message(note)
    for line in (*text.format_skipped_files(unprinted.skipped), *text.format_usage(total.usage)):
        print(line)
    commit_count = text.format_count(len(report_by_commit), "commit")
    print(f"{len(clean_reports)} of {commit_count} would have had no comment. {text.format_totals(total)}")


def _print_replay(commits: Iterable[ReplayedCommit], output_format: str, fail_on: frozenset[str]) -> bool:
    """Print each commit's findings and the totals, and return whether any commit fails."""
    report_by_commit: dict[str, Report] = {}
    is_failing = False
    for commit in commits:
        result = commit.result
        is_failing |= reporting.evaluate_gate(result.report, result.settings, fail_on)
        report = report_by_commit[commit.revision] = reporting.prepare_report(result, output_format)
        if report.findings and output_format != "json":
            print(sanitize_log_line(f"commit {commit.revision[:12]} {commit.subject}"), end="\n\n")
            reporting.print_report(report, output_format)
            print()
    total = Report.merge(list(report_by_commit.values()))
    if output_format == "json":
        _print_replay_json(report_by_commit, total)
    else:
        _print_replay_totals(report_by_commit, total)
    return is_failing


def _review_pull_request(arguments: Namespace, options: WorkspaceOptions) -> bool:
    from bot.forges.errors import ForgeError
    from bot.forges.github.client import translate_api_errors
    from bot.forges.github.forge import create_forge
    from bot.review.posting import post_review
    from bot.review.pull_request import fetch_pull_request, review_change

    match = re.fullmatch(r"(\w[\w.-]*/[\w.-]+)#(\d+)", arguments.pr, re.ASCII)
    if not match:
        raise InputError(f"--pr takes OWNER/REPO#N, not {arguments.pr!r}")
    token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN", "")).strip() or None
    if arguments.post and not token:
        raise InputError("--post needs a token in GITHUB_TOKEN")
    forge = create_forge(token, match[1], int(match[2]))
    with translate_api_errors(arguments.pr), fetch_pull_request(forge, forge.get_pull_request()) as change:
        result = review_change(change, options.generator, options.judges, options.fail_on)
        reporting.print_report(result.report, arguments.format)
        is_failing = reporting.evaluate_gate(result.report, result.settings, options.fail_on)
        try:
            log_message(post_review(forge, result) if arguments.post else "This was a dry run; --post would post it.")
        except ForgeError as error:
            if not is_failing:
                raise
            log_message(sanitize_log_line(f"Posting failed: {error}"))
    if disabled_rules := sorted(result.settings.disable.intersection(arguments.fail_on)):
        raise InputError(f"--fail-on {disabled_rules[0]} has no effect: the base branch's settings disable that rule")
    if result.settings_error and not is_failing:
        raise InputError(f"{arguments.pr} makes the settings file invalid")
    return is_failing


def _validate_arguments(arguments: Namespace) -> None:
    if arguments.post and not arguments.pr:
        raise InputError("--post needs --pr")
    for option, other_options, reason in _CONFLICTS:
        for other_option in other_options:
            if getattr(arguments, option.replace("-", "_")) and getattr(arguments, other_option):
                raise InputError(f"--{option} cannot be combined with --{other_option}: {reason}")
    if arguments.last and arguments.format in ("sarif", "gitlab"):
        raise InputError(f"--format {arguments.format} cannot be combined with --last: it describes one revision")


def run(arguments: Namespace) -> int:
    _validate_arguments(arguments)
    with open_workspace_options(arguments) as options:
        if arguments.pr:
            return _review_pull_request(arguments, options)
        workspace = Workspace(Git.open_working_tree(Path.cwd()).directory, options)
        if arguments.last:
            commits = workspace.replay_commits(arguments.last, arguments.head)
            return _print_replay(commits, arguments.format, options.fail_on)
        result = workspace.review_change(arguments.base, arguments.head)
    reporting.deliver_results([result], arguments)
    return reporting.evaluate_gate(result.report, result.settings, options.fail_on)
