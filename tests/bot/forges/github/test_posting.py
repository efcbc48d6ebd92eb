"""The comments posted on a pull request, through the Action's entry point and the fake GitHub."""

import json
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support.action import build_wrong_verb_files, create_action_runner, replace_sleep
from tests.support.cli import dedent_code, run_docverb
from tests.support.fake_github import payloads
from tests.support.samples import JAVA, SAMPLES


@pytest.fixture
def action(github, tmp_path, monkeypatch):
    replace_sleep(monkeypatch, lambda seconds: None)
    return create_action_runner(tmp_path, monkeypatch)


def open_pull(repo, github, before, after):
    repo.commit(before)
    repo.commit(after, branch="feature")
    return github.open_pull()


def test_suggestions_apply_and_are_then_marked_fixed(repo, github, action, tmp_path):
    pull = open_pull(repo, github, {JAVA.path: JAVA.before}, {JAVA.path: JAVA.after})
    assert action(pull.event()).status == 0
    assert (len(pull.reviews), len(pull.review_comments), pull.issue_comments) == (1, 2, [])
    assert "findings=2\n" in (tmp_path / "output").read_text()
    assert pull.apply_suggestions()
    action(pull.event("synchronize"))
    assert len(pull.reviews) == 1
    assert all("Fixed" in comment["body"] and "suggestion" not in comment["body"] for comment in pull.review_comments)


def test_the_outputs_name_a_json_and_a_sarif_report(action, pull, tmp_path):
    action(pull.event())
    outputs = dict(line.split("=", 1) for line in (tmp_path / "output").read_text().splitlines())
    report, sarif = Path(outputs["report"]), Path(outputs["sarif"])
    assert (outputs["findings"], report.is_relative_to(tmp_path)) == ("1", True)
    assert [finding["rule"] for finding in json.loads(report.read_text())["findings"]] == ["wrong-verb"]
    assert [result["ruleId"] for result in json.loads(sarif.read_text())["runs"][0]["results"]] == ["wrong-verb"]


def test_clean_pull_request_causes_no_writes(repo, github, action):
    pull = open_pull(repo, github, {"README": "a"}, {JAVA.path: JAVA.before})
    assert action(pull.event()).status == 0
    assert github.writes == []


def test_posting_is_idempotent_after_rerun_rebase_and_resolve(repo, github, action, pull):
    action(pull.event())
    pull.resolve(pull.review_comments[0]["id"])
    action(pull.event())
    repo.write({JAVA.path: "\n" * 5 + JAVA.wrong})
    repo.git("commit", "-qa", "--amend", "--no-edit")
    action(pull.event("synchronize"))
    assert len(github.writes) == 1


def test_marker_from_another_author_is_ignored(repo, github, action, pull):
    action(pull.event())
    second = github.open_pull()
    second.add_review_comment(pull.review_comments[0]["body"], "mallory", JAVA.path, 7)
    action(second.event())
    assert [comment["user"]["login"] for comment in second.review_comments] == ["mallory", "github-actions[bot]"]


def test_the_overflow_goes_in_one_summary_that_is_edited(repo, github, action):
    pull = open_pull(repo, github, {"README": ""}, build_wrong_verb_files(12))
    action(pull.event())
    assert (len(pull.review_comments), len(pull.issue_comments)) == (10, 1)
    assert pull.issue_comments[0]["body"].count("**wrong-verb**") == 2
    repo.commit(dict.fromkeys(build_wrong_verb_files(12)))
    action(pull.event("synchronize"))
    assert len(pull.issue_comments) == 1
    assert "**wrong-verb**" not in pull.issue_comments[0]["body"]


def test_fifty_files_take_at_most_fifteen_requests(repo, github, action):
    action(open_pull(repo, github, {"README": ""}, build_wrong_verb_files(50)).event())
    assert len(github.requests) <= 15


def test_a_fix_outside_the_hunks_is_a_diff_on_the_changed_line(repo, github, action):
    before = 'def ready(tries):\n    """Allow up to 3 tries."""\n' + "    step()\n" * 18 + "    return tries <= 3\n"
    pull = open_pull(repo, github, {"a.py": before}, {"a.py": before.replace("<= 3", "<= 5")})
    action(pull.event())
    (comment,) = pull.review_comments
    assert comment["line"] == 21
    assert "```diff" in comment["body"]
    assert "suggestion" not in comment["body"]
    assert "docverb review --base" in comment["body"]


def test_the_last_of_301_files_is_reviewed(repo, github, action):
    files = {f"a{n:03}.py": "x = 1\n" for n in range(300)} | {"z dir/café's.java": JAVA.wrong}
    pull = open_pull(repo, github, {"README": ""}, files)
    action(pull.event())
    assert [comment["path"] for comment in pull.review_comments] == ["z dir/café's.java"]


def test_a_file_without_a_patch_goes_in_the_summary(github, action, pull):
    github.without_patch.add(JAVA.path)
    action(pull.event())
    assert (len(pull.reviews), len(pull.issue_comments)) == (0, 1)


@pytest.mark.parametrize("fence", ["```", "````"])
def test_a_fence_in_a_comment_does_not_end_the_suggestion(repo, github, action, fence):
    example = f"/// {fence}\n/// wait(3);\n/// {fence}\n"
    before = f"/// Waits for `limit`.\n{example}/// Never over `limit`.\nfn wait(limit: u8) {{\n    sleep(limit);\n}}\n"
    after = before.replace("(limit", "(most").replace("wait(3)", "wait(4)")
    pull = open_pull(repo, github, {"a.rs": before}, {"a.rs": after})
    action(pull.event())
    assert github.git.read(pull.apply_suggestions(), "a.rs").decode() == after.replace("limit", "most")


