"""`docverb train` and `docverb evaluate`, end to end on synthetic data."""

import gzip
import json
import shutil
from collections import defaultdict

import pytest

pytest.importorskip("torch")

from openpyxl import Workbook

from bot.cli.main import main
from engine.classifiers.model_card import read_card
from engine.drafting.verification import ACCEPTANCE_CARD
from engine.generation.protocol import Generation, ModelUnavailableError
from engine.reproduction import dataset, nngen, training_loop
from engine.reproduction.model import END_TOKEN
from engine.reproduction.views import Snippet
from engine.training import corpus
from engine.training.metrics import tokenize_summary
from engine.types.source import Source

NOUNS = ("size", "name", "colour", "depth", "owner", "title", "limit", "speed")
TEMPLATES_BY_CATEGORY = {
    "what": ("Gets the {n} of this thing.", "public int get{N}() {{ return {n}{i}; }}"),
    "how-to-use": ("Sets the {n} of this thing.", "public void set{N}(int v) {{ {n}{i} = v; }}"),
}
SHORT_BUDGET = ("--minutes", "0.001")


def create_rows(variant=0):
    return [
        [*(text.format(n=noun, N=noun.title(), i=variant) for text in (code, comment)), label]
        for label, (comment, code) in TEMPLATES_BY_CATEGORY.items()
        for noun in NOUNS
    ]


def write_workbook(path, data_rows, header=("Code", "NL", "Label")):
    workbook = Workbook()
    for row in (header, *data_rows):
        workbook.active.append(row)
    workbook.save(path)


@pytest.fixture(autouse=True)
def _create_corpus_and_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    # The cache key is a relative path, which resolves to a different corpus in each test.
    dataset.read_corpus_pairs.cache_clear()
    writer = corpus.CorpusWriter(tmp_path / "corpus")
    for variant, split in enumerate(corpus.SPLITS):
        members = "".join(f"/** {comment} */\n{code}\n" for code, comment, _ in create_rows(variant))
        source = Source("A.java", f"public class A {{\n{members}}}".encode())
        writer.add(corpus.RepositoryEntry(f"made/{split}", "", "MIT", split), corpus.extract_records([source]))
    write_workbook("labels.xlsx", create_rows())


@pytest.fixture
def run_docverb(capsys):
    def run_command(*arguments):
        exit_code = main([*arguments, "--format", "json"])
        captured = capsys.readouterr()
        assert exit_code == 0, captured.err
        return json.loads(captured.out)

    return run_command


@pytest.fixture
def run_expecting_error(capsys):
    def run_command(*arguments):
        assert main(arguments) == 2
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run_command


@pytest.mark.parametrize("model", ["random-forest", "lightgbm", "decision-tree", "naive-bayes", "ensemble", "shipped"])
def test_classifier_cross_validation(model, run_docverb):
    write_workbook("many.xlsx", [row for variant in range(8) for row in create_rows(variant)])
    card = run_docverb("evaluate", "category", "--model", model, "--data", "many.xlsx", "--folds", "2")
    assert min(card["weighted_f1"], card["grouped_weighted_f1"]) > 0.9
    assert set(card["random"]["by_category"]) == set(TEMPLATES_BY_CATEGORY)


def test_grouped_folds_prevent_duplicate_leakage(run_docverb):
    unrelated = [[f"void m{n}() {{}}", "Does it.", ("what", "why")[n % 2]] for n in range(20)]
    write_workbook("copies.xlsx", unrelated * 10)
    card = run_docverb("evaluate", "category", "--model", "decision-tree", "--data", "copies.xlsx", "--folds", "2")
    assert card["weighted_f1"] > 0.9
    assert card["grouped_weighted_f1"] < 0.6


def test_default_model_is_shipped(run_docverb, tmp_path):
    run_docverb("train", "category", "--data", "labels.xlsx", "--models", "out")
    assert {path.parent.name for path in tmp_path.glob("out/*/weights.npz")} == {"category", "comment-category"}
    card = run_docverb("evaluate", "action-word")
    assert (card["model"], card["settings"]["get/set"]["f"]) == ("shipped", 1)


