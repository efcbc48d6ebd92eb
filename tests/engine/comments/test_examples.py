import pytest

from engine.comments.examples import find_examples, mask_examples
from engine.parsing.files import extract_symbols
from engine.types.source import Source


def test_printed_doctest_output_is_not_a_tag():
    doctest = ">>> print(convert(text))\nSummary.\n<BLANKLINE>\n:param size: the size\n"
    assert mask_examples(f"{doctest}\n:param text: the input").count(":param") == 1


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'def f():\n    """Run.\n\n    >>> f(1)\n    done\n    """'),
        ("a.py", 'def f():\r\n\t"""Run.\r\n\r\n\t.. code-block:: python\r\n\r\n\t\tf(1)\r\n\t"""'),
        ("A.cs", "/// <example>Call it:\n/// <code>\n/// f(1)\n/// </code></example>\nclass A {}"),
        ("a.js", "/**\n * @example\n * ```js\n * f(1)\n * ```\n * @param a A.\n */\nfunction f(a) {}"),
        ("a.go", "package a\n\n// Call it:\n//\n//\tf(1)\nfunc f() {}"),
    ],
)
def test_example_has_only_its_code_at_its_own_offset(path, text):
    symbol = next(symbol for symbol in extract_symbols(Source(path, text.encode())).symbols if symbol.doc)
    (example,) = find_examples(symbol)
    assert example.code.strip() == "f(1)"
    assert example.start + example.code.index("f(1)") == symbol.doc.raw.index("f(1)")
