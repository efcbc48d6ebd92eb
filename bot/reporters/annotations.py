"""Findings as workflow commands, which GitHub shows as annotations."""

from collections.abc import Iterator

from bot.reporters.sanitization import sanitize_log_line
from bot.reporters.text import format_coverage, format_diff, format_totals
from engine.rules.registry import RULES_BY_NAME
from engine.types.finding import Report


def _escape_data(text: str) -> str:
    return "%0A".join(sanitize_log_line(line.replace("%", "%25").replace("\r", "%0D")) for line in text.split("\n"))


def _escape_property(value: str) -> str:
    return _escape_data(value).replace(":", "%3A").replace(",", "%2C")


def format_workflow_command(name: str, message: str, **properties: object) -> str:
    property_list = ",".join(f"{key}={_escape_property(str(value))}" for key, value in properties.items())
    header = f"{name} {property_list}" if properties else name
    return f"::{header}::{_escape_data(message)}"


def format_report(report: Report) -> Iterator[str]:
    # GitHub shows only the first ten annotations of each level, so the most confident findings go first.
    for finding in sorted(report.findings, key=lambda finding: -finding.confidence):
        level = RULES_BY_NAME[finding.rule].severity
        diff_lines = format_diff(finding.fix) if finding.fix else []
        message = "\n".join([finding.message, *diff_lines])
        yield format_workflow_command(
            level, message, file=finding.path, line=finding.line, title=f"docverb {finding.rule}"
        )
    yield from format_coverage(report)
    yield format_totals(report)
