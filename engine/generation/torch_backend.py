"""Run a causal language model through torch: docverb's own on a GPU, or any other that the user names."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import engine.generation.telemetry  # noqa: F401

# isort: split
import torch
import transformers
from safetensors.numpy import load_file

from engine.generation.base_model import compute_adapter_delta
from engine.generation.llama_decoder import LlamaDecoder
from engine.generation.protocol import MAX_NEW_TOKENS, Generation, ModelUnavailableError

_BATCH_SIZES = {"cuda": 128, "cpu": 32}
_BASE_MODEL_CUDA_BATCH_SIZE = 512
# Demonstrates the prompt format to a model that has no adapter, even where a function has no neighbour.
_ONE_SHOT_EXAMPLE = (
    "python\nShelf: def count_empty(): return sum(1 for box in boxes if not box.items)\nwhat count\n"
    "// Counts the boxes on the shelf that hold no items.\n\n"
)


class TorchGenerator:
    def __init__(self, model: str, adapter_path: Path | None, device: str, *, offline: bool = False) -> None:
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        # A T4 has no bfloat16. Neither remote code nor a pickle is ever loaded.
        dtype = torch.float16 if device == "cuda" else torch.float32
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
            model, trust_remote_code=False, local_files_only=offline
        )
        self.model: Any = transformers.AutoModelForCausalLM.from_pretrained(
            model, dtype=dtype, trust_remote_code=False, use_safetensors=True, local_files_only=offline
        )
        adapter_weights = load_file(adapter_path) if adapter_path else {}
        for name, weight in self.model.named_parameters():
            if (delta := compute_adapter_delta(adapter_weights, name)) is not None:
                weight.data += torch.from_numpy(delta)
        self.model.to(device)
        self._prompt_prefix = "" if adapter_path else _ONE_SHOT_EXAMPLE
        self.tokenizer.padding_side = "left"
        # Any token can pad, as it is masked.
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.convert_ids_to_tokens(0)
        self._token_texts = self.tokenizer.batch_decode([[index] for index in range(len(self.tokenizer))])
        self._newline_ids = {index for index, token_text in enumerate(self._token_texts) if "\n" in token_text}
        # Only the base model has an adapter, so only then is the architecture known.
        self._decoder = (
            LlamaDecoder(self.model.requires_grad_(False), sorted(self._newline_ids)) if adapter_path else None
        )
        self.batch_size = _BASE_MODEL_CUDA_BATCH_SIZE if self._decoder and device == "cuda" else _BATCH_SIZES[device]

    def generate(self, prompts: Sequence[str]) -> Iterator[Generation]:
        completed_count = 0
        while completed_count < len(prompts):
            try:
                batch_results = self._generate_batch(prompts[completed_count : completed_count + self.batch_size])
            except torch.OutOfMemoryError:
                if self.batch_size == 1:
                    raise ModelUnavailableError("the language model does not fit in the GPU's memory") from None
                self.batch_size //= 2
            else:
                completed_count += len(batch_results)
                yield from batch_results

    def _generate_batch(self, prompts: Sequence[str]) -> list[Generation]:
        if self._decoder:
            new_ids, scores = self._decoder.decode(self.tokenizer(list(prompts))["input_ids"])
        else:
            new_ids, scores = self._decode_with_transformers(prompts)
        return [self._decode_generation(*row) for row in zip(new_ids.tolist(), scores.tolist(), strict=True)]

    def _decode_with_transformers(self, prompts: Sequence[str]) -> tuple[torch.Tensor, torch.Tensor]:
        inputs = self.tokenizer([self._prompt_prefix + prompt for prompt in prompts], return_tensors="pt", padding=True)
        config: Any = transformers.GenerationConfig(  # type: ignore[no-untyped-call]
            do_sample=False,
            repetition_penalty=1.0,
            max_new_tokens=MAX_NEW_TOKENS,
            eos_token_id=sorted(self._newline_ids),
            pad_token_id=self.tokenizer.pad_token_id,
            return_dict_in_generate=True,
            output_logits=True,
        )
        output = self.model.generate(**inputs.to(self.model.device), generation_config=config)
        new_ids = output.sequences[:, inputs["input_ids"].shape[1] :]
        step_scores = [
            logits.log_softmax(-1).gather(1, new_ids[:, offset, None]) for offset, logits in enumerate(output.logits)
        ]
        return new_ids, torch.cat(step_scores, dim=1)

    def _decode_generation(self, token_ids: list[int], scores: list[float]) -> Generation:
        length = next((offset + 1 for offset, token_id in enumerate(token_ids) if token_id in self._newline_ids), 0)
        text = self.tokenizer.decode(token_ids[:length], skip_special_tokens=True).partition("\n")[0]
        return Generation.create(
            text, [(self._token_texts[index], score) for index, score in zip(token_ids[:length], scores, strict=False)]
        )
