"""The Action against API errors, slow writes, renames, partial clones, invalid settings and unreadable files."""

import subprocess
import tempfile
import time

import pytest
import requests

from bot.forges.github.forge import create_forge
from bot.git.client import Git
from bot.review import markers
from tests.support.action import create_action_runner, replace_sleep
from tests.support.cli import run_docverb
from tests.support.samples import JAVA

SETTINGS_PATH = ".github/docverb.yml"
FAIL_ON = "fail-on: [wrong-verb]\n"
BINARY = b"\0" + JAVA.wrong.encode()


@pytest.fixture
def sleep_seconds(monkeypatch):
    recorded = []
    replace_sleep(monkeypatch, recorded.append)
    return recorded


@pytest.fixture
def action(github, tmp_path, monkeypatch, sleep_seconds):
    return create_action_runner(tmp_path, monkeypatch)


@pytest.fixture
def open_pull(repo, github):
    def commit_and_open(base_settings=FAIL_ON, head_files=None):
        repo.commit({JAVA.path: JAVA.before, SETTINGS_PATH: base_settings})
        repo.commit({JAVA.path: JAVA.wrong} if head_files is None else head_files, branch="feature")
        return github.open_pull()

    return commit_and_open


def shorten_review_timeout(monkeypatch):
    """Shorten only the create-review request's read timeout, so that a slow machine fails no other request."""
    send = requests.Session.send

    def send_with_timeout(session, request, **options):
        if request.url.endswith("/reviews"):
            options["timeout"] = (None, 0.2)
        return send(session, request, **options)

    monkeypatch.setattr(requests.Session, "send", send_with_timeout)


def assert_reported_without_posting(result, pull, tmp_path):
    assert (result.status, pull.reviews) == (1, [])
    assert f"::warning file={JAVA.path},line=7," in result.out
    assert "Posting failed" in result.out
    assert "**wrong-verb**" in (tmp_path / "summary.md").read_text()
    assert "findings=1\n" in (tmp_path / "output").read_text()


def test_transient_errors_are_retried(github, action, open_pull, sleep_seconds):
    pull = open_pull()
    for status in (422, 503, 429):
        github.fail("GET", "/files$", status)
    github.fail("POST", "/reviews$", 429)
    assert action(pull.event()).status == 1
    assert (len(pull.review_comments), sleep_seconds) == (1, [0.5, 1, 60, 60])


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/files$", 422),
        ("GET", "/issues/1/comments$", 500),
        ("POST", "/reviews$", 502),
        ("POST", "/reviews$", 307),
    ],
)
def test_a_persistent_error_keeps_the_review_and_its_status(github, action, open_pull, tmp_path, method, path, status):
    pull = open_pull()
    github.fail(method, path, status, times=20)
    assert_reported_without_posting(action(pull.event()), pull, tmp_path)


def test_an_exhausted_rate_limit_needs_no_api_request(repo, github, action, open_pull, tmp_path, sleep_seconds):
    pull = open_pull()
    merge_base = pull.base_sha
    repo.git("checkout", "-q", "main")
    repo.commit({"README": "later"})
    headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3000)}
    github.fail("GET", "^/repos/", 403, times=20, headers=headers, message="API rate limit exceeded")
    assert_reported_without_posting(action(pull.event()), pull, tmp_path)
    assert f"--base {merge_base[:12]}" in (tmp_path / "summary.md").read_text()
    assert sleep_seconds == []


def test_a_failed_login_lookup_does_not_duplicate_comments(github, action, open_pull, monkeypatch):
    pull = open_pull()
    monkeypatch.setenv("GITHUB_TOKEN", github.user_token)
    action(pull.event())
    github.fail("GET", "^/user$", 503, times=20)
    github.fail("POST", "^/graphql$", 503, times=20)
    assert (action(pull.event()).status, len(pull.reviews)) == (1, 1)


def test_an_answer_that_cannot_be_posted_is_in_the_step_summary(github, action, open_pull, tmp_path):
    pull = open_pull()
    name, event = pull.comment_event(pull.add_issue_comment("/summarize help", pull.author))
    github.fail("POST", "/issues/1/comments$", 500, times=20)
    assert action(event, name).status == 0
    assert "docverb: /summarize" in (tmp_path / "summary.md").read_text()


def test_a_renamed_repository_gets_the_review(github, action, open_pull):
    pull = open_pull()
    event = pull.event()
    github.rename("acme/renamed")
    assert "Posted 1 comment" in action(event).err
    assert (len(pull.reviews), github.writes) == (1, [("POST", "/repos/acme/renamed/pulls/1/reviews")])