def test_suggestions_contain_no_carriage_return(repo, github, action):
    before, after = (text.replace("\n", "\r\n") for text in (JAVA.before, JAVA.after))
    pull = open_pull(repo, github, {JAVA.path: before}, {JAVA.path: after})
    action(pull.event())
    assert ["\r" in comment["body"] for comment in pull.review_comments] == [False, False]


def test_a_read_only_token_gets_annotations_and_a_step_summary(github, action, pull, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_TOKEN", github.read_only_token)
    result = action(pull.event())
    assert result.status == 0
    assert f"::warning file={JAVA.path},line=7," in result.out
    assert "removeListener" in (tmp_path / "summary.md").read_text()


@pytest.mark.parametrize(("status", "after_effect"), [(502, True), (502, False), (429, False), (403, False)])
def test_failed_write_is_stored_exactly_once(github, action, pull, status, after_effect):
    github.fail("POST", "/reviews$", status, after_effect=after_effect, headers={"Retry-After": "0"})
    assert action(pull.event()).status == 0
    assert len(pull.reviews) == 1


def test_a_rejected_review_becomes_the_summary(github, action, pull):
    github.fail("POST", "/reviews$", 422)
    action(pull.event())
    assert "wrong-verb" in pull.issue_comments[0]["body"]


def test_nothing_is_posted_on_a_head_that_has_moved(repo, github, action, pull):
    github.before("GET", "/files$", lambda: repo.commit({"README": "newer"}))
    result = action(pull.event())
    assert (result.status, github.writes) == (0, [])
    assert "Nothing was posted: the pull request has a newer commit." in result.err
    assert "wrong-verb" in result.out


def test_a_shallow_checkout_is_compared_with_the_merge_base(repo, github, action, pull, tmp_path, monkeypatch):
    repo.commit({"README": "second"})
    repo.git("checkout", "-q", "main")
    repo.commit({JAVA.path: "\n\n" + JAVA.wrong})
    clone = ["git", "clone", "-q", "--depth=1", "-b", "feature", repo.directory.as_uri(), tmp_path / "shallow"]
    subprocess.run(clone, check=True)
    monkeypatch.chdir(tmp_path / "shallow")
    action(pull.event())
    assert [comment["line"] for comment in pull.review_comments] == [7]


def test_settings_come_from_the_base(repo, github, action):
    base = {".github/docverb.yml": "fail-on: [wrong-verb]"}
    pull = open_pull(repo, github, base, {JAVA.path: JAVA.wrong, ".github/docverb.yml": "disable: [wrong-verb]"})
    assert action(pull.event()).status == 1
    assert len(pull.review_comments) == 1


def test_merge_group_is_reported_in_annotations(github, action, pull):
    group = {"base_sha": pull.base_sha, "head_sha": pull.head_sha}
    result = action({"merge_group": group, "repository": payloads.repository(github)}, "merge_group")
    assert (result.status, github.writes) == (0, [])
    assert "::warning " in result.out


def test_a_workflow_run_finds_its_pull_request(github, action, pull):
    repository = payloads.repository(github)
    run = {"head_sha": pull.head_sha, "head_branch": "feature", "head_repository": repository, "pull_requests": []}
    action({"workflow_run": run, "repository": repository}, "workflow_run")
    assert len(pull.reviews) == 1


def test_a_push_only_warms_the_cache(github, action, pull):
    result = action(
        {"ref": "refs/heads/main", "after": pull.base_sha, "repository": payloads.repository(github)}, "push"
    )
    assert "Indexed 1 file" in result.err
    assert github.requests == []


def test_step_summary_lists_skipped_files(repo, github, action, tmp_path):
    pull = open_pull(repo, github, {"README": ""}, {"blob.c": b"\0\1", "a.tgz": b"\x1f\x8b\0", JAVA.path: JAVA.wrong})
    action(pull.event())
    assert len(pull.review_comments) == 1
    assert "Skipped `blob.c`" in (tmp_path / "summary.md").read_text()


def test_pull_request_text_is_escaped(repo, github, action, tmp_path):
    markup_text = "`@octocat <img src=x> [a](http://x.example) <!-- docverb:1 summary --> ##[error]x"
    source = dedent_code(SAMPLES["javascript"].wrong).replace("remove(listener)", f'remove("{markup_text}")')
    path = f"src/{markup_text.replace('/', '')}\n::error::x\n.js"
    pull = open_pull(repo, github, {".github/docverb.yml": "max-comments: 1"}, {path: source, "a.js": source})
    result = action(pull.event())
    assert not [line for line in result.out.split("\n") if line.lstrip().startswith("::error") or "##[" in line]
    bodies = [comment["body"].partition("\n")[2] for comment in (*pull.review_comments, *pull.issue_comments)]
    assert len(bodies) == 2
    for body in (*bodies, (tmp_path / "summary.md").read_text()):
        blocks = MarkdownIt().parse(body)
        tokens = [token for block in blocks for token in block.children or [block]]
        assert all(p.attrs["href"].startswith(github.url) for p in tokens if p.type == "link_open")
        rendered_text = " ".join(token.content for token in tokens if token.type not in ("code_inline", "fence"))
        assert not any(part in rendered_text for part in ("@octocat", "<img", "<!--"))


def test_cli_posts_only_with_post_flag(github, pull):
    assert "wrong-verb" in run_docverb("review", "--pr", "octo/demo#1").out
    assert github.writes == []
    assert run_docverb("review", "--pr", "octo/demo#1", "--post").status == 0
    assert len(pull.reviews) == 1


def test_missing_token_gives_one_line_error(github, action, pull, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    for result in (action(pull.event()), run_docverb("review", "--pr", "octo/demo#1", "--post")):
        assert (result.status, result.err.count("\n")) == (2, 1)
        assert "GITHUB_TOKEN" in result.err
