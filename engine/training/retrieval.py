"""Refit the retrieval card on the validation split: field weights, vote weights and the confident-verb threshold."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from engine.classifiers.action_word_features import extract_action_word_features
from engine.classifiers.model_card import Card, write_card
from engine.classifiers.model_store import ModelStore
from engine.comments.sentences import extract_summary
from engine.drafting.action_word_knn import NEIGHBOUR_COUNT, add_neighbour_votes
from engine.drafting.parameters import RetrievalParameters, VoteWeights
from engine.drafting.retrieval import FieldSimilarities, Neighbour, RetrievalIndex
from engine.drafting.templates import adapt_neighbour_summary
from engine.errors import InputError
from engine.text.verbs import get_lemma
from engine.training.router import VALIDATION_SOURCE, sample_functions, score_summary
from engine.training.search import maximize_by_coordinate
from engine.types.symbol import Function

# The minimum accuracy of the action words that count as confident.
_CONFIDENT_VERB_PRECISION = 0.85
_THRESHOLDS = tuple(percent / 100 for percent in range(50, 100, 5))
_SCALE_FACTORS = (0.5, 0.8, 1.25, 2.0)


@dataclass(frozen=True)
class _Query:
    function: Function
    index: RetrievalIndex
    similarities: FieldSimilarities

    def find_neighbours(self, field_weights: Mapping[str, float]) -> list[Neighbour]:
        return self.index.rank_neighbours(self.function, self.similarities, NEIGHBOUR_COUNT, field_weights)


def _scale_weight(weight: float) -> list[float]:
    return [float(f"{weight * factor:.3g}") for factor in _SCALE_FACTORS]


def _normalize_weights(weights: Mapping[str, float]) -> dict[str, float]:
    return {name: round(weight / sum(weights.values()), 4) for name, weight in weights.items()}


def _fit_field_weights(queries: Sequence[_Query], initial: Mapping[str, float]) -> tuple[dict[str, float], float]:
    """Maximize the mean ROUGE-L of the retrieved drafts."""

    def score_query(query: _Query, weights: Mapping[str, float]) -> float:
        neighbours = query.find_neighbours(_normalize_weights(weights))
        if not neighbours:
            return 0.0
        return score_summary(adapt_neighbour_summary(neighbours[0], query.function), query.function)

    best, rouge_l = maximize_by_coordinate(
        initial, _scale_weight, lambda weights: statistics.fmean(score_query(query, weights) for query in queries)
    )
    return _normalize_weights(best), rouge_l


def select_confidence_threshold(predictions: Sequence[tuple[float, bool]]) -> float:
    """Return the lowest threshold with the required precision, or 1. A prediction is (probability, is_correct)."""
    for threshold in _THRESHOLDS:
        outcomes = [is_correct for probability, is_correct in predictions if probability >= threshold]
        if outcomes and statistics.fmean(outcomes) >= _CONFIDENT_VERB_PRECISION:
            return threshold
    return 1.0


def _fit_vote_weights(
    queries: Sequence[_Query], field_weights: Mapping[str, float], initial: VoteWeights, models: ModelStore
) -> tuple[dict[str, float], list[tuple[float, bool]]]:
    """Maximize the accuracy of the action word. Return the weights and their (probability, is_correct) pairs."""
    classifier = models.load_classifier("action-word")
    examples = []
    for query in queries:
        if expected := get_lemma(extract_summary(query.function).partition(" ")[0]):
            prior = classifier.predict_probabilities(extract_action_word_features(query.function))
            examples.append((query.function, query.find_neighbours(field_weights), prior, expected))
    if not examples:
        raise InputError("no sampled function has a summary that starts with a verb; increase --functions")

    def predict_verbs(weights: Mapping[str, float]) -> list[tuple[float, bool]]:
        predictions = []
        for function, neighbours, prior, expected in examples:
            probabilities = add_neighbour_votes(function, neighbours, prior, VoteWeights(**weights))
            verb = max(probabilities, key=probabilities.__getitem__)
            predictions.append((probabilities[verb], verb == expected))
        return predictions

    best, _ = maximize_by_coordinate(
        asdict(initial), _scale_weight, lambda weights: sum(is_correct for _, is_correct in predict_verbs(weights))
    )
    return best, predict_verbs(best)


def train_retrieval(corpus_directory: Path, models: ModelStore, output_directory: Path, function_count: int) -> Card:
    """Fit on about `function_count` functions, starting from the parameters in `models`."""
    initial = RetrievalParameters.load(models)
    queries: list[_Query] = []
    for functions, sample in sample_functions(corpus_directory, "validation", function_count):
        index = RetrievalIndex(functions)
        queries += [_Query(function, index, index.compute_field_similarities(function)) for function in sample]
    if not queries:
        raise InputError(f"the validation split of {corpus_directory} has no function with a body")
    field_weights, rouge_l = _fit_field_weights(queries, initial.field_weights)
    vote_weights, predictions = _fit_vote_weights(queries, field_weights, initial.vote_weights, models)
    accuracy = statistics.fmean(is_correct for _, is_correct in predictions)
    card = {
        "predicts": "a function's nearest documented neighbours, and its action word from their vote",
        "command": "docverb train retrieval",
        "sources": [VALIDATION_SOURCE],
        "field_weights": field_weights,
        "vote_weights": vote_weights,
        "confident_verb_threshold": select_confidence_threshold(predictions),
        "scores": {
            "validation": {"functions": len(queries), "rouge_l": round(rouge_l, 3), "verb_accuracy": round(accuracy, 3)}
        },
    }
    write_card(output_directory, card)
    return card
