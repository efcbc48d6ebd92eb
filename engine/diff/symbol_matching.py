"""Pair each type, field, module, inline comment and page block of a change with its previous version."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from engine.types.symbol import Field, Symbol, Type

UNNAMED_KINDS = ("inline", "page")


def _get_doc_text(symbol: Symbol) -> str:
    return " ".join(symbol.doc.raw.split()) if symbol.doc else ""


def is_symbol_changed(old: Symbol, new: Symbol) -> bool:
    """Return whether the documentation or the code differs, in more than its position."""
    if isinstance(old, Type) and isinstance(new, Type) and old.checksum != new.checksum:
        return True
    return (old.code, _get_doc_text(old)) != (new.code, _get_doc_text(new))


def _get_declaration_without_name(symbol: Symbol) -> Hashable | None:
    if not isinstance(symbol, Field | Type):
        return None
    return symbol.path, symbol.scope, symbol.signature.replace(symbol.name, "")


# From the most to the least reliable, each with whether it must match exactly one symbol on each side.
_MATCH_KEYS: list[tuple[Callable[[Symbol], Hashable | None], bool]] = [
    (lambda s: (s.path, s.scope, s.name, s.code, _get_doc_text(s)), False),
    (lambda s: (s.path, s.scope, s.name, _get_doc_text(s)), False),
    (lambda s: None if s.kind in UNNAMED_KINDS else (s.path, s.scope, s.name), False),
    (lambda s: (s.language, s.name, s.code, _get_doc_text(s)), False),
    (lambda s: None if s.kind in UNNAMED_KINDS else (s.language, s.scope, s.name), True),
    (lambda s: None if s.kind in UNNAMED_KINDS else (s.path, s.name), True),
    (lambda s: (s.path, s.scope, _get_doc_text(s)) if s.doc else None, True),
    (lambda s: (s.path, s.scope, s.name, s.code) if s.kind == "inline" else None, True),
    (_get_declaration_without_name, True),
]


def match_symbols(old: Sequence[Symbol], new: Sequence[Symbol]) -> tuple[list[Symbol | None], list[Symbol]]:
    """Return the previous version of each of `new`, or None; and those of `old` that were removed."""
    old_versions: list[Symbol | None] = [None] * len(new)
    unmatched = dict(enumerate(old))
    for get_key, requires_unique in _MATCH_KEYS:
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for index, symbol in unmatched.items():
            if (key := get_key(symbol)) is not None:
                groups[symbol.kind, key][0].append(index)
        for index, symbol in enumerate(new):
            if old_versions[index] is None and (group := groups.get((symbol.kind, get_key(symbol)))):
                group[1].append(index)
        for old_indexes, new_indexes in groups.values():
            if not requires_unique or len(old_indexes) == len(new_indexes) == 1:
                for old_index, new_index in zip(old_indexes, new_indexes, strict=False):
                    old_versions[new_index] = unmatched.pop(old_index)
    return old_versions, list(unmatched.values())
