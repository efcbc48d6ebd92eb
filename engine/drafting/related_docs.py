"""Find the documentation of the symbols that a function implements, accesses, calls or returns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from engine.comments.sentences import extract_summary, parse_first_sentence
from engine.drafting.draft_filters import is_well_formed
from engine.text.tokenization import IDENTIFIER, extract_content_stems, split_words
from engine.types.repository import MAX_RETRIEVED_BODY_LENGTH
from engine.types.symbol import Field, Function, Symbol, Type

# The adapter is trained on these strings.
Relation = Literal["implements", "field", "calls", "type", "caller"]

_CALL = re.compile(r"(?:(?P<own>\b(?:self|this|Self|cls)(?:\.|->|::))|(?P<other>\.|->|::))?\b(?P<name>\w+)\s*\(")
# A name with more documented declarations than this is ambiguous.
_MAX_DECLARATIONS = 50
# In a body of at most this many characters, a callee is relevant even if its name shares no word with the caller's.
_MAX_SHORT_BODY_LENGTH = 120


@dataclass(frozen=True, slots=True)
class RelatedDoc:
    relation: Relation
    symbol: Symbol
    # The first sentence of the symbol's doc comment.
    summary: str


def _extract_sentence(symbol: Symbol) -> str:
    if isinstance(symbol, Function):
        return extract_summary(symbol)
    sentence = parse_first_sentence(symbol)
    return sentence.text if sentence and sentence.text.isascii() else ""


def _count_shared_stems(first: Symbol, second: Symbol) -> int:
    return len(extract_content_stems(first.name) & extract_content_stems(second.name))


class RelatedDocIndex:
    """Resolves names lexically, among the documented `symbols`."""

    def __init__(self, symbols: Iterable[Symbol]) -> None:
        self._symbols_by_name: dict[str, list[Symbol]] = defaultdict(list)
        self._callers_by_name: dict[str, list[Function]] = defaultdict(list)
        for symbol in symbols:
            if symbol.doc:
                self._symbols_by_name[symbol.name].append(symbol)
                if isinstance(symbol, Function):
                    for name in {call["name"] for call in _CALL.finditer(symbol.body[:MAX_RETRIEVED_BODY_LENGTH])}:
                        self._callers_by_name[name].append(symbol)

    def find_docs(self, function: Function) -> list[RelatedDoc]:
        """Return at most one doc per relation, the most relevant relation first, and never that of `function`."""
        symbols_by_relation: dict[Relation, Iterable[Symbol]] = {
            "implements": self._find_implemented(function),
            "field": self._find_fields(function),
            "calls": self._find_callees(function),
            "type": self._find_result_types(function),
            "caller": self._find_callers(function),
        }
        docs = []
        for relation, symbols in symbols_by_relation.items():
            for symbol in sorted(symbols, key=lambda symbol: -_count_shared_stems(symbol, function)):
                if (summary := _extract_sentence(symbol)) and is_well_formed(summary):
                    docs.append(RelatedDoc(relation, symbol, summary))
                    break
        return docs

    def _get_symbols(self, name: str) -> list[Symbol]:
        symbols = self._symbols_by_name.get(name, [])
        return symbols if len(symbols) <= _MAX_DECLARATIONS else []

    def _get_other_functions(self, name: str, function: Function) -> list[Function]:
        return [
            other for other in self._get_symbols(name) if isinstance(other, Function) and not function.is_same(other)
        ]

    def _find_implemented(self, function: Function) -> Iterator[Function]:
        for other in self._get_other_functions(function.name, function):
            if set(other.scope[-1:]) & set(function.bases) and len(other.parameters) == len(function.parameters):
                yield other

    def _find_fields(self, function: Function) -> Iterator[Field]:
        for name in dict.fromkeys(IDENTIFIER.findall(function.body[:MAX_RETRIEVED_BODY_LENGTH])):
            for other in self._get_symbols(name):
                is_member = other.scope[-1:] == function.scope[-1:]
                if is_member and isinstance(other, Field) and _count_shared_stems(other, function):
                    yield other

    def _find_callees(self, function: Function) -> Iterator[Function]:
        is_short = len(" ".join(function.body.split())) <= _MAX_SHORT_BODY_LENGTH
        for call in _CALL.finditer(function.body[:MAX_RETRIEVED_BODY_LENGTH]):
            callees = self._get_other_functions(call["name"], function)
            if not call["other"]:
                callees = [callee for callee in callees if callee.scope[-1:] in ((), function.scope[-1:])]
            elif len(callees) > 1 or len(split_words(call["name"])) < 2:
                # The receiver's type is unknown, so only a distinctive name resolves.
                continue
            yield from (callee for callee in callees if is_short or _count_shared_stems(callee, function))

    def _find_result_types(self, function: Function) -> Iterator[Type]:
        for name in IDENTIFIER.findall(function.result):
            if name not in function.scope:
                yield from (other for other in self._get_symbols(name) if isinstance(other, Type))

    def _find_callers(self, function: Function) -> Iterator[Function]:
        for caller in self._callers_by_name.get(function.name, [])[:_MAX_DECLARATIONS]:
            if caller.path == function.path and caller.name != function.name:
                yield caller
