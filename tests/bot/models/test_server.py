"""The server transport, against a fake server on loopback."""

import socket
import threading
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.models import chat_completions
from bot.models import server as server_module
from bot.models.server import ServerTransport
from bot.models.server_config import read_server_config
from bot.models.time_budget import create_review_budget
from engine.errors import InputError
from engine.types.chat import ChatFailure, ChatReply, ChatRequest
from tests.support.fake_model_server import MODEL_NAME, PROVIDERS, FakeModelServer, build_error

SYSTEM_MESSAGE = "Repeat the number."


def get_user_text(payload):
    return payload["messages"][-1]["content"].removeprefix(SYSTEM_MESSAGE).strip()


@pytest.fixture
def server(monkeypatch):
    with FakeModelServer() as fake:
        monkeypatch.setenv("DOCVERB_MODEL_URL", fake.url)
        monkeypatch.setattr(server_module, "RETRY_DELAYS_SECONDS", (0.01,) * 6)
        fake.get_reply_text = get_user_text
        yield fake
    assert fake.violations == []


def create_transport(model_name=MODEL_NAME, is_audit=False):
    return ServerTransport(read_server_config(), model_name, None if is_audit else create_review_budget())


def send_texts(texts, **options):
    """Return the text of each reply, or the failure, in the order of `texts`."""
    requests = [ChatRequest(SYSTEM_MESSAGE, str(text)) for text in texts]
    results = sorted(create_transport(**options).iterate_results(requests), key=lambda pair: pair[0])
    assert [index for index, _ in results] == list(range(len(requests)))
    return [result.text if isinstance(result, ChatReply) else result for _, result in results]


def list_numbers(count):
    return [str(number) for number in range(count)]


def replace_responses(server, is_faulty, respond_with_fault):
    respond = server.respond
    server.respond = lambda handler, payload: (respond_with_fault if is_faulty(payload) else respond)(handler, payload)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_provider_answers_every_request(server, monkeypatch, provider):
    monkeypatch.setattr(server_module, "_PROBE_SECONDS", 30)
    server.find_refusal = PROVIDERS[provider]
    assert send_texts(range(20)) == list_numbers(20)
    # vLLM's limit depends on each prompt's length. Any other refusal is repeated for no later request.
    assert len(server.payloads) <= (60 if provider == "vllm" else 22)


def test_request_has_no_optional_field(server):
    ((_, reply),) = create_transport().iterate_results([ChatRequest(SYSTEM_MESSAGE, "größe")])
    assert reply == ChatReply("größe", input_tokens=7, output_tokens=7)
    assert [payload.keys() for payload in server.payloads] == [{"model", "messages", "max_tokens"}]


def test_long_prompt_does_not_lower_the_limit_of_later_requests(server, monkeypatch):
    monkeypatch.setenv("DOCVERB_MODEL_CONCURRENCY", "1")
    server.find_refusal = PROVIDERS["vllm"]
    long_text = "x" * 20_000
    assert send_texts([long_text, "x" * 30_000, "1"]) == [long_text, chat_completions.CONTEXT_FAILURE, "1"]
    assert server.payloads[-1]["max_tokens"] == 4096


def test_requests_are_concurrent_up_to_the_limit(server):
    barrier, respond = threading.Barrier(16, timeout=20), server.respond
    received_counts = []

    def respond_in_waves(handler, payload):
        received_counts.append(len(server.payloads))
        barrier.wait()
        respond(handler, payload)

    server.respond = respond_in_waves
    assert send_texts(range(48)) == list_numbers(48)
    assert max(received_counts[:16]) == 16


def test_queue_of_a_one_slot_server_causes_no_timeout(server, monkeypatch):
    monkeypatch.setenv("DOCVERB_MODEL_TIMEOUT_SECONDS", "1.2")
    slot, respond = threading.Lock(), server.respond

    def respond_in_turn(handler, payload):
        with slot:
            time.sleep(0.15)
            respond(handler, payload)

    server.respond = respond_in_turn
    assert send_texts(range(14), is_audit=True) == list_numbers(14)
    results = send_texts(range(14))
    assert results[0] == "0"
    assert ChatFailure("the timeout of 1.2 s expired (DOCVERB_MODEL_TIMEOUT_SECONDS)") in results


def create_responder(status, body, headers=None):
    return lambda handler, payload: handler.send_body(status, body, headers)


def create_choice_responder(content, finish_reason="stop"):
    return create_responder(200, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]})


def respond_never(handler, payload):
    handler.server.fake.closed.wait()


def respond_byte_by_byte(handler, payload):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    while not handler.server.fake.closed.wait(0.01):
        handler.wfile.write(b" ")


def respond_without_end(handler, payload):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    while True:
        handler.wfile.write(b" " * 65536)


