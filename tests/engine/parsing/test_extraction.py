"""Files at the limits of what can be read."""

import pytest

from engine import api
from engine.classifiers.model_store import ModelStore
from engine.comments.sentences import extract_summary
from engine.parsing.extraction import extract_functions
from engine.types.source import Source

NESTS = {
    "blocks.js": ("", "{", "function f() { return 1; }", "}", ""),
    "arrays.ts": ("x = ", "[", "{ f() { return 1; } }", "]", ";"),
    "blocks.java": ("class A { ", "{", "class B { void f() {} }", "}", "}"),
    "namespaces.cpp": ("", "namespace{", "void f() {}", "}", ""),
    "modules.rs": ("", "mod a{", "fn f() {}", "}", ""),
}


def reasons(path, text):
    return [each.reason for each in api.check_files([Source(path, text.encode())], ModelStore(), frozenset()).skipped]


@pytest.mark.parametrize("depth", [500, 70_000])
@pytest.mark.parametrize("path", NESTS)
def test_a_function_that_lies_too_deep_skips_its_file(path, depth):
    start, opening, function, closing, end = NESTS[path]
    text = start + f"{opening}\n" * depth + function + f"{closing}\n" * depth + end
    assert reasons(path, text) == ["nested more than 400 levels deep"]


def test_brackets_that_never_close_are_nesting_too():
    assert reasons("a.js", "{\n" * 200_000 + "function f() {}") == ["nested more than 400 levels deep"]


@pytest.mark.parametrize("value", ["[" + "1,\n" * 70_000 + "]", "1 +\n" * 1000 + "1"], ids=["table", "sum"])
def test_a_long_expression_is_read(value):
    assert reasons("a.js", f"function f() {{ return {value}; }}") == []


@pytest.mark.parametrize(
    ("docstring", "summary"),
    [
        ("\n    Parameters\n    ----------\n    a : int\n        The size.\n    ", ""),
        ("\n    Returns\n    -------\n    int\n        The size.\n    ", ""),
        ("Args:\n        a: The size.\n    ", ""),
        ("Return the size.\n\n    Args:\n        a: The size.\n    ", "Returns the size."),
    ],
)
def test_a_docstring_s_section_is_no_summary(docstring, summary):
    (function,) = extract_functions(Source("a.py", f'def f(a):\n    """{docstring}"""\n    return a\n'.encode()))
    assert extract_summary(function) == summary


@pytest.mark.parametrize(
    ("path", "text", "summary"),
    [
        ("a.rs", "/// # Safety\n///\n/// The pointer must be valid.\nunsafe fn f() {}", ""),
        ("a.rs", "/// # Panics\n/// If the width is zero.\nfn f() {}", ""),
        ("a.rs", "/// Reads a byte.\n///\n/// # Panics\n/// At the end.\nfn f() {}", "Reads a byte."),
        ("a.c", "/**\n * Arguments:\n *   a - the size\n */\nvoid f(int a) {}", ""),
        ("a.c", "/**\n * Description:\n *   Reads a byte.\n */\nvoid f(int a) {}", "Reads a byte."),
        ("a.js", "/**\n * Usage:\n *   f(a, b)\n */\nfunction f() {}", ""),
        ("a.js", "/**\n * Shorthand for:\n *   g(1)\n */\nfunction f() {}", "Shorthand for: g(1)."),
        ("a.py", 'def f(a):\n    """Keyword Args:\n        a: The size.\n    """\n', ""),
    ],
)
def test_a_section_is_no_summary_in_any_language(path, text, summary):
    (function,) = extract_functions(Source(path, text.encode()))
    assert extract_summary(function) == summary


@pytest.mark.parametrize(
    ("path", "text"),
    [("a.js", "function on(a) { add(a); return () => remove(a); }"), ("a.py", "def on(a):\n    return lambda: a\n")],
)
def test_returned_closure_is_a_value(path, text):
    assert extract_functions(Source(path, text.encode()))[0].returns_value
