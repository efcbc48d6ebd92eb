"""Train the language model's LoRA adapter. A run resumes from its checkpoint, and continues an existing adapter."""

import json
import lzma
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import engine.generation.telemetry  # noqa: F401

# isort: split
import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM

from engine.classifiers.model_card import Card, read_card, write_card
from engine.generation.base_model import ADAPTER_FILE, BASE_MODEL, BASE_REVISION, LORA_SCALE
from engine.training import adapter_dataset, corpus
from engine.training.adapter_dataset import TrainingExample
from engine.training.optimization import compute_learning_rate_factor, has_cpu_bfloat16, iterate_bucketed_batches
from engine.training.references import WRITTEN_SUMMARIES_SOURCE

_ON_GPU = torch.cuda.is_available()
_DEVICE = "cuda" if _ON_GPU else "cpu"
_PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]
# The rank is inversely proportional to the hidden size, which keeps the file at about 20 MB.
_RANK_TIMES_WIDTH = 32 * 576
_TYPICAL_SUMMARY_TOKENS = 14


@dataclass(frozen=True)
class AdapterTrainingConfig:
    """The hyperparameters of one run. The defaults suit a CPU."""

    batch_size: int = 8
    learning_rate: float = 2e-4
    adam_betas: tuple[float, float] = (0.9, 0.98)
    max_gradient_norm: float = 1.0
    warmup_steps: int = 8
    # The number of batches whose examples are sorted by length together.
    bucket_batches: int = 16
    max_tokens: int = 520
    checkpoint_steps: int = 25
    # The second phase: epochs of literal examples, mixed with as many corpus examples.
    literal_epochs: int = 3
    literal_batch_size: int = 8
    literal_learning_rate: float = 4e-4
    seed: int = 0


_GPU_CONFIG = AdapterTrainingConfig(
    batch_size=128, learning_rate=8e-4, warmup_steps=40, checkpoint_steps=250, literal_batch_size=96
)
DEFAULT_CONFIG = _GPU_CONFIG if _ON_GPU else AdapterTrainingConfig()


def _has_native_bfloat16() -> bool:
    if _ON_GPU:
        return bool(torch.cuda.is_bf16_supported())
    return has_cpu_bfloat16()


