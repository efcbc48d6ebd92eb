"""Run the web application under gunicorn, and supervise one worker process."""

import logging
import subprocess
import threading
from collections.abc import Callable
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication

from bot.model_loading.processes import build_module_command
from bot.server.worker import SHUTDOWN_TIMEOUT_SECONDS

_RESTART_DELAY_SECONDS = 2

logger = logging.getLogger("docverb")


class WorkerSupervisor:
    """Restarts one worker whenever it exits. The worker stops at EOF on stdin, so it cannot outlive a killed server."""

    def __init__(self) -> None:
        self._stop_event, self._start_lock = threading.Event(), threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        threading.Thread(target=self._supervise_worker, daemon=True).start()

    def _supervise_worker(self) -> None:
        command = [*build_module_command("bot"), "worker", "--until-eof"]
        while True:
            with self._start_lock:
                if self._stop_event.is_set():
                    return
                self._process = subprocess.Popen(command, stdin=subprocess.PIPE)
            exit_status = self._process.wait()
            if not self._stop_event.wait(_RESTART_DELAY_SECONDS):
                logger.error("The worker exited with status %d; restarting it.", exit_status)

    def stop(self) -> None:
        with self._start_lock:
            self._stop_event.set()
        if self._process:
            self._process.terminate()
            self._process.wait()


class HttpServer(BaseApplication):  # type: ignore[misc]
    def __init__(self, create_app: Callable[[], Flask], bind: str, *, with_worker: bool) -> None:
        self._create_app = create_app
        self._options: dict[str, Any] = {
            "bind": bind,
            # One process is enough to enqueue jobs, and needs no aggregation of metrics.
            "workers": 1,
            "worker_class": "gthread",
            "threads": 16,
            # With keep-alive, gunicorn would read the body of a rejected request.
            "keepalive": 0,
            "graceful_timeout": SHUTDOWN_TIMEOUT_SECONDS + 5,
            "control_socket_disable": True,
        }
        if with_worker:
            # Supervise from gunicorn's child: its master reaps every process and can fork at any time.
            supervisor = WorkerSupervisor()
            self._options["post_worker_init"] = lambda _worker: supervisor.start()
            self._options["worker_exit"] = lambda _master, _worker: supervisor.stop()
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self._create_app()
