"""What a rule or the judge yields: a located mistake with its evidence, before any message is written."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.fixes import create_edit_fix
from engine.types.finding import Cause, Edit, FindingSource, Fix, ModelQuotes
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Symbol


class Wording(str):
    """Evidence in docverb's own words, which a message shows as it is. Never build one from reviewed text."""


# A message shows a plain string as a code span, a tuple as a list of code spans, and a number as it is.
Evidence = str | int | tuple[str, ...] | Wording


@dataclass(frozen=True, slots=True)
class Kind:
    """One check of a rule, whose precision is measured on its own."""

    rule: str
    name: str
    # A format string. Its fields are the keys of `Candidate.evidence`, and `subject` ("comment" or "page"),
    # `words` (the text in `Candidate.span`) and `cause` (the description of `Candidate.cause`).
    template: str
    confidence: float
    source: FindingSource = "rule"


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    kind: Kind
    symbol: Symbol
    file: ParsedFile = field(compare=False, repr=False)
    # The half-open range of the false words in `symbol.doc.raw`. An undocumented symbol has an empty range.
    span: tuple[int, int]
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    # Edits of `symbol.doc.raw`, or a replacement of whole lines. Empty without a proven correction.
    fix: tuple[Edit, ...] | Fix = ()
    # The edit that made the words false, if the candidate follows from one.
    cause: Cause | None = None
    # See `Finding.fingerprint_key`. The default is `words` in lower case. Baselines and posted comments store it.
    fingerprint_key: str = ""
    # Replaces `kind.confidence`, where a model scores the candidate.
    confidence: float | None = None
    introduced: bool = True
    quotes: ModelQuotes | None = None

    @property
    def words(self) -> str:
        return self.symbol.doc.raw[slice(*self.span)] if self.symbol.doc else ""

    @property
    def key(self) -> tuple[str, str]:
        """Identifies the mistake within its symbol, independently of its position."""
        return self.kind.rule, self.fingerprint_key or self.words.lower()

    @property
    def external_cause(self) -> Cause | None:
        """`cause`, or None if that edit is in the code that the documentation is attached to."""
        symbol, cause = self.symbol, self.cause
        last_line = symbol.line if symbol.kind in ("type", "module") else symbol.end_line
        return None if cause and cause.path == symbol.path and symbol.start_line <= cause.line <= last_line else cause

    def create_line_fix(self) -> Fix | None:
        if isinstance(self.fix, Fix):
            return self.fix
        return create_edit_fix(self.file.source, self.symbol.doc, self.fix) if self.fix and self.symbol.doc else None
