"""What the rules share when they follow a change into other files: its edits, and a bounded file loader."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256

from engine.diff.impact.file_edits import FileEdit, list_file_edits
from engine.parsing.file_classification import is_production_path
from engine.parsing.files import is_reviewed_path
from engine.rules.base import RuleContext, RuleEnvironment
from engine.types.finding import Cause
from engine.types.parsed_file import ParsedFile
from engine.types.source import UnreadableError, decode, encode
from engine.types.symbol import Symbol

# For each rule, in addition to the changed files.
MAX_PARSED_FILES = 400


def get_file_edits(environment: RuleEnvironment) -> list[FileEdit]:
    """Return the edits of the reviewed change. Call it through `environment.get_shared`."""
    return list_file_edits(environment.comparison) if environment.comparison else []


def _index_line_numbers(file: ParsedFile) -> dict[str, list[int]]:
    line_numbers: dict[str, list[int]] = defaultdict(list)
    for number, text in enumerate(file.source.lines, 1):
        line_numbers[" ".join(text.split())].append(number)
    return line_numbers


def create_line_fingerprint_key(context: RuleContext, offset: int, words: str) -> str:
    """Return a key for the line at `offset` that is unique in the file, and independent of the line's number."""
    number, _ = context.doc.get_position(offset)
    text = " ".join(context.file.source.get_line(number).split())
    ordinal = context.file.get_view(_index_line_numbers)[text].index(number)
    return f"{words}:{sha256(encode(text)).hexdigest()[:8]}:{ordinal}"


def format_impact_message(symbol: Symbol, claim: str, description: str) -> str:
    return f"The {'page' if symbol.kind == 'page' else 'comment'} {claim}, but this change {description}."


def get_external_cause(symbol: Symbol, cause: Cause) -> Cause | None:
    """Return `cause`, or None if the edit is in the code that the documentation of `symbol` is attached to."""
    last_line = symbol.line if symbol.kind in ("type", "module") else symbol.end_line
    return None if cause.path == symbol.path and symbol.start_line <= cause.line <= last_line else cause


class MentionSearch:
    """Loads the files that may have mentions, within `MAX_PARSED_FILES`, and records the limits that are reached."""

    def __init__(self, environment: RuleEnvironment, rule_name: str) -> None:
        assert environment.comparison
        self.index = environment.index
        self.comparison = environment.comparison
        self.changed_files = {file.source.path: file for file in self.comparison.files}
        self._coverage = environment.coverage
        self._rule_name = rule_name
        self._parsed_paths: set[str] = set()
        self.find_code_paths = cache(lambda phrase: tuple(self.index.find_code_paths(phrase)))
        self.find_documentation_paths = cache(lambda phrase: tuple(self.index.find_documentation_paths(phrase)))

    def record_limit(self, limit: str) -> None:
        note = f"{self._rule_name} followed this change only through the first {limit}."
        self._coverage.record_limit(self._rule_name, note)

    def read_text(self, path: str) -> str:
        with suppress(UnreadableError):
            return decode(self.index.repository.read(path).data)
        return ""

    def load_files(self, paths: Iterable[str], prefilter: re.Pattern[str] | None = None) -> Iterator[ParsedFile]:
        """Yield the production source files and current pages among `paths` whose text matches `prefilter`."""
        for path in dict.fromkeys(paths):
            if not is_reviewed_path(path) or not is_production_path(path):
                continue
            if path not in self.changed_files and path not in self._parsed_paths:
                if len(self._parsed_paths) >= MAX_PARSED_FILES:
                    self.record_limit(f"{MAX_PARSED_FILES} other files")
                    continue
                if prefilter and not prefilter.search(self.read_text(path)):
                    continue
                self._parsed_paths.add(path)
            if file := self.index.load_file(path):
                yield file

    @cached_property
    def _old_lines(self) -> set[str]:
        return {line.strip() for file in self.comparison.old_files.values() for line in file.source.lines}

    @cached_property
    def _old_docs(self) -> dict[Symbol, str]:
        changes = (change for change in self.comparison.symbol_changes if change.status == "changed")
        return {change.symbol: change.old.doc.raw for change in changes if change.old and change.old.doc}

    def predates_change(self, symbol: Symbol, offset: int, words: str) -> bool:
        """Return False if the change itself wrote `words`, which are at `offset` in the documentation of `symbol`."""
        file = self.changed_files.get(symbol.path)
        if file is None or symbol.doc is None:
            return True
        line = file.source.get_line(symbol.doc.get_position(offset)[0])
        return line.strip() in self._old_lines or words in self._old_docs.get(symbol, "")
