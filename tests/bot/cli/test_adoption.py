"""Baselines, settings by path, and `--diff`."""

import json
import random
import subprocess

import pytest

from bot.baseline import Baseline, Entry, format_baseline, parse_baseline, read_base_baseline
from bot.git.client import Git
from bot.git.snapshot import Commit
from bot.review import checking
from bot.review.change_settings import SettingsError, select_baseline
from bot.settings import SETTINGS_PATH, parse_settings
from engine.errors import InputError
from tests.support.cli import collect_findings, run_docverb

STALE = 'def scale(factor):\n    """Scale the image.\n\n    :param factr: the multiplier\n    """\n    return factor\n'
FIXED = STALE.replace("factr", "factor")
BASELINE = ("--baseline", "known.json")


def collect_paths(*arguments):
    return [finding["path"] for finding in collect_findings(*arguments)]


def read_recorded_paths(repo):
    return [entry["path"] for entry in json.loads(repo.read("known.json"))["findings"]]


@pytest.fixture
def recorded(repo):
    repo.commit({"src/a.py": STALE, "lib/b.py": STALE, SETTINGS_PATH: "disable: missing-doc\n"})
    assert run_docverb("check", ".", *BASELINE, "--update-baseline", "--fail-on", "stale-param").status == 0
    repo.commit({})
    return repo


def test_baseline_survives_moved_lines_and_renamed_files(recorded):
    recorded.write({"src/a.py": None, "src/renamed.py": "import os\n\n\n" + STALE.replace("    ", "\t")})
    document = run_docverb("check", ".", *BASELINE, "--format", "json").json
    assert (document["findings"], document["baselined"]) == ([], 2)


def test_copy_of_a_known_mistake_is_new(recorded):
    recorded.write({"a_copy.py": STALE, "src/a.py": None, "moved/a.py": STALE})
    assert collect_paths("check", ".", *BASELINE) == ["a_copy.py"]


def test_update_drops_fixed_entries_and_keeps_unchecked_ones(recorded):
    recorded.write({"src/a.py": FIXED, "lib/b.py": FIXED})
    run_docverb("check", "src", *BASELINE, "--update-baseline")
    assert read_recorded_paths(recorded) == ["lib/b.py"]


def test_review_update_adds_findings_and_drops_fixed_entries(recorded):
    recorded.commit({}, branch="topic")
    recorded.write({"src/a.py": FIXED, "lib/b.py": STALE + "SIZE = 1\n", "c.py": STALE})
    assert run_docverb("review", *BASELINE, "--update-baseline").status == 0
    assert read_recorded_paths(recorded) == ["c.py", "lib/b.py"]
    assert collect_paths("review", *BASELINE) == []


def test_reviewed_commits_cannot_extend_the_baseline(recorded):
    recorded.commit({"c.py": STALE, "src/a.py": STALE.replace("return factor", "return 2 * factor")}, branch="topic")
    run_docverb("check", ".", *BASELINE, "--update-baseline")
    recorded.commit({})
    assert collect_paths("review", *BASELINE) == ["c.py"]


@pytest.mark.parametrize(
    "content", ["", "{}", "[]", '{"version": 2, "findings": []}', '{"version": 1, "findings": [{}]}', "<<<<<<< HEAD"]
)
@pytest.mark.parametrize("options", [(), ("--update-baseline",)])
def test_damaged_baseline_is_an_error_and_is_kept(repo, content, options):
    repo.write({"a.py": STALE, "known.json": content})
    result = run_docverb("check", ".", *BASELINE, *options)
    assert (result.status, repo.read("known.json")) == (2, content)
    assert "baseline known.json" in result.err


def test_pull_request_baseline_comes_from_the_base(recorded):
    git = Git(recorded.directory)
    base = Commit(git, recorded.git("rev-parse", "HEAD"))
    damaged = Commit(git, recorded.commit({"known.json": "{", SETTINGS_PATH: "baseline: known.json\n"}))
    baseline, error = select_baseline(base, base, damaged, "known.json")
    assert (baseline.total(), "not valid JSON" in error) == (2, True)
    assert read_base_baseline(damaged, base, "known.json") == Baseline()
    with pytest.raises(SettingsError):
        select_baseline(damaged, damaged, damaged, "known.json")


