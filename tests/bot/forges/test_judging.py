"""A model's findings on each interface that posts: the Action, the GitLab job and the App."""

import json

import pytest
from markdown_it import MarkdownIt

from bot.review import markers
from engine.judging.review import NO_JUDGE_NOTE
from tests.support.fake_model_server import MODEL_NAME, FakeModelServer, build_error
from tests.support.forge_drivers import GitHubDriver
from tests.support.scripted_judge import answer_request, create_claim
from tests.support.server_in_process import create_app

OLD_CODE = '''\
def pick_employee(pool):
    """Choose who works the next shift, preferring veterans."""
    candidates = pool.list_available()
    return max(candidates, key=get_seniority)
'''
NEW_CODE = OLD_CODE.replace("max(", "min(")
PAGE = "# Shifts\n\n`pick_employee` fills a shift with the most senior person.\n"
EVIDENCE = "return min(candidates, key=get_seniority)"
COMMENT_CLAIM = create_claim("preferring veterans", EVIDENCE, "preferring newcomers")
PAGE_CLAIM = create_claim("the most senior person", EVIDENCE, "the least senior person")


@pytest.fixture
def model(monkeypatch):
    with FakeModelServer() as fake:
        monkeypatch.setenv("DOCVERB_MODEL_URL", fake.url)
        fake.claims = [COMMENT_CLAIM, PAGE_CLAIM]
        fake.get_reply_text = lambda payload: answer_request(payload["messages"][-1]["content"], fake.claims)
        yield fake
    assert fake.violations == []


@pytest.fixture
def app_driver(repo, github, tmp_path, monkeypatch):
    app = create_app(github, tmp_path, monkeypatch)
    return GitHubDriver(repo, github, lambda event: app.run("pull_request", event))


def open_change(request, interface, base_files=None):
    driver = request.getfixturevalue(f"{interface}_driver")
    driver.open_change({"roster.py": OLD_CODE, "README.md": PAGE, **(base_files or {})}, {"roster.py": NEW_CODE})
    return driver


def list_fixed_states(driver):
    """Return the states of the page's thread and of the comment's."""
    return [markers.is_marked_fixed(note.body) for note in driver.list_inline_notes()]


def read_report_text(driver, result, tmp_path):
    """Return the check run's summary, the step summary or the GitLab job's log."""
    if result is None:
        return driver.server.check_runs[-1]["output"]["summary"]
    return (tmp_path / "summary.md").read_text() if isinstance(driver, GitHubDriver) else result.out + result.err


@pytest.mark.parametrize("interface", ["github", "gitlab", "app"])
def test_findings_are_posted_and_a_later_push_sends_nothing(request, interface, model, tmp_path):
    driver = open_change(request, interface)
    assert "2 requests (0 cached)" in read_report_text(driver, driver.run_job(), tmp_path)
    page_note, comment_note = driver.list_inline_notes()
    assert "+`pick_employee` fills a shift with the least senior person." in page_note.body
    assert ("```suggestion" in comment_note.body, "preferring newcomers" in comment_note.body) == (True, True)
    model.payloads.clear()
    driver.repo.commit({"data.txt": "unrelated"})
    assert "2 requests (2 cached)" in read_report_text(driver, driver.run_job(), tmp_path)
    assert (model.payloads, driver.list_inline_notes(), driver.list_summaries()) == ([], [page_note, comment_note], [])


@pytest.mark.parametrize("interface", ["github", "gitlab", "app"])
def test_without_a_model_the_related_passages_are_listed_and_nothing_is_posted(request, interface, tmp_path):
    driver = open_change(request, interface)
    text = read_report_text(driver, driver.run_job(), tmp_path)
    assert (NO_JUDGE_NOTE in text, "README.md:3" in text) == (True, True)
    assert (driver.list_inline_notes(), driver.list_summaries()) == ([], [])


