"""Run the converted language model on the CPU."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from typing import Any

import engine.generation.telemetry  # noqa: F401

# isort: split
import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from engine.generation.protocol import MAX_NEW_TOKENS, Generation

# A decoding step is bound by memory bandwidth, so a batch costs little more than one sequence.
_MAX_BATCH_SIZE = 8
# Each worker holds about 100 MB.
_MAX_WORKERS = 4
# Only a prompt that is neither English nor code approaches this limit.
_MAX_PROMPT_TOKENS = 480


@dataclass
class _DecodingState:
    prompt: list[int]
    result: "Future[Generation]" = field(default_factory=Future)
    token_ids: list[int] = field(default_factory=list)
    log_probabilities: list[float] = field(default_factory=list)

    def append_token(self, log_probability: float, token_id: int) -> None:
        self.token_ids.append(token_id)
        self.log_probabilities.append(log_probability)


def _pop_state(pending_states: deque[_DecodingState]) -> _DecodingState | None:
    try:
        return pending_states.popleft()
    except IndexError:
        return None


class OnnxGenerator:
    def __init__(self, model_directory: Path, cpu_count: int) -> None:
        options = onnxruntime.SessionOptions()
        # One batch per core has more throughput than one batch on all cores.
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False
        # Also covers a host process that imported onnxruntime first, and ETW events on Windows.
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(model_directory / "model.onnx", options, ["CPUExecutionProvider"])
        self._cache_inputs = self._session.get_inputs()[3:]
        self._tokenizer = Tokenizer.from_file(str(model_directory / "tokenizer.json"))
        self._worker_count = min(cpu_count, _MAX_WORKERS)

    def generate(self, prompts: Sequence[str]) -> Iterator[Generation]:
        states = [_DecodingState(self._tokenizer.encode(prompt).ids[-_MAX_PROMPT_TOKENS:]) for prompt in prompts]
        pending_states = deque(states)
        max_sequence_length = max((len(state.prompt) for state in states), default=0) + MAX_NEW_TOKENS
        batch_size = min(_MAX_BATCH_SIZE, ceil(len(states) / self._worker_count))
        with ThreadPoolExecutor(self._worker_count) as pool:
            workers = [
                pool.submit(self._run_worker, pending_states, batch_size, max_sequence_length)
                for _ in states[: self._worker_count]
            ]
            try:
                for state in states:
                    # Wait on the workers too, so that a worker's exception propagates instead of deadlocking.
                    futures: list[Future[Any]] = [state.result, *workers]
                    next(future for future in as_completed(futures) if future.result())
                    yield state.result.result()
            finally:
                pending_states.clear()

    def _run_worker(self, pending_states: deque[_DecodingState], batch_size: int, max_sequence_length: int) -> None:
        """Decode with continuous batching: when a sequence ends, the next prompt takes its row."""
        _, head_count, _, head_size = self._cache_inputs[0].shape
        kv_cache = np.zeros(
            (len(self._cache_inputs), batch_size, head_count, max_sequence_length, head_size), np.float32
        )
        batch: dict[int, _DecodingState] = {}
        decode_binding = self._bind_kv_cache(kv_cache)
        while pending_states or batch:
            if len(batch) < batch_size and (next_state := _pop_state(pending_states)):
                free_row = next(row for row in range(batch_size) if row not in batch)
                batch[free_row] = next_state
                self._prefill(next_state, kv_cache[:, free_row : free_row + 1])
            elif batch:
                self._decode_step(batch, decode_binding, batch_size)
            for row, state in list(batch.items()):
                text, newline, _ = self._tokenizer.decode(state.token_ids).partition("\n")
                if newline or len(state.token_ids) == MAX_NEW_TOKENS:
                    token_texts = [self._tokenizer.decode([token_id]) for token_id in state.token_ids]
                    tokens = list(zip(token_texts, state.log_probabilities, strict=True))
                    batch.pop(row).result.set_result(Generation.create(text if newline else "", tokens))

    def _prefill(self, state: _DecodingState, row_cache: NDArray[np.float32]) -> None:
        (choice,) = self._run_model(self._bind_kv_cache(row_cache), [state.prompt], [len(state.prompt) - 1])
        state.append_token(*choice)

    def _decode_step(self, batch: dict[int, _DecodingState], binding: Any, batch_size: int) -> None:
        # An idle row repeats position 1, which its next prompt overwrites.
        tokens, positions = [[0]] * batch_size, [1] * batch_size
        for row, state in batch.items():
            tokens[row], positions[row] = state.token_ids[-1:], len(state.prompt) + len(state.token_ids) - 1
        choices = self._run_model(binding, tokens, positions)
        for row, state in batch.items():
            state.append_token(*choices[row])

    def _bind_kv_cache(self, kv_cache: NDArray[np.float32]) -> Any:
        """Bind `kv_cache` as both input and output, so that the model updates it in place."""
        binding = self._session.io_binding()
        for name in ("log_probabilities", "choices"):
            binding.bind_output(name)
        for cache_input, layer_cache in zip(self._cache_inputs, kv_cache, strict=True):
            buffer = ("cpu", 0, np.float32, layer_cache.shape, layer_cache.ctypes.data)
            binding.bind_input(cache_input.name, *buffer)
            binding.bind_output(f"new_{cache_input.name}", *buffer)
        return binding

    def _run_model(self, binding: Any, tokens: list[list[int]], positions: list[int]) -> list[tuple[float, int]]:
        """Return the most probable next token of each row, after its log-probability."""
        inputs = np.array(tokens, np.int64), np.array(positions, np.int32), np.array([max(positions) + 1], np.int32)
        for name, values in zip(("tokens", "last_positions", "longest"), inputs, strict=True):
            binding.bind_cpu_input(name, values)
        self._session.run_with_iobinding(binding)
        log_probabilities, token_ids = (output.numpy()[:, 0].tolist() for output in binding.get_outputs()[:2])
        return list(zip(log_probabilities, token_ids, strict=True))
