"""`docverb gitlab` against the fake GitLab, and the Code Quality report."""

import json
from pathlib import Path

import pytest
import yaml

from bot.review import markers
from tests.support.cli import run_docverb
from tests.support.fake_gitlab.server import PROJECT_ID, REPORTER
from tests.support.paths import ROOT

REPORT_PATH = Path("gl-code-quality-report.json")
SOURCE = 'def wait(limit):\n    """Wait.\n\n    :param limit: the seconds.\n    """\n    sleep(limit)\n'
STALE_SOURCE = SOURCE.replace("(limit)", "(timeout)")
FIXED_SOURCE = SOURCE.replace("limit", "timeout")


@pytest.fixture
def driver(gitlab_driver):
    """A merge request with two findings: one for a discussion, and one for the summary."""
    before = {"a.py": SOURCE, "b.py": SOURCE, ".github/docverb.yml": "max-comments: 1"}
    gitlab_driver.open_change(before, {"a.py": STALE_SOURCE, "b.py": STALE_SOURCE})
    return gitlab_driver


def list_resolved_states(driver):
    return [note["resolved"] for thread in driver.change.threads for note in thread["notes"]]


def test_thread_is_resolved_when_fixed_and_reopened_when_reverted(driver):
    driver.run_job()
    for source, expected in ((FIXED_SOURCE, True), (STALE_SOURCE, False)):
        driver.repo.commit({"a.py": source})
        driver.run_job()
        assert list_resolved_states(driver) == [expected]


def test_reporter_token_marks_fixed_without_resolving(driver):
    driver.server.token = driver.server.create_token(access_level=REPORTER)
    driver.run_job()
    driver.repo.commit({"a.py": FIXED_SOURCE})
    driver.run_job()
    assert list_resolved_states(driver) == [False]
    assert markers.is_marked_fixed(driver.list_inline_notes()[0].body)


@pytest.mark.parametrize("former_username", [None, "maintainer"])
def test_replaced_token_repeats_nothing_and_still_resolves(driver, former_username):
    server = driver.server
    former_token = server.create_token(former_username)
    driver.run_job(GITLAB_TOKEN=former_token)
    server.revoke_token(former_token)
    server.requests.clear()
    driver.run_job()
    assert server.writes == []
    driver.repo.commit({"a.py": FIXED_SOURCE, "b.py": FIXED_SOURCE})
    driver.run_job()
    assert list_resolved_states(driver) == [True, True]
    assert "✅" in driver.list_summaries()[-1]
    server.requests.clear()
    driver.run_job()
    assert server.writes == []


def test_own_summary_is_found_on_second_page_and_person_named_like_bot_is_ignored(driver):
    person = driver.server.add_user(f"project_{PROJECT_ID}_bot_1")
    for _ in range(100):
        driver.change.add_discussion(markers.format_summary_marker([]), person)
    driver.run_job()
    driver.run_job()
    assert [method for method, _ in driver.server.writes] == ["POST", "POST"]


def test_suggestion_outside_hunks_of_renamed_file_applies(gitlab_driver):
    before = 'def ready(tries):\n    """Allow up to 3 tries."""\n' + "    step()\n" * 18 + "    return tries <= 3\n"
    prefix = "import os\n" + "\n" * 9
    after = f"import sys\nimport re\n{prefix}{before}".replace("<= 3", "<= 5").replace("import os\n", "")
    gitlab_driver.open_change({"a.py": prefix + before}, {"a.py": None, "b.py": after})
    gitlab_driver.run_job()
    position = gitlab_driver.change.threads[0]["notes"][0]["position"]
    assert [position[key] for key in ("old_path", "old_line", "new_path", "new_line")] == ["a.py", 12, "b.py", 13]
    gitlab_driver.change.apply_suggestions()
    assert gitlab_driver.repo.read("b.py") == after.replace("up to 3", "up to 5")


@pytest.mark.parametrize(
    ("token_scope", "expected_message"),
    [("", "GITLAB_TOKEN is not set"), ("read_api", "`api` scope"), ("revoked", "GitLab answered 401")],
)
def test_report_is_written_without_usable_token(driver, token_scope, expected_message):
    token = token_scope and driver.server.create_token(scope=token_scope)
    if token_scope == "revoked":
        driver.server.revoke_token(token)
    result = driver.run_job(GITLAB_TOKEN=token, arguments=("--fail-on", "stale-param"))
    assert (result.status, expected_message in result.err) == (1, True)
    assert [issue["location"]["path"] for issue in json.loads(REPORT_PATH.read_text())] == ["a.py", "b.py"]


