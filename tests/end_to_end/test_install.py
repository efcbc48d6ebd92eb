"""docverb away from its checkout."""

import json
import subprocess
import sys
import venv

import pytest

from tests.support.packaging import publish_working_tree
from tests.support.samples import JAVA


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return publish_working_tree(tmp_path_factory.mktemp("published"))


def test_a_wheel_and_a_git_url_both_review_a_change(source, repo, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=source.directory, check=True
    )
    venv.create(tmp_path / "venv")
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python", "install", "-q", "--no-compile"]
    # None of these may shadow docverb's own modules.
    repo.commit({JAVA.path: JAVA.before, "bot.py": "raise SystemExit(9)", "engine/__init__.py": "raise SystemExit(9)"})
    repo.write({JAVA.path: JAVA.after})
    for requirements in (
        [*tmp_path.glob("*.whl")],
        ["--force-reinstall", "--no-deps", f"git+{source.directory.as_uri()}"],
    ):
        subprocess.run([*pip, *requirements], check=True, cwd=tmp_path)
        monkeypatch.setenv("DOCVERB_CACHE", str(tmp_path / "cache"))
        report = json.loads(subprocess.check_output([tmp_path / "venv/bin/docverb", "review", "--format", "json"]))
        assert [finding["rule"] for finding in report["findings"]] == ["wrong-verb", "missing-doc"]
    installed = list((tmp_path / "venv/lib").rglob("*"))
    assert "torch" not in {path.name for path in installed if path.parent.name == "site-packages"}
    assert sum(path.stat().st_size for path in installed) < 400e6


def test_the_pre_commit_hook(source, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PIP_NO_COMPILE", "0")  # pip reads this one backwards: 0 turns compiling off.
    hook = {"repo": str(source.directory), "rev": source.git("rev-parse", "HEAD"), "hooks": [{"id": "docverb"}]}
    repo.commit({".pre-commit-config.yaml": json.dumps({"repos": [hook]})})
    for text, status in ((JAVA.wrong, 1), (JAVA.before, 0)):
        repo.write({JAVA.path: text})
        repo.git("add", "-A")
        process = subprocess.run([sys.executable, "-m", "pre_commit", "run"], capture_output=True, text=True)
        assert (process.returncode, "wrong-verb" in process.stdout) == (status, bool(status)), process.stdout
