"""Disable the model libraries' telemetry and set their timeouts. Import this first: they read variables on import."""

import os
from contextlib import suppress

_MIN_HUB_TIMEOUT_SECONDS = 20
_MAX_HUB_TIMEOUT_SECONDS = 600


def _read_hub_timeout_seconds() -> int:
    """Return the longest wait for data from the hub. The environment can lengthen it for a slow mirror."""
    with suppress(ValueError):
        seconds = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", ""))
        return int(min(max(seconds, _MIN_HUB_TIMEOUT_SECONDS), _MAX_HUB_TIMEOUT_SECONDS))
    return _MIN_HUB_TIMEOUT_SECONDS


HUB_TIMEOUT_SECONDS = _read_hub_timeout_seconds()

os.environ.update(
    # `onnxruntime.disable_telemetry_events()` still starts the uploader and stores a device ID.
    ORT_DISABLE_TELEMETRY="1",
    # Read by huggingface_hub and transformers.
    HF_HUB_DISABLE_TELEMETRY="1",
    # Otherwise transformers sends the name of a model without safetensors weights to a conversion service.
    DISABLE_SAFETENSORS_CONVERSION="1",
    # huggingface_hub fails on a value that is not an integer, and its HTTP client overflows on a large one.
    HF_HUB_DOWNLOAD_TIMEOUT=str(HUB_TIMEOUT_SECONDS),
    HF_HUB_ETAG_TIMEOUT=str(HUB_TIMEOUT_SECONDS),
)
