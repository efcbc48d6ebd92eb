"""Find the statements, in any file, of a default or constant that a change replaces."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, islice

from engine.comments.name_usage import is_about_past, is_code_block
from engine.comments.replacements import replace_value
from engine.comments.value_statements import (
    ValueStatement,
    find_value_statements,
    get_statement_clause,
    iterate_string_statements,
    iterate_unit_statements,
)
from engine.diff.impact.bindings import evaluate_in_file, iterate_bindings
from engine.diff.impact.code_text import extract_comparable_lines
from engine.diff.impact.unit_changes import iterate_unit_changes
from engine.diff.impact.value_changes import Binding, ValueChange, find_binding_symbol, list_value_changes
from engine.fixes import Edit
from engine.rules import confidence
from engine.rules.base import RuleContext, RuleEnvironment
from engine.rules.coverage import MAX_COMMENT_LENGTH
from engine.rules.impact import (
    MentionSearch,
    create_line_fingerprint_key,
    format_impact_message,
    get_external_cause,
    get_file_edits,
)
from engine.rules.stale_value import NAME
from engine.rules.stale_value.subjects import StatementSite, get_subject_words, list_spellings
from engine.text.quantities import UNITS, Value, find_name_unit, list_scales
from engine.text.tokenization import IDENTIFIER
from engine.types.finding import Finding, quote_code
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function, Symbol

MAX_VALUES = 100
MAX_LOCAL_VALUES = 1000
_MAX_CANDIDATE_FILES = 60
_MAX_BINDINGS = 10
_UNITS = (None, *dict.fromkeys(UNITS.values()))


@dataclass(frozen=True)
class StaleStatement:
    statement: ValueStatement
    change: ValueChange
    # Converts the stated number to the code's.
    scale: Fraction
    file: ParsedFile


def _create_value_pattern(value: Value, name: str) -> re.Pattern[str]:
    """Return a pattern that matches the text of every file that states `value`, and few others."""
    if isinstance(value.data, str):
        return re.compile(re.escape(value.data))
    if isinstance(value.data, bool):
        return re.compile(r"(?i:default)|\| *`?(?i:true|false)")
    numbers = {value.data / scale for unit in _UNITS for scale in list_scales(unit, value, name)}
    forms = {f"{float(abs(number)):.12g}" for number in numbers} | {f"{int(abs(value.data)):,}"}
    return re.compile(
        rf"(?<![\d.])(?:{'|'.join(map(re.escape, forms))})(?!\d)|(?i:default).*(?:one|two|three|five|ten)\b"
    )


def _iterate_file_bindings(file: ParsedFile, word: str) -> Iterator[tuple[str, str, int]]:
    """Yield the name, expression and line of each binding on a line that contains `word` in any case."""
    lines = file.get_view(extract_comparable_lines)
    for index, line in enumerate(lines):
        if word.lower() in line.lower():
            yield from ((name, expression, index + 1) for name, expression in iterate_bindings(lines, index))


def _list_conflicting_lines(file: ParsedFile, binding: Binding, old: Value) -> list[str]:
    """Return the lines of `file` that give another binding with the same subject the value `old`."""
    words = get_subject_words(binding.name)
    return [
        file.source.get_line(line)
        for name, expression, line in (_iterate_file_bindings(file, max(words, key=len)) if words else ())
        if get_subject_words(name) == words and evaluate_in_file(expression, file) == old
    ]


def _converts_unit(symbol: Symbol, unit_name: str) -> bool:
    units = (find_name_unit(name) for name in IDENTIFIER.findall(symbol.code))
    has_factor = symbol.kind == "function" and bool(re.search(r"[*/]\s*\d|\d\s*\*", symbol.code))
    return has_factor or any(unit and unit.name == unit_name for unit in units)


def _is_claim(site: StatementSite, change: ValueChange, *, is_own: bool) -> bool:
    """Return whether the sentence states the value in the code, as opposed to a value that a user may choose."""
    if change.old.is_common or site.statement.text.isalpha():
        return site.is_default
    return is_own or change.binding.name.isupper() or site.mentions_default


class _StatementFinder:
    def __init__(self, environment: RuleEnvironment) -> None:
        self._search = MentionSearch(environment, NAME)
        edits = environment.get_shared(get_file_edits)
        self._changes = list_value_changes(self._search.comparison, edits)
        self._changes += (change for edit in edits for change in iterate_unit_changes(edit))

    def _list_bindings(self, change: ValueChange) -> list[Binding]:
        """Return the changed binding, and the fields, parameters and keys that are initialized from it."""
        bindings = [change.binding]
        for source in bindings:
            if source.is_parameter or source.symbol is None or source.symbol.kind != "field":
                continue
            is_constant = source.name.isupper() or "default" in source.name.lower()
            paths = islice(self._search.find_code_paths(source.name), _MAX_BINDINGS) if is_constant else ()
            for file in self._search.load_files([source.path, *paths]):
                if file.source.path != source.path and source.name in file.symbols_by_name:
                    continue
                for name, expression, line in _iterate_file_bindings(file, source.name):
                    if re.split(r"\.|::", expression)[-1] == source.name and len(bindings) < _MAX_BINDINGS:
                        symbol = find_binding_symbol(file, name, line)
                        binding = Binding(name, file.source.path, line, symbol)
                        if binding not in bindings and (is_constant or not isinstance(symbol, Function)):
                            bindings.append(binding)
        return bindings

    def _list_candidate_files(self, change: ValueChange, binding: Binding) -> list[ParsedFile]:
        search, spellings = self._search, sorted(list_spellings(binding.name))
        paths = [path for spelling in spellings for path in search.find_documentation_paths(spelling)]
        paths += [path for spelling in spellings for path in search.find_code_paths(spelling)]
        pattern = _create_value_pattern(change.old, binding.name)
        stem = binding.path.rpartition("/")[2].partition(".")[0]
        # Pages and the binding's header come first, since the limit may cut the list.
        paths = sorted(set(paths), key=lambda path: (stem not in path, not path.endswith(("md", "mdx", "rst")), path))
        if len(paths) > _MAX_CANDIDATE_FILES and len(get_subject_words(binding.name)) > 1:
            self._search.record_limit(f"{_MAX_CANDIDATE_FILES} files that have the name of a value")
        return list(self._search.load_files([binding.path, *paths[:_MAX_CANDIDATE_FILES]], pattern))

    def _iterate_old_statements(
        self, change: ValueChange, name: str, symbol: Symbol, file: ParsedFile
    ) -> Iterator[StaleStatement]:
        """Yield the statements of the old value whose sentence does not also have the new one."""
        doc = symbol.doc
        if doc is None or len(doc.raw) > MAX_COMMENT_LENGTH:
            return
        old, new = change.old, change.new
        if isinstance(old.data, str) and isinstance(new.data, str):
            # A function whose code converts between the units may still take the old one.
            converts_unit = change.is_unit and _converts_unit(symbol, old.data)
            if change.is_unit and (converts_unit or new.data in doc.raw):
                return
            iterate_statements = iterate_unit_statements if change.is_unit else iterate_string_statements
            statements = [*iterate_statements(doc, old.data), *iterate_statements(doc, new.data)]
        else:
            statements = find_value_statements(doc)
        for statement in statements:
            scale = statement.find_scale(old, name)
            if scale is None or statement.find_scale(new, name) is not None:
                continue
            before, after = get_statement_clause(doc, statement)
            has_new_value = not statement.default_position and any(
                -len(before) <= other.start - statement.start <= len(after) and other.find_scale(new, name)
                for other in statements
            )
            is_version = re.search(r"(?i)(?:since|version|rfc|section|issue)\W*\Z", before)
            if not (has_new_value or is_version or is_about_past(doc, statement.start)):
                if self._search.predates_change(symbol, statement.text):
                    yield StaleStatement(statement, change, scale, file)

    def _iterate_adjacent_statements(self, change: ValueChange) -> Iterator[tuple[Symbol, StaleStatement]]:
        """Yield the statements in an inline comment that is beside the changed line."""
        file, line = self._search.changed_files[change.cause.path], change.cause.line
        for symbol in file.other_symbols:
            if symbol.kind == "inline" and symbol.line <= line <= symbol.end_line:
                for stale in self._iterate_old_statements(change, change.binding.name, symbol, file):
                    statement = stale.statement
                    is_specific = statement.default_position or statement.unit or not change.old.is_common
                    is_in_code = re.search(rf"(?<![\w.]){re.escape(statement.text)}(?!\w)", symbol.code)
                    if (
                        is_specific
                        and (not is_in_code or statement.unit)
                        and (change.is_unit or not statement.text.isalpha())
                    ):
                        yield symbol, stale

    def _iterate_remote_statements(
        self, change: ValueChange, binding: Binding
    ) -> Iterator[tuple[Symbol, StaleStatement]]:
        files = self._list_candidate_files(change, binding)
        pattern = _create_value_pattern(change.old, binding.name)
        conflicts = {file.source.path: _list_conflicting_lines(file, binding, change.old) for file in files}
        # Where the changed line declares a default, a plain assignment of the old value elsewhere only overrides it.
        changed_line = self._search.changed_files[change.cause.path].source.get_line(change.cause.line)
        declares_default = "default" in changed_line.lower()
        is_ambiguous = any(not declares_default or "default" in line.lower() for line in chain(*conflicts.values()))
        for file in files:
            for symbol in file.symbols:
                if not symbol.doc or is_code_block(symbol):
                    continue
                if symbol != binding.symbol and not pattern.search(symbol.doc.raw):
                    continue
                for stale in self._iterate_old_statements(change, binding.name, symbol, file):
                    site = StatementSite(stale.statement, symbol, file)
                    is_own = site.is_own_comment(binding) or (symbol == binding.symbol and bool(site.tag_names))
                    if (is_own or not conflicts[symbol.path]) and _is_claim(site, change, is_own=is_own):
                        if site.is_about(binding, is_ambiguous=is_ambiguous):
                            yield symbol, stale

    def find_statements(self) -> dict[Symbol, dict[int, StaleStatement]]:
        """Return the stale statements of each symbol, by offset."""
        statements: dict[Symbol, dict[int, StaleStatement]] = defaultdict(dict)
        local_changes = [change for change in self._changes if change.is_local]
        other_changes = [change for change in self._changes if not change.is_local]
        if len(other_changes) > MAX_VALUES or len(local_changes) > MAX_LOCAL_VALUES:
            self._search.record_limit(f"{MAX_VALUES} changed defaults and {MAX_LOCAL_VALUES:,} other values")
        for change in (*other_changes[:MAX_VALUES], *local_changes[:MAX_LOCAL_VALUES]):
            bindings = [] if change.is_local else self._list_bindings(change)
            remote = (self._iterate_remote_statements(change, binding) for binding in bindings)
            for symbol, stale in chain(self._iterate_adjacent_statements(change), *remote):
                statements[symbol].setdefault(stale.statement.start, stale)
        return dict(statements)


def _build_statement_table(environment: RuleEnvironment) -> dict[Symbol, dict[int, StaleStatement]]:
    return _StatementFinder(environment).find_statements() if environment.comparison else {}


def find_affected_symbols(environment: RuleEnvironment) -> list[tuple[Symbol, ParsedFile]]:
    table = environment.get_shared(_build_statement_table)
    return [(symbol, next(iter(statements.values())).file) for symbol, statements in table.items()]


def create_value_edits(text: str, statement: ValueStatement, value: Value, scale: Fraction) -> list[Edit]:
    """Return the edit that makes `statement` state `value`, or none if the sentence would need other changes."""
    replacement = statement.format_value(value, scale)
    # In "If true (the default), ...", the value is also the condition.
    is_condition = statement.default_position == "after" and not text[statement.end :][:30].count("by default")
    return replace_value(text, statement.start, statement.end, replacement) if replacement and not is_condition else []


def check_stated_values(context: RuleContext, reported: Sequence[Finding] = ()) -> Iterator[Finding]:
    """Yield a finding for each line that states a replaced value, except the lines of `reported`."""
    statements_by_line: dict[int, list[StaleStatement]] = defaultdict(list)
    for offset, stale in sorted(context.environment.get_shared(_build_statement_table).get(context.symbol, {}).items()):
        statements_by_line[context.doc.get_position(offset)[0]].append(stale)
    for finding in reported:
        statements_by_line.pop(finding.line, None)
    for statements in statements_by_line.values():
        edits = [create_value_edits(context.text, s.statement, s.change.new, s.scale) for s in statements]
        first, cause = statements[0].statement, statements[0].change.cause
        yield context.create_finding(
            NAME,
            first.start,
            first.text,
            format_impact_message(context.symbol, f"states {quote_code(first.text)}", cause.description),
            confidence.HIGH,
            [edit for (edit,) in edits] if all(edits) else [],
            create_line_fingerprint_key(context, first.start, first.text),
            get_external_cause(context.symbol, cause),
        )
