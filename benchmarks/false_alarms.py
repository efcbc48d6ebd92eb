"""Run `check` on mature repositories that nothing was trained or tuned on, and list the findings to be read."""

from collections import Counter
from contextlib import closing

from benchmarks.commit_check import check_commit
from benchmarks.common import UNSEEN_COMMITS, create_parser, list_test_repositories, open_commit
from engine.parsing.file_classification import is_production_path
from engine.parsing.files import is_reviewed_path


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--repositories", nargs="+", metavar="OWNER/NAME", help="default: the unseen repositories")
    arguments = parser.parse_args()
    commits = {entry.repository: entry.commit for entry in list_test_repositories()} | UNSEEN_COMMITS
    counts_by_rule: Counter[str] = Counter()
    comment_count = 0
    for repository in arguments.repositories or UNSEEN_COMMITS:
        with closing(open_commit(arguments.copies, repository, commits.get(repository, "HEAD"))) as commit:
            paths = [path for path in commit.paths if is_reviewed_path(path) and is_production_path(path)]
            for report in check_commit(commit, paths):
                comment_count += report.comment_count
                for finding in report.findings:
                    counts_by_rule[finding.rule] += 1
                    location = f"{repository}:{finding.path}:{finding.line}"
                    fields = (
                        location,
                        finding.excerpt.strip(),
                        finding.message,
                        repr(finding.fix.text) if finding.fix else "",
                    )
                    print(f"{finding.rule}/{finding.check}", *fields, sep="\t", flush=True)
    print(f"{comment_count} comments and page blocks")
    for rule, count in sorted(counts_by_rule.items()):
        print(f"{rule}: {count} flagged, {1000 * count / comment_count:.2f} per 1,000")


if __name__ == "__main__":
    main()
