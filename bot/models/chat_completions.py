"""The bodies of OpenAI's Chat Completions API, in the subset that every compatible server accepts. Performs no I/O.

A cause of failure is posted on pull requests, so it never quotes the server's text.
"""

import json
import re
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Any

from bot.models.server_config import KEY_VARIABLE, PROXY_VARIABLE, URL_VARIABLE
from engine.types.chat import ChatFailure, ChatReply, ChatRequest

# Includes a reasoning model's thoughts.
MAX_OUTPUT_TOKENS = 16_384
MIN_OUTPUT_TOKENS = 1024
CONTEXT_FAILURE = ChatFailure("the prompt exceeds the model's context window")
MALFORMED_ERRORS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
REFUSAL_STATUSES = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
_CONTEXT_ERROR = re.compile(rb"(?i)context[ _](?:size|length|window|limit)|prompt is too long|input token count")
_FILTER_ERROR = re.compile(rb"(?i)content[ _](?:filter|policy)|moderation")
_FILTER_FAILURE = ChatFailure("the provider's content filter rejected the request")
# Error messages also use "model" and "messages" as English words.
_PATTERNS_BY_FIELD = {
    "max_completion_tokens": rb"max_completion_tokens",
    "max_tokens": rb"max_tokens",
    "messages": rb"""["'`]messages\b""",
    "model": rb"""["'`]model["'`]|(?i:invalid[ _]model)""",
}
# Approximates the pieces that a byte-pair tokenizer splits text into first. Each is at least one token.
_PRETOKEN = re.compile(r"(?:[^\r\n\w]|_)?[^\W\d_]+|\d+| ?(?:[^\s\w]|_)+\s*|\s+")
# Ollama truncates a prompt that exceeds the context window to half of that window, without an error.
_MIN_FRACTION_OF_EXPECTED_TOKENS = 0.7
# A usual context window, and half of one, is a multiple of this.
_WINDOW_STEP_TOKENS = 1024
_WINDOW_TOLERANCE_TOKENS = 8
# After any of these statuses, no other request can succeed.
_HINTS_BY_FATAL_STATUS: dict[int, str] = {
    **dict.fromkeys(range(300, 400), ", a redirect, which is not followed"),
    HTTPStatus.UNAUTHORIZED: f"; check {KEY_VARIABLE}",
    HTTPStatus.PAYMENT_REQUIRED: "; check the account's credit",
    HTTPStatus.NOT_FOUND: f"; check {URL_VARIABLE} and the model's name",
    HTTPStatus.METHOD_NOT_ALLOWED: f"; check {URL_VARIABLE}",
    HTTPStatus.PROXY_AUTHENTICATION_REQUIRED: f"; check {PROXY_VARIABLE}",
}
FATAL_STATUSES = _HINTS_BY_FATAL_STATUS.keys()


