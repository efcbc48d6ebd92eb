"""Merge the adapter into the base model, and save the result as an int8 graph for ONNX Runtime. Needs no torch."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (registers bfloat16, the weights' dtype, with NumPy)
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper
from safetensors import safe_open
from safetensors.numpy import load_file

from engine.generation.base_model import compute_adapter_delta

_MAX_POSITIONS = 1024
_MAX_INLINE_BYTES = 4096
_CONTRIB_DOMAIN = "com.microsoft"
Matrix = NDArray[np.float32]


class _GraphBuilder:
    """Collects nodes and initializers. Large initializers go to `weights_path`, which the runtime memory-maps."""

    def __init__(self, weights_path: Path) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._weights_path = weights_path

    def add_constant(self, values: Any) -> str:
        tensor = onnx.numpy_helper.from_array(np.asarray(values), f"constant{len(self.constants)}")
        if len(tensor.raw_data) > _MAX_INLINE_BYTES:
            with self._weights_path.open("ab") as file:
                onnx.external_data_helper.set_external_data(
                    tensor, self._weights_path.name, file.tell(), len(tensor.raw_data)
                )
                file.write(tensor.raw_data)
            tensor.ClearField("raw_data")
        self.constants.append(TensorProto.FromString(tensor.SerializeToString()))
        return tensor.name

    def add_node(self, operator: str, *inputs: str, outputs: tuple[str, ...] = (), **attributes: Any) -> str:
        outputs = outputs or (f"value{len(self.nodes)}",)
        self.nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs[0]

    def add_linear(self, values: str, *matrices: Matrix) -> list[str]:
        """Multiply in 8 bits, with one scale per token: the first token's outliers would dominate a shared scale.

        Weights are uint8 with zero point 128, because uint8 x int8 kernels saturate on x64 CPUs without VNNI.
        """
        max_magnitude = self.add_node("ReduceMax", self.add_node("Abs", values), self.add_constant([-1]))
        input_scale, zero_point = self.add_constant(np.float32(1 / 127)), self.add_constant(np.uint8(128))
        quantized = self.add_node(
            "QuantizeLinear", self.add_node("Div", values, max_magnitude), input_scale, zero_point
        )
        products = []
        for matrix in matrices:
            scales = np.abs(matrix).max(axis=1) / np.float32(127)
            weights = self.add_constant((np.rint(matrix / scales[:, None]) + 128).astype(np.uint8).T)
            inputs = (quantized, weights, input_scale, self.add_constant(scales), zero_point, zero_point)
            product = self.add_node("MatMulIntegerToFloat", *inputs, domain=_CONTRIB_DOMAIN)
            products.append(self.add_node("Mul", product, max_magnitude))
        return products


def export_model(base_directory: Path, adapter_path: Path, output_directory: Path) -> None:
    """Write model.onnx, weights.bin and tokenizer.json to `output_directory`."""
    config = json.loads((base_directory / "config.json").read_bytes())
    adapter_weights = load_file(adapter_path)
    graph = _GraphBuilder(output_directory / "weights.bin")
    base_weights: Any = safe_open(base_directory / "model.safetensors", "numpy")

    def load_weight(name: str) -> Matrix:
        values: Matrix = base_weights.get_tensor(f"model.{name}.weight").astype(np.float32)
        delta = compute_adapter_delta(adapter_weights, f"model.{name}.weight")
        return values if delta is None else values + delta

    def add_rms_norm(values: str, name: str) -> str:
        return graph.add_node(
            "SimplifiedLayerNormalization",
            values,
            graph.add_constant(load_weight(name)),
            epsilon=config["rms_norm_eps"],
        )

    head_counts = {"num_heads": config["num_attention_heads"], "kv_num_heads": config["num_key_value_heads"]}
    head_size = config["hidden_size"] // config["num_attention_heads"]
    angles = np.outer(
        np.arange(_MAX_POSITIONS), float(config["rope_theta"]) ** (-np.arange(0, head_size, 2) / head_size)
    )
    rotary_tables = [graph.add_constant(function(angles).astype(np.float32)) for function in (np.cos, np.sin)]
    embeddings = graph.add_node("Gather", graph.add_constant(load_weight("embed_tokens").astype(np.float16)), "tokens")
    hidden_state = graph.add_node("Cast", embeddings, to=TensorProto.FLOAT)
    cache_names = []
    for index in range(config["num_hidden_layers"]):
        layer = f"layers.{index}"
        layer_cache_names = [f"keys{index}", f"values{index}"]
        cache_names += layer_cache_names
        qkv_weights = np.concatenate([load_weight(f"{layer}.self_attn.{projection}_proj") for projection in "qkv"])
        (qkv,) = graph.add_linear(add_rms_norm(hidden_state, f"{layer}.input_layernorm"), qkv_weights)
        inputs = (qkv, "", "", *layer_cache_names, "last_positions", "longest", *rotary_tables)
        outputs = (f"attended{index}", *(f"new_{name}" for name in layer_cache_names))
        attention = graph.add_node(
            "GroupQueryAttention", *inputs, outputs=outputs, domain=_CONTRIB_DOMAIN, do_rotary=1, **head_counts
        )
        hidden_state = graph.add_node(
            "Add", hidden_state, *graph.add_linear(attention, load_weight(f"{layer}.self_attn.o_proj"))
        )
        normalized = add_rms_norm(hidden_state, f"{layer}.post_attention_layernorm")
        gate, up = graph.add_linear(
            normalized, load_weight(f"{layer}.mlp.gate_proj"), load_weight(f"{layer}.mlp.up_proj")
        )
        gated = graph.add_node("Mul", graph.add_node("QuickGelu", gate, alpha=1.0, domain=_CONTRIB_DOMAIN), up)
        hidden_state = graph.add_node(
            "Add", hidden_state, *graph.add_linear(gated, load_weight(f"{layer}.mlp.down_proj"))
        )
    last_hidden_state = graph.add_node("Gather", hidden_state, graph.add_constant(-1), axis=1)
    log_probabilities = graph.add_node(
        "LogSoftmax", *graph.add_linear(add_rms_norm(last_hidden_state, "norm"), load_weight("embed_tokens"))
    )
    graph.add_node("TopK", log_probabilities, graph.add_constant([1]), outputs=("log_probabilities", "choices"))

    make_value_info = helper.make_tensor_value_info
    cache_shape = ["rows", head_counts["kv_num_heads"], "room", head_size]
    graph_inputs = [
        make_value_info("tokens", TensorProto.INT64, ["rows", "count"]),
        make_value_info("last_positions", TensorProto.INT32, ["rows"]),
        make_value_info("longest", TensorProto.INT32, [1]),
        *(make_value_info(name, TensorProto.FLOAT, cache_shape) for name in cache_names),
    ]
    graph_outputs = [
        make_value_info("log_probabilities", TensorProto.FLOAT, ["rows", 1]),
        make_value_info("choices", TensorProto.INT64, ["rows", 1]),
        *(make_value_info(f"new_{name}", TensorProto.FLOAT, cache_shape) for name in cache_names),
    ]
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid(_CONTRIB_DOMAIN, 1)]
    graph_proto = helper.make_graph(graph.nodes, "docverb", graph_inputs, graph_outputs, graph.constants)
    onnx.save(helper.make_model(graph_proto, opset_imports=opsets, ir_version=10), output_directory / "model.onnx")
    shutil.copyfile(base_directory / "tokenizer.json", output_directory / "tokenizer.json")


if __name__ == "__main__":
    export_model(*map(Path, sys.argv[1:]))