@pytest.mark.parametrize("max_comments", [0, 10])
def test_findings_stay_open_until_their_words_are_corrected(request, model, monkeypatch, max_comments):
    driver = open_change(request, "github", {".github/docverb.yml": f"max-comments: {max_comments}"})
    driver.run_job()
    faults = [
        lambda: model.claims.clear(),
        lambda: setattr(model, "get_reply_text", lambda payload: "No JSON."),
        lambda: setattr(model, "find_refusal", lambda payload: build_error("Refused.")),
        lambda: monkeypatch.delenv("DOCVERB_MODEL_URL"),
    ]
    for index, add_fault in enumerate(faults):
        add_fault()
        code = NEW_CODE.replace("list_available()", f"list_available({index})").replace("shift, ", "shift,\n    ")
        driver.repo.commit({"roster.py": code})
        driver.run_job()
        text = "\n".join([*(note.body for note in driver.list_inline_notes()), *driver.list_summaries()])
        assert ("✅" in text, "most senior" in text, "preferring veterans" in text) == (False, True, True)
    driver.repo.commit(
        {"roster.py": NEW_CODE.replace("veterans", "newcomers"), "README.md": PAGE.replace("most", "least")}
    )
    driver.run_job()
    assert list_fixed_states(driver) == ([True, True] if max_comments else [])
    assert ["✅ 2 listed" in summary for summary in driver.list_summaries()] == ([] if max_comments else [True])


@pytest.mark.parametrize(
    ("files", "has_model", "expected"),
    [
        ({"roster.py": OLD_CODE + "\n\nLIMIT = 3\n"}, True, [True, True]),
        ({"roster.py": OLD_CODE}, False, [True, True]),
        ({"roster.py": NEW_CODE.replace("min(candidates", "min(set(candidates)")}, False, [False, False]),
        ({"README.md": None, "docs/shifts.md": PAGE}, False, [False, False]),
        ({"README.md": None}, False, [True, False]),
        ({"README.md": PAGE.replace("\n\n", "\n\n<!-- docverb: ignore[wrong-claim] -->\n")}, True, [True, False]),
    ],
    ids=["reverted", "file-reverted", "evidence-edited", "page-renamed", "page-deleted", "ignored"],
)
def test_thread_ends_with_its_cause_or_its_words(request, model, monkeypatch, files, has_model, expected):
    driver = open_change(request, "gitlab")
    driver.run_job()
    if not has_model:
        monkeypatch.delenv("DOCVERB_MODEL_URL")
    driver.repo.commit(files)
    driver.run_job()
    assert list_fixed_states(driver) == expected


def test_edited_sentence_that_is_still_false_keeps_its_thread(request, model):
    driver = open_change(request, "gitlab")
    driver.run_job()
    driver.repo.commit({"roster.py": NEW_CODE.replace("Choose who", "Select the person who")})
    driver.run_job()
    assert list_fixed_states(driver) == [False, False]


def test_reply_and_reviewed_text_stay_text(request, model):
    words = "@team see [this](http://example.test) --> <img src=x> `a`"
    driver = open_change(request, "gitlab", {"README.md": PAGE.replace("the most senior person", words)})
    model.claims = [create_claim(words, EVIDENCE, "@everyone\n/approve", reason="@everyone")]
    driver.run_job()
    (note,) = driver.list_inline_notes()
    children = [child for token in MarkdownIt().parse(note.body) for child in token.children or ()]
    assert "@team" in note.body
    assert not any(word in child.content for child in children if child.type != "code_inline" for word in ("@", "<img"))
    assert "@everyone" not in note.body


def test_app_ignores_the_model_in_the_settings_and_repeats_no_check_run(request, model, monkeypatch):
    model.model_names = ["expensive", MODEL_NAME]
    monkeypatch.setenv("DOCVERB_MODEL", MODEL_NAME)
    driver = open_change(request, "app", {".github/docverb.yml": "model: expensive"})
    driver.run_job()
    driver.run_job()
    assert "expensive" not in json.dumps(model.payloads)
    assert [len(run["annotations"]) for run in driver.server.check_runs] == [2]


def test_app_fails_a_gate_on_passages_that_the_model_did_not_judge(request, model):
    model.find_refusal = lambda payload: build_error("Refused.")
    driver = open_change(request, "app", {".github/docverb.yml": "fail-on: [wrong-claim]"})
    driver.run_job()
    (run,) = driver.server.check_runs
    assert (run["conclusion"], "did not read everything" in run["output"]["summary"]) == ("failure", True)
