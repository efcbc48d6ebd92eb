"""Resumable training loop for the papers' networks, limited by a CPU-time budget."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import cast

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from sklearn.metrics import f1_score
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.optim.lr_scheduler import LambdaLR
from torch.optim.swa_utils import AveragedModel

from engine.classifiers.model_card import Card
from engine.errors import InputError
from engine.reproduction import storage
from engine.reproduction.encoders import PAD_ID, UNKNOWN_ID
from engine.reproduction.model import (
    DESCRIPTION_FILE,
    DEVICE,
    WEIGHTS_FILE,
    EncodedInputs,
    Model,
    TrainingExample,
    select_batch,
)
from engine.reproduction.networks import Network
from engine.training.optimization import compute_learning_rate_factor, has_cpu_bfloat16, iterate_bucketed_batches

_CHECKPOINT_FILE = "checkpoint.safetensors"
# On a GPU, the step time is nearly the same for both sizes.
_BATCH_SIZE = 512 if DEVICE.type == "cuda" else 64
_USE_BFLOAT16 = has_cpu_bfloat16()
_LEARNING_RATE = 4e-3
_WARMUP_STEPS = 30
_MAX_EMA_WINDOW_STEPS = 2000
_BATCHES_PER_BUCKET = 8
_MAX_VALIDATION_EXAMPLES = 2000
_MIN_VALIDATION_COUNT = 15
_MAX_VALIDATION_INTERVAL_SECONDS = 60


@dataclass(frozen=True)
class Budget:
    """The training time of one network. The `repr` is part of the cache key of cross-validation folds."""

    minutes: float
    seed: int = 0
    # Examples per minute. If set, time is derived from the example count, so that results are device-independent.
    pace: int | None = None

    def get_clock_seconds(self, example_count: int) -> float:
        return 60 * example_count / self.pace if self.pace else time.process_time()


@dataclass
class _Progress:
    """The field names are stored in the metadata of the safetensors files."""

    # The digest of the training and validation examples.
    data: str
    seconds: float = 0.0
    steps: int = 0
    # The number of examples processed, including repeats.
    lessons_seen: int = 0
    validation_f1: float = -1.0
    device: str = "cpu"


def _encode_examples(model: Model, examples: Sequence[TrainingExample]) -> tuple[EncodedInputs, Tensor]:
    inputs = model.encode_inputs([snippet for snippet, _ in examples])
    return inputs, model.encode_targets(target_tokens for _, target_tokens in examples)


def _compute_logits(network: Network, inputs: EncodedInputs, targets: Tensor, indices: Tensor) -> tuple[Tensor, Tensor]:
    """Return the teacher-forced logits and the target token ids of the examples at `indices`."""
    token_ids = select_batch(targets, indices)[..., 0]
    target_mask = token_ids[:, 1:] != PAD_ID
    autocast_context = torch.autocast("cpu", torch.bfloat16, enabled=network.training and _USE_BFLOAT16)
    # For sequences this short, the math kernel trains twice as fast on a CPU as the fused kernel.
    with autocast_context, sdpa_kernel(SDPBackend.MATH):
        logits = network.decode(network.encode(inputs.select_batch(indices)), token_ids[:, :-1], target_mask)
    return logits, token_ids[:, 1:][target_mask]


@torch.no_grad()
def _compute_validation_f1(network: Network, inputs: EncodedInputs, targets: Tensor, f1_average: str) -> float:
    network.eval()
    predicted_batches, expected_batches = [], []
    for indices in torch.split(inputs.lengths.argsort(), _BATCH_SIZE):
        logits, target_ids = _compute_logits(network, inputs, targets, indices)
        predicted_batches.append(logits.argmax(-1))
        expected_batches.append(target_ids)
    predicted, expected = torch.cat(predicted_batches).cpu(), torch.cat(expected_batches).cpu()
    # Predicting UNKNOWN_ID for an out-of-vocabulary target does not count as correct.
    predicted[predicted == UNKNOWN_ID] = PAD_ID
    return float(f1_score(expected, predicted, labels=torch.unique(expected), average=f1_average))


def _create_ema(network: Network, completed_steps: int) -> AveragedModel:
    """Return an exponential moving average of `network`, which reduces the variance between validations."""

    @torch.no_grad()
    def update_average(averages: Sequence[Tensor], parameters: Sequence[Tensor], step: Tensor | int) -> None:
        window_steps = min(_MAX_EMA_WINDOW_STEPS, 1 + int(step) / 10)
        for average, parameter in zip(averages, parameters, strict=True):
            average.lerp_(parameter, 1 / window_steps)

    ema = AveragedModel(network, multi_avg_fn=update_average)
    # The current weights are the first sample, so `n_averaged` is the 1-based number of the next step.
    ema.n_averaged.fill_(completed_steps + 1)
    return ema


def _get_checkpoint_tensors(network: nn.Module, optimizer: torch.optim.Optimizer) -> dict[str, Tensor]:
    optimizer_tensors = {
        f"{parameter_index}/{name}": value
        for parameter_index, state in optimizer.state_dict()["state"].items()
        for name, value in state.items()
    }
    return optimizer_tensors | network.state_dict()


def _get_fp16_state_dict(network: nn.Module) -> dict[str, Tensor]:
    return {name: value.half() for name, value in network.state_dict().items()}


def _save_tensors(path: Path, tensors: Mapping[str, Tensor], progress: _Progress) -> None:
    cpu_tensors = {name: value.cpu().clone() for name, value in tensors.items()}
    storage.write_atomically(path, save(cpu_tensors, {"progress": json.dumps(asdict(progress))}))


def _restore_checkpoint(path: Path, network: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    tensors = load_file(path)
    network.load_state_dict({key: value for key, value in tensors.items() if "/" not in key})
    optimizer_state = optimizer.state_dict()
    for key, value in tensors.items():
        parameter_index, _, name = key.partition("/")
        if name:
            optimizer_state["state"].setdefault(int(parameter_index), {})[name] = value
    optimizer.load_state_dict(optimizer_state)


def _read_progress(directory: Path) -> _Progress:
    """Read the metadata of the checkpoint, or of the weights if `directory` has no checkpoint."""
    path = directory / (_CHECKPOINT_FILE if (directory / _CHECKPOINT_FILE).exists() else WEIGHTS_FILE)
    try:
        with safe_open(path, "pt") as file:
            return _Progress(**json.loads(file.metadata()["progress"]))
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise InputError(f"{path} is corrupt, or has no `progress` metadata") from None


def read_training_progress(directory: Path) -> Card:
    """Return the training time, device, example count and validation F1 of the run in `directory`."""
    progress = _read_progress(directory)
    return {
        "core_minutes": round(progress.seconds / 60, 2),
        "device": progress.device,
        "lessons_seen": progress.lessons_seen,
        "validation_f1": round(progress.validation_f1, 4),
    }


def train_network(
    architecture: str,
    examples: Sequence[TrainingExample],
    validation_examples: Sequence[TrainingExample],
    directory: Path,
    budget: Budget,
    log: storage.Logger,
    *,
    with_words: bool = True,
    f1_average: str = "micro",
) -> Card:
    """Train until the run in `directory` exhausts `budget`, saving the weights with the best validation F1."""
    checkpoint_path = directory / _CHECKPOINT_FILE
    budget_seconds = 60 * budget.minutes
    data_digest = storage.compute_digest(examples, validation_examples)
    progress = _read_progress(directory) if (directory / WEIGHTS_FILE).exists() else _Progress(data_digest)
    if progress.data != data_digest:
        raise InputError(f"{directory} was trained on other data; remove it, or pass another --work directory")
    if progress.seconds >= budget_seconds:
        return read_training_progress(directory)

    torch.manual_seed(budget.seed + progress.steps)
    if progress.steps:
        model = Model.load(directory)
    else:
        model = Model.create_untrained(architecture, examples, with_words=with_words)
    network = model.network.train()
    progress.device = DEVICE.type
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, (0.9, 0.98), weight_decay=0.1, fused=True)
    best_weights = _get_fp16_state_dict(network)
    if progress.steps and checkpoint_path.exists():
        _restore_checkpoint(checkpoint_path, network, optimizer)
    # The schedule reads `progress` instead of the scheduler's own step count, which restarts when a run resumes.
    scheduler = LambdaLR(
        optimizer,
        lambda _: compute_learning_rate_factor(progress.steps + 1, _WARMUP_STEPS, progress.seconds / budget_seconds),
    )
    ema = _create_ema(network, progress.steps)
    storage.write_json(directory / DESCRIPTION_FILE, model.description)
    inputs, targets = _encode_examples(model, examples)
    validation_inputs, validation_targets = _encode_examples(model, validation_examples[:_MAX_VALIDATION_EXAMPLES])
    batches = iterate_bucketed_batches(inputs.lengths, _BATCH_SIZE, _BATCHES_PER_BUCKET)
    validation_interval = min(budget_seconds / _MIN_VALIDATION_COUNT, _MAX_VALIDATION_INTERVAL_SECONDS)

    while progress.seconds < budget_seconds:
        next_validation_seconds = min(budget_seconds, progress.seconds + validation_interval)
        # Only optimizer steps count against the budget; encoding, validation and saving do not.
        clock_offset = budget.get_clock_seconds(progress.lessons_seen) - progress.seconds
        while progress.seconds < next_validation_seconds:
            indices = next(batches)
            optimizer.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(*_compute_logits(network, inputs, targets, indices)))
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            ema.update_parameters(network)
            progress.steps += 1
            progress.lessons_seen += len(indices)
            progress.seconds = budget.get_clock_seconds(progress.lessons_seen) - clock_offset
            scheduler.step()
        f1 = _compute_validation_f1(cast(Network, ema.module), validation_inputs, validation_targets, f1_average)
        if f1 >= progress.validation_f1:
            progress.validation_f1 = f1
            best_weights = _get_fp16_state_dict(ema.module)
        _save_tensors(directory / WEIGHTS_FILE, best_weights, progress)
        _save_tensors(checkpoint_path, _get_checkpoint_tensors(network, optimizer), progress)
        log(
            f"{directory.name}: {progress.seconds / 60:.2f} of {budget.minutes:g} core-minutes, "
            f"{progress.lessons_seen / len(examples):.1f} epochs, validation {f1_average} F1 {f1:.3f}"
        )
    return read_training_progress(directory)
