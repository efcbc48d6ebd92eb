"""Query and configure the resources of this process."""

import gc
import os

# Parsing allocates many objects and few cycles, so the default of 700 makes the collector run in vain.
_ALLOCATIONS_PER_COLLECTION = 100_000


def reduce_garbage_collection() -> None:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)


def get_cpu_count() -> int:
    """Return the number of CPUs in this process's affinity mask, or in the machine where there is no such mask."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