def test_merged_results_pipeline_fetches_and_reviews_source_head(driver, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    head, target = (driver.repo.git("rev-parse", branch) for branch in ("feature", "main"))
    driver.run_job(
        CI_COMMIT_SHA="f" * 40, CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=head, CI_MERGE_REQUEST_TARGET_BRANCH_SHA=target
    )
    assert [note.path for note in driver.list_inline_notes()] == ["a.py"]


def test_branch_pipeline_writes_empty_report_without_following_link(driver):
    REPORT_PATH.symlink_to("a.py")
    assert driver.run_job(CI_MERGE_REQUEST_IID="").status == 0
    assert (json.loads(REPORT_PATH.read_text()), driver.repo.read("a.py")) == ([], STALE_SOURCE)


@pytest.mark.parametrize(
    ("name", "value"),
    [("CI_SERVER_URL", ""), ("CI_MERGE_REQUEST_IID", "one"), ("CI_COMMIT_SHA", "HEAD"), ("GITLAB_TOKEN", "two words")],
)
def test_invalid_variable_gives_one_line_error(driver, name, value):
    result = driver.run_job(**{name: value})
    assert (result.status, result.err.count("\n"), name in result.err) == (2, 1, True)


def test_format_has_root_relative_paths_and_stable_distinct_fingerprints(repo, monkeypatch):
    repo.commit({"src/a.py": STALE_SOURCE * 2, "src/b.py": STALE_SOURCE})
    monkeypatch.chdir(repo.directory / "src")
    issues = run_docverb("check", ".", "--format", "gitlab").json
    assert issues[0].keys() == {"description", "check_name", "fingerprint", "severity", "location"}
    assert issues[0]["location"] == {"path": "src/a.py", "lines": {"begin": 4}}
    fingerprints = {issue["fingerprint"] for issue in issues}
    assert len(fingerprints) == 3
    repo.write({"src/b.py": "\n" + STALE_SOURCE})
    assert {issue["fingerprint"] for issue in run_docverb("check", ".", "--format", "gitlab").json} == fingerprints


@pytest.mark.parametrize("is_name_taken", [False, True])
def test_notes_of_the_ghost_user_are_own_and_those_of_a_person_named_ghost_are_not(driver, is_name_taken):
    server = driver.server
    person = server.add_user("ghost" if is_name_taken else "ghostwriter")
    former_token = server.create_token()
    driver.run_job(GITLAB_TOKEN=former_token)
    server.delete_token_bot(former_token)
    driver.change.add_discussion(markers.format_summary_marker([]), person)
    server.requests.clear()
    driver.run_job()
    assert server.writes == []


@pytest.mark.parametrize("old_path", ["a.py", "old.py", None])
def test_collapsed_diff_gets_a_thread(gitlab_driver, old_path):
    unchanged = "".join(f"OLD_{index} = {index}\n" for index in range(6000))
    added = "".join(f"NEW_{index} = {index}\n" for index in range(2000))
    before = {old_path: unchanged + SOURCE} if old_path else {}
    gitlab_driver.open_change(before, {**dict.fromkeys(before), "a.py": added + unchanged + STALE_SOURCE})
    assert [diff["diff"] for diff in gitlab_driver.change.list_diffs()] == [""]
    gitlab_driver.run_job()
    assert [(note.path, note.line) for note in gitlab_driver.list_inline_notes()] == [("a.py", 8004)]


def test_diffs_beyond_the_first_page_get_a_thread(gitlab_driver):
    others = {f"data/{index}.txt": f"{index}\n" for index in range(101)}
    gitlab_driver.open_change({"z.py": SOURCE}, {**others, "z.py": STALE_SOURCE})
    gitlab_driver.run_job()
    assert [note.path for note in gitlab_driver.list_inline_notes()] == ["z.py"]


EXAMPLE = yaml.safe_load((ROOT / "examples/gitlab/docverb.yml").read_text())
MERGE_REQUEST_RULE = {"if": '$CI_PIPELINE_SOURCE == "merge_request_event"'}
BRANCH_RULE = {"if": "$CI_COMMIT_BRANCH"}


def list_pipeline_jobs(project_jobs, true_rule):
    """Return the jobs of the pipeline in which only `true_rule` holds, as GitLab selects them."""

    def is_selected(rules):
        return any(rule in (true_rule, {"when": "always"}) for rule in rules)

    jobs = {**EXAMPLE, **project_jobs}
    workflow = jobs.pop("workflow", None)
    # Only `workflow: rules` lifts the default of `only: [branches, tags]`.
    default_rules = [{"when": "always"} if workflow else BRANCH_RULE]
    selected = {name: job for name, job in jobs.items() if is_selected(job.get("rules", default_rules))}
    has_own_stage = any(job.get("stage") not in (".pre", ".post") for job in selected.values())
    return set(selected) if has_own_stage and (not workflow or is_selected(workflow["rules"])) else set()


@pytest.mark.parametrize(
    ("test_job", "expected_merge_request_jobs"), [({}, {"test", "docverb"}), ({"rules": [BRANCH_RULE]}, set())]
)
def test_example_creates_no_pipeline_without_the_tests_and_stops_no_job(test_job, expected_merge_request_jobs):
    assert list_pipeline_jobs({"test": test_job}, MERGE_REQUEST_RULE) == expected_merge_request_jobs
    assert list_pipeline_jobs({"test": test_job}, BRANCH_RULE) == {"test", "docverb-target-report"}


@pytest.mark.parametrize("name", ["docverb", "docverb-target-report"])
def test_example_job_uploads_the_report_and_needs_no_stage_or_default_of_the_project(name):
    job = EXAMPLE[name]
    assert job["artifacts"]["reports"]["codequality"] == str(REPORT_PATH)
    assert (job["stage"], job["needs"], job["inherit"]) == (".post", [], {"default": ["tags"]})