def test_a_redirected_write_is_resent_after_the_hook(github, open_pull):
    pull = open_pull()
    forge = create_forge(github.token, github.repository, pull.number)
    write_counts = []
    forge.client.before_write = lambda: write_counts.append(len(github.writes))
    github.rename("acme/renamed")
    forge.create_conversation_comment("text")
    assert (write_counts, len(pull.issue_comments)) == ([0, 1], 1)


@pytest.mark.parametrize(
    ("kind", "status"), [("review", None), ("review", 502), ("summary", 504), ("answer", 504), ("reply", 504)]
)
def test_a_write_that_is_stored_late_is_sent_once(github, action, open_pull, monkeypatch, kind, status):
    pull = open_pull("max-comments: 0" if kind == "summary" else "")
    name, event, path = "pull_request", pull.event(), "/reviews" if kind == "review" else "/issues/1/comments"
    if kind == "answer":
        name, event = pull.comment_event(pull.add_issue_comment("/summarize help", pull.author))
    elif kind == "reply":
        name, event = pull.comment_event(pull.add_review_comment("/summarize help", pull.author, JAVA.path, 7))
        path = "/replies"
    if status is None:
        shorten_review_timeout(monkeypatch)
    github.delay("POST", f"{path}$", status)
    replace_sleep(monkeypatch, lambda seconds: seconds > 2 and github.process_delayed_requests())
    result = action(event, name)
    assert (result.status, "Posting failed" in result.out) == (0, False)
    assert sum(write_path.endswith(path) for _, write_path in github.writes) == 1
    assert sum(item["user"]["type"] == "Bot" for item in (*pull.review_comments, *pull.issue_comments)) == 1


def test_a_timed_out_write_is_never_resent(github, action, open_pull, monkeypatch, tmp_path):
    pull = open_pull()
    shorten_review_timeout(monkeypatch)
    github.delay("POST", "/reviews$")
    assert_reported_without_posting(action(pull.event()), pull, tmp_path)
    github.process_delayed_requests()
    assert len(pull.reviews) == 1


@pytest.mark.parametrize("options", [["--filter=blob:none", "--sparse"], ["--filter=tree:0", "--no-checkout"]])
def test_a_partial_clone_causes_one_fetch(repo, github, action, open_pull, tmp_path, monkeypatch, options):
    pull = open_pull()
    repo.git("config", "uploadpack.allowFilter", "true")
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    subprocess.run(["git", "clone", "-q", *options, repo.directory.as_uri(), tmp_path / "partial"], check=True)
    monkeypatch.chdir(tmp_path / "partial")
    subprocess.run(["git", "remote", "set-url", "origin", github.clone_url], check=True)
    assert (action(pull.event()).status, len(pull.review_comments)) == (1, 1)
    assert sum(path.endswith("/info/refs") for _, path in github.git_requests) == 1
    github.fail("GET", "/info/refs$", 403)
    assert action(pull.event()).status == 2


def test_git_readers_exit_before_the_temporary_repository_is_removed(action, open_pull, monkeypatch):
    pull = open_pull()
    readers, exit_statuses = [], []
    start, cleanup = Git.start, tempfile.TemporaryDirectory.cleanup

    def record_start(git, *arguments, **options):
        process = start(git, *arguments, **options)
        if "cat-file" in arguments:
            readers.append(process)
        return process

    def record_cleanup(directory):
        exit_statuses.extend(reader.poll() for reader in readers)
        cleanup(directory)

    monkeypatch.setattr(Git, "start", record_start)
    monkeypatch.setattr(tempfile.TemporaryDirectory, "cleanup", record_cleanup)
    action(pull.event())
    assert exit_statuses
    assert None not in exit_statuses


def test_settings_error_is_reported_until_repaired(repo, action, open_pull, tmp_path):
    pull = open_pull(head_files={SETTINGS_PATH: "'`@octocat': 1"})
    result = action(pull.event())
    assert result.status == 2
    assert f"::error file={SETTINGS_PATH}," in result.out
    for text in (pull.issue_comments[0]["body"], (tmp_path / "summary.md").read_text()):
        assert "unknown setting" in text
        assert "`@octocat" not in text
    repo.commit({JAVA.path: JAVA.wrong})
    assert action(pull.event()).status == 1
    repo.commit({SETTINGS_PATH: FAIL_ON, JAVA.path: JAVA.before})
    assert action(pull.event()).status == 0
    assert "unknown setting" not in pull.issue_comments[0]["body"]


