"""`wrong-term` on copied text, opposite terms in descriptions, and self-names."""

import pytest

from tests.support.checking import check_texts

# Each template declares two fields with one comment.
FIELD_PAIRS = {
    "a.py": "class A:\n    #: {doc}\n    {first} = 1\n    #: {doc}\n    {second} = 2\n",
    "A.java": "class A {{\n/** {doc} */\nint {first};\n/** {doc} */\nint {second};\n}}\n",
    "a.c": "#define {first} 1 /**< {doc} */\n#define {second} 2 /**< {doc} */\n",
    "a.cpp": "enum class A {{\n{first}, ///< {doc}\n{second}, ///< {doc}\n}};\n",
    "a.js": "/** {doc} */\nconst {first} = 1;\n/** {doc} */\nconst {second} = 2;\n",
    "a.ts": "interface A {{\n/** {doc} */\n{first}: number;\n/** {doc} */\n{second}: number;\n}}\n",
    "a.go": "package a\n\ntype A struct {{\n// {doc}\n{first} int\n// {doc}\n{second} int\n}}\n",
    "a.rs": "struct A {{\n/// {doc}\n{first}: u8,\n/// {doc}\n{second}: u8,\n}}\n",
    "A.cs": "class A {{\n/// <summary>{doc}</summary>\nint {first};\n/// <summary>{doc}</summary>\nint {second};\n}}\n",
}


def replace_last(text, old, new):
    return new.join(text.rsplit(old, 1))


@pytest.mark.parametrize("path", FIELD_PAIRS)
def test_copied_field_comment_is_fixed_in_every_language(path):
    text = FIELD_PAIRS[path].format(doc="The header margin in points.", first="header_margin", second="footer_margin")
    assert check_texts({path: text}) == ([("wrong-term", "header")], replace_last(text, "The header", "The footer"))


@pytest.mark.parametrize(
    ("doc", "first", "second"),
    [
        ("The margin in points.", "headerMargin", "footerMargin"),
        ("The header or footer margin.", "headerMargin", "footerMargin"),
        ("The size of the queue.", "queueSize", "queueLength"),
        ("The message count.", "messageCount", "msgCount"),
        ("The mean squared error.", "error", "mse"),
        ("A 2D table of weights.", "weights2", "weights3"),
        ("Deprecated: the header margin.", "headerMargin", "footerMargin"),
    ],
)
def test_comment_that_fits_both_fields_is_not_reported(doc, first, second):
    assert check_texts({"A.java": FIELD_PAIRS["A.java"].format(doc=doc, first=first, second=second)})[0] == []


