"""Runs workflows with act, in host mode, against the fake GitHub.

act probes a public address at every start and no flag stops it. So it runs only in a network namespace that
has nothing but loopback, and the fake must be in there with it. A test therefore begins:

    if not in_loopback_namespace():
        return rerun_in_namespace(request.node.nodeid)
"""

import fcntl
import functools
import json
import os
import shlex
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.paths import ROOT

BASE_PYTHON = sys._base_executable  # outside any virtual environment, like the one setup-python installs


def find_act():
    return shutil.which("act") or shutil.which("act", path=ROOT / ".cache" / "act" / "bin")


def is_in_loopback_namespace():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def rerun_in_namespace(nodeid, env=None):
    """Run one test in a new namespace, with `env` added to the environment; fail or skip as it does."""
    import pytest

    from tests.support.fake_github import rest

    unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    inside = [*unshare, "env", f"PYTHONPATH={ROOT}", sys.executable, "-m", __name__]
    run = functools.partial(subprocess.run, cwd=ROOT, capture_output=True, text=True, check=False)
    if not shutil.which("unshare") or run([*inside, "true"]).returncode:
        pytest.skip("cannot make a loopback-only network namespace")
    rest.load_operations()  # downloads the OpenAPI description while there still is a network
    command = [*inside, sys.executable, "-m", "pytest", "-rs", "--color=no", "-p", "no:cacheprovider", nodeid]
    process = run(command, env={**os.environ, **(env or {})}, timeout=900)
    if process.returncode:
        pytest.fail(process.stdout + process.stderr, pytrace=False)
    if "\nSKIPPED " in process.stdout:
        pytest.skip(process.stdout.partition("\nSKIPPED ")[2].splitlines()[0])


def run_act(workspace, workflow, event_name, event, github, token, local_repositories, env, home):
    """Run a workflow file on a copy of `workspace` and return the CompletedProcess, stderr in stdout.

    `local_repositories` maps "owner/name@ref" to a directory, `env` is added to every step's environment,
    and `home` is a scratch directory for HOME and act's own files.
    """
    if not is_in_loopback_namespace():
        raise RuntimeError("act may run only in a network namespace that has nothing but loopback")
    if not (act := find_act()):
        raise RuntimeError("act is neither on PATH nor in .cache/act/bin")
    home = Path(home).resolve()
    home.mkdir(parents=True, exist_ok=True)
    event_file = home / "event.json"
    event_file.write_text(json.dumps(event))

    command = [act, event_name, "-W", str(workflow), "-e", str(event_file), "-s", f"GITHUB_TOKEN={token}"]
    command += ["-P", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--no-cache-server"]
    command += ["--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"]
    command += ["--action-offline-mode", "--github-instance", urlsplit(github.url).netloc]
    for action, directory in (local_repositories or {}).items():
        command += ["--local-repository", f"{action}={directory}"]
    step_env = {
        "GITHUB_API_URL": github.url,
        "GITHUB_SERVER_URL": github.url,
        "GITHUB_GRAPHQL_URL": f"{github.url}/graphql",
        "GITHUB_REPOSITORY": github.repository,
        **(env or {}),
    }
    for name, value in step_env.items():
        command += ["--env", f"{name}={value}"]
    # Steps inherit act's environment in host mode, so it gets next to nothing.
    act_env = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(home),
        "ACT_DISABLE_VERSION_CHECK": "1",
        "DOCKER_HOST": f"unix://{home}/none.sock",
    }
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, cwd=workspace, env=act_env, text=True, timeout=600, check=False, **streams)


CACHE_SCRIPT = """\
import glob, os, subprocess, sys
from pathlib import Path
from urllib.parse import quote, unquote

store = Path(__file__).parent / "cache-store"
key = os.environ["INPUT_KEY"]
exact = store / quote(key, safe="")
# Unlike a hosted runner, act gives each run another temporary directory.
temp = os.environ["RUNNER_TEMP"]


def lines(name):
    return [line.strip() for line in os.environ.get(name, "").splitlines() if line.strip()]


if sys.argv[1] == "save":
    paths = [os.path.expanduser(path) for path in lines("INPUT_PATH")]
    paths = [path for pattern in paths for path in glob.glob(pattern)]
    if paths and not exact.exists():  # an entry is never overwritten
        subprocess.run(["tar", "-cPf", exact, f"--transform=s|^{temp}|/RUNNER_TEMP|", "--", *paths], check=True)
        print("Cache saved with key:", key)
else:
    newest_first = sorted(store.iterdir(), key=os.path.getmtime, reverse=True)
    found = [exact] if exact.exists() else []
    for prefix in [key, *lines("INPUT_RESTORE_KEYS"), *lines("INPUT_RESTORE-KEYS")]:
        found += [entry for entry in newest_first if unquote(entry.name).startswith(prefix)]
    with open(os.environ["GITHUB_OUTPUT"], "a") as output:
        print(f"cache-primary-key={key}", file=output)
        if found:  # after a miss cache-hit is empty, not "false"
            subprocess.run(["tar", "-xPf", found[0], f"--transform=s|^/RUNNER_TEMP|{temp}|"], check=True)
            print(f"cache-hit={str(found[0] == exact).lower()}", file=output)
            print(f"cache-matched-key={unquote(found[0].name)}", file=output)
            print("Cache restored from key:", unquote(found[0].name))
        else:
            print("Cache not found for key:", key)
"""


