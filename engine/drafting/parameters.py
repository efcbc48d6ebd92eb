"""The fitted parameters of retrieval and of the action-word vote. `docverb train retrieval` refits them."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.classifiers.model_store import ModelStore

RETRIEVAL_CARD = "retrieval"


@dataclass(frozen=True, slots=True)
class VoteWeights:
    # The weight of the classifier, which sees only the code.
    classifier: float
    # A neighbour's vote is its similarity to this power.
    similarity_exponent: float
    # The factor for a neighbour whose name has a different verb.
    different_name_verb: float
    # The factor of the vote for the function's own name verb, from a neighbour whose summary repeats its name verb.
    own_name_verb: float


@dataclass(frozen=True, slots=True)
class RetrievalParameters:
    # By field; they sum to 1, so that a similarity is in [0, 1].
    field_weights: Mapping[str, float]
    vote_weights: VoteWeights
    # The minimum probability of a confident action word.
    confident_verb_threshold: float

    @classmethod
    def load(cls, models: ModelStore) -> "RetrievalParameters":
        """Read the retrieval card of `models` or, if it has none, the shipped one."""
        card = (models if models.has_model(RETRIEVAL_CARD) else ModelStore()).read_card(RETRIEVAL_CARD)
        return cls(card["field_weights"], VoteWeights(**card["vote_weights"]), card["confident_verb_threshold"])
