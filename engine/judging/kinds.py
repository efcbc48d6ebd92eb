"""The kinds of the judge's findings."""

from engine.candidates import Kind

_TEMPLATE = (
    "The {subject} says {quote}, but {relation} {evidence} in {location}. "
    "A language model finds that they disagree; either may be the mistake."
)
_CONFIDENCE = 0.85

WRONG_CLAIM = Kind("wrong-claim", "contradicted-statement", _TEMPLATE, _CONFIDENCE, source="model")
WRONG_VERB = Kind("wrong-verb", "contradicted-action-word", _TEMPLATE, _CONFIDENCE, source="model")
POSSIBLE_CLAIM = Kind(
    "wrong-claim",
    "possible-contradiction",
    "The {subject} says {quote}, but {relation} {evidence} in {location}. "
    "A language model finds that they may disagree.",
    0.7,
    source="model",
)
