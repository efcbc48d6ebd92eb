"""The App from end to end: `docverb serve` and `docverb worker` as processes, with the fake GitHub."""

import re
import signal
import socket
import sqlite3
import threading
from contextlib import ExitStack, closing

import psutil
import pytest

from tests.support import server as app_support
from tests.support.server import Deployment, wait_until


@pytest.fixture
def pull(repo, github):
    return app_support.open_wrong_pull(repo, github)


@pytest.fixture
def deploy(github, tmp_path):
    """These tests draft nothing, so they spare each worker the loading of the model."""
    quick = {"DOCVERB_CACHE": str(tmp_path / "cache"), "DOCVERB_BASE_MODEL": str(tmp_path / "none")}
    with ExitStack() as stack:

        def deploy(database="sqlite", heartbeat="0.2"):
            if database == "postgresql" and not app_support.find_postgres_directory():
                pytest.skip(app_support.NO_POSTGRES)
            url = stack.enter_context(app_support.start_postgres()) if database == "postgresql" else None
            return stack.enter_context(Deployment(github, tmp_path, url, DOCVERB_HEARTBEAT_SECONDS=heartbeat, **quick))

        yield deploy


def hold_at(github, method, path):
    """Make the next such request wait. Return events for its arrival and its release."""
    arrived, released = threading.Event(), threading.Event()
    github.before(method, path, lambda: (arrived.set(), released.wait(120)))
    return arrived, released


def test_server_lifecycle(github, pull, deploy, tmp_path):
    app = deploy()
    missed = github.app.prepare("pull_request", pull.event())
    assert github.app.send(missed) == 0
    server = app.serve()
    wait_until(lambda: github.check_runs, "the missed delivery's review")
    assert [review["user"]["login"] for review in pull.reviews] == [github.app.login]

    asked = pull.add_issue_comment("/summarize\nPRIVATE-WORDS", pull.author)
    assert [github.app.deliver(*pull.comment_event(asked)), github.app.send(missed)] == [202, 202]
    app.settle()
    assert github.reactions == [(asked["id"], "eyes")]
    assert "Bus.removeListener" in pull.issue_comments[1]["body"]
    assert str(tmp_path) not in pull.issue_comments[1]["body"]
    metrics = app.metrics()
    assert (app.health(), metrics["docverb_workers"], metrics["docverb_deliveries_total:duplicate"]) == (200, 1, 1)

    # The headers alone get the answer.
    with socket.create_connection(("127.0.0.1", int(app.address.rpartition(":")[2])), timeout=30) as connection:
        connection.sendall(b"POST /webhook HTTP/1.1\r\nHost: x\r\nContent-Length: 30000000\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")

    assert list((tmp_path / "cache/app/repositories").iterdir())
    github.app.deliver("installation", {"action": "deleted"})
    app.settle()
    assert not list((tmp_path / "cache/app/repositories").iterdir())

    children = psutil.Process(server.pid).children(recursive=True)
    server.send_signal(signal.SIGTERM)
    assert server.wait(60) == 0
    assert not any(child.is_running() for child in children)
    with closing(sqlite3.connect(tmp_path / "app.sqlite")) as database:
        stored = "\n".join(database.iterdump())
    for private in (*github.app.grants, github.app.secret, "PRIVATE KEY", "PRIVATE-WORDS", "removeListener"):
        assert private not in app.log + stored
    assert "Traceback" not in app.log


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_killed_worker_s_job_is_taken_over_and_not_posted_twice(repo, github, pull, deploy, tmp_path, database):
    app = deploy(database)
    first = app.start("worker")
    app.serve("--no-worker")
    arrived, released = hold_at(github, "GET", "/check-runs$")
    github.app.deliver("pull_request", pull.event())
    assert arrived.wait(90)
    app.start("worker", DOCVERB_CACHE=str(tmp_path / "second machine"))
    app.kill(first)
    released.set()
    wait_until(lambda: github.check_runs, "the takeover")
    app.settle()
    assert (len(pull.reviews), len(github.check_runs)) == (1, 1)
    assert re.search("is gone; queued 1 of its jobs again", app.log)


def test_a_busy_repository_runs_one_job_at_a_time_and_holds_up_nobody(repo, github, pull, deploy):
    other = github.add_repository(repo.directory, "octo/other")
    app = deploy(heartbeat="3")
    app.serve()
    arrived, released = hold_at(github, "GET", "octo/demo/pulls/1/files$")
    github.app.deliver("pull_request", pull.event())
    assert arrived.wait(90)
    for _ in range(5):
        repo.commit({})
        github.app.deliver("pull_request", pull.event("synchronize"))
    asked = pull.add_issue_comment("/summarize help", pull.author)
    github.app.deliver(*pull.comment_event(asked))
    github.app.deliver("pull_request", other.open_pull().event())
    wait_until(lambda: other.check_runs and github.reactions, "the other repository's review, and the reaction")
    wait_until(lambda: app.metrics()["docverb_jobs:queued"] == 6, "five pushes and an answer to be waiting")
    assert pull.reviews == []
    released.set()
    app.settle()
    assert [review["commit_id"] for review in pull.reviews] == [pull.head_sha]
    assert app.log.count("Superseded") == 4


def test_the_server_replaces_its_worker_and_leaves_none_behind(github, pull, deploy):
    app = deploy()
    server = app.serve()

    def worker():
        children = psutil.Process(server.pid).children(recursive=True)
        return next((child for child in children if "--until-eof" in child.cmdline()), None)

    wait_until(worker, "a worker").kill()
    github.fail("POST", "/reviews$", 429, headers={"Retry-After": "1"})
    github.app.deliver("pull_request", pull.event())
    app.settle()
    assert len(pull.reviews) == 1
    second = worker()
    second.parent().kill()
    server.kill()
    wait_until(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE, "the orphan to stop")
