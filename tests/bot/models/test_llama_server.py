"""The server transport against llama.cpp's real server on loopback, with a bigram model of a few kilobytes."""

import shutil
import socket
import subprocess
import time

import gguf
import httpx
import numpy as np
import pytest

from bot.models.chat_completions import CONTEXT_FAILURE
from bot.models.server import ServerTransport
from bot.models.server_config import read_server_config
from engine.types.chat import ChatRequest
from tests.support.paths import ROOT

PROGRAM = shutil.which("llama-server", path=ROOT / ".cache" / "llama" / "bin") or shutil.which("llama-server")
KEY = "test-key"
TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
# After "?", the model writes "{}" and stops. After any other prompt, it writes "x" without end.
NEXT_TOKENS = {"<0x3F>": "<0x7B>", "<0x7B>": "<0x7D>", "<0x7D>": "</s>"}
WIDTH = 32

pytestmark = pytest.mark.skipif(not PROGRAM, reason="needs llama-server, from conda-forge's llama.cpp")


def write_model(path):
    embeddings, output = np.zeros((2, len(TOKENS), WIDTH), np.float32)
    embeddings[:, 0], output[TOKENS.index("<0x78>"), 0] = 1, 10
    for dimension, (token, next_token) in enumerate(NEXT_TOKENS.items(), start=1):
        embeddings[TOKENS.index(token)] = np.eye(WIDTH)[dimension]
        output[TOKENS.index(next_token), dimension] = 10
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(1024)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(TOKENS)
    writer.add_token_types([gguf.TokenType.UNKNOWN, *[gguf.TokenType.CONTROL] * 2, *[gguf.TokenType.BYTE] * 256])
    writer.add_chat_template("{% for message in messages %}{{ message.content }}{% endfor %}")
    writer.add_tensor("token_embd.weight", embeddings)
    writer.add_tensor("output.weight", output)
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        writer.add_tensor(f"blk.0.{name}.weight", np.zeros((WIDTH, WIDTH), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def is_ready(url):
    try:
        return httpx.get(f"{url}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(scope="module")
def server_url(tmp_path_factory):
    path = tmp_path_factory.mktemp("llama") / "bigram.gguf"
    write_model(path)
    with socket.create_server(("127.0.0.1", 0)) as reserved_socket:
        port = reserved_socket.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --api-key {KEY} --parallel 1 --threads 1 --ctx-size 1024 --offline"
    with subprocess.Popen([PROGRAM, "--model", path, *options.split()]) as process:
        try:
            url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 60
            while not is_ready(url):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.05)
            yield url
        finally:
            process.kill()


def send_texts(monkeypatch, url, key, texts):
    monkeypatch.setenv("DOCVERB_MODEL_URL", url)
    monkeypatch.setenv("DOCVERB_MODEL_KEY", key)
    transport = ServerTransport(read_server_config(), "", budget=None)
    results = dict(transport.iterate_results([ChatRequest("Answer.", text) for text in texts]))
    return [results[index] for index in range(len(texts))]


def test_one_slot_answers_concurrent_requests_and_reports_each_failure(server_url, monkeypatch):
    texts = ["word " * 1000, "Continue", *(f"Is {number} true?" for number in range(20))]
    long_prompt_result, endless_result, *replies = send_texts(monkeypatch, server_url, KEY, texts)
    assert long_prompt_result == CONTEXT_FAILURE
    assert "reply reached the output limit or the end of the context window" in endless_result.cause
    assert {reply.text for reply in replies} == {"{}"}
    assert all(reply.input_tokens > 10 and reply.output_tokens >= 2 for reply in replies)


def test_wrong_key_is_named(server_url, monkeypatch):
    assert "HTTP 401; check DOCVERB_MODEL_KEY" in send_texts(monkeypatch, server_url, "other", ["Is it?"])[0].cause
