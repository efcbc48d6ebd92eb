"""The README's workflow, as act runs it with the real action.yml."""

import os
import re
import shutil

from bot.model_loading.lazy_generator import get_base_model_directory
from tests.support import act as act_support
from tests.support.packaging import ROOT, download_wheels, publish_working_tree

OFFLINE = ("PIP_FIND_LINKS", "DOCVERB_BASE_MODEL")


def prepare_offline_environment():
    """Fetch what a runner would, and return the variables that lead to it inside the namespace."""
    return dict(zip(OFFLINE, (str(download_wheels()), str(get_base_model_directory())), strict=True))


def create_workflow_runner(directory, variables=None):
    """Return a function that runs the workflow for an event. Its runs share one cache, and get `variables`."""
    pins = dict(re.findall(r"uses: actions/([\w-]+)\S*@(\w+)", (ROOT / "action.yml").read_text()))
    actions = act_support.write_stub_actions(directory / "stubs", pins["cache"], pins["setup-python"])
    actions["OWNER/docverb@main"] = publish_working_tree(directory / "published").directory
    workflow = directory / "workflow.yml"
    workflow.write_text(re.search(r"```yaml\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1])
    environment = {name: os.environ[name] for name in OFFLINE} | {"PIP_NO_INDEX": "1"} | (variables or {})

    def run(repo, github, name, event):
        # Each job gets a new machine.
        shutil.rmtree(directory / "home", ignore_errors=True)
        process = act_support.run_act(
            repo.directory, workflow, name, event, github, github.token, actions, environment, directory / "home"
        )
        assert process.returncode == 0, process.stdout
        return process.stdout

    return run
