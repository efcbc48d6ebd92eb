"""Find the documentation that a change writes. Moved and rewrapped text is not new, but a copy on another symbol is."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from engine.diff.comparison import Comparison
from engine.index.retrieval.passages import Passage, list_passages
from engine.index.retrieval.visibility import is_visible_path
from engine.index.symbol_table import RepositoryIndex


@dataclass(frozen=True)
class NewText:
    # The added and the edited passages.
    passages: Sequence[Passage]
    # The path and the number of each of their lines that is new.
    lines: Set[tuple[str, int]]


def find_new_text(comparison: Comparison, index: RepositoryIndex) -> NewText:
    old_passages = [passage for file in comparison.old_files.values() for passage in file.get_view(list_passages)]
    old_texts = {(passage.symbol.name, passage.normalized_text) for passage in old_passages}
    old_lines = {(p.path, p.symbol.name, text.strip()) for p in old_passages for text in p.text.split("\n")}
    old_names = {change.symbol: change.old.name for change in comparison.symbol_changes if change.old}
    passages, lines = [], set()
    for file in sorted(comparison.files, key=lambda file: file.source.path):
        path = file.source.path
        if not is_visible_path(path, index) or path in comparison.unparsed_old_paths:
            continue
        for passage in file.get_view(list_passages):
            name = old_names.get(passage.symbol, passage.symbol.name)
            if (name, passage.normalized_text) not in old_texts:
                passages.append(passage)
                texts = enumerate(passage.text.split("\n"), passage.line)
                lines |= {(path, number) for number, text in texts if (path, name, text.strip()) not in old_lines}
    return NewText(passages, lines)
