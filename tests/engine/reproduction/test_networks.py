"""Train each of the papers' networks on a small synthetic task."""

import math

import pytest

pytest.importorskip("torch")

import torch

from engine.errors import InputError
from engine.reproduction import names, training_loop
from engine.reproduction.model import END_TOKEN, Model
from engine.reproduction.views import VIEWS, Snippet

NOUNS = ("size", "name", "colour", "depth")
CODE_TEMPLATES = {
    "get": "int get{N}() {{ return {n}; }}",
    "set": "void set{N}(int v) {{ {n} = v; }}",
    "clear": "void clear{N}() {{ {n}.clear(); }}",
}


def create_snippet(verb, noun):
    return Snippet(CODE_TEMPLATES[verb].format(n=noun, N=noun.title()), context=("void close()",))


LABEL_EXAMPLES = [(create_snippet(verb, noun), [verb]) for verb in CODE_TEMPLATES for noun in NOUNS]
SUMMARY_EXAMPLES = [
    (create_snippet(verb, noun), [f"{verb}s", "the", noun, END_TOKEN]) for verb in CODE_TEMPLATES for noun in NOUNS
]


@pytest.fixture(autouse=True)
def _reduce_validation_count(monkeypatch):
    """Each validation also writes the weights and the checkpoint, which costs several training steps."""
    monkeypatch.setattr(training_loop, "_MIN_VALIDATION_COUNT", 3)
    monkeypatch.setattr(training_loop, "_MAX_VALIDATION_INTERVAL_SECONDS", math.inf)


def train_for_steps(architecture, examples, directory, step_count, seed=0, **options):
    """Count each step as one minute of the budget, so that the result does not depend on CPU speed."""
    budget = training_loop.Budget(step_count, seed, pace=len(examples))
    return training_loop.train_network(
        architecture, examples, examples, directory, budget, lambda message: None, **options
    )


def predict_labels(model, snippets):
    return [max(probabilities, key=probabilities.get) for probabilities in model.predict_probabilities(snippets)]


@pytest.mark.parametrize("architecture", [*names.ACTION_WORD_MODELS, "bilstm-classifier"])
def test_classifier_generalizes_to_unseen_noun(architecture, tmp_path):
    train_for_steps(architecture, LABEL_EXAMPLES, tmp_path, 20)
    assert predict_labels(Model.load(tmp_path), [create_snippet(verb, "width") for verb in CODE_TEMPLATES]) == list(
        CODE_TEMPLATES
    )


@pytest.mark.parametrize("architecture", [name for name in names.ACTION_WORD_MODELS if name != "attendgru"])
def test_challenge_condition_uses_structure_and_ignores_identifiers(architecture, tmp_path):
    train_for_steps(architecture, LABEL_EXAMPLES, tmp_path, 25, with_words=False)
    model = Model.load(tmp_path)
    assert predict_labels(model, [create_snippet(verb, "width") for verb in CODE_TEMPLATES]) == list(CODE_TEMPLATES)
    misnamed = Snippet("int setDepth() { return clear; }", context=("void close()",))
    assert model.predict_probabilities([misnamed]) == model.predict_probabilities([create_snippet("get", "size")])


@pytest.mark.parametrize("with_words", [True, False])
def test_token_dropout_is_disabled_without_identifiers(with_words):
    model = Model.create_untrained("graph2seq", LABEL_EXAMPLES, with_words=with_words)
    token_ids_by_view = model.encode_inputs([snippet for snippet, _ in LABEL_EXAMPLES]).token_ids_by_view
    first_states, second_states = (
        model.network.train().encoders["graph"](token_ids_by_view["graph"].long()).states for _ in range(2)
    )
    assert first_states.equal(second_states) != with_words


