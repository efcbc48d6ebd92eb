"""Find the functions whose parameters the reviewed change altered, and the examples that may call them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.comments.examples import find_examples
from engine.parsing.file_classification import is_production_path
from engine.rules.base import RuleEnvironment
from engine.rules.impact import MentionSearch
from engine.rules.stale_example import NAME
from engine.text.tokenization import IDENTIFIER
from engine.types.finding import Cause, quote_code
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function, Symbol


def _get_called_name(function: Function) -> str:
    return function.scope[-1] if function.role == "constructor" and function.scope else function.name


@dataclass(frozen=True)
class SignatureChange:
    old: Function
    # For a removed overload, one of the remaining ones.
    new: Function

    @property
    def cause(self) -> Cause:
        return Cause(
            self.new.path, self.new.line, f"changes the parameters of {quote_code(_get_called_name(self.new))}"
        )


class SignatureChanges:
    """Obtain it with `environment.get_shared(SignatureChanges)`. It is empty without a change."""

    def __init__(self, environment: RuleEnvironment) -> None:
        self._changes: dict[tuple[str, str], list[SignatureChange]] = defaultdict(list)
        self.called_names: set[str] = set()
        comparison = environment.comparison
        files = {file.source.path: file for file in comparison.files} if comparison else {}
        for change in comparison.function_changes if comparison else ():
            old, new = change.old, change.function
            if old is None or old.name != new.name or new.path not in files or not is_production_path(new.path):
                continue
            if change.status == "removed":
                overloads = files[new.path].functions_by_name.get(old.name, ())
                new = next((overload for overload in overloads if overload.scope == old.scope), old)
            if old.parameters != new.parameters or ("?" in old.signature and old.signature != new.signature):
                self._changes[new.path, new.qualified_name].append(SignatureChange(old, new))
                self.called_names.add(_get_called_name(new))

    def list_changes(self, overloads: Sequence[Function]) -> list[SignatureChange]:
        keys = dict.fromkeys((function.path, function.qualified_name) for function in overloads)
        return [change for key in keys for change in self._changes.get(key, ())]

    def is_affected(self, symbol: Symbol) -> bool:
        """Return whether an example of `symbol` has the name of a changed function."""
        examples = find_examples(symbol) if self.called_names else ()
        return any(not self.called_names.isdisjoint(IDENTIFIER.findall(example.code)) for example in examples)


def find_affected_symbols(environment: RuleEnvironment) -> Iterator[tuple[Symbol, ParsedFile]]:
    changes, search = environment.get_shared(SignatureChanges), MentionSearch(environment, NAME)
    paths = (path for name in sorted(changes.called_names) for path in search.find_documentation_paths(name))
    for file in search.load_files(paths):
        yield from ((symbol, file) for symbol in file.symbols if changes.is_affected(symbol))
