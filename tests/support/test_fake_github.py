"""The fake rejects the requests that GitHub rejects, which the tests that use it depend on."""

import base64
import os
import shutil
import subprocess

import pytest
from github import Auth, Github, GithubException

from tests.support import act as act_support
from tests.support.fake_github import FakeGitHub

LINES = [f"line {number}\n" for number in range(1, 41)]


def run_git(directory, *args, check=True):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *args]
    return subprocess.run(command, cwd=directory, env=env, check=check, capture_output=True, text=True)


def commit_files(directory, files):
    for path, text in files.items():
        (directory / path).write_text(text)
    run_git(directory, "add", "-A")
    run_git(directory, "commit", "-m", "Change")


@pytest.fixture
def origin(tmp_path):
    """A branch that changes lines 10 and 30 of a.txt, so the hunks are 7-13 and 27-33."""
    directory = tmp_path / "origin"
    run_git(tmp_path, "init", "-b", "main", "origin")
    commit_files(directory, {"a.txt": "".join(LINES), "old.txt": "moved\n"})
    run_git(directory, "switch", "-c", "feature")
    commit_files(directory, {"a.txt": "".join(LINES).replace("line 10", "ten").replace("line 30", "thirty")})
    return directory


@pytest.fixture
def github(origin):
    with FakeGitHub(origin) as github:
        yield github


@pytest.fixture
def pull(github):
    return github.open_pull()


def create_client(github, token):
    pacing = {"retry": None, "seconds_between_requests": 0, "seconds_between_writes": 0}
    return Github(base_url=github.url, auth=Auth.Token(token) if token else None, **pacing)


def get_api_pull(pull, token=FakeGitHub.token):
    return create_client(pull.github, token).get_repo("octo/demo").get_pull(pull.number)


def create_review(pull, *anchors, **options):
    comments = [{"path": "a.txt", "body": "Note", **anchor} for anchor in anchors]
    return get_api_pull(pull).create_review(comments=comments, **{"body": "Review", "event": "COMMENT", **options})


def build_range_anchor(first, last, **more):
    return {"start_line": first, "start_side": "RIGHT", "line": last, "side": "RIGHT", **more}


def catch_api_error(function, *args, **options):
    with pytest.raises(GithubException) as caught:
        function(*args, **options)
    return caught.value.status


def test_comments_inside_a_hunk_are_accepted(github, pull):
    create_review(pull, build_range_anchor(7, 13), {"line": 33}, {"line": 10, "side": "LEFT"})
    assert [comment.line for comment in get_api_pull(pull).get_review_comments()] == [13, 33, 10]
    assert github.writes == [("POST", "/repos/octo/demo/pulls/1/reviews")]
    assert github.violations == []


@pytest.mark.parametrize(
    "anchor",
    [
        {"line": 6},
        {"line": 14},
        {},
        {"line": 10, "side": "right"},
        {"line": 10, "path": "old.txt"},
        {"line": 10, "body": "x" * 65_537},
        build_range_anchor(13, 27),
        build_range_anchor(10, 10),
    ],
)
def test_one_bad_comment_rejects_the_whole_review(pull, anchor):
    assert catch_api_error(create_review, pull, {"line": 10}, anchor) == 422
    assert pull.reviews == pull.review_comments == []


def test_a_review_needs_a_body_and_a_commit_of_the_pull_request(github, pull):
    base = create_client(github, github.token).get_repo("octo/demo").get_commit(pull.base_sha)
    assert catch_api_error(create_review, pull, commit=base) == 422
    assert catch_api_error(create_review, pull, body="") == 422


def test_requests_are_checked_against_the_openapi_description(github, pull):
    request = create_client(github, github.token).requester.requestJsonAndCheck
    assert catch_api_error(create_review, pull, {"line": "10"}) == 422
    assert catch_api_error(create_review, pull, {"line": 10, "subject_type": "line"}) == 422
    assert catch_api_error(request, "GET", f"{pull.url}/files", {"pagesize": 5}) == 422
    assert catch_api_error(request, "GET", f"{pull.url}/nothing") == 404
    assert catch_api_error(request, "GET", pull.url, headers={"X-GitHub-Api-Version": "2026-03-10"}) == 400
    assert len(github.violations) == 5


