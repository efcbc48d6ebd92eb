"""The `missing-doc` rule: a new public function or type has no doc comment. An accepted draft is its fix."""

from collections.abc import Iterable, Sequence
from typing import TypeGuard

from engine.candidates import Candidate, Kind
from engine.rules import confidence
from engine.rules.base import Rule, RuleContext
from engine.rules.missing_doc import exemptions
from engine.rules.missing_doc.conventions import exclude_undocumented_groups
from engine.rules.missing_doc.private_modules import exclude_private
from engine.rules.missing_doc.type_exemptions import is_candidate_type
from engine.types.parsed_file import ParsedFile
from engine.types.repository import Repository
from engine.types.symbol import Function, Symbol, Type

NAME = "missing-doc"
UNDOCUMENTED = Kind(NAME, "undocumented", "{name} is new and public, and has no doc comment.", confidence.CERTAIN)


def create_candidate(context: RuleContext) -> Candidate:
    return context.create_candidate(UNDOCUMENTED, (0, 0), name=context.symbol.name)


def is_draftable(symbol: Symbol) -> TypeGuard[Function]:
    return isinstance(symbol, Function) and symbol.role == "function"


def select_undocumented(symbols: Iterable[tuple[Symbol, ParsedFile]], repository: Repository) -> list[Symbol]:
    """Return the functions and types among `symbols` that are public API and that no comment documents."""
    candidates = [
        symbol
        for symbol, file in symbols
        if not symbol.ignores_rule(NAME)
        if (isinstance(symbol, Type) and is_candidate_type(symbol, file))
        or (isinstance(symbol, Function) and exemptions.is_candidate(symbol, file.functions_by_name[symbol.name]))
    ]
    public_symbols = exclude_private(candidates, repository)
    functions = [symbol for symbol in public_symbols if isinstance(symbol, Function)]
    undocumented_functions = set(exemptions.exclude_documented_elsewhere(functions, repository))
    return [symbol for symbol in public_symbols if isinstance(symbol, Type) or symbol in undocumented_functions]


def _check_symbols(contexts: Sequence[RuleContext]) -> list[list[Candidate]]:
    repository = contexts[0].environment.index.repository
    undocumented = select_undocumented(((context.symbol, context.file) for context in contexts), repository)
    reported_symbols = set(exclude_undocumented_groups(undocumented, repository))
    return [[create_candidate(context)] if context.symbol in reported_symbols else [] for context in contexts]


RULE = Rule(
    NAME,
    "A new public function or type has no doc comment.",
    _check_symbols,
    examples=(),
    severity="notice",
    kinds=frozenset(["function", "type"]),
    requires_doc=False,
)
