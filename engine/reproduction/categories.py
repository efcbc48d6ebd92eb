"""Train, load and cross-validate the classifiers that predict a comment's category from the code alone."""

import random
import tempfile
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, precision_recall_fscore_support
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from engine.classifiers.model_card import Card
from engine.errors import InputError
from engine.reproduction import storage, training_loop
from engine.reproduction.classifiers import CategoryClassifier, fit_paper_classifier, normalize_code
from engine.reproduction.model import DESCRIPTION_FILE, WEIGHTS_FILE, Model
from engine.reproduction.names import SHIPPED
from engine.reproduction.views import Snippet
from engine.training import category
from engine.training.category import LabelledComment
from engine.training.classifier_training import LabelledExample, fit_classifier

_TRAINING_ROWS_FILE = "rows.json"
MODEL_FILES = (_TRAINING_ROWS_FILE, DESCRIPTION_FILE, WEIGHTS_FILE)
_NEURAL_MODEL = "bilstm"
_VALIDATION_FRACTION = 0.05
_METRIC_NAMES = ("precision", "recall", "f1")


@dataclass(frozen=True)
class CategoryConfig:
    model_name: str
    work_directory: Path
    budget: training_loop.Budget
    log: storage.Logger


def get_run_directory(work_directory: Path, model_name: str, seed: int) -> Path:
    return work_directory / "papers" / "category" / f"{model_name}-seed{seed}"


def _train_on_rows(config: CategoryConfig, rows: Sequence[LabelledComment], output_directory: Path) -> Card:
    if config.model_name != _NEURAL_MODEL:
        # scikit-learn serializes only to pickle, so the training data is stored and `load_classifier` refits.
        storage.write_json(
            output_directory / _TRAINING_ROWS_FILE,
            {"codes": [row.code for row in rows], "labels": [row.category for row in rows], "seed": config.budget.seed},
        )
        return {}
    shuffled_rows = random.Random(config.budget.seed).sample(rows, len(rows))
    examples = [(Snippet(normalize_code(row.code)), [row.category]) for row in shuffled_rows]
    validation_count = int(_VALIDATION_FRACTION * len(rows))
    validation_examples = examples[:validation_count] if validation_count else examples
    return training_loop.train_network(
        "bilstm-classifier",
        examples[validation_count:],
        validation_examples,
        output_directory,
        config.budget,
        config.log,
    )


def train_classifier(config: CategoryConfig, workbook_path: Path) -> Card:
    rows, _ = category.read_labels(workbook_path)
    run_directory = get_run_directory(config.work_directory, config.model_name, config.budget.seed)
    progress = _train_on_rows(config, rows, run_directory)
    return {"model": config.model_name, "rows": len(rows), "folder": str(run_directory)} | progress


def load_classifier(model_name: str, directory: Path) -> CategoryClassifier:
    path = directory / (WEIGHTS_FILE if model_name == _NEURAL_MODEL else _TRAINING_ROWS_FILE)
    if not path.exists():
        raise InputError(f"{directory} contains no classifier; run `docverb train category --model {model_name}` first")
    if model_name != _NEURAL_MODEL:
        try:
            return fit_paper_classifier(model_name, **storage.read_json(path))
        except (TypeError, ValueError):
            raise InputError(f"{path} is corrupt: expected `codes`, as many `labels`, and `seed`") from None
    model = Model.load(directory)

    def predict_categories(codes: Sequence[str]) -> list[str]:
        predictions = model.predict_probabilities([Snippet(normalize_code(code)) for code in codes])
        return [max(probabilities, key=probabilities.__getitem__) for probabilities in predictions]

    return predict_categories


