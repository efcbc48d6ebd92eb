"""Pages and sections about past versions are listed as unread, and are never rewritten."""

from bot.settings import SETTINGS_PATH
from tests.support.cli import run_docverb

MENTION = "Call `load_rows()` first.\n"
CURRENT_PAGES = ["docs/v2/use.md", "packages/history/README.md"]
HISTORICAL_PAGES = ["CHANGELOG.md", "articles/2021-04-05-rows.md", "docs/v1/use.md"]


def list_skipped(*arguments):
    skipped = run_docverb(*arguments, "--format", "json").json["skipped"]
    return sorted((entry["path"], entry["reason"], entry.get("end_line")) for entry in skipped)


def test_rename_is_fixed_only_in_current_documentation(repo):
    readme = "## 3.1 Query history\n\n{}\n## Release notes\n\n" + MENTION
    pages = dict.fromkeys([*CURRENT_PAGES, *HISTORICAL_PAGES], MENTION) | {"README.md": readme.format(MENTION)}
    repo.commit({"a.py": "def load_rows():\n    return 1\n", SETTINGS_PATH: "disable: missing-doc\n", **pages})
    repo.write({"a.py": "def read_rows():\n    return 1\n"})
    run_docverb("review", "--base", "HEAD", "--fix")
    assert repo.read("README.md") == readme.format(MENTION.replace("load_rows", "read_rows"))
    assert [path for path in pages if "read_rows" not in repo.read(path)] == HISTORICAL_PAGES


def test_history_is_listed_by_check_and_when_changed_by_review(repo):
    pages = dict.fromkeys([*CURRENT_PAGES, *HISTORICAL_PAGES], MENTION)
    repo.commit({**pages, "README.md": f"# Rows\n\n## Changelog\n\n{MENTION}"})
    expected = [
        ("CHANGELOG.md", "a page about past versions", None),
        ("README.md", "a section about past versions", 5),
        ("articles/2021-04-05-rows.md", "a page about past versions", None),
        ("docs/v1/use.md", "the manual of an earlier version", None),
    ]
    # The second run reads the cache.
    assert list_skipped("check", ".") == list_skipped("check", ".") == expected
    repo.write({"CHANGELOG.md": "More.\n"})
    assert list_skipped("review", "--base", "HEAD") == expected[:1]


def test_large_history_directory_is_one_entry(repo):
    repo.commit({f"changes/{number}.md": MENTION for number in range(12)})
    assert list_skipped("check", ".") == [("changes/", "a page about past versions (12 files)", None)]


def test_review_of_a_rename_lists_an_unchanged_page_that_cannot_be_searched(repo):
    page = MENTION.replace("\n", "\r")
    repo.commit({"a.py": "def load_rows():\n    return 1\n", "use.md": page, SETTINGS_PATH: "disable: missing-doc\n"})
    repo.write({"a.py": "def read_rows():\n    return 1\n"})
    assert list_skipped("review", "--base", "HEAD") == [("use.md", "its lines end in a bare carriage return", None)]
