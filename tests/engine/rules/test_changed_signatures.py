"""In a review, `stale-example` follows a changed signature to the examples that the change does not correct."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import api
from engine.classifiers.model_store import ModelStore
from engine.fixes import apply_fixes
from engine.index.memory_repository import MemoryRepository
from engine.pipeline import collection
from engine.rules import impact
from engine.rules.registry import RULES_BY_NAME
from engine.types.source import Source
from tests.support.in_memory import UnavailableGenerator

MANIFESTS = {
    "package.json": '{"name": "depot"}',
    "go.mod": "module example.org/depot",
    "Cargo.toml": '[package]\nname = "depot"',
}
# By the label of a code block: the path, the code with `§` for the last parameter, that parameter, and an example.
LANGUAGES = {
    "python": ("depot.py", "class Bin:\n    def load(self, a§): pass", ", b", "import depot\ndepot.Bin().load(1¶)"),
    "java": ("Bin.java", "public class Bin { public void load(int a§) {} }", ", int b", "new Bin().load(1¶);"),
    "cs": ("Bin.cs", "public class Bin { public void load(int a§) {} }", ", int b", "new Bin().load(1¶);"),
    "js": ("bin.js", "export function load(a§) { use(a) }", ", b", "import { load } from 'depot';\nload(1¶);"),
    "ts": ("bin.ts", "export const load = (a: A§) => a", ", b: string", "import { load } from 'depot';\nload(1¶);"),
    "go": ("bin.go", "package depot\nfunc Load(a int§) {}", ", b int", "depot.Load(1¶)"),
    "rust": ("src/lib.rs", "pub fn load(a: u8§) {}", ", b: u8", "use depot::load;\nload(1¶);"),
    "cpp": ("bin.hpp", "class Bin { public: void load(int a§); };", ", int b", "Bin bin;\nbin.load(1¶);"),
    "c": ("bin.h", "int bin_load(int a§);", ", int b", "int status = bin_load(1¶);"),
}
PYTHON_BIN = "class Bin:\n    def __enter__(self):\n        return self\n    def load(self, a§): pass\n"


def review(old_texts, new_texts, unchanged_texts):
    old, new, unchanged = (
        [Source(path, f"{text}\n".encode()) for path, text in texts.items()]
        for texts in (old_texts, new_texts, MANIFESTS | unchanged_texts)
    )
    repository = MemoryRepository([*new, *unchanged])
    return api.review_change(old, new, repository, ModelStore(), UnavailableGenerator(), frozenset(["missing-doc"]))


def review_edit(path, code, old, new, unchanged_texts):
    return review({path: code.replace("§", old)}, {path: code.replace("§", new)}, unchanged_texts).findings


def list_introduced(findings):
    return [(finding.rule, finding.path) for finding in findings if finding.introduced]


def create_page(code, label="python"):
    return {"README.md": f"```{label}\n{code}\n```"}


@pytest.mark.parametrize("label", LANGUAGES)
def test_removed_parameter_is_followed_to_a_page(label):
    path, code, parameter, example = LANGUAGES[label]
    (finding,) = review_edit(path, code, parameter, "", create_page(example.replace("¶", ", 2"), label))
    assert (finding.rule, finding.path, finding.fix, finding.cause.path) == ("stale-example", "README.md", None, path)


@pytest.mark.parametrize("label", LANGUAGES)
def test_added_parameter_is_followed_where_the_language_requires_it(label):
    path, code, parameter, example = LANGUAGES[label]
    findings = review_edit(path, code, "", parameter, create_page(example.replace("¶", ""), label))
    assert list_introduced(findings) == ([] if label == "js" else [("stale-example", "README.md")])


@pytest.mark.parametrize("label", LANGUAGES)
def test_example_that_was_already_wrong_is_not_reported(label):
    path, code, parameter, example = LANGUAGES[label]
    assert review_edit(path, code, parameter, "", create_page(example.replace("¶", ", 2, 3"), label)) == ()


@pytest.mark.parametrize("label", LANGUAGES)
def test_removed_parameter_is_followed_to_another_file_s_comment(label):
    path, code, parameter, example = LANGUAGES[label]
    example = example.replace("¶", ", 2")
    fence = f"```\n{example}\n```"
    comments = {
        "python": f'"""Tools.\n\n{fence}\n"""',
        "go": "// Package depot:\n//\n//\t" + example + "\npackage depot",
        "rust": "/// " + fence.replace("\n", "\n/// ") + "\npub struct Tools;",
        "cs": f"/// <example><code>\n/// {example}\n/// </code></example>\nclass Tools {{}}",
        "c": f"/**\n{fence}\n*/\nint tools(void);",
    }
    other_path = f"tools.{path.rpartition('.')[2]}"
    comment = comments.get(label, f"/**\n{fence}\n*/\nclass Tools {{}};")
    findings = review_edit(path, code, parameter, "", {other_path: comment})
    assert list_introduced(findings) == [("stale-example", other_path)]


def test_function_s_own_example_is_introduced():
    code = 'class Bin:\n    def load(self, a§):\n        """Load.\n\n        >>> Bin().load(1, 2)\n        """'
    assert list_introduced(review_edit("depot.py", code, ", b", "", {})) == [("stale-example", "depot.py")]


@pytest.mark.parametrize(
    "page",
    [
        "```python\nfrom depot import Bin\nbox = Bin()\n```\n\nThen:\n\n```pycon\n>>> box.load(1, 2)\n[]\n```",
        "```python\nimport depot\nwith depot.Bin() as box:\n    box.load(1, 2)\n```",
        "```python\nimport depot\ndepot.Bin().load(1, b=2)  # raises if the disk is full\n```",
    ],
    ids=["continued session", "context manager", "removed keyword"],
)
def test_call_is_followed_through_the_example_s_variables(page):
    findings = review_edit("depot.py", PYTHON_BIN, ", b=0", "", {"README.md": page})
    assert [finding.path for finding in findings if finding.introduced] == ["README.md"]


@pytest.mark.parametrize(
    "page",
    [
        "```python\nfrom crates import Bin\nBin().load(1, 2)\n```",
        "```python\nimport json\njson.load(1, 2)\nreader.load(1, 2)\nload(1, 2)\n```",
        "Before version 2.0:\n\n```python\nimport depot\ndepot.Bin().load(1, 2)\n```",
    ],
    ids=["other package", "unresolved receiver", "earlier version"],
)
def test_call_that_may_mean_other_code_is_not_reported(page):
    assert review_edit("depot.py", PYTHON_BIN, ", b", "", {"README.md": page}) == ()


def test_editing_the_example_does_not_hide_the_mismatch():
    page = create_page("import depot\ndepot.Bin().load(1, 2)")
    edited_page = create_page("import depot\nprint(depot.Bin().load(7, 2))\nprint('done')")
    old, new = ({"depot.py": PYTHON_BIN.replace("§", parameter)} for parameter in (", b", ""))
    assert list_introduced(review(old | page, new | edited_page, {}).findings) == [("stale-example", "README.md")]


def test_removed_overload_is_followed():
    code = "public class Bin { public void load(int a) {} § }"
    page = create_page("new Bin().load(1, 2);", "java")
    findings = review_edit("Bin.java", code, "public void load(int a, int b) {}", "", page)
    assert list_introduced(findings) == [("stale-example", "README.md")]


def test_only_declaration_of_a_compound_name_needs_no_import():
    code, page = "def load_rows(a§): pass", create_page("load_rows(1, 2)")
    assert list_introduced(review_edit("depot.py", code, ", b", "", page)) == [("stale-example", "README.md")]
    assert review_edit("depot.py", code, ", b", "", create_page("from other import *\nload_rows(1, 2)")) == ()


def test_keyword_is_fixed_only_in_the_changed_function_s_call(monkeypatch):
    monkeypatch.setattr(collection, "RULES", [RULES_BY_NAME["stale-example"]])
    template = "import depot, crates\ndepot.Bin().load(1, {}=2)\ncrates.Bin().load(1, max_size=2)"
    page = create_page(template.format("max_size"))
    (finding,) = review_edit("depot.py", PYTHON_BIN, ", max_size=0", ", maxsize=0", page)
    fixed = apply_fixes(Source("README.md", page["README.md"].encode()), [finding.fix])
    assert {"README.md": fixed.data.decode()} == create_page(template.format("maxsize"))


def test_file_limit_is_recorded(monkeypatch):
    monkeypatch.setattr(impact, "MAX_PARSED_FILES", 1)
    pages = dict.fromkeys(["a.md", "b.md"], create_page("import depot\ndepot.Bin().load(1, 2)")["README.md"])
    old, new = ({"depot.py": PYTHON_BIN.replace("§", parameter)} for parameter in (", b", ""))
    assert "stale-example" in review(old, new, pages).incomplete_rules


parameter_lists = st.tuples(st.integers(0, 3), st.integers(0, 2)).map(
    lambda counts: ", ".join([*"abc"[: counts[0]], *("x=0", "y=0")[: counts[1]]])
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(parameter_lists, parameter_lists, st.integers(0, 5))
def test_call_is_reported_exactly_if_only_the_old_signature_accepts_it(old_parameters, new_parameters, argument_count):
    def accepts_call(parameters):
        names = parameters.split(", ") if parameters else []
        return sum("=" not in name for name in names) <= argument_count <= len(names)

    page = create_page(f"import depot\ndepot.load({', '.join('1' * argument_count)})")
    findings = review_edit("depot.py", "def load(§): pass", old_parameters, new_parameters, page)
    assert bool(findings) == (accepts_call(old_parameters) and not accepts_call(new_parameters))
