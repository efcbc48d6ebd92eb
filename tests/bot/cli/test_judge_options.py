"""The judge on the command line: batch files, a server with the reply cache, the audit, and gates."""

import json
import re
import subprocess
import sys

import pytest

from bot.settings import SETTINGS_PATH
from tests.support.action import create_action_runner
from tests.support.batch import answer_requests
from tests.support.cli import collect_findings, run_docverb
from tests.support.fake_model_server import MODEL_NAME, FakeModelServer

OLD_CODE = 'def pick_job(jobs):\n    """Choose a job from the queue."""\n    return min(jobs, key=get_start_time)\n'
NEW_CODE = OLD_CODE.replace("min(", "max(")
PAGE = "# Jobs\n\n`pick_job` takes the earliest job.\n"
# The quote, the evidence and the replacement of each false statement. The last two are the self-test's.
CLAIMS = (
    ("the earliest job", "return max(jobs, key=get_start_time)", "the latest job"),
    ("returns `None`", "raise LookupError(size)", None),
    ("3 times", "def find_locker(lockers, size, attempts=8):", None),
)
REVIEW = ("review", "--base", "main")
AUDIT = ("check", ".", "--audit")
GATE = ("--fail-on", "wrong-claim")


def get_reply_text(body):
    passages = re.findall(r"### Passage (\d+).*\n((?:\+?>.*\n?)+)", body["messages"][-1]["content"])
    claims = [
        {"passage": int(number), "quote": quote, "evidence": evidence, "replacement": replacement}
        | {"reason": "The code differs.", "caused_by_change": True, "confidence": "high"}
        for number, text in passages
        for quote, evidence, replacement in CLAIMS
        if quote in text
    ]
    return json.dumps({"claims": claims})


def commit_change(repo, settings=""):
    repo.commit({"jobs.py": OLD_CODE, "README.md": PAGE, SETTINGS_PATH: settings})
    repo.commit({"jobs.py": NEW_CODE}, branch="feature")


@pytest.fixture
def server(monkeypatch):
    with FakeModelServer() as fake:
        fake.get_reply_text = get_reply_text
        monkeypatch.setenv("DOCVERB_MODEL_URL", fake.url)
        monkeypatch.setenv("DOCVERB_MODEL", MODEL_NAME)
        yield fake
    assert fake.violations == []


def exchange_batch(directory, *command):
    """Write the requests of `command`, answer them, and return the options of the second run."""
    requests, replies = directory / "requests.md", directory / "replies.md"
    assert run_docverb(*command, "--requests", requests).status == 0
    answer_requests(requests, replies, get_reply_text)
    return "--requests", requests, "--replies", replies


@pytest.mark.parametrize("command", [REVIEW, AUDIT, ("review", "--last", "1")])
def test_batch_files_in_the_working_tree_give_findings_without_a_call(repo, server, command):
    commit_change(repo)
    options = exchange_batch(repo.directory, *command)
    assert {json.loads(line)["body"]["model"] for line in repo.read("requests.md").splitlines()} == {MODEL_NAME}
    document = run_docverb(*command, *options, "--format", "json").json
    (finding,) = document["findings"]
    assert (finding["rule"], finding["source"], finding["line"]) == ("wrong-claim", "model", 3)
    assert (document["usage"]["unjudged_passages"], document["skipped"]) == (0, [])
    assert (repo.read("requests.md"), server.payloads) == ("", [])


def test_requests_file_that_an_earlier_run_left_changes_no_result(repo):
    repo.commit({"jobs.py": OLD_CODE, "README.md": PAGE})
    repo.write({"jobs.py": OLD_CODE.replace("pick_job", "select_job")})
    run_docverb(*REVIEW, "--requests", "requests.jsonl")
    answer_requests(repo.directory / "requests.jsonl", repo.directory / "replies.jsonl", lambda _: '{"claims": []}')
    result = run_docverb(*REVIEW, "--replies", "replies.jsonl", "--format", "json")
    assert [finding["rule"] for finding in result.json["findings"]] == ["stale-name"]
    assert (result.json["usage"]["requests"], result.err.count("custom_id")) == (2, 0)


