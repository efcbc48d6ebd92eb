"""Haque et al.'s experiment. A model is trained on the top 40 action words; other settings sum its probabilities."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from engine.classifiers.model_card import Card
from engine.classifiers.model_store import ModelStore
from engine.drafting.action_word_knn import NEIGHBOUR_COUNT, predict_verb_probabilities
from engine.drafting.parameters import RetrievalParameters
from engine.drafting.retrieval import RetrievalIndex
from engine.errors import InputError
from engine.reproduction import stems, training_loop
from engine.reproduction.dataset import SummaryPair, read_external_pairs
from engine.reproduction.experiment_config import ExperimentConfig
from engine.reproduction.model import Model, TrainingExample
from engine.reproduction.names import ACTION_WORD_BASELINES, NAME_BASELINE, SHIPPED, SHIPPED_WITHOUT_NEIGHBOURS
from engine.text.tokenization import split_words

_OTHER_CLASS = "other"
_MODELS_REQUIRING_IDENTIFIERS = ("attendgru", *ACTION_WORD_BASELINES)

StemProbabilities = Mapping[str, float]


def supports_condition(model_name: str, condition: str) -> bool:
    return condition == "standard" or model_name not in _MODELS_REQUIRING_IDENTIFIERS


def _get_run_directory(config: ExperimentConfig, model_name: str, condition: str) -> Path:
    if not supports_condition(model_name, condition):
        raise InputError(f"--model {model_name} requires identifiers, which --condition {condition} removes")
    return config.get_run_directory("action-word", model_name, condition)


def _get_classes_by_setting(config: ExperimentConfig) -> dict[str, list[str]]:
    top_stems = [stem for stem, _ in stems.count_top_action_words(config.read_pairs("train"))]
    non_accessor_stems = [stem for stem in top_stems if stem not in ("get", "set", "return")]
    return {
        "top-40": [*top_stems, _OTHER_CLASS],
        "top-10": [*top_stems[:10], _OTHER_CLASS],
        "top-10n": [*non_accessor_stems[:10], _OTHER_CLASS],
        "get/set": ["get", "set"],
    }


def _read_labelled_pairs(config: ExperimentConfig, split: str) -> list[stems.LabelledPair]:
    if not (labelled_pairs := stems.label_pairs(config.read_pairs(split))):
        raise InputError(
            f"no {config.language} summary in the {split} split of {config.corpus_directory} has an action word"
        )
    return labelled_pairs


def train_predictor(config: ExperimentConfig, model_name: str, condition: str, budget: training_loop.Budget) -> Card:
    run_directory = _get_run_directory(config, model_name, condition)
    classes = _get_classes_by_setting(config)["top-40"]

    def read_examples(split: str) -> list[TrainingExample]:
        return [
            (pair.snippet, [stem if stem in classes else _OTHER_CLASS])
            for pair, stem in _read_labelled_pairs(config, split)
        ]

    return training_loop.train_network(
        model_name,
        read_examples("train"),
        read_examples("validation"),
        run_directory,
        budget,
        config.log,
        with_words=condition == "standard",
        # The paper selects by accuracy, which on a small corpus favours an early epoch that predicts no rare verbs.
        f1_average="macro",
    )


def _sum_by_stem(verb_probabilities: Mapping[str, float]) -> StemProbabilities:
    probabilities: dict[str, float] = defaultdict(float)
    for verb, probability in verb_probabilities.items():
        probabilities[stems.get_porter_stem(verb)] += probability
    return probabilities


def _predict_with_shipped_model(
    pairs: Sequence[SummaryPair], context_pairs: Sequence[SummaryPair], models: ModelStore
) -> list[StemProbabilities]:
    """Predict as a review does. A pair's neighbours are retrieved from the `context_pairs` of its repository."""
    classifier = models.load_classifier("action-word")
    parameters = RetrievalParameters.load(models)

    @cache
    def get_index(repository: str) -> RetrievalIndex:
        return RetrievalIndex(pair.function for pair in context_pairs if pair.repository == repository)

    def predict_pair(pair: SummaryPair) -> StemProbabilities:
        index = get_index(pair.repository)
        neighbours = index.find_neighbours(pair.function, NEIGHBOUR_COUNT, parameters.field_weights)
        return _sum_by_stem(predict_verb_probabilities(pair.function, neighbours, classifier, parameters.vote_weights))

    return [predict_pair(pair) for pair in pairs]


