"""Disable the model libraries' telemetry. Import this module first: they read these variables on import."""

import os

os.environ.update(
    # `onnxruntime.disable_telemetry_events()` still starts the uploader and stores a device ID.
    ORT_DISABLE_TELEMETRY="1",
    # Read by huggingface_hub and transformers.
    HF_HUB_DISABLE_TELEMETRY="1",
    # Otherwise transformers sends the name of a model without safetensors weights to a conversion service.
    DISABLE_SAFETENSORS_CONVERSION="1",
)
