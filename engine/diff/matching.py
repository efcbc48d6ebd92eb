"""Match each function of a change with its old version, across overloads, moves and renames."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from engine.comments.prose import mask_comment_markers
from engine.text.tokenization import IDENTIFIER
from engine.types.symbol import Function

# Shorter bodies are often equal by coincidence.
_MIN_DISTINCTIVE_BODY_LENGTH = 30
_MIN_RENAME_SIMILARITY = 0.7
# Groups with more than this number squared of pairs are matched in order, not by similarity.
_MAX_COMPARED = 40


def _remove_whitespace(code: str) -> str:
    return "".join(code.split())


def _normalize_comment(function: Function) -> str:
    return " ".join(mask_comment_markers(function.doc).split()) if function.doc else ""


def _get_distinctive_body(function: Function) -> str | None:
    body = _remove_whitespace(function.body)
    return body if len(body) >= _MIN_DISTINCTIVE_BODY_LENGTH else None


def is_changed(old: Function | None, new: Function) -> bool:
    """Return whether `old` and `new` differ in more than position and whitespace."""
    return (
        old is None
        or _remove_whitespace(old.code) != _remove_whitespace(new.code)
        or _normalize_comment(old) != _normalize_comment(new)
    )


def _compute_similarity(old: Function, new: Function) -> float:
    """Return the Jaccard similarity of the identifiers in `old` and `new`, excluding their names."""
    old_identifiers, new_identifiers = (
        set(IDENTIFIER.findall(function.code)) - {function.name} for function in (old, new)
    )
    return len(old_identifiers & new_identifiers) / max(len(old_identifiers | new_identifiers), 1)


# Key functions from the most to the least reliable, each with the minimum similarity that it requires.
_MATCH_KEYS: list[tuple[Callable[[Function], Hashable | None], float]] = [
    (
        lambda function: (
            function.path,
            function.scope,
            function.signature,
            function.body,
            function.doc and function.doc.raw,
        ),
        0,
    ),
    (lambda function: (function.path, function.scope, function.signature), 0),
    (lambda function: (_remove_whitespace(function.code), _normalize_comment(function)), 0),
    (lambda function: (function.name, _remove_whitespace(function.code)), 0),
    (lambda function: (function.path, function.scope, function.name), 0),
    (lambda function: (function.language, function.scope, function.signature), 0.3),
    (lambda function: (function.path, function.name), 0.5),
    (lambda function: (function.language, function.name), 0.5),
    (_get_distinctive_body, 0),
    (lambda function: (function.path, function.scope, _normalize_comment(function)) if function.doc else None, 0),
    (
        lambda function: (
            (function.path, function.scope, _remove_whitespace(function.body), function.parameters)
            if function.body
            else None
        ),
        0,
    ),
    (
        lambda function: (function.path, function.scope) if _get_distinctive_body(function) else None,
        _MIN_RENAME_SIMILARITY,
    ),
]


def match_functions(old: Sequence[Function], new: Sequence[Function]) -> tuple[list[Function | None], list[Function]]:
    """Return the old version (or None) of each function in `new`, and the unmatched functions in `old`."""
    matches: list[Function | None] = [None] * len(new)
    unmatched = dict(enumerate(old))
    for get_key, min_similarity in _MATCH_KEYS:
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for index, function in unmatched.items():
            groups[get_key(function)][0].append(index)
        for index, function in enumerate(new):
            if matches[index] is None and (key := get_key(function)) is not None and key in groups:
                groups[key][1].append(index)
        for old_indexes, new_indexes in groups.values():
            if len(old_indexes) * len(new_indexes) > _MAX_COMPARED**2 or (
                len(old_indexes) == len(new_indexes) == 1 and not min_similarity
            ):
                pairs = [] if min_similarity else list(zip(old_indexes, new_indexes, strict=False))
            else:
                ranked = sorted(
                    (-_compute_similarity(old[old_index], new[new_index]), old_index, new_index)
                    for old_index in old_indexes
                    for new_index in new_indexes
                )
                pairs = [
                    (old_index, new_index)
                    for negated_similarity, old_index, new_index in ranked
                    if -negated_similarity >= min_similarity
                ]
            for old_index, new_index in pairs:
                if old_index in unmatched and matches[new_index] is None:
                    matches[new_index] = unmatched.pop(old_index)
    return matches, list(unmatched.values())
