import json
import shutil
import subprocess

import pytest

from tests.support import act as act_support
from tests.support import workflow as workflow_support
from tests.support.fake_model_server import MODEL_NAME, FakeModelServer
from tests.support.paths import ROOT
from tests.support.samples import JAVA
from tests.support.scripted_judge import answer_request


def get_reply_text(payload):
    """Return a reply that is valid for the judge and for a draft, since a malformed one is requested again."""
    return json.dumps(json.loads(answer_request(payload["messages"][-1]["content"], [])) | {"summary": ""})


@pytest.fixture
def model_server():
    with FakeModelServer() as server:
        # With two models, a review works only if the job's DOCVERB_MODEL reaches it.
        server.model_names.append("other")
        server.get_reply_text = get_reply_text
        yield server


@pytest.mark.skipif(not act_support.find_act(), reason="act is not installed")
def test_the_readme_s_workflow_posts_once(request, tmp_path):
    if not act_support.is_in_loopback_namespace():
        return act_support.rerun_in_namespace(request.node.nodeid, workflow_support.prepare_offline_environment())
    repo, github = request.getfixturevalue("repo"), request.getfixturevalue("github")
    repo.commit({JAVA.path: JAVA.before, "bot.py": "raise SystemExit(9)"})
    repo.commit({JAVA.path: JAVA.after}, branch="feature")
    model = request.getfixturevalue("model_server")
    variables = {"DOCVERB_MODEL_URL": model.url, "DOCVERB_MODEL": MODEL_NAME}
    pull, run = github.open_pull(), workflow_support.create_workflow_runner(tmp_path, variables)
    first = run(repo, github, "pull_request", pull.event())
    assert len(pull.reviews) == 1, first
    # A `missing-doc` finding is inline if its draft is accepted, and otherwise in the summary comment.
    wrong_verb, missing_doc = (comment["body"] for comment in (*pull.review_comments, *pull.issue_comments))
    assert ("wrong-verb" in wrong_verb, "countMuted" in missing_doc) == (True, True)
    write_count, request_count = len(github.writes), len(model.payloads)
    second = run(repo, github, "pull_request", pull.event("synchronize"))
    assert len(github.writes) == write_count
    assert len(model.payloads) == request_count > 0
    assert second.count("Cache restored") == 3, second
    assert first.count("Cache saved") == 3, first
    assert "the language model" not in second
    assert "built=false" in second


def test_the_example_workflows_are_valid():
    actionlint = shutil.which("actionlint") or shutil.which("actionlint", path=ROOT / ".cache/act/bin")
    if not actionlint:
        pytest.skip("actionlint is not installed")
    files = (ROOT / "examples/workflows").glob("*.yml")
    process = subprocess.run([actionlint, "-ignore", 'label "gpu" is unknown', *files], capture_output=True, text=True)
    assert (process.returncode, process.stdout) == (0, "")


def test_the_readme_shows_the_example_workflow():
    assert (ROOT / "examples/workflows/docverb.yml").read_text() in (ROOT / "README.md").read_text()
