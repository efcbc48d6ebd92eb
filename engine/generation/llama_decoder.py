"""Decode with the base model's architecture in few kernel launches, which bound so small a model on a GPU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils.rnn import pad_sequence

from engine.generation.protocol import MAX_NEW_TOKENS

# Excludes cuDNN's attention, which plans again for each sequence length.
_ATTENTION_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
# The efficient attention kernel copies a mask whose length is not a multiple of this.
_CACHE_ALIGNMENT = 16

# Maps a layer's index, queries and concatenated keys and values to the attention output.
_Attention = Callable[[int, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class _Layer:
    attention_norm: Tensor
    query_key_value: Tensor
    attention_output: Tensor
    mlp_norm: Tensor
    gate_up: Tensor
    down: Tensor


def _fuse_layer(layer: Any) -> _Layer:
    attention, mlp = layer.self_attn, layer.mlp
    return _Layer(
        layer.input_layernorm.weight,
        torch.cat([attention.q_proj.weight, attention.k_proj.weight, attention.v_proj.weight]),
        attention.o_proj.weight,
        layer.post_attention_layernorm.weight,
        torch.cat([mlp.gate_proj.weight, mlp.up_proj.weight]),
        mlp.down_proj.weight,
    )


class LlamaDecoder:
    """Runs the weights of `model`, a transformers Llama without biases, with a preallocated key-value cache."""

    def __init__(self, model: Any, stop_ids: Sequence[int]) -> None:
        self._model = model
        self._layers = [_fuse_layer(layer) for layer in model.model.layers]
        self._head_count: int = model.config.num_attention_heads
        self._kv_head_count: int = model.config.num_key_value_heads
        self._head_size: int = model.config.hidden_size // self._head_count
        self._stop_ids = torch.tensor(stop_ids, device=model.device)

    def _normalize(self, hidden: Tensor, weight: Tensor) -> Tensor:
        return functional.rms_norm(hidden, list(weight.shape), weight, self._model.config.rms_norm_eps)

    def _run_layers(self, tokens: Tensor, positions: Tensor, attend: _Attention) -> Tensor:
        hidden: Tensor = self._model.model.embed_tokens(tokens)
        cosine, sine = (table[:, :, None] for table in self._model.model.rotary_emb(hidden, positions))
        half_size = self._head_size // 2
        signed_sine = torch.cat([-sine[..., :half_size], sine[..., half_size:]], -1)
        for index, layer in enumerate(self._layers):
            heads = functional.linear(self._normalize(hidden, layer.attention_norm), layer.query_key_value)
            heads = torch.unflatten(heads, -1, (-1, self._head_size))
            rotated = heads[:, :, : self._head_count + self._kv_head_count]
            torch.addcmul(rotated * cosine, rotated.roll(half_size, -1), signed_sine, out=rotated)
            attended = attend(index, heads[:, :, : self._head_count], heads[:, :, self._head_count :])
            hidden = hidden + functional.linear(attended, layer.attention_output)
            gate, up = functional.linear(self._normalize(hidden, layer.mlp_norm), layer.gate_up).chunk(2, -1)
            hidden = hidden + functional.linear(functional.silu(gate) * up, layer.down)
        return hidden

    def _attend_to_prompt(self, cache: Tensor, index: int, queries: Tensor, keys_values: Tensor) -> Tensor:
        cache[index, :, : keys_values.shape[1]] = keys_values
        keys, values = keys_values.transpose(1, 2).chunk(2, 1)
        # With right padding, causal attention needs no mask.
        attended = functional.scaled_dot_product_attention(
            queries.transpose(1, 2), keys, values, is_causal=True, enable_gqa=True
        )
        return attended.transpose(1, 2).flatten(2)

    def _attend_to_cache(
        self,
        cache: Tensor,
        slots: tuple[Tensor, Tensor],
        mask: Tensor,
        index: int,
        queries: Tensor,
        keys_values: Tensor,
    ) -> Tensor:
        cache[index][slots] = keys_values[:, 0]
        keys, values = cache[index].transpose(1, 2).chunk(2, 1)
        # The query heads that share a key head act as its sequence, so the cache is not repeated for each.
        grouped_queries = torch.unflatten(queries[:, 0], 1, (self._kv_head_count, -1))
        return functional.scaled_dot_product_attention(grouped_queries, keys, values, mask).flatten(1)[:, None]

    @torch.inference_mode()
    def decode(self, prompt_ids: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Return the new token ids of each prompt and their log-probabilities, until all rows have a stop token."""
        device, dtype = self._model.device, self._model.dtype
        prompts = pad_sequence([torch.tensor(ids) for ids in prompt_ids], batch_first=True).to(device)
        rows = torch.arange(len(prompts), device=device)
        positions = torch.tensor([len(ids) - 1 for ids in prompt_ids], device=device)
        cache_length = -(-(prompts.shape[1] + MAX_NEW_TOKENS) // _CACHE_ALIGNMENT) * _CACHE_ALIGNMENT
        columns = torch.arange(cache_length, device=device)
        cache_shape = (len(self._layers), len(prompts), cache_length, 2 * self._kv_head_count, self._head_size)
        cache = torch.zeros(cache_shape, dtype=dtype, device=device)
        is_finished = torch.zeros(len(prompts), dtype=torch.bool, device=device)
        new_ids, scores = [], []
        with sdpa_kernel(_ATTENTION_BACKENDS):
            attend = partial(self._attend_to_prompt, cache)
            hidden = self._run_layers(prompts, columns[None, : prompts.shape[1]], attend)[rows, positions]
            for _ in range(MAX_NEW_TOKENS):
                logits = self._model.lm_head(self._normalize(hidden, self._model.model.norm.weight))
                log_probabilities = logits.log_softmax(-1, dtype=torch.float32)
                tokens = log_probabilities.argmax(-1, keepdim=True)
                new_ids.append(tokens)
                scores.append(log_probabilities.gather(1, tokens))
                is_finished |= torch.isin(tokens[:, 0], self._stop_ids)
                if is_finished.all():
                    break
                positions = positions + 1
                mask = torch.where(columns <= positions[:, None], 0.0, -torch.inf).to(dtype)[:, None, None]
                attend = partial(self._attend_to_cache, cache, (rows, positions), mask)
                hidden = self._run_layers(tokens, positions[:, None], attend)[:, 0]
        return torch.cat(new_ids, 1), torch.cat(scores, 1)
