"""Identify the pretrained base model, and merge a LoRA adapter into its weights."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

BASE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BASE_REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
# The SHA-256 digest of each file at `BASE_REVISION`.
BASE_FILES = {
    "config.json": "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
    "tokenizer.json": "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    "model.safetensors": "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
}
ADAPTER_FILE = "adapter.safetensors"
LORA_SCALE = 2


def compute_adapter_delta(
    adapter: "Mapping[str, NDArray[np.float16]]", weight_name: str
) -> "NDArray[np.float32] | None":
    """Return the LoRA update for the base matrix `weight_name`, or None if `adapter` has none."""
    prefix = f"base_model.model.{weight_name.removesuffix('.weight')}"
    if (down_projection := adapter.get(f"{prefix}.lora_A.weight")) is None:
        return None
    up_projection = adapter[f"{prefix}.lora_B.weight"]
    delta: NDArray[np.float32] = LORA_SCALE * up_projection.astype("float32") @ down_projection.astype("float32")
    return delta
