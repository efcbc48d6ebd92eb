"""`wrong-type` reports a documented type only if no value can have both it and the declared type."""

import pytest

from engine import api
from engine.classifiers.model_store import ModelStore
from engine.rules.registry import RULES_BY_NAME
from engine.types.source import Source

PYTHON_TYPES = "class Shape: pass\nclass Circle(Shape): pass\nclass Color: pass\nclass Name(str): pass\nKey = str\n"
JAVA_TYPES = "class HttpRequest {} class HttpResponse {} class ErrorResponse extends HttpResponse {}\n"
# The documented type, the annotation, and whether they contradict.
TYPE_PAIRS = [
    ("str", "int", True),
    ("bool, optional", "Optional[str]", True),
    ("list of str", "list[int]", True),
    ("dict", "list[str] | None", True),
    (":class:`Color`", "Shape", True),
    ("str", "Shape", True),
    ("int", "float", False),
    ("bool, bytes", "tuple[bool, bytes]", False),
    ("str or int", "int", False),
    ("int", "Optional[int]", False),
    ("Shape", "Circle", False),
    ("Circle", "Shape", False),
    ("str", "Name", False),
    ("str", "Key", False),
    ("str", "Path", False),
    ("array_like", "list[int]", False),
    ("sequence", "tuple[int, ...]", False),
    ("number", "int", False),
    ("the name of a file", "int", False),
]
DOCSTRINGS = [
    ":param str value: The input.",
    ":type value: str",
    ":rtype: str",
    "Args:\n        value (str): The input.",
    "Returns:\n        str: The output.",
    "Parameters\n    ----------\n    value : str\n        The input.",
    "Returns\n    -------\n    output : str\n        The output.",
]
# The path, the code, and the reported word, or None.
CASES = [
    ("a.py", 'class A:\n    """A.\n\n    Attributes:\n        size (str): B.\n    """\n    size: int', "str"),
    ("a.py", 'class A:\n    """:param str size: B."""\n    def __init__(self, size: int): pass', "str"),
    ("a.py", 'class A:\n    @property\n    def size(self) -> int:\n        """:type: str"""', "str"),
    ("a.py", '@contextmanager\ndef f() -> list:\n    """:rtype: str"""', None),
    ("a.ts", "/** @param {string} size B. */\nfunction f(size: number) {}", "string"),
    ("a.ts", "/** @returns {string} B. */\nasync function f(): Promise<string> {}", None),
    ("a.js", "/** @param {string} size B. */\nfunction f(size = 10) {}", "string"),
    ("a.js", "/** @param {string} name B. */\nfunction f(name = false) {}", None),
    ("a.js", "/** @returns {string} B. */\nfunction f(a) { return a.size === 1; }", "string"),
    ("a.js", "/** @returns {string} B. */\nfunction f(a) { return a === 1\n ? 'x' : 'y'; }", None),
    ("a.js", "class A {\n/** @type {number} */\nisOpen = true;\n}", "number"),
    ("A.java", JAVA_TYPES + "class A {\n/** @return the {@link HttpRequest} */\nHttpResponse f() {} }", "HttpRequest"),
    ("A.java", JAVA_TYPES + "class A {\n/** @return an {@link ErrorResponse} */\nHttpResponse f() {} }", None),
    ("A.java", JAVA_TYPES + "class A {\n/** @return the {@link HttpRequest} result */\nHttpResponse f() {} }", None),
    ("A.cs", "class A {\n/// <returns><c>true</c> if it is open.</returns>\nstring F() {} }", "true"),
    ("A.java", "class A {\n/** @return true if the name is empty or null */\nboolean f() {} }", None),
    ("a.js", "/** @returns {number} B. */\nfunction f(a) { a.size = count(a); }", "number"),
    ("a.js", "/** @returns {number} B. */\nfunction f(a) {}", None),
    ("a.js", "/** @returns {Function} B. */\nfunction f(a) { return function () { a(); }; }", None),
    ("a.go", "package a\n\n// Check returns true if it is open.\nfunc Check() error {}", "true"),
    ("a.rs", "/// Returns `true` if it is open.\nfn count() -> usize {}", "true"),
    ("a.c", "/** @return true if it is open */\nint is_open(void);", None),
]


@pytest.fixture(autouse=True)
def select_rule(monkeypatch):
    monkeypatch.setattr("engine.pipeline.collection.RULES", [RULES_BY_NAME["wrong-type"]])


def list_reported_words(path, code):
    findings = api.check_files([Source(path, f"{code}\n".encode())], ModelStore(), frozenset()).findings
    return [finding.excerpt[slice(*finding.columns)] for finding in findings]


@pytest.mark.parametrize(("documented", "declared", "is_wrong"), TYPE_PAIRS)
def test_type_pair(documented, declared, is_wrong):
    code = f'{PYTHON_TYPES}def f(value: {declared}):\n    """:type value: {documented}"""'
    assert list_reported_words("a.py", code) == ([documented] if is_wrong else [])


@pytest.mark.parametrize("docstring", DOCSTRINGS)
def test_docstring_style(docstring):
    code = f'def f(value: int) -> int:\n    """Convert.\n\n    {docstring}\n    """'
    assert list_reported_words("a.py", code) == ["str"]
    assert list_reported_words("a.py", code.replace("str", "int")) == []


@pytest.mark.parametrize(("path", "code", "expected"), CASES)
def test_declaration(path, code, expected):
    assert list_reported_words(path, code) == ([expected] if expected else [])


@pytest.mark.parametrize(
    "docstring",
    [
        "Yields:\n        str: The next item.",
        "Yields\n    ------\n    str\n        The next item.",
        "Yields\n    ------\n    item : str\n        The next item.",
        ":yields: The next item.\n    :ytype: str",
        ":yield str: The next item.",
    ],
)
@pytest.mark.parametrize("annotation", ["Iterator[int]", "abc.AsyncIterator[int]", "Generator[int, str, str]"])
def test_yielded_type_is_compared_with_the_annotation(docstring, annotation):
    code = f'def f() -> {annotation}:\n    """Count.\n\n    {docstring}\n    """\n    yield 1'
    assert list_reported_words("a.py", code) == ["str"]
    assert list_reported_words("a.py", code.replace(annotation, "Iterator[int | str]")) == []


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("a.ts", "/** @yields {string} B. */\nfunction* f(): Generator<number, string> { yield 1; }", ["string"]),
        ("a.ts", "/** @yields {number} B. */\nfunction* f(): Generator<number, string> { yield 1; }", []),
        ("a.py", 'def f() -> Iterator[int]:\n    """A.\n\n    Yields:\n        Iterator[int]: B.\n    """', []),
        ("a.py", 'def f() -> Iterator[tuple[int, str]]:\n    """:ytype: int, str"""', []),
        ("a.py", 'def f() -> Iterator[int] | Iterator[str]:\n    """:ytype: str"""', []),
    ],
)
def test_yielded_type_in_other_forms(path, code, expected):
    assert list_reported_words(path, code) == expected