def test_replies_work_with_every_format_and_with_fixes(repo, tmp_path):
    commit_change(repo)
    options = exchange_batch(tmp_path, *REVIEW)
    for output_format in ("text", "github", "sarif", "gitlab"):
        assert "the earliest job" in run_docverb(*REVIEW, *options, "--format", output_format).out
    assert "+`pick_job` takes the latest job." in run_docverb(*REVIEW, *options, "--diff").out
    run_docverb(*REVIEW, *options, "--fix")
    assert repo.read("README.md") == PAGE.replace("earliest", "latest")


def test_pull_request_has_the_token_budget_of_its_base(repo, github, tmp_path):
    commit_change(repo)
    repo.commit({SETTINGS_PATH: "token-budget: 0\n"})
    command = ("review", "--pr", f"{github.repository}#{github.open_pull().number}")
    assert len(collect_findings(*command, *exchange_batch(tmp_path, *command))) == 1


def test_batch_files_load_no_drafting_model(repo, tmp_path, monkeypatch):
    loaded = []
    monkeypatch.setattr("bot.model_loading.lazy_generator.load_generator", lambda *key: loaded.append(key))
    repo.commit({"jobs.py": OLD_CODE})
    repo.write({"jobs.py": OLD_CODE + "\n\ndef drain_queue(queue):\n    while queue:\n        queue.pop().cancel()\n"})
    result = run_docverb(*REVIEW, "--requests", tmp_path / "requests")
    assert (result.status, loaded) == (0, [])
    assert "run no local model" in result.err


@pytest.mark.parametrize("command", [REVIEW, AUDIT])
def test_second_run_sends_nothing(repo, server, command):
    commit_change(repo)
    first = run_docverb(*command, "--format", "json").json
    request_count = len(server.payloads)
    second = run_docverb(*command, "--format", "json").json
    assert len(first["findings"]) == 1
    assert (second["findings"], second["usage"]["cached_requests"]) == (first["findings"], request_count)
    assert len(server.payloads) == request_count


def test_only_an_audit_sends_and_it_does_not_share_the_result_cache(repo, server):
    commit_change(repo)
    repo.write({f"constants_{index}.py": "SIZE = 1\n" for index in range(40)})
    assert (collect_findings("check", "."), server.payloads) == ([], [])
    result = run_docverb(*AUDIT)
    assert re.search(r"Sending \d+ requests, about [\d,]+ input tokens; 0 more cached", result.err)
    assert re.search(r"The model judged (\d+) of \1 passages: 2 requests", result.out)
    assert "README.md:3: wrong-claim" in result.out
    assert collect_findings("check", ".") == []


def test_audit_sends_nothing_from_excluded_or_ignored_files(repo, server):
    commit_change(repo, "exclude: [private.py]\n")
    files = {
        f"{name}.py": f'def get_{name}():\n    """Get it."""\n    return "SECRET"\n' for name in ("private", "local")
    }
    repo.write(files | {".gitignore": "local.py\n", "README.md": PAGE + "\nCall `get_private()` or `get_local()`.\n"})
    assert len(collect_findings(*AUDIT)) == 1
    assert "SECRET" not in json.dumps(server.payloads)


def test_without_a_model_the_output_says_what_was_not_checked(repo):
    commit_change(repo)
    result = run_docverb(*REVIEW)
    assert "README.md:3 (pick_job)" in result.out
    assert "Statements about behaviour were not checked" in result.err
    assert {"path": "README.md", "line": 3, "symbol": "pick_job"} in run_docverb(*REVIEW, "--format", "json").json[
        "related"
    ]
    assert "were not checked" in run_docverb("check", ".", "--format", "json").json["notes"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (AUDIT, "--audit needs a model"),
        (("check", ".", "--requests", "requests"), "--requests needs --audit"),
        (("check", ".", "--fail-on", "missing-doc"), "only `review` reports that rule"),
        ((*REVIEW, "--replies", "absent"), "--replies absent: No such file"),
        ((*REVIEW, "--requests", "absent/requests"), "expected a file in an existing directory"),
        (("review", "--last", "1", "--fix"), "--fix cannot be combined with --last"),
    ],
)
def test_invalid_options_name_the_cause(repo, arguments, message):
    commit_change(repo)
    result = run_docverb(*arguments)
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize("command", [REVIEW, ("check", "."), (*REVIEW, "--requests", "requests")])
def test_gate_in_the_settings_warns_if_no_model_judges(repo, command):
    commit_change(repo, "fail-on: [wrong-claim]\n")
    result = run_docverb(*command)
    assert result.status == 0
    assert "cannot fail this run" in result.err


