"""Run a rule's example, for its test and for docs/rules.md."""

from engine import api
from engine.classifiers.model_store import ModelStore
from engine.index.memory_repository import MemoryRepository
from engine.types.source import Source
from tests.support.cli import dedent_code
from tests.support.in_memory import UnavailableGenerator


def list_example_sources(example):
    """Return the example's files, the one with the finding first."""
    texts = {example.path: example.code, **example.other_files}
    return [Source(path, dedent_code(text).encode()) for path, text in texts.items()]


def run_example(example, sources):
    """Return the findings of `review` if the example has a change, or else of `check`, with `sources` as the files."""
    if example.before is None:
        return api.check_files(sources, ModelStore(), frozenset()).findings
    new_text, old_text = (text.encode() for text in example.before)
    old_sources = {
        source.path: Source(source.path, source.data.replace(new_text, old_text))
        for source in list_example_sources(example)
        if new_text in source.data
    }
    assert old_sources, "`before` matches no file"
    new_sources = [source for source in sources if source.path in old_sources]
    repository, disabled_rules = MemoryRepository(sources), frozenset(["missing-doc"])
    return api.review_change(
        old_sources.values(), new_sources, repository, ModelStore(), UnavailableGenerator(), disabled_rules
    ).findings
