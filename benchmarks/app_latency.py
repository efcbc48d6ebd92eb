"""The App's two latencies. `python -m benchmarks.app_load` runs this."""

import ast
import calendar
import inspect
import shutil
import statistics
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.app import start_warm_app, time_review

# isort: split
from tests.support.cli import Repo

DRAFTS, REVIEWS, DELIVERIES_PER_SECOND = 10, 5, 50


def _build_undocumented_code():
    """Return real functions without their docstrings."""
    functions = [node for node in ast.parse(inspect.getsource(statistics)).body if isinstance(node, ast.FunctionDef)]
    public = [node for node in functions if not node.name.startswith("_") and ast.get_docstring(node)][:DRAFTS]
    for node in public:
        del node.body[0]
    return "\n\n\n".join(map(ast.unparse, public)) + "\n"


def _measure_response_times(github, events, count):
    """Time each delivery from when it was due, so that a slow answer cannot hide by delaying the next."""
    guids = [github.app.prepare("pull_request", events[index % len(events)]) for index in range(count)]
    start = time.perf_counter() + 0.1

    def send(index):
        due = start + index / DELIVERIES_PER_SECOND
        time.sleep(max(due - time.perf_counter(), 0))
        assert github.app.send(guids[index]) == 202
        return time.perf_counter() - due

    with ThreadPoolExecutor(DELIVERIES_PER_SECOND) as senders:
        return list(senders.map(send, range(count)))


def run(directory, database, deliveries):
    repo = Repo(directory / "latency")
    repo.commit({f"lib/{module.__name__}.py": inspect.getsource(module) for module in (calendar, shutil, textwrap)})
    repo.commit({"lib/averages.py": _build_undocumented_code()}, branch="feature")
    with start_warm_app(repo.directory, database) as (github, app):
        first, *later = (time_review(app, github.open_pull()) for _ in range(1 + REVIEWS))
        offered = len(github.pulls[1].review_comments)
        print(
            f"Webhook to review, {DRAFTS} drafts ({offered} offered): median {statistics.median(later):.2f} s", end=""
        )
        print(f", longest {max(later):.2f} s of {REVIEWS}; a repository's first {first:.2f} s (target: under 5 s)")
        # Every delivery is a review with drafts, so the worker never rests.
        times = _measure_response_times(github, [github.open_pull().event() for _ in range(20)], deliveries)
        assert not app.is_idle()
        median, p99 = (1000 * statistics.quantiles(times, n=100)[index] for index in (49, 98))
        print(f"Webhook answer, {deliveries} at {DELIVERIES_PER_SECOND} a second while drafting: ", end="")
        print(f"median {median:.0f} ms, p99 {p99:.0f} ms (target: p99 under 250 ms)")
    return []
