"""The blocks of pages in each format, and the pages and sections that count as history."""

import json
import random
import time

import pytest

from engine.comments.parsed_doc import parse_doc
from engine.parsing.files import extract_symbols
from engine.parsing.pages.history import PageHistory, is_historical_title
from engine.parsing.serialization import deserialize_file, serialize_file
from engine.types.source import Source


def parse_page(path, text):
    return extract_symbols(Source(path, text.encode()))


def list_examples(path, text):
    blocks = parse_page(path, text).symbols
    return [(block.line, block.code_language, block.doc.raw.split()) for block in blocks if block.construct == "code"]


def list_texts(path, text):
    return [block.doc.raw.strip() for block in parse_page(path, text).symbols]


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("a.mdx", "<Group>\n```python\na()\n\nb()\n```\n</Group>\n", 3),
        ("a.mdx", '<Tabs>\n    <Tab\n      when={a > 1}\n\n      title="x">\n      ```python\n      a() b()\n', 7),
        ("a.md", '=== "One"\n\n    ```python\n    a() b()\n    ```\n\n=== "Two"\n\n    Text.\n', 4),
        ("a.md", '!!! note\n    ???+ tip "More"\n\n        ```python\n        a() b()\n        ```\n', 5),
        ("a.md", "- Item\n\n    !!! note\n\n        ```{.python}\n        a() b()\n        ```\n", 6),
        ("a.md", "```{code-block} python\n:linenos:\na() b()\n```\n", 3),
        ("a.md", "```{code-cell} ipython3\na() b()\n```\n", 2),
        ("a.md", "```{python}\na() b()\n```\n", 2),
        ("a.md", "::::{tab-set}\n:::{code-block} python\na() b()\n:::\n::::\n", 3),
        ("a.md", "````{note}\nText.\n```python\na() b()\n```\n````\n", 4),
        ("a.md", ":::tip\n```python\na() b()\n```\n:::\n", 3),
        ("a.md", "```{eval-rst}\n.. code-block:: python\n\n   a() b()\n```\n", 4),
        ("a.rst", ".. ipython:: python\n   :okwarning:\n\n   a()\n\n   b()\n\nText.\n", 4),
        ("a.rst", ".. tab:: One\n   .. code-block:: Python\n\n\n\ta() b()\n\n   Text.\n", 5),
        ("a.rst", "- .. code:: python\n\n     a() b()\n\n  Text.\n", 3),
    ],
)
def test_nested_and_directive_examples_are_code_blocks(path, text, line):
    assert list_examples(path, text) == [(line, "python", ["a()", "b()"])]


def test_literal_block_in_a_list_item_ends_at_the_item_s_text():
    assert list_examples("a.rst", "1. Run::\n\n     a()\n\n   Then stop.\n") == [(3, "", ["a()"])]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.md", "---\ndescription: Changes\nid: load_rows\n---\nText.\n"),
        ("a.md", '+++\ntitle = "Rows"\n+++\n\nText.\n'),
        ("a.md", "---\n\nText.\n\n---\n"),
        ("a.md", "% load_rows\n% more\n\n[//]: # (load_rows)\n\nText.\n"),
        ("a.md", "<!-- load_rows\n\nmore -->\n\nText.\n"),
        ("a.mdx", 'import {\n  Rows } from "a"\n\n{/* load_rows\n\nmore */}\n\n    Text.\n'),
        ("a.rst", "..\n   load_rows\n\n   more\n\nText.\n"),
        ("a.rst", ".. load_rows is gone\n\n..\n\n   Text.\n"),
        ("a.rst", ".. toctree::\n\n   load_rows\n\nText.\n"),
    ],
)
def test_unrendered_text_is_no_block(path, text):
    assert list_texts(path, text) == ["Text."]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.rst", ".. versionchanged:: 2.0\n\n   Faster.\n\n   Calls ``load_rows``.\n\nCalls ``load_rows``.\n"),
        ("a.md", "```{versionchanged} 2.0\nFaster.\n\nCalls `load_rows`.\n```\n\nCalls `load_rows`.\n"),
    ],
)
def test_content_of_a_version_directive_is_historical(path, text):
    docs = map(parse_doc, parse_page(path, text).symbols)
    sentences = [doc.find_sentence(reference.start) for doc in docs for reference in doc.find_references("load_rows")]
    assert [sentence.is_historical for sentence in sentences] == [True, False]


def test_rst_table_rows_are_blocks():
    text = "== ==\na  b\n== ==\nc  d\n   e\n\nf  g\n== ==\n\n+--+\n|h |\n+==+\n|i |\n+--+\n\nText\n====\n"
    assert list_texts("a.rst", text) == ["a  b", "c  d\n   e", "f  g", "|h |", "|i |", "Text"]


