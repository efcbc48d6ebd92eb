"""The App's database: DBOS's tables, plus the schema version and the workers' heartbeats."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from dbos import DBOS
from filelock import FileLock
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError

from engine.errors import InputError

# Increment this only together with a migration from every earlier version in `_migrate_schema`.
SCHEMA_VERSION = 1
# The heartbeat time that a worker writes on shutdown, so that failover starts immediately.
RETIRED_TIMESTAMP = 0.0

_METADATA = sa.MetaData()
_schema_table = sa.Table(
    "docverb_schema", _METADATA, sa.Column("version", sa.Integer, primary_key=True, autoincrement=False)
)
_workers_table = sa.Table(
    "docverb_workers",
    _METADATA,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("seen", sa.Double, nullable=False),
)


def _create_engine(url: sa.URL) -> sa.Engine:
    connect_arguments = {"timeout": 30} if url.get_backend_name() == "sqlite" else {}
    return sa.create_engine(url, connect_args=connect_arguments, pool_pre_ping=True)


def render_url_with_password(url: sa.URL) -> str:
    return url.render_as_string(hide_password=False)


@contextmanager
def _acquire_migration_lock(engine: sa.Engine) -> Iterator[sa.Connection]:
    """Yield a connection that holds an exclusive lock, since several processes may start concurrently."""
    if engine.name != "sqlite":
        with engine.begin() as connection:
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('docverb_schema'))")
            yield connection
        return
    path = Path(str(engine.url.database))
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    path.touch(mode=0o600)
    # SQLite's own lock is insufficient: a change of journal mode does not wait for it.
    with FileLock(f"{path}.lock"), engine.begin() as connection:
        # Without WAL, a worker's read blocks a webhook's write.
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        yield connection


def _migrate_schema(connection: sa.Connection) -> None:
    _METADATA.create_all(connection)
    stored_version = connection.scalar(sa.select(sa.func.max(_schema_table.c.version)))
    if stored_version is None:
        connection.execute(_schema_table.insert().values(version=SCHEMA_VERSION))
    elif stored_version > SCHEMA_VERSION:
        raise InputError(
            f"the database has format {stored_version}, from a newer docverb; this one reads up to {SCHEMA_VERSION}"
        )


def prepare_database(url: sa.URL) -> None:
    """Create or migrate the tables. Raises InputError if the database is unreachable or has a newer format."""
    engine = _create_engine(url)
    try:
        with _acquire_migration_lock(engine) as connection:
            _migrate_schema(connection)
        DBOS.migrate(render_url_with_password(url))
    except DBAPIError as error:
        raise InputError(f"cannot use the database {url.set(query={})}: {str(error.orig).splitlines()[0]}") from None
    finally:
        engine.dispose()


class WorkerTable:
    """The time of each worker's last heartbeat, by that worker's clock."""

    def __init__(self, url: sa.URL) -> None:
        self._engine = _create_engine(url)

    def get_heartbeat_times(self) -> dict[str, float]:
        with self._engine.connect() as connection:
            return {row.id: row.seen for row in connection.execute(sa.select(_workers_table))}

    def record_heartbeat(self, worker_id: str, *, is_retired: bool = False) -> None:
        # An upsert, since the heartbeat and the running jobs renew the lease concurrently.
        insert = sqlite.insert if self._engine.name == "sqlite" else postgresql.insert
        values = {"id": worker_id, "seen": RETIRED_TIMESTAMP if is_retired else time.time()}
        with self._engine.begin() as connection:
            connection.execute(
                insert(_workers_table).values(values).on_conflict_do_update(index_elements=["id"], set_=values)
            )

    def remove_worker(self, worker_id: str) -> None:
        with self._engine.begin() as connection:
            connection.execute(_workers_table.delete().where(_workers_table.c.id == worker_id))
