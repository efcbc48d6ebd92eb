"""Run the App as real processes on loopback against a fake GitHub, optionally with a real PostgreSQL."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import requests
from prometheus_client.parser import text_string_to_metric_families

from tests.support.paths import ROOT
from tests.support.samples import JAVA

NO_POSTGRES = "PostgreSQL's initdb is not on PATH, in /usr/lib/postgresql or in .cache/tools/bin"


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, description, timeout=90):
    """Poll `condition` and return its first truthy value. Raises TimeoutError after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {description}")
        time.sleep(0.05)
    return value


def find_postgres_directory():
    debian_directories = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb_path = shutil.which(
        "initdb", path=os.pathsep.join(map(str, [os.environ["PATH"], *debian_directories, ROOT / ".cache/tools/bin"]))
    )
    return initdb_path and Path(initdb_path).resolve().parent


@contextmanager
def start_postgres():
    """Yield the URL of a new, empty PostgreSQL."""
    # PostgreSQL refuses to run as root, and another user cannot enter pytest's directories.
    user = "nobody" if os.geteuid() == 0 else None
    bin_directory, port = find_postgres_directory(), find_free_port()
    with tempfile.TemporaryDirectory(prefix="docverb-postgres-") as directory:
        if user:
            shutil.chown(directory, user)
        options = {"user": user, "cwd": directory, "stdout": subprocess.DEVNULL}
        subprocess.run(
            [bin_directory / "initdb", "-D", "data", "-U", "docverb", "-A", "trust", "-N"], check=True, **options
        )
        server_options = ["-h", "127.0.0.1", "-p", str(port), "-k", directory]
        server = subprocess.Popen(
            [bin_directory / "postgres", "-D", "data", *server_options], stderr=subprocess.DEVNULL, **options
        )
        try:
            readiness_command = [
                bin_directory / "pg_isready",
                "-q",
                "-h",
                "127.0.0.1",
                "-p",
                str(port),
                "-U",
                "docverb",
            ]
            wait_until(lambda: subprocess.run(readiness_command, check=False).returncode == 0, "PostgreSQL")
            yield f"postgresql://docverb@127.0.0.1:{port}/postgres"
        finally:
            server.send_signal(signal.SIGQUIT)
            server.wait()


def open_wrong_pull(repo, github):
    """Open a pull request with one finding."""
    repo.commit({JAVA.path: JAVA.before})
    repo.commit({JAVA.path: JAVA.wrong}, branch="feature")
    return github.open_pull()


def build_app_environment(github, directory, database=None):
    key_path = directory / "key.pem"
    key_path.write_text(github.app.pem)
    return {
        "GITHUB_API_URL": github.url,
        "DOCVERB_APP_ID": str(github.app.id),
        "DOCVERB_PRIVATE_KEY_FILE": str(key_path),
        "DOCVERB_WEBHOOK_SECRET": github.app.secret,
        "DOCVERB_DATABASE_URL": database or f"sqlite:///{directory / 'app.sqlite'}",
    }


class Deployment:
    """A context manager that kills the processes that it started on exit."""

    def __init__(self, github, directory, database=None, **environment):
        self.directory, self.address = directory, f"127.0.0.1:{find_free_port()}"
        self.url = f"http://{self.address}"
        github.app.webhook_url = f"{self.url}/webhook"
        self.environment = {**os.environ, **build_app_environment(github, directory, database), **environment}
        self.environment["PYTHONPATH"] = str(ROOT)
        self._processes = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in list(self._processes):
            self.kill(process)

    def start(self, *arguments, **environment):
        with open(self.directory / "app.log", "a") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "bot", *arguments],
                env=self.environment | environment,
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._processes.append(process)
        return process

    def serve(self, *options):
        """Start `docverb serve`, and return its process once it responds."""
        process = self.start("serve", "--bind", self.address, *options)
        wait_until(lambda: self.health() or process.poll() is not None, "the server")
        assert process.poll() is None, self.log
        return process

    def kill(self, process):
        """`kill -9` a process that was started here, with its children."""
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self._processes.remove(process)

    @property
    def log(self):
        return (self.directory / "app.log").read_text()

    def health(self):
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/healthz", timeout=30).status_code

    def metrics(self):
        """Return each sample by its name, with its label's value after a colon."""
        families = text_string_to_metric_families(requests.get(f"{self.url}/metrics", timeout=30).text)
        samples = (sample for family in families for sample in family.samples)
        return {":".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}

    def is_idle(self):
        metrics = self.metrics()
        return not any(metrics[f"docverb_jobs:{state}"] for state in ("queued", "delayed", "running"))

    def settle(self, timeout=90):
        wait_until(self.is_idle, "the queue to empty", timeout)
