"""The Prometheus metrics of `/metrics`. No label identifies a repository or a user."""

import time
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from bot.server.database import WorkerTable
from bot.server.lease import MAX_MISSED_HEARTBEATS
from bot.server.queue import STATE_BY_STATUS, Queue


class Metrics(Collector):
    def __init__(self, queue: Queue, workers: WorkerTable, heartbeat_seconds: float) -> None:
        self._queue, self._workers, self._heartbeat_seconds = queue, workers, heartbeat_seconds
        self.registry = CollectorRegistry()
        self.deliveries = Counter("docverb_deliveries", "Deliveries, by outcome", ["outcome"], registry=self.registry)
        self.webhook_seconds = Histogram("docverb_webhook_seconds", "Time to answer a delivery", registry=self.registry)
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def count_live_workers(self) -> int:
        min_heartbeat_time = time.time() - MAX_MISSED_HEARTBEATS * self._heartbeat_seconds
        return sum(
            heartbeat_time > min_heartbeat_time for heartbeat_time in self._workers.get_heartbeat_times().values()
        )

    def collect(self) -> Iterator[Metric]:
        """Yield the gauges that are read from the database, and therefore cover the workers on all machines."""
        job_counts, longest_wait_seconds = self._queue.get_queue_statistics()
        jobs_gauge = GaugeMetricFamily("docverb_jobs", "Jobs, by state", labels=["state"])
        for state in dict.fromkeys(STATE_BY_STATUS.values()):
            jobs_gauge.add_metric([state], job_counts[state])
        yield jobs_gauge
        yield GaugeMetricFamily("docverb_longest_wait_seconds", "Age of the oldest queued job", longest_wait_seconds)
        yield GaugeMetricFamily("docverb_workers", "Workers with a recent heartbeat", self.count_live_workers())
