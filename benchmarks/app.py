"""Start the App against the tests' fake GitHub, and time a webhook to its review.

with warm_app(repository_directory) as (github, app):
    seconds = time_review(app, github.open_pull("main", "feature"))
"""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from bot.model_loading.lazy_generator import get_converted_model_directory
from tests.support.fake_github import FakeGitHub
from tests.support.server import Deployment, wait_until


@contextmanager
def deploy_app(repository, database=None, **environment):
    """Yield a fake GitHub that serves a git directory, and an App that is not started yet and has cached no code."""
    with tempfile.TemporaryDirectory(prefix="docverb-app-") as name, FakeGitHub(repository) as github:
        cache = Path(name, "cache")
        cache.mkdir()
        (cache / "models").symlink_to(get_converted_model_directory().parent.resolve())
        with Deployment(github, Path(name), database, DOCVERB_CACHE=str(cache), **environment) as app:
            yield github, app
        assert github.violations == []


def wait_until_warm(app, workers=1):
    wait_until(lambda: app.log.count("language model is ready") >= workers and app.health() == 200, "a warm worker")


@contextmanager
def start_warm_app(repository, database=None):
    with deploy_app(repository, database) as (github, app):
        app.serve()
        wait_until_warm(app)
        yield github, app


def time_review(app, pull):
    """Return the seconds from a webhook to its first write, which leaves out the second between writes."""
    github, event = pull.github, pull.event()
    earlier, started = len(github.writes), time.perf_counter()
    assert github.app.deliver("pull_request", event) == 202
    wait_until(lambda: len(github.writes) > earlier, "the review", timeout=600)
    seconds = time.perf_counter() - started
    app.settle()
    return seconds
