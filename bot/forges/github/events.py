"""Decode and validate an event, from a workflow run or from a webhook delivery."""

from dataclasses import dataclass

from bot.forges.github import check_run
from bot.forges.github.payload import Payload
from bot.forges.protocol import SHA_PATTERN
from bot.review import summarize_command
from bot.review.summarize_command import CommandRequest


@dataclass(frozen=True)
class PullRequestEvent:
    number: int
    head: str
    # Empty unless the event is a push.
    previous_head: str


@dataclass(frozen=True)
class RerunEvent:
    # 0 for a check suite of a pull request from a fork; `check_run.find_pull_number` finds it.
    number: int
    head: str


@dataclass(frozen=True)
class WorkflowRunEvent:
    head: str
    # `OWNER:BRANCH`. The payload has no number for a pull request from a fork.
    head_label: str


@dataclass(frozen=True)
class MergeGroupEvent:
    base: str
    head: str


@dataclass(frozen=True)
class CommandEvent:
    """A new comment that mentions the command. `authorize_command` decides whether it is one."""

    number: int
    request: CommandRequest


@dataclass(frozen=True)
class DefaultBranchPushEvent:
    head: str


@dataclass(frozen=True)
class UninstallEvent:
    # None for all of the installation's repositories.
    repository_ids: list[int] | None


Event = (
    PullRequestEvent
    | RerunEvent
    | WorkflowRunEvent
    | MergeGroupEvent
    | CommandEvent
    | DefaultBranchPushEvent
    | UninstallEvent
)


def _decode_rerun(name: str, payload: Payload) -> RerunEvent | None:
    check = payload.get_object(name)
    listed_numbers = (pull_request.get_id("number") for pull_request in check.get_objects("pull_requests"))
    number = check_run.parse_pull_number(check.find_text("external_id")) or next(listed_numbers, 0)
    return RerunEvent(number, check.get_sha("head_sha")) if number or name == "check_suite" else None


def _decode_command(name: str, payload: Payload) -> CommandEvent | None:
    comment = payload.get_object("comment")
    if summarize_command.NAME not in comment.find_text("body"):
        return None
    if not comment.find_value("user") or comment.get_text("user.type") == "Bot":
        return None
    is_inline = name == "pull_request_review_comment"
    parent = payload.get_object("pull_request" if is_inline else "issue")
    if not (is_inline or parent.find_value("pull_request")):
        return None
    login = comment.get_text("user.login", r"[\w.-]+")
    request = CommandRequest("pulls" if is_inline else "issues", comment.get_id("id"), login)
    return CommandEvent(parent.get_id("number"), request)


def decode_event(name: str, payload: Payload) -> Event | None:
    """Return the event, or None if docverb ignores it. Raises PayloadError for a missing or invalid field."""
    event: Event | None = None
    match name, payload.find_value("action"):
        case "pull_request" | "pull_request_target", _:
            number, head = payload.get_id("pull_request.number"), payload.get_sha("pull_request.head.sha")
            event = PullRequestEvent(number, head, payload.find_text("before", SHA_PATTERN))
        case "check_run" | "check_suite", "rerequested":
            event = _decode_rerun(name, payload)
        case "workflow_run", _:
            run = payload.get_object(name)
            head_label = f"{run.get_text('head_repository.owner.login')}:{run.find_text('head_branch')}"
            event = WorkflowRunEvent(run.get_sha("head_sha"), head_label)
        case "merge_group", _:
            event = MergeGroupEvent(payload.get_sha("merge_group.base_sha"), payload.get_sha("merge_group.head_sha"))
        case "issue_comment" | "pull_request_review_comment", "created":
            event = _decode_command(name, payload)
        case "push", _ if payload.get_text("ref") == f"refs/heads/{payload.get_text('repository.default_branch')}":
            event = DefaultBranchPushEvent(payload.get_sha("after"))
        case "installation", "deleted" | "suspend":
            event = UninstallEvent(None)
        case "installation_repositories", "removed":
            repositories = payload.get_objects("repositories_removed")
            event = UninstallEvent([repository.get_id("id") for repository in repositories])
    return event
