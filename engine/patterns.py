"""Regular expressions that compile on first use. Compiling all of the engine's would dominate start-up."""

import re
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        # The instance attribute bypasses this method on later calls.
        value = self.__dict__[name] = getattr(re.compile(self.pattern, self._flags), name)
        return value


def compile_lazily(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Return a proxy for `re.compile(pattern, flags)`. Call its methods; the functions of `re` do not accept it."""
    return cast("re.Pattern[AnyStr]", _LazyPattern(pattern, flags))
