"""An OpenAI-compatible chat server on loopback, which records any request outside the portable subset."""

import json
import math
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REQUIRED_FIELDS = {"model", "messages", "max_tokens", "temperature", "seed", "stream"}
OPTIONAL_FIELDS = {"logprobs", "top_logprobs", "response_format", "reasoning_effort", "chat_template_kwargs"}
MODEL_NAME = "judge-7b"


def get_section(payload, title):
    return re.search(rf"{title}:\n```\n(.*?)\n```", payload["messages"][-1]["content"], re.DOTALL)[1]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def send_body(self, status, body, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        fake = self.server.fake
        if self.path != "/v1/models":
            fake.violations.append(self.path)
        self.send_body(200, {"data": [{"id": name} for name in fake.model_names]})

    def do_POST(self):
        fake = self.server.fake
        payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        fake.payloads.append(payload)
        is_portable = (
            self.path == "/v1/chat/completions"
            and REQUIRED_FIELDS <= set(payload) <= REQUIRED_FIELDS | OPTIONAL_FIELDS
            and (payload["temperature"], payload["stream"]) == (0, False)
            and payload.get("top_logprobs", 0) <= 20
            and ("top_logprobs" in payload) == ("logprobs" in payload)
        )
        if not is_portable:
            fake.violations.append(payload)
        with suppress(ConnectionError):
            if self.headers["Authorization"] != (fake.key and f"Bearer {fake.key}"):
                self.send_body(401, {"error": "Unauthorized"})
            elif payload["model"] not in fake.model_names:
                self.send_body(404, {"error": {"message": "model not found"}})
            else:
                fake.respond(self, payload)


class FakeModelServer:
    """By default it finds a contradiction wherever `is_contradicted` holds, and explains it with `claim`."""

    def __init__(self):
        self.payloads, self.violations, self.model_names, self.key = [], [], [MODEL_NAME], None
        self.is_contradicted = lambda comment, code: False
        self.get_probability = lambda comment: 0.99
        self.claim = {"words": "", "evidence": "", "replacement": ""}
        self.closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def build_completion(self, payload):
        choice = {"finish_reason": "stop"}
        if "JSON" in payload["messages"][-1]["content"]:
            text = self.claim if isinstance(self.claim, str) else json.dumps(self.claim)
        else:
            comment = get_section(payload, "Comment")
            is_contradicted = self.is_contradicted(comment, get_section(payload, "Code"))
            text, probability = ("Yes", self.get_probability(comment)) if is_contradicted else ("No", 0.01)
            if payload.get("logprobs"):
                pairs = (("Yes", probability), ("No", 1 - probability))
                top_tokens = [{"token": token, "logprob": math.log(value)} for token, value in pairs]
                choice["logprobs"] = {"content": [{"token": text, "top_logprobs": top_tokens}]}
        choice["message"] = {"role": "assistant", "content": text}
        return {"choices": [choice], "usage": {"prompt_tokens": len(json.dumps(payload["messages"])) // 4}}

    def respond(self, handler, payload):
        handler.send_body(200, self.build_completion(payload))

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()