def test_token_permissions(github, pull):
    assert catch_api_error(get_api_pull(pull, github.read_only_token).create_issue_comment, "Hello") == 403
    assert catch_api_error(get_api_pull, pull, "unknown") == 401
    assert catch_api_error(get_api_pull, pull, None) == 404
    assert catch_api_error(lambda: create_client(github, github.token).get_user().login) == 403
    assert create_client(github, github.user_token).get_user().login == "octocat"
    _, reply = create_client(github, github.token).requester.graphql_query("query { viewer { login } }", {})
    assert reply["data"]["viewer"]["login"] == "github-actions[bot]"
    github.private = False
    assert get_api_pull(pull, None).head.sha == pull.head_sha


def test_only_the_author_edits_a_comment(pull):
    pull.add_issue_comment("Theirs", "someone")
    pull.add_review_comment("Theirs", "someone", "a.txt", 1)
    get_api_pull(pull).create_issue_comment("Mine").edit("Edited")
    assert catch_api_error(get_api_pull(pull).get_issue_comments()[0].edit, "Edited") == 403
    assert catch_api_error(get_api_pull(pull).get_review_comments()[0].edit, "Edited") == 403
    assert [comment["body"] for comment in pull.issue_comments] == ["Theirs", "Edited"]


def test_files_are_a_paged_three_dot_diff(origin, github, pull):
    fork_point = pull.base_sha
    run_git(origin, "mv", "old.txt", "né w.txt")
    commit_files(origin, {"binary": "\0", **{f"{number}.txt": f"{number}\n" for number in range(35)}})
    run_git(origin, "switch", "main")
    commit_files(origin, {"only-on-main.txt": "text\n"})
    github.without_patch.add("0.txt")

    files = {file.filename: file for file in get_api_pull(pull).get_files()}
    assert len(files) == 38
    assert github.requests.count(("GET", "/repos/octo/demo/pulls/1/files")) == 2
    assert files["né w.txt"].previous_filename == "old.txt"
    assert files["1.txt"].patch == "@@ -0,0 +1 @@\n+1"
    assert files["binary"].patch is files["0.txt"].patch is None
    comparison = get_api_pull(pull).base.repo.compare(pull.base_sha, pull.head_sha)
    assert comparison.merge_base_commit.sha == fork_point


def test_comments_follow_their_lines_until_those_change(origin, pull):
    create_review(pull, build_range_anchor(9, 10), {"line": 30}, {"line": 31})
    commit_files(origin, {"a.txt": "new\n" + (origin / "a.txt").read_text().replace("thirty", "30")})
    lines = [(comment["start_line"], comment["line"]) for comment in pull.review_comments]
    assert lines == [(10, 11), (None, None), (None, 32)]


@pytest.mark.parametrize("checked_out", ["feature", "main"])
def test_suggestions_replace_whole_lines(origin, pull, checked_out):
    run_git(origin, "switch", checked_out)
    fenced = build_range_anchor(9, 10, body="Try:\n````suggestion\n  ```\n  code\n  ```\n````")
    create_review(pull, fenced, *({"line": line, "body": "```suggestion\n30\n```"} for line in (30, 31)))
    pull.resolve(pull.review_comments[2]["id"])
    assert pull.apply_suggestions() == pull.head_sha
    expected = [*LINES[:8], "  ```\n  code\n  ```\n", *LINES[10:29], "30\n", *LINES[30:]]
    assert run_git(origin, "show", "feature:a.txt").stdout == "".join(expected)
    assert run_git(origin, "status", "--porcelain").stdout == ""
    assert pull.apply_suggestions() is None


