"""The App's jobs on a real queue, run one attempt at a time in the test's process."""

import sqlite3
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from sqlalchemy import URL

from bot.server import config, database, job
from bot.server.handlers import Handlers
from bot.server.identity import Identity
from bot.server.lease import Lease
from bot.server.queue import Queue
from bot.server.repository_cache import RepositoryCache
from bot.server.retry_policy import JobRunner
from tests.support.in_memory import UnavailableGenerator
from tests.support.server import build_app_environment

WORKER_ID = "test-worker"


class RecordingQueue(Queue):
    """Records each enqueued job and its delay in `added`."""

    def __init__(self, url):
        super().__init__(url, retry_connection_errors=False)
        self.added = []

    def add_job(self, job, delay=0):
        self.added.append((job, delay))
        return super().add_job(job, delay)


class InlinePool:
    def call(self, function, arguments, callbacks, timeout):
        return function(*arguments, **callbacks)


class App:
    def __init__(self, github, generator=None, processes=None):
        self.github, self.config = github, config.load_config()
        url, generator = self.config.database, generator or UnavailableGenerator()
        self.queue, self.directories, self.identity = RecordingQueue(url), RepositoryCache(10**9), Identity(self.config)
        self.workers = database.WorkerTable(url)
        handlers = Handlers(
            self.identity,
            self.queue,
            self.directories,
            lambda prompts: list(generator.generate(prompts)),
            processes or InlinePool(),
            self.config.job_timeout_seconds,
        )
        self.runner = JobRunner(handlers, Lease(WORKER_ID, self.workers, self.queue, self.config.heartbeat_seconds))

    def job(self, name, event):
        guid = f"guid-{next(self.github.ids)}"
        return job.create_job_from_event(name, guid, {**event, "installation": {"id": self.github.app.installation}})

    def set_owner(self, job, worker=WORKER_ID, claim=1, status="PENDING"):
        """Update the job's row as DBOS does when `worker` dequeues it for the `claim`th time."""
        query = "UPDATE workflow_status SET status = ?, executor_id = ?, recovery_attempts = ? WHERE workflow_uuid = ?"
        with closing(sqlite3.connect(self.config.database.database)) as connection, connection:
            connection.execute(query, [status, worker, claim, f"{job.delivery}/{job.kind}/{job.attempt}"])

    def run_attempt(self, job, claim=1):
        Queue.add_job(self.queue, job)
        self.set_owner(job, claim=claim)
        self.runner.run(job)

    def run(self, name, event):
        """Run the event's job and whatever it queues, without the delays."""
        self.run_attempt(self.job(name, event))
        while self.queue.added:
            self.run_attempt(self.queue.added.pop(0)[0])


@cache
def build_empty_database():
    """Return the bytes of a migrated SQLite database, since the migrations take longer than most tests."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "app.sqlite")
        database.prepare_database(URL.create("sqlite", database=str(path)))
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return path.read_bytes()


def create_app(github, tmp_path, monkeypatch):
    (tmp_path / "app.sqlite").write_bytes(build_empty_database())
    for name, value in {**build_app_environment(github, tmp_path), "DOCVERB_CACHE": str(tmp_path / "cache")}.items():
        monkeypatch.setenv(name, value)
    return App(github)
