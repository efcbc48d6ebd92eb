"""Train the shipped bag-of-features classifiers."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import nn

from engine.classifiers.network import Bags, Classifier


@dataclass(frozen=True)
class LabelledExample:
    bags: Bags
    label: str
    # Identifies correlated examples, such as those of one repository.
    group: str


@dataclass(frozen=True)
class TrainingConfig:
    """The field names are stored as `hyperparameters` in the model card."""

    # The embedding size.
    width: int
    epochs: int
    # Features that occur in fewer groups are dropped, because they do not generalize.
    min_groups: int
    # The probability of dropping an example's first bag, so that the model can predict without it.
    hide_first_bag: float = 0.0
    # The dropout probability of each feature in the other bags.
    hide_features: float = 0.0
    weight_decay: float = 0.1


_BATCH_SIZE = 256


def _build_vocabulary(examples: Sequence[LabelledExample], min_groups: int) -> dict[str, int]:
    features_by_group: dict[str, set[str]] = {}
    for example in examples:
        features_by_group.setdefault(example.group, set()).update(*example.bags)
    group_counts = Counter(feature for features in features_by_group.values() for feature in features)
    selected_features = sorted(feature for feature, count in group_counts.items() if count >= min_groups)
    return {feature: index for index, feature in enumerate(selected_features)}


def _pool_embeddings(embeddings: nn.EmbeddingBag, bags: Sequence[Sequence[int]], dropout: float) -> torch.Tensor:
    bag_sizes = torch.tensor([len(bag) for bag in bags])
    feature_ids = torch.from_numpy(np.fromiter(chain.from_iterable(bags), np.int64))
    sums: torch.Tensor = embeddings(
        feature_ids, bag_sizes.cumsum(0) - bag_sizes, nn.functional.dropout(torch.ones(len(feature_ids)), dropout)
    )
    return sums / bag_sizes.clamp(min=1).sqrt()[:, None]


def fit_classifier(examples: Sequence[LabelledExample], config: TrainingConfig) -> Classifier:
    torch.manual_seed(0)
    rng = random.Random(0)
    vocabulary = _build_vocabulary(examples, config.min_groups)
    labels = sorted({example.label for example in examples})
    rows = [
        (
            [[vocabulary[feature] for feature in bag if feature in vocabulary] for bag in example.bags],
            labels.index(example.label),
        )
        for example in examples
    ]
    bag_count = len(examples[0].bags)
    embeddings = nn.EmbeddingBag(len(vocabulary), config.width, mode="sum")
    nn.init.normal_(embeddings.weight, std=0.05)
    hidden = nn.Linear(bag_count * config.width, 4 * config.width)
    output = nn.Linear(4 * config.width, len(labels))
    head = nn.Sequential(nn.Dropout(0.2), hidden, nn.ReLU(), nn.Dropout(0.2), output)
    optimizer = torch.optim.AdamW([embeddings.weight, *head.parameters()], weight_decay=config.weight_decay, fused=True)
    step_count = config.epochs * math.ceil(len(rows) / _BATCH_SIZE)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=step_count, pct_start=0.1)
    for _ in range(config.epochs):
        rng.shuffle(rows)
        for start in range(0, len(rows), _BATCH_SIZE):
            batch, targets = zip(*rows[start : start + _BATCH_SIZE], strict=True)
            bags_by_input = [[bags[index] for bags in batch] for index in range(bag_count)]
            bags_by_input[0] = [[] if rng.random() < config.hide_first_bag else bag for bag in bags_by_input[0]]
            pooled = torch.cat(
                [
                    _pool_embeddings(embeddings, bags, config.hide_features if bag_index > 0 else 0.0)
                    for bag_index, bags in enumerate(bags_by_input)
                ],
                dim=1,
            )
            optimizer.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(head(pooled), torch.tensor(targets)))
            optimizer.step()
            scheduler.step()
    weights = [tensor.detach().numpy() for layer in (hidden, output) for tensor in (layer.weight, layer.bias)]
    return Classifier(labels, vocabulary, embeddings.weight.detach().half().numpy(), *weights)
