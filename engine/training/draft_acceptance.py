"""Fit the estimates that a draft is true and acceptable, and their thresholds, on model-labelled drafts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from engine.classifiers.model_card import Card, write_card
from engine.classifiers.model_store import ModelStore
from engine.drafting.summarizers import SummaryCandidate
from engine.drafting.verification import extract_acceptance_features, passes_checks
from engine.errors import InputError
from engine.training.draft_samples import build_inputs
from engine.training.references import RepositoryOpener, read_references, resolve_references

LABELS_FILE = "draft-labels.csv"
LABELS = ("acceptable", "needs-editing", "empty", "false")
_PROBABILITY_COLUMNS = ("log_probability", "min_log_probability")
_FOLD_COUNT = 5
_THRESHOLDS = [step / 50 for step in range(50)]
# The thresholds accept as many drafts as they can within these rates, on held-out repositories.
_MAX_FALSE_RATE = 0.05
_MIN_ACCEPTABLE_RATE = 0.7


@dataclass(frozen=True, slots=True)
class LabelledDraft:
    repository: str
    features: dict[str, float]
    passes_checks: bool
    label: str


def load_labelled_drafts(path: Path, open_repository: RepositoryOpener) -> Iterator[LabelledDraft]:
    references = read_references(path, "summarizer", "draft", *_PROBABILITY_COLUMNS, "label")
    if unknown_labels := {reference["label"] for reference in references} - set(LABELS):
        raise InputError(f"{path} has the label {min(unknown_labels)!r}; expected one of {', '.join(LABELS)}")
    for name, repository, resolved in resolve_references(references, open_repository):
        inputs = build_inputs([function for _, function, _ in resolved], repository, ModelStore())
        for (reference, _, _), summarizer_input in zip(resolved, inputs, strict=True):
            features = {name: float(reference[name]) for name in _PROBABILITY_COLUMNS}
            candidate = SummaryCandidate(reference["summarizer"], reference["draft"], features)
            yield LabelledDraft(
                name,
                extract_acceptance_features(summarizer_input, candidate),
                passes_checks(summarizer_input, candidate),
                reference["label"],
            )


def _select_thresholds(
    probabilities: dict[str, NDArray[np.float64]], labels: NDArray[np.str_]
) -> tuple[dict[str, float], NDArray[np.bool_]]:
    """Return the thresholds that accept the most drafts within the target rates, and which drafts they accept."""
    options = []
    for true_threshold, acceptable_threshold in product(_THRESHOLDS, repeat=2):
        accepted = (probabilities["true"] >= true_threshold) & (probabilities["acceptable"] >= acceptable_threshold)
        count = int(accepted.sum())
        is_true_enough = (labels[accepted] == "false").sum() <= _MAX_FALSE_RATE * count
        if is_true_enough and (labels[accepted] == "acceptable").sum() >= _MIN_ACCEPTABLE_RATE * count:
            options.append(({"true": true_threshold, "acceptable": acceptable_threshold}, accepted))
    no_option = ({"true": 1.0, "acceptable": 1.0}, np.zeros(len(labels), bool))
    return max(reversed(options), key=lambda option: option[1].sum(), default=no_option)


def fit_acceptance(drafts: Sequence[LabelledDraft]) -> Card:
    repositories = [draft.repository for draft in drafts]
    if len(set(repositories)) < _FOLD_COUNT:
        raise InputError(
            f"expected labelled drafts of at least {_FOLD_COUNT} repositories, not {len(set(repositories))}"
        )
    features = np.array([list(draft.features.values()) for draft in drafts], float)
    labels = np.array([draft.label for draft in drafts])
    is_eligible = np.array([draft.passes_checks for draft in drafts])
    weights, held_out = {}, {}
    for name, targets in {"true": labels != "false", "acceptable": labels == "acceptable"}.items():
        model = LogisticRegression(C=1, fit_intercept=False, max_iter=1000)
        folds = GroupKFold(_FOLD_COUNT)
        predicted = cross_val_predict(model, features, targets, groups=repositories, cv=folds, method="predict_proba")
        held_out[name] = predicted[is_eligible, 1]
        coefficients = model.fit(features, targets).coef_[0].round(3).tolist()
        weights[name] = dict(zip(drafts[0].features, coefficients, strict=True))
    thresholds, accepted = _select_thresholds(held_out, labels[is_eligible])
    return {
        "predicts": "whether a draft is true, and whether it is acceptable as written",
        "command": "docverb train draft-acceptance",
        "sources": [f"the model-labelled drafts in {LABELS_FILE}"],
        "weights": weights,
        "thresholds": thresholds,
        "scores": {
            "labels": Counter(labels.tolist()),
            "accepted_in_cross_validation": Counter(labels[is_eligible][accepted].tolist()),
        },
    }


def train_draft_acceptance(labels_path: Path, open_repository: RepositoryOpener, output_directory: Path) -> Card:
    card = fit_acceptance(list(load_labelled_drafts(labels_path, open_repository)))
    write_card(output_directory, card)
    return card
