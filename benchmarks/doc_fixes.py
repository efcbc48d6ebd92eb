"""Count the documentation errors that maintainers later fixed and that `check` finds in the parent commit."""

import json
from collections import Counter
from contextlib import closing

from benchmarks.commit_check import check_commit
from benchmarks.common import create_parser, format_share, open_commit
from bot.git.snapshot import Commit
from engine.types.finding import Finding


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


def main() -> None:
    arguments = create_parser(__doc__, data=True).parse_args()
    rows = [json.loads(line) for line in (arguments.data / "doc-fixes.jsonl").read_text().splitlines()]
    counts_by_rule: Counter[str] = Counter()
    for row in rows:
        with closing(open_commit(arguments.copies, row["repo"], row["commit"])) as commit:
            if finding := find_fixed_finding(commit, row):
                counts_by_rule[finding.rule] += 1
    print(f"Found {format_share(counts_by_rule.total(), len(rows))}: {dict(counts_by_rule.most_common())}")


if __name__ == "__main__":
    main()
