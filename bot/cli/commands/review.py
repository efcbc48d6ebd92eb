"""`docverb review`: a change in the current repository, its last commits, or a pull request."""

import os
import re
from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from bot import cache, settings
from bot.baseline import Baseline, create_entry, read_base_baseline, remove_known_findings, update_baseline
from bot.cli import reporting
from bot.cli.baseline_file import BaselineFile, find_baseline_file
from bot.git.client import Git
from bot.git.merge_base import BASE_HINT, find_merge_base
from bot.git.snapshot import Commit, WorkingTree
from bot.model_loading.lazy_generator import LazyGenerator
from bot.progress import log_message, track_progress
from bot.reporters import json_format, text
from bot.reporters.sanitization import sanitize_log_line
from bot.review.checking import check_files
from bot.review.service import list_changed_paths, prefetch_blobs, review_revisions
from bot.settings import Settings
from engine.errors import InputError
from engine.parsing.files import is_reviewed_path
from engine.types.finding import Report


def _read_settings_or_defaults(commit: Commit) -> Settings:
    """Read an earlier commit's settings. They may be invalid, since the change may be the one that repairs them."""
    with closing(commit):
        try:
            return settings.read_settings(commit)
        except InputError:
            return Settings()


def _resolve_settings(old: Commit, new: Commit | WorkingTree, fail_on: frozenset[str]) -> Settings:
    """Return the settings of `new`. The reviewed commits cannot weaken `fail_on` or the base's `fail-on`."""
    current = settings.read_settings(new)
    base = _read_settings_or_defaults(old)
    base_fail_on = base.fail_on - base.disable
    enforced_rules = fail_on | base_fail_on
    is_enforced = enforced_rules or any(override.fail_on for override in base.overrides)
    if not is_enforced or current == base:
        return current.enable_rules(fail_on)
    # An uncommitted edit of the settings is the user's own, and applies as written.
    if isinstance(new, WorkingTree) and current != _read_settings_or_defaults(Commit(new.git, "HEAD")):
        return current.enable_rules(fail_on)
    enforced = replace(
        current.enable_rules(enforced_rules),
        exclude=base.exclude,
        fail_on=current.fail_on | base_fail_on,
        overrides=base.overrides,
        baseline=base.baseline,
    )
    if enforced != current:
        log_message(
            "The reviewed commits change the settings; --fail-on and the base's `fail-on` and `exclude` still apply, "
            "as do its `overrides` and `baseline`."
        )
    return enforced


def _report_empty_comparison(git: Git, arguments: Namespace) -> None:
    """Handle a merge base that equals the head. In a shallow clone, the default base is probably wrong."""
    message = f"the merge base is {arguments.head or 'HEAD'} itself, and no source file differs from it"
    if arguments.base is None and git.is_shallow():
        raise InputError(f"nothing to review: {message}; {BASE_HINT}")
    log_message(sanitize_log_line(f"Nothing to review: {message}. To review commits, pass an earlier --base."))


def _read_change_baseline(file: BaselineFile, old: Commit, new: Commit | WorkingTree) -> Baseline:
    """Return the baseline at `old`, unless `file` is outside the repository or has the user's uncommitted edit."""
    if not isinstance(file.snapshot, WorkingTree):
        return file.read()
    if isinstance(new, WorkingTree) and old.git.run("status", "--porcelain", "--ignored", "-uall", "--", file.path):
        return file.read()
    return read_base_baseline(old, new, file.path)


