"""Parse a model's reply. A reply is untrusted, and may wrap its JSON in a code fence, reasoning or other text."""

import json
from dataclasses import dataclass
from typing import Any

from engine.patterns import compile_lazily

_MAX_REPLY_LENGTH = 500_000
_MAX_CLAIM_COUNT = 300
_MAX_FIELD_LENGTH = 1500
_OBJECT_START = compile_lazily(r'\{\s*"')
_CLAIMS_START = compile_lazily(r'\{\s*"claims"')
_REASONING_START = compile_lazily(r"\s*<think(?:ing)?>")
_REASONING_END = compile_lazily(r"</think(?:ing)?>")


@dataclass(frozen=True, slots=True)
class Claim:
    passage_number: int
    quote: str
    evidence: str
    # Empty if the model has no correction.
    replacement: str
    is_caused_by_change: bool
    is_confident: bool


def _parse_claim(value: Any) -> Claim | None:
    match value:
        case {
            "passage": int() | str() as number,
            "quote": str(quote),
            "evidence": str(evidence),
            "confidence": str(confidence),
        }:
            replacement = value.get("replacement")
            texts = (quote, evidence, replacement if isinstance(replacement, str) else "")
            digits = str(number).strip()
            if digits.isdecimal() and len(digits) < 10 and max(map(len, texts)) <= _MAX_FIELD_LENGTH:
                is_caused = value.get("caused_by_change") in (True, "true")
                return Claim(int(digits), *texts, is_caused, confidence.strip().lower() == "high")
    return None


def _find_claim_values(text: str) -> Any:
    """Return the claims of the last object that starts with them, since a model may revise its answer."""
    matches = list(_CLAIMS_START.finditer(text))
    match = matches[-1] if matches else _OBJECT_START.search(text)
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, match.start())[0].get("claims") if match else None
    except (ValueError, RecursionError):
        return None


def parse_reply(text: str) -> list[Claim] | None:
    """Return the well-formed claims in `text`, or None if it is not a reply in the requested format."""
    if len(text) > _MAX_REPLY_LENGTH:
        return None
    if _REASONING_START.match(text):
        # Reasoning that does not end was truncated.
        text = "".join(_REASONING_END.split(text, maxsplit=1)[1:])
    values = _find_claim_values(text)
    if not isinstance(values, list) or len(values) > _MAX_CLAIM_COUNT:
        return None
    claims = list(filter(None, map(_parse_claim, values)))
    return claims if claims or not values else None
