"""Dispatch each kind of job. Any of them may be interrupted and run again, so each first reads GitHub's state."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from bot.forges.github import check_run
from bot.forges.github.transport import convert_api_errors
from bot.review import summarize_command
from bot.server import tasks
from bot.server.failure import Failure
from bot.server.identity import Identity
from bot.server.job import Job
from bot.server.process import Callbacks, ProcessPool
from bot.server.queue import Queue
from bot.server.repository_cache import RepositoryCache

# For one person, over all pull requests. Unlike the per-pull-request limit, deleting comments does not reset it.
MAX_ANSWERS_PER_HOUR = 30


@dataclass(frozen=True)
class Handlers:
    identity: Identity
    queue: Queue
    repository_cache: RepositoryCache
    generate_batch: tasks.GenerateBatch
    processes: ProcessPool
    timeout_seconds: float

    @convert_api_errors()
    def run(self, job: Job, verify_lease: Callable[[], None]) -> str | Failure:
        """Run `job`, calling `verify_lease` before each write. Return a line for the log, or the child's failure."""
        if job.kind == "forget":
            self.repository_cache.remove_repositories(job)
            return "Deleted the cached repositories."
        if job.kind == "hear":
            return self._authorize_command(job, verify_lease)
        callbacks: Callbacks = {"generate_batch": self.generate_batch, "verify_lease": verify_lease}
        token, login = self.identity.get_token(job), self.identity.login
        with self.repository_cache.lock_directory(job) as directory:
            return self.processes.call(tasks.run_task, (job, token, login, directory), callbacks, self.timeout_seconds)

    @convert_api_errors()
    def report_failure(self, job: Job, cause: str, verify_lease: Callable[[], None]) -> None:
        """Report `cause` in a check run, or a required check would stay pending."""
        if job.head:
            with tasks.connect_job(job, self.identity.get_token(job), self.identity.login, verify_lease) as forge:
                message = f"docverb failed on this commit: {cause}.\nIts server's log lists delivery {job.delivery}."
                tasks.publish_check(job, forge, check_run.build_error_result(message))

    def _authorize_command(self, job: Job, verify_lease: Callable[[], None]) -> str:
        if self.queue.count_recent_answers(job.login) >= MAX_ANSWERS_PER_HOUR:
            return f"{job.login} has had {MAX_ANSWERS_PER_HOUR} answers within the hour."
        with tasks.connect_job(job, self.identity.get_token(job), self.identity.login, verify_lease) as forge:
            if refusal := summarize_command.authorize_command(forge, job.command_request):
                return refusal
        self.queue.add_job(replace(job, kind="answer", attempt=0, failures=0))
        return "Authorized the command."
