import sys

import pytest


@pytest.fixture(scope="module", autouse=True)
def _use_one_torch_thread():
    """Test tensors are too small to parallelize, and OpenMP threads busy-wait while other workers use the cores."""
    torch = sys.modules.get("torch")
    if torch is None:
        yield
        return
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(thread_count)
