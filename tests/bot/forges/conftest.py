import pytest

from tests.support.action import create_action_runner, replace_sleep
from tests.support.fake_gitlab import FakeGitLab
from tests.support.forge_drivers import GitHubDriver, GitLabDriver


@pytest.fixture
def github_driver(repo, github, tmp_path, monkeypatch):
    replace_sleep(monkeypatch, lambda seconds: None)
    monkeypatch.chdir(repo.directory)
    return GitHubDriver(repo, github, create_action_runner(tmp_path, monkeypatch))


@pytest.fixture
def gitlab_driver(repo, monkeypatch):
    replace_sleep(monkeypatch, lambda seconds: None)
    (repo.directory / ".git/info").mkdir(exist_ok=True)
    (repo.directory / ".git/info/exclude").write_text("gl-code-quality-report.json\n")
    with FakeGitLab(repo.directory) as server:
        yield GitLabDriver(repo, server, monkeypatch)
