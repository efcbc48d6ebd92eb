"""The torch backend, on the CPU, against the default one."""

from statistics import mean

import onnx
import pytest
import torch

from bot.model_loading.lazy_generator import LazyGenerator, get_base_model_directory, get_converted_model_directory
from engine.classifiers.model_card import MODELS_DIRECTORY
from engine.drafting.draft_filters import extract_main_clause
from engine.generation.base_model import ADAPTER_FILE
from engine.generation.protocol import ModelUnavailableError
from engine.generation.torch_backend import TorchGenerator

PROMPTS = [
    "java\nvoid addListener(Listener listener)\n// Adds a listener to the bus.\n"
    "Bus: void removeListener(Listener listener) {listeners.remove(listener);}\nwhat remove\n//",
    "python\ndef get_width()\n// Returns the width in pixels.\n"
    "Box: def get_height(): return height\nproperty return\n//",
]


@pytest.fixture(scope="module")
def torch_generator():
    return TorchGenerator(str(get_base_model_directory()), MODELS_DIRECTORY / "adapter" / ADAPTER_FILE, "cpu")


def test_onnx_and_torch_generate_the_same_main_clause(torch_generator):
    for onnx_result, torch_result in zip(
        LazyGenerator("cpu").generate(PROMPTS), torch_generator.generate(PROMPTS), strict=True
    ):
        # After the main clause, near ties let quantization select another token.
        clause = extract_main_clause(onnx_result.text)
        assert clause == extract_main_clause(torch_result.text) != ""
        onnx_mean, torch_mean = (mean(each.list_log_probabilities(len(clause))) for each in (onnx_result, torch_result))
        assert onnx_mean == pytest.approx(torch_mean, abs=0.1)


def test_no_quantized_product_has_a_signed_operand():
    """uint8 x int8 kernels saturate only on some CPUs, so check the operand types, which are the same on all."""
    graph = onnx.load(get_converted_model_directory() / "model.onnx", load_external_data=False).graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    products = [node for node in graph.node if "MatMul" in node.op_type]
    assert {node.op_type for node in products} == {"MatMulIntegerToFloat"}
    for node in products:
        _, weights, _, _, *zero_points = node.input
        assert constants[weights].data_type == onnx.TensorProto.UINT8
        assert [constants[name].data_type for name in zero_points] == [onnx.TensorProto.UINT8] * 2
        assert [onnx.numpy_helper.to_array(constants[name]).item() for name in zero_points] == [128, 128]


def test_a_draft_does_not_depend_on_its_batch():
    generator = LazyGenerator("cpu")
    unbatched_texts = [next(iter(generator.generate([prompt]))).text for prompt in PROMPTS]
    assert [generation.text for generation in generator.generate(PROMPTS * 10)] == unbatched_texts * 10


def test_the_batch_is_halved_when_memory_runs_out(torch_generator, monkeypatch):
    def raise_out_of_memory(prompts, generate_batch=torch_generator._generate_batch):
        if len(prompts) > 1:
            raise torch.OutOfMemoryError
        return generate_batch(prompts)

    monkeypatch.setattr(torch_generator, "_generate_batch", raise_out_of_memory)
    assert [bool(generation.text) for generation in torch_generator.generate(PROMPTS)] == [True, True]


def test_custom_model_generates_without_an_adapter():
    (draft,) = LazyGenerator("cpu", str(get_base_model_directory())).generate(PROMPTS[:1])
    assert "listener" in draft.text


def test_empty_model_directory_is_unavailable(tmp_path):
    with pytest.raises(ModelUnavailableError, match="cannot load"):
        LazyGenerator("cpu", str(tmp_path)).generate(PROMPTS)
