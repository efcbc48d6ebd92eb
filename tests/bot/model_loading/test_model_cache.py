"""The converted model's cache: corruption, signals and concurrency. A small script replaces the converter."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.model_loading import conversion, lazy_generator
from engine.generation.base_model import BASE_FILES
from engine.generation.protocol import ModelUnavailableError
from tests.support.paths import ROOT

WEIGHTS = bytes(range(256)) * 20
CONVERTER = """
import os, sys, pathlib
base, _, output = map(pathlib.Path, sys.argv[1:])
(output / "weights.bin").write_bytes(bytes(range(256)) * 20)
with open(base / "conversions.log", "a") as log:
    log.write("converted\\n")
if number := os.environ.get("SIGNAL_TO_PARENT"):
    os.kill(os.getppid(), int(number))
"""


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    for name in BASE_FILES:
        (tmp_path / name).touch()
    monkeypatch.setenv("DOCVERB_BASE_MODEL", str(tmp_path))
    monkeypatch.setenv("DOCVERB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(conversion, "build_module_command", lambda _: [sys.executable, "-Sc", CONVERTER])
    return tmp_path / "cache"


def count_conversions(cache_directory):
    return len((cache_directory.parent / "conversions.log").read_text().splitlines())


def convert_with_signal(number):
    script = (
        "import sys; from bot.model_loading import conversion as module;"
        f"module.build_module_command = lambda _: [sys.executable, '-Sc', {CONVERTER!r}];"
        "module.get_converted_model_directory()"
    )
    environment = {**os.environ, "SIGNAL_TO_PARENT": str(int(number))}
    return subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=environment).returncode


@pytest.mark.parametrize("name", ["weights.bin", "checksums.json"])
@pytest.mark.parametrize(
    "corrupt",
    [lambda data: data[:-3], lambda data: bytes(len(data)), lambda data: data[:5] + bytes([data[5] ^ 1]) + data[6:]],
    ids=["truncated", "zeroed", "bit-flipped"],
)
def test_a_corrupt_model_is_rebuilt_once(cache_directory, name, corrupt):
    path = conversion.get_converted_model_directory() / name
    path.write_bytes(corrupt(path.read_bytes()))
    for _ in range(2):
        assert (conversion.get_converted_model_directory() / "weights.bin").read_bytes() == WEIGHTS
        assert count_conversions(cache_directory) == 2


def test_a_deleted_file_is_rebuilt(cache_directory):
    (conversion.get_converted_model_directory() / "weights.bin").unlink()
    assert (conversion.get_converted_model_directory() / "weights.bin").read_bytes() == WEIGHTS


def test_concurrent_callers_convert_once(cache_directory):
    with ThreadPoolExecutor(4) as pool:
        (directory,) = set(pool.map(lambda _: conversion.get_converted_model_directory(), range(4)))
    assert (directory / "weights.bin").read_bytes() == WEIGHTS
    assert count_conversions(cache_directory) == 1


def test_sigterm_during_conversion_leaves_no_data(cache_directory):
    assert convert_with_signal(signal.SIGTERM) == -signal.SIGTERM
    assert {path.name for path in cache_directory.rglob("*")} <= {"models", "models.lock"}


def test_the_next_run_removes_what_sigkill_left(cache_directory):
    assert convert_with_signal(signal.SIGKILL) == -signal.SIGKILL
    assert len(list(cache_directory.rglob("weights.bin"))) == 1
    directory = conversion.get_converted_model_directory()
    assert list(cache_directory.rglob("weights.bin")) == [directory / "weights.bin"]


def test_a_load_failure_is_reported_as_unavailable(cache_directory):
    # The stub converter writes no model.onnx.
    with pytest.raises(ModelUnavailableError, match="cannot load"):
        lazy_generator.LazyGenerator("cpu").generate(["Returns"])


def test_an_inference_failure_is_reported_without_the_prompt(monkeypatch):
    class FailingGenerator:
        def generate(self, prompts):
            yield None
            raise RuntimeError(prompts[1])

    monkeypatch.setattr(lazy_generator, "load_generator", lambda *_: FailingGenerator())
    with pytest.raises(ModelUnavailableError, match=r"^inference failed with RuntimeError$"):
        list(lazy_generator.LazyGenerator("cpu").generate(["first", "second"]))
