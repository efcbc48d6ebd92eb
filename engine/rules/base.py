"""The definition of a rule, and the context in which it checks a symbol."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, get_args

from engine.candidates import Candidate, Evidence, Kind
from engine.classifiers.model_store import ModelStore
from engine.comments.prose import mask_comment_markers
from engine.comments.sentences import Sentence, parse_first_sentence
from engine.comments.siblings import SiblingIndex
from engine.diff.comparison import Comparison
from engine.index.symbol_table import RepositoryIndex
from engine.parsing.tokens import extract_code_words
from engine.rules.coverage import Coverage
from engine.types.finding import Cause, Edit, Fix
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Doc, Function, Symbol, SymbolKind

Severity = Literal["warning", "notice"]
ALL_KINDS: frozenset[SymbolKind] = frozenset(get_args(SymbolKind))


Shared = TypeVar("Shared")


@dataclass(frozen=True)
class RuleEnvironment:
    """What the rules share in one run. `check` has no change."""

    models: ModelStore
    # The repository after the change.
    index: RepositoryIndex
    comparison: Comparison | None = None
    coverage: Coverage = field(default_factory=Coverage)
    _shared: dict[Callable[["RuleEnvironment"], Any], Any] = field(default_factory=dict, init=False, repr=False)

    def is_removed(self, name: str) -> bool:
        """Return whether `name` occurs nowhere in the repository's code. The first call loads the index."""
        return not self.index.occurs_in_code(name)

    def get_shared(self, build: Callable[["RuleEnvironment"], Shared]) -> Shared:
        """Return `build(self)`, computed once for the run."""
        if build not in self._shared:
            self._shared[build] = build(self)
        value: Shared = self._shared[build]
        return value


def _build_sibling_index(file: ParsedFile) -> SiblingIndex:
    return SiblingIndex(file.functions)


@dataclass(frozen=True)
class RuleContext:
    """One symbol to check."""

    symbol: Symbol
    file: ParsedFile
    environment: RuleEnvironment
    # The symbol before the change; None if it is new, or if there is no change.
    old_symbol: Symbol | None = None
    # False for a symbol that the change did not modify, in a changed file or from `Rule.find_affected`.
    is_changed: bool = True

    @property
    def function(self) -> Function:
        """`symbol`, for a rule whose `kinds` is only `function`."""
        assert isinstance(self.symbol, Function)
        return self.symbol

    @property
    def old(self) -> Function | None:
        """`old_symbol`, if it is a function."""
        return self.old_symbol if isinstance(self.old_symbol, Function) else None

    @property
    def doc(self) -> Doc:
        """The doc comment, for a rule that checks documented symbols."""
        assert self.symbol.doc
        return self.symbol.doc

    @property
    def text(self) -> str:
        """The doc comment with its markers replaced by spaces, so that offsets are those of `doc.raw`."""
        return mask_comment_markers(self.doc)

    @property
    def sentence(self) -> Sentence | None:
        return parse_first_sentence(self.symbol)

    @property
    def siblings(self) -> SiblingIndex:
        return self.file.get_view(_build_sibling_index)

    @property
    def file_identifiers(self) -> frozenset[str]:
        """The identifiers in the file's code and string literals."""
        return self.file.get_view(extract_code_words)

    def old_comment_contains(self, phrase: str) -> bool:
        """Return whether the doc comment contained `phrase`, between word boundaries, before the change."""
        old_doc = self.old_symbol.doc if self.old_symbol else None
        return bool(old_doc and re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", old_doc.raw))

    def find_code_line(self, fragment: str) -> str:
        """Return the function's first line that contains `fragment`, or `fragment` if there is none."""
        prefix = r"(?<!\w)" if fragment[0].isalnum() else ""
        suffix = r"(?!\w)" if fragment[-1].isalnum() else ""
        pattern = re.compile(prefix + re.escape(fragment) + suffix)
        lines = filter(pattern.search, [*self.function.own_body.split("\n"), self.function.signature])
        return next((line.strip().removeprefix("{").removesuffix("}") for line in lines), fragment)

    def create_candidate(
        self,
        kind: Kind,
        span: tuple[int, int],
        *,
        fix: Sequence[Edit] | Fix = (),
        fingerprint_key: str = "",
        cause: Cause | None = None,
        confidence: float | None = None,
        **evidence: Evidence,
    ) -> Candidate:
        """Return a candidate on `span` of the doc comment. `evidence` has the fields of `kind.template`."""
        return Candidate(
            kind=kind,
            symbol=self.symbol,
            file=self.file,
            span=span,
            evidence=evidence,
            fix=fix if isinstance(fix, Fix) else tuple(fix),
            cause=cause,
            fingerprint_key=fingerprint_key,
            confidence=confidence,
        )


# Takes a batch, so that a model can run on all of it at once, and returns each context's candidates in order.
BatchCheck = Callable[[Sequence[RuleContext]], Iterable[Iterable[Candidate]]]


def check_individually(check: Callable[[RuleContext], Iterable[Candidate]]) -> BatchCheck:
    """Adapt `check`, which needs no batching, to the `Rule.check` signature."""
    return lambda contexts: map(check, contexts)


@dataclass(frozen=True)
class RuleExample:
    """A rule's test case, which is also its illustration in docs/rules.md."""

    title: str
    path: str
    code: str
    # The lines after the fix; empty for a finding without a fix; None if the rule must report nothing.
    fixed: str | None
    # A fragment of `code`, and its text before the change.
    before: tuple[str, str] | None = None
    # The repository's other files, by path. `before` applies to these too.
    other_files: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Rule:
    name: str
    description: str
    # None for a rule that only the judge reports.
    check: BatchCheck | None
    examples: Sequence[RuleExample]
    severity: Severity = "warning"
    kinds: frozenset[SymbolKind] = frozenset(["function"])
    # False for a rule about new symbols that have no documentation.
    requires_doc: bool = True
    # The rule also receives the symbols in changed files that the change did not modify.
    checks_unchanged: bool = False
    # Finds the symbols, in any file, that a change may have made false. `checks_unchanged` must be set too.
    find_affected: Callable[[RuleEnvironment], Iterable[tuple[Symbol, ParsedFile]]] | None = None
    # One finding stands for the whole first sentence, and suppresses later rules' findings in it.
    covers_first_sentence: bool = False
    # The findings are about tags, so `covers_first_sentence` does not suppress them.
    checks_tags: bool = False
