"""Fetch a pull request's commits, and review the change."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from bot import cache
from bot.baseline import Baseline, remove_known_findings
from bot.forges.protocol import Forge, PullRequest, RemoteRepository
from bot.git import remote
from bot.git.renames import RenameHistory
from bot.git.snapshot import Commit
from bot.models.selection import JudgeSelector
from bot.review import markdown
from bot.review.change_settings import select_baseline, select_settings
from bot.review.coverage import ReviewCoverage, compute_coverage
from bot.review.markdown import Revisions
from bot.review.quotes import count_quotes, read_text
from bot.review.service import review_revisions
from bot.settings import Settings
from engine.generation.protocol import Generator
from engine.types.finding import Report

_MAX_SETTINGS_ERROR_LENGTH = 1000


@dataclass(frozen=True)
class ReviewResult:
    report: Report
    settings: Settings
    revisions: Revisions
    coverage: ReviewCoverage | None = None
    # If the change makes the settings file invalid: a Markdown paragraph that says so, also in `report.notes`.
    settings_error: str | None = None


@dataclass(frozen=True)
class Change:
    old: Commit
    new: Commit
    settings: Settings
    index_directory: Path
    revisions: Revisions
    # Why the settings file at `new` is not valid, if the change made it so.
    settings_error: str | None = None
    baseline: Baseline = field(default_factory=Baseline)

    def read_patch(self, old_path: str, new_path: str) -> str:
        """Return one file's unified diff. `old_path` is absent from the merge base if the change adds the file."""
        if not self.old.contains(old_path):
            lines = read_text(self.new, new_path).split("\n")
            return "\n+".join([f"@@ -0,0 +1,{len(lines)} @@", *lines])
        options = ("--no-ext-diff", "--no-textconv", "--no-color", "--unified=3", "--diff-algorithm=myers")
        blobs = (f"{self.old.revision}:{old_path}", f"{self.new.revision}:{new_path}")
        return self.new.git.read_text("diff", *options, *blobs, "--")


@contextmanager
def fetch_change(
    repository: RemoteRepository, base: str, start: str, head: str, cache_directory: Path | None = None
) -> Iterator[Change]:
    """Yield the change from `start` to `head`, with the settings at `base`, which the change cannot alter.

    `cache_directory` stores the commits and the index between calls. The caller must have exclusive use of it.
    """
    git_directory = cache_directory / "git" if cache_directory else None
    # Windows cannot remove a temporary repository while a `git cat-file` process runs in it, so those close first.
    with (
        remote.fetch_commits(
            repository.clone_url, repository.credentials, base, start, head, cache_directory=git_directory
        ) as git,
        closing(Commit(git, base)) as base_commit,
        closing(Commit(git, start)) as old,
        closing(Commit(git, head)) as new,
    ):
        selected_settings, settings_error = select_settings(base_commit, old, new)
        baseline, baseline_error = select_baseline(base_commit, old, new, selected_settings.baseline)
        settings_error = settings_error or baseline_error
        yield Change(
            old=old,
            new=new,
            settings=selected_settings,
            index_directory=cache_directory or cache.get_repository_cache_directory(repository.web_url),
            revisions=Revisions(repository.web_url, start, head, repository.dialect),
            settings_error=settings_error,
            baseline=baseline,
        )


def fetch_pull_request(
    forge: Forge, pull_request: PullRequest, cache_directory: Path | None = None
) -> AbstractContextManager[Change]:
    """Return a context manager for the change from the merge base of `pull_request` to its head."""
    repository, base, head = pull_request.repository, pull_request.base_sha, pull_request.head_sha
    merge_base = forge.find_merge_base(base, head)
    if merge_base is None:
        merge_base = remote.fetch_merge_base(repository.clone_url, repository.credentials, base, head)
    return fetch_change(repository, base, merge_base, head, cache_directory)


def review_change(
    change: Change,
    generator: Generator,
    judges: JudgeSelector,
    fail_on: frozenset[str] = frozenset(),
) -> ReviewResult:
    """Post the result while `change` is open. Raises InputError if `fail_on` needs a judge, and there is none."""
    settings = judges.adapt_gate(change.settings, fail_on)
    report = review_revisions(change.old, change.new, settings, change.index_directory, generator, judges)
    report = remove_known_findings(report, change.baseline, RenameHistory(change.old, change.new))
    findings = tuple(replace(finding, quotes=count_quotes(finding, change.new)) for finding in report.findings)
    report = replace(report, findings=findings)
    settings_error = None
    if change.settings_error:
        cause = markdown.format_code_spans(change.settings_error[:_MAX_SETTINGS_ERROR_LENGTH])
        settings_error = f"This change makes the settings invalid, which stops every review once it is merged: {cause}"
        report = replace(report, notes=(settings_error, *report.notes))
    coverage = compute_coverage(report, change.old, change.new)
    return ReviewResult(report, settings, change.revisions, coverage, settings_error)
