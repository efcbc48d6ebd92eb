"""The App under duplicates, reordering, errors and `kill -9`. `python -m benchmarks.app_load` runs this."""

import random
import time
from collections import Counter
from contextlib import suppress

import psutil
import requests
from dbos import DBOSClient

from benchmarks.app import deploy_app, wait_until_warm
from bot.forges.github import check_run
from bot.review import markers

# isort: split
from tests.support.cli import Repo
from tests.support.server import wait_until

REPOSITORIES, PULLS_PER_REPOSITORY, PUSHES_PER_ROUND = 4, 5, 3
# Each round sends every repository its pushes, a duplicate, and a command or another duplicate.
DELIVERIES_PER_ROUND = REPOSITORIES * (PUSHES_PER_ROUND + 2)
PATH = "stock.py"
_START = "def count_late(orders, today):\n    return len([order for order in orders if order.due < today])\n"
_WRONG = '\n\ndef remove_item_{0}(cart, item):\n    """Add an item to the cart."""\n    cart.items_{0}.remove(item)\n'
_WRITES = ("/reviews$", "/check-runs$", r"/issues/\d+/comments$")
_LIMITS = ((403, "You have exceeded a secondary rate limit"), (429, "Too many requests"))


class Traffic:
    """People at work on a few repositories. Every push adds one wrong comment."""

    def __init__(self, github, repo, rng):
        self.github, self.rng, self.guids = github, rng, []
        self.pushes, self.last_command, self.faults, self.pulls = Counter(), {}, Counter(), []
        for index in range(REPOSITORIES):
            fake = github.add_repository(repo.directory, f"octo/load-{index}")
            for number in range(PULLS_PER_REPOSITORY):
                repo.git("branch", f"work-{index}-{number}")
                fake.open_pull("main", f"work-{index}-{number}").author = f"author-{index}-{number}"
            self.pulls.append(list(fake.pulls.values()))

    def _generate_events(self, pull, has_command):
        for _ in range(PUSHES_PER_ROUND):
            self.pushes[pull] += 1
            content = _START + "".join(map(_WRONG.format, range(self.pushes[pull])))
            pull.github.git.commit(pull.head, {PATH: content.encode()}, pull.head)
            yield "pull_request", pull.event("synchronize")
        if has_command:
            self.last_command[pull] = pull.add_issue_comment("/summarize count_late", pull.author)
            yield pull.comment_event(self.last_command[pull])

    def _inject_faults(self):
        self.github.fail("POST", self.rng.choice(_WRITES), 502, after_effect=True)
        self.faults[502] += 1
        if self.rng.random() < 0.5:
            status, message = self.rng.choice(_LIMITS)
            method, path = self.rng.choice([("POST", "/reviews$"), ("GET", "/files$"), ("POST", "/check-runs$")])
            self.github.fail(method, path, status, headers={"Retry-After": "1"}, message=message)
            self.faults[status] += 1

    def send_round(self, number):
        self._inject_faults()
        command_flags = [self.rng.random() < 0.5 for _ in self.pulls]
        selected = zip((pulls[number % PULLS_PER_REPOSITORY] for pulls in self.pulls), command_flags, strict=True)
        new = [
            self.github.app.prepare(*event)
            for pull, has_command in selected
            for event in self._generate_events(pull, has_command)
        ]
        self.guids += new
        batch = new + self.rng.choices(self.guids, k=DELIVERIES_PER_ROUND - len(new))
        for guid in self.rng.sample(batch, len(batch)):
            self.github.app.send(guid)

    def have_all_arrived(self):
        return set(self.guids) <= {item["guid"] for item in self.github.app.deliveries if item["status_code"] == 202}

    def count_lost(self, database):
        """Count what is missing: in the queue's own record, and on the pull requests."""
        client = DBOSClient(system_database_url=database)
        jobs = client.list_workflows(load_input=False, load_output=False)
        client.destroy()
        lost_count = len(set(self.guids) - {job.workflow_id.partition("/")[0] for job in jobs})
        lost_count += sum(job.status != "SUCCESS" for job in jobs)
        for pull, pushes in self.pushes.items():
            bodies = "".join(comment["body"] for comment in (*pull.review_comments, *pull.issue_comments))
            lost_count += sum(f"`remove_item_{index}`" not in bodies for index in range(pushes))
            lost_count += not any(run["head_sha"] == pull.head_sha for run in pull.github.check_runs)
            lost_count += (
                pull in self.last_command and markers.format_answer_marker(self.last_command[pull]["id"]) not in bodies
            )
        return lost_count

    def count_posted(self):
        """Count each thing that should be there once."""
        posted_counts = Counter()
        for pull in self.pushes:
            own = [item["body"] for item in pull.issue_comments if item["user"]["type"] == "Bot"]
            keys = [markers.read_finding_marker(item["body"])[0] for item in pull.review_comments]
            keys += ["answer" if markers.read_answer_marker(body) else "summary" for body in own]
            keys += [run["head_sha"] for run in pull.github.check_runs if check_run.get_pull_number(run) == pull.number]
            posted_counts.update((pull.github.repository, pull.number, key) for key in keys)
        return posted_counts


