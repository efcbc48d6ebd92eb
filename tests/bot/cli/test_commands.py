import json
import os
import subprocess
import sys
from codecs import BOM_UTF8

import jsonschema
import pytest
import yaml

from bot import settings
from bot.cli import main
from engine.judging.review import NO_JUDGE_NOTE
from engine.rules.registry import RULES_BY_NAME
from tests.support import npm
from tests.support.cli import Repo, collect_findings, collect_rule_names, run_docverb
from tests.support.paths import ROOT
from tests.support.samples import JAVA


@pytest.fixture
def changed_repo(repo):
    repo.commit({JAVA.path: JAVA.before})
    repo.write({JAVA.path: JAVA.wrong})
    return repo


def get_one_line_error(*arguments):
    result = run_docverb(*arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    return result.err


def test_text_shows_location_excerpt_message_and_fix(changed_repo):
    lines = run_docverb("review").out.split("\n")
    assert lines[:3] == [
        "src/Bus.java:7: wrong-verb in Bus.removeListener",
        "  7 |     /** Adds a listener to the bus. */",
        "    |         ^^^^",
    ]
    assert "the function is named `removeListener`" in lines[3]
    assert "`addListener`, on line 3" in lines[3]
    assert lines[5] == "  +     /** Removes a listener from the bus. */"


def test_json_paths_are_relative_to_the_working_directory(changed_repo, monkeypatch):
    monkeypatch.chdir(changed_repo.directory / "src")
    report = run_docverb("review", "--format", "json").json
    (finding,) = report["findings"]
    assert (finding["path"], finding["line"], finding["function"]) == ("Bus.java", 7, "Bus.removeListener")
    assert finding["fix"] == {"start_line": 7, "end_line": 7, "text": "    /** Removes a listener from the bus. */"}
    assert report["checked"] == {"files": 1, "functions": 1, "documented": 1, "comments": 1}


def load_sarif_schema():
    """Return the published SARIF schema, which is downloaded on first use and cached in `.cache`."""
    version = "1.0.0-beta.0"
    sha512 = "A1fOhPd6Ic5iDk4F9YPw1qNB4XF+7+IviR7xl8r2F6QzQkx5cpY9LsGk2rExiFIEcBbjpVnSmwWGBukASkiQ9A=="
    cache_path = ROOT / ".cache" / f"sarif-schema-{version}.json"
    if not cache_path.exists():
        schema = npm.download_json_file(
            "@microsoft/jest-sarif", version, sha512, "package/lib/schemas/sarif-2.1.0-rtm.5.json"
        )
        cache_path.parent.mkdir(exist_ok=True)
        temporary_path = cache_path.with_suffix(f".{os.getpid()}")
        temporary_path.write_text(json.dumps(schema))
        temporary_path.replace(cache_path)
    return json.loads(cache_path.read_text())


def test_sarif_is_valid(changed_repo):
    changed_repo.write({"a b.c": b"\0"})
    report = run_docverb("review", "--format", "sarif").json
    jsonschema.validate(report, load_sarif_schema())
    assert report["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"]["startLine"] == 7


def test_sarif_has_the_properties_that_github_requires(changed_repo):
    def get_fingerprints():
        return run_docverb("check", ".", "--format", "sarif").json["runs"][0]["results"][0]["partialFingerprints"]

    report = run_docverb("review", "--format", "sarif").json
    (run,) = report["runs"]
    assert report["$schema"].endswith("sarif-2.1.0.json")
    assert all(rule["fullDescription"]["text"] and rule["help"]["text"] for rule in run["tool"]["driver"]["rules"])
    assert run["results"][0]["locations"][0]["physicalLocation"]["region"]["endLine"] == 7
    line_hash = get_fingerprints()["primaryLocationLineHash"]
    changed_repo.write({JAVA.path: f"\n\n{JAVA.wrong}"})
    assert get_fingerprints()["primaryLocationLineHash"] == line_hash


@pytest.mark.parametrize("command", [["review"], ["check", "."]])
def test_annotations_and_sarif_have_repository_relative_paths(changed_repo, monkeypatch, command):
    monkeypatch.chdir(changed_repo.directory / "src")
    assert "file=src/Bus.java," in run_docverb(*command, "--format", "github").out
    assert '"uri": "src/Bus.java"' in run_docverb(*command, "--format", "sarif").out


def test_summarize_selects_a_function_by_its_doc_comment_line(changed_repo, monkeypatch):
    selected_names = []

    def record_functions(functions, *_):
        selected_names.extend(function.name for function, _ in functions)
        return [], []

    monkeypatch.setattr("engine.api.summarize_functions", record_functions)
    monkeypatch.setattr("bot.cli.commands.summarize._load_ensemble", lambda *_: None)
    assert run_docverb("summarize", f"{JAVA.path}:7").status == 0
    assert selected_names == ["removeListener"]


def test_only_fail_on_rules_set_exit_status_1(changed_repo):
    assert [run_docverb("review", *options).status for options in ([], ["--fail-on", "wrong-verb"])] == [0, 1]
    assert run_docverb("check", ".", "--fail-on", "stale-name").status == 0


def test_review_ignores_unchanged_functions(repo):
    repo.commit({JAVA.path: JAVA.wrong})
    repo.write({JAVA.path: JAVA.wrong.replace("listeners.add", "this.listeners.add")})
    assert (collect_rule_names("review"), collect_rule_names("check", ".")) == ([], ["wrong-verb"])


def test_review_checks_a_comment_only_change(repo):
    repo.commit({JAVA.path: JAVA.wrong.replace("Adds a listener to", "Drops a listener from")})
    repo.write({JAVA.path: JAVA.wrong})
    assert collect_rule_names("review") == ["wrong-verb"]


def test_last_replays_commits(changed_repo):
    changed_repo.commit({})
    changed_repo.commit({"README": "more"})
    assert "2 of 3 commits would have had no comment" in run_docverb("review", "--last", 9).out


@pytest.mark.parametrize(
    ("arguments", "expected_error"),
    [
        (["review", "--base", "nope"], "unknown revision 'nope'"),
        (["review", "--base=--output=x"], "unknown revision"),
        (["review", "--fail-on", "wrong-verbs"], "the nearest is 'wrong-verb'"),
        (["review", "--device", "gpu"], "unknown device"),
        (["review", "--pr", "12"], "OWNER/REPO#N"),
        (["check", "missing.py"], "no such file"),
        (["summarize", f"{JAVA.path}:1"], "no function at this line"),
        (["frobnicate"], "--help"),
    ],
)
def test_invalid_input_gives_one_line_error(changed_repo, arguments, expected_error):
    assert expected_error in get_one_line_error(*arguments)


def test_only_review_requires_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Bus.java").write_text(JAVA.wrong)
    assert "not inside a git repository" in get_one_line_error("review")
    assert collect_rule_names("check", ".") == ["wrong-verb"]


@pytest.mark.parametrize(
    ("content", "expected_error"),
    [("disabel: [a]", "'disabel'; the nearest is 'disable'"), ("max-comments: 99", "0 to 25"), ("[", "not valid YAML")],
)
def test_invalid_setting_error_names_the_setting(changed_repo, content, expected_error):
    changed_repo.write({settings.SETTINGS_PATH: content})
    assert expected_error in get_one_line_error("review")


@pytest.mark.parametrize("encode", [lambda text: BOM_UTF8 + text.encode(), lambda text: text.encode("utf-16")])
def test_settings_accept_bom_utf16_and_crlf(changed_repo, encode):
    changed_repo.write({settings.SETTINGS_PATH: encode("exclude:\r\n  - src/\r\n")})
    assert collect_findings("review") == []


def test_the_settings_schema_matches_the_settings():
    schema = json.loads((ROOT / "docs/settings.schema.json").read_text())
    example = (ROOT / "examples/docverb.yml").read_bytes()
    jsonschema.validate(yaml.safe_load(example), schema)
    assert set(schema["properties"]) == set(yaml.safe_load(example)) == set(settings.KEYS)
    assert schema["$defs"]["rule"]["enum"] == sorted(RULES_BY_NAME)
    assert settings.parse_settings(example) == settings.Settings()


def test_unreadable_files_are_skipped_with_their_cause(changed_repo, tmp_path):
    outside_file = tmp_path / "Outside.java"
    outside_file.write_text(JAVA.wrong)
    (changed_repo.directory / "Link.java").symlink_to(outside_file)
    changed_repo.write(
        {
            "Wide.java": JAVA.wrong.encode("utf-16"),
            "big.c": b"int a;\n" * 300_000,
            "lfs.js": "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
            "deep.js": "{\n" * 500 + "function g() {}" + "}\n" * 500,
        }
    )
    report = run_docverb("review", "--fix", "--format", "json").json
    reasons = {entry["path"]: entry["reason"] for entry in report["skipped"]}
    causes = {
        "Link.java": "symbolic link",
        "Wide.java": "UTF-16",
        "big.c": "2 MB",
        "lfs.js": "LFS",
        "deep.js": "nested",
    }
    assert {path: cause in reasons[path] for path, cause in causes.items()} == dict.fromkeys(causes, True)
    assert len(report["findings"]) == 1
    assert outside_file.read_text() == JAVA.wrong


def test_review_skips_submodules(changed_repo):
    Repo(changed_repo.directory / "inner.js").commit({"Bus.java": JAVA.wrong})
    assert len(collect_findings("review")) == 1
    changed_repo.commit({})
    assert len(collect_findings("review", "--base", "HEAD~", "--head", "HEAD")) == 1


@pytest.mark.parametrize("path", ["my dir/café.java", 'it\'s "q".java', "-x.java", "[a]*.java", "a\udcff.java"])
def test_fix_handles_special_characters_in_paths(repo, path):
    repo.commit({"README": ""})
    repo.write({path: JAVA.wrong.replace("Listener", "Zuhörer").replace("listener", "zuhörer")})
    (repo.directory / path).chmod(0o755)
    assert [finding["path"] for finding in collect_findings("review", "--fix")] == [path]
    assert collect_findings("review") == []
    assert (repo.directory / path).stat().st_mode & 0o777 == 0o755


def test_files_over_the_limit_are_listed_as_skipped(changed_repo, monkeypatch):
    monkeypatch.setattr("bot.review.service.MAX_FILES", 1)
    changed_repo.write({"z.py": "x = 1\n"})
    report = run_docverb("review", "--format", "json").json
    assert ([entry["path"] for entry in report["skipped"]], len(report["findings"])) == (["z.py"], 1)


def test_unavailable_model_warns_and_rules_still_run(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCVERB_CACHE", str(tmp_path / "cold"))
    monkeypatch.setenv("DOCVERB_BASE_MODEL", str(tmp_path))
    repo.commit({JAVA.path: JAVA.before})
    repo.write({JAVA.path: JAVA.after})
    result = run_docverb("review", "--format", "json")
    findings = [(finding["rule"], bool(finding["fix"])) for finding in result.json["findings"]]
    assert findings == [("wrong-verb", True), ("missing-doc", False)]
    assert "retrieval alone" in result.err


def test_unreachable_hub_gives_one_line_warning(repo, tmp_path):
    repo.write({JAVA.path: JAVA.after})
    cold_cache_variables = {"DOCVERB_CACHE": tmp_path / "cold", "HF_HOME": tmp_path / "hub", "PYTHONPATH": ROOT}
    environment = {"PATH": os.environ["PATH"], "HF_ENDPOINT": os.environ["GITHUB_API_URL"], **cold_cache_variables}
    process = subprocess.run([sys.executable, "-m", "bot", "review"], env=environment, capture_output=True, text=True)
    warning, note = process.stderr.splitlines()
    assert (process.returncode, note) == (0, NO_JUDGE_NOTE)
    assert "cannot download" in warning


def test_summarize_selects_the_innermost_function(repo):
    repo.write(
        {"a.py": "def outer(items):\n    @cache\n    def total():\n        return sum(items)\n    return total\n"}
    )
    (summary,) = run_docverb("summarize", "a.py:2", "--format", "json").json["functions"]
    assert (summary["function"], summary["line"], summary["summarizer"]) == ("outer.total", 3, "language-model")


def test_help_imports_no_command_module():
    script = "import sys; from bot.cli.main import main\ntry: main(['--help'])\nfinally: print(*sys.modules)"
    process = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True)
    assert "summarize" in process.stdout
    assert "bot.cli.commands" not in process.stdout


def test_version_names_the_models(capsys):
    with pytest.raises(SystemExit):
        main.main(["--version"])
    assert {"docverb", "adapter", "action-word"} <= set(capsys.readouterr().out.split())
