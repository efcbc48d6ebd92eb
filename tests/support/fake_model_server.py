"""An OpenAI-compatible chat server on loopback. Each entry of `PROVIDERS` refuses what that provider refuses."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

MODEL_NAME = "judge-7b"
LIMIT_FIELDS = {"max_tokens", "max_completion_tokens"}


def build_error(message, status=400, **fields):
    return status, {"error": {"message": message, "type": "invalid_request_error", **fields}}


def count_prompt_tokens(payload):
    return sum(len(message["content"]) for message in payload["messages"]) // 3


def _refuse_fields(payload, *names):
    for name in filter(payload.__contains__, names):
        return build_error(f"Unsupported parameter: '{name}' is not supported with this model.", param=name)


def _refuse_as_openai_reasoning(payload):
    if "max_tokens" in payload:
        message = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
        return build_error(message, param="max_tokens", code="unsupported_parameter")
    return _refuse_fields(payload, "temperature", "logprobs", "top_logprobs", "chat_template_kwargs")


def _refuse_as_openai_legacy(payload):
    if payload.get("max_tokens", 0) > 4096:
        return build_error("max_tokens is too large. This model supports at most 4096 completion tokens.")
    return _refuse_fields(payload, "reasoning_effort", "chat_template_kwargs")


def _refuse_as_gemini(payload):
    for name in payload.keys() & {"seed", "logprobs", "chat_template_kwargs"}:
        return 400, [{"error": {"code": 400, "message": f'Unknown name "{name}": Cannot find field.'}}]


def _refuse_as_mistral(payload):
    for name in payload.keys() - {"model", "messages", "max_tokens", "temperature", "stream", "response_format"}:
        return 422, {"object": "error", "message": {"detail": [{"type": "extra_forbidden", "loc": ["body", name]}]}}


def _refuse_as_vllm(payload):
    if count_prompt_tokens(payload) + sum(payload.get(name, 0) for name in LIMIT_FIELDS) > 8192:
        return build_error("'max_tokens' or 'max_completion_tokens' is too large. The maximum context length is 8192.")
    if payload.get("reasoning_effort") == "none":
        return build_error("reasoning_effort must be low, medium or high")


def _refuse_as_vllm_gemma(payload):
    if any(message["role"] == "system" for message in payload["messages"]):
        return build_error("System role not supported")


def _refuse_as_old_ollama(payload):
    # The real server would accept the request, and generate without a limit.
    return None if "max_tokens" in payload else build_error("unbounded generation")


# Each returns the status and the body of its refusal, or None.
PROVIDERS = {
    "openai-reasoning": _refuse_as_openai_reasoning,
    "openai-legacy": _refuse_as_openai_legacy,
    "claude": lambda payload: _refuse_fields(payload, "temperature", "top_p"),
    "gemini": _refuse_as_gemini,
    "mistral": _refuse_as_mistral,
    "vllm": _refuse_as_vllm,
    "vllm-gemma": _refuse_as_vllm_gemma,
    "old-ollama": _refuse_as_old_ollama,
}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def send_body(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        fake = self.server.fake
        if urlsplit(self.path).path != f"{fake.base_path}/models":
            fake.violations.append(self.path)
        self.send_body(200, {"data": [{"id": name} for name in fake.model_names]})

    def do_POST(self):
        fake = self.server.fake
        payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        fake.payloads.append(payload)
        is_bounded = len(LIMIT_FIELDS & payload.keys()) == 1
        if urlsplit(self.path).path != f"{fake.base_path}/chat/completions" or payload.get("stream") or not is_bounded:
            fake.violations.append(payload)
        with suppress(ConnectionError):
            if self.headers["Authorization"] != (fake.key and f"Bearer {fake.key}"):
                self.send_body(401, {"error": "Unauthorized"})
            elif payload["model"] not in fake.model_names:
                self.send_body(*build_error("model not found", 404))
            elif refusal := fake.find_refusal(payload):
                self.send_body(*refusal)
            else:
                fake.respond(self, payload)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class FakeModelServer:
    """Answers with `get_reply_text`. Replace `find_refusal` with one of `PROVIDERS`, or `respond` with a fault."""

    def __init__(self):
        self.payloads, self.violations, self.model_names, self.key = [], [], [MODEL_NAME], None
        self.base_path = "/v1"
        self.get_reply_text = lambda payload: "{}"
        self.find_refusal = lambda payload: None
        self.closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def build_completion(self, payload):
        message = {"role": "assistant", "content": self.get_reply_text(payload)}
        usage = {"prompt_tokens": count_prompt_tokens(payload), "completion_tokens": 7}
        return {"choices": [{"finish_reason": "stop", "message": message}], "usage": usage}

    def respond(self, handler, payload):
        handler.send_body(200, self.build_completion(payload))

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()
