"""The stored record of a webhook delivery: ids and names, never code, comment text or a token."""

import re
from dataclasses import dataclass, fields
from typing import Any, Literal

from bot.forges.github import events
from bot.forges.github.payload import Payload
from bot.forges.protocol import CommentType
from bot.review.summarize_command import CommandRequest

# "hear" authorizes a `/summarize` command, and "forget" deletes cached repositories.
JobKind = Literal["review", "merge-group", "hear", "answer", "forget"]

# The events that an App must subscribe to, and those that GitHub sends without a subscription.
SUBSCRIBED_EVENTS = ("pull_request", "issue_comment", "pull_request_review_comment", "merge_group")
_IMPLICIT_EVENTS = ("check_run", "check_suite", "installation", "installation_repositories")
_NEW_DIFF_ACTIONS = ("opened", "reopened", "synchronize", "ready_for_review")
_DELIVERY_ID_PATTERN = r"[\w-]{1,100}"


@dataclass(frozen=True)
class Job:
    """Queued jobs outlive an upgrade: give a new field a default, and never rename a field or a kind."""

    kind: JobKind
    delivery: str
    installation: int
    repository_id: int = 0
    repository: str = ""
    number: int = 0
    head: str = ""
    # The head that a push replaced, or a merge group's base.
    before: str = ""
    is_rerun: bool = False
    place: CommentType = "issues"
    comment_id: int = 0
    login: str = ""
    # The ids of the repositories to delete from the cache; None for all of the installation's.
    removed: list[int] | None = None
    # An attempt that is postponed for a rate limit does not count in `failures`.
    attempt: int = 0
    failures: int = 0
    # The failures in which the job's process died or timed out.
    crash_count: int = 0

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Job":
        """Ignore unknown keys: during an upgrade, an older worker may read a newer worker's `record`."""
        return cls(**{field.name: record[field.name] for field in fields(cls) if field.name in record})

    @property
    def command_request(self) -> CommandRequest:
        return CommandRequest(self.place, self.comment_id, self.login)

    def __str__(self) -> str:
        subject = f"{self.repository}#{self.number}" if self.number else self.repository
        return f"{self.kind} {subject or f'installation {self.installation}'} (delivery {self.delivery})"


def _is_trigger(name: str, payload: Payload) -> bool:
    """Return whether the App acts on this event name and action. Other deliveries are ignored without validation."""
    if name not in (*SUBSCRIBED_EVENTS, *_IMPLICIT_EVENTS):
        return False
    action = payload.get_text("action")
    if name == "pull_request":
        return action in _NEW_DIFF_ACTIONS or (action == "edited" and "base" in payload.get_object("changes").data)
    return name != "merge_group" or action == "checks_requested"


def _get_job_fields(event: events.Event | None) -> dict[str, Any] | None:
    match event:
        case events.PullRequestEvent(number, head, previous_head):
            return {"kind": "review", "number": number, "head": head, "before": previous_head}
        case events.RerunEvent(number, head):
            return {"kind": "review", "number": number, "head": head, "is_rerun": True}
        case events.MergeGroupEvent(base, head):
            return {"kind": "merge-group", "head": head, "before": base}
        case events.CommandEvent(number, CommandRequest(comment_type, comment_id, login)):
            return {"kind": "hear", "number": number, "place": comment_type, "comment_id": comment_id, "login": login}
        case events.UninstallEvent(repository_ids):
            return {"kind": "forget", "removed": repository_ids}
    return None


def create_job_from_event(name: str, delivery: str, event: object) -> Job | None:
    """Return the job for a webhook delivery, if it needs one. Raises ValueError, naming the field, if malformed."""
    payload = Payload(event)
    job_fields = _get_job_fields(events.decode_event(name, payload)) if _is_trigger(name, payload) else None
    if job_fields is None:
        return None
    if job_fields["kind"] != "forget":
        job_fields["repository_id"] = payload.get_id("repository.id")
        job_fields["repository"] = payload.get_text("repository.full_name", r"\w[\w.-]*/[\w.-]+")
    if not re.fullmatch(_DELIVERY_ID_PATTERN, delivery, re.ASCII):
        raise ValueError(f"the X-GitHub-Delivery header must match {_DELIVERY_ID_PATTERN}")
    return Job(delivery=delivery, installation=payload.get_id("installation.id"), **job_fields)
