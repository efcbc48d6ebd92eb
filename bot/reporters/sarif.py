"""Findings in SARIF 2.1.0, for code scanning."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from bot import VERSION, settings
from bot.reporters import json_format
from bot.review import markers
from engine.rules.registry import RULES_BY_NAME
from engine.types.finding import Finding, Report, SkippedFile

_SCHEMA_URL = "https://json.schemastore.org/sarif-2.1.0.json"


def _build_file_location(path: str) -> dict[str, Any]:
    return {"artifactLocation": {"uri": quote(os.fsencode(path))}}


def _compute_line_hashes(findings: Iterable[Finding]) -> Iterator[str]:
    """Yield `HASH:OCCURRENCE` for each finding. The value is independent of line numbers and indentation."""
    occurrences: Counter[tuple[str, str]] = Counter()
    for finding in findings:
        identity = ascii((markers.get_finding_key(finding), finding.excerpt.strip()))
        line_hash = hashlib.sha256(identity.encode()).hexdigest()[:16]
        occurrences[finding.path, line_hash] += 1
        yield f"{line_hash}:{occurrences[finding.path, line_hash]}"


def _serialize_rule(name: str, description: str) -> dict[str, Any]:
    help_text = (
        f"Run docverb with --fix to apply the suggested fix, or add {name} to `disable` in {settings.SETTINGS_PATH}."
    )
    return {
        "id": name,
        "shortDescription": {"text": description},
        "fullDescription": {"text": description},
        "help": {"text": f"{description}\n\n{help_text}"},
    }


def _format_message(text: str) -> dict[str, str]:
    # SARIF reads square brackets as links and braces as placeholders.
    return {"text": text.translate({ord("["): "\\[", ord("]"): "\\]", ord("{"): "{{", ord("}"): "}}"})}


def _serialize_finding(finding: Finding, line_hash: str) -> dict[str, Any]:
    start, end = finding.columns
    region = {"startLine": finding.line, "startColumn": start + 1, "endLine": finding.line, "endColumn": end + 1}
    result: dict[str, Any] = {
        "ruleId": finding.rule,
        "level": "note" if RULES_BY_NAME[finding.rule].severity == "notice" else "warning",
        "message": _format_message(finding.message),
        "locations": [{"physicalLocation": _build_file_location(finding.path) | {"region": region}}],
        "partialFingerprints": {"docverb/v1": markers.get_finding_key(finding), "primaryLocationLineHash": line_hash},
    }
    if (fix := finding.fix) and fix.is_utf8:
        deleted_region = {"startLine": fix.start_line, "endLine": fix.end_line}
        replacement = {"deletedRegion": deleted_region, "insertedContent": {"text": fix.text}}
        result["fixes"] = [{"artifactChanges": [_build_file_location(finding.path) | {"replacements": [replacement]}]}]
    return result


def _serialize_skipped(skipped: SkippedFile) -> dict[str, Any]:
    region = {"region": {"startLine": skipped.lines[0], "endLine": skipped.lines[1]}} if skipped.lines else {}
    location = {"physicalLocation": _build_file_location(skipped.path) | region}
    return {"message": {"text": f"Skipped: {skipped.reason}"}, "locations": [location]}


def format_report(report: Report) -> str:
    rules = [_serialize_rule(rule.name, rule.description) for rule in RULES_BY_NAME.values()]
    notifications = [
        *map(_serialize_skipped, report.skipped),
        *({"message": _format_message(note)} for note in report.notes),
    ]
    run = {
        "tool": {"driver": {"name": "docverb", "version": VERSION, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": list(map(_serialize_finding, report.findings, _compute_line_hashes(report.findings))),
    }
    return json_format.format_json({"$schema": _SCHEMA_URL, "version": "2.1.0", "runs": [run]})
