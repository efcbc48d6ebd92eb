"""Locate the base model, convert it with the adapter to ONNX, and cache the result."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from bot import cache
from bot.checksums import find_changed_files, write_checksums
from bot.model_loading.download import fetch_verified_files
from bot.model_loading.processes import build_module_command, describe_failure, unwind_on_sigterm
from bot.progress import log_message
from engine.generation.base_model import BASE_FILES, BASE_MODEL, BASE_REVISION
from engine.generation.protocol import ModelUnavailableError

BASE_MODEL_VARIABLE = "DOCVERB_BASE_MODEL"
_CONVERSION_TIMEOUT_SECONDS = 600
_WORK_DIRECTORY_PREFIX = "docverb-conversion-"


def get_base_model_directory() -> Path:
    if configured_directory := os.environ.get(BASE_MODEL_VARIABLE):
        if missing_names := [name for name in BASE_FILES if not Path(configured_directory, name).is_file()]:
            raise ModelUnavailableError(
                f"{BASE_MODEL_VARIABLE} is {configured_directory}, which has no {missing_names[0]}"
            )
        return Path(configured_directory)
    try:
        return fetch_verified_files(BASE_MODEL, BASE_REVISION, BASE_FILES)
    except ModelUnavailableError as error:
        raise ModelUnavailableError(
            f"cannot download {BASE_MODEL} from the Hugging Face hub ({error}); "
            f"{BASE_MODEL_VARIABLE} can name a directory that contains it"
        ) from None


def get_converted_model_directory() -> Path:
    """Return the directory of the converted model, which is rebuilt if it is missing or corrupt."""
    directory = cache.get_cache_directory() / "models" / cache.compute_model_digest()
    if _is_intact(directory):
        return directory
    from filelock import FileLock, Timeout

    base_directory = get_base_model_directory()
    if os.path.lexists(directory):
        log_message("Rebuilding the language model: the cached copy failed its checksums.")
    else:
        log_message("Preparing the language model; this happens once.")
    # The `models` directory can be a symbolic link, and the work directory must be on its target's file system.
    models_directory = Path(os.path.realpath(directory.parent))
    try:
        models_directory.mkdir(parents=True, exist_ok=True)
        with (
            unwind_on_sigterm(),
            FileLock(models_directory.with_name("models.lock"), timeout=_CONVERSION_TIMEOUT_SECONDS),
        ):
            # Another process may have converted the model while this one waited for the lock.
            if not _is_intact(directory):
                _replace_model(base_directory, models_directory / directory.name)
    except (Timeout, subprocess.TimeoutExpired):
        raise ModelUnavailableError(f"the model's conversion timed out after {_CONVERSION_TIMEOUT_SECONDS} s") from None
    except OSError as error:
        raise ModelUnavailableError(f"cannot write to {directory.parent}: {error.strerror}") from None
    return directory


def _is_intact(directory: Path) -> bool:
    # File managers add hidden files such as .DS_Store.
    return all(name.startswith(".") for name in find_changed_files(directory))


def _remove_paths(paths: Iterable[Path]) -> None:
    for path in list(paths):
        shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            path.unlink()


def _replace_model(base_directory: Path, directory: Path) -> None:
    """Convert the model and make `directory` the only cached one. The caller holds the conversion lock."""
    models_directory = directory.parent
    # With the lock held, any existing work directory belongs to a process that was killed.
    _remove_paths(models_directory.parent.glob(f"{_WORK_DIRECTORY_PREFIX}*"))
    with tempfile.TemporaryDirectory(prefix=_WORK_DIRECTORY_PREFIX, dir=models_directory.parent) as work_directory:
        output_directory = Path(work_directory, "model")
        output_directory.mkdir()
        _convert_model(base_directory, output_directory)
        write_checksums(output_directory)
        _remove_paths(models_directory.iterdir())
        output_directory.rename(directory)


def _convert_model(base_directory: Path, output_directory: Path) -> None:
    # A child process returns the conversion's memory to the operating system.
    command = [
        *build_module_command("engine.generation.onnx_export"),
        base_directory,
        cache.ADAPTER_PATH,
        output_directory,
    ]
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, errors="replace", timeout=_CONVERSION_TIMEOUT_SECONDS
    )
    if result.returncode:
        reason = describe_failure(result.stderr, result.returncode)
        raise ModelUnavailableError(f"cannot convert the model in {base_directory}: {reason}")
