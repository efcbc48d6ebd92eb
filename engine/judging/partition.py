"""Partition a change into the parts that each get one request.

Files that share no changed name are in different parts, so a later push leaves the other parts' requests unchanged.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from engine.index.retrieval.passages import Passage
from engine.judging.hunks import Hunk
from engine.judging.requests import measure_code, measure_passage
from engine.text.tokenization import IDENTIFIER

# The characters of hunks and new passages in one request.
_MAX_PART_LENGTH = 20_000
_MAX_ADDITION_LENGTH = 5_000


@dataclass(frozen=True)
class Part:
    hunks: tuple[Hunk, ...]
    new_passages: tuple[Passage, ...]

    @property
    def edit_count(self) -> int:
        return sum(hunk.edits_existing_code for hunk in self.hunks)

    @property
    def is_worth_judging(self) -> bool:
        """False for a long addition of undocumented code, which existing documentation rarely describes."""
        length = sum(measure_code(hunk.changed_lines) for hunk in self.hunks)
        return bool(self.edit_count or self.new_passages) or length <= _MAX_ADDITION_LENGTH


def _group_paths(hunks: Sequence[Hunk]) -> dict[str, str]:
    """Map each path to the first one of its group. A file joins those whose changed symbols its changed lines name."""
    groups = {hunk.path: hunk.path for hunk in hunks}

    def find_root(path: str) -> str:
        while groups[path] != path:
            path = groups[path] = groups[groups[path]]
        return path

    paths_by_name = {hunk.symbol.name: hunk.path for hunk in hunks if hunk.symbol}
    for hunk in hunks:
        names = {name for line in hunk.changed_lines for name in IDENTIFIER.findall(line.text)}
        for name in names & paths_by_name.keys():
            first, second = sorted([find_root(hunk.path), find_root(paths_by_name[name])])
            groups[second] = first
    return {path: find_root(path) for path in groups}


def _get_position(item: Hunk | Passage) -> tuple[str, int]:
    if isinstance(item, Passage):
        return item.path, item.symbol.start_line
    return item.path, item.changed_lines[0].number


def _pack_items(items: Iterable[Hunk | Passage]) -> Iterator[Part]:
    packs: list[list[Hunk | Passage]] = []
    length = _MAX_PART_LENGTH
    for item in sorted(items, key=_get_position):
        item_length = measure_passage(item) if isinstance(item, Passage) else measure_code(set(item.lines))
        if length + item_length > _MAX_PART_LENGTH:
            packs.append([])
            length = 0
        packs[-1].append(item)
        length += item_length
    for pack in packs:
        yield Part(tuple(i for i in pack if isinstance(i, Hunk)), tuple(i for i in pack if isinstance(i, Passage)))


def partition_change(hunks: Sequence[Hunk], new_passages: Sequence[Passage], *, is_merged: bool) -> list[Part]:
    """Return the parts, with edits of existing code first. With `is_merged`, unrelated files share parts too."""
    groups = _group_paths(hunks)
    items_by_group: dict[str, list[Hunk | Passage]] = defaultdict(list)
    items: list[Hunk | Passage] = [*hunks, *new_passages]
    edited_paths = {hunk.path for hunk in hunks if hunk.edits_existing_code}
    for item in items:
        merged_group = "edits" if item.path in edited_paths else "additions"
        items_by_group[merged_group if is_merged else groups.get(item.path, item.path)].append(item)
    parts = (
        part for _, group in sorted(items_by_group.items()) for part in _pack_items(group) if part.is_worth_judging
    )
    return sorted(parts, key=lambda part: (not part.edit_count, not part.new_passages))
