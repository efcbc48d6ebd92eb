"""Pair the old and new code lines of each changed file, in time linear in its length."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from engine.diff.comparison import Comparison
from engine.diff.impact.code_text import extract_comparable_lines, extract_words
from engine.diff.substitutions import TOKEN, find_substitutions
from engine.index.proximity import get_language_family
from engine.parsing.file_classification import is_test_path
from engine.types.parsed_file import ParsedFile

# Lines are compared each with each only in a hunk that has at most this many pairs for each line.
_MAX_PAIRS_PER_LINE = 20
_MIN_LINE_SIMILARITY = 0.4

# A line number and the code on that line.
_Line = tuple[int, str]


@dataclass(frozen=True)
class LineEdit:
    old_line: int
    new_line: int
    old_text: str
    new_text: str

    @cached_property
    def substitutions(self) -> list[tuple[str, str]]:
        """Each replaced token with its replacement."""
        return find_substitutions(self.old_text, self.new_text)


def _split_at_anchors(lines: Sequence[str], anchors: set[str]) -> dict[str, list[_Line]]:
    """Group the non-empty `lines` by the nearest preceding line that is in `anchors`."""
    segments: dict[str, list[_Line]] = defaultdict(list)
    anchor = ""
    for number, text in enumerate(lines, 1):
        if text in anchors:
            anchor = text
        elif text:
            segments[anchor].append((number, text))
    return segments


def _subtract_lines(lines: Sequence[_Line], others: Sequence[_Line]) -> list[_Line]:
    counts = Counter(text for _, text in others)
    remaining = []
    for line in lines:
        counts[line[1]] -= 1
        if counts[line[1]] < 0:
            remaining.append(line)
    return remaining


def _pair_lines(removed: Sequence[_Line], added: Sequence[_Line]) -> Iterator[LineEdit]:
    if len(removed) * len(added) <= _MAX_PAIRS_PER_LINE * (len(removed) + len(added)):
        candidates = [(i, j) for i in range(len(removed)) for j in range(len(added))]
    else:
        candidates = [(i, i) for i in range(min(len(removed), len(added)))]
    old_tokens, new_tokens = ([set(TOKEN.findall(text)) for _, text in lines] for lines in (removed, added))

    def compute_similarity(i: int, j: int) -> float:
        overlap = 2 * len(old_tokens[i] & new_tokens[j]) / (len(old_tokens[i]) + len(new_tokens[j]))
        return overlap + (0.2 if i == j and len(removed) == len(added) else 0)

    paired_old, paired_new = set(), set()
    for negated_similarity, i, j in sorted((-compute_similarity(i, j), i, j) for i, j in candidates):
        if -negated_similarity >= _MIN_LINE_SIMILARITY and i not in paired_old and j not in paired_new:
            paired_old.add(i)
            paired_new.add(j)
            yield LineEdit(removed[i][0], added[j][0], removed[i][1], added[j][1])


@dataclass(frozen=True)
class FileEdit:
    """A source file before and after the change. `new` has another path if it moved, and is None if it is deleted."""

    old: ParsedFile
    new: ParsedFile | None

    @property
    def path(self) -> str:
        return (self.new or self.old).source.path

    @cached_property
    def old_lines(self) -> list[str]:
        return self.old.get_view(extract_comparable_lines)

    @cached_property
    def new_lines(self) -> list[str]:
        return self.new.get_view(extract_comparable_lines) if self.new else []

    @cached_property
    def removed_words(self) -> frozenset[str]:
        """The identifiers that the file's code and strings no longer contain."""
        return self.old.get_view(extract_words) - (self.new.get_view(extract_words) if self.new else frozenset())

    @cached_property
    def _anchors(self) -> dict[str, int]:
        """Maps each line that occurs exactly once on each side to its new line number."""
        old_counts, new_counts = Counter(self.old_lines), Counter(self.new_lines)
        numbered_lines = enumerate(self.new_lines, 1)
        return {text: number for number, text in numbered_lines if text and old_counts[text] == new_counts[text] == 1}

    @cached_property
    def line_edits(self) -> dict[int, LineEdit]:
        """The modified lines, by old line number."""
        anchors = set(self._anchors)
        old_segments, new_segments = (_split_at_anchors(lines, anchors) for lines in (self.old_lines, self.new_lines))
        edits: list[LineEdit] = []
        for anchor, old in old_segments.items():
            new = new_segments[anchor]
            edits += _pair_lines(_subtract_lines(old, new), _subtract_lines(new, old))
        return {edit.old_line: edit for edit in sorted(edits, key=lambda edit: edit.old_line)}

    @cached_property
    def _line_mapping(self) -> list[tuple[int, int]]:
        retained = [(n, self._anchors[text]) for n, text in enumerate(self.old_lines, 1) if text in self._anchors]
        return sorted([*retained, *((edit.old_line, edit.new_line) for edit in self.line_edits.values())])

    def get_new_line(self, old_line: int) -> int:
        """Return the new number of `old_line`, or of the next retained line if it is deleted; 0 in a deleted file."""
        index = bisect_left(self._line_mapping, (old_line, 0))
        if index < len(self._line_mapping):
            return self._line_mapping[index][1]
        return max((number for number, text in enumerate(self.new_lines, 1) if text), default=1) if self.new else 0


def list_file_edits(comparison: Comparison) -> list[FileEdit]:
    """Return an edit for each production source file that the change modifies, moves or deletes."""
    new_files = {file.source.path: file for file in comparison.files}
    unreadable_paths = {file.path for file in comparison.skipped}
    destinations: dict[str, Counter[str]] = defaultdict(Counter)
    for change in comparison.symbol_changes:
        if change.old and change.old.path not in new_files and change.symbol.path not in comparison.old_files:
            destinations[change.old.path][change.symbol.path] += 1
    edits = []
    for path, old in comparison.old_files.items():
        if get_language_family(path) and not is_test_path(path) and path not in unreadable_paths:
            ((destination, symbol_count),) = destinations[path].most_common(1) or [(path, 0)]
            edits.append(FileEdit(old, new_files.get(destination if 2 * symbol_count >= len(old.symbols) else path)))
    return edits
