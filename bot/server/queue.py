"""The durable job queue, backed by DBOS and shared by the web process and the workers."""

from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Any

from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus
from dbos import error as dbos_error
from sqlalchemy import URL

from bot.server import database
from bot.server.job import Job

# These values are stored with each job. DBOS resumes only jobs of its own application version, which by default
# changes with the source. The version is pinned because a job is one idempotent step that any release can run.
APPLICATION_NAME, APPLICATION_VERSION, WORKFLOW_NAME = "docverb", "1", "job"
# One job at a time for each repository. DBOS picks the next repository at random, which prevents starvation.
REPOSITORY_QUEUE = "by-repository"
# Short jobs, which must not wait behind a review.
LOW_LATENCY_QUEUE = "prompt"
# Longer than GitHub's redelivery window.
RETENTION_PERIOD = timedelta(days=7)

STATE_BY_STATUS = {
    "ENQUEUED": "queued",
    "DELAYED": "delayed",
    "PENDING": "running",
    "ERROR": "failed",
    "MAX_RECOVERY_ATTEMPTS_EXCEEDED": "failed",
}
_FAILED_STATUSES = [status for status, state in STATE_BY_STATUS.items() if state == "failed"]
_PRUNE_BATCH_SIZE = 2000


def _format_cutoff_time(age: timedelta) -> str:
    return (datetime.now(UTC) - age).isoformat()


def _get_workflow_id(job: Job) -> str:
    return f"{job.delivery}/{job.kind}/{job.attempt}"


class Queue:
    def __init__(self, url: URL, *, retry_connection_errors: bool) -> None:
        self._client = DBOSClient(
            system_database_url=database.render_url_with_password(url),
            application_name=APPLICATION_NAME,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=retry_connection_errors,
            lazy=True,
        )

    def _list_workflows(self, *, load_input: bool = False, **filters: Any) -> list[WorkflowStatus]:
        return self._client.list_workflows(load_input=load_input, load_output=False, **filters)

    def add_job(self, job: Job, delay: float = 0) -> bool:
        """Enqueue one attempt of `job` after `delay` seconds. Return False if that attempt already exists."""
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW_NAME,
            "queue_name": LOW_LATENCY_QUEUE,
            "app_version": APPLICATION_VERSION,
            "workflow_id": _get_workflow_id(job),
            "workflow_id_reuse_policy": "reject",
            # DBOS can list jobs by this field.
            "authenticated_user": f"{job.kind}/{job.login}",
        }
        if job.kind not in ("hear", "forget"):
            options["queue_name"], options["queue_partition_key"] = REPOSITORY_QUEUE, str(job.repository_id)
            # A user is waiting for an answer, so it precedes reviews.
            options["priority"] = 1 if job.kind == "answer" else 2
        if delay:
            options["delay_seconds"] = delay
        try:
            self._client.enqueue(options, asdict(job))
        except dbos_error.DBOSWorkflowIDInUseError:
            return False
        return True

    def accept_job(self, job: Job) -> bool:
        """Enqueue a delivery's `job`. Return False for a duplicate; a redelivery of a failed job is not a duplicate."""
        if self.add_job(job):
            return True
        attempts = self._list_workflows(workflow_id_prefix=f"{job.delivery}/")
        if not any(attempt.status in _FAILED_STATUSES for attempt in attempts):
            return False
        self._client.delete_workflows([attempt.workflow_id for attempt in attempts])
        return self.add_job(job)

    def count_recent_answers(self, login: str) -> int:
        """Return the number of commands that `login` has had answered in the last hour."""
        workflows = self._list_workflows(user=f"answer/{login}", start_time=_format_cutoff_time(timedelta(hours=1)))
        return len({workflow.workflow_id.partition("/")[0] for workflow in workflows})

    def list_uninstall_jobs(self) -> list[Job]:
        workflows = self._list_workflows(user="forget/", load_input=True)
        return [Job.from_record(workflow.input["args"][0]) for workflow in workflows if workflow.input]

    def get_claim(self, job: Job, worker_id: str) -> int | None:
        """Return how many times `job` has been dequeued, or None unless `worker_id` is running it."""
        running = self._list_workflows(workflow_ids=[_get_workflow_id(job)], status="PENDING")
        return next(
            (workflow.recovery_attempts or 0 for workflow in running if workflow.executor_id == worker_id), None
        )

    def list_busy_workers(self) -> set[str]:
        return {workflow.executor_id for workflow in self._list_workflows(status="PENDING") if workflow.executor_id}

    def get_queue_statistics(self) -> tuple[Counter[str], float]:
        """Return the number of jobs in each state, and the seconds that the oldest queued one has waited."""
        workflows = self._list_workflows(status=list(STATE_BY_STATUS))
        now = datetime.now(UTC).timestamp()
        wait_times = (
            now - (workflow.updated_at or 0) / 1000 for workflow in workflows if workflow.status == "ENQUEUED"
        )
        return Counter(STATE_BY_STATUS[workflow.status] for workflow in workflows), max(wait_times, default=0)

    def prune_jobs(self, retention_period: timedelta = RETENTION_PERIOD) -> None:
        finished = self._list_workflows(
            status=["SUCCESS", "CANCELLED", *_FAILED_STATUSES],
            end_time=_format_cutoff_time(retention_period),
            limit=_PRUNE_BATCH_SIZE,
        )
        if finished:
            self._client.delete_workflows([workflow.workflow_id for workflow in finished])
