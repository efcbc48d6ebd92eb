"""Find the statements, in any file, of a value that a change replaces."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, groupby
from typing import NamedTuple

from engine.candidates import Candidate, Kind
from engine.comments.parsed_doc import parse_doc
from engine.comments.tags import parse_tags
from engine.comments.value_statements import StatedValue, list_scalars
from engine.comments.value_subjects import ValueStatement, index_value_statements, list_value_statements
from engine.diff.impact.declared_values import Binding, index_aliases
from engine.diff.impact.unit_changes import iterate_unit_changes
from engine.diff.impact.value_changes import ValueChange, list_value_changes
from engine.rules import confidence
from engine.rules.base import RuleContext, RuleEnvironment
from engine.rules.impact import MentionSearch, create_line_fingerprint_key, get_file_edits
from engine.rules.stale_value import NAME
from engine.rules.stale_value.ownership import OwnershipResolver, is_own_statement
from engine.text.option_names import list_spellings
from engine.text.quantities import find_name_unit
from engine.types.finding import Edit
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Symbol

_TEMPLATE = "The {subject} states {words}, but this change {cause}."
CHANGED_DEFAULT = Kind(NAME, "changed-default", _TEMPLATE, confidence.HIGH)
CHANGED_UNIT = Kind(NAME, "changed-unit", _TEMPLATE, confidence.HIGH)
CHANGED_LITERAL = Kind(NAME, "changed-literal", _TEMPLATE, confidence.MEDIUM)

MAX_CHANGED_VALUES = 5000
_RETURNS = r"(?i)\breturns?\W*\Z"


class _StaleValue(NamedTuple):
    kind: Kind
    symbol: Symbol
    file: ParsedFile
    value: StatedValue
    change: ValueChange
    edits: list[Edit]
    # If it is empty, the line identifies the finding.
    fingerprint_key: str = ""


def _create_edits(symbol: Symbol, value: StatedValue, change: ValueChange, name: str) -> list[Edit]:
    scale = value.find_scale(change.old, name)
    return value.create_edits(parse_doc(symbol).text, change.new, scale) if scale else []


def _is_replaced(value: StatedValue, change: ValueChange, name: str) -> bool:
    return bool(value.find_scale(change.old, name)) and not value.find_scale(change.new, name)


def _create_prefilter(change: ValueChange) -> re.Pattern[str]:
    """Return a pattern that matches the text of every file that may state the old value."""
    if isinstance(change.old.data, str):
        return re.compile(re.escape(change.old.data))
    return re.compile(rf"(?i)default|\[[\w.]+ ?=|{re.escape(change.binding.name)}\W*(?:is\W+)?\d")


def _index_inline_comments(file: ParsedFile) -> dict[int, list[Symbol]]:
    comments = defaultdict(list)
    for symbol in file.other_symbols:
        for line in range(symbol.line, symbol.end_line + 1) if symbol.kind == "inline" else ():
            comments[line].append(symbol)
    return comments


class _StaleValueFinder:
    def __init__(self, environment: RuleEnvironment) -> None:
        self._search = MentionSearch(environment, NAME)
        self._ownership = environment.get_shared(OwnershipResolver)

    def _list_aliases(self, binding: Binding) -> list[Binding]:
        """Return `binding`, and the fields, parameters and options that are initialized from it, transitively."""
        bindings = [binding]
        for source in bindings:
            if source.is_constant:
                paths = [source.path, *self._search.find_code_paths(source.name)]
                for file in self._search.load_files(paths):
                    aliases = file.get_view(index_aliases).get(source.name, ())
                    bindings += [a for a in aliases if a not in bindings and self._ownership.is_alias(a, source)]
        return bindings

    def _iterate_statements(self, change: ValueChange, binding: Binding) -> Iterator[tuple[ValueStatement, ParsedFile]]:
        search, spellings = self._search, list_spellings(binding.name)
        paths = chain(*map(search.find_documentation_paths, spellings), *map(search.find_code_paths, spellings))
        nearby_paths = sorted(path for path in set(paths) if self._ownership.is_in_package(path, binding.path))
        for file in search.load_files([binding.path, *nearby_paths], _create_prefilter(change)):
            for statement in file.get_view(index_value_statements).get(binding.key, ()):
                yield statement, file

    def _iterate_stale_statements(self, change: ValueChange, binding: Binding) -> Iterator[_StaleValue]:
        for statement, file in self._iterate_statements(change, binding):
            symbol, value, form = statement.symbol, statement.value, statement.phrase.form
            name = (
                change.binding.name if binding is change.binding or not find_name_unit(binding.name) else binding.name
            )
            if (form == "unit") != change.is_unit or not _is_replaced(value, change, name):
                continue
            resolution = self._ownership.resolve_statement(statement, file, binding)
            # In "If true (the default), ...", the value is also the condition.
            is_editable = resolution == "proven" and form != "apposition"
            if resolution != "unresolved":
                edits = _create_edits(symbol, value, change, name) if is_editable else []
                is_own_parameter = binding.role == "parameter" and is_own_statement(statement, binding)
                key = statement.literal.lower() if is_own_parameter else ""
                yield _StaleValue(
                    CHANGED_UNIT if change.is_unit else CHANGED_DEFAULT, symbol, file, value, change, edits, key
                )

    def _find_stale_literal(self, change: ValueChange, symbol: Symbol) -> _StaleValue | None:
        """Find the replaced number in the summary or the return tag of the code that has it."""
        doc, binding = parse_doc(symbol), change.binding
        numbers = [value for value in list_scalars(doc.prose) if not isinstance(value.data, bool)]
        values = [value for value in numbers if _is_replaced(value, change, binding.name)]
        if not values or any(value.find_scale(change.new, binding.name) for value in numbers):
            return None
        value, sentence = values[0], doc.find_sentence(values[0].start)
        is_result = not binding.name and re.search(_RETURNS, doc.prose[sentence.start : value.start])
        is_specific = value.unit or is_result or not (change.old.is_common or value.text.isalpha())
        is_in_tag = any(tag.start <= value.start < tag.end and tag.kind != "return" for tag in parse_tags(doc.doc))
        is_summary = (sentence == doc.sentences[0] or is_result) and not is_in_tag and not sentence.is_non_assertive
        is_in_code = re.search(rf"(?<![\w.]){re.escape(value.text)}(?![\d.])", symbol.code)
        if not is_specific or not is_summary or is_in_code or not self._search.predates_change(symbol, value.text):
            return None
        if any(statement.value == value for statement in list_value_statements(symbol, binding.file)):
            return None
        # Any other number may only coincide with the literal, so it is reported without a fix.
        is_quantity = value.unit and (not binding.name or binding.role == "field")
        is_only_operand = not binding.name and len(list_scalars(symbol.code)) == 1
        is_trailing = doc.doc.line == binding.line
        is_editable = len(numbers) == 1 and (is_result or is_quantity or is_only_operand or is_trailing)
        edits = _create_edits(symbol, value, change, binding.name) if is_editable else []
        key = value.text.lower() if symbol.kind == "function" else ""
        return _StaleValue(CHANGED_LITERAL, symbol, binding.file, value, change, edits, key)

    def iterate_stale_values(self, change: ValueChange) -> Iterator[_StaleValue]:
        binding = change.binding
        for alias in () if change.is_local else self._list_aliases(binding):
            yield from self._iterate_stale_statements(change, alias)
        symbols = [*binding.file.get_view(_index_inline_comments).get(binding.line, ())]
        symbols += [binding.symbol] if binding.symbol and binding.role != "parameter" else []
        yield from filter(None, (self._find_stale_literal(change, symbol) for symbol in symbols))


def _build_stale_value_table(environment: RuleEnvironment) -> dict[Symbol, dict[int, _StaleValue]]:
    """Return the stale values of each symbol, by offset."""
    if environment.comparison is None:
        return {}
    edits = environment.get_shared(get_file_edits)
    changes = [*list_value_changes(environment.comparison, edits), *chain(*map(iterate_unit_changes, edits))]
    if len(changes) > MAX_CHANGED_VALUES:
        environment.coverage.record_limit(
            NAME, f"{NAME} followed only the first {MAX_CHANGED_VALUES:,} changed values."
        )
    finder, table = _StaleValueFinder(environment), defaultdict[Symbol, dict[int, _StaleValue]](dict)
    for change in changes[:MAX_CHANGED_VALUES]:
        for stale in finder.iterate_stale_values(change):
            table[stale.symbol].setdefault(stale.value.start, stale)
    return dict(table)


def find_affected_symbols(environment: RuleEnvironment) -> list[tuple[Symbol, ParsedFile]]:
    table = environment.get_shared(_build_stale_value_table)
    return [(stale.symbol, stale.file) for values in table.values() for stale in values.values()]


def check_changed_values(context: RuleContext) -> Iterator[Candidate]:
    """Yield one candidate for each line, since a fix replaces whole lines."""
    table = context.environment.get_shared(_build_stale_value_table)
    values = table.get(context.symbol, {}) if table else {}
    for _, offsets in groupby(sorted(values), lambda offset: context.doc.get_position(offset)[0]):
        first, *others = (values[offset] for offset in offsets)
        edits = first.edits and [edit for stale in (first, *others) for edit in stale.edits]
        key = first.fingerprint_key or create_line_fingerprint_key(context, first.value.start, first.value.text)
        yield context.create_candidate(
            first.kind, first.value.span, fix=edits, fingerprint_key=key, cause=first.change.cause
        )
