"""A worker opens a format 1 database, as written by release 0.2.1, and runs its queued job."""

import sqlite3
from contextlib import closing

from dbos import DBOS

from tests.support.server import Deployment, open_wrong_pull, wait_until

FORMAT_1_SQL = """
CREATE TABLE docverb_schema (version INTEGER NOT NULL, PRIMARY KEY (version));
CREATE TABLE docverb_workers (id TEXT NOT NULL, seen DOUBLE NOT NULL, PRIMARY KEY (id));
INSERT INTO docverb_schema VALUES (1);
INSERT INTO docverb_workers VALUES ('stopped-worker', 0.0);
INSERT INTO workflow_status (
    workflow_uuid, status, name, authenticated_user, created_at, updated_at, application_version, recovery_attempts,
    queue_name, priority, queue_partition_key, serialization, attributes, application_name
) VALUES (
    'guid-1/review/0', 'ENQUEUED', 'job', 'review/', 1799331001000, 1799331001000, '1', 0,
    'by-repository', 2, 'REPOSITORY_ID', 'portable_json', 'null', 'docverb'
);
INSERT INTO workflow_input (workflow_uuid, retention_timestamp, inputs) VALUES ('guid-1/review/0', 1799331001000, '
    {"namedArgs":{},"positionalArgs":[{"kind":"review","delivery":"guid-1","installation":77,
    "repository_id":REPOSITORY_ID,"repository":"octo/demo","number":1,"head":"HEAD_SHA","before":"","is_rerun":false,
    "place":"issues","comment_id":0,"login":"","removed":null,"attempt":0,"failures":0,"version":1}]}
');
"""


def test_a_worker_runs_a_format_1_job(repo, github, tmp_path):
    pull = open_wrong_pull(repo, github)
    DBOS.migrate(f"sqlite:///{tmp_path / 'app.sqlite'}")
    script = FORMAT_1_SQL.replace("REPOSITORY_ID", str(github.repository_id)).replace("HEAD_SHA", pull.head_sha)
    with closing(sqlite3.connect(tmp_path / "app.sqlite")) as connection:
        connection.executescript(script)
    environment = {"DOCVERB_CACHE": str(tmp_path / "cache"), "DOCVERB_BASE_MODEL": str(tmp_path / "none")}
    with Deployment(github, tmp_path, **environment) as app:
        app.start("worker")
        wait_until(lambda: github.check_runs, "the check run")
    assert [review["commit_id"] for review in pull.reviews] == [pull.head_sha]