def _record_findings(
    file: BaselineFile, report: Report, tree: WorkingTree, changed_paths: list[str], selected_settings: Settings
) -> Baseline:
    """Add the findings of `report` to `file`, and drop the entries that are fixed in `changed_paths`."""
    baseline = file.read(may_be_absent=True)
    # A review does not check unchanged comments, so it cannot tell by itself which entries still hold.
    listed_paths = {entry.path for entry in baseline}.intersection(changed_paths)
    rechecked = check_files(tree, sorted(listed_paths), selected_settings)
    checked_paths = listed_paths - {skipped.path for skipped in rechecked.skipped}
    remaining = Baseline(map(create_entry, rechecked.findings))
    baseline = update_baseline(
        baseline,
        report.findings,
        tree,
        lambda entry: (
            entry.path in checked_paths
            and entry not in remaining
            and entry.rule not in selected_settings.get_disabled_rules(entry.path)
        ),
    )
    file.write(baseline)
    return baseline


def _review_local_change(git: Git, arguments: Namespace) -> int:
    head = arguments.head or "HEAD"
    new = Commit(git, git.resolve_commit(head)) if arguments.head else WorkingTree(git)
    old = Commit(git, find_merge_base(git, arguments.base, head))
    changed_paths = list_changed_paths(old, new)
    if not any(map(is_reviewed_path, changed_paths)) and old.revision == git.find_commit(head):
        _report_empty_comparison(git, arguments)
    prefetch_blobs(old, new, changed_paths)
    selected_settings = _resolve_settings(old, new, settings.validate_rule_names(arguments.fail_on))
    tree = new if isinstance(new, WorkingTree) else WorkingTree(git)
    baseline_file = find_baseline_file(tree, selected_settings, arguments)
    baseline = Baseline()
    if baseline_file and not arguments.update_baseline:
        baseline = _read_change_baseline(baseline_file, old, new)
    report = review_revisions(
        old,
        new,
        selected_settings,
        cache.get_repository_cache_directory(str(git.directory)),
        LazyGenerator(arguments.device, arguments.model),
    )
    if baseline_file and arguments.update_baseline:
        baseline = _record_findings(baseline_file, report, tree, changed_paths, selected_settings)
    report = remove_known_findings(report, baseline, new)
    reporting.deliver_reports([(git.directory, report)], arguments)
    return reporting.has_failing_findings(report, selected_settings, arguments)


def _print_replay_json(report_by_commit: dict[str, Report], total: Report) -> None:
    findings = [
        finding | {"commit": commit}
        for commit, report in report_by_commit.items()
        for finding in json_format.serialize_report(report)["findings"]
    ]
    document = json_format.serialize_report(total) | {"findings": findings, "commits": len(report_by_commit)}
    print(json_format.format_json(document))
    for note in total.notes:
        log_message(note)


def _print_replay_totals(report_by_commit: dict[str, Report], total: Report) -> None:
    """Print the totals, after the notes and skipped files of the commits that had no finding to print."""
    clean_reports = [report for report in report_by_commit.values() if not report.findings]
    unprinted = Report.merge(clean_reports)
    for note in unprinted.notes:
        log_message(note)
    for line in text.format_skipped_files(unprinted.skipped):
        print(line)
    commit_count = text.format_count(len(report_by_commit), "commit")
    print(f"{len(clean_reports)} of {commit_count} would have had no comment. {text.format_totals(total)}")