@pytest.mark.parametrize("is_audit", [False, True])
@pytest.mark.parametrize("respond", [respond_never, respond_byte_by_byte])
def test_slow_reply_times_out_alone(server, monkeypatch, respond, is_audit):
    monkeypatch.setenv("DOCVERB_MODEL_TIMEOUT_SECONDS", "1")
    replace_responses(server, lambda payload: get_user_text(payload) == "1", respond)
    timeout = ChatFailure("the timeout of 1 s expired (DOCVERB_MODEL_TIMEOUT_SECONDS)")
    assert send_texts(range(3), is_audit=is_audit) == ["0", timeout, "2"]


@pytest.mark.parametrize(
    ("respond", "expected_cause"),
    [
        (respond_without_end, "exceeds 2,000,000 bytes"),
        (lambda handler, payload: None, "connection to the model server failed"),
        (create_responder(200, b"<html>secret"), "not a chat completion"),
        (create_responder(200, b'{"a":' * 50_000), "not a chat completion"),
        (create_choice_responder(["secret"]), "not a chat completion"),
        (create_choice_responder(None), "reply was empty"),
        (create_choice_responder("secret", "length"), "reply reached the output limit"),
        (create_choice_responder("", "length"), "reasoning reached the output limit"),
        (create_choice_responder("<think>secret", "length"), "reasoning reached the output limit"),
        (create_choice_responder(None, "content_filter"), "content filter"),
        (create_responder(*build_error("secret", code="content_filter")), "content filter"),
        (create_responder(*build_error("secret requires moderation", 403)), "content filter"),
        (create_responder(*build_error("secret", 403)), "HTTP 403"),
        (create_responder(*build_error("secret", type="exceed_context_size_error")), "context window"),
        (create_responder(*build_error("secret", param="messages")), "HTTP 400 and refused the field `messages`"),
        (create_responder(*build_error("secret max_tokens", 422)), "HTTP 422 and refused the field `max_tokens`"),
        (create_responder(200, {"error": {"code": 502, "message": "secret"}}), "HTTP 502"),
        (create_responder(529, b"secret"), "HTTP 529"),
        (create_responder(429, b"secret", {"Retry-After": "9" * 400}), "HTTP 429"),
    ],
)
def test_failure_costs_only_its_request(server, respond, expected_cause):
    replace_responses(server, lambda payload: get_user_text(payload) == "0", respond)
    failure, *replies = send_texts(range(3))
    assert replies == ["1", "2"]
    assert expected_cause in failure.cause
    assert "secret" not in failure.cause


@pytest.mark.parametrize(
    "content",
    ["<think>Hm.</think>\n\nanswer", [{"type": "thinking", "thinking": []}, {"type": "text", "text": "answer"}]],
)
def test_thoughts_are_removed(server, content):
    server.respond = create_choice_responder(content)
    assert send_texts([0]) == ["answer"]


@pytest.mark.parametrize("status", [408, 409, 429, 500, 502, 503, 504, 529])
def test_transient_status_is_retried(server, status):
    replace_responses(server, lambda payload: len(server.payloads) < 3, create_responder(status, {}))
    assert send_texts([0]) == ["0"]


@pytest.mark.parametrize("format_header", [lambda: "1", lambda: formatdate(time.time() + 2, usegmt=True)])
def test_retry_after_is_obeyed(server, format_header):
    def respond_busy(handler, payload):
        handler.send_body(429, {}, {"Retry-After": format_header()})

    started_at = time.monotonic()
    replace_responses(server, lambda payload: time.monotonic() < started_at + 0.9, respond_busy)
    assert send_texts([0]) == ["0"]
    assert len(server.payloads) <= 2


def test_rate_limit_that_admits_one_request_at_a_time_loses_none(server):
    slot, respond = threading.Lock(), server.respond

    def respond_if_idle(handler, payload):
        if not slot.acquire(blocking=False):
            return handler.send_body(429, {}, {"Retry-After": "0.1"})
        time.sleep(0.05)
        slot.release()
        respond(handler, payload)

    server.respond = respond_if_idle
    assert send_texts(range(12)) == list_numbers(12)


def test_server_that_keeps_failing_is_given_up(server):
    server.respond = create_responder(500, {})
    assert set(send_texts(range(500))) == {ChatFailure("the model server returned HTTP 500")}
    assert len(server.payloads) < 250


@pytest.mark.parametrize(
    ("prompt_tokens", "is_truncated"), [(1024, True), (2051, True), (4096, False), (1, False), (700, False)]
)
def test_prompt_is_truncated_only_if_its_count_is_low_and_equals_a_window(server, prompt_tokens, is_truncated):
    code = "total = compute_sum(values, start=0)\n" * 400
    server.respond = lambda handler, payload: handler.send_body(
        200, server.build_completion(payload) | {"usage": {"prompt_tokens": prompt_tokens}}
    )
    failure = ChatFailure("the model server truncated the prompt; give the model a larger context window")
    assert send_texts([code]) == [failure if is_truncated else code.strip()]


