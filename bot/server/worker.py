"""A worker process: it runs jobs, and the periodic heartbeat, cleanup and redelivery tasks."""

import logging
import socket
import threading
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer

from bot.server import database, queue
from bot.server.config import Config
from bot.server.failure import describe_error
from bot.server.handlers import Handlers
from bot.server.heartbeat import Heartbeat
from bot.server.identity import Identity
from bot.server.job import Job
from bot.server.lease import Lease
from bot.server.process import ProcessPool
from bot.server.redelivery import Redelivery
from bot.server.repository_cache import RepositoryCache
from bot.server.retry_policy import FailedError, JobRunner
from bot.server.shared_model import SharedModel

SHUTDOWN_TIMEOUT_SECONDS = 20
# While one job waits for GitHub, the other computes.
_MAX_CONCURRENT_JOBS = 2
_POLL_INTERVAL_SECONDS = 0.1
# A fallback limit: `JobRunner` reports and drops a job after fewer failovers.
_MAX_RECOVERY_ATTEMPTS = 10
_CLEANUP_INTERVAL_HEARTBEATS = 20
_REDELIVERY_INTERVAL_HEARTBEATS = 100

logger = logging.getLogger("docverb")


def _start_periodic_task(
    description: str, task: Callable[[], None], interval_seconds: float, stop_event: threading.Event
) -> threading.Thread:
    def run_periodically() -> None:
        while not stop_event.is_set():
            try:
                task()
            except Exception as error:
                logger.warning("Could not %s: %s", description, describe_error(error))
            stop_event.wait(interval_seconds)

    thread = threading.Thread(target=run_periodically, name=description, daemon=True)
    thread.start()
    return thread


def _launch_dbos(config: Config, worker_id: str, runner: JobRunner) -> None:
    DBOS(
        config={
            "name": queue.APPLICATION_NAME,
            "application_version": queue.APPLICATION_VERSION,
            # Workers that share an id run each other's live jobs again.
            "executor_id": worker_id,
            "system_database_url": database.render_url_with_password(config.database),
            "serializer": DBOSPortableJSONSerializer(),
            "log_level": "WARNING",
        }
    )

    # `JobRunner` has logged the failure already, and the trace would show only DBOS's own frames.
    logging.getLogger("dbos").addFilter(lambda entry: not (entry.exc_info and entry.exc_info[0] is FailedError))

    @DBOS.workflow(name=queue.WORKFLOW_NAME, max_recovery_attempts=_MAX_RECOVERY_ATTEMPTS)
    def run_workflow(record: dict[str, Any]) -> None:
        DBOS.run_step({"name": "attempt"}, runner.run, Job.from_record(record))

    DBOS.launch()
    for name, partition_concurrency in ((queue.REPOSITORY_QUEUE, 1), (queue.LOW_LATENCY_QUEUE, None)):
        DBOS.register_queue(
            name,
            worker_concurrency=_MAX_CONCURRENT_JOBS,
            partition_concurrency=partition_concurrency,
            polling_interval_sec=_POLL_INTERVAL_SECONDS,
        )


def run_cleanup(job_queue: queue.Queue, repository_cache: RepositoryCache, processed_deliveries: set[str]) -> None:
    repository_cache.enforce_size_limit()
    # An uninstall job runs on one machine, but every machine has a cache to purge.
    for uninstall_job in job_queue.list_uninstall_jobs():
        if uninstall_job.delivery not in processed_deliveries:
            repository_cache.remove_repositories(uninstall_job)
            processed_deliveries.add(uninstall_job.delivery)
    job_queue.prune_jobs()


def run_worker(
    config: Config, repository_cache: RepositoryCache, model: SharedModel, stop_event: threading.Event
) -> None:
    """Run jobs until `stop_event` is set. The caller must then exit the process, since a job may still be running."""
    worker_id = f"{socket.gethostname()}-{uuid.uuid4().hex[:12]}"
    job_queue = queue.Queue(config.database, retry_connection_errors=True)
    workers = database.WorkerTable(config.database)
    identity, processes = Identity(config), ProcessPool()
    lease = Lease(worker_id, workers, job_queue, config.heartbeat_seconds)
    handlers = Handlers(
        identity, job_queue, repository_cache, model.generate_batch, processes, config.job_timeout_seconds
    )
    model.start_warm_up()
    _launch_dbos(config, worker_id, JobRunner(handlers, lease))
    interval = config.heartbeat_seconds
    # The heartbeat continues during shutdown, so that running jobs keep their lease.
    heartbeat, heartbeat_stop_event = Heartbeat(worker_id, workers, job_queue, lease), threading.Event()
    heartbeat_thread = _start_periodic_task("reach the database", heartbeat.run_cycle, interval, heartbeat_stop_event)
    cleanup = partial(run_cleanup, job_queue, repository_cache, set())
    _start_periodic_task("run the cleanup", cleanup, interval * _CLEANUP_INTERVAL_HEARTBEATS, stop_event)
    redelivery = Redelivery(identity).redeliver_missed
    _start_periodic_task("request redeliveries", redelivery, interval * _REDELIVERY_INTERVAL_HEARTBEATS, stop_event)
    logger.info("Worker %s is running.", worker_id)
    stop_event.wait()
    DBOS.destroy(workflow_completion_timeout_sec=SHUTDOWN_TIMEOUT_SECONDS)
    heartbeat_stop_event.set()
    heartbeat_thread.join(timeout=1)
    lease.release()
    processes.close()
    model.close()
