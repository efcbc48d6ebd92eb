"""A chat model that calls nothing: it reads replies from OpenAI Batch output files, and writes a Batch input file."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from bot.progress import log_message
from bot.reporters.sanitization import sanitize_log_line
from bot.reporters.text import format_count, format_estimate
from engine.errors import InputError
from engine.types.chat import ChatFailure, ChatReply, ChatRequest

_MAX_LOGGED_LINES = 10
_NO_REPLY = ChatFailure("the request has no reply in a --replies file")


def _get_token_count(usage: object, key: str) -> int:
    count = usage.get(key) if isinstance(usage, dict) else None
    return count if type(count) is int and count > 0 else 0


def _parse_line(line: bytes) -> tuple[str, ChatReply | ChatFailure]:
    """Return the `custom_id` and the result. Raises InputError if `line` is not a Batch output line."""
    try:
        record = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        raise InputError("not valid JSON in UTF-8") from None
    match record:
        case {"custom_id": str(digest), "response": {"status_code": int(status)}} if status >= 400:
            return digest, ChatFailure(f"the request failed with HTTP {status}")
        case {"custom_id": str(digest), "response": {"body": {"choices": [{"message": {"content": str(text)}}, *_]}}}:
            usage = record["response"]["body"].get("usage")
            token_counts = _get_token_count(usage, "prompt_tokens"), _get_token_count(usage, "completion_tokens")
            return digest, ChatReply(text, *token_counts)
        case {"custom_id": str(digest), "error": error} if error:
            return digest, ChatFailure("the batch reports an error for the request")
        case {"custom_id": str(digest), "response": _}:
            return digest, ChatFailure("`response.body.choices[0].message.content` is missing or not a string")
        case {"custom_id": _, "body": _}:
            raise InputError("a request, not a reply")
    raise InputError("expected an object with `custom_id` and `response`")


def _read_lines(path: Path) -> list[bytes]:
    try:
        return path.read_bytes().splitlines()
    except OSError as error:
        raise InputError(f"--replies {path}: {error.strerror}") from None


def read_replies(path: Path) -> dict[str, ChatReply]:
    """Return the last reply for each `custom_id`, and log the lines without one.

    Raises InputError if the file is unreadable, or has text but no Batch output line.
    """
    replies, problems, has_output_line = {}, [], False
    for number, line in enumerate(_read_lines(path), start=1):
        if not line.strip():
            continue
        try:
            digest, result = _parse_line(line)
        except InputError as error:
            problems.append(f"line {number}: {error}")
            continue
        has_output_line = True
        if isinstance(result, ChatReply):
            replies[digest] = result
        else:
            problems.append(f"line {number}: {result.cause}")
    if problems and not has_output_line:
        raise InputError(f"--replies {path}: not an OpenAI Batch output file; {problems[0]}")
    if omitted_count := len(problems[_MAX_LOGGED_LINES:]):
        problems[_MAX_LOGGED_LINES:] = [f"{format_count(omitted_count, 'more line')} without a reply"]
    for problem in problems:
        log_message(sanitize_log_line(f"Ignored in {path}, {problem}."))
    return replies


def _format_request(request: ChatRequest, model_name: str) -> str:
    body = ({"model": model_name} if model_name else {}) | {"messages": request.messages}
    return json.dumps({"custom_id": request.digest, "method": "POST", "url": "/v1/chat/completions", "body": body})


def _is_same_file(first: Path, second: Path) -> bool:
    return (first.exists() and second.exists() and first.samefile(second)) or first.resolve() == second.resolve()


class BatchFiles:
    """Implements `ChatModel`. One instance serves all the reviews of a command."""

    is_batch = True

    def __init__(self, requests_path: Path | None, replies_paths: Sequence[Path]) -> None:
        if requests_path and any(_is_same_file(requests_path, path) for path in replies_paths):
            raise InputError(f"--requests and --replies cannot name the same file, {requests_path}")
        if requests_path and (requests_path.is_dir() or not requests_path.parent.is_dir()):
            raise InputError(f"--requests {requests_path}: expected a file in an existing directory")
        self.requests_path = requests_path
        self.replies_paths = replies_paths
        # Written as `body.model`, unless it is empty.
        self.model_name = ""
        self._replies = {digest: reply for path in replies_paths for digest, reply in read_replies(path).items()}
        self._requests: dict[str, ChatRequest] = {}
        # Their replies are malformed. They still apply to the later reviews of this command.
        self._discarded_digests: set[str] = set()

    @property
    def paths(self) -> list[Path]:
        return [Path(os.path.realpath(path)) for path in (self.requests_path, *self.replies_paths) if path]

    def log_estimate(self, requests: Sequence[ChatRequest]) -> None:
        answered = {request for request in requests if request.digest in self._replies}
        log_message(f"Unanswered: {format_estimate(set(requests) - answered)}; {len(answered)} more in --replies.")

    def complete_chats(self, requests: Sequence[ChatRequest]) -> list[ChatReply | ChatFailure]:
        self._requests |= {request.digest: request for request in requests}
        return [self._replies.get(request.digest, _NO_REPLY) for request in requests]

    def discard_reply(self, request: ChatRequest) -> None:
        self._discarded_digests.add(request.digest)

    def write_requests(self) -> None:
        """Write the requests without a valid reply, and log their count and that of the unused replies."""
        if unused_count := len(self._replies.keys() - self._requests.keys()):
            log_message(
                f"Ignored {format_count(unused_count, 'line')} of --replies with an unknown `custom_id`; "
                "the files or options differ from those of the run that wrote the requests."
            )
        if self.requests_path is None:
            return
        answered_digests = self._replies.keys() - self._discarded_digests
        unanswered = [request for digest, request in self._requests.items() if digest not in answered_digests]
        lines = (f"{_format_request(request, self.model_name)}\n" for request in unanswered)
        try:
            self.requests_path.write_text("".join(lines), encoding="utf-8", newline="")
        except OSError as error:
            raise InputError(f"--requests {self.requests_path}: {error.strerror}") from None
        log_message(sanitize_log_line(f"Wrote {format_estimate(unanswered)}, to {self.requests_path}."))
