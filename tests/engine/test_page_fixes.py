"""A fix of a page keeps its structure, its links and its anchors."""

import io
import random
import re
import time
from html.parser import HTMLParser

import pytest
from docutils import nodes
from docutils.core import publish_doctree
from markdown_it import MarkdownIt

from engine.fixes import apply_fixes, select_safe_fixes
from engine.types.finding import Fix
from engine.types.source import Source

NAME = "load_rows"
# `§` is a mention that may be renamed, `¤` is one that may not, and `№` is a unique number.
MARKDOWN_BLOCKS = [
    "Call `§()` or `pd.read_csv`,\nor *§* twice.",
    "- One\n    - Call `§`.\n\n      Or §.",
    "> Call [`§`](other.md).",
    "```python\n§(1)\n```",
    "| Name | Use |\n|---|---|\n| `§` | reads |",
    "## ¤ №",
    "`¤` №\n---",
    "See [reading](#¤).",
    "![Rows](img/¤.png)",
    "See [reading][¤-№].\n\n[¤-№]: ./reading",
    "See [`¤№`].\n\n[`¤№`]:\n  ./¤",
    "More at www.example.org/¤.",
    "See <https://example.org/¤>.",
    '<img src="¤.gif" />',
    '<a name="¤"></a> Reading',
]
MDX_BLOCKS = [
    *(block for block in MARKDOWN_BLOCKS if "<https" not in block),
    'import { ¤ } from "./rows"',
    "<Demo\n  run={¤}\n/>",
    "<Tip>\n    Call `§`.\n</Tip>",
    "It gives {¤()} rows.",
    "<Tip run={() => ¤(1)}>Rows</Tip>",
]
RST_BLOCKS = [
    "Call ``§()`` or ``pd.read_csv``,\nor :func:`§` twice.",
    "- One\n\n  - Call ``§``.",
    ".. code-block:: python\n   :caption: Rows\n\n   §(1)",
    "Run::\n\n   §(1)",
    ">>> §(1)",
    ".. note:: Call ``§``.",
    ".. autofunction:: §",
    ".. tab:: One\n\n   Call ``§``.",
    "¤ №\n=============",
    ".. _¤-№:\n\nSee :ref:`¤-№`.",
    "See :doc:`Reading <¤>`.",
    "See :setting:`¤`.",
    ".. _¤№: https://example.org\n\nSee ¤№_.",
    "See `reading № <¤.html>`_.",
    ".. image:: ¤.gif",
    ".. include:: ¤.txt",
    ".. toctree::\n\n   ¤",
    "+---------------+---+\n| ``¤`` | a |\n+---------------+---+",
    "============= ===\n``¤`` a b\n============= ===",
]
BLOCKS_BY_PATH = {"a.md": MARKDOWN_BLOCKS, "a.mdx": MDX_BLOCKS, "a.rst": RST_BLOCKS}
FRONT_MATTER = "---\nslug: ¤\n---\n"


def generate_page(path, blocks):
    """Return the page, and the numbers of the lines that may be renamed."""
    template = "\n\n".join(block.replace("№", str(number)) for number, block in enumerate(blocks)) + "\n"
    template = template if path == "a.rst" else FRONT_MATTER + template
    editable_lines = {number for number, line in enumerate(template.split("\n"), 1) if "§" in line}
    return Source(path, re.sub("[§¤]", NAME, template).encode()), editable_lines


def create_fixes(source, replacement):
    lines = enumerate(source.lines, 1)
    return [Fix(number, number, line.replace(NAME, replacement), line) for number, line in lines if NAME in line]


@pytest.mark.parametrize("path", BLOCKS_BY_PATH)
@pytest.mark.parametrize("replacement", ["read_all_records", "load_ro"])
def test_rename_is_kept_in_words_and_code_and_withheld_elsewhere(path, replacement):
    rng = random.Random(0)
    for _ in range(4):
        source, editable_lines = generate_page(path, rng.sample(BLOCKS_BY_PATH[path], len(BLOCKS_BY_PATH[path])))
        safe_fixes = select_safe_fixes(source, create_fixes(source, replacement))
        assert [source.get_line(line) for line in {fix.start_line for fix in safe_fixes} ^ editable_lines] == []


