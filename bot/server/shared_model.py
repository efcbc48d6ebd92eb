"""One language model, shared by a worker's jobs. It runs in a separate process, so a crash affects only the drafts."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

from bot.model_loading.lazy_generator import LazyGenerator
from bot.models.selection import JudgeSelector
from bot.server.failure import describe_error
from bot.server.process import ProcessError, ProcessPool
from bot.settings import Settings
from engine.generation.protocol import Generation, ModelUnavailableError

_RELOAD_DELAY_SECONDS = 600
_BATCH_TIMEOUT_SECONDS = 300
# The first batch may have to download and convert the model.
_LOAD_TIMEOUT_SECONDS = 3600

logger = logging.getLogger("docverb")


@cache
def _get_generator() -> LazyGenerator:
    # No settings are passed: a repository must not choose what this machine downloads and runs.
    return LazyGenerator()


def _generate_in_child(prompts: Sequence[str]) -> list[Generation] | str:
    """Return the generations, or the description of an error."""
    try:
        return list(_get_generator().generate(prompts))
    except Exception as error:  # An error such as GPU out-of-memory must not fail the review.
        return str(error) if isinstance(error, ModelUnavailableError) else describe_error(error)


class SharedModel:
    def __init__(self) -> None:
        # Raises InputError now if DOCVERB_DEVICE or the model server's configuration is not valid.
        LazyGenerator()
        JudgeSelector().create_transport(Settings(), is_review=True)
        # One thread serves the jobs' batches in order of arrival.
        self._executor = ThreadPoolExecutor(max_workers=1)
        self._processes = ProcessPool()
        self._retry_at, self._is_loaded = 0.0, False

    def start_warm_up(self) -> None:
        def run_warm_up_batch() -> None:
            with suppress(ModelUnavailableError):
                self._run_batch(["Returns"])
                logger.info("The language model is ready.")

        self._executor.submit(run_warm_up_batch)

    def _run_batch(self, prompts: Sequence[str]) -> list[Generation]:
        if time.monotonic() >= self._retry_at:
            timeout = _BATCH_TIMEOUT_SECONDS if self._is_loaded else _LOAD_TIMEOUT_SECONDS
            try:
                result = self._processes.call(_generate_in_child, (prompts,), {}, timeout)
            except (ProcessError, OSError) as error:
                result = describe_error(error)
            self._is_loaded = not isinstance(result, str)
            if not isinstance(result, str):
                return result
            logger.warning("Drafts come from retrieval alone: %s", result)
            self._processes.close()
            self._retry_at = time.monotonic() + _RELOAD_DELAY_SECONDS
        # This message is posted on the pull request, so it must not contain server paths.
        raise ModelUnavailableError("the server has no language model; its log says why")

    def generate_batch(self, prompts: Sequence[str]) -> list[Generation]:
        return self._executor.submit(self._run_batch, prompts).result()

    def close(self) -> None:
        self._processes.close()
