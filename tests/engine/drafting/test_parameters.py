"""Drafting reads its fitted parameters from model cards, and accepts cards that lack them."""

import shutil

import pytest

from engine.classifiers.model_card import MODELS_DIRECTORY, write_card
from engine.classifiers.model_store import ModelStore
from engine.drafting.parameters import RetrievalParameters
from engine.drafting.retrieval import FIELDS, RetrievalIndex
from engine.drafting.routing import SummarizerEnsemble, select_route
from engine.drafting.summarizers import SummarizerInput
from engine.parsing.extraction import extract_functions
from engine.types.source import Source

SOURCE = b"class A {\n/** Returns the width. */\nint getWidth() { return w; }\nint getHeight() { return h; }\n}"


def create_input(models):
    neighbour, function = extract_functions(Source("A.java", SOURCE))
    return SummarizerInput.create(function, RetrievalIndex([neighbour]), models)


def test_retrieval_card_sets_weights_and_threshold(tmp_path):
    for name in ("action-word", "category"):
        shutil.copytree(MODELS_DIRECTORY / name, tmp_path / name)
    overrides = {"field_weights": dict.fromkeys(FIELDS, 0) | {"place": 1}, "confident_verb_threshold": 1.1}
    write_card(tmp_path / "retrieval", ModelStore().read_card("retrieval") | overrides)
    shipped, custom = create_input(ModelStore()), create_input(ModelStore(tmp_path))
    assert shipped.similarity < 0.9 < custom.similarity
    assert (shipped.prediction.is_confident, custom.prediction.is_confident) == (True, False)


def test_directory_without_a_retrieval_card_uses_the_shipped_one(tmp_path):
    assert RetrievalParameters.load(ModelStore(tmp_path)) == RetrievalParameters.load(ModelStore())


@pytest.mark.parametrize(("bands", "expected"), [({}, "middle"), ({"similarity_bands": [0.9, 0.95, 0.99]}, "low")])
def test_router_card_may_omit_similarity_bands(bands, expected):
    card = {"routes": {"any": ["low", "middle", "middle", "high"]}} | bands
    assert select_route(create_input(ModelStore()), SummarizerEnsemble(card, list)) == [expected]
