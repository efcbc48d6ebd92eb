"""Run one attempt of a job, and retry it with exponential backoff. The queue holds the delay, so no thread sleeps."""

import logging
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bot.server.failure import Failure, classify_error
from bot.server.handlers import Handlers
from bot.server.job import Job
from bot.server.lease import Lease, LeaseLostError
from engine.errors import InputError

# With the backoff doubling each time, this many attempts span about five hours.
_MAX_TRANSIENT_FAILURES = 17
_MAX_FAILURES = 3
# Crashes and timeouts of a job's process. One retry covers a damaged cache and another job's use of memory.
_MAX_CRASHES = 2
_MAX_WORKER_DEATHS = 3
_MAX_BACKOFF_SECONDS = 3600

logger = logging.getLogger("docverb")


class FailedError(Exception):
    """A job has used all its attempts. DBOS stores this exception, so its message is only the cause's type name."""


def _can_retry(job: Job, failure: Failure) -> bool:
    """Return whether `job`, whose counters already include `failure`, has an attempt left."""
    if failure.is_crash:
        return job.crash_count < _MAX_CRASHES
    is_outage = failure.is_transient or failure.rate_limit_seconds is not None
    return job.failures < (_MAX_TRANSIENT_FAILURES if is_outage else _MAX_FAILURES)


class JobRunner:
    def __init__(self, handlers: Handlers, lease: Lease) -> None:
        self._handlers, self._lease = handlers, lease
        # When each installation's rate limit resets. Requests sent before then can get the App banned.
        self._rate_limit_reset_times: dict[int, float] = {}

    def _schedule_retry(self, job: Job, delay: float, reason: str) -> None:
        logger.warning("%s: retrying in %.0f s: %s", job, delay, reason)
        self._handlers.queue.add_job(replace(job, attempt=job.attempt + 1), delay=delay)

    def run(self, job: Job) -> None:
        try:
            self._run_claimed(job, self._lease.get_claim(job))
        except LeaseLostError:
            # DBOS discards the outcome of an execution that no longer owns its job.
            logger.warning("%s: abandoned, because it was taken over.", job)

    def _run_claimed(self, job: Job, claim: int) -> None:
        start_time = time.monotonic()
        if (
            job.kind != "forget"
            and (wait_seconds := self._rate_limit_reset_times.get(job.installation, 0) - start_time) > 0
        ):
            return self._schedule_retry(job, wait_seconds, "the installation is at its rate limit")
        if claim > _MAX_WORKER_DEATHS and job.kind != "forget":
            cause = f"its worker stopped {claim - 1} times while running the job"
            return self._fail_job(job, claim, Failure("WorkerDied", cause, cause))
        try:
            outcome = self._handlers.run(job, partial(self._lease.verify_claim, job, claim))
        except Exception as error:
            outcome = classify_error(error)
        if isinstance(outcome, str):
            return logger.info("%s: %s (%.1f s)", job, outcome, time.monotonic() - start_time)
        # Only the job's owner may queue a retry.
        self._lease.verify_claim(job, claim)
        self._handle_failure(job, claim, outcome)

    def _handle_failure(self, job: Job, claim: int, failure: Failure) -> None:
        delay = max(min(2.0**job.failures, _MAX_BACKOFF_SECONDS), failure.rate_limit_seconds or 0)
        if failure.rate_limit_seconds is None:
            # The token may have been revoked, which git's errors do not reliably indicate.
            self._handlers.identity.drop_token(job)
        else:
            self._rate_limit_reset_times[job.installation] = time.monotonic() + failure.rate_limit_seconds
        job = replace(job, failures=job.failures + 1, crash_count=job.crash_count + failure.is_crash)
        if _can_retry(job, failure):
            return self._schedule_retry(job, delay, failure.details)
        self._fail_job(job, claim, failure)

    def _fail_job(self, job: Job, claim: int, failure: Failure) -> None:
        logger.error("%s: failed: %s", job, failure.details)
        if failure.rate_limit_seconds is None:
            with suppress(InputError):
                self._handlers.report_failure(job, failure.cause, partial(self._lease.verify_claim, job, claim))
        raise FailedError(failure.error_type)
