"""Call functions in reusable child processes, so that a crash or a hang ends one call and not the worker."""

import faulthandler
import math
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, TypeVar

from bot.model_loading.processes import build_module_command

Result = TypeVar("Result")
Callbacks = Mapping[str, Callable[..., Any]]

# SIGALRM terminates a child this long after its timeout, in case its parent cannot kill it.
_ALARM_DELAY_SECONDS = 60
_MAX_OOM_SCORE = "1000"


class ProcessError(Exception):
    """A child process timed out or died. The message is a predicate, such as "was killed by SIGSEGV"."""


def _describe_exit(status: int) -> str:
    if status == -signal.SIGKILL:
        return "was killed by SIGKILL, which usually means that it ran out of memory"
    names = {-number: number.name for number in signal.Signals}
    return f"crashed with {names[status]}" if status in names else f"exited with status {status}"


class _ChildProcess:
    def __init__(self) -> None:
        self._connection, child_connection = Pipe()
        with child_connection:
            self._process = subprocess.Popen(
                [*build_module_command(__name__), str(child_connection.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[child_connection.fileno()],
                # One signal to the group also stops the git processes that the child starts.
                process_group=0,
            )
        # Callbacks run on this thread, so a blocked callback does not delay the timeout.
        self._executor = ThreadPoolExecutor(max_workers=1)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def _exchange_messages(self, request: object, callbacks: Callbacks) -> Any:
        self._connection.send(request)
        while True:
            name, payload = self._connection.recv()
            if name is None:
                return payload
            try:
                reply = callbacks[name](*payload)
            except Exception as error:
                reply = error
            self._connection.send(reply)

    def call(self, function: Callable[..., Any], arguments: Sequence[Any], callbacks: Callbacks, timeout: float) -> Any:
        request = function, arguments, list(callbacks), timeout
        future = self._executor.submit(self._exchange_messages, request, callbacks)
        if not wait([future], timeout).done:
            raise ProcessError(f"was stopped at its timeout of {timeout:g} seconds")
        try:
            return future.result()
        except (EOFError, OSError):
            # The interpreter closes the connection slightly before it exits.
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(5)
            raise ProcessError(_describe_exit(self.kill())) from None

    def kill(self) -> int:
        """Kill the child and its descendants, and return its exit status."""
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
        self._executor.shutdown(wait=False)
        return self._process.returncode


class ProcessPool:
    """Runs each concurrent call in a separate process. Idle processes are reused, with their imports and caches."""

    def __init__(self) -> None:
        self._idle_children: list[_ChildProcess] = []
        self._lock = threading.Lock()

    def _acquire_child(self) -> _ChildProcess:
        with self._lock:
            while self._idle_children:
                if (child := self._idle_children.pop()).is_alive():
                    return child
                child.kill()
        return _ChildProcess()

    def call(
        self, function: Callable[..., Result], arguments: Sequence[Any], callbacks: Callbacks, timeout: float
    ) -> Result:
        """Return `function(*arguments, **callbacks)`, computed in a child. The callbacks run in this process.

        Raises ProcessError if `timeout` seconds pass or the child dies, as it does when `function` raises.
        """
        child = self._acquire_child()
        try:
            result: Result = child.call(function, arguments, callbacks, timeout)
        except BaseException:
            child.kill()
            raise
        with self._lock:
            self._idle_children.append(child)
        return result

    def close(self) -> None:
        """Kill the idle children. Busy ones exit when this process does."""
        with self._lock:
            while self._idle_children:
                self._idle_children.pop().kill()


def _call_parent(connection: Connection, name: str, *arguments: object) -> Any:
    connection.send((name, arguments))
    if isinstance(reply := connection.recv(), Exception):
        raise reply
    return reply


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGKILL)


def serve_calls(descriptor: int) -> None:
    """Run in the child: execute each call that arrives on the file `descriptor`."""
    faulthandler.enable()
    # A descendant that held the socket open would hide this process's death from the parent.
    os.set_inheritable(descriptor, False)
    # A service manager sends SIGTERM to every process, and the worker decides how long running jobs get.
    signal.signal(signal.SIGTERM, lambda *_: None)
    # When memory runs out, the kernel then kills the largest child and not the worker.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text(_MAX_OOM_SCORE)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError), Connection(descriptor) as connection:
        while True:
            function, arguments, names, timeout = connection.recv()
            signal.alarm(math.ceil(timeout) + _ALARM_DELAY_SECONDS)
            result = function(*arguments, **{name: partial(_call_parent, connection, name) for name in names})
            signal.alarm(0)
            connection.send((None, result))


if __name__ == "__main__":
    serve_calls(int(sys.argv[1]))
