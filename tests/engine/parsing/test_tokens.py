"""The comparison of code that verifies fixes."""

import random
from contextlib import suppress
from textwrap import dedent

from engine.parsing.languages import detect_language
from engine.parsing.tokens import create_code_comparator, iterate_code_tokens
from engine.rules.registry import RULES
from engine.types.source import Source, UnreadableError, encode
from tests.support.mutation import mutate_text


def test_comparator_agrees_with_a_comparison_of_all_tokens():
    generator, outcomes = random.Random(0), set()
    for example in (example for rule in RULES for example in rule.examples if detect_language(example.path)):
        text = dedent(example.code)
        source = Source(example.path, encode(text))
        has_same_code, tokens = create_code_comparator(source), list(iterate_code_tokens(source))
        for _ in range(10):
            edited = Source(example.path, encode(mutate_text(text, generator, 2)))
            with suppress(UnreadableError):
                expected = list(iterate_code_tokens(edited)) == tokens
                assert has_same_code(edited) == expected, edited.data
                outcomes.add(expected)
    assert outcomes == {True, False}
