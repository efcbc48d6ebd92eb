"""The App's jobs, from the webhook through a real queue, but run one attempt at a time in this process."""

import os
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.server import handlers, job
from bot.server.redelivery import Redelivery
from bot.server.repository_cache import RepositoryCache
from bot.server.retry_policy import FailedError
from bot.server.worker import run_cleanup
from tests.support.action import build_wrong_verb_files
from tests.support.cli import Repo
from tests.support.fake_github import payloads
from tests.support.in_memory import UnavailableGenerator
from tests.support.samples import JAVA
from tests.support.server_in_process import App, create_app


@pytest.fixture
def app(github, tmp_path, monkeypatch):
    return create_app(github, tmp_path, monkeypatch)


def test_fifty_files_take_fifteen_requests_and_skipped_files_are_listed(repo, github, app):
    repo.commit({"README": ""})
    repo.commit({**build_wrong_verb_files(49), "blob.c": b"\0"}, branch="feature")
    app.run("pull_request", github.open_pull().event())
    (run,) = github.check_runs
    assert len(github.requests) <= 15
    assert (run["conclusion"], len(run["annotations"])) == ("neutral", 49)
    assert "Skipped `blob.c`" in run["output"]["summary"]


def test_every_finding_is_annotated_once_despite_502s(repo, github, app):
    repo.commit({".github/docverb.yml": "fail-on: [wrong-verb]"})
    repo.commit(build_wrong_verb_files(105), branch="feature")
    pull = github.open_pull()
    for method, path in (("POST", "/check-runs$"), ("PATCH", "/check-runs/"), ("POST", "/reviews$")):
        github.fail(method, path, 502, after_effect=True)
    app.run("pull_request", pull.event())
    (run,) = github.check_runs
    assert sorted(item["path"] for item in run["annotations"]) == sorted(build_wrong_verb_files(105))
    assert (run["conclusion"], len(pull.reviews)) == ("failure", 1)


def test_only_a_rerun_makes_a_second_check_run(github, app, pull):
    app.run("pull_request", pull.event())
    app.run("pull_request", pull.event("reopened"))
    (run,) = github.check_runs
    app.run("check_run", {"action": "rerequested", "check_run": run, "repository": payloads.repository(github)})
    assert (len(github.check_runs), len(pull.reviews), len(github.app.grants)) == (2, 1, 1)


def test_the_merge_queue_gets_its_check(github, app, pull):
    event = {"action": "checks_requested", "merge_group": {"base_sha": pull.base_sha, "head_sha": pull.head_sha}}
    app.run("merge_group", {**event, "repository": payloads.repository(github)})
    assert [(run["head_sha"], len(run["annotations"])) for run in github.check_runs] == [(pull.head_sha, 1)]
    assert pull.reviews == []


def test_invalid_settings_are_reported_in_check_run(repo, github, app):
    repo.commit({".github/docverb.yml": "no-such-setting: 1"})
    repo.commit({JAVA.path: JAVA.wrong}, branch="feature")
    app.run("pull_request", github.open_pull().event())
    (run,) = github.check_runs
    assert (run["conclusion"], "no-such-setting" in run["output"]["summary"]) == ("neutral", True)


def test_refused_comments_leave_the_annotations(github, app, pull):
    github.fail("POST", "/reviews$", 403, message="Unable to create comment because issue is locked.")
    app.run("pull_request", pull.event())
    assert [len(run["annotations"]) for run in github.check_runs] == [1]


def test_stale_read_is_retried(repo, github, app, pull):
    before = pull.head_sha
    repo.commit({"README": ""})
    pushed = app.job("pull_request", {**pull.event("synchronize"), "before": before})
    repo.git("update-ref", "refs/heads/feature", before)
    app.run_attempt(pushed)
    repo.git("update-ref", "refs/heads/feature", pushed.head)
    app.run_attempt(app.queue.added[0][0])
    assert [review["commit_id"] for review in pull.reviews] == [pushed.head]


@pytest.mark.parametrize(
    ("method", "path", "status", "headers"),
    [
        ("POST", "/reviews$", 429, {"Retry-After": "900"}),
        ("GET", "/pulls/1$", 403, {"Retry-After": "900"}),
        ("POST", "/access_tokens$", 403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "soon"}),
    ],
)
def test_rate_limit_postpones_all_jobs_of_installation(github, app, pull, method, path, status, headers):
    reset = str(int(time.time()) + 900)
    github.fail(method, path, status, headers={name: value.replace("soon", reset) for name, value in headers.items()})
    app.run_attempt(app.job("pull_request", pull.event()))
    request_count = len(github.requests)
    app.run_attempt(app.job("pull_request", pull.event()))
    assert len(github.requests) == request_count
    assert [(item.attempt, 600 < delay <= 900) for item, delay in app.queue.added] == [(1, True), (1, True)]


def test_tokens_are_scoped_and_replaced_when_expired_or_revoked(github, app, pull):
    review_job = app.job("pull_request", pull.event())
    github.app.token_seconds = 60
    assert app.identity.get_token(review_job) != app.identity.get_token(review_job)
    github.app.token_seconds = 3600
    assert github.app.grants[app.identity.get_token(review_job)][1] == [github.repository_id]
    github.app.revoke_tokens()
    app.run("pull_request", pull.event())
    assert len(pull.reviews) == 1


def test_unexpected_error_fails_job_without_logging_code(github, app, pull, monkeypatch, caplog):
    def crash(before, after, *_):
        raise KeyError(next(after).data)

    monkeypatch.setattr("engine.api.review_change", crash)
    with pytest.raises(FailedError, match=r"^KeyError$"):
        app.run("pull_request", pull.event())
    assert [(run["conclusion"], run["output"]["title"]) for run in github.check_runs] == [("neutral", "Not reviewed")]
    assert ("in crash" in caplog.text, "removeListener" in caplog.text) == (True, False)


