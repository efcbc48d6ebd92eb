"""The jobs that read a repository's code. They run in a child process, which has no database connection."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.forges.errors import InvalidRequestError, ReadOnlyError
from bot.forges.github import check_run
from bot.forges.github.client import RepositoryClient, create_client
from bot.forges.github.forge import GitHubForge
from bot.models.selection import JudgeSelector
from bot.review import summarize_reply
from bot.review.change_settings import SettingsError
from bot.review.posting import post_review
from bot.review.pull_request import Change, ReviewResult, fetch_change, fetch_pull_request, review_change
from bot.server.failure import Failure, StaleReadError, classify_error
from bot.server.job import Job
from engine.generation.protocol import Generation

GenerateBatch = Callable[[Sequence[str]], Sequence[Generation]]

_MAX_STALE_READS = 2
# Jobs share the model one batch at a time, so a huge pull request does not block a small one.
_BATCH_SIZE = 16
_REFUSAL_NOTE = "GitHub refused the comments, so the findings are in the annotations alone."


@dataclass(frozen=True)
class _BatchingGenerator:
    generate_batch: GenerateBatch

    def generate(self, prompts: Sequence[str]) -> Iterator[Generation]:
        for start in range(0, len(prompts), _BATCH_SIZE):
            yield from self.generate_batch(prompts[start : start + _BATCH_SIZE])


@contextmanager
def connect_job(job: Job, token: str, login: str, verify_lease: Callable[[], None]) -> Iterator[GitHubForge]:
    """Yield a forge for `job` that calls `verify_lease` before each write."""
    with create_client(token, wait_on_rate_limit=False) as client:
        repository_client = RepositoryClient(client, job.repository)
        repository_client.before_write = verify_lease
        yield GitHubForge(repository_client, job.number, token, login)


def publish_check(job: Job, forge: GitHubForge, result: check_run.CheckRunResult) -> None:
    check_run.publish_check_run(forge, job.head, result, rerun_id=job.delivery if job.is_rerun else "")


@dataclass(frozen=True)
class _Task:
    job: Job
    forge: GitHubForge
    directory: Path
    generator: _BatchingGenerator

    def _post_result(self, result: ReviewResult) -> str:
        try:
            return post_review(self.forge, result) if self.forge.number else "Reported."
        except (ReadOnlyError, InvalidRequestError):
            return _REFUSAL_NOTE

    def _report_change(self, change_context: AbstractContextManager[Change]) -> str:
        try:
            with change_context as change:
                result = review_change(change, self.generator, JudgeSelector())
                outcome = self._post_result(result)
        except SettingsError as error:
            publish_check(self.job, self.forge, check_run.build_error_result(str(error)))
            return "The repository's settings are not valid."
        notes = [outcome] if outcome == _REFUSAL_NOTE else []
        publish_check(self.job, self.forge, check_run.build_review_result(result, notes))
        return outcome

    def review_pull_request(self) -> str:
        job, forge = self.job, self.forge
        if not forge.number:
            if not (number := check_run.find_pull_number(forge, job.head)):
                return "No check run on this commit names a pull request."
            forge.number = number
        pull_request = forge.get_pull_request()
        if pull_request.head_sha != job.head:
            if pull_request.head_sha == job.before and job.failures < _MAX_STALE_READS:
                raise StaleReadError
            return "Superseded by a newer push."
        if not pull_request.is_open:
            return "The pull request is closed."
        return self._report_change(fetch_pull_request(forge, pull_request, self.directory))

    def review_merge_group(self) -> str:
        base, head = self.job.before, self.job.head
        return self._report_change(fetch_change(self.forge.get_repository(), base, base, head, self.directory))

    def answer_command(self) -> str:
        answer = summarize_reply.compose_answer(self.forge, self.job.command_request, self.generator, self.directory)
        return summarize_reply.post_answer(self.forge, answer) if answer else "The command was deleted."


def run_task(
    job: Job,
    token: str,
    login: str,
    directory: Path,
    *,
    generate_batch: GenerateBatch,
    verify_lease: Callable[[], None],
) -> str | Failure:
    """Run `job` with its repository's cache in `directory`. Return a line for the log, or the failure."""
    try:
        with connect_job(job, token, login, verify_lease) as forge:
            task = _Task(job, forge, directory, _BatchingGenerator(generate_batch))
            if job.kind == "review":
                return task.review_pull_request()
            return task.review_merge_group() if job.kind == "merge-group" else task.answer_command()
    except Exception as error:
        return classify_error(error)
