import os

import pytest
from hypothesis import settings

import engine.generation.telemetry  # noqa: F401 (test modules import the model libraries directly)
from engine.classifiers.model_store import ModelStore
from tests.support.cli import Repo
from tests.support.fake_github import FakeGitHub
from tests.support.paths import ROOT

# Shared by pytest-xdist workers and by successive runs. The conversion holds a file lock.
SHARED_MODELS = ROOT / ".cache" / "tests" / "models"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Mark the end-to-end tests and start them first, so that no worker runs a long one alone at the end."""
    for item in items:
        if item.path.parent.name == "end_to_end":
            item.add_marker("end_to_end")
    items.sort(key=lambda item: item.path.parent.name != "end_to_end")


@pytest.fixture(scope="session", autouse=True)
def _isolate_environment(tmp_path_factory):
    """Keep the developer's git settings, tokens and caches out, and never reach the real GitHub."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("GITHUB_", "GH_", "GIT_", "DOCVERB_MODEL_"))]:
            patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        cache_directory = tmp_path_factory.mktemp("cache")
        SHARED_MODELS.mkdir(parents=True, exist_ok=True)
        (cache_directory / "models").symlink_to(SHARED_MODELS, target_is_directory=True)
        patch.setenv("DOCVERB_CACHE", str(cache_directory))
        with FakeGitHub(Repo(tmp_path_factory.mktemp("empty")).directory) as empty_github:
            patch.setenv("GITHUB_API_URL", empty_github.url)
            yield


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A new git repository, which is also the current directory."""
    repository = Repo(tmp_path / "repo")
    monkeypatch.chdir(repository.directory)
    return repository


@pytest.fixture
def github(repo, tmp_path, monkeypatch):
    """A fake GitHub that serves `repo`. The current directory becomes one with no checkout."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("bot.forges.github.client.SECONDS_BETWEEN_WRITES", 0)
    with FakeGitHub(repo.directory) as fake:
        monkeypatch.setenv("GITHUB_API_URL", fake.url)
        monkeypatch.setenv("GITHUB_REPOSITORY", fake.repository)
        monkeypatch.setenv("GITHUB_TOKEN", fake.token)
        yield fake
    assert fake.violations == []


@pytest.fixture(autouse=True)
def lower_draft_thresholds(monkeypatch):
    """Accept plausible drafts, so that tests of their format and posting do not depend on the fitted thresholds."""
    card = ModelStore().read_card("draft-acceptance")
    monkeypatch.setitem(card, "thresholds", {"true": 0.7, "acceptable": 0.5})
