"""Comments that are still true get no finding, and a fix that would leave something false is not offered."""

import pytest

from engine.index.memory_repository import MemoryRepository
from engine.parsing.extraction import extract_functions
from engine.rules.missing_doc.private_modules import exclude_private
from engine.types.source import Source
from tests.support.cli import review_text

PYTHON = 'def load(self, key):\n    """{}"""\n    {}\n'
JAVA = "class A {{\n/** {} */\nObject load(int key) {{ {} }}\n}}\n"
TEMPLATES = {"a.py": PYTHON, "A.java": JAVA, "A.cs": JAVA, "a.js": "/** {} */\nfunction load(key) {{ {} }}\n"}


def review_body(path, comment, before, after):
    return review_text(path, TEMPLATES[path].format(comment, before), TEMPLATES[path].format(comment, after))


@pytest.mark.parametrize(
    ("path", "comment", "before", "still_true", "now_false"),
    [
        (
            "a.py",
            "Load it, or raise LookupError.",
            "raise LookupError(key)",
            "raise KeyError(key)",
            "raise TypeError(key)",
        ),
        ("a.py", "Load it, or raise KeyError.", "raise KeyError(key)", "raise self.failure", "self.count = 0"),
        (
            "a.py",
            "Load it.\n\n    :return: the row\n    ",
            "return self.row",
            "raise NotImplementedError",
            "self.read()",
        ),
        ("a.js", "Loads it.\n@returns the row", "return row;", "throw new Error('not implemented');", "read();"),
        (
            "A.java",
            "Loads it.\n@throws IOException if so",
            "throw new IOException();",
            "throw new FileNotFoundException();",
            "throw new IllegalStateException();",
        ),
        ("A.java", "Loads it.\n@throws IOException if so", "throw new IOException();", "throw failure;", "count = 0;"),
        (
            "A.cs",
            "Loads it, or throws ArgumentException.",
            "throw new ArgumentException();",
            "throw new ArgumentNullException();",
            "throw new TimeoutException();",
        ),
    ],
)
def test_outcome_is_stale_only_if_contradicted(path, comment, before, still_true, now_false):
    assert not review_body(path, comment, before, still_true)
    assert [finding.rule for finding in review_body(path, comment, before, now_false)] == ["stale-value"]


@pytest.mark.parametrize(
    ("comment", "before", "after", "expected"),
    [
        ("Load it, or raise a KeyError.", "raise KeyError(key)", "raise TypeError(key)", "a TypeError"),
        ("Load it, or raise a KeyError.", "raise KeyError(key)", "raise IndexError(key)", None),
        ("Wait for 300 seconds.", "self.wait(300)", "self.wait(600)", "600 seconds"),
        ("Wait for 300 seconds (five minutes).", "self.wait(300)", "self.wait(600)", None),
        ("Wait for 5 seconds.", "self.wait(5)", "self.wait(1)", None),
        ("Add the key with its label.", "self.keys.add(key)", "self.keys.remove(key)", "Remove the key with its"),
        ("Add the key.\n\n    :param key: what is added\n    ", "self.keys.add(key)", "self.keys.remove(key)", None),
    ],
)
def test_fix_leaves_nothing_false(comment, before, after, expected):
    (finding,) = review_body("a.py", comment, before, after)
    assert expected in finding.fix.text if expected else finding.fix is None


def test_renamed_parameter_does_not_rewrite_english():
    template = 'def visit({0}):\n    """{1}"""\n    return walk({0})\n'
    comment = "Visit the nodes in order."
    assert not review_text("a.py", template.format("order", comment), template.format("ranking", comment))


def test_go_comment_opens_with_another_name():
    template = "package a\n\n// {}\nfunc (v *valve) {}() {{ v.motor.turn(v.angle) }}\n"
    comment = "Drain moves the water out."
    (renamed,) = review_text("a.go", template.format(comment, "Drain"), template.format(comment, "Purge"))
    assert renamed.fix.text == "// Purge moves the water out."
    plural = template.format("turnValves moves it a step.", "turnValve")
    assert review_text("a.go", None, plural)[0].fix.text == "// turnValve moves it a step."
    assert not review_text("a_test.go", None, plural)
    assert review_text("a.go", None, template.format("turnLeft moves it left.", "turnQuickly"))[0].fix is None


@pytest.mark.parametrize(
    ("path", "package_text", "expected_count"),
    [
        ("shop/_cart.py", "", 0),
        ("shop/_internal/cart.py", "", 0),
        ("shop/_cart.py", "from ._cart import total", 1),
        ("shop/cart.py", "", 1),
        ("shop/cart/__init__.py", "", 1),
    ],
)
def test_underscore_module_is_private_unless_exported(path, package_text, expected_count):
    source = Source(path, b"def total(rows):\n    return sum(rows)\n")
    repository = MemoryRepository([source, Source("shop/__init__.py", package_text.encode())])
    assert len(exclude_private(extract_functions(source), repository)) == expected_count


def test_default_in_a_numpy_type_is_compared_with_the_signature():
    docstring = "Poll.\n\n    Parameters\n    ----------\n    tries : int, default 3\n        how often to ask\n    "
    (finding,) = review_text("poll.py", None, f'def poll(tries=5):\n    """{docstring}"""\n    return ask(tries)\n')
    assert (finding.rule, finding.fix.text) == ("stale-value", "    tries : int, default 5")
