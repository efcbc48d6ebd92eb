"""Review merged commits with a judge that answers through Batch files.

The first run writes the requests. A run with replies prints the model's findings as JSON lines.
"""

import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.batch_exchange import DIRECTORY_HELP, BatchExchange, print_finding
from benchmarks.common import create_parser, open_commit
from bot.cache import get_repository_cache_directory
from bot.git.snapshot import Commit
from bot.model_loading.lazy_generator import LazyGenerator
from bot.models.selection import JudgeSelector
from bot.review.service import review_revisions
from bot.settings import Settings


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("directory", type=Path, help=DIRECTORY_HELP)
    parser.add_argument("--repositories", nargs="+", required=True, metavar="OWNER/NAME")
    parser.add_argument("--commits", type=int, default=25, help="for each repository, along the first parents of HEAD")
    parser.add_argument("--offset", type=int, default=0, help="skip this many commits")
    arguments = parser.parse_args()
    exchange, generator = BatchExchange(arguments.directory), LazyGenerator()
    judges, settings = JudgeSelector(generator, exchange), Settings(disable=frozenset(["missing-doc"]))
    token_counts, counts = [], Counter()
    for name in arguments.repositories:
        git = open_commit(arguments.copies, name, "HEAD").git
        options = ("--first-parent", "--parents", f"--skip={arguments.offset}", f"-{arguments.commits}")
        for commit, parent, *_ in (
            line.split() for line in git.read_text("rev-list", *options, "HEAD").split("\n") if " " in line
        ):
            exchange.token_count = 0
            cache_directory = get_repository_cache_directory(name)
            report = review_revisions(
                Commit(git, parent), Commit(git, commit), settings, cache_directory, generator, judges
            )
            token_counts.append(exchange.token_count)
            findings = [finding for finding in report.findings if finding.source == "model"]
            with closing(Commit(git, commit)) as snapshot:
                for finding in findings:
                    print_finding(finding, name, snapshot)
            counts["findings"] += len(findings)
            counts["commits with a finding"] += bool(findings)
            counts["commits with unjudged passages"] += bool(report.usage.unjudged_passages)
    exchange.write_requests()
    sent_counts = list(filter(None, token_counts))
    print(
        f"{len(token_counts)} commits; median input tokens: {median(token_counts):,.0f}, and "
        f"{median(sent_counts or [0]):,.0f} for the {len(sent_counts)} with a request; {dict(counts)}",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main()
