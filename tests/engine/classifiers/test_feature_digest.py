"""A classifier fails to load if its features have changed since training."""

import json
import shutil

import pytest

from engine.classifiers import features
from engine.classifiers.feature_digest import FEATURE_PROBES, compute_feature_digest
from engine.classifiers.model_card import MODELS_DIRECTORY, write_card
from engine.classifiers.model_store import ModelStore
from engine.errors import InputError


@pytest.fixture
def model_directory(tmp_path):
    return shutil.copytree(MODELS_DIRECTORY / "category", tmp_path / "category")


@pytest.mark.parametrize("name", FEATURE_PROBES)
def test_shipped_card_has_the_current_digest(name):
    assert ModelStore().read_card(name)["feature_digest"] == compute_feature_digest(FEATURE_PROBES[name])


def test_renamed_feature_fails_to_load(model_directory, monkeypatch):
    write_card(model_directory, {})
    assert "what" in ModelStore(model_directory.parent).load_classifier("category").labels
    extract = features.extract_code_features
    monkeypatch.setattr(
        features, "extract_code_features", lambda function: [f.replace("arity:", "argc:") for f in extract(function)]
    )
    with pytest.raises(InputError, match="category was trained on other features"):
        ModelStore(model_directory.parent).load_classifier("category")


def test_card_without_a_digest_loads(model_directory):
    (model_directory / "card.json").write_text(json.dumps({"format": 1}))
    assert "what" in ModelStore(model_directory.parent).load_classifier("category").labels