def _build_model(base_directory: Path, previous_weights: dict[str, torch.Tensor]) -> Any:
    # Native bfloat16 more than doubles the throughput. The adapter itself stays in float32.
    model = AutoModelForCausalLM.from_pretrained(
        base_directory, dtype=torch.bfloat16 if _has_native_bfloat16() else torch.float32
    )
    ranks_by_module = {
        name.split(".", 2)[2].partition(".lora")[0]: len(weight)
        for name, weight in previous_weights.items()
        if "lora_A" in name
    }
    rank = max(ranks_by_module.values(), default=_RANK_TIMES_WIDTH // model.config.hidden_size // 8 * 8)
    config = LoraConfig(r=rank, lora_alpha=rank * LORA_SCALE, target_modules=list(ranks_by_module) or _PROJECTIONS)
    peft_model: Any = get_peft_model(model, config).to(_DEVICE)
    if previous_weights:
        set_peft_model_state_dict(peft_model, previous_weights)
    if _ON_GPU:
        # cuDNN's attention plans again for each sequence length.
        torch.backends.cuda.enable_cudnn_sdp(False)
        # A model this small is bound by kernel launches and memory bandwidth. The layers share one compilation.
        peft_model.enable_input_require_grads()
        for layer in peft_model.get_decoder().layers:
            layer.compile(dynamic=True)
    return peft_model


def _compute_loss(model: Any, tokenizer: Tokenizer, batch: Sequence[TrainingExample], max_tokens: int) -> torch.Tensor:
    """Return the cross-entropy of the summaries in `batch`, divided by the token count of typical summaries."""
    prompts, summaries = (
        [encoding.ids for encoding in tokenizer.encode_batch(texts)] for texts in zip(*batch, strict=True)
    )
    rows = [(prompt + summary)[-max_tokens:] for prompt, summary in zip(prompts, summaries, strict=True)]
    # With right padding, causal attention needs no mask.
    tokens = pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(_DEVICE)
    target_positions = [
        (row, offset) for row, ids in enumerate(rows) for offset in range(len(ids))[-len(summaries[row]) - 1 : -1]
    ]
    row, column = torch.tensor(target_positions, device=_DEVICE).T
    with torch.autocast(_DEVICE, torch.bfloat16, enabled=model.dtype == torch.bfloat16):
        hidden_states = model.get_decoder()(input_ids=tokens, use_cache=False).last_hidden_state
        logits = model.get_output_embeddings()(hidden_states[row, column])
    total_loss = torch.nn.functional.cross_entropy(logits.float(), tokens[row, column + 1], reduction="sum")
    return total_loss / len(batch) / _TYPICAL_SUMMARY_TOKENS


def _load_examples(path: Path, build_examples: Callable[[], list[TrainingExample]]) -> list[TrainingExample]:
    """Return the examples that are cached at `path`, after building them if it does not exist."""
    if path.exists():
        return [(prompt, summary) for prompt, summary in json.loads(lzma.decompress(path.read_bytes()))]
    path.parent.mkdir(parents=True, exist_ok=True)
    if examples := build_examples():
        path.write_bytes(lzma.compress(json.dumps(examples).encode(), preset=0))
    return examples


def _iterate_examples(corpus_directory: Path, work_directory: Path) -> Iterator[TrainingExample]:
    """Yield examples indefinitely, in a deterministic order. Each round is cached in `work_directory`."""
    for round_number in count():
        examples = _load_examples(
            work_directory / f"examples-{round_number}.json.xz",
            partial(adapter_dataset.build_examples, corpus_directory, work_directory, round_number),
        )
        yield from random.Random(round_number).sample(examples, len(examples))


def _schedule_phase(
    examples: Sequence[TrainingExample], batch_size: int, learning_rate: float, config: AdapterTrainingConfig
) -> list[tuple[list[TrainingExample], float]]:
    """Return the batch and the learning rate of each step of one epoch."""
    lengths = torch.tensor([len(prompt) + len(summary) for prompt, summary in examples])
    batches = iterate_bucketed_batches(lengths, batch_size, config.bucket_batches)
    step_count = math.ceil(len(examples) / batch_size)
    return [
        (
            [examples[index] for index in indices.tolist()],
            learning_rate * compute_learning_rate_factor(step + 1, config.warmup_steps, step / step_count),
        )
        for step, indices in enumerate(islice(batches, step_count))
    ]


def _schedule_steps(
    examples: Sequence[TrainingExample], literal_examples: list[TrainingExample], config: AdapterTrainingConfig
) -> list[tuple[list[TrainingExample], float]]:
    """Schedule `examples`, then the literal phase, which is never longer than the first."""
    repeated = (literal_examples * config.literal_epochs)[: len(examples) // 2]
    return [
        *_schedule_phase(examples, config.batch_size, config.learning_rate, config),
        *_schedule_phase(
            [*repeated, *examples[: len(repeated)]], config.literal_batch_size, config.literal_learning_rate, config
        ),
    ]


def train_adapter(
    corpus_directory: Path,
    base_directory: Path,
    work_directory: Path,
    output_directory: Path,
    example_count: int,
    build_literal_examples: Callable[[], list[TrainingExample]],
    log: Callable[[str], None],
    config: AdapterTrainingConfig = DEFAULT_CONFIG,
    *,
    literal_only: bool = False,
) -> Card:
    """Train the adapter in `output_directory`, or a new one, on the next `example_count` examples."""
    torch.manual_seed(config.seed)
    previous_card = read_card(output_directory) if (output_directory / "card.json").exists() else {}
    counts_by_key = {key: [*previous_card.get(key, ())] for key in ("lessons_by_run", "literal_lessons_by_run")}
    checkpoint = (
        work_directory / f"checkpoint-{sum(map(sum, counts_by_key.values()))}{'-literal' if literal_only else ''}.pt"
    )
    example_counts = counts_by_key["literal_lessons_by_run" if literal_only else "lessons_by_run"]
    example_range = (sum(example_counts), sum(example_counts) + example_count)
    literal_examples = _load_examples(work_directory / "literal-examples.json.xz", build_literal_examples)
    literal_examples = random.Random(config.seed).sample(literal_examples, len(literal_examples))
    if literal_only:
        examples = list(islice(cycle(literal_examples), *example_range))
        steps = _schedule_phase(examples, config.literal_batch_size, config.literal_learning_rate, config)
    else:
        examples = list(islice(_iterate_examples(corpus_directory, work_directory), *example_range))
        steps = _schedule_steps(examples, literal_examples, config)
    example_counts.append(example_count)
    model = _build_model(base_directory, load_file(output_directory / ADAPTER_FILE) if previous_card else {})
    tokenizer = Tokenizer.from_file(str(base_directory / "tokenizer.json"))
    trainable_parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trainable_parameters, betas=config.adam_betas, weight_decay=0.0, fused=True)
    start_step = 0
    recent_losses = []
    if checkpoint.exists():
        start_step, weights, optimizer_state = torch.load(checkpoint, map_location=_DEVICE)
        set_peft_model_state_dict(model, weights)
        optimizer.load_state_dict(optimizer_state)
    for step in range(start_step, len(steps)):
        batch, optimizer.param_groups[0]["lr"] = steps[step]
        loss = _compute_loss(model, tokenizer, batch, config.max_tokens)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(trainable_parameters, config.max_gradient_norm)
        optimizer.step()
        optimizer.zero_grad()
        recent_losses.append(loss.detach())
        if (step + 1) % config.checkpoint_steps == 0:
            torch.save((step + 1, get_peft_model_state_dict(model), optimizer.state_dict()), work_directory / "next.pt")
            (work_directory / "next.pt").replace(checkpoint)
            log(f"step {step + 1} of {len(steps)}, loss {torch.stack(recent_losses).mean():.3f}")
            recent_losses.clear()
    card = {
        "predicts": "a function's summary, from its code, its neighbours, related docs and the predicted action word",
        "command": "docverb train adapter --lessons N, once for each of lessons_by_run, "
        "and with --literal-only for each of literal_lessons_by_run",
        "sources": [corpus.SOURCE, WRITTEN_SUMMARIES_SOURCE, f"{BASE_MODEL} (Apache-2.0) at {BASE_REVISION}"],
        **counts_by_key,
        "hyperparameters": asdict(config),
        "scores": "see the router's card",
    }
    write_card(output_directory, card)
    save_file(
        {name: weight.half().cpu() for name, weight in get_peft_model_state_dict(model).items()},
        output_directory / ADAPTER_FILE,
    )
    checkpoint.unlink(missing_ok=True)
    return card
