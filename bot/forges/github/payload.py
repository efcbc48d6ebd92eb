"""Validate GitHub's JSON, and convert it to the dataclasses of `bot.forges.protocol`."""

import re
from datetime import datetime
from typing import Any

from bot.forges.github.dialect import GitHubDialect
from bot.forges.protocol import SHA_PATTERN, Comment, PullRequest, RemoteRepository
from bot.git.remote import Credentials
from engine.errors import InputError


class PayloadError(InputError, ValueError):
    """A field is missing or invalid. The message omits the field's value, which is untrusted."""

    def __init__(self, field_path: str, expected: str) -> None:
        subject = f"the payload's field `{field_path}`" if field_path else "the payload"
        super().__init__(f"{subject} must be {expected}")


class Payload:
    """A JSON object. Each method takes a dotted field path, and each `get_` method may raise PayloadError."""

    def __init__(self, data: object, path: str = "") -> None:
        if not isinstance(data, dict):
            raise PayloadError(path, "an object")
        self.data: dict[str, Any] = data
        self._path = path

    def _qualify_path(self, path: str) -> str:
        return f"{self._path}.{path}" if self._path else path

    def find_value(self, path: str) -> object:
        value: object = self.data
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def get_object(self, path: str) -> "Payload":
        return Payload(self.find_value(path), self._qualify_path(path))

    def get_objects(self, path: str) -> list["Payload"]:
        items = self.find_value(path)
        if not isinstance(items, list):
            raise PayloadError(self._qualify_path(path), "an array")
        return [Payload(item, f"{self._qualify_path(path)}[{index}]") for index, item in enumerate(items)]

    def get_text(self, path: str, pattern: str | None = None) -> str:
        value = self.find_value(path)
        if not isinstance(value, str) or (pattern and not re.fullmatch(pattern, value, re.ASCII)):
            raise PayloadError(self._qualify_path(path), f"a string that matches {pattern}" if pattern else "a string")
        return value

    def find_text(self, path: str, pattern: str | None = None) -> str:
        """Like `get_text`, but return an empty string if the field is absent, null or empty."""
        return "" if self.find_value(path) in (None, "") else self.get_text(path, pattern)

    def get_sha(self, path: str) -> str:
        return self.get_text(path, SHA_PATTERN)

    def get_id(self, path: str) -> int:
        value = self.find_value(path)
        if type(value) is not int or value <= 0:
            raise PayloadError(self._qualify_path(path), "a positive integer")
        return value


def decode_repository(payload: Payload, token: str | None) -> RemoteRepository:
    credentials = Credentials("x-access-token", token) if token else None
    return RemoteRepository(payload.get_text("html_url"), payload.get_text("clone_url"), credentials, GitHubDialect())


def decode_pull_request(payload: Payload, token: str | None) -> PullRequest:
    return PullRequest(
        repository=decode_repository(payload.get_object("base.repo"), token),
        base_sha=payload.get_sha("base.sha"),
        head_sha=payload.get_sha("head.sha"),
        author_login=payload.find_text("user.login") or None,
        is_open=payload.find_value("state") == "open",
    )


def decode_comment(data: Any) -> Comment:
    """Convert an issue comment or a review comment. A review thread's id is that of its first comment."""
    author = data["user"] or {}
    parent_id = data.get("in_reply_to_id")
    line = data.get("line") or 0
    return Comment(
        id=data["id"],
        body=data["body"],
        created_at=datetime.fromisoformat(data["created_at"]),
        author_id=author.get("id"),
        author_login=author.get("login"),
        thread_id=(parent_id or data["id"]) if "path" in data else None,
        is_reply=parent_id is not None,
        path=data.get("path", ""),
        line=line,
        start_line=data.get("start_line") or line,
        is_on_file=data.get("subject_type") == "file",
        ends_on_old_side=data.get("side") == "LEFT",
        starts_on_old_side=data.get("start_side") == "LEFT",
    )
