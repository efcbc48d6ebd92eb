"""Crashes, timeouts, lost leases, damaged caches and re-runs of the App's jobs."""

import os
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from sqlalchemy.exc import OperationalError

from bot.server import shared_model
from bot.server.process import ProcessError, ProcessPool
from bot.server.retry_policy import FailedError
from engine.generation.protocol import ModelUnavailableError
from tests.support.fake_github import payloads
from tests.support.server import wait_until
from tests.support.server_in_process import WORKER_ID, App, create_app

SEGFAULT = "import ctypes; ctypes.string_at(0)"


@pytest.fixture
def app(github, tmp_path, monkeypatch):
    return create_app(github, tmp_path, monkeypatch)


@pytest.fixture
def pool():
    pool = ProcessPool()
    yield pool
    pool.close()


class FaultyPool:
    """Runs `code` in a real child process instead of the job."""

    def __init__(self, pool, code):
        self.pool, self.code, self.call_count = pool, code, 0

    def call(self, function, arguments, callbacks, timeout):
        self.call_count += 1
        return self.pool.call(exec, [self.code], {}, timeout)


@pytest.mark.parametrize(
    ("code", "timeout", "cause"),
    [
        (SEGFAULT, "60", "crashed with SIGSEGV"),
        ("import os; os.kill(os.getpid(), 9)", "60", "ran out of memory"),
        ("import re; re.match('(a+)+b', 'a' * 99)", "0.2", "timeout of 0.2 seconds"),
    ],
    ids=["segfault", "oom-kill", "hang-holding-the-gil"],
)
def test_a_crash_or_hang_is_retried_once_and_reported(github, app, pull, pool, monkeypatch, code, timeout, cause):
    monkeypatch.setenv("DOCVERB_JOB_TIMEOUT_SECONDS", timeout)
    faulty_pool = FaultyPool(pool, code)
    with pytest.raises(FailedError):
        App(github, processes=faulty_pool).run("pull_request", pull.event())
    (run,) = github.check_runs
    assert (faulty_pool.call_count, run["conclusion"], run["output"]["title"]) == (2, "neutral", "Not reviewed")
    assert cause in run["output"]["summary"]


def test_a_timeout_kills_the_child_and_its_descendants(pool):
    child = psutil.Process(pool.call(os.getpid, [], {}, 60))
    pool.call(exec, ["import subprocess; subprocess.Popen(['sleep', '600'])"], {}, 60)
    (descendant,) = child.children()
    with pytest.raises(ProcessError, match="timeout"):
        pool.call(time.sleep, [600], {}, 0.05)
    assert not child.is_running()
    wait_until(lambda: not descendant.is_running() or descendant.status() == psutil.STATUS_ZOMBIE, "the descendant")


def test_a_crash_does_not_affect_a_concurrent_call(pool):
    started, released = threading.Event(), threading.Event()
    # `sorted` calls its `key` callback, which runs in this process.
    callbacks = {"key": lambda number: (started.set(), released.wait(60), -number)}
    with ThreadPoolExecutor() as executor:
        concurrent_call = executor.submit(pool.call, sorted, [[1, 2]], callbacks, 60)
        assert started.wait(60)
        with pytest.raises(ProcessError, match="SIGSEGV"):
            pool.call(exec, [SEGFAULT], {}, 60)
        released.set()
        assert concurrent_call.result() == [2, 1]


def test_a_child_that_died_while_idle_is_replaced(pool):
    first_pid = pool.call(os.getpid, [], {}, 60)
    os.kill(first_pid, signal.SIGKILL)
    os.waitid(os.P_PID, first_pid, os.WEXITED | os.WNOWAIT)
    assert pool.call(os.getpid, [], {}, 60) != first_pid


def test_a_model_crash_only_disables_the_model(pool, monkeypatch, caplog):
    monkeypatch.setattr(shared_model, "ProcessPool", lambda: pool)
    monkeypatch.setattr(pool, "call", lambda *_: ProcessPool.call(pool, exec, [SEGFAULT], {}, 60))
    with pytest.raises(ModelUnavailableError):
        shared_model.SharedModel().generate_batch(["Returns"])
    assert "crashed with SIGSEGV" in caplog.text


