"""A generator that loads its back end on first use."""

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, Self, runtime_checkable

from bot.model_loading.backends import has_cuda, load_generator
from bot.model_loading.conversion import get_base_model_directory, get_converted_model_directory
from bot.models.server_config import has_model_server
from bot.progress import track_progress
from bot.settings import DEVICES, Settings, validate_choice
from engine.generation.protocol import Generation, Generator, ModelUnavailableError

__all__ = ["LazyGenerator", "configure_generator", "get_base_model_directory", "get_converted_model_directory"]


def _run_inference(generator: Generator, prompts: Sequence[str]) -> Iterator[Generation]:
    """Raise any inference failure as ModelUnavailableError, so that the review continues without the model."""
    try:
        yield from generator.generate(prompts)
    except ModelUnavailableError:
        raise
    except Exception as error:  # Only the type is reported, because the message can quote a prompt.
        raise ModelUnavailableError(f"inference failed with {type(error).__name__}") from error


class LazyGenerator:
    """Loads the model on the first call to `generate`, and does not retry after a failure.

    The arguments take precedence over the environment, and the environment over the repository's settings.
    """

    def __init__(self, device: str | None = None, model: str | None = None) -> None:
        device = device or os.environ.get("DOCVERB_DEVICE")
        self._device = device and validate_choice(device, DEVICES, "device")
        self._model = model or os.environ.get("DOCVERB_MODEL")
        self._settings = Settings()
        # By device and model. Copies share it, so that each model is loaded once.
        self._load_results: dict[tuple[str, str], Generator | ModelUnavailableError] = {}

    def copy_with_settings(self, settings: Settings) -> Self:
        configured = copy.copy(self)
        configured._settings = settings
        return configured

    @property
    def model_name(self) -> str:
        return self._model or self._settings.model

    @property
    def uses_cuda(self) -> bool:
        return (self._device or self._settings.device) != "cpu" and has_cuda()

    def load_backend(self) -> Generator:
        # With a model server, `model_name` names the server's model, and the bundled model drafts.
        key = (self._device or self._settings.device, "" if has_model_server() else self.model_name)
        if key not in self._load_results:
            try:
                self._load_results[key] = load_generator(*key)
            except ModelUnavailableError as error:
                self._load_results[key] = error
        result = self._load_results[key]
        if isinstance(result, ModelUnavailableError):
            raise result
        return result

    def generate(self, prompts: Sequence[str]) -> Iterable[Generation]:
        return track_progress(_run_inference(self.load_backend(), prompts), "Drafting", len(prompts))


@runtime_checkable
class ConfigurableGenerator(Protocol):
    """A generator whose device and model a repository may select, unlike one that repositories share."""

    def copy_with_settings(self, settings: Settings) -> Generator: ...


def configure_generator(generator: Generator, settings: Settings) -> Generator:
    """Return a copy of `generator` that uses `settings`, or `generator` itself if it is not configurable."""
    return generator.copy_with_settings(settings) if isinstance(generator, ConfigurableGenerator) else generator
