"""Cache directories, and the digests that key their entries."""

import hashlib
import os
from functools import cache
from pathlib import Path

import engine
from engine.classifiers.model_card import MODELS_DIRECTORY
from engine.generation.base_model import ADAPTER_FILE

ADAPTER_PATH = MODELS_DIRECTORY / "adapter" / ADAPTER_FILE


def get_cache_directory() -> Path:
    if directory := os.environ.get("DOCVERB_CACHE"):
        return Path(directory)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "docverb"


def compute_digest(*parts: bytes) -> str:
    return hashlib.blake2b(b"\0".join(parts), digest_size=16).hexdigest()


def get_repository_cache_directory(identity: str) -> Path:
    """Return the cache directory of the repository `identity`. Isolation keeps its code out of others' drafts."""
    return get_cache_directory() / "repositories" / compute_digest(os.fsencode(identity))


@cache
def get_engine_version() -> bytes:
    """Fingerprint the engine's code, which an install from git changes without a new version number."""
    return compute_digest(*(path.read_bytes() for path in sorted(Path(engine.__file__).parent.rglob("*.py")))).encode()


def compute_model_digest() -> str:
    """Hash every input of the conversion. The digest names the model's directory and the Action's cache entry."""
    sources = [Path(engine.__file__).parent / "generation" / name for name in ("base_model.py", "onnx_export.py")]
    return compute_digest(*(path.read_bytes() for path in (ADAPTER_PATH, *sources)))
