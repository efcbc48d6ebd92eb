"""Review the difference between two states of a git repository."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from bot.git.index_cache import IndexedRepository
from bot.git.snapshot import Commit, MissingBlobError, Snapshot, WorkingTree
from bot.model_loading.lazy_generator import configure_generator
from bot.models.selection import JudgeSelector
from bot.progress import track_progress
from bot.settings import CANDIDATE_PATHS, Settings
from engine import api
from engine.classifiers.model_store import ModelStore
from engine.errors import InputError
from engine.generation.protocol import Generator
from engine.index.word_scan import is_indexed_path
from engine.parsing import file_classification
from engine.parsing.files import is_reviewed_path
from engine.rules.registry import RULES_BY_NAME
from engine.types.finding import Report, SkippedFile
from engine.types.source import Source, UnreadableError

MAX_FILES = 5000
_FILE_LIMIT_REASON = "past the first {:,} changed files"


def list_changed_paths(old: Commit, new: Commit | WorkingTree) -> list[str]:
    # Functions are matched across files, so git need not look for renames.
    options = ("--name-only", "-z", "--no-renames", "--ignore-submodules")
    if isinstance(new, Commit):
        return old.git.read_entries("diff-tree", "-r", *options, old.revision, new.revision, "--")
    untracked = old.git.read_entries("ls-files", "-z", "--others", "--exclude-standard")
    return sorted({*old.git.read_entries("diff", *options, old.revision, "--"), *untracked} - new.hidden_paths)


def prefetch_blobs(old: Commit, new: Commit | WorkingTree, changed_paths: list[str]) -> None:
    """In a partial clone, fetch in one request the settings, the changed files and the source files of `new`."""
    if not old.git.promisor_remote:
        return
    source_paths = list(filter(is_reviewed_path, changed_paths))
    # The rules search the unchanged source files for names, and drafts retrieve comments from them.
    context_paths = filter(is_indexed_path, new.paths) if source_paths else ()
    old_blobs = old.take_missing_blobs([*CANDIDATE_PATHS, *source_paths])
    old.git.fetch_blobs(old_blobs | new.take_missing_blobs([*CANDIDATE_PATHS, *context_paths]))


def read_sources(snapshot: Snapshot, paths: Iterable[str], skipped: list[SkippedFile]) -> Iterator[Source]:
    for path in filter(snapshot.contains, paths):
        try:
            yield snapshot.read(path)
        except MissingBlobError as error:
            raise InputError(f"cannot review {path}: {error}") from None
        except UnreadableError as error:
            skipped.append(SkippedFile(path, str(error)))


def read_changed_sources(
    old: Commit,
    new: Commit | WorkingTree,
    settings: Settings,
    skipped: list[SkippedFile],
    old_skipped: list[SkippedFile],
) -> tuple[Iterator[Source], Iterator[Source]]:
    """Return the changed files' old and new versions. Reading adds to `old_skipped` and `skipped`."""
    # Vendored and generated files sort last, so that they do not displace other files from `MAX_FILES`.
    paths = sorted(
        filter(is_reviewed_path, list_changed_paths(old, new)), key=file_classification.is_generated_or_vendored_path
    )
    prefetch_blobs(old, new, paths)
    included_paths = [path for path in paths if not settings.is_excluded(path)]
    skipped += [SkippedFile(path, _FILE_LIMIT_REASON.format(MAX_FILES)) for path in included_paths[MAX_FILES:]]
    included_paths = included_paths[:MAX_FILES]
    paths = list(dict.fromkeys([*included_paths, *paths]))[: 2 * MAX_FILES]
    return (
        # A function that moves out of an excluded file is not new, so the old side includes those files.
        read_sources(old, track_progress(paths, "Reading the old files", len(paths)), old_skipped),
        read_sources(new, track_progress(included_paths, "Reading the new files", len(included_paths)), skipped),
    )


def review_revisions(
    old: Commit,
    new: Commit | WorkingTree,
    settings: Settings,
    index_directory: Path,
    generator: Generator,
    judges: JudgeSelector | None = None,
) -> Report:
    """`index_directory` also holds the judge's replies. Without `judges`, nothing is judged."""
    skipped: list[SkippedFile] = []
    old_skipped: list[SkippedFile] = []
    with closing(old), closing(new):
        old_sources, new_sources = read_changed_sources(old, new, settings, skipped, old_skipped)
        repository = IndexedRepository(new, index_directory, settings.is_excluded)
        generator, judge = configure_generator(generator, settings), None
        if judges:
            generator = judges.select_generator(generator)
            judge = judges.create_judge(settings, index_directory, is_review=True)
        report = api.review_change(
            old_sources, new_sources, repository, ModelStore(), generator, settings.get_disabled_rules, judge, old.paths
        )
    omitted_paths = (file.path for file in skipped if file.reason == _FILE_LIMIT_REASON.format(MAX_FILES))
    if not all(map(file_classification.is_generated_or_vendored_path, omitted_paths)):
        report = replace(report, incomplete_rules=frozenset(RULES_BY_NAME))
    report = replace(report, skipped=(*skipped, *report.skipped), notes=(*settings.warnings, *report.notes))
    return replace(report, unread_old_paths=report.unread_old_paths.union(file.path for file in old_skipped))
