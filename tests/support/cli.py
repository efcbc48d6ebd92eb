"""Create real git repositories, and run docverb's command line in-process."""

import io
import json
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from textwrap import dedent

from bot.cli.main import main
from engine import api
from engine.classifiers.model_store import ModelStore
from engine.types.source import Source
from tests.support.in_memory import review_file


def dedent_code(text):
    return dedent(text).lstrip("\n")


class Repo:
    def __init__(self, directory):
        self.directory = directory
        directory.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.com")

    def git(self, *arguments):
        process = subprocess.run(["git", *arguments], cwd=self.directory, capture_output=True, text=True, check=True)
        return process.stdout.strip()

    def write(self, files):
        """Write text or bytes by path; None deletes."""
        for path, content in files.items():
            file = self.directory / path
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, path):
        return (self.directory / path).read_bytes().decode()

    def commit(self, files, branch=None):
        """Commit on the current branch, or on a new one."""
        if branch:
            self.git("checkout", "-q", "-b", branch)
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD")


@dataclass
class CliResult:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


def run_docverb(*arguments):
    out = io.TextIOWrapper(io.BytesIO(), "utf-8", "surrogateescape", newline="", write_through=True)
    with redirect_stdout(out), redirect_stderr(io.StringIO()) as err:
        status = main(list(map(str, arguments)))
    return CliResult(status, out.buffer.getvalue().decode(errors="surrogateescape"), err.getvalue())


def collect_findings(*arguments):
    return run_docverb(*arguments, "--format", "json").json["findings"]


def collect_rule_names(*arguments):
    return sorted(finding["rule"] for finding in collect_findings(*arguments))


def review_text(path, before, after):
    """Return the findings on existing comments for one file's change, or for the file alone if `before` is None."""
    new = Source(path, after if isinstance(after, bytes) else after.encode())
    if before is None:
        return api.check_files([new], ModelStore(), frozenset()).findings
    return review_file(Source(path, before.encode()), new)
