"""The `wrong-claim` rule. It has no check of its own: only the judge reports it."""

from engine.rules.base import ALL_KINDS, Rule

NAME = "wrong-claim"

RULE = Rule(
    NAME,
    "The code contradicts a statement in a comment or page. Only [a large model](large-model.md) reports it.",
    check=None,
    examples=(),
    kinds=ALL_KINDS,
)
