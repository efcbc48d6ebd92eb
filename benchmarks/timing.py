"""Time whole processes, and make repositories out of real files for them to work on."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import list_test_repositories, open_commit
from bot.git.corpus import read_production_sources
from engine.types.source import Source

DOCVERB = [sys.executable, "-P", "-m", "bot"]
ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    # Of the largest single process.
    megabytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes} MB"


def time_command(command, directory: Path, *, runs: int = 1, accept=(0,), **environment) -> Timing:
    """Return the median of some runs."""
    timings = []
    for _ in range(runs):
        with tempfile.TemporaryFile() as log:
            started = time.perf_counter()
            variables = (
                os.environ | {"PYTHONPATH": str(ROOT)} | {name: str(value) for name, value in environment.items()}
            )
            # A child's peak memory starts from its parent's, so a small process stands between.
            meter = [sys.executable, "-S", "-c", _METER, *command]
            process = subprocess.run(
                meter, cwd=directory, env=variables, stdout=subprocess.PIPE, stderr=log, check=True
            )
            status, kilobytes = map(int, process.stdout.split())
            timings.append(Timing(time.perf_counter() - started, kilobytes // 1024))
            log.seek(0)
            assert status in accept, log.read().decode()[-2000:]
    return sorted(timings)[runs // 2]


_METER = (
    "import os, sys; to_log = [(os.POSIX_SPAWN_DUP2, 2, 1)];"
    "pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=to_log);"
    "_, status, usage = os.wait4(pid, 0); print(os.waitstatus_to_exitcode(status), usage.ru_maxrss)"
)


def read_python_sources(copies: Path, repository: str) -> list[Source]:
    (entry,) = (entry for entry in list_test_repositories() if entry.repository == repository)
    return [
        source
        for source in read_production_sources(open_commit(copies, repository, entry.commit))
        if source.path.endswith(".py")
    ]


def write_files(directory: Path, files: dict[str, bytes]) -> None:
    for path, data in files.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_bytes(data)


def run_git(directory: Path, *commands: str) -> None:
    for command in commands:
        identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
        subprocess.run(["git", *identity, *command.split()], cwd=directory, check=True, capture_output=True)
