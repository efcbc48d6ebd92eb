"""Findings as a GitLab Code Quality report."""

import hashlib
from collections import Counter

from bot.reporters import json_format
from bot.review import markers
from engine.rules.registry import RULES_BY_NAME
from engine.types.finding import Report
from engine.types.source import replace_invalid_utf8

_SEVERITIES = {"warning": "minor", "notice": "info"}


def format_report(report: Report) -> str:
    issues = []
    occurrences: Counter[tuple[str, str]] = Counter()
    for finding in report.findings:
        # GitLab shows each fingerprint once, and compares them between pipelines, so they exclude line numbers.
        identity = (finding.path, markers.get_finding_key(finding))
        occurrences[identity] += 1
        issues.append(
            {
                "description": finding.message,
                "check_name": finding.rule,
                "fingerprint": hashlib.sha256(ascii((*identity, occurrences[identity])).encode()).hexdigest()[:32],
                "severity": _SEVERITIES[RULES_BY_NAME[finding.rule].severity],
                "location": {"path": replace_invalid_utf8(finding.path), "lines": {"begin": finding.line}},
            }
        )
    return json_format.format_json(issues)
