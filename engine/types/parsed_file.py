"""A source file or page with the symbols that it declares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from engine.types.finding import SkippedFile
from engine.types.source import Source
from engine.types.symbol import Function, Import, Symbol

View = TypeVar("View")


@dataclass(frozen=True)
class ParsedFile:
    source: Source
    functions: Sequence[Function]
    # Types, fields, modules, inline comments and page blocks.
    other_symbols: Sequence[Symbol] = ()
    imports: Sequence[Import] = ()
    # The documentation that has no symbol, such as a page's section about past versions.
    unread_parts: Sequence[SkippedFile] = ()
    _views: dict[Callable[["ParsedFile"], Any], Any] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @cached_property
    def functions_by_name(self) -> dict[str, list[Function]]:
        functions_by_name: dict[str, list[Function]] = {}
        for function in self.functions:
            functions_by_name.setdefault(function.name, []).append(function)
        return functions_by_name

    @cached_property
    def symbols(self) -> list[Symbol]:
        """Every symbol, in line order."""
        return sorted([*self.functions, *self.other_symbols], key=lambda symbol: symbol.start_line)

    @cached_property
    def symbols_by_name(self) -> dict[str, list[Symbol]]:
        """The declarations: every symbol except inline comments and page blocks."""
        symbols_by_name: dict[str, list[Symbol]] = {}
        for symbol in self.symbols:
            if symbol.kind not in ("inline", "page"):
                symbols_by_name.setdefault(symbol.name, []).append(symbol)
        return symbols_by_name

    def get_view(self, build_view: Callable[["ParsedFile"], View]) -> View:
        """Return `build_view(self)`, computed once. Later layers cache their per-file indexes here."""
        if build_view not in self._views:
            self._views[build_view] = build_view(self)
        view: View = self._views[build_view]
        return view
