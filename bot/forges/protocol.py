"""What `bot.review` needs from a code host. "Pull request" also means a merge request."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

from bot.git.remote import Credentials
from bot.review.hunks import Hunk

# A conversation comment and an inline comment, respectively. Queued jobs store these values.
CommentType = Literal["issues", "pulls"]
Reaction = Literal["eyes", "confused"]
SHA_PATTERN = "[0-9a-f]{40,64}"


class MarkdownDialect(Protocol):
    """The parts of a comment's Markdown that differ between forges."""

    def format_blob_url(self, repository_url: str, commit: str, path: str, line: int) -> str:
        """Return the URL of `line`. It must end in `links.format_blob_path`, which posted entries are parsed by."""

    def format_suggestion_info(self, line_count: int) -> str:
        """Return the info string of a fence that replaces the `line_count` lines that end at the comment's line."""


@dataclass(frozen=True)
class RemoteRepository:
    web_url: str
    clone_url: str
    credentials: Credentials | None
    dialect: MarkdownDialect


@dataclass(frozen=True)
class PullRequest:
    # The base repository, from which the head commit can be fetched too.
    repository: RemoteRepository
    base_sha: str
    head_sha: str
    author_login: str | None
    is_open: bool


@dataclass(frozen=True)
class Comment:
    id: int
    body: str
    created_at: datetime
    # Both are None if the author's account was deleted.
    author_id: int | None = None
    author_login: str | None = None
    # The other fields are for inline comments.
    thread_id: int | str | None = None
    is_reply: bool = False
    path: str = ""
    # The last line and the first. They are 0 in an outdated comment and in a comment on a whole file.
    line: int = 0
    start_line: int = 0
    is_on_file: bool = False
    ends_on_old_side: bool = False
    starts_on_old_side: bool = False
    # Always False on a forge that does not report it.
    is_resolved: bool = False


@dataclass(frozen=True)
class InlineComment:
    """A comment to create on `lines` of the new side of `path`."""

    path: str
    lines: range
    body: str
    # The number of the last of `lines` on the old side; None if the change adds that line.
    old_line: int | None = None


class Forge(Protocol):
    """One pull request on a code host.

    Methods raise the errors of `bot.forges.errors`. Call writes inside `retry.retry_unconfirmed_write`.
    """

    def get_pull_request(self) -> PullRequest:
        """Return the current state, never a cached one."""

    def find_merge_base(self, base_sha: str, head_sha: str) -> str | None:
        """Return the merge base, or None to have git compute it."""

    def get_diff_hunks(self, paths: Set[str]) -> Mapping[str, Sequence[Hunk]]:
        """Return the hunks that accept inline comments, for those of the new `paths` that are in the diff."""

    def list_inline_comments(self) -> Iterable[Comment]:
        """Return every author's comments on the diff, oldest first."""

    def list_conversation_comments(self) -> Iterable[Comment]:
        """Return every author's comments outside the diff, oldest first."""

    def is_own_comment(self, comment: Comment) -> bool:
        """Return whether docverb's account wrote `comment`. A marker is no proof, because anyone can copy one."""

    def create_review(self, head_sha: str, body: str, comments: Sequence[InlineComment]) -> None:
        """Create `comments`. Raises InvalidRequestError if a position is invalid; the others may have been created."""

    def update_inline_comment(self, comment: Comment, body: str) -> None:
        """Replace the body. If `comment` cannot be edited, a forge may add a reply to its thread instead."""

    def set_thread_resolved(self, comment: Comment, is_resolved: bool) -> None:
        """Resolve or reopen the thread of `comment`, if the forge and the token allow it."""

    def create_conversation_comment(self, body: str) -> None: ...

    def update_conversation_comment(self, comment: Comment, body: str) -> None:
        """Replace the body. If `comment` cannot be edited, a forge may create a comment instead."""


class CommandForge(Forge, Protocol):
    """A forge that delivers comment events, so that `/summarize` can be answered."""

    def find_comment(self, comment_type: CommentType, comment_id: int) -> Comment | None:
        """Return the comment, or None if it was deleted."""

    def has_write_permission(self, login: str) -> bool: ...

    def add_reaction(self, comment_type: CommentType, comment_id: int, reaction: Reaction) -> None: ...

    def create_reply(self, thread_id: int | str, body: str) -> None: ...
