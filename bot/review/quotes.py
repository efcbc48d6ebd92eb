"""The quotes that a model's finding rests on. Its comment stores them, so that a later review can look for them."""

import base64
import json
import re
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cached_property

from bot.git.snapshot import Snapshot
from engine.types.finding import Finding, ModelQuotes
from engine.types.source import UnreadableError

# This format is stored in posted comments, so every later release must parse it.
_MARKER = re.compile(r" <!-- docverb:1 quotes ([A-Za-z0-9+/=]+) -->$")
_CODE_SPAN = re.compile(r"`([^`]+)`")
_COMMENT_MARKER = re.compile(r"^[ \t]*(?://[/!]?|#+|\*|>)", re.MULTILINE)
_TOKEN = re.compile(r"\w+|[^\w\s]")
_MAX_QUOTE_TOKENS = 80
IGNORE_DIRECTIVE = "docverb: ignore"


def _split_tokens(text: str) -> list[str]:
    """Split `text` so that rewrapping a comment changes nothing. A message has apostrophes for backticks."""
    return _TOKEN.findall(_COMMENT_MARKER.sub("", text).replace("`", "'"))


def count_occurrences(quote: str, text: str) -> int:
    # Two spaces separate the tokens, so that adjacent occurrences share none.
    quote_text, full_text = ("  ".join(_split_tokens(part)) for part in (quote, text))
    return f" {full_text} ".count(f" {quote_text} ")


def read_text(snapshot: Snapshot, path: str) -> str:
    """Return the text of `path`, or "" if it is absent or unreadable."""
    with suppress(UnreadableError):
        return "\n".join(snapshot.read(path).lines)
    return ""


def count_quotes(finding: Finding, head: Snapshot) -> ModelQuotes | None:
    """Return `finding.quotes`, shortened, with their numbers of occurrences at `head`."""
    if not (quotes := finding.quotes):
        return None
    words, evidence = (" ".join(_split_tokens(text)[:_MAX_QUOTE_TOKENS]) for text in (quotes.words, quotes.evidence))
    text = read_text(head, finding.path)
    return ModelQuotes(
        words=words,
        evidence=evidence,
        evidence_path=quotes.evidence_path,
        words_count=count_occurrences(words, text),
        evidence_count=count_occurrences(evidence, read_text(head, quotes.evidence_path)),
        directive_count=count_occurrences(IGNORE_DIRECTIVE, text),
    )


def format_message(finding: Finding) -> str:
    """Return the message of `finding`, followed by its quotes in a hidden marker."""
    if not finding.quotes:
        return finding.message
    encoded = base64.b64encode(json.dumps(astuple(finding.quotes)).encode()).decode()
    return f"{finding.message} <!-- docverb:1 quotes {encoded} -->"


@dataclass(frozen=True)
class PostedFinding:
    """A finding as a posted comment records it."""

    path: str
    rule: str
    # As `format_message` returned it.
    text: str

    @property
    def message(self) -> str:
        return _MARKER.sub("", self.text)

    @cached_property
    def quotes(self) -> ModelQuotes | None:
        # A maintainer can edit a comment.
        with suppress(ValueError, TypeError):
            if match := _MARKER.search(self.text):
                return ModelQuotes(*json.loads(base64.b64decode(match[1])))
        return None

    @cached_property
    def code_spans(self) -> list[str]:
        return list_code_spans(self.message)

    def is_same_mistake(self, finding: Finding) -> bool:
        """Return whether `finding` is about the same words, whatever its key is."""
        if self.path != finding.path:
            return False
        if self.quotes and finding.quotes:
            shorter, longer = sorted((self.quotes.words, finding.quotes.words), key=len)
            return count_occurrences(shorter, longer) > 0
        if self.rule != finding.rule and not (self.quotes or finding.quotes):
            return False
        first_spans = list_code_spans(finding.message)[:1]
        return self.message == finding.message or (bool(first_spans) and first_spans == self.code_spans[:1])


def list_code_spans(message: str) -> list[str]:
    """Return the reviewed text that `message` quotes, without the end that `quote_code` cut off."""
    return [re.sub(r"\w*\.\.\.$", "", span) or span for span in _CODE_SPAN.findall(message)]
