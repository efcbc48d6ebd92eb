"""Exempt the symbols of private Python and Rust modules from missing-doc, unless a package exports them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from posixpath import basename

from engine.rules.missing_doc.rust_modules import find_unexported
from engine.text.tokenization import IDENTIFIER
from engine.types.repository import Repository
from engine.types.source import UnreadableError, decode
from engine.types.symbol import Symbol

_PRIVATE_MODULE = re.compile(r"(?:^|/)_(?!_init__\.py$).*\.py$|(?:^|/)_[^/]*/__init__\.py$")


def _get_top_level_name(symbol: Symbol) -> str:
    return (*symbol.scope, symbol.name)[0]


def _select_exported_names(names: set[str], repository: Repository) -> set[str]:
    """Return the `names` that occur in a public `__init__.py`."""
    exported: set[str] = set()
    for path in repository.find_paths_containing(names) if names else ():
        if basename(path) == "__init__.py" and not _PRIVATE_MODULE.search(path):
            with suppress(UnreadableError):
                exported |= names.intersection(IDENTIFIER.findall(decode(repository.read(path).data)))
    return exported


def exclude_private(symbols: Sequence[Symbol], repository: Repository) -> list[Symbol]:
    """Return `symbols` less those in a private module that no public `__init__.py` or parent module exports."""
    names = {_get_top_level_name(symbol) for symbol in symbols if _PRIVATE_MODULE.search(symbol.path)}
    private_names = names - _select_exported_names(names, repository)
    unexported = find_unexported([symbol for symbol in symbols if symbol.traits.has_module_declarations], repository)
    return [
        symbol
        for symbol in symbols
        if symbol not in unexported
        if not (_PRIVATE_MODULE.search(symbol.path) and _get_top_level_name(symbol) in private_names)
    ]
