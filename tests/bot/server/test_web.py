"""The server's validation of its configuration, its database and webhook deliveries."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from bot.server import config, web
from bot.server.job import Job
from tests.support.cli import Repo, run_docverb
from tests.support.fake_github import FakeGitHub
from tests.support.server import build_app_environment, find_free_port
from tests.support.server_in_process import build_empty_database

PUSH_EVENT = {
    "action": "synchronize",
    "pull_request": {"number": 1, "head": {"sha": "a" * 40}},
    "repository": {"id": 5, "full_name": "octo/demo"},
    "installation": {"id": 7},
}


@pytest.fixture(scope="module")
def unused_github(tmp_path_factory):
    """A fake GitHub that must receive no requests."""
    with FakeGitHub(Repo(tmp_path_factory.mktemp("repo")).directory) as fake:
        yield fake
    assert fake.requests == []


@pytest.fixture
def server_config(unused_github, tmp_path, monkeypatch):
    for name, value in build_app_environment(unused_github, tmp_path).items():
        monkeypatch.setenv(name, value)
    return config.load_config()


@pytest.fixture
def client(server_config, tmp_path):
    (tmp_path / "app.sqlite").write_bytes(build_empty_database())
    return web.create_web_app(server_config, config.load_webhook_secret()).test_client()


def send_delivery(client, unused_github, payload, name="pull_request", **headers):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    default_headers = {
        "X-GitHub-Event": name,
        "X-GitHub-Delivery": "guid-1",
        "X-Hub-Signature-256": unused_github.app.sign(body),
    }
    all_headers = default_headers | {key.replace("_", "-"): value for key, value in headers.items()}
    response = client.post("/webhook", data=body, headers={key: value for key, value in all_headers.items() if value})
    return response.status_code, response.text.strip()


def test_invalid_signature_is_rejected(client, unused_github, server_config):
    for signature in (None, "sha256=" + "0" * 64, "sha256=é", unused_github.app.sign(b"another body")):
        assert send_delivery(client, unused_github, PUSH_EVENT, X_Hub_Signature_256=signature)[0] == 401
    assert 'docverb_deliveries_total{outcome="refused_401"} 4.0' in client.get("/metrics").text
    # GitHub's published example has a valid signature, but its body is not JSON.
    example = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    other_client = web.create_web_app(server_config, b"It's a Secret to Everybody").test_client()
    assert send_delivery(other_client, unused_github, b"Hello, World!", X_Hub_Signature_256=example)[0] == 400


def test_malformed_deliveries_store_nothing(client, unused_github):
    for payload in (
        *(b"", b"\xff", b"[" * 100_000, [], {}),
        PUSH_EVENT | {"installation": None},
        PUSH_EVENT | {"repository": {"id": 5, "full_name": "../../app"}},
        PUSH_EVENT | {"pull_request": {"number": "1", "head": {"sha": "a" * 40}}},
        PUSH_EVENT | {"pull_request": {"number": 1, "head": {"sha": "--option"}}},
    ):
        assert send_delivery(client, unused_github, payload)[0] == 400
    assert send_delivery(client, unused_github, PUSH_EVENT, X_GitHub_Event=None)[0] == 400
    assert send_delivery(client, unused_github, PUSH_EVENT, X_GitHub_Delivery=None)[0] == 400
    assert 'docverb_jobs{state="queued"} 0.0' in client.get("/metrics").text


def test_events_are_queued_ignored_or_deduplicated(client, unused_github):
    edited = PUSH_EVENT | {"action": "edited", "changes": {"title": {}}}
    for name, payload in (("ping", {}), ("star", {}), ("pull_request", edited)):
        assert send_delivery(client, unused_github, payload, name) == (202, "ignored")
    assert send_delivery(client, unused_github, edited | {"changes": {"base": {}}}) == (202, "queued")
    assert send_delivery(client, unused_github, edited | {"changes": {"base": {}}}) == (202, "duplicate")
    assert client.get("/healthz").status_code == 503


def test_a_delivery_is_not_accepted_while_the_database_is_down(unused_github, server_config, monkeypatch):
    monkeypatch.setenv("DOCVERB_DATABASE_URL", f"postgresql://docverb:hunter2@127.0.0.1:{find_free_port()}/docverb")
    client = web.create_web_app(config.load_config(), config.load_webhook_secret()).test_client()
    assert (send_delivery(client, unused_github, PUSH_EVENT)[0], client.get("/healthz").status_code) == (503, 503)
    result = run_docverb("serve")
    assert (result.status, "cannot use the database" in result.err, "hunter2" in result.err) == (2, True, False)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DOCVERB_WEBHOOK_SECRET", " "),
        ("DOCVERB_APP_ID", ""),
        ("DOCVERB_PRIVATE_KEY_FILE", "-----BEGIN hunter2"),
        ("DOCVERB_DATABASE_URL", "mysql://docverb:hunter2@127.0.0.1/docverb"),
        ("DOCVERB_DATABASE_URL", "sqlite://"),
        ("DOCVERB_CACHE_MB", "lots"),
        ("DOCVERB_HEARTBEAT_SECONDS", "nan"),
        ("DOCVERB_JOB_TIMEOUT_SECONDS", "0"),
        ("DOCVERB_JOB_TIMEOUT_SECONDS", "1e12"),
    ],
)
def test_invalid_variable_gives_one_line_error(server_config, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    result = run_docverb("serve")
    assert (result.status, result.err.count("\n"), name in result.err, "hunter2" in result.err) == (2, 1, True, False)


def test_empty_variables_take_their_defaults(server_config, monkeypatch, tmp_path):
    for name in ("DATABASE_URL", "CACHE_MB", "HEARTBEAT_SECONDS", "JOB_TIMEOUT_SECONDS"):
        monkeypatch.setenv(f"DOCVERB_{name}", "")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    defaults = config.load_config()
    assert defaults.database.database == str(tmp_path / "docverb/app.sqlite")
    assert (defaults.cache_bytes, defaults.heartbeat_seconds, defaults.job_timeout_seconds) == (5 * 10**9, 3, 900)
    assert "PRIVATE KEY" not in repr(defaults)


def test_missing_extra_error_names_the_extra(monkeypatch):
    for module in ("bot.cli.commands.app", "werkzeug.serving"):
        monkeypatch.delitem(sys.modules, module, raising=False)
    monkeypatch.setattr(sys, "meta_path", [WerkzeugBlocker(), *sys.meta_path])
    assert '".[server]"' in run_docverb("app", "create", "--webhook-url", "https://example.com").err


class WerkzeugBlocker:
    def find_spec(self, name, *_):
        if name.startswith("werkzeug"):
            raise ModuleNotFoundError(name="werkzeug")


def test_stored_job_format_is_stable(client, unused_github, tmp_path):
    """If this fails, jobs that were queued before an upgrade are lost after it."""
    send_delivery(client, unused_github, PUSH_EVENT)
    with closing(sqlite3.connect(tmp_path / "app.sqlite")) as connection:
        query = "SELECT workflow_uuid, name, queue_name, application_version, serialization FROM workflow_status"
        assert connection.execute(query).fetchall() == [
            ("guid-1/review/0", "job", "by-repository", "1", "portable_json")
        ]
    record = {"kind": "answer", "delivery": "d", "installation": 7, "repository_id": 5, "repository": "octo/demo"}
    record |= {"number": 1, "head": "", "before": "", "is_rerun": False, "place": "pulls", "comment_id": 9}
    record |= {"login": "octocat", "removed": None, "attempt": 2, "failures": 1}
    assert record.items() <= vars(Job.from_record(record | {"version": 1, "from_a_later_release": 1})).items()


def test_a_database_from_a_later_release_is_refused(client, tmp_path):
    with closing(sqlite3.connect(tmp_path / "app.sqlite")) as connection, connection:
        connection.execute("UPDATE docverb_schema SET version = version + 1")
    assert "newer docverb" in run_docverb("serve").err