def test_job_recovers_from_stale_git_lock(repo, github, app, pull, tmp_path):
    app.run("pull_request", pull.event())
    (directory,) = (tmp_path / "cache/app/repositories").iterdir()
    (directory / "git/shallow.lock").touch()
    repo.commit({"README": ""})
    app.run_attempt(app.job("pull_request", pull.event("synchronize")))
    assert [run["head_sha"] for run in github.check_runs][1:] == [pull.head_sha]
    assert not any(b"ghs_" in file.read_bytes() for file in directory.rglob("*") if file.is_file())


def test_prompts_are_isolated_by_repository(repo, github, app, tmp_path):
    class RecordingGenerator(UnavailableGenerator):
        prompts = ""

        def generate(self, prompts):
            RecordingGenerator.prompts += "".join(prompts)
            return super().generate(prompts)

    added = {"new.py": "def count_late(orders):\n    return len([item for item in orders if item.late])\n"}
    neighbour = (
        'def total_due(bills):\n    """Add up the SECRET bills."""\n    return sum(item.due for item in bills)\n'
    )
    second = Repo(tmp_path / "second")
    for item, existing in ((repo, {"old.py": neighbour}), (second, {"README": ""})):
        item.commit(existing)
        item.commit(added, branch="feature")
    app = App(github, RecordingGenerator())
    for fake, is_own in ((github, True), (github.add_repository(second.directory, "octo/second"), False)):
        RecordingGenerator.prompts = ""
        app.run("pull_request", fake.open_pull().event())
        assert ("count_late" in RecordingGenerator.prompts, "SECRET" in RecordingGenerator.prompts) == (True, is_own)


def test_cache_eviction_skips_locked_directories(app):
    def create_cache_entry(repository_id, age):
        with app.directories.lock_directory(job.Job("review", "a", 7, repository_id)) as directory:
            (directory / "data").write_bytes(bytes(1000))
            os.utime(directory, (time.time() - age,) * 2)
        return directory

    directories = [
        create_cache_entry(repository_id, age) for repository_id, age in ((1, 0), (11, 10), (2, 20), (3, 8 * 24 * 3600))
    ]
    for limit, remaining_count in ((10**6, 3), (2500, 2)):
        RepositoryCache(limit).enforce_size_limit()
        assert [directory for directory in directories if directory.exists()] == directories[:remaining_count]
    app.directories.remove_repositories(job.Job("forget", "b", 7, removed=[1]))
    with app.directories.lock_directory(job.Job("review", "a", 7, 11)):
        RepositoryCache(0).enforce_size_limit()
    assert [directory for directory in directories if directory.exists()] == [directories[1]]


def test_cleanup_deletes_uninstalled_repository(github, app, pull):
    with app.directories.lock_directory(app.job("pull_request", pull.event())) as directory:
        removed = {"action": "removed", "repositories_removed": [{"id": github.repository_id}]}
    run_cleanup(app.queue, app.directories, set())
    assert directory.exists()
    app.queue.accept_job(app.job("installation_repositories", removed))
    run_cleanup(app.queue, app.directories, set())
    assert not directory.exists()


def test_a_later_push_fetches_only_what_is_new(repo, github, app, pull, tmp_path):
    repo.commit({"large.bin": os.urandom(200_000)})
    for number in range(2):
        repo.commit({"README": str(number)})
        app.run("pull_request", pull.event("synchronize"))
    assert 200_000 < sum(pack.stat().st_size for pack in (tmp_path / "cache").rglob("*.pack")) < 300_000


def test_deleting_comments_does_not_reset_rate_limit(github, app, pull, monkeypatch):
    monkeypatch.setattr(handlers, "MAX_ANSWERS_PER_HOUR", 2)
    for _ in range(3):
        app.run(*pull.comment_event(pull.add_issue_comment("/summarize help", pull.author)))
        pull.issue_comments.clear()
    assert len(github.reactions) == 2


def test_failed_work_may_be_delivered_again_and_finished_work_is_pruned(app, pull, tmp_path):
    def set_all_statuses(status):
        with closing(sqlite3.connect(tmp_path / "app.sqlite")) as stored, stored:
            stored.execute("UPDATE workflow_status SET status = ?", [status])

    first = app.job("pull_request", pull.event())
    assert [app.queue.accept_job(first), app.queue.accept_job(first)] == [True, False]
    set_all_statuses("ERROR")
    assert app.queue.accept_job(first)
    set_all_statuses("SUCCESS")
    second = replace(first, delivery="second")
    app.queue.accept_job(second)
    app.queue.prune_jobs()
    assert not app.queue.accept_job(first)
    app.queue.prune_jobs(timedelta(seconds=-60))
    assert [app.queue.accept_job(first), app.queue.accept_job(second)] == [True, False]


def test_only_missed_deliveries_are_redelivered(github, app):
    def record_delivery(guid, status, when=None):
        listed = {"id": next(github.ids), "guid": guid, "status_code": status, "delivered_at": when or payloads.now()}
        github.app.deliveries.append(listed)
        return f"/app/hook/deliveries/{listed['id']}/attempts"

    github.app.send = lambda guid: None
    record_delivery("too old", 0, "2020-01-01T00:00:00Z")
    record_delivery("twice", 0)
    missed = [record_delivery("twice", 503), record_delivery("wrong secret", 401)]
    for guid, status in (("later", 0), ("malformed", 400), *((str(n), 202) for n in range(120)), ("later", 202)):
        record_delivery(guid, status)
    Redelivery(app.identity).redeliver_missed()
    assert [path for method, path in github.requests if method == "POST"] == missed
