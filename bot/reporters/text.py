"""Format findings as compiler-style diagnostics, and summaries as plain text."""

import os
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher

from bot.reporters.sanitization import sanitize_log_line
from engine.types.chat import ChatRequest
from engine.types.finding import Finding, Fix, FunctionSummary, Report, SkippedFile, Usage

# ANSI SGR codes.
_BOLD, _RED, _GREEN, _YELLOW = 1, 31, 32, 33
_STYLE_BY_DIFF_PREFIX = {"-": _RED, "+": _GREEN}
_MAX_LINE_LENGTH = 300


def format_diff(fix: Fix) -> list[str]:
    """Return the lines of `fix`, each prefixed with a space, `-` or `+`."""
    old_lines, new_lines = fix.replaced.split("\n"), fix.text.split("\n")
    opcodes = SequenceMatcher(None, old_lines, new_lines, autojunk=False).get_opcodes()
    diff_lines = []
    for operation, old_start, old_end, new_start, new_end in opcodes:
        if operation == "equal":
            diff_lines += [f" {line}" for line in old_lines[old_start:old_end]]
        else:
            diff_lines += [f"-{line}" for line in old_lines[old_start:old_end]]
            diff_lines += [f"+{line}" for line in new_lines[new_start:new_end]]
    return diff_lines


def format_count(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def format_totals(report: Report) -> str:
    functions = f"{format_count(report.function_count, 'function')} ({report.documented_count} documented)"
    findings = format_count(len(report.findings), "finding")
    other_count = report.comment_count - report.documented_count
    others = f" and {format_count(other_count, 'other comment')}" if other_count > 0 else ""
    baselined = f"; {report.baselined_count} more in the baseline" if report.baselined_count else ""
    return f"{findings} in {functions}{others} of {format_count(report.file_count, 'file')}{baselined}."


def _format_rule_counts(findings: Sequence[Finding]) -> Iterator[str]:
    fix_counts = Counter(finding.rule for finding in findings if finding.fix)
    for rule, count in Counter(sorted(finding.rule for finding in findings)).most_common():
        yield f"{count:>{len(str(len(findings)))}} {rule} ({fix_counts[rule]} with a fix)"


def _format_line(line: str, style: int | None) -> str:
    """Sanitize `line`, and apply `style` if stdout is a terminal and NO_COLOR is unset."""
    line = sanitize_log_line(line)
    if style and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        return f"\x1b[{style}m{line}\x1b[0m"
    return line


def _format_finding(finding: Finding) -> Iterator[str]:
    start, end = (len(finding.excerpt[:column].expandtabs(4)) for column in finding.columns)
    gutter = " " * len(str(finding.line))
    symbol = f" in {finding.function}" if finding.function else ""
    yield _format_line(f"{finding.path}:{finding.line}: {finding.rule}{symbol}", _BOLD)
    yield sanitize_log_line(f"  {finding.line} | {finding.excerpt.expandtabs(4)[:_MAX_LINE_LENGTH]}")
    yield _format_line(f"  {gutter} | {(' ' * start + '^' * (end - start))[:_MAX_LINE_LENGTH]}", _YELLOW)
    yield sanitize_log_line(f"  {finding.message}")
    if finding.fix:
        for line in format_diff(finding.fix):
            prefix, content = line[0], line[1:].expandtabs(4)
            yield _format_line(f"  {prefix} {content}".rstrip(), _STYLE_BY_DIFF_PREFIX.get(prefix))
    yield ""


def format_skipped_files(skipped: Sequence[SkippedFile]) -> list[str]:
    locations = (f"{entry.path}:{entry.lines[0]}-{entry.lines[1]}" if entry.lines else entry.path for entry in skipped)
    return [
        sanitize_log_line(f"Skipped {location}: {entry.reason}")
        for location, entry in zip(locations, skipped, strict=True)
    ]


def format_estimate(requests: Collection[ChatRequest]) -> str:
    token_count = sum(request.estimated_tokens for request in requests)
    return f"{format_count(len(requests), 'request')}, about {token_count:,} input tokens"


def format_usage(usage: Usage) -> Iterator[str]:
    if usage == Usage():
        return
    passages = f"{usage.judged_passages + usage.unjudged_passages:,} passages"
    requests = f"{format_count(usage.requests, 'request')} ({usage.cached_requests} cached)"
    tokens = f"{usage.input_tokens:,} input and {usage.output_tokens:,} output tokens"
    yield f"The model judged {usage.judged_passages:,} of {passages}: {requests}, {tokens}."


def format_coverage(report: Report) -> Iterator[str]:
    """Yield what the run left unread, and what the model read."""
    yield from format_skipped_files(report.skipped)
    if report.related:
        yield "Not checked, and related to the change:"
    for passage in report.related:
        yield sanitize_log_line(f"  {passage.path}:{passage.line} ({passage.symbol})")
    yield from format_usage(report.usage)


def format_report(report: Report) -> Iterator[str]:
    for finding in report.findings:
        yield from _format_finding(finding)
    yield from format_coverage(report)
    if len(report.findings) > 1:
        yield from _format_rule_counts(report.findings)
    yield format_totals(report)


def format_summaries(summaries: Sequence[FunctionSummary]) -> Iterator[str]:
    for summary in summaries:
        yield _format_line(f"{summary.path}:{summary.line}: {summary.function}", _BOLD)
        yield sanitize_log_line(f"  {summary.summary}")
        yield f"  {summary.category}, {summary.action_word}; {summary.summarizer}, confidence {summary.confidence:.2f}"