def test_absent_server_is_reported_without_its_address(monkeypatch):
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DOCVERB_MODEL_URL", f"http://127.0.0.1:{unused_socket.getsockname()[1]}/v1")
        for model_name in (MODEL_NAME, ""):
            assert set(send_texts(range(50), model_name=model_name)) == {
                ChatFailure("the connection to the model server failed (ConnectionRefusedError)")
            }


def test_redirect_and_standard_proxy_variables_are_not_used(server, monkeypatch):
    with FakeModelServer() as other:
        for variable in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(variable, other.url)
        for variable in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(variable, raising=False)
        server.respond = create_responder(307, {}, {"Location": f"{other.url}/v1/chat/completions"})
        assert "a redirect, which is not followed" in send_texts([0])[0].cause
    assert (other.payloads, other.violations) == ([], [])


def test_configured_proxy_is_used(server, monkeypatch):
    with FakeModelServer() as proxy:
        monkeypatch.setenv("DOCVERB_MODEL_PROXY", proxy.url)
        proxy.respond = lambda handler, payload: create_choice_responder(handler.path)(handler, payload)
        assert send_texts([0]) == [f"{server.url}/v1/chat/completions"]
    assert server.payloads == []


def test_azure_deployment_url_keeps_its_query(server, monkeypatch):
    server.base_path, server.key, server.model_names = f"/openai/deployments/{MODEL_NAME}", "k3y", ["other", MODEL_NAME]
    path = f"{server.base_path}/chat/completions?api-version=2024-10-21"
    monkeypatch.setenv("DOCVERB_MODEL_URL", server.url + path)
    monkeypatch.setenv("DOCVERB_MODEL_KEY", "k3y")
    server.respond = lambda handler, payload: create_choice_responder(f"{handler.path} {handler.headers['api-key']}")(
        handler, payload
    )
    assert send_texts([0], model_name="") == [f"{path} k3y"]


def test_wrong_key_or_model_stops_the_remaining_requests(server, monkeypatch):
    monkeypatch.setattr(server_module, "_PROBE_SECONDS", 30)
    server.key, server.model_names = "k3y", ["other", MODEL_NAME]
    assert "DOCVERB_MODEL must name one" in send_texts([0], model_name="")[0].cause
    assert set(send_texts(range(50))) == {ChatFailure("the model server returned HTTP 401; check DOCVERB_MODEL_KEY")}
    assert len(server.payloads) == 1
    monkeypatch.setenv("DOCVERB_MODEL_KEY", "k3y")
    assert "the model's name" in send_texts([0], model_name="absent")[0].cause
    assert send_texts([0]) == ["0"]


def test_identity_depends_on_the_served_model_and_not_on_the_key(server, monkeypatch):
    identity = create_transport("").identity
    monkeypatch.setenv("DOCVERB_MODEL_KEY", "k3y")
    assert create_transport(MODEL_NAME).identity == identity
    server.model_names = ["other"]
    assert create_transport("").identity != identity


def test_closing_the_iterator_cancels_the_remaining_requests(server):
    replace_responses(server, lambda payload: get_user_text(payload) != "1", respond_never)
    results = create_transport().iterate_results([ChatRequest(SYSTEM_MESSAGE, text) for text in list_numbers(50)])
    assert next(results)[0] == 1
    results.close()
    assert len(server.payloads) <= 16


@pytest.mark.parametrize(
    ("variable", "template"),
    [
        ("DOCVERB_MODEL_URL", "{address}"),
        ("DOCVERB_MODEL_URL", "http://user:secret@{address}"),
        ("DOCVERB_MODEL_URL", "http://{address}secret"),
        ("DOCVERB_MODEL_KEY", "secret\nHeader: 1"),
        ("DOCVERB_MODEL_PROXY", "socks5://user:secret@{address}"),
        ("DOCVERB_MODEL_CONCURRENCY", "0"),
        ("DOCVERB_MODEL_TIMEOUT_SECONDS", "nan"),
    ],
)
def test_invalid_configuration_is_an_input_error(server, monkeypatch, variable, template):
    monkeypatch.setenv(variable, template.format(address=server.url.removeprefix("http://")))
    with pytest.raises(InputError, match=f"{variable} must") as raised:
        read_server_config()
    assert "secret" not in str(raised.value)


REFUSAL_WORDS = [b"max_tokens", b"max_completion_tokens", b"context length", b"system", b"other"]


@given(st.lists(st.lists(st.sampled_from(REFUSAL_WORDS)).map(b" ".join), min_size=12, max_size=12))
def test_fallbacks_end_for_any_refusals(bodies):
    request_format = chat_completions.RequestFormat()
    for body in bodies:
        request_format = request_format and request_format.find_fallback(body)
    assert request_format is None
