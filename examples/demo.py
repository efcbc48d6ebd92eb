"""Review the change from `before/` to `after/`, in a temporary git repository."""

import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from bot.cli.main import main

HERE = Path(__file__).resolve().parent

with tempfile.TemporaryDirectory() as directory, chdir(directory):
    shutil.copytree(HERE / "before", ".", dirs_exist_ok=True)
    git = ["git", "-c", "user.name=demo", "-c", "user.email=demo@example.com", "-c", "commit.gpgsign=false"]
    for command in ("init --quiet", "add .", "commit --quiet --no-verify --message Start"):
        subprocess.run(git + command.split(), check=True)
    shutil.copytree(HERE / "after", ".", dirs_exist_ok=True)
    status = main(["review", *sys.argv[1:]])
sys.exit(status)
