"""Count the documentation errors that maintainers later fixed and that `check` finds in the parent commit."""

import json
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks.batch_exchange import DIRECTORY_HELP, BatchExchange, print_finding
from benchmarks.commit_check import check_commit, create_index
from benchmarks.common import create_parser, format_share, open_commit
from bot.git.snapshot import Commit
from engine import api
from engine.classifiers.model_store import ModelStore
from engine.judging.audit import build_audit_requests
from engine.judging.self_test import build_self_test
from engine.parsing.files import parse_files
from engine.types.chat import Judge, estimate_tokens
from engine.types.finding import Finding
from engine.types.source import decode


def _list_findings(commit: Commit, path: str) -> list[Finding]:
    return [finding for report in check_commit(commit, [path]) for finding in report.findings]


def _count_keys(findings: list[Finding]) -> Counter[tuple[str, str, str]]:
    return Counter((finding.rule, finding.function, finding.fingerprint_key) for finding in findings)


def find_fixed_finding(fixed: Commit, row: dict) -> Finding | None:
    """Return a finding that lies in the lines of `row` in the parent of `fixed`, and that `fixed` removes."""
    with closing(Commit(fixed.git, f"{fixed.revision}^")) as parent:
        findings = _list_findings(parent, row["path"])
    in_range = [finding for finding in findings if row["line_start"] <= finding.line <= row["line_end"]]
    removed_keys = _count_keys(findings) - _count_keys(_list_findings(fixed, row["path"])) if in_range else Counter()
    return next((finding for finding in in_range if _count_keys([finding]) & removed_keys), None)


def _audit_row(parent: Commit, row: dict, exchange: BatchExchange, *, is_filtered: bool) -> tuple[Finding, ...]:
    index, source = create_index(parent), parent.read(row["path"])
    if is_filtered:
        exchange.omitted_digests = {
            request.chat.digest
            for request in build_audit_requests(parse_files([source])[0], index, lambda _: frozenset())
            if not any(p.line <= row["line_end"] and row["line_start"] <= p.end_line for p in request.passages)
        }
    return api.check_files([source], ModelStore(), frozenset(), index, Judge(exchange, 0)).findings


def audit_rows(rows: list[dict], copies: Path, exchange: BatchExchange, *, is_filtered: bool) -> None:
    """Print each finding as a JSON line. A reader must confirm that one in the row's lines is the row's error."""
    found_count = source_token_count = self_test_token_count = 0
    for number, row in enumerate(rows, 1):
        with closing(open_commit(copies, row["repo"], row["commit"])) as fixed:
            parent = Commit(fixed.git, fixed.git.resolve_commit(f"{fixed.revision}^"))
        with closing(parent):
            token_count = exchange.token_count
            findings = _audit_row(parent, row, exchange, is_filtered=is_filtered)
            self_test_token_count += build_self_test().chat.estimated_tokens * (exchange.token_count > token_count)
            source_token_count += estimate_tokens(decode(parent.read(row["path"]).data))
            in_range = [finding for finding in findings if row["line_start"] <= finding.line <= row["line_end"]]
            found_count += bool(in_range)
            for finding in findings:
                expected = {"wrong": row["wrong"], "right": row["right"]} if finding in in_range else None
                print_finding(finding, row["repo"], parent, row=number, expected=expected)
    exchange.write_requests()
    # An audit of many files sends the self-test once.
    ratio = (exchange.token_count - self_test_token_count) / source_token_count
    print(f"Found {format_share(found_count, len(rows))}; {ratio:.2f} input tokens per source token", file=sys.stderr)


def main() -> None:
    parser = create_parser(__doc__, data=True)
    parser.add_argument("--audit", type=Path, metavar="DIRECTORY", help=f"also judge; DIRECTORY {DIRECTORY_HELP}")
    parser.add_argument("--overlapping", action="store_true", help="keep only the requests that show a row's lines")
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in (arguments.data / "doc-fixes.jsonl").read_text().splitlines()]
    if arguments.audit:
        return audit_rows(rows, arguments.copies, BatchExchange(arguments.audit), is_filtered=arguments.overlapping)
    counts_by_rule: Counter[str] = Counter()
    for row in rows:
        with closing(open_commit(arguments.copies, row["repo"], row["commit"])) as commit:
            if finding := find_fixed_finding(commit, row):
                counts_by_rule[finding.rule] += 1
    print(f"Found {format_share(counts_by_rule.total(), len(rows))}: {dict(counts_by_rule.most_common())}")


if __name__ == "__main__":
    main()
