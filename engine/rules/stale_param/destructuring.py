"""Compare the properties that a JavaScript or TypeScript signature destructures, before and after a change."""

from engine.patterns import compile_lazily
from engine.types.symbol import Function

_TOKEN = compile_lazily(r"""=>|\.\.\.|[\w$]++|"[^"\n]*+"|'[^'\n]*+'|\S""")
_REST = "..."


def _parse_patterns(function: Function) -> list[list[str]]:
    """Return the top-level keys of each object pattern in the parameter list."""
    patterns: list[list[str]] = []
    depth, previous, is_in_pattern = 0, "", False
    for token in _TOKEN.findall(function.signature):
        if previous in ("{", ",") and depth == 2 and is_in_pattern and token != "}":
            patterns[-1].append(token.strip("\"'"))
        if depth == 1:
            is_in_pattern = token == "{" and previous in ("(", ",")
            if is_in_pattern:
                patterns.append([])
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        previous = token
    return patterns


def find_removed_properties(old: Function, new: Function) -> dict[str, str | None]:
    """Map each property that `new` no longer destructures to the property that replaces it, or to None."""
    if not new.traits.has_destructuring:
        return {}
    old_patterns, new_patterns = _parse_patterns(old), _parse_patterns(new)
    if len(old_patterns) != len(new_patterns) or "arguments" in new.body:
        return {}
    signature_tokens = set(_TOKEN.findall(new.signature))
    removed_properties: dict[str, str | None] = {}
    for old_keys, new_keys in zip(old_patterns, new_patterns, strict=True):
        known_keys = set(old_keys)
        for index, key in enumerate(old_keys if _REST not in new_keys else ()):
            if key not in signature_tokens and key != _REST:
                is_replaced = len(old_keys) == len(new_keys) and new_keys[index] not in known_keys
                removed_properties[key] = new_keys[index] if is_replaced else None
    return removed_properties
