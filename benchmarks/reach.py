"""Replay commits that renamed something or changed a default, with the updates of its mentions undone.

A commit is caught if a finding is on an undone line away from the declaration. With --as-merged, the commits are
reviewed unmodified, and the findings of `stale-name` and `stale-value` are listed to be read.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks.common import LIST, create_parser, format_share
from benchmarks.reach_mining import mine_cases
from bot import cache
from bot.git.client import Git
from bot.git.snapshot import Commit
from bot.model_loading.lazy_generator import LazyGenerator
from bot.review.service import review_revisions
from bot.settings import Settings
from engine.fixes import apply_fixes
from engine.training.corpus import read_repository_list
from engine.types.finding import Finding, Fix
from engine.types.source import Source

_RULES = ("stale-name", "stale-value")


class RevertedCommit(Commit):
    """A commit in which each line of `mentions` has its previous text."""

    def __init__(self, git: Git, revision: str, mentions: Sequence[dict]) -> None:
        super().__init__(git, revision)
        self._reversions = defaultdict(list)
        for mention in mentions:
            line = mention["line"]
            self._reversions[mention["path"]].append(Fix(line, line, mention["old_text"], mention["new_text"]))

    def read(self, path: str) -> Source:
        source = super().read(path)
        return apply_fixes(source, self._reversions[path]) if path in self._reversions else source

    def get_blob_ids(self, paths: Sequence[str]) -> dict[str, str]:
        return super().get_blob_ids([path for path in paths if path not in self._reversions])


def _review_commit(repository: str, commit: Commit) -> Sequence[Finding]:
    parent = Commit(commit.git, f"{commit.revision}^")
    directory = cache.get_repository_cache_directory(repository)
    settings = Settings(disable=frozenset(["missing-doc", "wrong-claim"]))
    return review_revisions(parent, commit, settings, directory, LazyGenerator()).findings


def _print_finding(label: str, repository: str, revision: str, finding: Finding) -> None:
    location = f"{repository}@{revision[:9]}:{finding.path}:{finding.line}"
    print(label, location, finding.excerpt.strip(), finding.message, "fix" if finding.fix else "no fix", sep="\t")


def _is_written_as_code(mention: dict) -> bool:
    """Return False for a mention that is a plain word without markup, which may be English and not a name."""
    old = re.escape(mention["substitution"].split()[0])
    is_compound = re.search(r"_|.[A-Z]", old)
    is_marked = re.search(rf"(?:[`#>\[]|\w\.|::|--|[@\\]\w+ ){old}\b|\b{old}\(", mention["old_text"])
    return mention["kind"] == "value" or bool(is_compound or is_marked)


def _replay_case(repository: str, git: Git, case: dict) -> Counter:
    """Review `case`, print its missed mentions and its other findings, and return its counts."""
    findings = _review_commit(repository, RevertedCommit(git, case["commit"], case["mentions"]))
    counts = Counter()
    for mention in (mention for mention in case["mentions"] if mention["is_elsewhere"]):
        path, line = mention["path"], mention["line"]
        file_findings = [finding for finding in findings if finding.path == path]
        fixes = [f.fix for f in file_findings if f.fix and f.fix.start_line <= line <= f.fix.end_line]
        is_caught = bool(fixes) or any(finding.line == line for finding in file_findings)
        is_fixed = any(fix.text.split("\n")[line - fix.start_line :][:1] == [mention["new_text"]] for fix in fixes)
        counts.update(mentions=1, mentions_caught=int(is_caught), mentions_fixed=int(is_fixed))
        counts["mentions_with_fix"] += bool(fixes)
        if _is_written_as_code(mention):
            counts["code_commits"] = 1
            counts["code_commits_caught"] |= int(is_caught)
        if not is_caught or (fixes and not is_fixed):
            location = f"{repository}@{case['commit'][:9]}:{path}:{line}"
            details = mention["substitution"], mention["old_text"].strip(), mention["declaration"]
            print("other fix" if is_caught else "missed", location, *details, sep="\t")
    undone_lines = {(mention["path"], mention["line"]) for mention in case["mentions"]}
    for finding in findings:
        if finding.rule in _RULES and (finding.path, finding.line) not in undone_lines:
            _print_finding("additional", repository, case["commit"], finding)
    kind = "name" if any(m["kind"] == "name" and m["is_elsewhere"] for m in case["mentions"]) else "value"
    is_caught = counts["mentions_caught"] > 0
    counts.update({"commits": 1, "commits_caught": int(is_caught), kind: 1, f"{kind}_caught": int(is_caught)})
    counts["commits_fixed"] += counts["mentions_fixed"] == counts["mentions"]
    print("caught commit" if is_caught else "missed commit", f"{repository}@{case['commit'][:9]}", sep="\t")
    return counts


def _load_cases(path: Path, git: Git, head: str, commit_count: int) -> list[dict]:
    """Return the cases cached at `path`, mining them first if it does not exist."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(list(mine_cases(git, head, commit_count))))
    return json.loads(path.read_text())


def _review_history(repository: str, git: Git, head: str, commit_count: int) -> None:
    for revision in git.read_text("rev-list", "--no-merges", "--min-parents=1", f"-{commit_count}", head).split():
        for finding in _review_commit(repository, Commit(git, revision)):
            if finding.rule in _RULES:
                _print_finding(finding.rule, repository, revision, finding)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--split", choices=("train", "validation", "test"), default="test")
    parser.add_argument("--repositories", nargs="+", help="restricts the split to these")
    parser.add_argument("--cases", type=Path, default=Path(".cache/reach"), help="caches the mined commits")
    parser.add_argument("--commits", type=int, default=5000, help="searched in each repository")
    parser.add_argument("--max-cases", type=int, default=50, help="replayed in each repository")
    parser.add_argument("--as-merged", action="store_true", help="reviews the last --commits commits unmodified")
    arguments = parser.parse_args()
    counts = Counter()
    for entry in read_repository_list(LIST):
        name = entry.repository
        if entry.split != arguments.split or name not in (arguments.repositories or [name]):
            continue
        git = Git(arguments.copies / name)
        if arguments.as_merged:
            _review_history(name, git, entry.commit, arguments.commits)
            continue
        cases = _load_cases(arguments.cases / f"{name}-{arguments.commits}.json", git, entry.commit, arguments.commits)
        for case in cases[: arguments.max_cases]:
            counts.update(_replay_case(name, git, case))
    for label, part, whole in (
        ("Commits caught", "commits_caught", "commits"),
        ("Commits caught, of those with a mention written as code", "code_commits_caught", "code_commits"),
        ("Renames caught", "name_caught", "name"),
        ("Changed defaults caught", "value_caught", "value"),
        ("Commits fixed exactly", "commits_fixed", "commits"),
        ("Lines caught", "mentions_caught", "mentions"),
        ("Lines fixed exactly", "mentions_fixed", "mentions"),
        ("Fixes equal to the maintainer's", "mentions_fixed", "mentions_with_fix"),
    ):
        if counts[whole]:
            print(f"{label}: {format_share(counts[part], counts[whole])}")


if __name__ == "__main__":
    main()
