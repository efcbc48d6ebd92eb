"""A baseline entry follows only a real rename, and ends only when its mistake is fixed."""

import json

import pytest

from bot.settings import SETTINGS_PATH
from tests.support.cli import collect_findings, run_docverb

STALE = 'def scale(factor):\n    """Scale the image.\n\n    :param factr: the multiplier\n    """\n    return factor\n'
SETTINGS = {SETTINGS_PATH: "disable: missing-doc\nbaseline: known.json\n"}
PAGE = "# Pool\n\n`MAX_WORKERS` defaults to 16.\n"


def read_entries(repo):
    return json.loads(repo.read("known.json"))["findings"]


def update_by_check(repo, path="."):
    assert run_docverb("check", path, "--update-baseline").status == 0
    return [entry["path"] for entry in read_entries(repo)]


@pytest.fixture
def recorded(repo):
    repo.commit(SETTINGS | {"src/a.py": STALE, "src/other.py": "SIZE = 1\n"})
    update_by_check(repo)
    repo.commit({})
    return repo


@pytest.mark.parametrize("command", [("check", "."), ("review", "--base", "HEAD")])
def test_entry_of_a_deleted_file_hides_no_later_mistake(recorded, command):
    recorded.commit({"src/a.py": None})
    recorded.write({"lib/a.py": STALE})
    assert [finding["path"] for finding in collect_findings(*command)] == ["lib/a.py"]


@pytest.mark.parametrize("command", [("check", "."), ("review", "--base", "HEAD")])
def test_entry_follows_successive_renames(recorded, command):
    recorded.commit({"src/a.py": None, "lib/b.py": STALE})
    recorded.commit({"lib/b.py": None, "core/c.py": STALE})
    recorded.write({"core/c.py": STALE.replace("return factor", "return 2 * factor")})
    document = run_docverb(*command, "--format", "json").json
    assert (document["findings"], document["baselined"]) == ([], 1)


@pytest.mark.parametrize(("path", "expected_paths"), [("lib/a.py", []), ("lib/b.py", ["lib/b.py"])])
def test_entry_follows_only_its_base_name_in_a_shallow_clone(recorded, tmp_path, path, expected_paths):
    recorded.commit({"src/a.py": None, path: STALE})
    recorded.git("clone", "-q", "--depth=1", recorded.directory.as_uri(), str(tmp_path / "clone"))
    findings = collect_findings("check", tmp_path / "clone")
    assert [finding["path"].rpartition("clone/")[2] for finding in findings] == expected_paths


def test_update_keeps_the_entry_of_a_file_that_moved_out_of_the_checked_paths(recorded):
    recorded.write({"src/a.py": None, "lib/a.py": STALE})
    assert update_by_check(recorded, "src") == ["src/a.py"]
    assert update_by_check(recorded) == ["lib/a.py"]
    recorded.write({"lib/a.py": None})
    assert update_by_check(recorded) == []


@pytest.mark.parametrize("has_text", [True, False])
def test_entry_that_only_a_review_finds_stays_until_its_words_are_gone(repo, has_text):
    repo.commit(SETTINGS | {"pool.py": "MAX_WORKERS = 16\n", "README.md": PAGE})
    repo.write({"pool.py": "MAX_WORKERS = 32\n"})
    run_docverb("review", "--base", "HEAD", "--update-baseline")
    (entry,) = read_entries(repo)
    if not has_text:
        del entry["text"]
        repo.write({"known.json": json.dumps({"version": 1, "findings": [entry]})})
    assert update_by_check(repo) == ["README.md"]
    assert collect_findings("review", "--base", "HEAD") == []
    repo.write({"README.md": PAGE.replace("16", "32")})
    assert update_by_check(repo) == []


def test_partly_skipped_file_keeps_only_the_entries_in_its_unread_part(repo):
    repo.write(SETTINGS | {"a.py": STALE + "\n\n" + STALE.replace("scale", "scale_twice").replace("factr", "fator")})
    update_by_check(repo)
    oversized = STALE.replace("Scale the image.", "Scale the image.\n" + "\n    Many words." * 15_000)
    repo.write({"a.py": oversized + "\n\n" + STALE.replace("scale", "scale_twice").replace("factr", "factor")})
    (skipped,) = run_docverb("check", ".", "--update-baseline", "--format", "json").json["skipped"]
    assert (skipped["start_line"], skipped["end_line"]) == (2, 15_006)
    assert [entry["words"] for entry in read_entries(repo)] == ["factr"]


def test_patch_for_a_file_outside_the_working_directory_names_where_it_applies(repo, monkeypatch):
    repo.commit({"a.py": STALE, "src/b.py": STALE})
    monkeypatch.chdir("src")
    assert "`git -C .. apply`" in run_docverb("check", "..", "--diff").err
    assert "git -C" not in run_docverb("check", ".", "--diff").err
