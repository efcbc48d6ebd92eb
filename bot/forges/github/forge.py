"""GitHub's implementation of `CommandForge`: the REST endpoints of one pull request."""

from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from urllib.parse import quote

from bot.forges.errors import RequestError
from bot.forges.github.client import RepositoryClient, create_client
from bot.forges.github.identity import fetch_login
from bot.forges.github.payload import Payload, decode_comment, decode_pull_request, decode_repository
from bot.forges.protocol import Comment, CommentType, InlineComment, PullRequest, Reaction, RemoteRepository
from bot.review.hunks import Hunk, parse_hunks


def _serialize_comment(comment: InlineComment) -> dict[str, object]:
    fields: dict[str, object] = {"path": comment.path, "body": comment.body, "line": comment.lines[-1], "side": "RIGHT"}
    if len(comment.lines) > 1:
        fields |= {"start_line": comment.lines[0], "start_side": "RIGHT"}
    return fields


class GitHubForge:
    """`number` is 0 if there is no pull request, as in a merge group. `login` is looked up if it is None."""

    def __init__(self, client: RepositoryClient, number: int, token: str | None, login: str | None = None) -> None:
        self.client = client
        self.number = number
        self._token = token
        self._login = login

    @cached_property
    def login(self) -> str:
        return self._login or fetch_login(self.client)

    def get_repository(self) -> RemoteRepository:
        return decode_repository(Payload(self.client.get_resource()), self._token)

    def find_open_number(self, head_label: str, head_sha: str) -> int | None:
        """Return the number of the open pull request from `head_label` (`OWNER:BRANCH`) whose head is `head_sha`."""
        candidates = self.client.list_resources("pulls", state="open", head=head_label)
        return next((candidate["number"] for candidate in candidates if candidate["head"]["sha"] == head_sha), None)

    def get_pull_request(self) -> PullRequest:
        payload = Payload(self.client.get_resource(f"pulls/{self.number}"))
        # The repository may have been renamed since the event.
        self.client.full_name = payload.get_text("base.repo.full_name")
        return decode_pull_request(payload, self._token)

    def find_merge_base(self, base_sha: str, head_sha: str) -> str | None:
        try:
            comparison = self.client.get_resource(f"compare/{base_sha}...{head_sha}", per_page=1)
        except RequestError as error:
            # A caller that does not wait for rate limits must see them, because it reschedules its job.
            if error.is_retryable or (error.is_transient and self.client.waits_for_rate_limit):
                return None
            raise
        return str(comparison["merge_base_commit"]["sha"])

    def get_diff_hunks(self, paths: Set[str]) -> dict[str, list[Hunk]]:
        files = self.client.list_resources(f"pulls/{self.number}/files")
        return {file["filename"]: parse_hunks(file.get("patch") or "") for file in files if file["filename"] in paths}

    def list_inline_comments(self) -> Iterator[Comment]:
        return map(decode_comment, self.client.list_resources(f"pulls/{self.number}/comments"))

    def list_conversation_comments(self) -> Iterator[Comment]:
        return map(decode_comment, self.client.list_resources(f"issues/{self.number}/comments"))

    def find_comment(self, comment_type: CommentType, comment_id: int) -> Comment | None:
        data = self.client.find_resource(f"{comment_type}/comments/{comment_id}")
        return decode_comment(data) if data else None

    def is_own_comment(self, comment: Comment) -> bool:
        return comment.author_login is not None and comment.author_login == self.login

    def has_write_permission(self, login: str) -> bool:
        # An event's `author_association` does not imply write permission.
        collaborator = self.client.find_resource(f"collaborators/{quote(login, safe='')}/permission")
        return bool(collaborator) and collaborator["permission"] in ("admin", "write")

    def create_review(self, head_sha: str, body: str, comments: Sequence[InlineComment]) -> None:
        serialized = list(map(_serialize_comment, comments))
        path = f"pulls/{self.number}/reviews"
        self.client.write_resource("POST", path, commit_id=head_sha, event="COMMENT", body=body, comments=serialized)

    def update_inline_comment(self, comment: Comment, body: str) -> None:
        self.client.write_resource("PATCH", f"pulls/comments/{comment.id}", body=body)

    def set_thread_resolved(self, comment: Comment, is_resolved: bool) -> None:
        """Do nothing: GitHub's REST API cannot resolve a thread."""

    def create_conversation_comment(self, body: str) -> None:
        self.client.write_resource("POST", f"issues/{self.number}/comments", body=body)

    def update_conversation_comment(self, comment: Comment, body: str) -> None:
        self.client.write_resource("PATCH", f"issues/comments/{comment.id}", body=body)

    def create_reply(self, thread_id: int | str, body: str) -> None:
        self.client.write_resource("POST", f"pulls/{self.number}/comments/{thread_id}/replies", body=body)

    def add_reaction(self, comment_type: CommentType, comment_id: int, reaction: Reaction) -> None:
        self.client.write_resource("POST", f"{comment_type}/comments/{comment_id}/reactions", content=reaction)


def create_forge(token: str | None, full_name: str, number: int) -> GitHubForge:
    """Return a forge for pull request `number` of `full_name` (`OWNER/REPO`) that waits for short rate limits."""
    return GitHubForge(RepositoryClient(create_client(token), full_name), number, token)
