"""Parse and authorize a `/summarize` command."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from typing import TYPE_CHECKING

from bot.forges.errors import InvalidRequestError, ReadOnlyError, UnconfirmedWriteError
from bot.forges.protocol import CommandForge, Comment, CommentType, Reaction

if TYPE_CHECKING:
    from markdown_it.token import Token

NAME = "/summarize"
# For one person on one pull request.
MAX_COMMANDS_PER_HOUR = 10
_COMMAND = re.compile(rf"{NAME}(?:[ \t]+(.*))?")


@dataclass(frozen=True)
class CommandRequest:
    comment_type: CommentType
    comment_id: int
    login: str


def _format_inline_token(token: "Token") -> str:
    """Return the token's text. Code and HTML are put in backticks, so that they cannot start a command."""
    if token.type.endswith("break"):
        return "\n"
    return token.content if token.type == "text" else f"`{token.content}`"


def parse_command_argument(body: str) -> str | None:
    """Return what follows the command, or None if no line of plain, unquoted text starts with it."""
    if NAME not in body:
        return None
    from markdown_it import MarkdownIt

    # Disabling these rules preserves arguments such as `__init__.py` and `[id].ts`.
    blocks = MarkdownIt("commonmark").disable(["emphasis", "link", "image"]).parse(body)
    for opening, block in pairwise(blocks):
        if opening.type != "paragraph_open" or opening.level:
            continue
        for line in "".join(map(_format_inline_token, block.children or ())).split("\n"):
            if match := _COMMAND.fullmatch(line.strip()):
                return (match[1] or "").strip("`").strip()
    return None


def read_command(forge: CommandForge, request: CommandRequest) -> tuple[Comment, str] | None:
    """Return the current comment and its argument, or None if it was deleted or contains no command."""
    comment = forge.find_comment(request.comment_type, request.comment_id)
    if comment is None:
        return None
    argument = parse_command_argument(comment.body)
    return None if argument is None else (comment, argument)


def _count_recent_commands(forge: CommandForge, comment: Comment) -> int:
    """Count the author's commands in the hour before `comment`. The forge is the only storage that a CI job has."""
    return sum(
        other.author_id == comment.author_id
        and comment.created_at - other.created_at < timedelta(hours=1)
        and (other.created_at, other.id) < (comment.created_at, comment.id)
        and parse_command_argument(other.body) is not None
        for other in (*forge.list_conversation_comments(), *forge.list_inline_comments())
    )


def _try_add_reaction(forge: CommandForge, request: CommandRequest, reaction: Reaction) -> None:
    # A failed reaction must not prevent the answer.
    with suppress(ReadOnlyError, InvalidRequestError, UnconfirmedWriteError):
        forge.add_reaction(request.comment_type, request.comment_id, reaction)


def authorize_command(forge: CommandForge, request: CommandRequest) -> str | None:
    """Add a reaction and return None if `request` is to be answered. Otherwise return the reason for refusing it."""
    command = read_command(forge, request)
    if command is None:
        return f"Comment {request.comment_id} contains no {NAME} command."
    if forge.get_pull_request().author_login != request.login and not forge.has_write_permission(request.login):
        return f"Only the pull request's author and people with write permission may use {NAME}."
    recent_count = _count_recent_commands(forge, command[0])
    if recent_count < MAX_COMMANDS_PER_HOUR:
        _try_add_reaction(forge, request, "eyes")
        return None
    # Only the first refused command gets a reaction, so that a flood of them cannot exhaust the write rate limit.
    if recent_count == MAX_COMMANDS_PER_HOUR:
        _try_add_reaction(forge, request, "confused")
    return f"One person may use {NAME} {MAX_COMMANDS_PER_HOUR} times an hour on a pull request."