# The path, the text, the reported word, and the replacement of its last occurrence or None.
WRONG = {
    "number": ("a.h", "/** Timer 1 control. */\nint timer1;\n/** Timer 1 control. */\nint timer2;\n", "1", None),
    "result": (
        "A.java",
        "class A {\n/** Gets the owner name.\n@return the owner name */\nString getOwnerName() { return a; }\n"
        "/** Gets the group name.\n@return the owner name */\nString getGroupName() { return b; }\n}",
        "owner",
        "group",
    ),
    "partly updated": (
        "a.ts",
        "/** The minimum width of a cell. */\nconst minWidth = 1;\n"
        "/** The minimum height of a cell. */\nconst maxHeight = 2;",
        "minimum",
        "maximum",
    ),
    "article": (
        "a.rs",
        "/// A query plan.\nconst QUERY_PLAN: u8 = 1;\n/// A query plan.\nconst INSERT_PLAN: u8 = 2;\n",
        "query",
        None,
    ),
    "opposite in a tag": (
        "a.py",
        'def draw(max_depth):\n    """Draw it.\n\n    :param max_depth: The minimum depth.\n    """\n',
        "minimum",
        "maximum",
    ),
    "ambiguous term": (
        "a.rs",
        "/// Speeds up the cursor.\nfn on_key_up() {}\n/// Speeds up the cursor.\nfn on_key_down() {}\n",
        "up",
        None,
    ),
    "unit": ("A.java", "class A {\n/** The delay in seconds. */\nlong delayMillis;\n}", "seconds", None),
    "godoc sibling": ("a.go", "package a\n\ntype Lexer int\n\n// Lexer holds state.\ntype Parser int\n", "Lexer", None),
    "godoc misspelling": ("a.go", "package a\n\n// maxTry is the limit.\nconst maxTries = 1\n", "maxTry", "maxTries"),
    "kernel-doc": ("a.h", "/**\n * struct rx_ring - a ring\n */\nstruct tx_ring { int a; };\n", "rx_ring", "tx_ring"),
    "file tag": ("queue.h", "/** @file stack.h */\n\n#include <a.h>\n", "stack.h", "queue.h"),
    "constructor": (
        "a.rs",
        "struct Lexer;\nstruct Parser;\nimpl Parser {\n/// Creates a new `Lexer`.\nfn new() -> Self { Self }\n}\n",
        "Lexer",
        "Parser",
    ),
}
RIGHT = {
    "enum member's type": ("a.h", "enum kind {\n  DNS_KIND_SRV_REPLY, /* struct dns_srv_reply - since 1.7 */\n};\n"),
    "repeated literal": ("a.py", 'def f(cache):\n    """The default is `True`, `True` or `all` caches keys."""\n'),
    "typedef": ("a.h", "typedef struct io_tty_s io_tty_t;\n/* io_tty_t is a stream. */\nstruct io_tty_s { int a; };\n"),
    "base class": ("A.java", "class BaseJob {}\nclass A extends BaseJob {\n/** Creates a new BaseJob. */\nA() {}\n}"),
    "builder": (
        "a.rs",
        "struct Lexer;\nstruct Builder;\nimpl Builder {\n"
        "/// Creates a new `Lexer` builder.\nfn new() -> Self { Self }\n}",
    ),
    "godoc group": ("a.go", "package a\n\nconst (\n// Low is less than High.\nHigh = 1\nLow = 0\n)\n"),
    "implementation file": ("queue-inl.h", "/** @file queue.h */\n\n#include <a.h>\n"),
    "hyphenated unit": (
        "A.java",
        "class A {\n/** Seconds since boot. */\nlong bootSeconds;\n/** Nano-seconds since boot. */\nlong bootNanos;\n}",
    ),
    "unit in two words": ("A.java", "class A {\n/** The delay in milliseconds. */\nlong delayMilliSeconds;\n}"),
    "negated opposite": ("a.rs", "/// A row that isn't the first row.\nfn last_row() {}\n"),
    "bound in a longer description": (
        "a.rs",
        "/// The minimum age before a sweep evicts it.\nconst MAX_AGE: u8 = 1;\n",
    ),
    "relative term": ("a.py", 'class NoPublicFactory:\n    """Ensures a private factory."""\n'),
    "input of the inverse operation": (
        "A.java",
        "class A {\n/** @param data the encoded frame */\nvoid encode(Frame data);\n"
        "/** @param data the encoded frame */\nvoid decode(Frame data);\n}",
    ),
    "range of numbers": ("a.h", "/** Bank 0-3 control. */\nint bank3;\n/** Bank 0-3 control. */\nint bank1;\n"),
    "text that says more than the sibling's name": (
        "a.rs",
        "/// Shows the palette as a grid.\nfn show_palette() {}\n"
        "/// Shows the palette as a grid.\nfn show_swatches() {}\n",
    ),
    "godoc mutex": ("a.go", "package a\n\nvar (\n// openFiles counts them.\nopenMu Mutex\nopenFiles int\n)\n"),
    "godoc trailing comment": ("a.go", "package a\n\ntype A struct {\n// It.\nkey int\nsums Map // key is a path\n}\n"),
    "overrides of one contract": (
        "A.java",
        "class A {\n/** Makes copies equal. */\n@Override boolean equals(Object other);\n"
        "/** Makes copies equal. */\n@Override int hashCode();\n}",
    ),
    "later sentence of a tag": (
        "a.h",
        "/** Scans.\n * @param name_first the last record's name. Its first label.\n"
        " * @param name_last the last record's name.\n */\nvoid scan(int name_first, int name_last);\n",
    ),
    "godoc comment on several fields": (
        "a.go",
        "package a\n\ntype A struct {\n// sentTotal is the packet count.\nsentTCPTotal int\nsentUDPTotal int\n}\n",
    ),
    "member of the counterpart type": (
        "a.rs",
        "struct Request {\n/// Identifies the request.\nid: u8,\n}\n"
        "struct Response {\n/// Identifies the request.\nid: u8,\n}",
    ),
    "bound": ("a.h", "/** Clamps.\n * @param low a value below the high bound */\nint clamp(int low, int high);\n"),
}


@pytest.mark.parametrize(("path", "text", "word", "replacement"), WRONG.values(), ids=WRONG)
def test_wrong_word_is_reported(path, text, word, replacement):
    expected_text = replace_last(text, word, replacement) if replacement else text
    assert check_texts({path: text}) == ([("wrong-term", word)], expected_text)


@pytest.mark.parametrize(("path", "text"), RIGHT.values(), ids=RIGHT)
def test_correct_comment_is_not_reported(path, text):
    assert check_texts({path: text})[0] == []


def test_number_that_may_be_a_value_is_not_replaced():
    text = FIELD_PAIRS["a.rs"].format(doc="Always equals 3.", first="pad3", second="pad4")
    assert check_texts({"a.rs": text})[1] == text


def test_file_tag_that_names_an_existing_file_is_not_replaced():
    text = "/** @file stack.h */\n\n#include <a.h>\n"
    assert check_texts({"queue.h": text, "stack.h": "int depth;\n"}) == ([("wrong-term", "stack.h")], text)


@pytest.mark.parametrize("path", FIELD_PAIRS)
def test_crlf_file_gives_the_same_result(path):
    text = FIELD_PAIRS[path].format(doc="The left margin.", first="left_margin", second="right_margin")
    findings, fixed_text = check_texts({path: text})
    assert findings == [("wrong-term", "left")]
    assert check_texts({path: text.replace("\n", "\r\n")}) == (findings, fixed_text.replace("\n", "\r\n"))