def write_stub_actions(directory, cache_ref="v4", setup_python_ref="v5"):
    """Write stand-ins for actions/cache and actions/setup-python; return run_act's `local_repositories`.

    Cache entries are tar files in `directory/cache-store`, shared by all runs whatever their branch.
    Plain `actions/cache` needs Node, as only a Node action can save in a post step; the others do not.
    """
    directory = Path(directory).resolve()
    (directory / "cache-store").mkdir(parents=True, exist_ok=True)
    script = directory / "cache.py"
    script.write_text(CACHE_SCRIPT)
    inputs = {"path": {"required": True}, "key": {"required": True}, "restore-keys": {"default": ""}}
    env = {f"INPUT_{name.upper().replace('-', '_')}": "${{ inputs." + name + " }}" for name in inputs}
    outputs = ["cache-hit", "cache-primary-key", "cache-matched-key"]

    cache = directory / "cache"
    runs = {"using": "node20", "main": "restore.js", "post": "save.js", "post-if": "success()"}
    write_action(cache, inputs, {"cache-hit": {}}, runs)
    for mode in ("restore", "save"):
        command = [BASE_PYTHON, "-I", str(script), mode]
        write_composite(cache / mode, inputs, outputs if mode == "restore" else [], shlex.join(command), env)
        arguments = f"{json.dumps(command[0])}, {json.dumps(command[1:])}, {{stdio: 'inherit'}}"
        (cache / f"{mode}.js").write_text(f"require('child_process').execFileSync({arguments});\n")

    setup_python = directory / "setup-python"
    inputs = {"python-version": {"default": ""}, "update-environment": {"default": "true"}}
    run = (
        'echo "python-path=$PYTHON" >> "$GITHUB_OUTPUT"\n'
        'if [ "$UPDATE" = true ]; then dirname "$PYTHON" >> "$GITHUB_PATH"; fi\n'
    )
    # As on a self-hosted runner, the interpreter starts only with its `lib` directory in LD_LIBRARY_PATH.
    python = directory / "python" / "bin" / "python"
    python.parent.mkdir(parents=True, exist_ok=True)
    python.write_text(
        "#!/bin/sh\n"
        f'case ":$LD_LIBRARY_PATH:" in *:{shlex.quote(str(directory / "python" / "lib"))}:*) ;;\n'
        '*) echo "cannot load libpython" >&2; exit 127 ;; esac\n'
        f'exec {shlex.quote(BASE_PYTHON)} "$@"\n'
    )
    python.chmod(0o755)
    env = {"PYTHON": str(python), "UPDATE": "${{ inputs.update-environment }}"}
    write_composite(setup_python, inputs, ["python-path"], run, env)
    return {f"actions/cache@{cache_ref}": cache, f"actions/setup-python@{setup_python_ref}": setup_python}


def write_composite(directory, inputs, outputs, run, env):
    values = {name: {"value": "${{ steps.stub.outputs." + name + " }}"} for name in outputs}
    step = {"id": "stub", "shell": "bash", "run": run, "env": env}
    write_action(directory, inputs, values, {"using": "composite", "steps": [step]})


def write_action(directory, inputs, outputs, runs):
    directory.mkdir(exist_ok=True)
    action = {"name": directory.name, "description": "Stub", "inputs": inputs, "outputs": outputs, "runs": runs}
    (directory / "action.yml").write_text(json.dumps(action, indent=2))  # JSON is YAML


def bring_loopback_up():
    """`ip link set lo up`, without needing iproute2."""
    get_flags, set_flags, up = 0x8913, 0x8914, 0x1  # SIOCGIFFLAGS, SIOCSIFFLAGS, IFF_UP
    ifreq = struct.Struct("16sH22x")
    with socket.socket() as handle:
        _, flags = ifreq.unpack(fcntl.ioctl(handle, get_flags, ifreq.pack(b"lo", 0)))
        if not flags & up:
            fcntl.ioctl(handle, set_flags, ifreq.pack(b"lo", flags | up))


if __name__ == "__main__":  # the first process in the new namespace; its arguments are the command to run
    if not is_in_loopback_namespace():
        sys.exit("this network namespace has more than loopback")
    bring_loopback_up()
    os.execvp(sys.argv[1], sys.argv[1:])
