"""Time a review without drafts of a 10-file change in a large repository, with a cold and a warm index.

Then print the CPU time that selecting the judge's passages takes, with the index loaded.
Each changed file renames a function and changes a constant, and a page in another directory mentions both.
"""

import os
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from benchmarks.common import create_parser
from benchmarks.timing import DOCVERB, read_python_sources, run_git, time_command, write_files
from bot.cache import get_repository_cache_directory
from bot.git.client import Git
from bot.git.index_cache import IndexedRepository
from bot.git.snapshot import Commit
from bot.review.service import read_changed_sources
from bot.settings import Settings
from bot.system import reduce_garbage_collection
from engine.diff.comparison import compare_sources
from engine.index.symbol_table import RepositoryIndex
from engine.judging.selection import select_passages

_CHANGED_FILE_COUNT = 10
_CODE = "\n\nRETRY_LIMIT_{index} = {limit}\n\n\ndef {verb}_records_{index}(store):\n    return store.read({index})\n"
_PAGE = "Call `load_records_{index}()`. `RETRY_LIMIT_{index}` defaults to 3.\n"


def create_repository(directory: Path, contents: list[bytes], file_count: int) -> None:
    files = {f"package{n // 50}/module{n}.py": data for n, data in enumerate(islice(cycle(contents), file_count))}
    changed = list(enumerate(islice(files.items(), _CHANGED_FILE_COUNT)))
    write_files(directory, files | {f"docs/page{n}.md": _PAGE.format(index=n).encode() for n, _ in changed})
    write_files(directory, {".github/docverb.yml": b"disable: [missing-doc]"})
    run_git(directory, "init -b main")
    for verb, limit in (("load", 3), ("fetch", 5)):
        write_files(
            directory, {p: data + _CODE.format(index=n, verb=verb, limit=limit).encode() for n, (p, data) in changed}
        )
        run_git(directory, "add .", "commit -m Change")


def time_selection(directory: Path) -> float:
    """Return the CPU seconds of `select_passages`. The rules run first in a review, and load the word index."""
    reduce_garbage_collection()
    old, new = (Commit(Git(directory), revision) for revision in ("HEAD~", "HEAD"))
    comparison = compare_sources(*read_changed_sources(old, new, Settings(), [], []))
    repository = IndexedRepository(new, get_repository_cache_directory(str(directory.resolve())))
    assert repository.words_by_path
    started = time.process_time()
    select_passages(comparison, RepositoryIndex(repository, comparison.files), lambda _: frozenset())
    return time.process_time() - started


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--files", type=int, default=20_000)
    arguments = parser.parse_args()
    sources = [s for name in ("sphinx-doc/sphinx", "nltk/nltk") for s in read_python_sources(arguments.copies, name)]
    with tempfile.TemporaryDirectory() as directory, tempfile.TemporaryDirectory() as cache:
        create_repository(Path(directory), [s.data for s in sources if 1000 < len(s.data) < 12_000], arguments.files)
        os.environ["DOCVERB_CACHE"] = cache
        command = [*DOCVERB, "review", "--base", "HEAD~", "--head", "HEAD", "--fail-on", "stale-name"]
        for label, runs in (("cold", 1), ("warm", 3)):
            print(label, time_command(command, Path(directory), runs=runs, accept=(1,)))
        print(f"selecting passages, warm: {time_selection(Path(directory)):.2f} s of CPU")


if __name__ == "__main__":
    main()
