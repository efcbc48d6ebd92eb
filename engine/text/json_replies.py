"""Find the JSON object in a model's reply, which may wrap it in a code fence, reasoning or other text."""

import json
import re
from typing import Any

from engine.patterns import compile_lazily

_MAX_REPLY_LENGTH = 500_000
_OBJECT_START = compile_lazily(r'\{\s*"')
_REASONING_START = compile_lazily(r"\s*<think(?:ing)?>")
_REASONING_END = compile_lazily(r"</think(?:ing)?>")


def extract_json_object(text: str, first_key: str) -> dict[str, Any] | None:
    """Return the last object that starts with `first_key`, since a model may revise its answer; or else the first."""
    if len(text) > _MAX_REPLY_LENGTH:
        return None
    if _REASONING_START.match(text):
        # Reasoning that does not end was truncated.
        text = "".join(_REASONING_END.split(text, maxsplit=1)[1:])
    matches = list(re.finditer(rf'\{{\s*"{first_key}"', text))
    match = matches[-1] if matches else _OBJECT_START.search(text)
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, match.start())[0] if match else None
    except (ValueError, RecursionError):
        return None