def test_faults_and_callbacks(origin, github, pull):
    github.fail("POST", "/reviews$", 502, after_effect=True)
    github.fail("POST", "/reviews$", 503)
    github.before("POST", "/reviews$", lambda: commit_files(origin, {"late.txt": "text\n"}))
    assert [catch_api_error(create_review, pull), catch_api_error(create_review, pull)] == [502, 503]
    create_review(pull)
    assert [each["commit_id"] for each in pull.reviews] == [pull.head_sha] * 2
    assert len(pull.commits) == 2


@pytest.mark.parametrize("protocol", [0, 2])
def test_shallow_fetch_of_any_commit_needs_a_token(tmp_path, origin, github, pull, protocol):
    for number in range(25):  # enough SHAs for git to compress its request
        commit_files(origin, {"counter.txt": str(number)})
    commits = pull.commits[:-1]
    run_git(tmp_path, "init", "--bare", "clone")
    fetch = ["-c", f"protocol.version={protocol}", "fetch", "--depth=1", github.clone_url, *commits]
    assert run_git(tmp_path / "clone", *fetch, check=False).returncode != 0
    credentials = base64.b64encode(f"x-access-token:{github.read_only_token}".encode()).decode()
    run_git(tmp_path / "clone", "-c", f"http.extraHeader=Authorization: basic {credentials}", *fetch)
    assert run_git(tmp_path / "clone", "rev-list", commits[0]).stdout.split() == commits[:1]


def test_act_is_refused_outside_a_namespace(monkeypatch):
    monkeypatch.setattr(act_support.socket, "if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
    monkeypatch.setattr(act_support, "find_act", lambda: None)  # so that a broken guard starts nothing
    with pytest.raises(RuntimeError, match="loopback"):
        act_support.run_act(*[None] * 9)


WORKFLOW = """\
on: pull_request
jobs:
  greet:
    runs-on: ubuntu-latest
    steps:
      - {id: python, uses: actions/setup-python@v5}
      - id: cache
        uses: actions/cache{restore}@v4
        with: {path: ~/kept, key: "kept-${{ env.RUN }}", restore-keys: kept-}
      - env:
          TOKEN: ${{ github.token }}
          URL: ${{ github.api_url }}/repos/${{ github.repository }}/issues/${{ github.event.number }}/comments
          HIT: ${{ steps.cache.outputs.cache-hit }}
        run: |
          printf "$RUN" >> ~/kept
          python="${{ steps.python.outputs.python-path }}"
          LD_LIBRARY_PATH="${python%/bin/python}/lib" "$python" - "$HIT:$(cat ~/kept)" <<'END'
          import json, os, sys, urllib.request as http
          body = json.dumps({"body": sys.argv[1]}).encode()
          headers = {"Authorization": "token " + os.environ["TOKEN"]}
          http.urlopen(http.Request(os.environ["URL"], body, headers))
          END
      - if: "{save}"
        uses: actions/cache/save@v4
        with: {path: ~/kept, key: "kept-${{ env.RUN }}"}
"""


@pytest.mark.skipif(not act_support.find_act(), reason="act is not installed")
@pytest.mark.parametrize("post_step", [False, True])
def test_a_workflow_reaches_the_fake(request, tmp_path, origin, github, pull, post_step):
    if post_step and not shutil.which("node", path="/usr/bin:/bin"):
        pytest.skip("a post step needs Node")
    if not act_support.is_in_loopback_namespace():
        return act_support.rerun_in_namespace(request.node.nodeid)
    workflow, home = tmp_path / "greet.yml", tmp_path / "home"
    text = WORKFLOW.replace("{restore}", "" if post_step else "/restore")
    workflow.write_text(text.replace("{save}", "false" if post_step else "true"))
    stubs = act_support.write_stub_actions(tmp_path / "stubs")
    for run in "abb":
        process = act_support.run_act(
            origin, workflow, "pull_request", pull.event(), github, github.token, stubs, {"RUN": run}, home
        )
        assert process.returncode == 0, process.stdout
        (home / "kept").unlink()
    assert [comment["body"] for comment in pull.issue_comments] == [":a", "false:ab", "true:abb"]