@pytest.mark.parametrize("command", [REVIEW, ("check", ".")])
def test_gate_on_the_command_line_warns_if_no_model_judges(repo, command):
    commit_change(repo)
    result = run_docverb(*command, *GATE)
    assert result.status == 0
    assert "cannot fail this run" in result.err


def test_git_ignored_file_is_not_sent_even_if_it_is_named(repo, server):
    commit_change(repo)
    repo.write(
        {".gitignore": "private/\n", "private/keys.py": 'def get_key():\n    """Return it."""\n    return 7741\n'}
    )
    for argument in ("private", "private/keys.py"):
        skipped = run_docverb("check", argument, "--audit", "--format", "json").json["skipped"]
        assert skipped == [{"path": "private/keys.py", "reason": "ignored by git, so the model did not read it"}]
    assert server.payloads == []


@pytest.mark.parametrize("command", [REVIEW, (*REVIEW, "--head", "HEAD"), AUDIT])
def test_tracked_file_that_matches_gitignore_is_not_sent(repo, server, command):
    secret = 'def pick_job(jobs):\n    """SECRET: pick a job."""\n    return SECRET\n'
    repo.commit(dict.fromkeys(["local/edited.py", "local/deleted.py", ":odd.py", "app/keys.py"], secret))
    commit_change(repo)
    undocumented = "\n\ndef drain_queue(queue):\n    while queue:\n        queue.pop().cancel(SECRET)\n"
    repo.commit({"local/edited.py": secret + undocumented, "local/deleted.py": None})
    repo.commit({".gitignore": "local/\r\n*odd.py\r\n*.md\r\n!README.md\r\n", "app/.gitignore": "/keys.py\n"})
    document = run_docverb(*command, "--requests", "requests", "--format", "json").json
    assert {"path": "local/edited.py", "reason": "ignored by git, so the model did not read it"} in document["skipped"]
    assert "earliest job" in repo.read("requests")
    assert "SECRET" not in repo.read("requests")


@pytest.mark.parametrize(
    ("old_path", "new_path", "new_value"),
    [("keys.py", "private/keys.py", "2"), ("keys.py", "private/other.py", "1"), ("private/keys.py", "keys.py", "2")],
)
def test_file_that_moves_to_or_from_an_excluded_path_is_not_sent(repo, old_path, new_path, new_value):
    code = 'def get_key():\n    """Return the key."""\n    return SECRET + {}\n'
    repo.commit(
        {old_path: code.format(1), "README.md": "`get_key` returns it.\n", SETTINGS_PATH: "exclude: [private/]"}
    )
    repo.write({old_path: None, new_path: code.format(new_value)})
    run_docverb(*REVIEW, "--requests", "requests")
    assert repo.read("requests") == ""


def test_code_change_without_related_passages_has_the_note_about_the_absent_model(repo):
    repo.commit({"limits.py": "LIMIT = 1\n"})
    repo.write({"limits.py": "LIMIT = 2\n"})
    assert "Statements about behaviour were not checked" in run_docverb(*REVIEW).err


def test_audit_prints_its_estimate_first_with_batch_files(repo):
    commit_change(repo)
    first_line = run_docverb(*AUDIT, "--requests", "requests").err.splitlines()[0]
    assert re.fullmatch(r"Unanswered: 2 requests, about [\d,]+ input tokens; 0 more in --replies.", first_line)


