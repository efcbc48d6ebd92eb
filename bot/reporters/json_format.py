"""Serialize findings and summaries as JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from engine.types.finding import Finding, Fix, FunctionSummary, Report, SkippedFile
from engine.types.source import replace_invalid_utf8


def _serialize_fix(fix: Fix | None) -> dict[str, Any] | None:
    if fix is None or not fix.is_utf8:
        return None
    return {"start_line": fix.start_line, "end_line": fix.end_line, "text": fix.text}


def _serialize_finding(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "check": finding.check,
        "source": finding.source,
        "path": finding.path,
        "line": finding.line,
        "function": replace_invalid_utf8(finding.function),
        "kind": finding.kind,
        "introduced": finding.introduced,
        "message": finding.message,
        "fix": _serialize_fix(finding.fix),
    }


def _serialize_skipped(skipped: SkippedFile) -> dict[str, Any]:
    lines = {"start_line": skipped.lines[0], "end_line": skipped.lines[1]} if skipped.lines else {}
    return {"path": skipped.path, "reason": skipped.reason, **lines}


def serialize_report(report: Report) -> dict[str, Any]:
    return {
        "findings": [_serialize_finding(finding) for finding in report.findings],
        "checked": {
            "files": report.file_count,
            "functions": report.function_count,
            "documented": report.documented_count,
            "comments": report.comment_count,
        },
        "baselined": report.baselined_count,
        "skipped": list(map(_serialize_skipped, report.skipped)),
        "related": [asdict(passage) | {"symbol": replace_invalid_utf8(passage.symbol)} for passage in report.related],
        "notes": list(map(replace_invalid_utf8, report.notes)),
        "usage": asdict(report.usage),
    }


def serialize_summaries(summaries: Sequence[FunctionSummary], skipped: Sequence[SkippedFile]) -> dict[str, Any]:
    return {"functions": list(map(asdict, summaries)), "skipped": list(map(_serialize_skipped, skipped))}


def format_json(value: object) -> str:
    # The Actions runner interprets `##[` as a workflow command at any position in a line.
    return json.dumps(value, indent=2).replace("##[", "##\\u005b")