def test_neighbour_vote_excludes_query_function(run_docverb, tmp_path):
    def compute_setter_recall(verbs):
        members = "".join(
            f"/** {verb} part {index}. */\n{create_rows()[index][0]}\n" for index, verb in enumerate(verbs)
        )
        records = corpus.extract_records([Source("A.java", f"class A {{\n{members}}}".encode())])
        corpus.CorpusWriter(tmp_path / "corpus").add(corpus.RepositoryEntry("made/test", "", "MIT", "test"), records)
        dataset.read_corpus_pairs.cache_clear()
        card = run_docverb("evaluate", "action-word", "--model", "shipped")
        return card["settings"]["get/set"]["recall_by_word"]["set"]

    assert compute_setter_recall(["Sets"] * 8) == 1
    assert compute_setter_recall(["Sets"] + ["Gets"] * 7) == 0


def test_action_word_training_evaluation_and_plots(run_docverb, tmp_path, capsys):
    arguments = ("action-word", "--model", "graph2seq", "--condition", "challenge", "--data", "corpus")
    assert run_docverb("train", *arguments, *SHORT_BUDGET)["lessons_seen"] >= len(create_rows())
    card = run_docverb("evaluate", *arguments, "--pictures", "pictures", "--statistics")
    assert card["statistics"]["top_40"] == {"get": 8, "set": 8}
    assert sum(map(sum, card["settings"]["top-10"]["confusion"])) == len(create_rows())
    assert [(tmp_path / path).read_bytes()[1:4] for path in card["pictures"]] == [b"PNG"] * 3
    assert main(["evaluate", "action-word", "--model", "name"]) == 0
    assert "  top-40\n    functions: 16\n    precision: 1.0\n" in capsys.readouterr().out


def test_action_word_evaluation_on_external_set(run_docverb, run_expecting_error, tmp_path):
    def write_external_set(*references):
        lines = (
            json.dumps({"code": "int getAge() { return age; }", "reference": reference}) for reference in references
        )
        (tmp_path / "other.jsonl").write_text("\n".join(lines))
        return "evaluate", "action-word", "--model", "name", "--external", "other.jsonl"

    card = run_docverb(*write_external_set("Get the age .", "Sets the age .", "The age ."))
    assert card["external"]["get/set"]["confusion"] == [[1, 0], [1, 0]]
    assert card["settings"]["get/set"]["f"] == 1
    assert "no reference in other.jsonl has an action word" in run_expecting_error(*write_external_set("The age ."))


def test_evaluation_with_forced_first_word(run_docverb, tmp_path):
    run_docverb("train", "summary", "--model", "codenn", *SHORT_BUDGET)
    # No training summary starts with this verb, so the predicted first word is always incorrect.
    (tmp_path / "other.jsonl").write_text(json.dumps({"code": "int f() { return 1; }", "reference": "Count them."}))
    card = run_docverb("evaluate", "summary", "--model", "codenn", "--external", "other.jsonl")
    assert sum(scores["functions"] for scores in card["test"]["by_category"].values()) == len(create_rows())
    sizes = {name: scores["functions"] for name, scores in card["external"]["without_first_word"].items()}
    assert sizes == {"all": 1, "right": 0, "wrong": 1, "forced": 1}


@pytest.mark.parametrize("classifier", ["naive-bayes", "bilstm", "shipped"])
def test_composite_directory_is_self_contained(classifier, run_docverb, tmp_path):
    run_docverb("train", "summary", "--model", "nngen")
    if classifier != "shipped":
        run_docverb("train", "category", "--model", classifier, "--data", "labels.xlsx", *SHORT_BUDGET)
    arguments = ("summary", "--model", "composite", "--classifier", classifier)
    composite_directory = run_docverb("train", *arguments)["folder"]
    card = run_docverb("evaluate", *arguments)["test"]
    assert card["rouge_l"] == 1
    assert card["against"]["nngen"]["rouge_l"] == {"gain": 0, "p": 1}
    shutil.move(composite_directory, "mine")
    shutil.rmtree("runs")
    (tmp_path / "B.java").write_text("class B { public int getSpeed() { return speed; } }")
    (function,) = run_docverb("summarize", "B.java", "--composite", "mine")["functions"]
    assert (function["summary"], function["summarizer"]) == ("Gets the speed of this thing.", "nngen")


