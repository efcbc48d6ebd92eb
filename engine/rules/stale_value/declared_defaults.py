"""A stated default differs from the one that the code declares. This needs no change."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction

from engine.candidates import Candidate, Kind
from engine.comments.parsed_doc import parse_doc
from engine.comments.value_statements import list_scalars
from engine.comments.value_subjects import ValueStatement, iterate_cell_statements, list_value_statements
from engine.diff.impact.declared_values import Binding, find_bindings
from engine.index.resolution import Resolver
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.stale_value import NAME
from engine.rules.stale_value.ownership import OwnershipResolver, is_own_statement
from engine.text.option_names import get_option_key
from engine.text.quantities import Value, list_scales
from engine.text.stubs import is_stub
from engine.types.symbol import Field, Function

_TEMPLATE = (
    "The {subject} gives {name} the default {words}, but %s {expression}. Either the {subject} or the code is wrong."
)
PARAMETER_DEFAULT = Kind(NAME, "parameter-default", _TEMPLATE % "the signature has", confidence.VERY_HIGH)
FIELD_DEFAULT = Kind(NAME, "field-default", _TEMPLATE % "line {line} initializes it to", confidence.HIGH)
OPTION_DEFAULT = Kind(NAME, "option-default", _TEMPLATE % "line {line} of {path} has", confidence.HIGH)
TABLE_DEFAULT = Kind(NAME, "table-default", OPTION_DEFAULT.template, confidence.HIGH)

_KINDS_BY_ROLE = {"parameter": PARAMETER_DEFAULT, "option": OPTION_DEFAULT}
# Any other constant may be an identifier, such as the number of the option whose default is stated.
_DEFAULT_CONSTANT = compile_lazily(r"(?i)default|dflt|timeout|size|max|min|limit|interval")


def _is_sentinel(binding: Binding, value: Value) -> bool:
    """Return whether other code may replace `value` with the effective default."""
    symbol, data = binding.symbol, value.data
    if isinstance(symbol, Field) and (
        symbol.construct in ("constant", "macro", "enum-member") or symbol.name.isupper()
    ):
        if symbol.construct == "enum-member" or not (_DEFAULT_CONSTANT.search(symbol.name) or isinstance(data, bool)):
            return True
    if isinstance(symbol, Function) and binding.role == "parameter" and data != "":
        is_tested = is_stub(symbol) or re.search(rf"\b{re.escape(binding.name)}\s*(?:[=!<>|]|or\b|else\b)", symbol.body)
        return bool(is_tested) and isinstance(data, Fraction) and data <= 0
    return data == "" or (isinstance(data, Fraction) and data <= 0)


def _contradicts(statement: ValueStatement, binding: Binding, value: Value) -> bool:
    stated, doc = statement.value, parse_doc(statement.symbol)
    if (
        type(stated.data) is not type(value.data)
        or stated.text.lower().endswith("abled")
        or _is_sentinel(binding, value)
    ):
        return False
    if isinstance(value.data, str):
        is_literal = binding.expression[0] in "\"'"
        return is_literal and stated.text.lower().removeprefix("./") != value.data.lower().removeprefix("./")
    # The sentence may restate the value in another unit: "Defaults to 5 (5000 ms)".
    rest_of_line = doc.prose[stated.end : doc.find_sentence(stated.start).end].partition("\n")[0]
    restatements = [] if isinstance(value.data, bool) else list_scalars(rest_of_line)
    return not any(other.find_scale(value, binding.name) for other in (stated, *restatements))


def _list_own_defaults(statement: ValueStatement, context: RuleContext) -> tuple[list[Binding], list[Binding]]:
    """Return the declared defaults of what `statement` documents, and the other bindings that may override them."""
    symbol, bindings = context.symbol, find_bindings(context.file, statement.subject.name)
    own = [binding for binding in bindings if is_own_statement(statement, binding)]
    declared = [b for b in own if b.role in ("parameter", "option")]
    if declared:
        return declared, own
    # The accessor may convert the field's value.
    if isinstance(symbol, Function) and get_option_key(symbol.name) != statement.key:
        return [], []
    in_constructors = [b for b in bindings if isinstance(b.symbol, Function) and b.symbol.role == "constructor"]
    declared = [b for b in own if b.role == "field" and b.key == statement.key]
    overriding = [b for b in in_constructors if declared and b.container[:-1] == declared[0].container]
    return declared + overriding or [b for b in own if b.role == "constructor"], bindings


def _list_option_defaults(statement: ValueStatement, context: RuleContext) -> tuple[list[Binding], list[Binding]]:
    """Return the defaults that code anywhere in the package applies to a member of an options type."""
    field, resolver = context.symbol, context.environment.index.get_view(Resolver)
    bindings = context.environment.get_shared(OwnershipResolver).list_bindings(field.name, field.path) or []
    declared = [
        binding
        for binding in bindings
        if binding.role == "option" and binding.name == field.name and field.scope[-1] in binding.type_names
        if {found.path for found in resolver.find_types(field.scope[-1], binding.file)} == {field.path}
    ]
    return declared, bindings


def _list_table_defaults(statement: ValueStatement, context: RuleContext) -> tuple[list[Binding], list[Binding]]:
    """Return the declared defaults whose owner the table documents, by its headings or by its other rows."""
    ownership = context.environment.get_shared(OwnershipResolver)
    bindings = ownership.list_bindings(statement.subject.name, context.symbol.path) or []
    declared = [b for b in bindings if b.is_default and ownership.is_eligible(statement, context.file, b)]
    match_counts = {binding: len(ownership.list_context_matches(statement, binding)) for binding in declared}
    if best_count := max(match_counts.values(), default=0):
        return [binding for binding in declared if match_counts[binding] == best_count], bindings
    is_only_declaration = len(statement.key) > 1 and len([binding for binding in bindings if binding.value]) == 1
    return [b for b in declared if is_only_declaration and b.value and b.name == statement.subject.name], bindings


def _check_statement(statement: ValueStatement, context: RuleContext) -> Candidate | None:
    symbol = context.symbol
    if statement.phrase.form == "cell":
        declared, others = _list_table_defaults(statement, context)
    elif isinstance(symbol, Field) and symbol.traits.has_destructuring and symbol.scope and not symbol.value:
        declared, others = (
            _list_option_defaults(statement, context) if statement.subject.name == symbol.name else ([], [])
        )
        declared, others = (declared, others) if declared else _list_own_defaults(statement, context)
    else:
        declared, others = _list_own_defaults(statement, context)
    values = {binding.value for binding in declared}
    if len(values) != 1 or (value := values.pop()) is None or not _contradicts(statement, declared[0], value):
        return None
    binding, stated = declared[0], statement.value
    scales = list_scales(stated.unit, value, binding.name)
    if not scales or any(other.value and stated.find_scale(other.value, other.name) for other in others):
        return None
    kind = TABLE_DEFAULT if symbol.kind == "page" else _KINDS_BY_ROLE.get(binding.role, FIELD_DEFAULT)
    is_editable = len(scales) == 1 and statement.phrase.form != "apposition"
    return context.create_candidate(
        kind,
        stated.span,
        fix=stated.create_edits(context.text, value, scales[0]) if is_editable else (),
        fingerprint_key=statement.literal.lower() if kind is PARAMETER_DEFAULT else "",
        name=binding.name,
        expression=binding.expression,
        line=binding.line,
        path=binding.path,
    )


def _select_defaults(statements: Sequence[ValueStatement]) -> Iterator[ValueStatement]:
    """Yield the unconditional statements, except where a subject has several different defaults."""
    statements_by_key = defaultdict(list)
    for statement in statements:
        is_bare_word = isinstance(statement.value.data, str) and statement.literal == statement.value.text
        if statement.phrase.form != "constant" and not is_bare_word:
            statements_by_key[statement.key].append(statement)
    for first, *others in statements_by_key.values():
        if all(other.value.data == first.value.data for other in others):
            yield from (statement for statement in (first, *others) if statement.is_unconditional)


def check_declared_defaults(context: RuleContext) -> Iterator[Candidate]:
    symbol = context.symbol
    if symbol.kind == "page":
        statements = list(iterate_cell_statements(symbol, context.file))
    else:
        has_default = symbol.kind != "inline" and re.search(r"efault|\[[\w.$]+ ?=", context.doc.raw)
        statements = list_value_statements(symbol, context.file) if has_default else []
    yield from filter(None, (_check_statement(statement, context) for statement in _select_defaults(statements)))
