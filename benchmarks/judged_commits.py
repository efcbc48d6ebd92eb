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

HEADS = {
    "celery/kombu": "93f1a752d7d50ea26e850473edd560479a3fdfb9",
    "mitmproxy/mitmproxy": "6bcc80a87d61246ff9546e6fce2592adae9d7343",
    "litestar-org/litestar": "84b0a43c586b18d76d1991ac2868198e140c5e2f",
    "micrometer-metrics/micrometer": "66343d343849c4cbcc19bdf9164cf17711da0f33",
    "jellyfin/jellyfin": "208076efc56bcabe0168e56a6fca7d0262cf08dd",
    "restic/restic": "3f72cdf0f0fcb76d6fc75bda067f914dcd4a3f3c",
    "rustls/rustls": "2ca1df77470bf62c3ea8232de57baabf5a99e7c1",
    "nodejs/undici": "fba000271bb466e9e8d8a9d43bea4b61081b3241",
    "trpc/trpc": "a2e9af9e10191a461119ec4ce7fdfc29c20e0cb8",
    "libgit2/libgit2": "7bfeb85d0fdaa18a071cd282038a912d47759bd3",
}


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("directory", type=Path, help=DIRECTORY_HELP)
    parser.add_argument("--repositories", nargs="+", default=list(HEADS), metavar="OWNER/NAME")
    parser.add_argument("--commits", type=int, default=30, help="for each repository, along the first parents")
    parser.add_argument("--offset", type=int, default=0, help="skip this many commits")
    arguments = parser.parse_args()
    exchange, generator = BatchExchange(arguments.directory), LazyGenerator()
    judges, settings = JudgeSelector(generator, exchange), Settings(disable=frozenset(["missing-doc"]))
    token_counts, counts = [], Counter()
    for name in arguments.repositories:
        head = HEADS.get(name, "HEAD")
        git = open_commit(arguments.copies, name, head).git
        options = ("--first-parent", "--parents", f"--skip={arguments.offset}", f"-{arguments.commits}")
        for commit, parent, *_ in (
            line.split() for line in git.read_text("rev-list", *options, head).split("\n") if " " in line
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
