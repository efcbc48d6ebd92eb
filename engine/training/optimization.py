"""The learning-rate schedule, length bucketing and precision selection for the trainers."""

from collections.abc import Iterator

import torch


def compute_learning_rate_factor(step: int, warmup_steps: int, completed_fraction: float) -> float:
    """Return the multiplier for 1-based `step`: linear warmup, constant, then linear decay over the second half."""
    return min(step / warmup_steps, 1, 2 * (1 - completed_fraction))


def iterate_bucketed_batches(lengths: torch.Tensor, batch_size: int, bucket_batches: int) -> Iterator[torch.Tensor]:
    """Yield batches of indices into `lengths` indefinitely, grouping similar lengths to reduce padding."""
    while True:
        for indices in torch.split(torch.randperm(len(lengths)), batch_size * bucket_batches):
            batches = torch.split(indices[lengths[indices].argsort()], batch_size)
            yield from (batches[index] for index in torch.randperm(len(batches)))


def has_cpu_bfloat16() -> bool:
    """Return whether the CPU has bfloat16 instructions. False for versions of torch without a public query."""
    return hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
