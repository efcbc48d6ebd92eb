"""The Action's setup script and lock files."""

import py_compile
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from bot import action_setup
from bot.model_loading.lazy_generator import get_converted_model_directory
from tests.support.paths import ROOT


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
    steps = [step for step in yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"] if "run" in step]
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
