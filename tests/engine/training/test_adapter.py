"""The adapter's dataset, and its training on a one-layer model with the base model's architecture."""

from contextlib import nullcontext

import pytest
from safetensors.numpy import load_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from bot.model_loading.conversion import get_base_model_directory
from engine.classifiers.model_card import write_card
from engine.generation.base_model import ADAPTER_FILE
from engine.index.memory_repository import MemoryRepository
from engine.training import adapter, adapter_dataset, corpus
from engine.types.source import Source

NOUNS = ("width", "height", "depth", "weight", "speed", "angle", "length", "price")
EXCLUDED_COMMENTS = {"reset": "TODO: say what this does.", "flush": "Flushes every hour, as the ledger's auditors ask."}
LITERAL_EXAMPLES = [("java\nint size() {return n;}\nliteral\n//", " Returns the size.\n")]


@pytest.fixture(scope="module")
def corpus_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("corpus")
    for number in range(6):
        members = [
            f"/** Returns the {noun} in metres. */\nint {noun}() {{ return {noun} * {number}; }}" for noun in NOUNS
        ]
        members += [
            f"/** {comment} */\nvoid {name}() {{ size = {number}; }}" for name, comment in EXCLUDED_COMMENTS.items()
        ]
        source = Source("Box.java", "\n".join(["class Box {", *members, "}"]).encode())
        corpus.CorpusWriter(directory).add(
            corpus.RepositoryEntry(f"made/box{number}", "", "MIT", "train"), corpus.extract_records([source])
        )
    return directory


@pytest.fixture(scope="module")
def tiny_base_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("toy")
    sizes = {"hidden_size": 576, "intermediate_size": 32, "num_hidden_layers": 1}
    AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(get_base_model_directory(), **sizes)).save_pretrained(
        directory
    )
    AutoTokenizer.from_pretrained(get_base_model_directory()).save_pretrained(directory)
    return directory


def test_examples_exclude_unsupported_comments_and_do_not_leak_the_target(corpus_directory, tmp_path):
    examples = adapter_dataset.build_examples(corpus_directory, tmp_path, 0)
    assert {summary for _, summary in examples} == {f" Returns the {noun} in metres.\n" for noun in NOUNS}
    assert not any(summary in prompt for prompt, summary in examples)
    assert {"in metres" in prompt for prompt, _ in examples} == {True, False}
    assert (
        examples
        == adapter_dataset.build_examples(corpus_directory, tmp_path, 0)
        != adapter_dataset.build_examples(corpus_directory, tmp_path, 1)
    )


def test_literal_examples_skip_references_that_locate_no_function(corpus_directory):
    repository = MemoryRepository([Source("a.py", b"def total(prices):\n    return sum(prices)\n")])
    reference = {"repository": "made/box0", "path": "a.py", "line": "1", "name": "total", "summary": "Sums the prices."}
    references = [reference, reference | {"line": "2"}, reference | {"path": "b.py"}]
    assert adapter_dataset.build_literal_examples(references, lambda _: nullcontext(repository), corpus_directory) == [
        ("python\ndef total(prices): return sum(prices)\nliteral\n//", " Sums the prices.\n")
    ]


def test_second_run_continues_the_adapter(corpus_directory, tiny_base_directory, tmp_path):
    def train_and_measure(count):
        card = adapter.train_adapter(
            corpus_directory, tiny_base_directory, tmp_path, tmp_path / "out", count, lambda: LITERAL_EXAMPLES, print
        )
        assert card["hyperparameters"]["batch_size"] == adapter.DEFAULT_CONFIG.batch_size
        weights = load_file(tmp_path / "out" / ADAPTER_FILE)
        return card["lessons_by_run"], sum(
            abs(weight.astype(float)).sum() for name, weight in weights.items() if "lora_B" in name
        )

    _, first = train_and_measure(40)
    # The second run starts from a card in the released format, without `hyperparameters`.
    card = {"predicts": "a summary", "command": "docverb train adapter", "sources": [], "lessons_by_run": [40]}
    write_card(tmp_path / "out", card | {"scores": "see the router's card"})
    example_counts, second = train_and_measure(16)
    assert example_counts == [40, 16]
    assert second > first > 0