def test_self_test_is_counted_once_in_a_review_with_drafts(repo):
    commit_change(repo)
    repo.write({"queue.py": "def drain_queue(queue):\n    while queue:\n        queue.pop().cancel()\n"})
    usage = run_docverb(*REVIEW, "--requests", "requests", "--format", "json").json["usage"]
    assert usage["requests"] == len(repo.read("requests").splitlines()) > 2


def test_malformed_self_test_reply_rejects_the_model_for_every_replayed_commit(repo, tmp_path):
    commit_change(repo)
    repo.commit({"jobs.py": NEW_CODE.replace("get_start_time", "get_end_time")})
    command, requests, replies = ("review", "--last", "2"), tmp_path / "requests", tmp_path / "replies"
    run_docverb(*command, "--requests", requests)
    answer_requests(requests, replies, lambda body: "Sorry." if "find_locker" in str(body) else get_reply_text(body))
    assert collect_findings(*command, "--replies", replies) == []


def test_audit_keeps_the_baseline_entry_of_a_passage_that_it_does_not_send(repo, server):
    commit_change(repo, "baseline: known.json\n")
    run_docverb(*AUDIT, "--update-baseline")
    repo.write({"jobs.py": NEW_CODE.replace("pick_job", "select_job")})
    run_docverb("check", "README.md", "--audit", "--update-baseline")
    assert "wrong-claim" in repo.read("known.json")


def test_check_imports_no_retrieval_or_request_module(repo):
    commit_change(repo)
    script = "import sys; from bot.cli.main import main; main(['check', 'jobs.py']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {name for name in modules if re.match(r"engine\.(judging|index\.retrieval)\.|httpx", name)} == {
        "engine.judging.judgment",
        "engine.judging.kinds",
    }


def test_gate_in_the_action_warns_if_no_model_judges(repo, github, tmp_path, monkeypatch):
    commit_change(repo)
    monkeypatch.setenv("DOCVERB_FAIL_ON", "wrong-claim")
    result = create_action_runner(tmp_path, monkeypatch)(github.open_pull().event())
    assert result.status == 0
    assert "::warning::`fail-on` names wrong-claim" in result.out


@pytest.mark.parametrize("settings", ["", "token-budget: 0\n"])
def test_gate_fails_on_passages_that_were_not_judged(repo, server, settings):
    commit_change(repo, settings)
    server.get_reply_text = lambda payload: "Sorry."
    assert run_docverb(*REVIEW).status == 0
    result = run_docverb(*REVIEW, *GATE)
    assert result.status == 1
    assert "did not read everything: wrong-claim" in result.err


def test_gate_fails_on_files_past_the_limit(repo, monkeypatch):
    commit_change(repo)
    assert run_docverb(*REVIEW, "--fail-on", "stale-param").status == 0
    monkeypatch.setattr("bot.review.service.MAX_FILES", 0)
    assert run_docverb(*REVIEW, "--fail-on", "stale-param").status == 1


def test_baseline_entry_of_a_model_survives_runs_that_do_not_judge(repo, server):
    commit_change(repo, "baseline: known.json\n")
    run_docverb(*AUDIT, "--update-baseline")
    for command in (("check", "."), (*AUDIT, "--requests", "requests")):
        run_docverb(*command, "--update-baseline")
        assert run_docverb(*AUDIT, "--format", "json").json["baselined"] == 1
    repo.write({"jobs.py": OLD_CODE})
    run_docverb(*AUDIT, "--update-baseline")
    assert json.loads(repo.read("known.json"))["findings"] == []


@pytest.mark.parametrize("command", [("evaluate",), ("evaluate", "consistency")])
def test_evaluate_scores_the_bundled_set_through_a_server_or_batch_files(tmp_path, server, command):
    batch_card = run_docverb(*command, *exchange_batch(tmp_path, *command), "--format", "json").json
    assert server.payloads == []
    server_card = run_docverb(*command, "--format", "json").json
    for card in (batch_card, server_card):
        assert (card["self_test"], card["unanswered_requests"]) == ("passed", {})
        assert card["comments"]["wrong"] > card["found"]
