"""Fuzz `check` and `review` with mutated source files, under limits on memory and CPU time. POSIX only.

python -m benchmarks.fuzz --seconds 60     runs consecutive seeds, and prints those that fail
python -m benchmarks.fuzz --show SEED      prints one seed's input
"""

import argparse
import multiprocessing
import resource
import signal
import sys
import time
import traceback

from tests.support.mutation import generate_case, run_case

MAX_MEMORY_BYTES = 1_500_000_000
CASE_CPU_SECONDS = 5


def _run_worker(current_seed, max_repeat_count: int, cpu_seconds: float) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    while time.process_time() < cpu_seconds:
        # SIGPROF's default action terminates the process, even inside native code.
        signal.setitimer(signal.ITIMER_PROF, CASE_CPU_SECONDS)
        try:
            run_case(current_seed.value, max_repeat_count)
        except Exception:
            traceback.print_exc(limit=-3)
            sys.exit(1)
        current_seed.value += 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--seconds", type=float, default=60, help="total CPU time")
    parser.add_argument("--repeat", type=int, default=4000, help="the maximum repeat count of a fragment")
    parser.add_argument("--show", type=int, metavar="SEED")
    arguments = parser.parse_args()
    if arguments.show is not None:
        print(*generate_case(arguments.show, arguments.repeat), sep="\n")
        return 0
    current_seed, failure_count = multiprocessing.Value("q", arguments.seed, lock=False), 0
    context = multiprocessing.get_context("fork")
    while (remaining_seconds := arguments.seconds - sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])) > 0:
        worker = context.Process(target=_run_worker, args=(current_seed, arguments.repeat, remaining_seconds))
        worker.start()
        worker.join()
        if worker.exitcode:
            print(f"seed {current_seed.value}: exit code {worker.exitcode}", flush=True)
            failure_count += 1
            current_seed.value += 1
    print(f"{failure_count} of {current_seed.value - arguments.seed} cases failed")
    return int(failure_count > 0)


if __name__ == "__main__":
    sys.exit(main())
