"""The shipped action-word model, and the features that it reads."""

import pytest

from engine.classifiers.action_word_features import extract_action_word_features
from engine.classifiers.model_store import ModelStore
from engine.classifiers.predictors import extract_category_features, predict_action_words
from engine.parsing.extraction import extract_functions
from engine.types.source import Source

CLASSIFIER = ModelStore().load_classifier("action-word")


def parse_function(path, text):
    (function,) = extract_functions(Source(path, text.encode()))
    return function


@pytest.mark.parametrize(
    ("path", "text", "verb"),
    [
        ("a.c", "int zq_ring_remove_item(ring *r, item *i) { return unlink_node(r, i); }", "remove"),
        ("A.java", "class Builder { Builder width(int w) { this.width = w; return this; } }", "set"),
        ("a.py", "def parse_header(line):\n    return line.split(':')\n", "parse"),
    ],
)
def test_predicts_the_action_word(path, text, verb):
    probabilities, _ = predict_action_words(parse_function(path, text), CLASSIFIER)
    assert max(probabilities, key=probabilities.get) == verb


def test_prediction_without_name_is_independent_of_the_name():
    first, second = (
        parse_function("a.c", f"void {name}(list *l) {{ free(l); }}") for name in ("add_all", "remove_all")
    )
    assert predict_action_words(first, CLASSIFIER)[1] == predict_action_words(second, CLASSIFIER)[1]


def test_features_depend_on_statement_order():
    first, second = (
        parse_function("a.c", f"void f() {{ {body} }}") for body in ("open(); close();", "close(); open();")
    )
    assert set(extract_category_features(first)[1]) == set(extract_category_features(second)[1])
    assert set(extract_action_word_features(first)[1]) != set(extract_action_word_features(second)[1])
