"""A working tree with its settings, baseline and index. Each local interface is an adapter over it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from bot import cache, gate
from bot.baseline import Baseline, remove_known_findings
from bot.baseline_file import BaselineFile, find_baseline_file
from bot.baseline_update import CheckedScope, update_baseline
from bot.git.client import Git
from bot.git.index_cache import IndexedRepository
from bot.git.merge_base import BASE_HINT, find_merge_base
from bot.git.renames import RenameHistory
from bot.git.snapshot import Commit, WorkingTree, open_directory
from bot.model_loading.lazy_generator import LazyGenerator
from bot.models.selection import NO_JUDGE_ADVICE, JudgeSelector
from bot.path_selection import PathSelection
from bot.progress import log_message, track_progress
from bot.reporters.sanitization import sanitize_log_line
from bot.review.checking import audit_files, check_files
from bot.review.local_settings import resolve_settings
from bot.review.service import list_changed_paths, prefetch_blobs, review_revisions
from bot.settings import Settings, read_settings
from engine.errors import InputError
from engine.parsing.files import is_reviewed_path
from engine.types.finding import Report

_NO_AUDIT_NOTE = "Statements about behaviour were not checked; with `--audit`, a model reads them."


@dataclass(frozen=True)
class WorkspaceOptions:
    # These rules fail the run, and run even if the top-level settings disable them.
    fail_on: frozenset[str] = frozenset()
    # Replaces the setting `baseline`.
    baseline_path: Path | None = None
    updates_baseline: bool = False
    generator: LazyGenerator = field(default_factory=LazyGenerator)
    judges: JudgeSelector = field(default_factory=JudgeSelector)


@dataclass(frozen=True)
class RunResult:
    # The paths in `report` are relative to it.
    root: Path
    report: Report
    # Those that applied to the run.
    settings: Settings


@dataclass(frozen=True)
class ReplayedCommit:
    revision: str
    subject: str
    result: RunResult


class Workspace:
    """`root` is that of a git working tree. Only `check_paths` also works in a plain directory."""

    def __init__(self, root: Path, options: WorkspaceOptions) -> None:
        self.root = root
        batch_paths = options.judges.batch.paths if options.judges.batch else []
        hidden_paths = frozenset(path.relative_to(root).as_posix() for path in batch_paths if path.is_relative_to(root))
        self.snapshot = open_directory(root, hidden_paths)
        self._options = options
        self._cache_directory = cache.get_repository_cache_directory(str(root))

    @cached_property
    def settings(self) -> Settings:
        """Those in the working tree."""
        return read_settings(self.snapshot).enable_rules(self._options.fail_on)

    @property
    def _working_tree(self) -> WorkingTree:
        if not isinstance(self.snapshot, WorkingTree):
            raise InputError(f"{self.root} is not the root of a git working tree")
        return self.snapshot

    def open_index(self) -> IndexedRepository:
        return IndexedRepository(self.snapshot, self._cache_directory)

    def _find_baseline_file(self, settings: Settings) -> BaselineFile | None:
        file = find_baseline_file(self.snapshot, settings, self._options.baseline_path)
        if file is None and self._options.updates_baseline:
            raise InputError("--update-baseline needs --baseline FILE, or the setting `baseline`")
        return file

    def _find_head(self) -> Commit | None:
        if isinstance(self.snapshot, WorkingTree) and (head := self.snapshot.git.find_commit("HEAD")):
            return Commit(self.snapshot.git, head)
        return None

    def _audit_paths(self, paths: list[str], settings: Settings) -> Report:
        judge = self._options.judges.create_judge(settings, self._cache_directory, is_review=False)
        if judge is None:
            raise InputError(f"--audit needs a model; {NO_JUDGE_ADVICE}")
        return audit_files(self.snapshot, paths, settings, judge)

    def check_paths(self, selection: PathSelection, *, is_audit: bool = False) -> RunResult:
        """Check the existing documentation in `selection`. Only an audit uses a model."""
        settings, paths = self.settings, list(selection.paths)
        baseline_file = self._find_baseline_file(settings)
        baseline = baseline_file.read(may_be_absent=self._options.updates_baseline) if baseline_file else Baseline()
        if is_audit:
            settings = self._options.judges.adapt_gate(settings, self._options.fail_on)
            report = self._audit_paths(paths, settings)
        else:
            settings = gate.remove_judge_gate(settings, self._options.fail_on)
            report = Report.merge([check_files(self.snapshot, paths, settings), Report(notes=(_NO_AUDIT_NOTE,))])
        report = Report.merge([Report(skipped=tuple(selection.skipped), notes=settings.warnings), report])
        history = RenameHistory(self._find_head() if baseline else None, self.snapshot)
        if baseline_file and self._options.updates_baseline:
            scope = CheckedScope(report, settings, set(paths), selection.covers_path, is_audit)
            baseline = update_baseline(baseline, report.findings, scope, history)
            baseline_file.write(baseline)
        return RunResult(self.root, remove_known_findings(report, baseline, history), settings)

    def _review_revisions(self, old: Commit, new: Commit | WorkingTree, settings: Settings) -> RunResult:
        generator, judges = self._options.generator, self._options.judges
        settings = judges.adapt_gate(settings, self._options.fail_on)
        report = review_revisions(old, new, settings, self._cache_directory, generator, judges)
        return RunResult(self.root, report, settings)

    def _record_review(
        self, file: BaselineFile, result: RunResult, changed_paths: list[str], history: RenameHistory
    ) -> Baseline:
        """Add the findings of `result` to `file`, and drop the entries that are fixed in `changed_paths`."""
        baseline, findings = file.read(may_be_absent=True), result.report.findings
        # A review does not check unchanged comments, so it cannot tell by itself which entries still hold.
        paths = {entry.path for entry in baseline}.intersection(changed_paths) | {finding.path for finding in findings}
        scope = CheckedScope(check_files(self.snapshot, sorted(paths), result.settings), result.settings, paths)
        baseline = update_baseline(baseline, findings, scope, history)
        file.write(baseline)
        return baseline

    def review_change(self, base: str | None = None, head: str | None = None) -> RunResult:
        """Review `head`, by default the working tree, against its merge base with `base` or the main branch."""
        git = self._working_tree.git
        new = Commit(git, git.resolve_commit(head)) if head else self._working_tree
        old = Commit(git, find_merge_base(git, base, head or "HEAD"))
        changed_paths = list_changed_paths(old, new)
        if not any(map(is_reviewed_path, changed_paths)) and old.revision == git.find_commit(head or "HEAD"):
            _report_empty_comparison(git, base, head or "HEAD")
        prefetch_blobs(old, new, changed_paths)
        settings = resolve_settings(old, new, self._options.fail_on)
        baseline_file, baseline = self._find_baseline_file(settings), Baseline()
        if baseline_file and not self._options.updates_baseline:
            baseline = baseline_file.read_for_change(old, new)
        result, history = self._review_revisions(old, new, settings), RenameHistory(old, new)
        if baseline_file and self._options.updates_baseline:
            baseline = self._record_review(baseline_file, result, changed_paths, history)
        return replace(result, report=remove_known_findings(result.report, baseline, history))

    def replay_commits(self, count: int, head: str | None = None) -> Iterator[ReplayedCommit]:
        """Review each of the last `count` commits of `head`, newest first, without a baseline."""
        git = self._working_tree.git
        revision = git.resolve_commit(head or "HEAD")
        settings = read_settings(Commit(git, revision)).enable_rules(self._options.fail_on) if head else self.settings
        # Along the first parents, a merge commit represents its whole pull request.
        options = ("-z", "--first-parent", "--no-show-signature", f"-{count}", "--format=%H %P%n%s")
        log = git.read_entries("log", *options, revision, "--")
        for entry in track_progress(log, "Replaying", len(log)):
            hashes, _, subject = entry.partition("\n")
            commit, *parents = hashes.split()
            if not parents and git.is_shallow():
                if commit == revision:
                    raise InputError(
                        "this shallow clone has no parent commit to compare with; run `git fetch --unshallow`"
                    )
                log_message("This shallow clone has no earlier commits to compare with.")
                return
            old = Commit(git, parents[0] if parents else git.get_empty_tree())
            yield ReplayedCommit(commit, subject, self._review_revisions(old, Commit(git, commit), settings))


def _report_empty_comparison(git: Git, base: str | None, head: str) -> None:
    """Handle a merge base that equals the head. In a shallow clone, the default base is probably wrong."""
    message = f"the merge base is {head} itself, and no source file differs from it"
    if base is None and git.is_shallow():
        raise InputError(f"nothing to review: {message}; {BASE_HINT}")
    log_message(sanitize_log_line(f"Nothing to review: {message}. To review commits, pass an earlier --base."))
