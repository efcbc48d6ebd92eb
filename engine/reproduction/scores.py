"""Aggregate ROUGE-L and BLEU over a test set, and test the difference between two systems for significance."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import bootstrap

from engine.classifiers.model_card import Card
from engine.training.metrics import (
    MAX_BLEU_ORDER,
    DraftsWithReferences,
    compute_bleu_from_counts,
    compute_corpus_bleu,
    compute_rouge_l,
    get_bleu_counts,
)

_RESAMPLE_COUNT = 1000


def compute_scores(outputs: DraftsWithReferences) -> Card:
    rouge_l = float(np.mean([compute_rouge_l(*output) for output in outputs]))
    bleu_counts = get_bleu_counts(outputs)
    return {"functions": len(outputs), "rouge_l": round(rouge_l, 4)} | {
        f"bleu_{order}": round(compute_bleu_from_counts(bleu_counts, order), 4)
        for order in range(1, MAX_BLEU_ORDER + 1)
    }


def compute_scores_by_category(outputs: DraftsWithReferences, categories: Sequence[str]) -> Card:
    return {
        name: compute_scores([output for output, category in zip(outputs, categories, strict=True) if category == name])
        for name in sorted(set(categories))
    }


def compute_scores_without_first_word(outputs: DraftsWithReferences) -> Card:
    bleu = compute_corpus_bleu([(draft[1:], reference[1:]) for draft, reference in outputs])
    return {"functions": len(outputs), "bleu_4": round(bleu, 4)}


class _SubsetScorer:
    """Scores subsets of `outputs` from per-sentence statistics, which are computed once."""

    def __init__(self, outputs: DraftsWithReferences) -> None:
        self._rouge_scores = np.array([compute_rouge_l(*output) for output in outputs])
        self._bleu_counts = get_bleu_counts(outputs)

    def compute_rouge_and_bleu(self, indices: NDArray[np.int_]) -> NDArray[np.float64]:
        return np.array([self._rouge_scores[indices].mean(), compute_bleu_from_counts(self._bleu_counts[indices])])


def run_paired_bootstrap(
    system_outputs: DraftsWithReferences, baseline_outputs: DraftsWithReferences, seed: int
) -> Card:
    """Return each metric's `gain` over the baseline, and `p`: the fraction of resamples without a positive gain."""
    system, baseline = _SubsetScorer(system_outputs), _SubsetScorer(baseline_outputs)

    def compute_gains(indices: NDArray[np.int_]) -> NDArray[np.float64]:
        return system.compute_rouge_and_bleu(indices) - baseline.compute_rouge_and_bleu(indices)

    # SciPy requires at least two observations, so a single one is repeated.
    indices = np.arange(len(system_outputs)) if len(system_outputs) > 1 else np.array([0, 0])
    distribution = bootstrap(
        (indices,), compute_gains, n_resamples=_RESAMPLE_COUNT, vectorized=False, method="percentile", rng=seed
    ).bootstrap_distribution
    return {
        metric: {"gain": round(float(gain), 4), "p": round(float((resampled_gains <= 0).mean()), 3)}
        for metric, gain, resampled_gains in zip(
            ("rouge_l", "bleu_4"), compute_gains(indices), distribution, strict=True
        )
    }
