"""The drafting pipeline, the index summarizers, the action-word vote and the prompt."""

from dataclasses import replace

import pytest

from engine.classifiers.model_store import ModelStore
from engine.drafting.draft_filters import extract_main_clause, is_consistent_with_code
from engine.drafting.prompt import build_literal_prompt, build_prompt
from engine.drafting.routing import SummarizerEnsemble, draft_summaries
from engine.drafting.summarizers import LANGUAGE_MODEL, LITERAL, write_candidates
from engine.generation.protocol import Generation
from engine.index.memory_repository import MemoryRepository
from engine.training.draft_samples import build_inputs
from engine.types.source import Source
from tests.support.in_memory import UnavailableGenerator

TARGET_METHOD = "int countEmpty(List<Box> boxes) { int n = 0; for (Box b : boxes) if (b.isEmpty()) n++; return n; }"
SIMILAR_METHOD = "/** Counts the empty crates on a pallet. */\n" + TARGET_METHOD.replace("Box", "Crate").replace(
    "boxes", "crates"
)
CORRECT_SUMMARY, COPIED_SUMMARY, RESTATED_NAME = (
    " Counts the empty boxes in the list.",
    " Counts the empty crates on a pallet.",
    " Counts empty.",
)


def create_input_in(texts_by_path):
    """Return the input for the last function of the last file."""
    repository = MemoryRepository([Source(path, text.encode()) for path, text in texts_by_path.items()])
    function = repository.load_file(list(texts_by_path)[-1]).functions[-1]
    return build_inputs([function], repository, ModelStore())[0]


def create_input(*members):
    return create_input_in({"A.java": "\n".join(["class A {", *members, "}"])})


class StubGenerator:
    """Returns the next of `outputs` for each request, and records the prompts."""

    def __init__(self, *outputs):
        self._outputs, self.prompts = iter(outputs), []

    def generate(self, prompts):
        self.prompts += prompts
        return [Generation(*next(self._outputs))]


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("Returns the shelf's size, or null if it is empty.", "Returns the shelf's size"),
        ("Closes the shelf and returns it.", "Closes the shelf"),
        ("Opens a box, using the given mode.", "Opens a box"),
        ("Reads and returns the label.", None),
        ("Sets the width, height, or depth.", None),
        ("Creates a box with a width and height.", None),
        ("Checks whether the box is open and holds an item.", None),
    ],
)
def test_only_the_main_clause_is_kept(summary, expected):
    assert extract_main_clause(summary) == (expected or summary)


def test_probabilities_of_a_prefix_exclude_later_tokens():
    generation = Generation.create(
        " Opens it, or not", [(" Opens", -1), (" it", -2), (",", -9), (" or", -9), (" not", -9)]
    )
    assert generation.list_log_probabilities(len(" Opens it")) == [-1, -2]


def run_pipeline(generator, *members, route=(LANGUAGE_MODEL, LITERAL)):
    card = {"routes": {"any": [route] * 4}}
    ensemble = replace(SummarizerEnsemble.load(ModelStore(), generator), card=card)
    (draft,), notes = draft_summaries([create_input(*members)], ensemble)
    return draft, notes


def test_probable_draft_is_accepted_without_retry():
    generator = StubGenerator((CORRECT_SUMMARY, -0.05))
    draft, _ = run_pipeline(generator, SIMILAR_METHOD, TARGET_METHOD)
    assert (draft.summary, draft.is_accepted, len(generator.prompts)) == (CORRECT_SUMMARY.strip(), True, 1)


@pytest.mark.parametrize("first_summary", [COPIED_SUMMARY, RESTATED_NAME, " If null, counts the empty boxes.", ""])
def test_rejected_candidate_is_retried_without_neighbours(first_summary):
    generator = StubGenerator((first_summary, -0.4), (CORRECT_SUMMARY, -0.1))
    draft, _ = run_pipeline(generator, SIMILAR_METHOD, TARGET_METHOD)
    assert (draft.summary, draft.is_accepted) == (CORRECT_SUMMARY.strip(), True)
    assert ["pallet" in prompt for prompt in generator.prompts] == [True, False]


def test_pipeline_abstains_from_improbable_candidates():
    draft, _ = run_pipeline(StubGenerator((CORRECT_SUMMARY, -3.5), (RESTATED_NAME, -0.1)), TARGET_METHOD)
    assert (draft.summary, draft.is_accepted) == (CORRECT_SUMMARY.strip(), False)


