"""Failover: detect a dead worker and requeue its jobs, which DBOS does not do automatically."""

import logging

from dbos import DBOS

from bot.server.database import RETIRED_TIMESTAMP, WorkerTable
from bot.server.lease import MAX_MISSED_HEARTBEATS, Lease
from bot.server.queue import Queue

logger = logging.getLogger("docverb")


class Heartbeat:
    """Measures time in its own cycles, so neither clock skew nor a database outage causes a false failover."""

    def __init__(self, worker_id: str, workers: WorkerTable, queue: Queue, lease: Lease) -> None:
        self._worker_id, self._workers, self._queue, self._lease = worker_id, workers, queue, lease
        # By worker id: the last heartbeat time, and the number of cycles since it changed.
        self._peer_states: dict[str, tuple[float | None, int]] = {}

    def run_cycle(self) -> None:
        self._lease.renew()
        heartbeat_times = self._workers.get_heartbeat_times()
        previous_states, self._peer_states = self._peer_states, {}
        for peer_id in {*heartbeat_times, *self._queue.list_busy_workers()} - {self._worker_id}:
            heartbeat_time = heartbeat_times.get(peer_id)
            missed_count = 0
            if peer_id in previous_states:
                previous_time, previous_count = previous_states[peer_id]
                if previous_time == heartbeat_time:
                    missed_count = previous_count + 1
            if heartbeat_time != RETIRED_TIMESTAMP and missed_count < MAX_MISSED_HEARTBEATS:
                self._peer_states[peer_id] = heartbeat_time, missed_count
                continue
            if recovered_jobs := DBOS.recover_workflows([peer_id]):
                logger.warning("Worker %s is gone; queued %d of its jobs again.", peer_id, len(recovered_jobs))
            self._workers.remove_worker(peer_id)