@pytest.mark.parametrize("architecture", [name for name in names.SUMMARIZERS if name != names.NNGEN])
def test_summarizer_fits_training_set(architecture, tmp_path):
    train_for_steps(architecture, SUMMARY_EXAMPLES, tmp_path, 45)
    model, snippets = Model.load(tmp_path), [snippet for snippet, _ in SUMMARY_EXAMPLES]
    assert model.generate_summaries(snippets) == [tokens[:-1] for _, tokens in SUMMARY_EXAMPLES]
    in_vocabulary, out_of_vocabulary = model.generate_summaries(snippets[:2], ["sets", "frobs"])
    assert (in_vocabulary[:2], out_of_vocabulary[0]) == (["sets", "the"], "frobs")


@pytest.mark.parametrize("architecture", ["ast-attendgru-fc", "graph2seq", "code2seq", "bilstm", "transformer"])
def test_prediction_is_invariant_to_padding(architecture):
    torch.manual_seed(0)
    model, short = Model.create_untrained(architecture, LABEL_EXAMPLES), create_snippet("get", "size")
    long = Snippet("void f(int a, int b) { if (a > b) { g(a, b, a + b); } }", context=("int a()", "int b(int c)"))
    assert model.predict_probabilities([long, short])[1] == pytest.approx(
        model.predict_probabilities([short])[0], abs=1e-5
    )


def test_run_resumes_only_with_larger_budget_and_same_data(tmp_path):
    assert train_for_steps("attendgru", LABEL_EXAMPLES, tmp_path, 3)["lessons_seen"] == 3 * len(LABEL_EXAMPLES)
    assert train_for_steps("attendgru", LABEL_EXAMPLES, tmp_path, 5)["lessons_seen"] == 5 * len(LABEL_EXAMPLES)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert train_for_steps("attendgru", LABEL_EXAMPLES, tmp_path, 4)["core_minutes"] == 5
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    with pytest.raises(InputError, match="other data"):
        train_for_steps("attendgru", LABEL_EXAMPLES[1:], tmp_path, 9)


def test_run_resumes_without_checkpoint(tmp_path):
    first = train_for_steps("attendgru", LABEL_EXAMPLES, tmp_path, 20)
    (tmp_path / "checkpoint.safetensors").unlink()
    assert training_loop.read_training_progress(tmp_path) == first
    assert train_for_steps("attendgru", LABEL_EXAMPLES, tmp_path, 21)["lessons_seen"] == 21 * len(LABEL_EXAMPLES)
    assert predict_labels(Model.load(tmp_path), [create_snippet(verb, "width") for verb in CODE_TEMPLATES]) == list(
        CODE_TEMPLATES
    )


def test_truncated_checkpoint_error_names_file(tmp_path):
    train_for_steps("attendgru", LABEL_EXAMPLES, tmp_path, 1)
    (tmp_path / "checkpoint.safetensors").write_bytes(b"")
    with pytest.raises(InputError, match=r"checkpoint\.safetensors is corrupt"):
        train_for_steps("attendgru", LABEL_EXAMPLES, tmp_path, 2)


def test_seed_determines_weights(tmp_path):
    for directory, seed in (("a", 1), ("b", 1), ("c", 2)):
        train_for_steps("codenn", LABEL_EXAMPLES, tmp_path / directory, 2, seed)
    a, b, c = ((tmp_path / directory / "weights.safetensors").read_bytes() for directory in "abc")
    assert a == b != c


def test_flat_tree_and_graph_views():
    snippet = Snippet("void setX(int x) {}", "c")
    assert " ".join(token for (token,) in VIEWS["flat-tree"](snippet, True)) == (
        "(function_definition void (function_declarator identifier (parameter_list (parameter_declaration int "
        "identifier )parameter_declaration )parameter_list )function_declarator compound_statement )function_definition"
    )
    assert ("identifier", "set", "x", "", 2) in VIEWS["graph"](snippet, True)
    assert ("identifier", "", "", "", 2) in VIEWS["graph"](snippet, False)


@pytest.mark.parametrize("code", ["", "}}}", "def f(:", "int \udcff()"])
def test_unparsable_code_has_valid_probabilities(code):
    for architecture in names.ACTION_WORD_MODELS:
        (probabilities,) = Model.create_untrained(architecture, LABEL_EXAMPLES).predict_probabilities([Snippet(code)])
        assert sum(probabilities.values()) == pytest.approx(1)
