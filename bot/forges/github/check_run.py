"""Publish a review as a check run, with an annotation for each finding and a list of the skipped files."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from bot import cache, gate
from bot.forges.github.forge import GitHubForge
from bot.forges.retry import retry_unconfirmed_write
from bot.reporters.text import format_diff, format_totals, format_usage
from bot.review import markdown
from bot.review.grouping import group_findings, select_annotated
from bot.review.pull_request import ReviewResult
from bot.review.summary_markdown import render_coverage, render_preexisting
from engine.rules.registry import RULES_BY_NAME
from engine.types.finding import Finding
from engine.types.source import replace_invalid_utf8

NAME = "docverb"
_ANNOTATION_BATCH_SIZE = 50
# Each batch is a write, of which GitHub allows an App 500 an hour.
_MAX_ANNOTATIONS = 1000
# A summary holds 65,535 bytes, and a character up to four.
_MAX_SKIPPED_BYTES = 40_000
_MAX_PREEXISTING_LENGTH = 4000
# This format is stored on GitHub, so every later release must parse it.
_EXTERNAL_ID = re.compile(r"docverb:1:(\d{1,10}):")


@dataclass(frozen=True)
class CheckRunResult:
    conclusion: str
    title: str
    summary: str
    annotations: Sequence[dict[str, object]] = ()
    # Not part of the run's identity, because a retried job finds the model's replies cached.
    usage_lines: Sequence[str] = ()


def _build_annotation(finding: Finding, is_failing: bool) -> dict[str, object]:
    level = "failure" if is_failing else RULES_BY_NAME[finding.rule].severity
    # GitHub shows an annotation as plain text.
    message = "\n".join([finding.message, *(format_diff(finding.fix) if finding.fix else ())])
    return {
        "path": replace_invalid_utf8(finding.path),
        "start_line": finding.line,
        "end_line": finding.line,
        "annotation_level": level,
        "title": finding.rule,
        "message": replace_invalid_utf8(message)[: markdown.MAX_FIX_LENGTH],
    }


def build_review_result(result: ReviewResult, notes: Sequence[str] = ()) -> CheckRunResult:
    report, is_failing = result.report, result.settings.is_failing
    findings = sorted(select_annotated(report.findings, is_failing), key=lambda finding: not is_failing(finding))
    unverified_rules = gate.list_unverified_rules(report, result.settings)
    if result.settings_error or gate.is_failing(report, result.settings):
        conclusion = "failure"
    else:
        conclusion = "neutral" if findings else "success"
    limit_notice = f"Only the first {_MAX_ANNOTATIONS} findings have an annotation; `docverb review` prints them all."
    paragraphs = [
        format_totals(report),
        *notes,
        gate.describe_unverified_rules(unverified_rules) if unverified_rules else "",
        limit_notice if len(findings) > _MAX_ANNOTATIONS else "",
        *render_preexisting(group_findings(report.findings).preexisting, result.revisions, _MAX_PREEXISTING_LENGTH),
        *render_coverage(report, result.revisions, _MAX_SKIPPED_BYTES),
    ]
    return CheckRunResult(
        conclusion=conclusion,
        title=format_totals(report).removesuffix(".") + (f"; {len(report.skipped)} skipped" if report.skipped else ""),
        summary="\n\n".join(filter(None, paragraphs)),
        annotations=[_build_annotation(finding, is_failing(finding)) for finding in findings[:_MAX_ANNOTATIONS]],
        usage_lines=list(format_usage(report.usage)),
    )


def build_error_result(reason: str) -> CheckRunResult:
    """Return a neutral result, so that an error in docverb blocks no merge."""
    return CheckRunResult("neutral", "Not reviewed", markdown.render_fence("text", reason[: markdown.MAX_FIX_LENGTH]))


def parse_pull_number(external_id: str) -> int | None:
    match = _EXTERNAL_ID.match(external_id)
    return int(match[1]) or None if match else None


def get_pull_number(run: Any) -> int | None:
    """Return the number in the run's external id. GitHub's own `pull_requests` field omits those from forks."""
    return parse_pull_number(run.get("external_id") or "")


def _list_own_runs(forge: GitHubForge, head: str, **parameters: object) -> list[Any]:
    response = forge.client.get_resource(f"commits/{head}/check-runs", check_name=NAME, per_page=100, **parameters)
    return [run for run in response["check_runs"] if run["app"] and f"{run['app']['slug']}[bot]" == forge.login]


def find_pull_number(forge: GitHubForge, head: str) -> int | None:
    """Return the pull request number in the newest of this App's check runs on `head` that has one."""
    runs = sorted(_list_own_runs(forge, head, filter="all"), key=lambda run: run["id"], reverse=True)
    return next(filter(None, map(get_pull_number, runs)), None)


def _sync_check_run(forge: GitHubForge, head: str, result: CheckRunResult, external_id: str) -> None:
    def build_content(start: int) -> dict[str, object]:
        batch = result.annotations[start : start + _ANNOTATION_BATCH_SIZE]
        summary = "\n\n".join([result.summary, *result.usage_lines])
        output = {"title": result.title, "summary": summary, "annotations": batch}
        return {"conclusion": result.conclusion, "output": output}

    run = next((run for run in _list_own_runs(forge, head) if run["external_id"] == external_id), None)
    # An update appends its annotations, so resume after those that GitHub has stored.
    stored_count = run["output"]["annotations_count"] if run else _ANNOTATION_BATCH_SIZE
    if run is None:
        run = forge.client.write_resource(
            "POST", "check-runs", name=NAME, head_sha=head, external_id=external_id, **build_content(0)
        )
    for start in range(stored_count, len(result.annotations), _ANNOTATION_BATCH_SIZE):
        forge.client.write_resource("PATCH", f"check-runs/{run['id']}", **build_content(start))


def publish_check_run(forge: GitHubForge, head: str, result: CheckRunResult, rerun_id: str = "") -> None:
    """Create a check run on `head`, unless one exists with the same `result` and `rerun_id`."""
    identity = {name: value for name, value in asdict(result).items() if name != "usage_lines"}
    digest = cache.compute_digest(json.dumps([identity, rerun_id]).encode())
    retry_unconfirmed_write(lambda: _sync_check_run(forge, head, result, f"docverb:1:{forge.number}:{digest}"))
