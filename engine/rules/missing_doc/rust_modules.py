"""Decide whether a Rust crate exports the `pub` items of a module file."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from posixpath import basename, dirname, join

from engine.types.repository import Repository
from engine.types.symbol import Symbol

# Each search scans the repository. Past this count, the remaining symbols are assumed to be public.
_MAX_SEARCHES = 100
_BINARY_CRATE_ROOT = re.compile(r"(?:^|/)(?:main|build|src/bin/.*)\.rs$")


def is_binary_crate_root(path: str) -> bool:
    """Return whether `path` is the root of a binary crate, which no other crate can import."""
    return bool(_BINARY_CRATE_ROOT.search(path))


def _iterate_parent_modules(path: str) -> Iterator[tuple[str, set[str]]]:
    """Yield each module name from `path` up to the crate root, with the files that could declare it."""
    module = dirname(path) if basename(path) == "mod.rs" else path.removesuffix(".rs")
    while module and basename(module) not in ("src", "lib", "main"):
        name, module = basename(module), dirname(module)
        yield name, {f"{module}.rs", *(join(module, file_name) for file_name in ("mod.rs", "lib.rs", "main.rs"))}


def find_unexported(symbols: Sequence[Symbol], repository: Repository) -> set[Symbol]:
    """Return the symbols that are inside a private module and that no parent module re-exports."""

    @cache
    def search_paths(*phrases: str) -> set[str]:
        return set(repository.find_paths_containing(phrases))

    def is_private_module(name: str, parents: set[str]) -> bool:
        declaring = parents & search_paths(f"mod {name};")
        exporting = declaring and declaring & search_paths(f"pub mod {name};")
        return bool(declaring) and all(basename(path) == "main.rs" for path in exporting)

    def is_unexported(symbol: Symbol) -> bool:
        modules = list(_iterate_parent_modules(symbol.path))
        if not any(is_private_module(name, parents) for name, parents in modules):
            return False
        item = (*symbol.scope, symbol.name)[0]
        definitions = (f"{keyword} {item}" for keyword in ("struct", "enum", "union", "trait", "mod"))
        if symbol.scope and symbol.path not in search_paths(*definitions):
            # An `impl` block has the visibility of its type, which another module defines.
            return False
        reexporting = {path for _, parents in modules for path in parents} & search_paths("pub use")
        return not (reexporting and reexporting & search_paths(item, f"{modules[0][0]}::*"))

    return {symbol for symbol in symbols if search_paths.cache_info().misses < _MAX_SEARCHES and is_unexported(symbol)}