@pytest.mark.parametrize(
    ("path", "text", "expected_texts", "expected_lines"),
    [
        ("a.rst", "Changelog\n=========\nOld.\n\nUse\n===\nNew.\n", ["Use", "New."], (1, 3)),
        ("a.rst", "=======\nHistory\n=======\n\nFixes\n=====\n\nOld.\n\n===\nUse\n===\n", ["Use"], (2, 8)),
        ("a.md", "## v2.0\n\n### Fixes\n\n## v1.0\n\nOld.\n\n## Use\n", ["## Use"], (1, 7)),
        ("a.md", "---\nid: a\ntitle: 'Release notes'\n---\n\nOld.\n", [], None),
    ],
)
def test_history_section_is_listed_and_survives_serialization(path, text, expected_texts, expected_lines):
    file = parse_page(path, text)
    assert list_texts(path, text) == expected_texts
    assert [part.lines for part in file.unread_parts] == [expected_lines]
    assert deserialize_file(file.source, json.loads(json.dumps(serialize_file(file)))).unread_parts == file.unread_parts


def test_title_is_historical_only_as_a_whole():
    historical = """Changelog|📝 Change log|7. Release notes|What's new?|Changes in 2.0|Migrating from v1|Upgrading to 3
        |[1.2.3](https://a.org/b) - 2020-01-05|v1.2|Version 1.2 (beta)|1.2.0 Nimbus|Unreleased|Breaking changes"""
    current = """2.1 Reading|1.2.3 Reading|Reacting to changes|Shell history|Mutex.release|Release|`history`
        |Upgrading to TLS|Database migrations|Deprecation policy|Version 1.5 file format|v2|Connection upgrade"""
    assert [title for title in historical.split("|") if not is_historical_title(title.strip())] == []
    assert [title for title in current.split("|") if is_historical_title(title.strip())] == []


@pytest.mark.parametrize(
    ("historical", "current", "other_files"),
    [
        ("CHANGELOG.md docs/whatsnew/1.2.rst docs/migration-guide.md", "README.md docs/exchanges.rst", ""),
        ("blog/a/index.md articles/2020-05-01-a.md site/2020/05/a.md", "articles/a.md docs/2.1-reading.md", ""),
        ("packages/history/CHANGELOG.md", "packages/history/README.md docs/api/history.md", ""),
        (
            "docs/releases/a.md",
            "src/releases/README.md docs/release-process.md",
            "src/releases/a.py docs/releases/a.js",
        ),
        ("docs/v9/a.md docs/version-9.1/a.md docs/2.x/a.md", "docs/v10/a.md docs/index.md docs/faq.md", ""),
        ("", "docs/1.0/a.md docs/1.0/index.md docs/index.md", ""),
        ("docs/v3/a.md", "docs/latest/b.md", ""),
        ("docs/v3/a.md", "docs/a.md", ""),
        ("docs/v3/a.md", "docs/b.md docs/c.md docs/d.md", ""),
        ("versioned_docs/version-3.0/a.md", "docs/a.md", ""),
        ("", "README.md v2/README.md v2/docs/a.md v3/README.md", "v2/go.mod v3/go.mod"),
    ],
)
def test_pages_about_past_versions_are_recognized_by_path(historical, current, other_files):
    pages = [*historical.split(), *current.split()]
    history = PageHistory([*pages, *other_files.split()])
    assert [path for path in pages if history.get_skip_reason(path)] == historical.split()


FRAGMENTS = [
    *("", "", "", "Text", "  Text::", "\tText", "====", "---", "== ==", "+--+", "| a |", "|---|", "..", "- a", "> a"),
    *(".. code::", "  :a: b", ".. note::", ">>> a", "```", "```{note}", "````{eval-rst}", ":::", ":::{a-b}", "# A"),
    *("!!! note", '=== "A"', "    a", "<A", "<A>", "/>", "{", "}", "import a", "<!--", "-->", "\f", "a\rb"),
]


@pytest.mark.parametrize("path", ["a.md", "a.mdx", "a.rst"])
def test_blocks_of_any_page_are_disjoint_and_have_their_lines(path):
    rng = random.Random(0)
    for _ in range(1000):
        lines = rng.choices(FRAGMENTS, k=rng.randrange(14))
        file, previous_end = parse_page(path, "\n".join(lines) + "\n"), 0
        for block in file.other_symbols:
            assert previous_end < block.start_line <= block.end_line <= len(lines), lines
            assert block.doc.raw == "\n".join(lines[block.start_line - 1 : block.end_line]).rstrip()
            previous_end = block.end_line


@pytest.mark.parametrize("path", ["a.md", "a.mdx", "a.rst"])
def test_repetitive_page_is_split_in_linear_time(path):
    for fragment in [*FRAGMENTS, "<A {\n\n}} a", "- <A", "- :::{a}", "{ a } b {", "> {\n"]:
        start = time.process_time()
        parse_page(path, f"{fragment}\n" * 2000)
        assert time.process_time() - start < 1, fragment
