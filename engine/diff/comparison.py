"""Parse both sides of a change, and pair each symbol with its previous version."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from engine.diff.matching import is_changed, match_functions
from engine.diff.symbol_matching import is_symbol_changed, match_symbols
from engine.parsing.files import parse_files
from engine.types.finding import SkippedFile
from engine.types.parsed_file import ParsedFile
from engine.types.source import Source
from engine.types.symbol import Function, Symbol

ChangeStatus = Literal["added", "changed", "removed", "unchanged"]


@dataclass(frozen=True)
class FunctionChange:
    """A function in a changed file. For a removed function, `function` and `file` are from the old side."""

    status: ChangeStatus
    function: Function
    file: ParsedFile
    old: Function | None


@dataclass(frozen=True)
class SymbolChange:
    """A symbol of any kind in a changed file. For a removed symbol, `symbol` and `file` are from the old side."""

    status: ChangeStatus
    symbol: Symbol
    file: ParsedFile
    old: Symbol | None


@dataclass(frozen=True)
class Comparison:
    # The new side.
    files: Sequence[ParsedFile]
    skipped: tuple[SkippedFile, ...]
    old_files: Mapping[str, ParsedFile]
    function_changes: Sequence[FunctionChange]
    # Every kind, functions included.
    symbol_changes: Sequence[SymbolChange]
    # The paths whose old side did not parse, so that no function in them is known to be new.
    unparsed_old_paths: frozenset[str]
    # Every file of the old side, of any type. Empty if that is not known.
    old_paths: frozenset[str] = frozenset()


def _get_status(old: Function | None, new: Function) -> ChangeStatus:
    if old is None:
        return "added"
    return "changed" if is_changed(old, new) else "unchanged"


def _compare_other_symbols(old_files: Mapping[str, ParsedFile], files: Sequence[ParsedFile]) -> list[SymbolChange]:
    new_symbols = [(symbol, file) for file in files for symbol in file.other_symbols]
    old_versions, removed_symbols = match_symbols(
        [symbol for file in old_files.values() for symbol in file.other_symbols], [symbol for symbol, _ in new_symbols]
    )
    changes = [SymbolChange("removed", old, old_files[old.path], old) for old in removed_symbols]
    for (symbol, file), old in zip(new_symbols, old_versions, strict=True):
        status: ChangeStatus = "added" if old is None else "changed" if is_symbol_changed(old, symbol) else "unchanged"
        changes.append(SymbolChange(status, symbol, file, old))
    return changes


def compare_sources(old_sources: Iterable[Source], new_sources: Iterable[Source]) -> Comparison:
    old_files, unparsed_old_files = parse_files(old_sources)
    files, skipped = parse_files(new_sources)
    new_functions = [(function, file) for file in files for function in file.functions]
    old_versions, removed_functions = match_functions(
        [function for file in old_files for function in file.functions], [function for function, _ in new_functions]
    )
    old_files_by_path = {file.source.path: file for file in old_files}
    changes = [
        FunctionChange(_get_status(old, function), function, file, old)
        for (function, file), old in zip(new_functions, old_versions, strict=True)
    ]
    changes += [FunctionChange("removed", old, old_files_by_path[old.path], old) for old in removed_functions]
    symbol_changes = [SymbolChange(change.status, change.function, change.file, change.old) for change in changes]
    return Comparison(
        files=files,
        skipped=tuple(skipped),
        old_files=old_files_by_path,
        function_changes=changes,
        symbol_changes=symbol_changes + _compare_other_symbols(old_files_by_path, files),
        unparsed_old_paths=frozenset(file.path for file in unparsed_old_files),
    )