def _replay_commits(git: Git, arguments: Namespace) -> int:
    head = git.resolve_commit(arguments.head or "HEAD")
    selected_settings = settings.read_settings(Commit(git, head) if arguments.head else WorkingTree(git))
    selected_settings = selected_settings.enable_rules(settings.validate_rule_names(arguments.fail_on))
    # Along the first parents, a merge commit represents its whole pull request.
    log = git.read_entries(
        "log", "-z", "--first-parent", "--no-show-signature", f"-{arguments.last}", "--format=%H %P%n%s", head, "--"
    )
    is_shallow = git.is_shallow()
    generator = LazyGenerator(arguments.device, arguments.model)
    index_directory = cache.get_repository_cache_directory(str(git.directory))
    report_by_commit: dict[str, Report] = {}
    is_failing = False
    for entry in track_progress(log, "Replaying", len(log)):
        hashes, _, subject = entry.partition("\n")
        commit, *parents = hashes.split()
        if not parents and is_shallow:
            if not report_by_commit:
                raise InputError("this shallow clone has no parent commit to compare with; run `git fetch --unshallow`")
            log_message("This shallow clone has no earlier commits to compare with.")
            break
        old = Commit(git, parents[0] if parents else git.get_empty_tree())
        report = review_revisions(old, Commit(git, commit), selected_settings, index_directory, generator)
        is_failing |= reporting.has_failing_findings(report, selected_settings, arguments)
        report = report_by_commit[commit] = reporting.prepare_report(git.directory, report, arguments.format)
        if report.findings and arguments.format != "json":
            print(sanitize_log_line(f"commit {commit[:12]} {subject}"), end="\n\n")
            reporting.print_report(report, arguments)
            print()
    total = Report.merge(list(report_by_commit.values()))
    if arguments.format == "json":
        _print_replay_json(report_by_commit, total)
    else:
        _print_replay_totals(report_by_commit, total)
    return is_failing


def _review_pull_request(arguments: Namespace) -> int:
    from bot.forges.errors import ForgeError
    from bot.forges.github.client import translate_api_errors
    from bot.forges.github.forge import create_forge
    from bot.review.posting import post_review
    from bot.review.pull_request import fetch_pull_request, review_change

    match = re.fullmatch(r"(\w[\w.-]*/[\w.-]+)#(\d+)", arguments.pr, re.ASCII)
    if not match:
        raise InputError(f"--pr takes OWNER/REPO#N, not {arguments.pr!r}")
    token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN", "")).strip() or None
    if arguments.post and not token:
        raise InputError("--post needs a token in GITHUB_TOKEN")
    forge = create_forge(token, match[1], int(match[2]))
    with translate_api_errors(arguments.pr):
        generator = LazyGenerator(arguments.device, arguments.model)
        result = review_change(fetch_pull_request(forge, forge.get_pull_request()), generator)
        reporting.print_report(result.report, arguments)
        has_failing_findings = reporting.has_failing_findings(result.report, result.settings, arguments)
        try:
            log_message(post_review(forge, result) if arguments.post else "This was a dry run; --post would post it.")
        except ForgeError as error:
            if not has_failing_findings:
                raise
            log_message(sanitize_log_line(f"Posting failed: {error}"))
    if disabled_rules := sorted(result.settings.disable.intersection(arguments.fail_on)):
        raise InputError(f"--fail-on {disabled_rules[0]} has no effect: the base branch's settings disable that rule")
    if result.settings_error and not has_failing_findings:
        raise InputError(f"{arguments.pr} makes the settings file invalid")
    return has_failing_findings


def run(arguments: Namespace) -> int:
    settings.validate_rule_names(arguments.fail_on)
    if arguments.post and not arguments.pr:
        raise InputError("--post needs --pr")
    if arguments.pr and arguments.head:
        raise InputError("--head does not go with --pr")
    if arguments.fix and (arguments.pr or arguments.last):
        raise InputError("--fix works on the working tree, so it does not go with --pr or --last")
    if arguments.diff and (arguments.pr or arguments.last):
        raise InputError("--diff works on the working tree, so it does not go with --pr or --last")
    if arguments.baseline and (arguments.pr or arguments.last):
        raise InputError("--baseline does not go with --last, or with --pr, which uses the base's `baseline` setting")
    if arguments.update_baseline and (arguments.pr or arguments.last or arguments.head):
        raise InputError("--update-baseline works on the working tree, so it does not go with --pr, --last or --head")
    if arguments.last and arguments.format in ("sarif", "gitlab"):
        raise InputError(f"--format {arguments.format} describes one state of the files, so it does not go with --last")
    if arguments.pr:
        return _review_pull_request(arguments)
    git = Git.open_working_tree(Path.cwd())
    return _replay_commits(git, arguments) if arguments.last else _review_local_change(git, arguments)
