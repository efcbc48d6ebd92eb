"""The names that the examples of a page or a comment import and declare."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter

from engine.comments.example_code import parse_example
from engine.comments.examples import Example, find_examples
from engine.index.proximity import get_language_family
from engine.parsing.languages.calls.extraction import UNWRAP, Chain, Snippet
from engine.parsing.languages.calls.grammars import GRAMMARS_BY_LABEL
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Import, Symbol

# The first line of a comment or a block, and an offset in it.
Position = tuple[int, int]


@dataclass(frozen=True)
class Binding:
    position: Position
    family: str
    imported: Import | None = None
    # A variable's type or initializer, in the form of `DocReference.qualifiers`. Empty if it is unknown.
    value: tuple[str, ...] = ()


def _format_chain(chain: Chain) -> tuple[str, ...]:
    return tuple(step.name + ("()" if step.arguments else "") for step in chain if step.name != UNWRAP)


def _iterate_examples(symbol: Symbol) -> Iterator[Example]:
    yield from find_examples(symbol)
    if symbol.doc and symbol.path.endswith(".mdx") and symbol.doc.raw.startswith("import "):
        yield Example(0, symbol.doc.raw, "javascript")


class ExampleBindings:
    """What the examples of `symbols` bind. An example that declares no language is read as `language`."""

    def __init__(self, symbols: Iterable[Symbol], language: str) -> None:
        self.bindings: dict[str, list[Binding]] = defaultdict(list)
        # The functions and types that the examples declare.
        self.defined_names: set[str] = set()
        # Each with the family of its example's language.
        self.imports: set[tuple[Import, str]] = set()
        # The whole receiver of each member, which may span lines and nested calls.
        self.receivers: dict[Position, tuple[str, ...]] = {}
        for symbol in symbols:
            for example in _iterate_examples(symbol):
                if symbol.doc and (snippet := parse_example(example, GRAMMARS_BY_LABEL.get(language))):
                    self._add_snippet(snippet, symbol.doc.line, example.start)
        for bindings in self.bindings.values():
            bindings.sort(key=attrgetter("position"))

    def _add_snippet(self, snippet: Snippet, line: int, start: int) -> None:
        family = snippet.grammar.language.family
        self.defined_names |= snippet.defined_names
        for imported, offset in snippet.imports:
            self.imports.add((imported, family))
            self.bindings[imported.name].append(Binding((line, start + offset), family, imported))
        for statement in snippet.statements:
            if statement.variable:
                value = _format_chain(statement.declared_type or statement.chain)
                self.bindings[statement.variable].append(Binding((line, start + statement.offset), family, value=value))
            for index, step in enumerate(statement.chain[1:], 1):
                self.receivers[line, start + step.offset] = _format_chain(statement.chain[:index])

    def find_binding(self, name: str, position: Position) -> Binding | None:
        """Return the last binding of `name` before `position`, or else its first one."""
        bindings = self.bindings.get(name, [])
        index = bisect_left(bindings, position, key=attrgetter("position"))
        return bindings[max(0, index - 1)] if bindings else None


@lru_cache(maxsize=256)
def _get_comment_bindings(symbol: Symbol) -> ExampleBindings:
    return ExampleBindings([symbol], symbol.language)


def _create_page_cache(_page: ParsedFile) -> dict[str, ExampleBindings]:
    return {}


@dataclass(frozen=True)
class Scope:
    """The documentation of `symbol` in `file`, in which names are resolved."""

    symbol: Symbol
    file: ParsedFile
    # The file of the declaration that a page is compared with. It supplies the language, and the usual import aliases.
    declaring_file: ParsedFile | None = None

    @property
    def is_page(self) -> bool:
        return self.symbol.kind == "page"

    @property
    def code_file(self) -> ParsedFile:
        """The file whose imports apply where the examples have none."""
        return self.declaring_file if self.is_page and self.declaring_file else self.file

    @property
    def family(self) -> str:
        return get_language_family(self.code_file.source.path)

    @property
    def examples(self) -> ExampleBindings:
        """The bindings of the comment's own examples, or of every example on the page."""
        if not self.is_page:
            return _get_comment_bindings(self.symbol)
        language = next((symbol.language for symbol in self.code_file.symbols), "")
        cache = self.file.get_view(_create_page_cache)
        if language not in cache:
            cache[language] = ExampleBindings(self.file.symbols, language)
        return cache[language]

    @property
    def enclosing_types(self) -> tuple[str, ...]:
        """The names of the types that a comment is in or on, outermost first."""
        symbol = self.symbol
        is_in_type = symbol.kind == "inline" and any(
            other.kind == "type" for other in self.file.symbols_by_name.get(symbol.name, ())
        )
        return (*symbol.scope, symbol.name) if symbol.kind == "type" or is_in_type else symbol.scope

    def get_position(self, offset: int) -> Position:
        return self.symbol.doc.line if self.symbol.doc else 0, offset