def test_a_job_whose_worker_died_three_times_is_reported_and_not_run(github, app, pull):
    with pytest.raises(FailedError):
        app.run_attempt(app.job("pull_request", pull.event()), claim=4)
    (run,) = github.check_runs
    assert ("its worker stopped 3 times" in run["output"]["summary"], pull.reviews) == (True, [])


@pytest.mark.parametrize(
    "owner",
    [{"worker": "other"}, {"status": "ENQUEUED"}, {"worker": WORKER_ID, "claim": 2}],
    ids=["other-worker", "queued-again", "same-worker-again"],
)
def test_a_job_that_was_taken_over_writes_nothing_and_queues_no_retry(github, app, pull, owner):
    job = app.job("pull_request", pull.event())
    github.before("GET", "/files$", lambda: app.set_owner(job, **owner))
    app.run_attempt(job)
    assert (pull.reviews, pull.issue_comments, github.check_runs, app.queue.added) == ([], [], [], [])


@pytest.mark.parametrize("is_taken_over", [True, False])
def test_a_worker_without_its_database_does_not_write(github, app, pull, monkeypatch, tmp_path, is_taken_over):
    monkeypatch.setenv("DOCVERB_HEARTBEAT_SECONDS", "0.05")
    monkeypatch.setenv("DOCVERB_CACHE", str(tmp_path / "second-machine"))
    app, other_app = App(github), app
    job, record_heartbeat, write_counts = app.job("pull_request", pull.event()), app.workers.record_heartbeat, []

    def fail_three_times(worker):
        if len(write_counts) == 3:
            return record_heartbeat(worker)
        write_counts.append(len(pull.reviews) + len(pull.issue_comments) + len(github.check_runs))
        if len(write_counts) == 3 and is_taken_over:
            other_app.run_attempt(job, claim=2)
        raise OperationalError("", None, OSError())

    monkeypatch.setattr(app.workers, "record_heartbeat", fail_three_times)
    app.run_attempt(job)
    assert (write_counts, len(pull.reviews), len(github.check_runs), app.queue.added) == ([0, 0, 0], 1, 1, [])


def test_rerunning_the_check_suite_of_a_fork_pull_request_reviews_it(github, app, pull):
    suite = {"head_sha": pull.head_sha, "pull_requests": []}
    event = {"action": "rerequested", "check_suite": suite, "repository": payloads.repository(github)}
    app.run("check_suite", event)
    assert github.check_runs == []
    app.run("pull_request", pull.event())
    github.check_runs.append(github.check_runs[0] | {"id": 10**9, "app": {"slug": "x"}, "external_id": "docverb:1:9:"})
    app.run("check_suite", event)
    rerun = github.check_runs[2]
    assert (rerun["external_id"].split(":")[2], len(rerun["annotations"]), len(pull.reviews)) == ("1", 1, 1)


def test_a_pull_request_that_breaks_the_settings_fails(repo, github, app):
    repo.commit({"README": ""})
    repo.commit({".github/docverb.yml": "no-such-setting: 1"}, branch="feature")
    app.run("pull_request", github.open_pull().event())
    (run,) = github.check_runs
    assert (run["conclusion"], "no-such-setting" in run["output"]["summary"]) == ("failure", True)


def corrupt_packs(directory):
    for pack in directory.glob("git/objects/pack/*.pack"):
        data = pack.read_bytes()
        pack.unlink()
        pack.write_bytes(data[:-120] + bytes(100) + data[-20:])


def test_a_damaged_cache_is_rebuilt_on_the_first_attempt(github, app, pull, tmp_path):
    def replace_with_file(path):
        shutil.rmtree(path)
        path.write_text("damaged")

    app.run("pull_request", pull.event())
    (directory,) = (tmp_path / "cache/app/repositories").iterdir()
    (expected,) = github.check_runs
    for damage_cache in (
        corrupt_packs,
        lambda directory: (directory / "index.sqlite").write_text("damaged"),
        lambda directory: replace_with_file(directory / "git"),
        replace_with_file,
        lambda directory: shutil.rmtree(tmp_path / "cache"),
    ):
        damage_cache(directory)
        github.check_runs.clear()
        app.run_attempt(app.job("pull_request", pull.event()))
        assert [run["annotations"] for run in github.check_runs] == [expected["annotations"]]
        assert not any(path.is_file() and path.read_bytes() == b"damaged" for path in directory.rglob("*"))
