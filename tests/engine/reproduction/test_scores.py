"""The papers' definitions and metrics, on inputs with known results."""

import math

import pytest

pytest.importorskip("torch")

from nltk.translate.bleu_score import corpus_bleu

from engine.reproduction import action_words, classifiers, nngen, scores, stems
from engine.reproduction.views import Snippet
from engine.training import metrics


@pytest.mark.parametrize(
    ("sentence", "verb", "expected"),
    [
        ("Initializes the pool.", "initialize", "initi"),
        ("Initializer for the pool.", "", "initi"),
        ("Called when the pool closes.", "", "call"),
        ("This method removes a key.", "remove", "remov"),
        ("The pool closes its sockets.", "", "close"),
        ("Is the pool empty?", "", "is"),
        ("To string.", "", "to"),
        ("If empty, returns null.", "", "if"),
        ("The default value.", "", ""),
        ("", "", ""),
    ],
)
def test_action_word_extraction(sentence, verb, expected):
    assert stems.extract_action_word(sentence, verb) == expected


def test_other_class_has_remaining_probability_mass():
    probabilities = {"get": 0.4, "set": 0.05, "add": 0.3, "other": 0.25}
    assert action_words.select_class(probabilities, ["get", "set", "add", "other"]) == "get"
    assert action_words.select_class(probabilities, ["get", "set", "other"]) == "other"
    assert action_words.select_class({"set": 0.01, "add": 0.99}, ["get", "set"]) == "set"


def test_macro_scores():
    labels, probabilities = ["get", "get", "set", "add"], [{"get": 1}, {"set": 1}, {"set": 1}, {"add": 1}]
    two_classes = action_words.score_setting(labels, probabilities, ["get", "set"], {})
    assert (two_classes["functions"], two_classes["precision"], two_classes["recall"], two_classes["f"]) == (
        3,
        0.75,
        0.75,
        0.6667,
    )
    four_classes = action_words.score_setting(labels, probabilities, ["get", "set", "close", "other"], {})
    assert four_classes["f"] == 0.7778
    assert four_classes["confusion"] == [[1, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]]


def create_outputs(*drafts):
    return [(draft.split(), ["returns", "the", "size", "of", "it"]) for draft in drafts]


@pytest.mark.filterwarnings("ignore:\\s*The hypothesis contains 0 counts")
@pytest.mark.parametrize(
    "drafts",
    [
        ("returns the size of a list", "gets the size of it", "returns a big size"),
        ("returns the size of it", "the size", ""),
        ("returns a size",),
        ("",),
    ],
)
def test_corpus_bleu_equals_nltk(drafts):
    outputs = create_outputs(*drafts)
    references = [[reference] for _, reference in outputs]
    for order in (1, 2, 3, 4):
        expected = corpus_bleu(references, [draft for draft, _ in outputs], [1 / order] * order)
        assert metrics.compute_corpus_bleu(outputs, order) == pytest.approx(expected)
        assert scores.compute_scores(outputs)[f"bleu_{order}"] == pytest.approx(expected, abs=1e-4)


def test_smoothed_bleu_of_draft_shorter_than_max_order():
    # The smoothed precisions are 1/2, 1/2, 1/1 and 1/1, and the smoothed lengths are 3 and 4.
    expected = 0.25**0.25 * math.exp(1 - 4 / 3)
    assert metrics.compute_smoothed_bleu(["a", "x"], ["a", "b", "c"]) == pytest.approx(expected)


def test_first_word_is_excluded_from_bleu():
    assert scores.compute_scores_without_first_word(create_outputs("gets the size of it"))["bleu_4"] == 1


def test_bootstrap_distinguishes_significant_gain_from_noise():
    exact_draft, partial_draft = "returns the size of it", "returns the size of no other list"
    system_outputs, baseline_outputs = create_outputs(*[exact_draft] * 20), create_outputs(*[partial_draft] * 20)
    gain = scores.compute_scores(system_outputs)["bleu_4"] - scores.compute_scores(baseline_outputs)["bleu_4"]
    assert scores.run_paired_bootstrap(system_outputs, baseline_outputs, 0)["bleu_4"] == {
        "gain": pytest.approx(gain, abs=1e-3),
        "p": 0,
    }
    insignificant = scores.run_paired_bootstrap(
        create_outputs(exact_draft, exact_draft, partial_draft),
        create_outputs(partial_draft, partial_draft, exact_draft),
        0,
    )["rouge_l"]
    assert insignificant["gain"] > 0
    assert insignificant["p"] == pytest.approx(7 / 27, abs=0.05)


def test_raw_and_normalized_code_have_equal_features():
    features = classifiers.extract_paper_features(
        'int maxOf(int a) {\n  int b = 10;\n  return f("x;", a >= b, true);\n}'
    )
    published = "int maxOf ( int a ) { int b = NUM_ ; return f ( STR_ , a >= b , BOOL_ ) ; }"
    assert features == classifiers.extract_paper_features(published)
    assert {"name:maxOf", "name:max", "parameter:a", "= NUM_"} <= set(features)
    assert (features.count("count:variables"), features.count("count:lines")) == (2, 4)


def test_nngen_reranks_by_word_order(tmp_path):
    nngen.save_examples(
        [(Snippet("a b c d"), ["first"]), (Snippet("d c b a"), ["second"]), (Snippet("x y"), ["no"])], tmp_path
    )
    assert nngen.NNGenSummarizer(tmp_path).generate_summaries([Snippet("d c b a"), Snippet("a b c d")]) == [
        ["second"],
        ["first"],
    ]
