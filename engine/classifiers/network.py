"""A small network over bags of features: pool each bag's embeddings, then one hidden layer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Weights = NDArray[np.float32]
Bags = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Classifier:
    labels: Sequence[str]
    vocabulary: Mapping[str, int]
    embeddings: NDArray[np.float16]
    hidden: Weights
    hidden_bias: Weights
    output: Weights
    output_bias: Weights

    def predict_probabilities(self, bags: Bags) -> dict[str, float]:
        pooled = np.concatenate([self._pool_embeddings(bag) for bag in bags])
        logits = self.output @ np.maximum(self.hidden @ pooled + self.hidden_bias, 0) + self.output_bias
        exponentials = np.exp(logits - logits.max())
        return dict(zip(self.labels, (exponentials / exponentials.sum()).tolist(), strict=True))

    def predict_label(self, bags: Bags) -> str:
        probabilities = self.predict_probabilities(bags)
        return max(probabilities, key=probabilities.__getitem__)

    def _pool_embeddings(self, bag: Sequence[str]) -> Weights:
        rows = [row for feature in bag if (row := self.vocabulary.get(feature)) is not None]
        pooled: Weights = self.embeddings[rows].astype(np.float32).sum(axis=0) / max(len(rows), 1) ** 0.5
        return pooled

    def save(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        np.savez(
            directory / "weights.npz",
            labels=_pack_strings(self.labels),
            vocabulary=_pack_strings(list(self.vocabulary)),
            embeddings=self.embeddings,
            hidden=self.hidden,
            hidden_bias=self.hidden_bias,
            output=self.output,
            output_bias=self.output_bias,
        )

    @classmethod
    def load(cls, directory: Path) -> "Classifier":
        with np.load(directory / "weights.npz") as archive:
            arrays = dict(archive)
        vocabulary = {feature: row for row, feature in enumerate(_unpack_strings(arrays.pop("vocabulary")))}
        return cls(_unpack_strings(arrays.pop("labels")), vocabulary, **arrays)


def _pack_strings(strings: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\0".join(strings).encode(), np.uint8)


def _unpack_strings(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode().split("\0")