def test_baseline_round_trips_in_any_encoding():
    generator = random.Random(0)
    texts = ["".join(generator.choices('a/ "\\\n\udcffé', k=4)) for _ in range(9)]
    baseline = Baseline(Entry(*generator.choices(texts, k=4)) for _ in range(200))
    text = format_baseline(baseline).decode()
    assert len(text.splitlines()) == 205
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert parse_baseline(text.replace("\n", "\r\n").encode(encoding)) == baseline


def test_later_overrides_win(repo):
    overrides = (
        "fail-on: stale-param\noverrides:\n- {paths: old/, disable: stale-param}\n"
        "- {paths: old/kept/, disable: []}\n- {paths: old/, fail-on: []}\n"
    )
    repo.commit({SETTINGS_PATH: "disable: missing-doc\n" + overrides.replace("stale-param}", "[stale-param]}")})
    repo.commit({"old/a.py": STALE, "old/kept/b.py": STALE}, branch="topic")
    for command in (("check", "."), ("review",)):
        assert collect_paths(*command) == ["old/kept/b.py"]
    repo.write({"c.py": STALE})
    assert run_docverb("check", ".").status == 1


def test_reviewed_commits_cannot_add_an_override(repo):
    repo.commit({SETTINGS_PATH: "fail-on: stale-param\n"})
    relaxed = "fail-on: stale-param\noverrides: [{paths: '*', disable: stale-param}]\n"
    repo.commit({"a.py": STALE, SETTINGS_PATH: relaxed}, branch="topic")
    assert run_docverb("review").status == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("overrides: {paths: a}", "must be a list"),
        ("overrides: [{disable: []}]", "must have `paths`"),
        ("overrides: [{paths: a, failon: []}]", "nearest is 'fail-on'"),
        ("overrides:\n- paths: a\n  disable: []\n  paths: b", "duplicate key 'paths'"),
        ("baseline: ../known.json", "in the repository"),
        ("baseline: .git/config", "in the repository"),
        ("baseline: /known.json", "from the repository root"),
    ],
)
def test_invalid_settings_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_settings(text.encode())


@pytest.mark.parametrize("is_workflow", [False, True])
def test_diff_applies_like_fix_and_writes_nothing(repo, monkeypatch, is_workflow):
    monkeypatch.setenv("GITHUB_ACTIONS", "true" if is_workflow else "")
    files = {"a b.py": STALE.rstrip(), 'q"é.py': STALE.replace("\n", "\r\n"), "src/c.py": STALE}
    repo.commit(files)
    patch = run_docverb("check", ".", "--diff").out
    assert repo.git("status", "--porcelain") == ""
    subprocess.run(["git", "apply"], input=patch.encode(), check=True, capture_output=True)
    assert {path: repo.read(path) for path in files} == {
        p: text.replace("factr", "factor") for p, text in files.items()
    }


def test_check_ends_with_counts_by_rule(repo):
    repo.write({"a.py": STALE, "b.py": STALE})
    assert run_docverb("check", ".").out.splitlines()[-2] == "2 stale-param (2 with a fix)"


def test_cached_check_equals_a_fresh_one_and_follows_every_input(repo, monkeypatch):
    files = {f"src/file_{index}.py": STALE for index in range(40)}
    linked = 'from lib.shape import Shape\n\n\ndef draw():\n    """See :meth:`Shape.get_area`."""\n'
    shape = "class Shape:\n    def get_area(self):\n        pass\n"
    repo.commit(files | {"src/draw.py": linked, "lib/shape.py": shape})
    fresh = run_docverb("check", "src")
    with monkeypatch.context() as patch:
        patch.delattr(checking, "_check_each_file")
        assert run_docverb("check", "src").out == fresh.out
    repo.write({"lib/shape.py": shape.replace("get_area", "get_size")})
    assert collect_paths("check", "src") == ["src/draw.py", *sorted(files)]
