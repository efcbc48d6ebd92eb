"""Fence a worker's writes: it may write for a job only while no other worker can have taken that job over."""

import math
import time

from sqlalchemy.exc import SQLAlchemyError

from bot.server.database import WorkerTable
from bot.server.job import Job
from bot.server.queue import Queue

# A worker's jobs are taken over after its row has not changed for this many heartbeats.
MAX_MISSED_HEARTBEATS = 10
# The heartbeats allowed for a failover that is already in progress to reach the database.
_FAILOVER_HEARTBEATS = 2


class LeaseLostError(Exception):
    """The job was queued again, or another execution owns it."""


class Lease:
    def __init__(self, worker_id: str, workers: WorkerTable, queue: Queue, heartbeat_seconds: float) -> None:
        self._worker_id, self._workers, self._queue = worker_id, workers, queue
        self._heartbeat_seconds = heartbeat_seconds
        # Half of the failover timeout, which leaves the other half for a write to arrive.
        self._duration_seconds = heartbeat_seconds * MAX_MISSED_HEARTBEATS / 2
        self._valid_from, self._valid_until = -math.inf, math.inf
        self._is_released = False

    def renew(self) -> None:
        if self._is_released:
            return
        start_time = time.monotonic()
        self._workers.record_heartbeat(self._worker_id)
        if (now := time.monotonic()) > self._valid_until:
            # Another worker may have seen the gap, and be taking the jobs over now.
            self._valid_from = now + _FAILOVER_HEARTBEATS * self._heartbeat_seconds
        self._valid_until = start_time + self._duration_seconds

    def release(self) -> None:
        """Let other workers take the running jobs over at once. From here on, `verify_claim` blocks."""
        self._is_released = True
        self._workers.record_heartbeat(self._worker_id, is_retired=True)

    def get_claim(self, job: Job) -> int:
        """Return the fencing token of this worker's execution of `job`. Raises LeaseLostError if it has none."""
        claim = self._queue.get_claim(job, self._worker_id)
        if claim is None:
            raise LeaseLostError
        return claim

    def verify_claim(self, job: Job, claim: int) -> None:
        """Return once the lease is valid and `claim` is current, or raise LeaseLostError.

        Blocks while the database is unreachable, since ownership is then unknown.
        """
        while True:
            try:
                self.renew()
                checked_at = time.monotonic()
                if self.get_claim(job) != claim:
                    raise LeaseLostError
                if self._valid_from <= checked_at and time.monotonic() < self._valid_until and not self._is_released:
                    return
            except SQLAlchemyError:
                pass
            time.sleep(self._heartbeat_seconds)