def test_composite_outperforms_single_category_summarizers(run_docverb, tmp_path, monkeypatch):
    monkeypatch.setattr("engine.training.router._MIN_ROUTE_EXAMPLES", 2)
    run_docverb("train", "category", "--model", "naive-bayes", "--data", "labels.xlsx")
    runs_directory = tmp_path / "runs/papers/summary"
    rows_by_model = {"nngen": create_rows()[: len(NOUNS)], "codenn": create_rows()[len(NOUNS) :]}
    examples_by_model = {
        name: [(Snippet(code), tokenize_summary(comment)) for code, comment, _ in model_rows]
        for name, model_rows in rows_by_model.items()
    }
    nngen.save_examples(examples_by_model["nngen"], runs_directory / "nngen-java-seed0")
    terminated_examples = [(snippet, [*tokens, END_TOKEN]) for snippet, tokens in examples_by_model["codenn"]]
    budget = training_loop.Budget(40, pace=len(terminated_examples))
    training_loop.train_network(
        "codenn",
        terminated_examples,
        terminated_examples,
        runs_directory / "codenn-java-seed0",
        budget,
        lambda message: None,
    )
    arguments = ("summary", "--model", "composite", "--classifier", "naive-bayes")
    run_docverb("train", *arguments)
    card = run_docverb("evaluate", *arguments)
    assert (card["routes"]["what"], card["routes"]["how-to-use"]) == ("nngen", "codenn")
    assert [scores["rouge_l"]["p"] < 0.05 for scores in card["test"]["against"].values()] == [True, True]


def test_shipped_summarizer_evaluation_requires_language_model(run_docverb, run_expecting_error, monkeypatch):
    def generate(self, prompts):
        return [Generation(" Gets the size of this thing.", -0.1) for _ in prompts]

    def raise_unavailable(self, prompts):
        raise ModelUnavailableError("no model")

    card = {
        "routes": {"any": ["language-model"] * 4},
        "confidence": defaultdict(dict),
        "offer_from": {"language-model": 0},
    }
    # An empty acceptance card disables verification, so that every function gets the generated summary.
    cards = {"router": card, ACCEPTANCE_CARD: {}}
    monkeypatch.setattr(
        "engine.classifiers.model_store.read_card", lambda directory: cards.get(directory.name, read_card(directory))
    )
    monkeypatch.setattr("bot.model_loading.lazy_generator.LazyGenerator.generate", generate)
    assert run_docverb("evaluate", "summary")["test"]["rouge_l"] == pytest.approx(1 - (8 + 14) / 6 / 16, abs=1e-4)
    monkeypatch.setattr("bot.model_loading.lazy_generator.LazyGenerator.generate", raise_unavailable)
    assert "no model" in run_expecting_error("evaluate", "summary")


@pytest.mark.parametrize(
    ("row", "message"),
    [(["int f();", "Does it.", "wat"], "row 3 has the label 'wat'"), ([None, "Does it.", "why"], "row 3 has no code")],
)
def test_malformed_workbook_error_names_row(row, message, run_expecting_error):
    write_workbook("bad.xlsx", [create_rows()[0], row])
    assert message in run_expecting_error("evaluate", "category", "--data", "bad.xlsx")


@pytest.mark.parametrize("row", [b"{not json", b"[]", b'{"language": "java", "body": "{}"}', b"\xff"])
def test_malformed_json_error_names_row(row, run_expecting_error, tmp_path):
    (tmp_path / "bad.jsonl").write_bytes(b'{"code": "int f();", "reference": "Does it."}\n' + row)
    assert "bad.jsonl: row 2 " in run_expecting_error(
        "evaluate", "summary", "--model", "nngen", "--external", "bad.jsonl"
    )
    with gzip.open("corpus/train/made+train.jsonl.gz", "ab") as file:
        file.write(row)
    assert "made+train.jsonl.gz: row 17 " in run_expecting_error("train", "summary", "--model", "nngen")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate category --data corpus/test/made+test.jsonl.gz", "not an .xlsx workbook"),
        ("evaluate category --data labels.xlsx --folds 1", "--folds"),
        ("evaluate category --data labels.xlsx --folds 9", "--folds"),
        ("evaluate action-word --model code2seq", "no trained model"),
        ("evaluate action-word --language c", "no c functions"),
        ("evaluate summary --model deepcom", "train summary --model deepcom"),
        ("evaluate summary --model composite", "contains no composite"),
        ("train summary --model composite", "contains no summarizers"),
        ("train summary --model codenn --minutes nan", "above 0"),
        ("train action-word --model attendgru --condition challenge", "requires identifiers"),
    ],
)
def test_invalid_request_prints_one_error_line(arguments, message, run_expecting_error):
    assert message in run_expecting_error(*arguments.split())
