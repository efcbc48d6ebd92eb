"""The registry of language model back ends. To add one, write its loader and add an entry to `BACKENDS`."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from bot import cache
from bot.model_loading.conversion import get_base_model_directory, get_converted_model_directory
from bot.model_loading.download import DownloadTimeoutError, fetch_snapshot, remove_corrupt_blobs
from bot.progress import log_message
from bot.system import get_cpu_count
from engine.generation.base_model import BASE_MODEL
from engine.generation.protocol import Generator, ModelUnavailableError


@dataclass(frozen=True, slots=True)
class ModelRequest:
    # "cpu" or "cuda".
    device: str
    # A hub name or a directory; empty for the base model with the shipped adapter.
    model: str


@dataclass(frozen=True, slots=True)
class Backend:
    name: str
    applies_to: Callable[[ModelRequest], bool]
    # Imports the back end's libraries, which is slow.
    load: Callable[[ModelRequest], Generator]


def _load_onnx_generator(_request: ModelRequest) -> Generator:
    directory = get_converted_model_directory()
    from engine.generation.onnx_backend import OnnxGenerator

    return OnnxGenerator(directory, get_cpu_count())


def _load_torch_generator(request: ModelRequest) -> Generator:
    model, device = request.model, request.device
    if not (find_spec("torch") and find_spec("transformers")):
        subject = f"the model {model}" if model else "CUDA"
        raise ModelUnavailableError(f"{subject} needs docverb's `gpu` extra")
    from engine.generation.torch_backend import TorchGenerator

    if not model:
        return TorchGenerator(str(get_base_model_directory()), cache.ADAPTER_PATH, device)
    if Path(model).is_dir():
        return TorchGenerator(model, None, device)
    try:
        return _load_hub_model(model, device)
    except Exception:
        # Hashing gigabytes of weights is too slow for every run, so they are verified only after a failure.
        if not remove_corrupt_blobs(model):
            raise
    return _load_hub_model(model, device)


def _load_hub_model(model: str, device: str) -> Generator:
    from engine.generation.torch_backend import TorchGenerator

    try:
        fetch_snapshot(model)
    except DownloadTimeoutError as error:
        log_message(f"Cannot download {model} ({error}); trying the cached copy.")
        return TorchGenerator(model, None, device, offline=True)
    except ModelUnavailableError:
        pass  # transformers needs no file listing, so it can still succeed; otherwise it reports the cause.
    return TorchGenerator(model, None, device)


# In order of precedence: the first entry that applies to a request loads it.
BACKENDS = (
    Backend("onnx", lambda request: request.device == "cpu" and not request.model, _load_onnx_generator),
    Backend("torch", lambda _request: True, _load_torch_generator),
)


def select_backend(request: ModelRequest) -> Backend:
    return next(backend for backend in BACKENDS if backend.applies_to(request))


def has_cuda() -> bool:
    # Importing torch takes seconds, so first look for the driver.
    if not (find_spec("torch") and shutil.which("nvidia-smi")):
        return False
    import torch

    return torch.cuda.is_available()


def _resolve_device(device: str) -> str:
    if device != "cpu" and has_cuda():
        return "cuda"
    if device == "cuda":
        raise ModelUnavailableError("the device is cuda, which needs an NVIDIA GPU and docverb's `gpu` extra")
    return "cpu"


def load_generator(device: str, model: str) -> Generator:
    """Load `model` on `device`, which may be "auto". Raises ModelUnavailableError for any failure."""
    try:
        request = ModelRequest(_resolve_device(device), model)
        return select_backend(request).load(request)
    except ModelUnavailableError:
        raise
    except Exception as error:  # ONNX Runtime, tokenizers and safetensors share no narrower base class.
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelUnavailableError(f"cannot load {model or BASE_MODEL}: {reason}") from None
