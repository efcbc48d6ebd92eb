"""Predict a function's action word by a vote of its nearest neighbours, which captures a repository's synonyms."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from engine.classifiers.action_word_features import extract_action_word_features
from engine.classifiers.network import Classifier
from engine.drafting.parameters import VoteWeights
from engine.drafting.retrieval import Neighbour
from engine.text.verbs import extract_name_verbs, get_lemma
from engine.types.symbol import Function

NEIGHBOUR_COUNT = 5


def _get_name_verb(function: Function) -> str:
    return next(iter(extract_name_verbs(function.name)), "")


def add_neighbour_votes(
    function: Function, neighbours: Sequence[Neighbour], prior: Mapping[str, float], weights: VoteWeights
) -> dict[str, float]:
    """Mix `prior`, the classifier's probabilities, with the first verbs of the summaries of `neighbours`."""
    votes: dict[str, float] = defaultdict(float)
    name_verb = _get_name_verb(function)
    for neighbour in neighbours:
        if verb := get_lemma(neighbour.summary.split()[0]):
            vote = neighbour.similarity**weights.similarity_exponent
            neighbour_name_verb = _get_name_verb(neighbour.function)
            votes[verb] += vote if neighbour_name_verb == name_verb else vote * weights.different_name_verb
            # If the summary of `addChild` starts with "Adds", that of `removeChild` probably starts with "Removes".
            if name_verb and verb == neighbour_name_verb != name_verb:
                votes[name_verb] += vote * weights.own_name_verb
    total = weights.classifier + sum(votes.values())
    return {verb: (weights.classifier * prior.get(verb, 0) + votes.get(verb, 0)) / total for verb in (*prior, *votes)}


def predict_verb_probabilities(
    function: Function, neighbours: Sequence[Neighbour], classifier: Classifier, weights: VoteWeights
) -> dict[str, float]:
    prior = classifier.predict_probabilities(extract_action_word_features(function))
    return add_neighbour_votes(function, neighbours, prior, weights)
