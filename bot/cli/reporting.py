"""Report handling for `review` and `check`: print it, apply its fixes, and determine the exit status."""

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bot import gate
from bot.cli.targets import find_repository_root, format_path
from bot.fixing.apply import apply_fixes, compute_fixed_files
from bot.fixing.patch import format_patch
from bot.progress import log_message
from bot.reporters import annotations, code_quality, json_format, sarif, text
from bot.reporters.sanitization import sanitize_log_line
from bot.reporters.skipped import collapse_directories
from bot.settings import Settings
from bot.workspace import RunResult
from engine.types.finding import Report


def _get_path_base(root: Path, output_format: str) -> Path:
    """Return the directory that output paths are relative to. A forge resolves them from the repository root."""
    if output_format not in ("github", "sarif", "gitlab"):
        return Path.cwd()
    current_root = find_repository_root(Path.cwd())
    if current_root and root.is_relative_to(current_root):
        return current_root
    return find_repository_root(root) or Path.cwd()


def prepare_report(result: RunResult, output_format: str) -> Report:
    """Collapse large skipped directories, and convert the paths into those of `output_format`."""
    root, report = result.root, result.report
    base = _get_path_base(root, output_format)
    skipped = collapse_directories(report.skipped)
    return replace(
        report,
        findings=tuple(replace(finding, path=format_path(root, finding.path, base)) for finding in report.findings),
        skipped=tuple(replace(entry, path=format_path(root, entry.path, base)) for entry in skipped),
        related=tuple(replace(passage, path=format_path(root, passage.path, base)) for passage in report.related),
    )


def _apply_report_fixes(root: Path, report: Report) -> None:
    fixable = [finding for finding in report.findings if finding.fix]
    if not fixable:
        return
    applied_count, skipped = apply_fixes(root, fixable)
    for entry in skipped:
        log_message(sanitize_log_line(f"Not fixed: {format_path(root, entry.path)}: {entry.reason}"))
    skipped_paths = {entry.path for entry in skipped}
    has_unapplied_fixes = applied_count < sum(finding.path not in skipped_paths for finding in fixable)
    summary = f"Fixed {applied_count} of {text.format_count(len(report.findings), 'finding')}."
    log_message(f"{summary} Run again for the rest." if has_unapplied_fixes else summary)


def evaluate_gate(report: Report, settings: Settings, fail_on: frozenset[str]) -> bool:
    """Return whether the run fails. If an incomplete rule is a cause, log it."""
    if unverified_rules := gate.list_unverified_rules(report, settings, fail_on):
        log_message(gate.describe_unverified_rules(unverified_rules))
    return gate.is_failing(report, settings, fail_on)


def _write_patch(patch: bytes) -> None:
    """Write exact bytes to a file or a pipe. A terminal, or a workflow's log, must not interpret the files' text."""
    if sys.stdout.isatty():
        print(*map(sanitize_log_line, patch.decode(errors="replace").expandtabs(4).splitlines()), sep="\n")
        return
    if patch and os.environ.get("GITHUB_ACTIONS"):
        token = os.urandom(16).hex().encode()
        patch = b"::stop-commands::%s\n%s::%s::\n" % (token, patch, token)
    sys.stdout.flush()
    sys.stdout.buffer.write(patch)


def _print_patch(root: Path, report: Report) -> None:
    fixed_files, skipped = compute_fixed_files(root, report.findings)
    # In a subdirectory, `git apply` needs paths relative to it, and a patch cannot name a parent directory.
    is_below = all((root / file.path).is_relative_to(Path.cwd()) for file in fixed_files)
    base = Path.cwd() if is_below else root
    patches = (format_patch(format_path(root, file.path, base), file) for file in fixed_files)
    _write_patch(b"".join(patches))
    skipped_lines = text.format_skipped_files([*collapse_directories(report.skipped), *skipped])
    for line in (*report.notes, *skipped_lines, *text.format_usage(report.usage)):
        log_message(line)
    if not is_below:
        command = shlex.join(["git", "-C", os.path.relpath(root), "apply"])
        log_message(sanitize_log_line(f"The patch's paths are relative to the repository root; use `{command}`."))
    fix_count = sum(file.fix_count for file in fixed_files)
    log_message(f"The patch fixes {fix_count} of {text.format_count(len(report.findings), 'finding')}.")


def deliver_results(results: Sequence[RunResult], arguments: Namespace) -> None:
    """Print the reports of working trees, and apply `--diff` or `--fix`."""
    if arguments.diff:
        for result in results:
            _print_patch(result.root, result.report)
        return
    print_report(Report.merge([prepare_report(result, arguments.format) for result in results]), arguments.format)
    if arguments.fix:
        for result in results:
            _apply_report_fixes(result.root, result.report)


def print_report(report: Report, output_format: str) -> None:
    for note in report.notes:
        log_message(note)
    if output_format == "json":
        print(json_format.format_json(json_format.serialize_report(report)))
    elif output_format == "sarif":
        print(sarif.format_report(report))
    elif output_format == "gitlab":
        print(code_quality.format_report(report))
    elif output_format == "github":
        print(*annotations.format_report(report), sep="\n")
    else:
        print(*text.format_report(report), sep="\n")
