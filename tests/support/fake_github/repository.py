"""The served git repository. Refs are read on every call, because tests keep committing to it."""

import os
import re
import subprocess
import tempfile

from . import diff

STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}


class Repository:
    def __init__(self, path):
        self.path = os.path.abspath(path)
        # The developer's git settings must not change what is served.
        self.env = {
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_LITERAL_PATHSPECS": "1",
        }
        self.git_dir = self.text("rev-parse", "--absolute-git-dir")
        self._diffs = {}

    def run(self, *args, stdin=b"", env=None, check=True):
        env = {**self.env, **(env or {})}
        command = ["git", *args]
        result = subprocess.run(command, cwd=self.path, env=env, input=stdin, capture_output=True, check=False)
        if check and result.returncode:
            raise LookupError(f"git {' '.join(args)}: {result.stderr.decode(errors='replace')}")
        return result.stdout

    def text(self, *args, **options):
        return self.run(*args, **options).decode(errors="replace").strip()

    def sha(self, ref):
        return self.text("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")

    def merge_base(self, one, other):
        return self.text("merge-base", one, other)

    def commits(self, base, head):
        return self.text("rev-list", "--reverse", f"{base}..{head}").split()

    def read(self, sha, path):
        return self.run("cat-file", "blob", f"{sha}:{path}")

    def changed_files(self, old, new, context=3):
        """The diff between two SHAs, with renames."""
        key = (old, new, context)
        if key not in self._diffs:
            self._diffs[key] = list(self._compute_diff(*key))
        return self._diffs[key]

    def _compute_diff(self, old, new, context):
        fields = iter(self.text("diff-tree", "-r", "-M", "-z", old, new).split("\0")[:-1])
        patches = self.run("diff-tree", "-r", "-M", f"-U{context}", old, new).decode(errors="replace")
        # Both listings come in the same order, which saves unquoting the paths in patch headers.
        sections = iter(re.split(r"(?m)^diff --git ", patches)[1:])
        for record in fields:
            _, _, old_blob, blob, status = record.split()
            old_path = next(fields)
            path = next(fields) if status[0] == "R" else old_path
            section = next(sections)
            if status == "T":  # git prints a change of type as a removal and an addition
                section = next(sections)
            first_hunk = diff.HUNK_HEADER.search(section)
            patch = section[first_hunk.start() :].removesuffix("\n") if first_hunk else None
            blob = old_blob if status == "D" else blob
            yield diff.ChangedFile(STATUSES[status[0]], path, old_path, blob, patch)

    def compute_line_shift(self, old, new, path, first, last):
        """How far lines first..last of a file moved between two SHAs; None if they changed."""
        for file in self.changed_files(old, new, context=0):
            if file.old_path == path:
                return diff.compute_line_shift(file.patch or "", first, last) if file.status == "modified" else None
        return 0

    def commit(self, branch, contents, message):
        """Commit new contents of existing files to a branch, whether or not it is checked out."""
        ref = f"refs/heads/{branch}"
        parent = self.sha(ref)
        with tempfile.TemporaryDirectory() as directory:
            index = {"GIT_INDEX_FILE": os.path.join(directory, "index")}
            self.run("read-tree", parent, env=index)
            for path, content in contents.items():
                mode = self.text("ls-tree", parent, "--", path).split()[0]
                blob = self.text("hash-object", "-w", "--stdin", stdin=content)
                entry = f"{mode} {blob}\t{path}\0".encode()
                self.run("update-index", "-z", "--index-info", stdin=entry, env=index)
            tree = self.text("write-tree", env=index)
        identity = ("-c", "user.name=octocat", "-c", "user.email=octocat@example.com")
        sha = self.text(*identity, "commit-tree", tree, "-p", parent, "-m", message)
        has_work_tree = self.text("rev-parse", "--is-inside-work-tree") == "true"
        if has_work_tree and self.text("branch", "--show-current") == branch:
            # Moving only the ref would make the test's next commit undo this one.
            self.run(*identity, "merge", "--ff-only", sha)
        else:
            self.run("update-ref", ref, sha, parent)
        return sha