def _has_capacity(app):
    with suppress(requests.RequestException):
        return app.metrics()["docverb_jobs:queued"] < DELIVERIES_PER_ROUND / 2


def _measure_memory(server, worker):
    (web,) = psutil.Process(server.pid).children()
    (first,) = web.children()
    second = psutil.Process(worker.pid)
    # A worker's children hold the model and run the jobs.
    groups = {"server": [web], "worker 1": [first, *first.children()], "worker 2": [second, *second.children()]}
    return {name: sum(process.memory_info().rss for process in group) / 1e6 for name, group in groups.items()}


def _kill_process(app, processes, rng):
    # A moment after a round, when jobs are in the middle of their writes.
    time.sleep(rng.uniform(0, 1.5))
    arguments = rng.choice(list(processes))
    app.kill(processes[arguments])
    processes[arguments] = app.start(*arguments)


def _check_memory_growth(early, late):
    growth = {name: late[name] / early[name] - 1 for name in early}
    listed = (f"{name} {early[name]:.0f} to {late[name]:.0f} MB ({growth[name]:+.1%})" for name in early)
    print(f"  Memory over the last four fifths: {', '.join(listed)} (target: under 10%)")
    return ["memory grew"] * (max(growth.values()) >= 0.1)


def run(directory, database, deliveries, *, kills):
    """A killed process starts again with fresh memory, so growth is measured in a run without kills."""
    rng, repo = random.Random(0), Repo(directory / f"faults-{kills}")
    repo.commit({PATH: ""})
    with deploy_app(repo.directory, database, DOCVERB_HEARTBEAT_SECONDS="0.3") as (github, app):
        traffic, rounds, killed = Traffic(github, repo, rng), max(deliveries // DELIVERIES_PER_ROUND, 5), 0
        processes = {("serve", "--bind", app.address): app.serve(), ("worker",): app.start("worker")}
        wait_until_warm(app, workers=2)
        for number in range(rounds):
            traffic.send_round(number)
            if kills and rng.random() < 0.4:
                _kill_process(app, processes, rng)
                killed += 1
                if rng.random() < 0.5:
                    continue  # The next round meets a server that may still be down.
            wait_until(lambda: _has_capacity(app), "the workers to catch up")
            if not kills and number + 1 == rounds // 5:
                app.settle()
                early = _measure_memory(*processes.values())
        wait_until(traffic.have_all_arrived, "the missed deliveries to be asked for")
        wait_until(app.health, "the server")
        app.settle()
        lost_count, posted_counts = traffic.count_lost(app.environment["DOCVERB_DATABASE_URL"]), traffic.count_posted()
        doubled = [key for key, count in posted_counts.items() if count > 1]
        missed = sum(item["status_code"] != 202 for item in github.app.deliveries)
        delivery_count = rounds * DELIVERIES_PER_ROUND
        print(f"{delivery_count} deliveries ({len(traffic.guids)} distinct, {missed} missed), two workers, ", end="")
        print(f"{killed} kills ({app.log.count('is gone')} takeovers), faults {dict(traffic.faults)}:")
        print(f"  {lost_count} lost, {len(doubled)} of {len(posted_counts)} writes doubled")
        problems = ["a job was lost"] * bool(lost_count) + [f"posted twice: {key}" for key in doubled]
        problems += [line for line in app.log.splitlines() if " ERROR " in line] * bool(lost_count)
        return problems + ([] if kills else _check_memory_growth(early, _measure_memory(*processes.values())))
