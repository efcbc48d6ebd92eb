"""Build the training corpus from git repositories, fetching those that have no local clone."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from bot.git.client import Git
from bot.git.snapshot import Commit
from bot.progress import track_progress
from engine.errors import InputError
from engine.parsing import file_classification
from engine.parsing.languages import detect_language
from engine.training import corpus
from engine.types.source import Source, UnreadableError


def build_corpus(
    repository_list_path: Path, clones_directory: Path, output_directory: Path
) -> Counter[tuple[str, str]]:
    """Write the corpus, and count its pairs by language and split."""
    entries = corpus.read_repository_list(repository_list_path)
    # Delete the previous output, since a repository may have been removed from the list or moved to another split.
    for split in corpus.SPLITS:
        for stale_path in (output_directory / split).glob("*.jsonl.gz"):
            stale_path.unlink()
    writer = corpus.CorpusWriter(output_directory)
    with ProcessPoolExecutor() as pool:
        records_by_entry = zip(entries, pool.map(partial(_extract_records, clones_directory), entries), strict=True)
        for entry, records in track_progress(records_by_entry, "Reading repositories", len(entries)):
            writer.add(entry, records)
    return writer.counts


def open_repository_copy(clones_directory: Path, entry: corpus.RepositoryEntry) -> Commit:
    directory = clones_directory / entry.repository
    git = Git(directory) if directory.exists() else Git.open_bare(directory)
    try:
        git.fetch_shallow(f"https://github.com/{entry.repository}.git", entry.commit)
    except InputError as error:
        raise InputError(f"{entry.repository} at {entry.commit} is not in {clones_directory}, and {error}") from None
    return Commit(git, entry.commit)


def _extract_records(clones_directory: Path, entry: corpus.RepositoryEntry) -> list[corpus.Record]:
    return corpus.extract_records(read_production_sources(open_repository_copy(clones_directory, entry)))


def read_production_sources(commit: Commit) -> Iterator[Source]:
    for path in commit.paths:
        if detect_language(path) and file_classification.is_production_path(path):
            with suppress(UnreadableError):
                yield commit.read(path)
