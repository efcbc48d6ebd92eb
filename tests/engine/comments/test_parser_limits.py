"""The comment parsers accept any text, in CPU time proportional to its length."""

import random
import time

import pytest

from engine.comments.parameter_mentions import find_parameter_mentions
from engine.comments.parsed_doc import parse_doc
from engine.comments.prose import strip_inline_markup
from engine.comments.tags import find_name_end, parse_fields
from engine.types.symbol import Doc, Module
from engine.types.traits import LanguageTraits

FRAGMENTS = [
    *(" ", "\t", "\n", " \n", "{", "}", "`", "```", "~", "*", "\\", "\\_", "-", "#", "[", "(", "<", ":a", "a, ", "a."),
    *("@param ", "@param a ", "@param a=", "@param {", "@a: ", "@return ", "@throws a", "{@code ", "@example\n"),
    *(":param a: x\n", ":type a:", '<param name="a">', "</param>", "<code>", "<pre>", ">>> ", "a::\n", "a (", "é"),
    *("Args:\n", "Args:\n a: x\n", " a: x\n", "Parameters\n---\n", "# Arguments\n", "* `a` - x\n", "Returns:\n"),
]
COMMENT_LENGTH = 50_000
# Linear parsing takes under a tenth of this; quadratic parsing takes several times as long.
MAX_CPU_SECONDS = 2


def parse_comment(doc):
    strip_inline_markup(doc.raw)
    traits = LanguageTraits(doc_tool="javadoc")
    symbol = Module(
        path="A.java", language="java", traits=traits, name="", scope=(), line=1, start_line=1, end_line=1, doc=doc
    )
    assert len(parse_doc(symbol).prose) == len(doc.raw)
    assert all(doc.raw[offset] == "a" for offset in find_parameter_mentions(symbol, "a"))
    previous_end = 0
    for tag in parse_fields(doc):
        assert previous_end <= tag.start <= tag.description_start <= tag.description_end <= tag.end <= len(doc.raw)
        for name, start in tag.names:
            assert doc.raw[start : find_name_end(doc, start, name)].replace("\\", "") == name
        previous_end = tag.end


@pytest.mark.parametrize("template", ["/** {} */", '"""{}"""'])
def test_random_comments_give_ordered_ranges(template):
    generator = random.Random(0)
    for _ in range(1500):
        parse_comment(Doc(1, template.format("".join(generator.choices(FRAGMENTS, k=generator.randint(0, 16))))))


@pytest.mark.parametrize(
    ("prefix", "fragment"),
    [
        *(("@param ", fragment) for fragment in (" ", "\n", "{", "`", "@param a=", "@param a ", "{@code ", ":a")),
        *((":param ", fragment) for fragment in (" ", "a, ")),
        *(("Args:\n  a", fragment) for fragment in (" ", " (", "\nArgs:", "\n  a: x", "<code>")),
    ],
)
def test_repeated_fragment_parses_in_linear_time(prefix, fragment):
    doc = Doc(1, f"/**\n{prefix}{fragment * (COMMENT_LENGTH // len(fragment))}! */")
    start_time = time.process_time()
    parse_comment(doc)
    assert time.process_time() - start_time < MAX_CPU_SECONDS