def _predict_fold(
    config: CategoryConfig, training_rows: Sequence[LabelledComment], test_codes: Sequence[str]
) -> list[str]:
    if config.model_name == SHIPPED:
        # Refit with the shipped hyperparameters: the shipped weights may have been trained on `test_codes`.
        examples = [
            LabelledExample(category.extract_code_bags(row.code) or [[], []], row.category, row.method_key)
            for row in training_rows
        ]
        model = fit_classifier(examples, category.TRAINING_CONFIG)
        return [model.predict_label(category.extract_code_bags(code) or [[], []]) for code in test_codes]
    with tempfile.TemporaryDirectory(prefix=f"{config.model_name}-") as temporary_directory:
        _train_on_rows(config, training_rows, Path(temporary_directory))
        return load_classifier(config.model_name, Path(temporary_directory))(test_codes)


def _compute_mean_and_deviation(fold_scores: Sequence[Sequence[float]]) -> Card:
    values_by_suffix = {"": np.mean(fold_scores, axis=0), "_deviation": np.std(fold_scores, axis=0, ddof=1)}
    return {
        name + suffix: round(float(value), 4)
        for suffix, values in values_by_suffix.items()
        for name, value in zip(_METRIC_NAMES, values, strict=True)
    }


def _cross_validate(config: CategoryConfig, rows: Sequence[LabelledComment], fold_count: int, *, grouped: bool) -> Card:
    labels = np.array([row.category for row in rows])
    splitter_class = StratifiedGroupKFold if grouped else StratifiedKFold
    splitter = splitter_class(fold_count, shuffle=True, random_state=config.budget.seed)
    # scikit-learn warns about a category with fewer than `fold_count` rows, which is acceptable here.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        folds = list(splitter.split(labels, labels, [row.method_key for row in rows]))
    predicted = np.empty_like(labels)
    cache_directory = config.work_directory / "papers" / "folds"
    # Only the neural model's predictions depend on the budget.
    budget_key = config.budget if config.model_name == _NEURAL_MODEL else False
    run_key = config.model_name, storage.compute_digest(rows), config.budget.seed, budget_key
    for fold_number, (training_indices, test_indices) in enumerate(folds, start=1):
        if len(set(labels[training_indices])) < 2 or not len(test_indices):
            raise InputError(f"too few distinct methods for --folds {fold_count}")
        config.log(f"{config.model_name}: {'grouped' if grouped else 'random'} fold {fold_number} of {fold_count}")
        training_rows = [rows[index] for index in training_indices]
        predict_fold = partial(_predict_fold, config, training_rows, [rows[index].code for index in test_indices])
        cache_key = run_key, test_indices.tolist()
        predicted[test_indices] = storage.compute_cached(cache_directory, cache_key, predict_fold)

    def compute_fold_scores(**options: object) -> list[Sequence[float]]:
        return [
            precision_recall_fscore_support(labels[indices], predicted[indices], zero_division=0, **options)[:3]
            for _, indices in folds
        ]

    return {
        "weighted": _compute_mean_and_deviation(compute_fold_scores(average="weighted")),
        "by_category": {
            name: _compute_mean_and_deviation(compute_fold_scores(average="macro", labels=[name]))
            for name in category.CATEGORIES
            if name in labels
        },
        # Locates label noise within the workbook.
        "weighted_f1_by_quarter": [
            round(float(f1_score(labels[indices], predicted[indices], average="weighted")), 4)
            for indices in np.array_split(np.arange(len(rows)), min(4, len(rows)))
        ],
    }


def evaluate_classifier(config: CategoryConfig, workbook_path: Path, fold_count: int) -> Card:
    rows, _ = category.read_labels(workbook_path)
    max_fold_count = max(Counter(row.category for row in rows).values())
    if not 2 <= fold_count <= max_fold_count:
        raise InputError(
            f"--folds must be from 2 to {max_fold_count}, the row count of the largest category, not {fold_count}"
        )
    random_scores = _cross_validate(config, rows, fold_count, grouped=False)
    grouped_scores = _cross_validate(config, rows, fold_count, grouped=True)
    return {
        "model": config.model_name,
        "rows": len(rows),
        "folds": fold_count,
        "weighted_f1": random_scores["weighted"]["f1"],
        "grouped_weighted_f1": grouped_scores["weighted"]["f1"],
        "random": random_scores,
        "grouped": grouped_scores,
    }
