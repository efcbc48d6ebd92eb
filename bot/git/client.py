"""Run git. Every call passes arguments as a list, and reads paths NUL-separated."""

import os
import subprocess
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from engine.errors import InputError


class GitError(InputError):
    pass


@dataclass(frozen=True)
class Git:
    directory: Path
    # Passed through the environment, so that a token appears in neither the process list nor a file.
    config: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def open_working_tree(cls, directory: Path) -> "Git":
        """Open the working tree that contains `directory`."""
        try:
            return cls(Path(cls(directory).read_text("rev-parse", "--show-toplevel")))
        except GitError as error:
            if "not a git repository" not in str(error):
                raise
            raise InputError(f"{directory} is not inside a git repository") from None

    @classmethod
    def open_bare(cls, directory: Path, config: Mapping[str, str] | None = None) -> "Git":
        """Open the bare repository in `directory`, initializing it if necessary."""
        directory.mkdir(parents=True, exist_ok=True, mode=0o700)
        git = cls(directory, {"safe.bareRepository": "all", **(config or {})})
        git.run("init", "--bare", "--quiet")
        return git

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        # With an inherited GIT_FLUSH=0, `check-ignore --stdin` would buffer its answers.
        environment = os.environ | {
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_FLUSH": "1",
            "LC_ALL": "C",
        }
        inherited_count = int(environment.get("GIT_CONFIG_COUNT", 0))
        for index, (key, value) in enumerate(self.config.items(), start=inherited_count):
            environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        environment["GIT_CONFIG_COUNT"] = str(inherited_count + len(self.config))
        pipe = subprocess.PIPE
        command = ["git", "--literal-pathspecs", "-C", str(self.directory), *arguments]
        try:
            return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
        except FileNotFoundError:
            raise InputError("git is not installed, or not on PATH") from None

    def run(self, *arguments: str, stdin: bytes = b"", accept: tuple[int, ...] = (0,)) -> bytes:
        process = self.start(*arguments)
        stdout, stderr = process.communicate(stdin)
        if process.returncode not in accept:
            lines = os.fsdecode(stderr).strip().split("\n")
            reason = next((line for line in lines if line.startswith("fatal: ")), lines[0])
            raise GitError(f"git {arguments[0]}: {reason.removeprefix('fatal: ')}")
        return stdout

    def read_text(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments)).removesuffix("\n")

    def read_entries(self, *arguments: str, stdin: bytes = b"", accept: tuple[int, ...] = (0,)) -> list[str]:
        return os.fsdecode(self.run(*arguments, stdin=stdin, accept=accept)).split("\0")[:-1]

    def find_commit(self, revision: str) -> str | None:
        arguments = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return self.run(*arguments, accept=(0, 1, 128)).decode().strip() or None

    def resolve_commit(self, revision: str) -> str:
        if commit := self.find_commit(revision):
            return commit
        raise InputError(f"unknown revision {revision!r}")

    def get_empty_tree(self) -> str:
        return self.read_text("hash-object", "-t", "tree", "--stdin")

    def is_shallow(self) -> bool:
        return self.read_text("rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def promisor_remote(self) -> str | None:
        """The remote that has the objects which a partial clone omits; None in a complete clone."""
        pattern = r"^(remote\..*\.promisor|extensions\.partialclone)$"
        for entry in self.read_entries("config", "-z", "--get-regexp", pattern, accept=(0, 1)):
            key, _, value = entry.partition("\n")
            if key == "extensions.partialclone":
                return value
            if value != "false":
                return key.removeprefix("remote.").removesuffix(".promisor")
        return None

    def list_missing_objects(self, revision: str) -> set[str]:
        """Return the ids of the objects in `revision` that a partial clone omits, without fetching them."""
        if not self.promisor_remote:
            return set()
        lines = self.read_text("rev-list", "--objects", "--no-walk", "--missing=print", "--quiet", revision).split("\n")
        return {line[1:] for line in lines if line.startswith("?")}

    def fetch_blobs(self, object_ids: Collection[str]) -> None:
        """Fetch blobs from the promisor remote in one request."""
        if not object_ids or not self.promisor_remote:
            return
        git = replace(self, config={**self.config, "fetch.negotiationAlgorithm": "noop"})
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--recurse-submodules=no")
        request = "".join(f"{object_id}\n" for object_id in object_ids).encode()
        try:
            git.run("fetch", *options, "--filter=blob:none", "--stdin", "--", self.promisor_remote, stdin=request)
        except GitError as error:
            raise GitError(f"cannot fetch the file contents that this partial clone omits: {error}") from None

    def fetch_shallow(self, url: str, *commits: str) -> None:
        if missing := [commit for commit in commits if not self.find_commit(commit)]:
            self.run("fetch", "--quiet", "--depth=1", "--no-tags", "--no-auto-gc", "--", url, *missing)