@pytest.mark.parametrize(
    ("base_settings", "head_files", "expected_status"),
    [
        ("fail-on: [wrong-verb", {SETTINGS_PATH: FAIL_ON}, 0),
        ("fail-on: [wrong-verb", {SETTINGS_PATH: "disable: [wrong-verb]", JAVA.path: JAVA.wrong}, 1),
        ("fail-on:\n- typo\n- wrong-verb\n", {SETTINGS_PATH: None, JAVA.path: JAVA.wrong}, 1),
        (f"typo: 1\nexclude: ['*.java']\n{FAIL_ON}", {SETTINGS_PATH: FAIL_ON, JAVA.path: JAVA.wrong}, 0),
        ("typo: 1", {SETTINGS_PATH: "typo: 2"}, 2),
    ],
    ids=["repairs", "repairs-and-disables", "deletes", "keeps-valid-entries", "does-not-repair"],
)
def test_repairing_the_settings_cannot_disable_fail_on(action, open_pull, base_settings, head_files, expected_status):
    assert action(open_pull(base_settings, head_files).event()).status == expected_status


@pytest.mark.parametrize("max_comments", [10, 0], ids=["inline", "summary"])
def test_findings_in_an_unreadable_file_stay_open(repo, action, open_pull, max_comments):
    pull = open_pull(f"max-comments: {max_comments}")

    def push_and_get_body(files):
        repo.commit(files)
        assert action(pull.event()).status == 0
        (comment,) = (*pull.review_comments, *pull.issue_comments)
        return comment["body"]

    push_and_get_body({})
    for files in ({JAVA.path: BINARY}, {JAVA.path: None, "src/Renamed.java": BINARY}):
        body = push_and_get_body(files)
        assert ("wrong-verb" in body, "✅" in body) == (True, False)
    assert "✅" in push_and_get_body({JAVA.path: JAVA.before})


@pytest.mark.parametrize("old_path", ["a.py", "former_name.py"])
def test_findings_stay_open_when_the_old_side_becomes_unreadable(repo, github, action, old_path):
    before = 'def ready(tries):\n    """Allow up to 3 tries."""\n    return tries <= 3\n'
    after = before.replace("<= 3", "<= 5")
    repo.commit({old_path: before})
    repo.commit({old_path: None, "a.py": after}, branch="feature")
    pull = github.open_pull()
    action(pull.event())
    repo.git("checkout", "-q", "main")
    repo.commit({old_path: b"\0"})
    repo.git("checkout", "-q", "-B", "feature")
    repo.commit({old_path: None, "a.py": after})
    assert action(pull.event()).status == 0
    (comment,) = pull.review_comments
    assert markers.read_finding_marker(comment["body"])[1] is False


def test_a_summary_entry_stays_open_until_its_file_is_within_the_limit(repo, action, open_pull, monkeypatch):
    pull = open_pull("max-comments: 0")
    action(pull.event())
    monkeypatch.setattr("bot.review.service.MAX_FILES", 0)
    action(pull.event())
    (summary,) = pull.issue_comments
    assert ("**wrong-verb**" in summary["body"], "✅" in summary["body"]) == (True, False)
    monkeypatch.setattr("bot.review.service.MAX_FILES", 1)
    repo.commit({JAVA.path: JAVA.before})
    action(pull.event())
    assert ("**wrong-verb**" in summary["body"], "✅ 1 " in summary["body"]) == (False, True)


def test_cli_fails_if_pull_request_makes_settings_invalid(open_pull):
    open_pull(head_files={SETTINGS_PATH: "typo: 1"})
    result = run_docverb("review", "--pr", "octo/demo#1")
    assert result.status == 2
    assert "unknown setting" in result.err


def test_cli_posting_failure_keeps_fail_on_status(github, pull, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.read_only_token)
    for options, expected_status in (([], 2), (["--fail-on", "wrong-verb"], 1)):
        result = run_docverb("review", "--pr", "octo/demo#1", "--post", *options)
        assert result.status == expected_status
        assert "pull-requests: write" in result.err


def test_invalid_event_field_is_named(github, action):
    result = action({"pull_request": {"number": 1, "head": {"sha": "main"}}})
    assert (result.status, github.requests) == (2, [])
    assert "`pull_request.head.sha`" in result.err
