"""The Action's setup script and lock files."""

import py_compile
import re
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from bot import action_setup
from bot.model_loading.lazy_generator import get_converted_model_directory
from bot.models import reply_cache
from engine.parsing import languages
from engine.parsing.files import is_reviewed_path
from tests.support.paths import ROOT

STEPS = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]


@pytest.fixture
def package_file(tmp_path, monkeypatch):
    """Install an environment whose only content is the returned file; the workflow test runs the real pip."""
    path = tmp_path / "tools/docverb/venv/lib/python3/site-packages/package.py"

    def create_environment(*_, **__):
        path.parent.mkdir(parents=True)
        path.write_text("VALUE = 1\n")

    monkeypatch.setattr(action_setup.venv, "create", create_environment)
    monkeypatch.setattr(action_setup.subprocess, "run", lambda *_, **__: None)
    monkeypatch.setenv("RUNNER_TOOL_CACHE", str(tmp_path / "tools"))
    monkeypatch.setenv("RUNNER_TEMP", str(tmp_path / "temp"))
    monkeypatch.setenv("NEEDS_TORCH", "false")
    assert action_setup.install_packages()["built"] == "true"
    return path


@pytest.mark.parametrize("corrupt", [Path.unlink, lambda path: path.write_text("VALUE = 0\n")])
def test_a_corrupt_environment_is_rebuilt(package_file, corrupt):
    assert action_setup.install_packages()["built"] == "false"
    corrupt(package_file)
    assert action_setup.install_packages()["built"] == "true"
    assert package_file.read_text() == "VALUE = 1\n"


def test_bytecode_is_kept_unless_it_is_corrupt(package_file, monkeypatch):
    bytecode = Path(py_compile.compile(package_file))
    monkeypatch.setenv("BUILT", "true")
    action_setup.prepare_caches()
    assert (action_setup.install_packages()["built"], bytecode.exists()) == ("false", True)
    bytecode.write_bytes(bytecode.read_bytes()[:20])
    assert (action_setup.install_packages()["built"], bytecode.exists()) == ("false", False)


def test_the_model_key_names_the_cached_directory(monkeypatch):
    monkeypatch.setenv("NEEDS_TORCH", "false")
    assert action_setup.compute_keys()["model"] == f"docverb-model-{get_converted_model_directory().name}"


def test_every_python_step_sets_the_library_path():
    steps = [step for step in STEPS if "run" in step]
    assert steps
    for step in steps:
        assert "LD_LIBRARY_PATH" in step["env"] or "export LD_LIBRARY_PATH=" in step["run"], step["id"]


@pytest.mark.parametrize(("platform", "expected"), [("linux", True), ("win32", False), ("darwin", False)])
def test_cuda_packages_are_installed_only_on_linux(platform, expected):
    environment = {"sys_platform": platform, "platform_machine": "x86_64", "python_full_version": "3.11.0"}
    requirements = map(Requirement, (ROOT / "requirements/gpu.txt").read_text().splitlines())
    markers = [
        requirement.marker for requirement in requirements if requirement.name.startswith(("cuda", "nvidia", "triton"))
    ]
    assert {marker is None or marker.evaluate(environment) for marker in markers} == {expected}


def test_an_empty_input_leaves_the_job_s_variable():
    (step,) = (step for step in STEPS if step.get("id") == "review")
    inputs = {name: value for name, value in step["env"].items() if name.startswith("DOCVERB") and "inputs." in value}
    assert len(inputs) == 5
    assert [name for name, value in inputs.items() if not value.endswith(f"|| env.{name} }}}}")] == []


@pytest.mark.parametrize(
    ("event_name", "expected"),
    [("pull_request", "true"), ("issue_comment", "false"), ("workflow_run", "false"), ("pull_request_target", "false")],
)
def test_no_cache_is_saved_on_an_event_with_read_only_access(monkeypatch, event_name, expected):
    monkeypatch.setenv("NEEDS_TORCH", "false")
    monkeypatch.setenv("GITHUB_EVENT_NAME", event_name)
    assert action_setup.compute_keys()["can-save"] == expected
    for step in STEPS:
        if "cache/save" in step.get("uses", ""):
            assert re.search(r"can-save == 'true'|event_name == '(push|pull_request)'", step["if"])


def test_replies_are_saved_only_if_there_are_any(package_file, tmp_path, monkeypatch):
    monkeypatch.setenv("BUILT", "false")
    monkeypatch.setenv("DOCVERB_CACHE", str(tmp_path / "temp" / "docverb"))
    assert action_setup.prepare_caches()["has-replies"] == "false"
    directory = action_setup.cache.get_repository_cache_directory("repository")
    directory.mkdir(parents=True)
    (directory / reply_cache.FILE_NAME).touch()
    assert action_setup.prepare_caches()["has-replies"] == "true"


def test_the_pre_commit_hook_selects_exactly_the_reviewed_suffixes():
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    suffixes = [*languages._BY_SUFFIX, ".md", ".MD", ".markdown", ".mdx", ".rst", ".json", ".png"]
    for path in (f"src/a{suffix}" for suffix in suffixes):
        assert bool(re.search(hook["files"], path)) == is_reviewed_path(path), path
