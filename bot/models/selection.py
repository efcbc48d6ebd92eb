"""Select the model that judges documentation: batch files, a model server, or a torch model on the GPU."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from bot.gate import remove_judge_gate
from bot.model_loading.lazy_generator import LazyGenerator
from bot.models.batch_files import BatchFiles
from bot.models.reply_cache import CachingChatModel
from bot.models.server_config import has_model_server, read_server_config
from bot.models.time_budget import create_review_budget
from bot.models.transport import Transport
from bot.settings import Settings
from engine.generation.protocol import Generator, ModelUnavailableError
from engine.types.chat import Judge

NO_JUDGE_ADVICE = "set DOCVERB_MODEL_URL, pass --model on a machine with a GPU, or use --requests and --replies"


class _DisabledGenerator:
    def generate(self, prompts: Sequence[str]) -> NoReturn:
        raise ModelUnavailableError("--requests and --replies run no local model")


@dataclass(frozen=True)
class JudgeSelector:
    """A server's URL and key come only from the environment. The bundled model is never selected."""

    # Names the model from the flags, the environment and the settings, and shares its weights with a torch judge.
    # None in the App, where a repository selects nothing.
    local_generator: LazyGenerator | None = None
    # Takes precedence over every other model.
    batch: BatchFiles | None = None

    def select_generator(self, generator: Generator) -> Generator:
        """Return `generator`, or with batch files one that loads no model."""
        return _DisabledGenerator() if self.batch else generator

    def _get_model_name(self, settings: Settings) -> str:
        if self.local_generator is None:
            return os.environ.get("DOCVERB_MODEL", "")
        return self.local_generator.copy_with_settings(settings).model_name

    def create_transport(self, settings: Settings, *, is_review: bool, allows_cpu: bool = False) -> Transport | None:
        """Nothing is sent or loaded yet. Only a review has a time budget. Raises InputError."""
        model_name = self._get_model_name(settings)
        if has_model_server():
            from bot.models.server import ServerTransport

            return ServerTransport(read_server_config(), model_name, create_review_budget() if is_review else None)
        generator = self.local_generator and self.local_generator.copy_with_settings(settings)
        if generator and model_name and (allows_cpu or generator.uses_cuda):
            from bot.models.torch_transport import TorchTransport

            return TorchTransport(generator.load_backend, model_name, create_review_budget() if is_review else None)
        return None

    def has_model(self, settings: Settings) -> bool:
        return self.create_transport(settings, is_review=False) is not None

    def adapt_gate(self, settings: Settings, fail_on: frozenset[str]) -> Settings:
        """Return `settings`, with a warning in place of a gate that needs a judge if this run has none."""
        if self.batch:
            # A run that only writes requests precedes the one that judges.
            return settings if self.batch.replies_paths else remove_judge_gate(settings)
        return settings if self.has_model(settings) else remove_judge_gate(settings, fail_on)

    def create_judge(
        self, settings: Settings, cache_directory: Path, *, is_review: bool, allows_cpu: bool = False
    ) -> Judge | None:
        """Return the judge for one run on the repository that owns `cache_directory`, or None."""
        if self.batch:
            self.batch.model_name = self._get_model_name(settings)
            return Judge(self.batch, settings.token_budget)
        transport = self.create_transport(settings, is_review=is_review, allows_cpu=allows_cpu)
        if transport is None:
            return None
        return Judge(CachingChatModel(transport, cache_directory), settings.token_budget)
