"""What installing docverb elsewhere needs."""

import shutil
import subprocess
import sys

from tests.support.cli import Repo
from tests.support.paths import ROOT


def publish_working_tree(directory):
    """Return a git repository with the working tree's files, as a user would fetch it."""
    for path in subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, text=True).split(
        "\0"
    ):
        if (ROOT / path).is_file():
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / path, directory / path)
    repo = Repo(directory)
    repo.commit({})
    return repo


def download_wheels():
    """Download the Action's pinned packages once, for runs that have no network."""
    directory = ROOT / ".cache" / "wheels"
    lock = ROOT / "requirements" / "default.txt"
    subprocess.run(
        [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-r", lock, "-d", directory],
        check=True,
        capture_output=True,
    )
    return directory
