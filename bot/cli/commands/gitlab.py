"""`docverb gitlab`: review the merge request of a GitLab CI job, post on it, and write the Code Quality report."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

from bot.cli.arguments import add_fail_on_argument, add_model_arguments
from bot.cli.reporting import evaluate_gate
from bot.forges.errors import ForgeError
from bot.forges.gitlab.job import TOKEN_VARIABLE, MergeRequestJob, read_merge_request_job
from bot.model_loading.lazy_generator import LazyGenerator
from bot.models.selection import JudgeSelector
from bot.progress import log_message
from bot.reporters import code_quality, text
from bot.reporters.sanitization import sanitize_log_line
from bot.review.grouping import select_annotated
from bot.review.posting import post_review
from bot.review.pull_request import Change, ReviewResult, fetch_change, review_change
from bot.settings import validate_rule_names
from engine.errors import InputError
from engine.types.finding import Report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("gl-code-quality-report.json"),
        metavar="FILE",
        help="the Code Quality report; default: %(default)s",
    )
    add_fail_on_argument(parser)
    add_model_arguments(parser)


def _write_report(path: Path, report: Report) -> None:
    # The checkout is the merge request's, so a link in it must not redirect the write.
    if path.is_symlink() and not path.is_absolute():
        path.unlink()
    path.write_text(code_quality.format_report(report) + "\n", encoding="utf-8")


def _post_result(job: MergeRequestJob, change: Change, result: ReviewResult) -> str:
    """Post `result`, and return a status line. A failure is only reported, so that it blocks no merge."""
    if job.token is None:
        return f"{TOKEN_VARIABLE} is not set, so the findings are only in the Code Quality report."
    from bot.forges.gitlab.forge import GitLabForge

    try:
        return post_review(GitLabForge(job, job.token, change.read_patch), result)
    except ForgeError as error:
        return f"Posting with {TOKEN_VARIABLE} failed, so see the Code Quality report: {error}"


def run(arguments: Namespace) -> int:
    fail_on = validate_rule_names(arguments.fail_on)
    job = read_merge_request_job()
    if job is None:
        # GitLab shows a merge request's report only as a difference from the target branch's.
        _write_report(arguments.output, Report())
        log_message("This pipeline has no merge request, so the Code Quality report is empty.")
        return 0
    if job.ca_file:
        os.environ.setdefault("GIT_SSL_CAINFO", job.ca_file)
    generator = LazyGenerator(arguments.device, arguments.model)
    with fetch_change(job.repository, job.target_sha, job.merge_base_sha, job.head_sha) as change:
        result = review_change(change, generator, JudgeSelector(generator), fail_on)
        report, is_failing = result.report, partial(result.settings.is_failing, extra_rules=fail_on)
        _write_report(arguments.output, replace(report, findings=select_annotated(report.findings, is_failing)))
        print(*text.format_report(report), sep="\n", flush=True)
        for note in report.notes:
            log_message(sanitize_log_line(note))
        log_message(sanitize_log_line(_post_result(job, change, result)))
    if evaluate_gate(report, result.settings, fail_on):
        return 1
    if result.settings_error:
        raise InputError(result.settings_error)
    return 0
