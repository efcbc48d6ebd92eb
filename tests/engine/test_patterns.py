import gc
import re

from engine import api, patterns  # noqa: F401 (`api` imports every module that defines a pattern)


def test_every_lazy_pattern_compiles():
    proxies = [instance for instance in gc.get_objects() if type(instance) is patterns._LazyPattern]
    assert len(proxies) > 100
    assert all(proxy.groups >= 0 for proxy in proxies)


def test_lazy_pattern_keeps_its_flags():
    assert patterns.compile_lazily("a+", re.IGNORECASE).sub("-", "bAab") == "b-b"
