"""Settings are either applied, or rejected with a specific error."""

import itertools
import subprocess

import pytest

from bot import settings
from engine.errors import InputError
from tests.support.cli import collect_findings, run_docverb
from tests.support.samples import JAVA

PATHS = ["A.java", "a/A.java", "a/a/B.py", "a/keep/A.java", "b/a/A.java", "b/keep", "b/c/keep/B.py"]
PATTERNS = ["/*.java", "*.java", "a/*", "a/**", "a/", "**/a", "keep/", "b/**/*.py", "*", "*/", "a/*/", "/a", "[ab]/?"]


def test_exclude_agrees_with_git_check_ignore(repo):
    repo.write(dict.fromkeys(PATHS, ""))
    for patterns in itertools.product(PATTERNS, ["# none", "!a/keep", "!*.java", "!*/", "!a/**"]):
        repo.write({".git/info/exclude": "\n".join(patterns)})
        expected = subprocess.run(["git", "check-ignore", *PATHS], capture_output=True, text=True).stdout.split()
        assert list(filter(settings.Settings(exclude=patterns).is_excluded, PATHS)) == expected, patterns


@pytest.mark.parametrize("content", ["exclude: |\n  a\n  b\n", "exclude: [./a, ./b/]"])
def test_exclude_accepts_block_scalars_and_dot_prefixes(content):
    assert list(filter(settings.parse_settings(content.encode()).is_excluded, PATHS)) == PATHS[1:]


@pytest.mark.parametrize(
    ("content", "expected_error"),
    [
        (b"disable: []\nexclude: []\ndisable: []", "duplicate key 'disable' on lines 1 and 3"),
        (b"exclude: a,b", "YAML list"),
        (b"exclude: ['*.{js,ts}']", "braces"),
        (b"exclude: ['src\\old']", "separate directories"),
        (b"exclude: ['!']", "not valid .gitignore"),
        (b"exclude: [caf\xe9]", "UTF-8"),
        (b"warnings: []", "unknown setting"),
    ],
)
def test_ambiguous_settings_are_refused(content, expected_error):
    with pytest.raises(InputError, match=expected_error):
        settings.parse_settings(content)


@pytest.mark.parametrize(
    ("path", "expected_status"),
    [(".github/docverb.yaml", 1), ("docverb.yml", 2), (".docverb.yaml", 2), (".github/workflows/docverb.yml", 2)],
)
def test_settings_at_another_path_are_honoured_or_refused(repo, path, expected_status):
    repo.write({JAVA.path: JAVA.wrong, path: "fail-on: [wrong-verb]"})
    assert run_docverb("check", ".").status == expected_status


def test_json_settings_are_refused(repo):
    repo.write({".github/docverb.json": '{\n  "exclude": []\n}'})
    assert "read only from .github/docverb.yml" in run_docverb("check", ".").err


def test_a_workflow_named_docverb_is_not_a_settings_file(repo):
    workflow = 'on: push\njobs:\n  a:\n    steps:\n      - with:\n          "fail-on": wrong-verb\n'
    repo.write({JAVA.path: JAVA.wrong, ".github/workflows/docverb.yml": workflow})
    assert len(collect_findings("check", ".")) == 1


def test_a_disabled_rule_in_fail_on_is_reported(repo):
    repo.write({JAVA.path: JAVA.wrong, settings.SETTINGS_PATH: "disable: wrong-verb\nfail-on: wrong-verb"})
    assert "both `disable` and `fail-on`" in run_docverb("check", ".").err
    assert run_docverb("check", ".", "--fail-on", "wrong-verb").status == 1


@pytest.mark.parametrize("branch_settings", ["disable: [wrong-verb]", "exclude: [src]"])
@pytest.mark.parametrize(("base_settings", "options"), [("", ["--fail-on=wrong-verb"]), ("fail-on: wrong-verb", [])])
def test_a_branch_cannot_weaken_fail_on(repo, branch_settings, base_settings, options):
    repo.commit({JAVA.path: JAVA.before, settings.SETTINGS_PATH: base_settings})
    repo.commit({JAVA.path: JAVA.wrong, settings.SETTINGS_PATH: branch_settings}, branch="feature")
    assert [run_docverb("review", *head, *options).status for head in ([], ["--head", "feature"])] == [1, 1]
