"""The repository index tells code from documentation, and gives the same answers before and after it inverts."""

import random

import pytest

from engine.index.memory_repository import MemoryRepository
from engine.index.symbol_table import RepositoryIndex
from engine.index.word_index import WordIndex
from engine.types.source import Source

FILES = {
    "a.js": "const url = 'http://host/' + in_url; // in_comment\nconst pattern = /a\\/*/; after_regex();\n/* end */",
    "b.py": 'QUERY = """in_string"""\ndef run():\n    """in_docstring"""\n',
    "settings.yml": "in_configuration: 1\n",
    "guide.md": "Call `on_page` or `run`.\n",
}


@pytest.fixture
def index():
    return RepositoryIndex(MemoryRepository(Source(path, text.encode()) for path, text in FILES.items()))


@pytest.mark.parametrize("word", ["in_url", "after_regex", "in_string", "in_configuration", "run"])
def test_word_in_code_is_found(index, word):
    assert index.occurs_in_code(word)


@pytest.mark.parametrize("word", ["in_comment", "in_docstring", "on_page", "Run", "in_ur"])
def test_word_outside_code_is_absent(index, word):
    assert not index.occurs_in_code(word)


def test_declarations_and_mentions_are_found_in_other_files(index):
    assert [symbol.path for symbol in index.find_symbols("run", "guide.md")] == ["b.py"]
    assert index.find_symbols("run", "a.js") == []
    assert list(index.find_documentation_paths("run")) == ["guide.md"]


def test_scanning_and_inverting_agree():
    rng, vocabulary = random.Random(0), ["a", "ab", "b", "B", "a_b", "c1"]
    words_by_path = {f"file{number}": rng.sample(vocabulary, 3) for number in range(20)}
    index = WordIndex({path: f" {' '.join(words)} ".encode() for path, words in words_by_path.items()})
    for _ in range(300):
        query = rng.sample(vocabulary, rng.randint(1, 2))
        expected = [path for path, words in words_by_path.items() if set(query) <= set(words)]
        assert list(index.find_paths("-".join(query))) == expected