def test_inconsistent_candidates_give_way_to_the_name():
    draft, _ = run_pipeline(StubGenerator(*[(" Counts up to 12 boxes.", -0.1)] * 2), TARGET_METHOD)
    assert (draft.summarizer, draft.confidence, draft.is_accepted) == ("name", 0, False)


def test_retrieval_is_the_fallback_without_the_model():
    neighbour = "/** Counts the full boxes in the list. */\n" + TARGET_METHOD.replace("countEmpty", "countFull")
    draft, notes = run_pipeline(UnavailableGenerator(), neighbour, TARGET_METHOD)
    assert (draft.summary, notes) == (CORRECT_SUMMARY.strip(), ["Drafts come from retrieval alone: no model"])


def test_released_router_card_still_routes():
    generator = StubGenerator((CORRECT_SUMMARY, -0.05))
    draft, _ = run_pipeline(generator, TARGET_METHOD, route="steered-language-model")
    assert (draft.summarizer, draft.is_accepted) == (LANGUAGE_MODEL, True)


@pytest.mark.parametrize(
    ("method", "summary"),
    [
        ("boolean ready() { return items.any(); }", "Returns the number of items."),
        ("String label() { return items.first(); }", "Returns whether there are items."),
        ("void fill() { items.add(1); }", "Returns the items."),
        ("void addItem() { items.add(1); }", "Removes an item from the items."),
    ],
)
def test_summary_that_contradicts_the_signature_is_inconsistent(method, summary):
    assert not is_consistent_with_code(summary, create_input(method).function)


GO_STRUCT = "package a\ntype A struct {\n\t// addr is the address of the leader.\n\taddr string\n}\n"
JAVA_FIELD = "class A {\n/** The load in tonnes. */\nint load;\n"
PYTHON_CALLEE = 'def send_mail(to, retry):\n    """Deliver the queued mail."""\n    queue.flush(to)\n'
INTERFACE = {"B.java": "interface B {\n/** Empties the shelf. */\nvoid clear();\n}"}


@pytest.mark.parametrize(
    ("summarizer", "files", "expected"),
    [
        (
            "field",
            {"a.go": GO_STRUCT + "func (a A) Addr() string { return a.addr }"},
            "Returns the address of the leader.",
        ),
        ("field", {"A.java": JAVA_FIELD + "void setLoad(int n) { load = n; } }"}, "Sets the load in tonnes."),
        ("field", {"A.java": JAVA_FIELD + "int getLoad() { return load * 1000; } }"}, None),
        ("field", {"A.java": JAVA_FIELD + f"int getLoad() {{ {'go(load); ' * 30} return 1; }} }}"}, None),
        ("delegate", {"a.py": PYTHON_CALLEE + "def post(to):\n    send_mail(to, 1)"}, "Delivers the queued mail."),
        ("delegate", {"a.py": PYTHON_CALLEE + "def post(to):\n    if to: send_mail(to, 1)"}, None),
        ("interface", INTERFACE | {"A.java": "class A implements B { void clear() { go(); } }"}, "Empties the shelf."),
        ("interface", INTERFACE | {"A.java": "class A { void clear() { go(); } }"}, None),
    ],
)
def test_index_summarizers(summarizer, files, expected):
    (candidate,) = write_candidates([(create_input_in(files), summarizer)], UnavailableGenerator())
    assert (candidate and candidate.summary) == expected


def test_prompt_has_related_docs_but_not_the_own_comment():
    item = create_input_in({"a.py": PYTHON_CALLEE + 'def post(to):\n    """Post a letter."""\n    send_mail(post(to))'})
    prompt = build_literal_prompt(item.function, item.related_docs)
    assert "calls send_mail: Delivers the queued mail." in prompt
    assert "letter" not in prompt


def test_the_action_word_follows_the_repository():
    def predict_action_word(verb):
        getters = [
            f"/** {verb} the {name} in metres. */\nint get{name.title()}() {{ return {name}; }}"
            for name in ("x", "y", "z")
        ]
        return create_input(*getters, "int getDepth() { return depth; }").prediction.action_word

    assert [predict_action_word(verb) for verb in ("Gets", "Returns", "Obtains")] == ["get", "return", "obtain"]


def test_long_body_is_truncated_in_the_middle():
    long_input = create_input(f"int total() {{ open(); {'step(); ' * 500} return sum; }}")
    prompt = build_prompt(long_input.function, long_input.prediction, (), (), 360, "plain")
    assert ("open();" in prompt, "return sum;" in prompt, len(prompt) < 450) == (True, True, True)
