"""Patterns of function bodies that only read or write one field."""

import re

from engine.patterns import compile_lazily

_FIELD = r"[\w$#]+(?:(?:\.|->)[\w$#]+)*"
# A field, optionally borrowed or copied.
_FIELD_VALUE = rf"[&*]?(?:mut[ ])?{_FIELD}(?:\.(?:clone|as_ref|as_str|get)\(\))?"


def _compile_body_pattern(statement: str) -> re.Pattern[str]:
    """Compile the pattern of a body that is one statement, in braces, behind an arrow or bare."""
    return re.compile(rf"(?:\{{|=>)?\s*(?:{statement})\s*;?\s*\}}?;?")


ONLY_RETURNS = _compile_body_pattern(rf"(?:return\s+)?[&*!]?{_FIELD}")
ONLY_ASSIGNS = _compile_body_pattern(rf"{_FIELD}\s*=\s*([\w$]+)")
# Requires normalized whitespace. Also matches chaining setters and an empty body.
ANY_ACCESSOR = compile_lazily(
    rf"""
    (?:\{{|=>)?[ ]?
    (?:
        (?:return[ ])?!?{_FIELD_VALUE}
        | {_FIELD_VALUE}[ ]=[ ][\w$]+(?:;?[ ](?:return[ ])?\*?(?:this|self|\w))?
    )?
    ;?[ ]?\}}?;?
    """,
    re.VERBOSE,
)
_MAX_SHORT_BODY_LENGTH = 200


def normalize_short_body(body: str) -> str:
    """Return `body` with normalized whitespace, or an empty string if it is too long to be trivial."""
    normalized = " ".join(body.split())
    return normalized if len(normalized) < _MAX_SHORT_BODY_LENGTH else ""


def is_accessor(body: str) -> bool:
    short_body = normalize_short_body(body)
    return bool(short_body and ANY_ACCESSOR.fullmatch(short_body))
