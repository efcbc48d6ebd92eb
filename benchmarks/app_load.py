"""Put the App under load and faults, on loopback. Exits with 1 if a job is lost or doubled, or memory grows."""

import argparse
import signal
import sys
import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from benchmarks import app_faults, app_latency
from bot.cli.arguments import parse_positive_integer

# isort: split
from tests.support import server as app_support

PARTS = {
    "latency": app_latency.run,
    "kills": partial(app_faults.run, kills=True),
    "memory": partial(app_faults.run, kills=False),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deliveries", type=parse_positive_integer, default=500)
    parser.add_argument("--database", choices=("sqlite", "postgresql"), default="sqlite")
    parser.add_argument("--only", choices=PARTS, action="append", help="repeatable; default: all")
    arguments = parser.parse_args()
    if arguments.database == "postgresql" and not app_support.find_postgres_directory():
        parser.error(app_support.NO_POSTGRES)
    # So that `timeout` leaves no server behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    problems = []
    with tempfile.TemporaryDirectory(prefix="docverb-load-") as directory:
        for part in dict.fromkeys(arguments.only or PARTS):
            with app_support.start_postgres() if arguments.database == "postgresql" else nullcontext() as database:
                problems += PARTS[part](Path(directory), database, arguments.deliveries)
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
