"""`dead-reference` reports a relative link only where its file or heading is certainly absent."""

import pytest

from tests.engine.rules.test_dead_reference import check_texts
from tests.support.cli import collect_findings, run_docverb

GUIDE = {"docs/guide.md": "# Set-up & `run()`\n\nÜber\n----\n\n## Flags {#cli}\n\n<a id='old'></a>\n", "src/a.py": ""}
SITE = GUIDE | {"mkdocs.yml": "site_name: a\n"}

# The page, its text, the other files, and the failing check.
DEAD = {
    "page": ("README.md", "See [it](docs/gone.md).", GUIDE, "missing-file"),
    "source file": ("docs/a.md", "See [it](../src/b.py#L3).", GUIDE, "missing-file"),
    "definition": ("README.md", "[it]: docs/gone.md", GUIDE, "missing-file"),
    "letter case": ("README.md", "See [it](docs/Guide.md).", GUIDE, "missing-file"),
    "directory": ("README.md", "See [it](src/plugins/).", GUIDE, "missing-file"),
    "rst": ("README.rst", "See `it <docs/gone.md>`_.", GUIDE, "missing-file"),
    "site page": ("docs/a.md", "See [it](gone.md).", SITE, "missing-file"),
    "anchor": ("README.md", "See [it](docs/guide.md#usage).", GUIDE, "missing-anchor"),
    "own anchor": ("README.md", "# Usage\n\nSee [it](#use).", {}, "missing-anchor"),
}
ALIVE = {
    "file and directory": ("README.md", "[a](docs/guide.md) [b](src/) [c](./src/a.py?raw=1)", GUIDE),
    "encoded": ("README.md", "[a](my%20page.md)", {"my page.md": ""}),
    "slugs": ("docs/a.md", "[a](guide.md#set-up--run) [b](guide.md#set-up-run-1) [c](guide.md#uber)", GUIDE),
    "explicit anchors": ("docs/a.md", "[a](guide.md#cli) [b](guide.md#old) [c](guide.md#readme)", GUIDE),
    "routes": ("docs/a.md", "[a](../gone/) [b](gone) [c](gone.html) [d](/docs/gone.md) [e](api/index.md)", SITE),
    "forge pages": ("README.md", "[a](../../issues) [b](mailto:a@b.c) [c]({{ site }}/a.md)", GUIDE),
    "code": ("README.md", "Write `[a](gone.md)`.\n\n```\n[a](gone.md)\n```\n\n<!-- [a](gone.md) -->", GUIDE),
    "image of a manual": ("doc/pages/a.md", "![a](images/a.png)", {"doc/images/a.png": ""}),
    "label on another page": ("docs/a.md", "[a](#cli)", SITE),
    "ignored": ("README.md", "[a](docs/out/api.md)", GUIDE | {"docs/.gitignore": "out/\n"}),
    "generated": ("README.md", "[a](docs/cli.md)", GUIDE | {"Makefile": "docs/cli.md:\n\tgen\n"}),
    "generated headings": ("docs/a.md", "::: shop.Client\n\n[a](#shop.Client.close)", SITE),
    "generator plugin": ("docs/a.md", "::: mkdocs-click\n    :module: shop.cli\n\n[a](#shop-build)", SITE),
    "template": (".github/pull_request_template.md", "[a](../blob/main/docs/guide.md)", GUIDE),
}


@pytest.mark.parametrize(("path", "text", "other_files", "check"), DEAD.values(), ids=DEAD)
def test_dead_link_is_reported(path, text, other_files, check):
    assert [finding.check for finding in check_texts(path, text, other_files)] == [check]


@pytest.mark.parametrize(("path", "text", "other_files"), ALIVE.values(), ids=ALIVE)
def test_link_that_may_resolve_is_not_reported(path, text, other_files):
    assert check_texts(path, text, other_files) == ()


@pytest.mark.parametrize(
    ("change", "expected_cause"),
    [
        ({"img/a.png": None, "art/a.png": b"\0"}, "moves `img/a.png` to `art/a.png`"),
        ({"data/rows.csv": None}, "removes `data/rows.csv`"),
        ({"docs/guide.md": "# Options\n"}, "removes `# Flags` from `docs/guide.md`"),
    ],
)
def test_review_reports_link_to_removed_target(repo, change, expected_cause):
    page = "![a](img/a.png)\n\n[b](data/)\n\n[c](docs/guide.md#flags)\n\n[d](gone.md)\n"
    repo.commit({"README.md": page, "img/a.png": b"\0", "data/rows.csv": "1", "docs/guide.md": "# Flags\n"})
    repo.write(change)
    (finding,) = collect_findings("review", "--base", "HEAD")
    assert (finding["rule"], finding["introduced"]) == ("dead-reference", True)
    assert finding["message"].endswith(f"this change {expected_cause}.")


def test_link_through_a_symbolic_link_is_not_reported(repo):
    (repo.directory / "manual").symlink_to("docs")
    repo.commit({"docs/guide.md": "Read it.\n"})
    repo.commit({"README.md": "[a](manual/guide.md)\n"})
    assert collect_findings("review", "--base", "HEAD~1") == []


@pytest.mark.parametrize(
    "options", [["--diff"], *(["--format", name] for name in ("text", "json", "sarif", "gitlab", "github"))]
)
def test_saved_output_does_not_count_as_code(repo, options):
    repo.commit({"a.py": "class Pool:\n    def shutdown(self):\n        pass\n", "a.md": "`Pool.shut_down()`\n"})
    output = run_docverb("check", ".", *options).out
    assert "shut_down" in output
    repo.write({"saved.txt": output})
    assert [finding["rule"] for finding in collect_findings("check", ".")] == ["dead-reference"]
