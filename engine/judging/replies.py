"""Parse the claims in a model's reply, which is untrusted."""

from dataclasses import dataclass
from typing import Any

from engine.text.json_replies import extract_json_object

_MAX_CLAIM_COUNT = 300
_MAX_FIELD_LENGTH = 1500


@dataclass(frozen=True, slots=True)
class Claim:
    passage_number: int
    quote: str
    evidence: str
    # Empty if the model has no correction.
    replacement: str
    is_caused_by_change: bool
    # In lower case, such as "high".
    confidence: str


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
                return Claim(int(digits), *texts, is_caused, confidence.strip().lower())
    return None


def parse_reply(text: str) -> list[Claim] | None:
    """Return the well-formed claims in `text`, or None if it is not a reply in the requested format."""
    values = (extract_json_object(text, "claims") or {}).get("claims")
    if not isinstance(values, list) or len(values) > _MAX_CLAIM_COUNT:
        return None
    claims = list(filter(None, map(_parse_claim, values)))
    return claims if claims or not values else None
