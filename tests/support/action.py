"""Run the Action's entry point on an event, as the runner would."""

import json
import time
from types import SimpleNamespace

from tests.support.cli import run_docverb
from tests.support.samples import JAVA


def create_action_runner(directory, monkeypatch):
    def run_action(event, name="pull_request"):
        (directory / "event.json").write_text(json.dumps(event))
        monkeypatch.setenv("GITHUB_EVENT_NAME", name)
        monkeypatch.setenv("RUNNER_TEMP", str(directory))
        for variable, file in (("EVENT_PATH", "event.json"), ("STEP_SUMMARY", "summary.md"), ("OUTPUT", "output")):
            monkeypatch.setenv(f"GITHUB_{variable}", str(directory / file))
        return run_docverb("action")

    return run_action


def build_wrong_verb_files(count):
    """Return `count` Java files by path, each with one `wrong-verb` finding."""
    return {f"src/Bus{index}.java": JAVA.wrong.replace("class Bus", f"class Bus{index}") for index in range(count)}


def replace_sleep(monkeypatch, callback):
    """Make the forge retries call `callback(seconds)` instead of sleeping."""
    monkeypatch.setattr("bot.forges.retry.time", SimpleNamespace(sleep=callback, time=time.time))
