"""Predict the category and the action word of a function's comment."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.classifiers.action_word_features import extract_action_word_features
from engine.classifiers.features import extract_category_features
from engine.classifiers.model_store import ModelStore
from engine.types.symbol import Function

if TYPE_CHECKING:
    from engine.classifiers.network import Classifier

__all__ = [
    "Prediction",
    "extract_category_features",
    "predict_action_words",
    "predict_category",
]


@dataclass(frozen=True, slots=True)
class Prediction:
    category: str
    action_word: str
    # The probability of `action_word` reaches the retrieval card's `confident_verb_threshold`.
    is_confident: bool = False


def predict_category(function: Function, models: ModelStore) -> str:
    return models.load_classifier("category").predict_label(extract_category_features(function))


def predict_action_words(function: Function, classifier: "Classifier") -> tuple[dict[str, float], dict[str, float]]:
    """Return each action word's probability with the name of `function` as a feature, and without it."""
    name_features, code_features = extract_action_word_features(function)
    with_name = classifier.predict_probabilities([name_features, code_features])
    return with_name, classifier.predict_probabilities([[], code_features])
