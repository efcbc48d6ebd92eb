"""Time every interface on changes of 1 to 3,000 files, in repositories of 300 and 20,000, cold and warm."""

import json
import os
import sys
import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

from benchmarks.app import FakeGitHub, start_warm_app, time_review
from benchmarks.common import create_parser
from benchmarks.timing import DOCVERB, ROOT, read_python_sources, run_git, time_command, write_files
from bot.model_loading.lazy_generator import get_converted_model_directory
from tests.support.fake_gitlab.server import FakeGitLab

DOCUMENTED = '\n\ndef remove_item_{n}(items, item):\n    """{verb} the item."""\n    items.remove(item)\n'
UNDOCUMENTED = "\n\ndef count_ready_{n}(jobs):\n    return sum(1 for job in jobs if job.state == 'ready')\n"
DRAFTS = 10
MAX_SUMMARIZED = 50
CASES = ("1/300", "50/300", "1/20000", "50/20000", "3000/20000")


def create_repository(directory: Path, contents: list[bytes], size: int, changed: int) -> dict[str, int]:
    """Commit copies of real files, then add a function to some on a branch. Return the line of each.

    The first ten also get an undocumented function, and the first a wrong verb.
    """
    files = {f"package{n // 50}/module{n}.py": data for n, data in enumerate(islice(cycle(contents), size))}
    write_files(directory, files)
    run_git(directory, "init -b main", "add .", "commit -m Start", "checkout -b feature")
    selected = list(files.items())[:changed]
    for n, (path, data) in enumerate(selected):
        added = DOCUMENTED.format(n=n, verb="Remove" if n else "Add") + UNDOCUMENTED.format(n=n) * (n < DRAFTS)
        write_files(directory, {path: data + added.encode()})
    run_git(directory, "commit -am Change")
    return {path: data.count(b"\n") + 3 for path, data in selected}


def time_action(directory: Path, work_directory: Path, *, cold: bool) -> str:
    """Run action.yml's steps away from any checkout. Cold, they install the packages and fetch the model too."""
    with FakeGitHub(directory) as github, tempfile.TemporaryDirectory() as temporary:
        (work_directory / "event.json").write_text(json.dumps(github.open_pull().event()))
        variables = {"API_URL": github.url, "REPOSITORY": github.repository, "TOKEN": github.token}
        variables |= {
            "EVENT_NAME": "pull_request",
            "EVENT_PATH": work_directory / "event.json",
            "OUTPUT": work_directory / "output",
        }
        environment = {f"GITHUB_{name}": value for name, value in variables.items()} | {"RUNNER_TEMP": temporary}
        command = [*DOCVERB, "action"]
        if cold:
            environment |= {"HF_HOME": temporary, "DOCVERB_CACHE": temporary, "PIP_NO_CACHE_DIR": 1, "NEEDS_TORCH": ""}
            environment["RUNNER_TOOL_CACHE"] = Path(temporary, "tools")
            steps = '"$0" -I "$1" install && "$RUNNER_TOOL_CACHE/docverb/venv/bin/python" -I -m bot action'
            command = ["sh", "-c", steps, sys.executable, ROOT / "bot/action_setup.py"]
        return f"{time_command(command, work_directory, **environment)}, {len(github.requests)} requests"


def time_gitlab_job(directory: Path) -> str:
    with FakeGitLab(directory) as gitlab:
        variables = gitlab.build_job_variables(gitlab.open_merge_request()) | {"GITLAB_TOKEN": gitlab.token}
        timing = time_command([*DOCVERB, "gitlab"], directory, **variables)
        (directory / "gl-code-quality-report.json").unlink()
        return f"{timing}, {len(gitlab.requests)} requests"


def print_timings(directory: Path, lines: dict[str, int], models: Path) -> None:
    """Time each interface with an empty repository cache, and again. The converted `models` are always present."""
    summarized = [f"{path}:{line}" for path, line in islice(lines.items(), MAX_SUMMARIZED)]
    jobs = {
        "review": partial(time_command, [*DOCVERB, "review", "--base", "main", "--head", "feature"], directory),
        "check": partial(time_command, [*DOCVERB, "check", *lines], directory),
        "summarize": partial(time_command, [*DOCVERB, "summarize", *summarized], directory),
        "Action": partial(time_action, directory, directory.parent, cold=False),
        "GitLab": partial(time_gitlab_job, directory),
    }
    for name, time_job in jobs.items():
        with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, DOCVERB_CACHE=cache):
            Path(cache, "models").symlink_to(models)
            print(f"  {name}: {time_job()}; then {time_job()}", flush=True)
    with start_warm_app(directory) as (github, app):
        print("  App:", "; then ".join(f"{time_review(app, github.open_pull()):.2f} s" for _ in range(2)), flush=True)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--cases", nargs="+", default=CASES, metavar="CHANGED/FILES")
    parser.add_argument("--install", action="store_true", help="also time an Action run that has no cache at all")
    arguments = parser.parse_args()
    sources = [s for name in ("sphinx-doc/sphinx", "nltk/nltk") for s in read_python_sources(arguments.copies, name)]
    contents = [source.data for source in sources if 1000 < len(source.data) < 12_000]
    print(f"{len(contents)} real files of {sum(map(len, contents)) // len(contents)} bytes on average, repeated")
    models = get_converted_model_directory().parent
    for case in arguments.cases:
        changed_count, file_count = map(int, case.split("/"))
        print(f"{changed_count} changed of {file_count} files")
        with tempfile.TemporaryDirectory() as work_directory:
            directory = Path(work_directory, "repository")
            print_timings(directory, create_repository(directory, contents, file_count, changed_count), models)
            if arguments.install:
                print("  Action, installing:", time_action(directory, directory.parent, cold=True))


if __name__ == "__main__":
    main()
