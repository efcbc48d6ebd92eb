"""Sentences, references and examples of a parsed comment or page block."""

import random
import time

import pytest

from engine.comments.parsed_doc import ParsedDoc, is_compound_identifier, parse_doc
from engine.parsing.files import extract_symbols
from engine.types.source import Source
from engine.types.symbol import Doc


def parse_first_doc(path: str, text: str) -> ParsedDoc:
    return parse_doc(next(symbol for symbol in extract_symbols(Source(path, text.encode())).symbols if symbol.doc))


def parse_markup(text: str) -> ParsedDoc:
    return ParsedDoc(Doc(1, text, is_markup=True), "sphinx", is_code_block=False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Prior to 2.0, you called `Pool.drain_all()`.", True),
        ("Originally you called `Pool.drain_all()`.", True),
        ("`Pool.drain_all()` was\nremoved.", True),
        (".. versionchanged:: 2.0\n   Faster. See `drain_all`.", True),
        ("Call `Pool.drain_all()` to drop old sockets.", False),
        ("Call `Pool.drain_all()` if the sockets were idle.", False),
        ("The flag is deprecated. Call `Pool.drain_all()`.", False),
    ],
)
def test_sentence_about_an_earlier_version_is_historical(text: str, expected: bool) -> None:
    assert parse_markup(text).find_sentence(text.index("drain_all")).is_historical is expected


def test_sentences_end_at_punctuation_tags_and_list_items() -> None:
    parsed = parse_first_doc(
        "A.java",
        "/**\n * Opens it, e.g. twice. See https://a.org/b.\n * - one\n * - two\n * @since 2\n */\nclass A {}",
    )
    sentences = [" ".join(sentence.text.split()) for sentence in parsed.sentences]
    assert sentences == ["Opens it, e.g. twice.", "See .", "- one", "- two", "@since 2"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("`drain`", ()),
        ("Wait...drain", ()),
        ("`net.Pool.drain()`", ("net", "Pool")),
        ("`net::Pool::<T>::drain`", ("net", "Pool")),
        ("`Pool.prototype.drain`", ("Pool",)),
        ("`pool?.drain`", ("pool",)),
        ("`net.Pool(4).drain()`", ("net", "Pool()")),
        ("`pools[0].drain()`", ("?",)),
        ("`make(size(4)).drain()`", ("?",)),
        ("`.drain()`", ("?",)),
        ("{@link #drain}", ("self",)),
        (":meth:`~.Pool.drain`", ("Pool",)),
    ],
)
def test_reference_has_its_whole_qualifier_chain(text: str, expected: tuple[str, ...]) -> None:
    assert [reference.qualifiers for reference in parse_markup(text).find_references("drain")] == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "See https://a.org/load_rows.",
        "See www.a.org/docs/load_rows today.",
        "See docs.a.io/load_rows.",
        "[Loading](#load_rows) and ![a](load_rows.png)",
        "[Loading][load_rows]",
        "[load_rows]: ./other",
        "## Loading {#load_rows}",
        "(load_rows)=",
        ".. _load_rows:",
        "See :ref:`load_rows`, :doc:`Loading <api/load_rows>` and {doc}`load_rows`.",
        "See `Loading <load_rows>`_ and `load_rows`_.",
        ".. image:: load_rows.jpg\n   :target: load_rows",
        ".. literalinclude:: load_rows.py",
        '<img src="load_rows.jpg"> <a name="load_rows">',
        "Run `examples/load_rows.py` or `./load_rows`.",
    ],
)
def test_link_targets_and_paths_are_not_references(text: str) -> None:
    parsed = parse_markup(f"{text}\n\nCall `load_rows`.")
    expected = [parsed.text.rindex("load_rows")]
    assert [reference.start for reference in parsed.find_references("load_rows")] == expected
    assert [reference.start for reference in parsed.references if reference.name == "load_rows"] == expected


def test_references_record_their_markup() -> None:
    parsed = parse_first_doc(
        "a.py",
        'def f():\n    """Use :meth:`Pool.drain`, `size`, `a + b` or max_size, e.g. now.\n\n    >>> run(1)\n    """\n',
    )
    assert [
        (reference.name, reference.is_link, reference.is_marked, reference.is_quoted_name, reference.is_in_example)
        for reference in parsed.references
    ] == [
        ("drain", True, True, False, False),
        ("size", False, True, True, False),
        ("a", False, True, False, False),
        ("b", False, True, False, False),
        ("max_size", False, False, False, False),
        ("run", False, False, False, True),
    ]
    assert [parsed.text[start:end] for start, end in parsed.example_spans] == [">>> run(1)"]


def test_compound_identifiers_are_not_english_words() -> None:
    assert all(map(is_compound_identifier, ["max_size", "maxSize", "URLParser", "_cache", "MAX_SIZE", "__len__"]))
    assert not any(map(is_compound_identifier, ["size", "Size", "URL", "URLs", "x", "_size_"]))


def test_offsets_are_preserved_and_sentences_cover_the_text() -> None:
    rng = random.Random(1)
    pieces = ["a_b", "word", ". ", "\n", "\n\n", "`", "](", ")", "(", "www.a.io/x", ":ref:`x`", ".", "::", "#", " "]
    for _ in range(500):
        text = "".join(rng.choices(pieces, k=rng.randrange(20)))
        parsed = parse_markup(text)
        assert len(parsed.text) == len(parsed.prose) == len(text)
        assert "".join("".join(sentence.text.split()) for sentence in parsed.sentences) == "".join(parsed.text.split())
        for reference in parsed.references:
            sentence = parsed.find_sentence(reference.start)
            assert text[reference.start : reference.end] == reference.name
            assert sentence.start <= reference.start < sentence.end


@pytest.mark.parametrize("unit", ["a.", "a/", "](", "`", "\n ", "a_b ", "<", "a-", ":ref:`", "a(", "[", "](a(b)", " "])
def test_repetitive_text_is_parsed_quickly(unit: str) -> None:
    start = time.process_time()
    parsed = parse_markup(unit * (50_000 // len(unit)) + " a_b")
    assert parsed.references
    assert parsed.sentences
    assert time.process_time() - start < 3