def select_class(probabilities: StemProbabilities, classes: Sequence[str]) -> str:
    """Return the most probable of `classes`. The class "other" has the remaining probability mass."""
    class_probabilities = {stem: probabilities.get(stem, 0.0) for stem in classes if stem != _OTHER_CLASS}
    if _OTHER_CLASS in classes:
        class_probabilities[_OTHER_CLASS] = 1 - sum(class_probabilities.values())
    return max(class_probabilities, key=class_probabilities.__getitem__)


def score_setting(
    labels: Sequence[str],
    predictions: Sequence[StemProbabilities],
    classes: Sequence[str],
    verb_by_stem: Mapping[str, str],
) -> Card:
    """Return macro scores and the confusion matrix. Unless `classes` has "other", other `labels` are excluded."""
    expected, predicted = [], []
    for label, probabilities in zip(labels, predictions, strict=True):
        if label in classes or _OTHER_CLASS in classes:
            expected.append(label if label in classes else _OTHER_CLASS)
            predicted.append(select_class(probabilities, classes))
    if not expected or len(classes) < 2:
        return {"functions": 0}
    # A class without test examples would score 0 for any model.
    present_classes = [stem for stem in classes if stem in expected]
    precisions, recalls, f1_scores, _ = precision_recall_fscore_support(
        expected, predicted, labels=present_classes, zero_division=0
    )
    display_names = {stem: verb_by_stem.get(stem, stem) for stem in classes}
    return {
        "functions": len(expected),
        "precision": round(float(precisions.mean()), 4),
        "recall": round(float(recalls.mean()), 4),
        "f": round(float(f1_scores.mean()), 4),
        "recall_by_word": {
            display_names[stem]: round(float(recall), 2) for stem, recall in zip(present_classes, recalls, strict=True)
        },
        "classes": list(display_names.values()),
        "confusion": confusion_matrix(expected, predicted, labels=classes).tolist(),
    }


def _predict_probabilities(
    model_name: str,
    run_directory: Path,
    pairs: Sequence[SummaryPair],
    context_pairs: Sequence[SummaryPair],
    models: ModelStore,
) -> Sequence[StemProbabilities]:
    if model_name == SHIPPED:
        return _predict_with_shipped_model(pairs, context_pairs, models)
    if model_name == SHIPPED_WITHOUT_NEIGHBOURS:
        return _predict_with_shipped_model(pairs, (), models)
    if model_name == NAME_BASELINE:
        return [_sum_by_stem(dict.fromkeys(split_words(pair.function.name)[:1], 1.0)) for pair in pairs]
    return Model.load(run_directory).predict_probabilities([pair.snippet for pair in pairs])


def evaluate_predictor(
    config: ExperimentConfig, model_name: str, condition: str, models: ModelStore, external_path: Path | None = None
) -> Card:
    run_directory = _get_run_directory(config, model_name, condition)
    card: Card = {"model": model_name, "language": config.language, "condition": condition, "split": "test"}
    test_sets = {"settings": _read_labelled_pairs(config, "test")}
    if external_path:
        test_sets["external"] = stems.label_pairs(read_external_pairs(external_path))
        if not test_sets["external"]:
            raise InputError(f"no reference in {external_path} has an action word")
    verb_by_stem = stems.map_stems_to_verbs(config.read_pairs("train"))
    classes_by_setting = _get_classes_by_setting(config)
    for card_key, labelled_pairs in test_sets.items():
        pairs, labels = zip(*labelled_pairs, strict=True)
        predictions = _predict_probabilities(model_name, run_directory, pairs, config.read_pairs("test"), models)
        card[card_key] = {
            setting: score_setting(labels, predictions, classes, verb_by_stem)
            for setting, classes in classes_by_setting.items()
        }
    if model_name not in ACTION_WORD_BASELINES:
        card["training"] = training_loop.read_training_progress(run_directory)
    return card
