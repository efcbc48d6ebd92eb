"""Time a review without drafts of a 10-file change in a large repository, with a cold and a warm index.

Each changed file renames a function and changes a constant, and a page in another directory mentions both.
"""

import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.common import create_parser
from benchmarks.timing import DOCVERB, read_python_sources, run_git, time_command, write_files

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


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--files", type=int, default=20_000)
    arguments = parser.parse_args()
    sources = [s for name in ("sphinx-doc/sphinx", "nltk/nltk") for s in read_python_sources(arguments.copies, name)]
    with tempfile.TemporaryDirectory() as directory, tempfile.TemporaryDirectory() as cache:
        create_repository(Path(directory), [s.data for s in sources if 1000 < len(s.data) < 12_000], arguments.files)
        command = [*DOCVERB, "review", "--base", "HEAD~", "--head", "HEAD", "--fail-on", "stale-name"]
        for label, runs in (("cold", 1), ("warm", 3)):
            print(label, time_command(command, Path(directory), runs=runs, accept=(1,), DOCVERB_CACHE=cache))


if __name__ == "__main__":
    main()
