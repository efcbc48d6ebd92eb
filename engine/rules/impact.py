"""What the rules share when they follow a change into other files: its edits, and a bounded file loader."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from hashlib import sha256
from itertools import product

from engine.diff.impact.file_edits import FileEdit, list_file_edits
from engine.index.similar_names import compute_similarity
from engine.parsing.file_classification import is_production_path
from engine.parsing.languages import detect_language
from engine.parsing.pages.formats import detect_page_format
from engine.rules.base import RuleContext, RuleEnvironment
from engine.types.finding import SkippedFile
from engine.types.parsed_file import ParsedFile
from engine.types.source import encode
from engine.types.symbol import Symbol

# For each rule, in addition to the changed files.
MAX_PARSED_FILES = 5000
# Further edited lines with the same words get new fingerprints.
_MAX_MATCHED_LINES = 100

_LineKey = tuple[str, int]
_LineKeys = tuple[_LineKey, ...]


def get_file_edits(environment: RuleEnvironment) -> list[FileEdit]:
    """Return the edits of the reviewed change. Call it through `environment.get_shared`."""
    return list_file_edits(environment.comparison) if environment.comparison else []


def _list_line_keys(file: ParsedFile) -> list[tuple[str, int]]:
    """Return each line's text without its spacing, and the number of equal lines above it."""
    counts: Counter[str] = Counter()
    keys = []
    for line in file.source.lines:
        text = " ".join(line.split())
        keys.append((text, counts[text]))
        counts[text] += 1
    return keys


@lru_cache(maxsize=64)
def _match_edited_lines(old_keys: _LineKeys, new_keys: _LineKeys) -> dict[_LineKey, _LineKey]:
    """Map each line that is only in `new_keys` to the most similar one that is only in `old_keys`, one to one."""
    removed, added = sorted({*old_keys} - {*new_keys}), sorted({*new_keys} - {*old_keys})
    pairs = product(removed[:_MAX_MATCHED_LINES], added[:_MAX_MATCHED_LINES])
    matches: dict[_LineKey, _LineKey] = {}
    for old_key, new_key in sorted(pairs, key=lambda pair: -compute_similarity(pair[0][0], pair[1][0])):
        if new_key not in matches and old_key not in matches.values():
            matches[new_key] = old_key
    return matches


def create_line_fingerprint_key(context: RuleContext, offset: int, words: str) -> str:
    """Return a key for the line at `offset` that is unique in the file, and independent of the line's number.

    The key has the line's text before the change, so that it survives an edit that leaves `words` in place.
    """
    comparison = context.environment.comparison
    key = context.file.get_view(_list_line_keys)[context.doc.get_position(offset)[0] - 1]
    if comparison and (old_file := comparison.old_files.get(context.symbol.path)):
        files = old_file, context.file
        old_keys, new_keys = (tuple(k for k in file.get_view(_list_line_keys) if words in k[0]) for file in files)
        key = _match_edited_lines(old_keys, new_keys).get(key, key)
    return f"{words}:{sha256(encode(key[0])).hexdigest()[:8]}:{key[1]}"


def _collect_doc_texts(files: Iterable[ParsedFile]) -> set[str]:
    return {symbol.doc.raw for file in files for symbol in file.symbols if symbol.doc}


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
        self.find_documentation_paths = cache(self._list_documentation_paths)

    def _list_documentation_paths(self, phrase: str) -> tuple[str, ...]:
        for page in self.index.unreadable_pages:
            if is_production_path(page.path) and not self.index.repository.is_excluded(page.path):
                self._coverage.record_unread(page)
        return *self.index.find_documentation_paths(phrase), *self.index.find_history_paths(phrase)

    def record_limit(self, limit: str) -> None:
        note = f"{self._rule_name} followed this change only through the first {limit}."
        self._coverage.record_limit(self._rule_name, note)

    def record_historical_sentence(self, symbol: Symbol, offset: int) -> None:
        """Record the line at `offset` in the documentation of `symbol` as unread."""
        if symbol.doc and not self.index.repository.is_excluded(symbol.path):
            line = symbol.doc.get_position(offset)[0]
            self._coverage.record_unread(SkippedFile(symbol.path, "a sentence about past versions", (line, line)))

    def load_files(self, paths: Iterable[str], prefilter: re.Pattern[str] | None = None) -> Iterator[ParsedFile]:
        """Yield the production source files and pages among `paths` whose text matches `prefilter`.

        The files and the sections that match but cannot be read, such as a changelog, are recorded as unread.
        """
        for path in dict.fromkeys(paths):
            if not (detect_language(path) or detect_page_format(path)) or not is_production_path(path):
                continue
            if path not in self.changed_files and path not in self._parsed_paths:
                if prefilter and not prefilter.search(self.index.read_text(path)):
                    continue
                if len(self._parsed_paths) >= MAX_PARSED_FILES:
                    self.record_limit(f"{MAX_PARSED_FILES:,} other files")
                    return
                self._parsed_paths.add(path)
            file = self.index.load_file(path)
            if prefilter and not self.index.repository.is_excluded(path):
                self._record_unread(path, file, prefilter)
            if file:
                yield file

    def _record_unread(self, path: str, file: ParsedFile | None, pattern: re.Pattern[str]) -> None:
        if file is None:
            self._coverage.record_unread(SkippedFile(path, self.index.get_history_reason(path) or "cannot be parsed"))
            return
        for part in file.unread_parts:
            first_line, last_line = part.lines or (1, len(file.source.lines))
            if any(map(pattern.search, file.source.lines[first_line - 1 : last_line])):
                self._coverage.record_unread(part)

    @cached_property
    def _old_doc_texts(self) -> set[str]:
        return _collect_doc_texts(self.comparison.old_files.values())

    @cached_property
    def _replaced_documentation(self) -> str:
        files = (file for path, file in self.comparison.old_files.items() if is_production_path(path))
        return "\n".join(_collect_doc_texts(files) - _collect_doc_texts(self.comparison.files))

    def predates_change(self, symbol: Symbol, words: str) -> bool:
        """Return False if the change itself wrote `words`. Editing, rewrapping or moving their line does not count."""
        if symbol.path not in self.changed_files or (symbol.doc and symbol.doc.raw in self._old_doc_texts):
            return True
        return words in self._replaced_documentation
