"""A review reports as introduced only what the change made false."""

import pytest

from tests.support.scripted_judge import review_texts

SESSION = 'def connect(**kwargs):\n    return kwargs["«backend→driver»"]\n'
STORE = "class Store:\n    def close(self):\n        pass\n«\n    def get_one(self):\n        pass\n→»"


def list_introduced(texts):
    findings = review_texts(texts, None).findings
    return [(finding.path, finding.line) for finding in findings if finding.introduced]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ({"a.rs": "trait A {\n    /// Writes into `out`.\n    fn f(&self, «out→_out»: u8) {}\n}\n"}, []),
        ({"a.rs": "trait A {\n    /// Writes into `out`.\n    fn f(&self, «out→output»: u8) {}\n}\n"}, [("a.rs", 2)]),
        ({"session.py": SESSION, "a.md": "```python\nconnect(backend=1)\n```\n"}, [("a.md", 2)]),
        (
            {
                "session.py": SESSION,
                "zip.py": "def compress(backend):\n    pass\n",
                "a.md": "```python\ncompress(backend=1)\n```\n",
            },
            [],
        ),
        ({"store.py": STORE, "a.md": "Call `get_one`.\n"}, [("a.md", 1)]),
        ({"store.py": STORE, "a.md": "Call `get_one`.\n", "examples/b.py": "import db\n\ndb.get_one()\n"}, []),
    ],
)
def test_name_that_keeps_a_meaning_is_not_stale(texts, expected):
    assert list_introduced(texts) == expected


@pytest.mark.parametrize(("result", "expected"), [("base.Backend", []), ("int", [("a.go", 7)])])
def test_capitalized_word_may_be_an_imported_type(result, expected):
    code = (
        'package a\n\nimport "x.io/base"\n\ntype «Backend→remote» struct{ size int }\n\n'
        f"// New initializes a Backend and starts it.\nfunc New() {result} {{ return &«Backend→remote»{{}} }}\n"
    )
    assert list_introduced({"a.go": code}) == expected


def test_new_comment_may_name_the_old_function():
    code = (
        "// Step 1 is `onBodyEnd`.\nrun();\n«→// Here, `onBodyEnd` would hang.\n»"
        "function «onBodyEnd→onBodyRead»(response) { return response.body; }\n"
    )
    assert list_introduced({"a.js": code}) == [("a.js", 1)]


def test_edited_paragraph_introduces_only_its_new_dead_link():
    page = "# A\n\nSee «the→this» [guide](docs/guide.md).\n«→See the [index](docs/index.md).\n»"
    findings = review_texts({"README.md": page, "docs/other.md": "# B\n"}, None).findings
    assert sorted((finding.line, finding.introduced) for finding in findings) == [(3, False), (4, True)]


@pytest.mark.parametrize(("name", "expected"), [("LICENSE", []), ("notes.md", [("lib/parser/README.md", 3)])])
def test_copied_package_may_omit_a_directory(name, expected):
    page = "# Parser\n«→\nSee the [design](docs/design.md).\n»"
    assert list_introduced({"lib/parser/README.md": page, f"lib/parser/{name}": "Text.\n"}) == expected


def test_comment_removed_from_a_test_does_not_make_a_new_comment_old():
    texts = {
        "Key.cs": "enum Key {\n    Alt,\n«    ShiftLeft,\n→    // Same value as ShiftLeft had.\n»    Meta }\n",
        "tests/KeyTests.cs": "class KeyTests { void Run() {\n«// Press ShiftLeft.\n→»Press(); } }\n",
    }
    assert list_introduced(texts) == []


@pytest.mark.parametrize(("declaration", "count"), [(": Plugin = (options)", 0), (" = (options: Options)", 1)])
def test_parameter_is_required_only_where_its_type_is_declared(declaration, count):
    comment = "«→/**\n * @example\n * withTools()\n */\n»"
    assert len(list_introduced({"a.ts": f"{comment}export const withTools{declaration} => run(options)\n"})) == count


@pytest.mark.parametrize(("size", "has_fix"), [("8", True), ("«8→40»", False)])
def test_field_that_changes_its_name_and_its_type_has_no_fix(size, has_fix):
    code = (
        f"struct cookie {{\n  char «client→value»[{size}];\n}};\n\n/* Clears `cookie.client`. */\n"
        "void reset(struct cookie *cookie) {\n  clear(cookie->«client→value»);\n  check(cookie->«client→value»);\n}\n"
    )
    assert [bool(finding.fix) for finding in review_texts({"a.c": code}, None).findings] == [has_fix]


@pytest.mark.parametrize(("bases", "expected"), [("(metaclass=Meta)", []), ("", [("a.md", 1)])])
def test_member_that_moves_to_the_metaclass_is_still_reachable(bases, expected):
    method = "    def list_fields(cls):\n        return sorted(cls.registry.values())\n"
    meta = f"class Meta(type):\n    size = 1\n«→{method}»"
    model = f"from app import meta\n\nclass Model{bases}:\n    name = 1\n«{method}→»"
    texts = {
        "app/meta.py": meta,
        "app/model.py": model.replace("=Meta", "=meta.Meta"),
        "a.md": "Use `Model.list_fields`.",
    }
    assert list_introduced(texts) == expected


def test_path_in_another_crate_s_use_group_is_not_stale():
    texts = {
        "Cargo.toml": '[package]\nname = "extra"\n',
        "src/extract/mod.rs": "pub mod query;\n«pub mod rejection;\n→»",
        "src/typed.rs": "/// ```\n/// use web::{\n///     extract::rejection::Error,\n/// };\n/// ```\nstruct T;\n",
    }
    assert list_introduced(texts) == []


@pytest.mark.parametrize(("keyword", "has_fix"), [("export ", True), ("«export →»", False)])
def test_page_is_not_edited_to_name_a_private_function(keyword, has_fix):
    code = f"export {{}};\n{keyword}function «saveImage→prepareOutput»(scene) {{\n  return render(scene, 1);\n}}\n"
    findings = review_texts({"a.js": code, "a.md": "Call `saveImage`."}, None).findings
    assert [bool(finding.fix) for finding in findings] == [has_fix]
