"""GitLab's implementation of `Forge`: the REST endpoints of one merge request."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any

from bot.forges.errors import ForgeError, InvalidRequestError, ReadOnlyError
from bot.forges.gitlab.client import GitLabClient
from bot.forges.gitlab.identity import AccountDirectory
from bot.forges.gitlab.job import MergeRequestJob
from bot.forges.protocol import Comment, InlineComment, PullRequest
from bot.review.hunks import Hunk, parse_hunks, unfold_hunks

# Up to version 17.10, GitLab answers 500 for a larger page.
_MAX_DIFFS_PER_PAGE = 30


def _decode_notes(discussion: Any) -> Iterator[Comment]:
    """Yield the notes of `discussion`, except system notes. Only those on the diff get a `thread_id`."""
    notes = [note for note in discussion["notes"] if not note["system"]]
    position = (notes[0].get("position") if notes else None) or {}
    line = position.get("new_line") or 0
    for index, note in enumerate(notes):
        author = note.get("author") or {}
        yield Comment(
            id=note["id"],
            body=note["body"],
            created_at=datetime.fromisoformat(note["created_at"]),
            author_id=author.get("id"),
            author_login=author.get("username"),
            thread_id=discussion["id"] if position else None,
            is_reply=index > 0,
            path=position.get("new_path") or "",
            line=line,
            start_line=line,
            is_resolved=bool(note.get("resolved")),
        )


class GitLabForge:
    def __init__(self, job: MergeRequestJob, token: str, read_patch: Callable[[str, str], str]) -> None:
        """`read_patch` returns a file's diff from git, given its old and new path."""
        self._job = job
        self._read_patch = read_patch
        self._client = GitLabClient(job.server_url, token, job.ca_file)
        self._accounts = AccountDirectory(self._client, job.project_id)
        self._path = f"/projects/{job.project_id}/merge_requests/{job.iid}"

    def get_pull_request(self) -> PullRequest:
        data = self._client.get_resource(self._path)
        author_login = (data.get("author") or {}).get("username")
        is_open = data["state"] == "opened"
        return PullRequest(self._job.repository, self._job.target_sha, data["sha"], author_login, is_open)

    def find_merge_base(self, base_sha: str, head_sha: str) -> str | None:
        is_job_change = (base_sha, head_sha) == (self._job.target_sha, self._job.head_sha)
        return self._job.merge_base_sha if is_job_change else None

    @cached_property
    def _diffs_by_path(self) -> dict[str, Any]:
        diffs = self._client.list_resources(f"{self._path}/diffs", page_size=_MAX_DIFFS_PER_PAGE)
        return {diff["new_path"]: diff for diff in diffs if not diff["deleted_file"]}

    def get_diff_hunks(self, paths: Set[str]) -> dict[str, list[Hunk]]:
        # GitLab collapses a large diff to an empty one, and accepts a position on any line of a changed file.
        return {
            path: unfold_hunks(parse_hunks(diff["diff"] or self._read_patch(diff["old_path"], path)))
            for path, diff in self._diffs_by_path.items()
            if path in paths
        }

    def _list_comments(self) -> list[Comment]:
        discussions = self._client.list_resources(f"{self._path}/discussions")
        notes = (note for discussion in discussions for note in _decode_notes(discussion))
        return sorted(notes, key=lambda note: note.id)

    def list_inline_comments(self) -> list[Comment]:
        return [comment for comment in self._list_comments() if comment.thread_id is not None]

    def list_conversation_comments(self) -> list[Comment]:
        return [comment for comment in self._list_comments() if comment.thread_id is None]

    def is_own_comment(self, comment: Comment) -> bool:
        if comment.author_id is None:
            return False
        return self._accounts.is_trusted(comment.author_id, comment.author_login or "")

    def _get_version_shas(self, head_sha: str) -> dict[str, str]:
        # The newest version is first.
        version = next(iter(self._client.get_resource(f"{self._path}/versions")), None)
        if version is None or version["head_commit_sha"] != head_sha:
            raise ForgeError(f"the merge request's latest diff is not that of {head_sha[:12]}")
        return {f"{name}_sha": version[f"{name}_commit_sha"] for name in ("base", "start", "head")}

    def _create_discussion(self, comment: InlineComment, version_shas: dict[str, str]) -> None:
        position: dict[str, object] = {
            **version_shas,
            "position_type": "text",
            "old_path": self._diffs_by_path[comment.path]["old_path"],
            "new_path": comment.path,
            "new_line": comment.lines[-1],
        }
        if comment.old_line is not None:
            position["old_line"] = comment.old_line
        identity = (comment.path, comment.lines[-1], comment.body.partition("\n")[0])
        content = {"body": comment.body, "position": position}
        self._client.write_resource("POST", f"{self._path}/discussions", content, identity)

    def create_review(self, head_sha: str, body: str, comments: Sequence[InlineComment]) -> None:
        """Create a discussion for each of `comments`. Publishing drafts as one review is not atomic."""
        version_shas = self._get_version_shas(head_sha)
        errors = []
        for comment in comments:
            try:
                self._create_discussion(comment, version_shas)
            except InvalidRequestError as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def _update_or_supersede(self, notes_path: str, comment: Comment, body: str) -> None:
        """Edit `comment`. If it is a former token's and GitLab refuses, add a note that supersedes it."""
        try:
            self._client.write_resource("PUT", f"{notes_path}/{comment.id}", {"body": body})
        except ReadOnlyError:
            if comment.author_id == self._accounts.current_user_id:
                raise
            self._client.write_resource("POST", notes_path, {"body": body})

    def update_inline_comment(self, comment: Comment, body: str) -> None:
        self._update_or_supersede(f"{self._path}/discussions/{comment.thread_id}/notes", comment, body)

    def set_thread_resolved(self, comment: Comment, is_resolved: bool) -> None:
        if comment.is_resolved == is_resolved:
            return
        # The Reporter role can post but not resolve.
        with suppress(ReadOnlyError):
            path = f"{self._path}/discussions/{comment.thread_id}"
            self._client.write_resource("PUT", path, {"resolved": is_resolved})

    def create_conversation_comment(self, body: str) -> None:
        self._client.write_resource("POST", f"{self._path}/notes", {"body": body})

    def update_conversation_comment(self, comment: Comment, body: str) -> None:
        self._update_or_supersede(f"{self._path}/notes", comment, body)
