"""Render passages and code as a request.

Every line of repository text has a prefix, so it cannot pose as a label or as another passage. A request has no line
numbers, so an unrelated edit leaves it unchanged, and its reply stays cached.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import groupby
from textwrap import dedent

from engine.index.retrieval.code_lines import CodeLine
from engine.index.retrieval.passages import Passage, list_preceding_passages
from engine.patterns import compile_lazily
from engine.types.chat import ChatRequest
from engine.types.finding import Cause

MAX_LINE_LENGTH = 300
_PREFIXES = {"added": "+ ", "removed": "- ", "unchanged": "| "}
# Control characters that a tokenizer may take for a line break, bidirectional overrides, and non-UTF-8 bytes.
_UNPRINTABLE = compile_lazily("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class JudgeRequest:
    chat: ChatRequest
    # In the order of their numbers, which start at 1.
    passages: tuple[Passage, ...]
    code: tuple[CodeLine, ...]
    # The lines of `passages` that the change adds, as a path and a line number.
    new_lines: Set[tuple[str, int]]
    # The edit that each changed line belongs to, and that each retrieved passage describes.
    causes: Mapping[CodeLine | Passage, Cause]


@cache
def load_prompt() -> str:
    return files("engine.judging").joinpath("prompts/judge.txt").read_text(encoding="utf-8")


def replace_unprintable(text: str) -> str:
    """Replace each unprintable character with a space, which preserves offsets."""
    return _UNPRINTABLE.sub(" ", text)


def measure_code(lines: Iterable[CodeLine]) -> int:
    """Return the characters that `lines` take in a request."""
    return sum(min(len(line.text), MAX_LINE_LENGTH) + 3 for line in lines)


def measure_passage(passage: Passage) -> int:
    """Return about the characters that `passage` takes in a request, with its label."""
    return len(passage.normalized_text) + 3 * passage.text.count("\n") + 30


def _quote_label(text: str) -> str:
    return json.dumps(replace_unprintable(text[:MAX_LINE_LENGTH]), ensure_ascii=False)


def _get_position(item: CodeLine | Passage) -> tuple[str, int, int, int]:
    if isinstance(item, Passage):
        return item.path, item.line, 2, item.start
    return item.path, item.number, item.status != "removed", item.old_number


def _render_passage(passage: Passage, new_lines: Set[tuple[str, int]]) -> Iterator[str]:
    for number, text in enumerate(dedent(passage.text).split("\n"), passage.line):
        yield f"{'+>' if (passage.path, number) in new_lines else '>'} {text}".rstrip()


def _render_file(
    items: Iterable[CodeLine | Passage], numbers: Mapping[Passage, int], new_lines: Set[tuple[str, int]]
) -> Iterator[str]:
    headings: tuple[str, ...] = ()
    next_index, previous = 0, None
    for item in items:
        if isinstance(item, CodeLine):
            if next_index and item.index > next_index:
                yield "..."
            next_index = item.index + (item.status != "removed")
            yield _PREFIXES[item.status] + item.text[:MAX_LINE_LENGTH]
            continue
        if item.headings != headings:
            headings = item.headings
            yield f"## Section {_quote_label(' > '.join(headings))}"
        elif previous and item.is_same_section(previous) and list_preceding_passages(item, 1) != [previous]:
            yield "..."
        previous = item
        symbol = item.symbol
        owner = (
            f" {'in' if symbol.kind == 'inline' else 'on'} {_quote_label(symbol.qualified_name)}" if symbol.name else ""
        )
        yield f"### Passage {numbers[item]}{' (code block)' if item.is_code_block else owner}"
        yield from _render_passage(item, new_lines)


def build_request(
    passages: Iterable[Passage],
    code: Iterable[CodeLine],
    new_lines: Set[tuple[str, int]] = frozenset(),
    causes: Mapping[CodeLine | Passage, Cause] | None = None,
) -> JudgeRequest:
    """Show the changed files first, and each file's passages and code in line order."""
    # A changed line replaces the same line from a context or a definition.
    lines = {_get_position(line): line for line in sorted(code, key=lambda line: line.status != "unchanged")}.values()
    changed_paths = {line.path for line in lines if line.status != "unchanged"}
    unique_passages = {_get_position(passage): passage for passage in passages}.values()
    items: list[CodeLine | Passage] = [*lines, *unique_passages]
    items.sort(key=lambda item: (item.path not in changed_paths, _get_position(item)))
    numbers = {passage: n for n, passage in enumerate((item for item in items if isinstance(item, Passage)), 1)}
    output = []
    for path, file_items in groupby(items, lambda item: item.path):
        output += [f"# File {_quote_label(path)}", *_render_file(file_items, numbers, new_lines)]
    chat = ChatRequest(load_prompt(), replace_unprintable("\n".join(output)))
    shown_code = tuple(item for item in items if isinstance(item, CodeLine))
    return JudgeRequest(chat, tuple(numbers), shown_code, new_lines, causes or {})
