"""The results of a review: findings, their fixes, summaries, and an account of what was checked."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Literal

from engine.types.source import replace_invalid_utf8
from engine.types.symbol import SymbolKind

_MAX_QUOTE_LENGTH = 100

FindingSource = Literal["rule", "model"]


@dataclass(frozen=True, slots=True, order=True)
class Edit:
    """Replaces a range of a doc comment."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Fix:
    """Replaces whole lines. `text` and `replaced` are joined by LF, and have no final line terminator."""

    start_line: int
    end_line: int
    text: str
    replaced: str

    @property
    def is_utf8(self) -> bool:
        """False if `text` has other bytes, which `--fix` preserves but JSON and forges cannot carry."""
        return replace_invalid_utf8(self.text) == self.text


@dataclass(frozen=True, slots=True)
class Cause:
    """The edit that made documentation false. Findings with equal causes are posted together."""

    # On the new side. For a deletion, the line that follows it; 0 if the file is deleted.
    path: str
    line: int
    # Completes "This change ...", as in "renames `a` to `b`".
    description: str


@dataclass(frozen=True, slots=True)
class ModelQuotes:
    """The text that a model's finding rests on. Posted comments store the fields in this order."""

    # The false words, and the line of code that contradicts them.
    words: str
    evidence: str
    evidence_path: str
    # Set for posting: how often each occurs in its file, and how many ignore directives the words' file has.
    words_count: int = 0
    evidence_count: int = 0
    directive_count: int = 0


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    path: str
    line: int
    # The qualified name of the symbol.
    function: str
    # Any text from the reviewed code is in backticks, added by `quote_code`.
    message: str
    fix: Fix | None
    confidence: float
    # The text of `line`, and the half-open range of columns to underline in it.
    excerpt: str
    columns: tuple[int, int]
    # Distinguishes this finding from others with the same `rule` and `function`, independently of its position.
    fingerprint_key: str
    # The symbol's first and last line, including its doc comment.
    span: tuple[int, int]
    # The digest of the reviewed file. `--fix` writes only to a file with the same digest.
    source_digest: str = ""
    kind: SymbolKind = "function"
    # The reviewed change caused the mistake. Always False without a change.
    introduced: bool = True
    # Set if the edit is outside the documented symbol.
    cause: Cause | None = None
    source: FindingSource = "rule"
    # The name of the rule's check that reported it.
    check: str = ""
    quotes: ModelQuotes | None = None


@dataclass(frozen=True, slots=True)
class SkippedFile:
    """A file, or a part of one, that was not read."""

    path: str
    reason: str
    # The first and last line of the part; None for the whole file.
    lines: tuple[int, int] | None = None


@dataclass(frozen=True, slots=True)
class RelatedPassage:
    """Documentation that describes changed code, and that no model judged."""

    path: str
    line: int
    # The qualified name of the changed symbol that it describes.
    symbol: str


@dataclass(frozen=True, slots=True)
class Usage:
    """The judge's cost and coverage. The field names are the keys of `usage` in the JSON report."""

    requests: int = 0
    cached_requests: int = 0
    # Of the requests that were not cached. Estimated where the transport reports none.
    input_tokens: int = 0
    output_tokens: int = 0
    judged_passages: int = 0
    # Beyond the token budget, in a request without a valid reply, or audited without any code as evidence.
    unjudged_passages: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(sum, zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True, slots=True)
class Report:
    findings: tuple[Finding, ...] = ()
    file_count: int = 0
    function_count: int = 0
    documented_count: int = 0
    # The comments and page blocks that were checked, on symbols of every kind.
    comment_count: int = 0
    # The findings that a baseline lists, which are not in `findings`.
    baselined_count: int = 0
    skipped: tuple[SkippedFile, ...] = ()
    # Messages for the user: limits that were reached, and components that could not run.
    notes: tuple[str, ...] = ()
    # The rules that did not check every symbol, so that an absent finding may not be fixed.
    incomplete_rules: frozenset[str] = frozenset()
    # The changed files whose old side could not be read, so that the rules could not compare the two sides.
    unread_old_paths: frozenset[str] = frozenset()
    # Most related first.
    related: tuple[RelatedPassage, ...] = ()
    usage: Usage = Usage()

    @classmethod
    def merge(cls, reports: Sequence["Report"]) -> "Report":
        return cls(
            findings=tuple(finding for report in reports for finding in report.findings),
            file_count=sum(report.file_count for report in reports),
            function_count=sum(report.function_count for report in reports),
            documented_count=sum(report.documented_count for report in reports),
            comment_count=sum(report.comment_count for report in reports),
            baselined_count=sum(report.baselined_count for report in reports),
            skipped=tuple(skipped for report in reports for skipped in report.skipped),
            notes=tuple(dict.fromkeys(note for report in reports for note in report.notes)),
            incomplete_rules=frozenset(rule for report in reports for rule in report.incomplete_rules),
            unread_old_paths=frozenset(path for report in reports for path in report.unread_old_paths),
            related=tuple(passage for report in reports for passage in report.related),
            usage=sum((report.usage for report in reports), Usage()),
        )


@dataclass(frozen=True)
class FunctionSummary:
    """The field names are the keys of `docverb summarize --format json`."""

    path: str
    line: int
    function: str
    language: str
    category: str
    action_word: str
    summary: str
    summarizer: str
    # The expected ROUGE-L against the author's own summary.
    confidence: float


def quote_code(text: str) -> str:
    """Return `text` from the reviewed code as a one-line code span that it cannot escape from."""
    line = " ".join(replace_invalid_utf8(text).replace("`", "'").split()) or "?"
    return f"`{line}`" if len(line) <= _MAX_QUOTE_LENGTH else f"`{line[: _MAX_QUOTE_LENGTH - 3]}...`"
