"""Downloads from a loopback server that implements the hub's file endpoint."""

import hashlib
import itertools
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from huggingface_hub import constants

from bot.model_loading import download
from engine.generation.protocol import ModelUnavailableError
from tests.support.paths import ROOT

CONTENT = bytes(range(256)) * 2048
DIGEST = hashlib.sha256(CONTENT).hexdigest()
REVISION = "a" * 40


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.user_agents.append(self.headers["User-Agent"])
        if self.server.stall_at == "headers":
            return self.stall()
        self.send_response(200)
        for name, value in {"X-Repo-Commit": REVISION, "ETag": DIGEST, "Content-Length": len(CONTENT)}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        if self.server.stall_at == "body":
            self.wfile.write(CONTENT[: len(CONTENT) // 2])
            self.stall()
        elif not self.server.stall_at:
            self.wfile.write(self.server.content)

    def stall(self):
        self.server.stalled.set()
        self.server.closing.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.content, server.stall_at, server.user_agents = CONTENT, None, []
        server.stalled, server.closing = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("HF_TOKEN", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(download, "HUB_TIMEOUT_SECONDS", 20)
        # The clock is frozen until the server stalls, and then advances 11 s per reading.
        ticks = itertools.count(11, 11)
        clock = SimpleNamespace(monotonic=lambda: next(ticks) if server.stalled.is_set() else 0)
        monkeypatch.setattr(download, "time", clock)
        monkeypatch.setattr(download, "_POLL_SECONDS", 0.1)
        yield server
        server.closing.set()
        server.shutdown()


def fetch_weights():
    return download.fetch_verified_files("owner/model", REVISION, {"weights": DIGEST}) / "weights"


def test_only_a_corrupt_file_is_downloaded_again(hub):
    path = fetch_weights()
    request_count = len(hub.user_agents)
    assert (fetch_weights(), len(hub.user_agents)) == (path, request_count)
    path.write_bytes(b"\1" + CONTENT[1:])
    assert fetch_weights().read_bytes() == CONTENT


@pytest.mark.parametrize("value", ["1500000000", "2.5", "-1", "nan", "inf", "60s", ""])
def test_download_works_with_any_timeout_in_the_environment(hub, monkeypatch, value):
    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        monkeypatch.setenv(name, value)
    script = f"""
from bot.model_loading import download
download.fetch_verified_files("owner/model", {REVISION!r}, {{"weights": {DIGEST!r}}})
from huggingface_hub import constants
assert 20 <= constants.HF_HUB_ETAG_TIMEOUT == constants.HF_HUB_DOWNLOAD_TIMEOUT <= 600
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0
    assert hub.user_agents


def test_only_blobs_that_do_not_match_their_name_are_removed(hub, tmp_path):
    blobs = tmp_path / "models--owner--model" / "blobs"
    blobs.mkdir(parents=True)
    object_id = subprocess.check_output(["git", "hash-object", "--stdin"], input=CONTENT, cwd=tmp_path).decode().strip()
    for name in (DIGEST, object_id, "partial.incomplete"):
        (blobs / name).write_bytes(CONTENT)
    assert not download.remove_corrupt_blobs("owner/model")
    for name in (DIGEST, object_id):
        (blobs / name).write_bytes(CONTENT[:-1])
    assert download.remove_corrupt_blobs("owner/model")
    assert [path.name for path in blobs.iterdir()] == ["partial.incomplete"]


def test_a_corrupt_response_is_rejected_and_not_cached(hub, tmp_path):
    hub.content = bytes(len(CONTENT))
    with pytest.raises(ModelUnavailableError, match="SHA-256 mismatch in weights"):
        fetch_weights()
    assert list(tmp_path.glob("models--*/blobs/*")) == []


@pytest.mark.parametrize("stall_at", ["headers", "body"])
def test_a_stalled_download_reports_progress_and_times_out(hub, stall_at, tmp_path, capsys):
    hub.stall_at = stall_at
    with pytest.raises(download.DownloadTimeoutError, match="no data received for 20 s"):
        fetch_weights()
    assert "Downloading owner/model: 0 MB" in capsys.readouterr().err
    assert list(tmp_path.glob("models--*/blobs/*")) == []


def test_a_stalled_snapshot_times_out(hub):
    hub.stall_at = "headers"
    with pytest.raises(download.DownloadTimeoutError):
        download.fetch_snapshot("owner/model")


@pytest.mark.parametrize(
    "module", ["engine.generation.onnx_backend", "engine.generation.torch_backend", "bot.model_loading.lazy_generator"]
)
def test_telemetry_is_disabled_before_a_model_library_is_imported(module):
    script = f"""
import os, sys
def report():
    print(os.environ.get("ORT_DISABLE_TELEMETRY"), os.environ.get("HF_HUB_DISABLE_TELEMETRY"), flush=True)
    os._exit(0)
libraries = ("onnxruntime", "huggingface_hub", "tokenizers", "torch", "transformers")
sys.addaudithook(lambda event, arguments: event == "import" and arguments[0] in libraries and report())
import {module}
report()
"""
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment)
    assert output.split() == [b"1", b"1"]
