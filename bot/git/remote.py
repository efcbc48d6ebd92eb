"""Fetch a remote repository's commits as git objects, without checking them out."""

import base64
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from bot.git.client import Git, GitError
from engine.errors import InputError

_MAX_PACKS = 200
_STALL_TIMEOUT_CONFIG = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": "120"}


@dataclass(frozen=True)
class Credentials:
    """For HTTP basic authentication."""

    username: str
    password: str = field(repr=False)


def _is_partial_clone(git: Git) -> bool:
    pattern = r"^(extensions\.partialclone|remote\..*\.(promisor|partialclonefilter))$"
    return bool(git.run("config", "--get-regexp", pattern, accept=(0, 1)))


def _find_local_clone(commits: tuple[str, ...]) -> Git | None:
    """Return the current directory's repository if it has `commits` with all of their trees and blobs."""
    with suppress(InputError):
        git = Git.open_working_tree(Path.cwd())
        # A partial clone, which a sparse checkout usually is, fetches each missing object singly and without the token.
        if not _is_partial_clone(git) and all(map(git.find_commit, commits)):
            git.run("rev-list", "--objects", "--no-walk", "--quiet", *commits, "--")  # Fails on a missing object.
            return git
    return None


def _build_credentials_config(clone_url: str, credentials: Credentials | None) -> dict[str, str]:
    if credentials is None:
        return {}
    encoded = base64.b64encode(f"{credentials.username}:{credentials.password}".encode()).decode()
    return {f"http.{clone_url}.extraHeader": f"Authorization: Basic {encoded}"}


def fetch_merge_base(clone_url: str, credentials: Credentials | None, base: str, head: str) -> str:
    """Return the merge base of `base` and `head` without the API, by fetching their history with no trees or blobs."""
    config = {**_build_credentials_config(clone_url, credentials), **_STALL_TIMEOUT_CONFIG}
    with tempfile.TemporaryDirectory(prefix="docverb-") as directory:
        git = Git.open_bare(Path(directory), config)
        git.run("remote", "add", "--", "origin", clone_url)
        git.run("fetch", "--quiet", "--filter=tree:0", "--no-tags", "--no-auto-gc", "--", "origin", base, head)
        return git.read_text("merge-base", "--end-of-options", base, head)


def _fetch_into_directory(directory: Path, config: Mapping[str, str], clone_url: str, commits: Sequence[str]) -> Git:
    # A pack is written atomically, so a killed fetch leaves no commit without its trees and blobs.
    git = Git.open_bare(directory, {**config, **_STALL_TIMEOUT_CONFIG, "fetch.unpackLimit": "1"})
    git.fetch_shallow(clone_url, *dict.fromkeys(commits))
    return git


def _fetch_into_cache(directory: Path, config: Mapping[str, str], clone_url: str, commits: Sequence[str]) -> Git:
    def fetch_and_update_ref() -> Git:
        git = _fetch_into_directory(directory, config, clone_url, commits)
        # The next fetch omits only the objects that are reachable from a ref.
        git.run("update-ref", "refs/latest", commits[-1])
        return git

    if directory.is_dir() and len(list(directory.glob("objects/pack/*.pack"))) < _MAX_PACKS:
        with suppress(GitError):
            return fetch_and_update_ref()
    # A new repository recovers from a stale lock, a damaged pack and too many packs.
    shutil.rmtree(directory, ignore_errors=True)
    return fetch_and_update_ref()


@contextmanager
def fetch_commits(
    clone_url: str, credentials: Credentials | None, *commits: str, cache_directory: Path | None = None
) -> Iterator[Git]:
    """Yield a repository with `commits`: the one in `cache_directory`, else the current or a temporary one."""
    config = _build_credentials_config(clone_url, credentials)
    if cache_directory:
        yield _fetch_into_cache(cache_directory, config, clone_url, commits)
    elif git := _find_local_clone(commits):
        yield git
    else:
        with tempfile.TemporaryDirectory(prefix="docverb-") as directory:
            yield _fetch_into_directory(Path(directory), config, clone_url, commits)
