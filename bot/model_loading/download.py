"""Download models from the Hugging Face hub in a child process, which is terminated if it stalls.

The hub client's own timeouts apply per attempt, and its retries add up to minutes without output.
"""

import hashlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from bot.model_loading.processes import build_module_command, describe_failure, unwind_on_sigterm
from bot.progress import log_message
from engine.generation.protocol import ModelUnavailableError
from engine.generation.telemetry import HUB_TIMEOUT_SECONDS

TOTAL_TIMEOUT_SECONDS = 3600
_POLL_SECONDS = 0.5
_REPORT_INTERVAL_SECONDS = 10
_EXIT_TIMEOUT_SECONDS = 2
# The hub client's default of 10 MB would make a slow connection indistinguishable from a stalled one.
_CHUNK_BYTES = 1 << 16
_SNAPSHOT_PATTERNS = ["*.json", "*.txt", "*.model", "model*.safetensors"]


class DownloadTimeoutError(ModelUnavailableError):
    """The download exceeded the stall timeout or the total timeout."""


def fetch_verified_files(model: str, revision: str, digests: Mapping[str, str]) -> Path:
    """Return the hub cache directory with the files in `digests`, which maps file names to SHA-256 digests.

    Missing and corrupt files are downloaded. An intact cache needs no network access.
    """
    directory = _get_cache_directory(model) / "snapshots" / revision
    if names := [name for name in digests if _compute_sha256(directory / name) != digests[name]]:
        for name in names:
            _remove_cached_file(directory / name)
        _run_download(model, [revision, *names])
        for name in names:
            if _compute_sha256(directory / name) != digests[name]:
                _remove_cached_file(directory / name)
                raise ModelUnavailableError(f"SHA-256 mismatch in {name}")
    return directory


def fetch_snapshot(model: str) -> None:
    """Download the configuration, tokenizer and safetensors weights of `model` into the hub cache."""
    _run_download(model, [])


def remove_corrupt_blobs(model: str) -> bool:
    """Remove the cached files of `model` that do not match the digest in their name. Return whether there were any."""
    blobs = _get_cache_directory(model).glob("blobs/*")
    corrupt_paths = [path for path in blobs if not _is_blob_intact(path)]
    for path in corrupt_paths:
        _remove_cached_file(path)
    return bool(corrupt_paths)


def _is_blob_intact(path: Path) -> bool:
    # The hub names a Git LFS file by its SHA-256 digest, and any other file by its Git object ID.
    if re.fullmatch("[0-9a-f]{64}", path.name):
        return _compute_sha256(path) == path.name
    if re.fullmatch("[0-9a-f]{40}", path.name):
        content = path.read_bytes()
        return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest() == path.name
    return True


def _get_cache_directory(model: str) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, f"models--{model.replace('/', '--')}")


def _compute_sha256(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _remove_cached_file(path: Path) -> None:
    # A snapshot entry is a symbolic link to a blob, which the hub client would reuse without verifying it.
    for target in (Path(os.path.realpath(path)), path):
        with suppress(OSError):
            target.unlink()


def _count_cached_bytes(model: str) -> int:
    """Return the size of the model's blobs, which includes partial downloads by any process."""
    byte_count = 0
    for path in _get_cache_directory(model).glob("blobs/*"):
        with suppress(OSError):
            byte_count += path.stat().st_size
    return byte_count


def _run_download(model: str, arguments: Sequence[str]) -> None:
    command = [*build_module_command("bot.model_loading.download"), model, *arguments]
    # Unlike Xet, plain HTTP appends to the blob as data arrives.
    environment = {**os.environ, "HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    with (
        unwind_on_sigterm(),
        subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="replace"
        ) as process,
    ):
        try:
            stderr = _monitor_download(process, model)
        finally:
            # SIGTERM first, so that the child removes its partial file.
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_EXIT_TIMEOUT_SECONDS)
            process.kill()
    if process.returncode:
        raise ModelUnavailableError(describe_failure(stderr, process.returncode))


def _monitor_download(process: "subprocess.Popen[str]", model: str) -> str:
    """Report progress until `process` exits, and return its stderr. Raises DownloadTimeoutError."""
    started_at = progressed_at = time.monotonic()
    reported_at = None
    byte_count = _count_cached_bytes(model)
    while True:
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=_POLL_SECONDS)[1]
        now = time.monotonic()
        # Only a new maximum is progress, so a download that keeps restarting counts as stalled.
        if (current_byte_count := _count_cached_bytes(model)) > byte_count:
            byte_count, progressed_at = current_byte_count, now
        if now - progressed_at > HUB_TIMEOUT_SECONDS:
            raise DownloadTimeoutError(f"no data received for {HUB_TIMEOUT_SECONDS} s")
        if now - started_at > TOTAL_TIMEOUT_SECONDS:
            raise DownloadTimeoutError(f"timed out after {TOTAL_TIMEOUT_SECONDS} s")
        is_first_data = reported_at is None and progressed_at > started_at
        if is_first_data or now - (reported_at or started_at) > _REPORT_INTERVAL_SECONDS:
            log_message(f"Downloading {model}: {byte_count // 1_000_000} MB")
            reported_at = now


def _download(model: str, revision: str | None = None, *names: str) -> None:
    from huggingface_hub import constants, hf_hub_download, snapshot_download

    constants.DOWNLOAD_CHUNK_SIZE = _CHUNK_BYTES
    try:
        # File by file where the names are known: not every mirror serves the listing that a snapshot needs.
        for name in names:
            hf_hub_download(model, name, revision=revision)
        if not names:
            snapshot_download(model, allow_patterns=_SNAPSHOT_PATTERNS, ignore_patterns="*/*")
    except Exception as error:  # The hub client propagates transport errors, whose messages can contain signed URLs.
        sys.exit(type(error).__name__)


if __name__ == "__main__":
    with unwind_on_sigterm():
        _download(*sys.argv[1:])
