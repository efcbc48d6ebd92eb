"""Split a change's code into hunks: the changed lines of one symbol, with the code around them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from posixpath import basename

from engine.diff.comparison import Comparison
from engine.diff.impact.file_edits import list_file_edits
from engine.index.proximity import get_language_family
from engine.index.retrieval.code_lines import CodeLine, get_signature_lines, list_code_lines
from engine.index.retrieval.visibility import is_visible_path
from engine.index.symbol_table import RepositoryIndex
from engine.types.finding import Cause, SkippedFile, quote_code
from engine.types.parsed_file import ParsedFile
from engine.types.source import decode
from engine.types.symbol import Symbol

# Alignment takes a bit for each pair of lines.
_MAX_LINE_PAIRS = 20_000**2
# A function of up to this many lines is shown whole.
_MAX_WHOLE_LINES = 70
_FUNCTION_CONTEXT_LINES = 12
_OTHER_CONTEXT_LINES = 2
_MAX_CHANGED_LINES = 120


@dataclass(frozen=True, eq=False)
class Hunk:
    # The old side for a deleted file.
    file: ParsedFile
    # The innermost declaration around the changed lines; from the old side if it is removed.
    symbol: Symbol | None
    changed_lines: tuple[CodeLine, ...]
    context_lines: tuple[CodeLine, ...]
    is_new_symbol: bool
    is_file_deleted: bool

    @property
    def path(self) -> str:
        return self.file.source.path

    @property
    def name(self) -> str:
        return self.symbol.qualified_name if self.symbol else basename(self.path)

    @property
    def lines(self) -> tuple[CodeLine, ...]:
        return (*self.changed_lines, *self.context_lines)

    @cached_property
    def is_import(self) -> bool:
        return self.symbol is None and all(line.is_import for line in self.changed_lines)

    @property
    def edits_existing_code(self) -> bool:
        return not self.is_new_symbol and not self.is_import

    @property
    def cause(self) -> Cause:
        line = 0 if self.is_file_deleted else self.changed_lines[0].number
        return Cause(self.path, line, f"{'adds' if self.is_new_symbol else 'edits'} {quote_code(self.name)}")


def _list_owners(file: ParsedFile) -> list[Symbol | None]:
    """Return the innermost declaration at each line number. A function owns what is nested in it."""
    owners: list[Symbol | None] = [None] * (len(file.source.lines) + 2)
    for symbol in sorted(file.symbols, key=lambda symbol: (symbol.start_line, -symbol.end_line)):
        outer = owners[symbol.start_line]
        is_local = outer and outer.kind == "function" and outer.end_line - outer.start_line < _MAX_WHOLE_LINES
        if symbol.kind in ("function", "type", "field") and not is_local:
            owners[symbol.start_line : symbol.end_line + 1] = [symbol] * (symbol.end_line + 1 - symbol.start_line)
    return owners


def _is_reformatting(removed: Sequence[CodeLine], added: Sequence[CodeLine], *, has_indented_blocks: bool) -> bool:
    old_text, new_text = ("".join("".join(line.text.split()) for line in lines) for lines in (removed, added))
    return old_text == new_text and not (has_indented_blocks and len(removed) == len(added))


def align_lines(old: ParsedFile | None, new: ParsedFile | None, path: str) -> Iterator[CodeLine]:
    """Yield the removed and the added code lines, in order."""
    from rapidfuzz.distance import Indel

    old_lines, new_lines = (file.get_view(list_code_lines) if file else [] for file in (old, new))
    has_indented_blocks = bool(new and any(symbol.traits.has_docstrings for symbol in new.symbols[:1]))
    old_start = new_start = 0
    for match in Indel.editops(
        *([line.text for line in lines] for lines in (old_lines, new_lines))
    ).as_matching_blocks():
        removed, added = old_lines[old_start : match.a], new_lines[new_start : match.b]
        if not _is_reformatting(removed, added, has_indented_blocks=has_indented_blocks):
            number = new_lines[min(new_start, len(new_lines) - 1)].number if new_lines else 1
            yield from (CodeLine(path, number, line.text, "removed", new_start, line.number) for line in removed)
            yield from (replace(line, status="added") for line in added)
        old_start, new_start = match.a + match.size, match.b + match.size


def _find_context(file: ParsedFile, symbol: Symbol | None, changed_lines: Sequence[CodeLine]) -> list[CodeLine]:
    lines = file.get_view(list_code_lines)
    start, end, margin = 0, len(lines), _OTHER_CONTEXT_LINES
    if symbol and symbol.kind == "function":
        start, end = (bisect_right(lines, n, key=lambda x: x.number) for n in (symbol.start_line - 1, symbol.end_line))
        margin = _MAX_WHOLE_LINES if end - start <= _MAX_WHOLE_LINES else _FUNCTION_CONTEXT_LINES
    context, next_index = [], start
    for line in changed_lines:
        last_index = min(line.index + margin + 1, end)
        context += lines[max(line.index - margin, next_index) : last_index]
        next_index = max(next_index, last_index)
    if symbol:
        for owner in file.symbols_by_name.get(symbol.scope[-1], ()) if symbol.scope else ():
            if owner.start_line <= symbol.line <= owner.end_line:
                context += get_signature_lines(owner, file)[:1]
        context += get_signature_lines(symbol, file)
    return context


def _split_file(old: ParsedFile | None, new: ParsedFile | None, versions: dict[Symbol, Symbol]) -> Iterator[Hunk]:
    """`versions` maps each old symbol to its new version."""
    file = new or old
    assert file
    lines_by_symbol: dict[Symbol | None, list[CodeLine]] = defaultdict(list)
    old_symbols = set()
    for line in align_lines(old, new, file.source.path):
        if old and line.status == "removed":
            symbol = old.get_view(_list_owners)[line.old_number]
            if symbol in versions and versions[symbol].path == file.source.path:
                symbol = versions[symbol]
            elif symbol:
                old_symbols.add(symbol)
        else:
            symbol = file.get_view(_list_owners)[line.number]
        if not (symbol and symbol.test):
            lines_by_symbol[symbol].append(line)
    existing_symbols = {versions[symbol] for symbol in old.symbols if symbol in versions} if old else set()
    for symbol, lines in lines_by_symbol.items():
        is_new = old is None or not (symbol is None or symbol in existing_symbols or symbol in old_symbols)
        for start in range(0, len(lines), _MAX_CHANGED_LINES):
            changed_lines = tuple(lines[start : start + _MAX_CHANGED_LINES])
            context = _find_context(new, None if symbol in old_symbols else symbol, changed_lines) if new else []
            yield Hunk(file, symbol, changed_lines, tuple(context), is_new, is_file_deleted=new is None)


def _find_files_moved_to_excluded_paths(comparison: Comparison, index: RepositoryIndex) -> set[str]:
    """Return their old paths. An excluded file is not parsed, so it is recognized by its name or its text."""
    repository = index.repository
    deleted = [file.source for path, file in comparison.old_files.items() if not repository.contains(path)]
    added_paths = set(repository.paths) - comparison.old_paths if deleted else ()
    excluded_paths = [path for path in added_paths if get_language_family(path) and repository.is_excluded(path)]
    names, texts = set(map(basename, excluded_paths)), {hash(index.read_text(path)) for path in excluded_paths}
    return {old.path for old in deleted if basename(old.path) in names or hash(decode(old.normalized_data)) in texts}


def list_hunks(comparison: Comparison, index: RepositoryIndex) -> tuple[list[Hunk], list[SkippedFile]]:
    """Return the hunks of the production code in path order, and the files that are too long to compare."""
    pairs: list[tuple[ParsedFile | None, ParsedFile | None]] = [(e.old, e.new) for e in list_file_edits(comparison)]
    paired_paths = {new.source.path for _, new in pairs if new} | comparison.unparsed_old_paths
    pairs += [
        (None, f) for f in comparison.files if f.source.path not in paired_paths and get_language_family(f.source.path)
    ]
    versions = {c.old: c.symbol for c in comparison.symbol_changes if c.old and c.status != "removed"}
    hunks: list[Hunk] = []
    skipped = []
    existing_paths = {*index.repository.paths, *_find_files_moved_to_excluded_paths(comparison, index)}
    for old, new in pairs:
        # An unreadable or excluded file has no new side either.
        if old and not new and old.source.path in existing_paths:
            continue
        if not all(is_visible_path(file.source.path, index) for file in (old, new) if file):
            continue
        if old and new and len(old.source.lines) * len(new.source.lines) > _MAX_LINE_PAIRS:
            skipped.append(SkippedFile(new.source.path, "too long to compare for the model"))
        else:
            hunks += _split_file(old, new, versions)
    return sorted(hunks, key=lambda hunk: hunk.path), skipped