@dataclass(frozen=True, slots=True)
class RequestFormat:
    """The parts of a request that servers disagree on."""

    # Older versions of Ollama ignore `max_completion_tokens`, and would generate without a limit.
    limit_field: str = "max_tokens"
    output_limit: int = MAX_OUTPUT_TOKENS
    has_system_role: bool = True

    def build_payload(self, request: ChatRequest, model_name: str) -> dict[str, Any]:
        messages = request.messages if self.has_system_role else merge_messages(request)
        return {"model": model_name, "messages": messages, self.limit_field: self.output_limit}

    def find_fallback(self, refusal_body: bytes) -> "RequestFormat | None":
        """Return the format to try after the server refused this one, if any."""
        can_rename = self.limit_field == "max_tokens" and not is_context_error(refusal_body)
        renamed = replace(self, limit_field="max_completion_tokens", output_limit=MAX_OUTPUT_TOKENS)
        if can_rename and renamed.limit_field.encode() in refusal_body:
            return renamed
        # vLLM counts the output limit as part of the context.
        if is_context_error(refusal_body) or self.limit_field.encode() in refusal_body:
            if self.output_limit > MIN_OUTPUT_TOKENS:
                return replace(self, output_limit=self.output_limit // 2)
            return renamed if can_rename else None
        if self.has_system_role and re.search(rb"(?i)\b(?:system|roles|developer instruction)\b", refusal_body):
            return replace(self, has_system_role=False)
        return None


def merge_messages(request: ChatRequest) -> list[dict[str, str]]:
    """Return `request` as one user message, for a chat template that has no system role."""
    return [{"role": "user", "content": f"{request.system_message}\n\n{request.user_message}"}]


def remove_thoughts(text: str) -> str:
    """Return `text` without the thoughts that some models put before their answer."""
    return re.sub(r"(?s)\A\s*<think>.*?</think>", "", text).strip()


def is_context_error(body: bytes) -> bool:
    return bool(_CONTEXT_ERROR.search(body))


def describe_error(status: int, body: bytes) -> ChatFailure:
    hint = _HINTS_BY_FATAL_STATUS.get(status, "")
    if status in (*REFUSAL_STATUSES, HTTPStatus.FORBIDDEN) and _FILTER_ERROR.search(body):
        return _FILTER_FAILURE
    if status in REFUSAL_STATUSES:
        if is_context_error(body):
            return CONTEXT_FAILURE
        named_fields = [name for name, pattern in _PATTERNS_BY_FIELD.items() if re.search(pattern, body)]
        hint = f" and refused the field `{named_fields[0]}`" if named_fields else ""
    elif status == HTTPStatus.FORBIDDEN:
        hint = f"; the request or the permissions of {KEY_VARIABLE} were refused"
    return ChatFailure(f"the model server returned HTTP {status}{hint}")


def find_embedded_status(body: bytes) -> int | None:
    """Return the error status in a body that came with HTTP 200, as OpenRouter sends for an upstream failure."""
    try:
        status = int(json.loads(body)["error"]["code"])
    except MALFORMED_ERRORS:
        return None
    return status if 400 <= status < 600 else None


def _read_content(content: Any) -> str:
    # Mistral's reasoning models send a list of parts.
    parts = [part["text"] for part in content if part["type"] == "text"] if isinstance(content, list) else [content]
    return remove_thoughts("".join(part or "" for part in parts).encode(errors="replace").decode())


def _is_prompt_truncated(request: ChatRequest, input_tokens: int) -> bool:
    """A low `input_tokens` alone is no proof: some servers omit cached tokens, or report a placeholder."""
    window_tokens = max(1, round(input_tokens / _WINDOW_STEP_TOKENS)) * _WINDOW_STEP_TOKENS
    if abs(input_tokens - window_tokens) > _WINDOW_TOLERANCE_TOKENS:
        return False
    pretoken_count = len(_PRETOKEN.findall(f"{request.system_message} {request.user_message}"))
    return input_tokens < min(pretoken_count, request.estimated_tokens) * _MIN_FRACTION_OF_EXPECTED_TOKENS


def parse_reply(body: bytes, request: ChatRequest) -> ChatReply | ChatFailure:
    try:
        document = json.loads(body)
        choice, usage = document["choices"][0], document.get("usage") or {}
        text, finish_reason = _read_content((choice.get("message") or {}).get("content")), choice.get("finish_reason")
        input_tokens, output_tokens = (
            max(0, int(usage.get(key) or 0)) for key in ("prompt_tokens", "completion_tokens")
        )
    except MALFORMED_ERRORS:
        return ChatFailure("the model server's response was not a chat completion")
    if _is_prompt_truncated(request, input_tokens):
        return ChatFailure("the model server truncated the prompt; give the model a larger context window")
    if finish_reason == "content_filter":
        return _FILTER_FAILURE
    if finish_reason in ("length", "model_length"):
        return describe_truncated_reply(text)
    return ChatReply(text, input_tokens, output_tokens) if text else ChatFailure("the model's reply was empty")


def describe_truncated_reply(text: str) -> ChatFailure:
    subject = "reply" if text and not text.startswith("<think>") else "reasoning"
    return ChatFailure(f"the model's {subject} reached the output limit or the end of the context window")