def render_skeleton(source):
    """Return the elements, attributes, titles and warnings of the page, as an unmodified renderer produces them."""
    text, skeleton = source.data.decode(), []
    if source.path == "a.rst":
        settings = {"warning_stream": io.StringIO(), "file_insertion_enabled": False, "halt_level": 5}
        elements = publish_doctree(text, settings_overrides=settings).findall(nodes.Element)
        return [(node.tagname, node.get("refuri"), node.get("uri"), node["names"]) for node in elements]
    html = MarkdownIt("commonmark").enable("table").render(text)
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: skeleton.append((tag, attributes))
    parser.handle_endtag = skeleton.append
    parser.feed(html)
    return skeleton, re.findall(r"(?s)<h\d>.*?</h\d>", html)


@pytest.mark.parametrize("path", BLOCKS_BY_PATH)
def test_any_subset_of_the_safe_fixes_renders_the_same_skeleton(path):
    rng, safe_count = random.Random(1), 0
    pieces = ["rows", "rows", "a_b", " ", "`", "``", "*", "|", "_", "\n", "\n\n", "\n```\n", "\n===\n", "<b>", "[a](b)"]
    # A stock parser reads the content of a JSX element as raw HTML.
    blocks = [block for block in BLOCKS_BY_PATH[path] if "<Tip>" not in block]
    for _ in range(40):
        source, _ = generate_page(path, rng.sample(blocks, 5))
        replacements = ["".join(rng.choices(pieces, k=rng.randint(1, 3))) for _ in range(3)]
        fixes = [
            rng.choice(options) for options in zip(*(create_fixes(source, text) for text in replacements), strict=True)
        ]
        safe_fixes = sorted(select_safe_fixes(source, fixes), key=lambda fix: fix.start_line)
        safe_count += len(safe_fixes)
        for subset in (safe_fixes, rng.sample(safe_fixes, len(safe_fixes) // 2)):
            assert render_skeleton(apply_fixes(source, subset)) == render_skeleton(source), subset
    assert safe_count > 10


@pytest.mark.parametrize("path", BLOCKS_BY_PATH)
def test_thousands_of_unsafe_fixes_do_not_displace_the_safe_ones(path):
    source, editable_lines = generate_page(path, random.Random(2).choices(BLOCKS_BY_PATH[path], k=1500))
    notes, start = [], time.process_time()
    safe_fixes = select_safe_fixes(source, create_fixes(source, "read_all_records"), notes.append)
    assert time.process_time() - start < 30
    assert ({fix.start_line for fix in safe_fixes}, notes) == (editable_lines, [])


def test_fix_that_moves_a_word_into_another_table_cell_is_withheld():
    source = Source("a.rst", b"========= ==========\nload_rows get a row\n========= ==========\n")
    assert select_safe_fixes(source, create_fixes(source, "fetch")) == set()
    assert len(select_safe_fixes(source, create_fixes(source, "read_rows"))) == 1


def test_verification_reads_no_included_file(tmp_path, monkeypatch):
    included = tmp_path / "included.txt"
    included.write_text("a,b\n")
    text = f"{NAME}\n\n.. include:: {included}\n\n.. raw:: html\n   :file: {included}\n\n"
    source = Source("a.rst", f"{text}.. csv-table::\n   :file: {included}\n".encode())
    opened_paths = []
    monkeypatch.setattr("docutils.io.FileInput.__init__", lambda _, **options: opened_paths.append(options))
    assert len(select_safe_fixes(source, create_fixes(source, "read_rows"))) == 1
    assert opened_paths == []


def test_fixes_of_an_oversized_page_are_withheld_with_a_note():
    source, notes = Source("a.rst", f"{NAME}\n\n{'word ' * 110_000}\n".encode()), []
    assert select_safe_fixes(source, create_fixes(source, "read_rows"), notes.append) == set()
    assert notes == ["Unverified fixes of a.rst are withheld (1): reStructuredText of over 500,000 characters."]


def test_fix_of_a_comment_keeps_its_urls():
    source = Source("a.rs", f"/// Calls [a](crate::{NAME}).\n/// See docs.rs/a/{NAME}.\nfn a() {{}}\n".encode())
    assert [fix.start_line for fix in select_safe_fixes(source, create_fixes(source, "read_rows"))] == [1]
