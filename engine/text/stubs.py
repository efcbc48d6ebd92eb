"""Recognize a function whose body implements nothing, so that it cannot contradict its comment."""

import re

from engine.patterns import compile_lazily
from engine.types.symbol import Function

_MAX_STUB_LENGTH = 500
_PLACEHOLDER = compile_lazily(
    r"(?:pass|\.\.\.|return NotImplemented|assert False\b.*|(?:todo|unimplemented|unreachable)!.*"
    r"|(?:raise|throw|panic)\b[^;\n]*(?i:not.?implemented|unimplemented|unsupported|not.?supported|abstract"
    r"|subclass|overrid|must.{0,20}implement)[^;]*)?;?",
    re.DOTALL,
)
_DECLARATION_ONLY = compile_lazily(r"@(?:\w+\.)*(?:abstract\w+|overload)\b")


def is_stub(function: Function) -> bool:
    """Return whether `function` is abstract, an overload signature, empty, or a "not implemented" placeholder."""
    body = function.body.removeprefix("=>").strip().removeprefix("{").removesuffix("}").strip()
    if _DECLARATION_ONLY.search(function.annotations):
        return True
    return len(body) < _MAX_STUB_LENGTH and bool(_PLACEHOLDER.fullmatch(body))
