"""Refitting the retrieval card."""

import pytest

from engine.classifiers.model_store import ModelStore
from engine.drafting.parameters import RetrievalParameters
from engine.training import corpus
from engine.training.retrieval import select_confidence_threshold, train_retrieval
from engine.training.search import maximize_by_coordinate
from engine.types.source import Source


def test_search_moves_only_the_parameters_that_improve_the_objective():
    best, score = maximize_by_coordinate(
        {"x": 0, "unused": 5}, lambda value: (value - 1, value + 1), lambda parameters: -abs(parameters["x"] - 2)
    )
    assert (best, score) == ({"x": 2, "unused": 5}, 0)


def test_threshold_is_the_lowest_with_the_required_precision():
    assert select_confidence_threshold([(0.62, False), (0.66, True), (0.9, True)]) == 0.65
    assert select_confidence_threshold([(0.99, False)]) == 1


def test_refitted_card_loads(tmp_path):
    methods = [f"/** Returns the {name} in metres. */\nint {name}() {{ return 1; }}" for name in ("width", "depth")]
    source = Source("Box.java", "\n".join(["class Box {", *methods, "}"]).encode())
    entry = corpus.RepositoryEntry("owner/box", "", "MIT", "validation")
    corpus.CorpusWriter(tmp_path / "corpus").add(entry, corpus.extract_records([source]))
    card = train_retrieval(tmp_path / "corpus", ModelStore(), tmp_path / "retrieval", 10)
    assert card["scores"]["validation"] == {"functions": 2, "rouge_l": 1, "verb_accuracy": 1}
    parameters = RetrievalParameters.load(ModelStore(tmp_path))
    assert sum(parameters.field_weights.values()) == pytest.approx(1, abs=0.001)
    assert parameters.confident_verb_threshold == card["confident_verb_threshold"]
