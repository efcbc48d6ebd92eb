"""Choose the commit that a local change is compared with."""

from bot.git.client import Git
from engine.errors import InputError

_DEFAULT_BASES = (
    *("origin/HEAD", "origin/main", "origin/master", "main", "master"),
    *("origin/trunk", "origin/develop", "trunk", "develop"),
)
BASE_HINT = "fetch the base branch (in a shallow clone, with `git fetch --unshallow`) and pass it as --base"


def _find_default_base(git: Git) -> str | None:
    """Return the main branch, or None if the repository has no commit."""
    if base := next((name for name in _DEFAULT_BASES if git.find_commit(name)), None):
        return base
    if not git.find_commit("HEAD"):
        return None
    # The only branch of a repository without remotes is its main branch, whatever its name.
    branches = git.read_text("for-each-ref", "--count=2", "--format=%(refname)", "refs/heads").split()
    if len(branches) == 1 and not git.read_text("remote") and not git.is_shallow():
        return branches[0]
    raise InputError(f"found no main branch to compare with; {BASE_HINT}, or use --base HEAD for uncommitted changes")


def find_merge_base(git: Git, base: str | None, head: str) -> str:
    """Return the merge base of `head` and `base` (default: the main branch), or the empty tree if HEAD is unborn."""
    if base is None and (base := _find_default_base(git)) is None:
        return git.get_empty_tree()
    base_commit, head_commit = git.resolve_commit(base), git.resolve_commit(head)
    merge_base = git.run("merge-base", base_commit, head_commit, accept=(0, 1)).decode().strip()
    if not merge_base:
        raise InputError(f"{base} and {head} share no commit; in a shallow clone, run `git fetch --unshallow`")
    return merge_base
