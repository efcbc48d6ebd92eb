"""Split a doc comment into its summary and tag descriptions, and index those of a file by their text."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Literal

from engine.comments.parsed_doc import parse_doc
from engine.comments.prose import mask_comment_markers
from engine.comments.sentences import parse_first_sentence
from engine.comments.tags import parse_tags
from engine.patterns import compile_lazily
from engine.text.tokenization import split_words, stem_word
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Symbol

# "summary" is the first sentence.
StatementRole = Literal["summary", "param", "return"]

_MAX_STATEMENTS = 64
_MAX_LENGTH = 600
_SENTENCE = compile_lazily(r"\w(?:[^.\n]++|\.(?!\s)|\n(?![ \t]*+(?:\n|[@\\:<])))*+")
_URL_OR_EXAMPLE = compile_lazily(r"://|>>>|```|~~~|<pre|<code|[@\\](?:code|verbatim)|\n[ \t]*+\n")
# The type that opens a property's docstring, as in "List[:class:`User`]: The members".
_TYPE_PREFIX = compile_lazily(r"(?:\w++\[|:class:)[^\n]{0,200}?[`\]]: ++")
_MARKUP = compile_lazily(r"</?[a-z]++(?: \w++=\")?|[@\\][a-z]++|:[a-z]++:")


@dataclass(frozen=True, eq=False)
class Statement:
    symbol: Symbol
    role: StatementRole
    # The offset of `text` in the comment.
    start: int
    text: str
    # The documented parameter, if `role` is "param".
    parameter: str = ""

    @cached_property
    def prose(self) -> str:
        """`text` with the names of tags and elements replaced by spaces."""
        return _MARKUP.sub(lambda match: " " * len(match[0]), self.text)

    @cached_property
    def words(self) -> list[str]:
        return split_words(self.prose)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(map(stem_word, self.words))

    @cached_property
    def key(self) -> tuple[StatementRole, str]:
        return self.role, " ".join(self.text.lower().split()).rstrip(".")


def _get_text(symbol: Symbol, start: int, end: int) -> str:
    """Return the comment, with URLs and examples masked if the range from `start` to `end` may have one."""
    assert symbol.doc
    text = mask_comment_markers(symbol.doc)
    return parse_doc(symbol).prose if _URL_OR_EXAMPLE.search(text, start, end) else text


def _list_descriptions(symbol: Symbol) -> list[Statement]:
    """Return the summary of the documented `symbol` and the first sentence of each tag, in the comment's order."""
    assert symbol.doc
    statements = []
    for tag in parse_tags(symbol.doc)[:_MAX_STATEMENTS]:
        if tag.kind == "return" or (tag.kind == "param" and len(tag.names) == 1):
            span = tag.description_start, tag.description_end
            if match := _SENTENCE.search(_get_text(symbol, *span), *span):
                role: StatementRole = "param" if tag.names else "return"
                parameter = tag.names[0][0] if tag.names else ""
                statements.append(Statement(symbol, role, match.start(), match[0][:_MAX_LENGTH], parameter))
    if summary := parse_first_sentence(symbol):
        # In "Day of the month" on `Day`, the name is part of the description.
        is_described = len(split_words(summary.leading_name)) == 1 and not summary.word
        start = summary.leading_name_start if is_described else summary.start
        text = _get_text(symbol, start, summary.end)
        if type_prefix := _TYPE_PREFIX.match(text, start, summary.end):
            start = type_prefix.end()
        statements.append(Statement(symbol, "summary", start, text[start : summary.end]))
    return sorted(statements, key=attrgetter("start"))


class StatementIndex:
    """The statements on the functions, types and fields of one file. Each is parsed on first use."""

    def __init__(self, file: ParsedFile) -> None:
        self.symbols = [
            symbol for symbol in file.symbols if symbol.doc and symbol.kind in ("function", "type", "field")
        ]
        self._descriptions: dict[int, list[Statement] | None] = dict.fromkeys(map(id, self.symbols))

    @cached_property
    def _statements_by_key(self) -> dict[tuple[StatementRole, str], list[Statement]]:
        statements = defaultdict(list)
        for statement in chain.from_iterable(map(self.get_descriptions, self.symbols)):
            statements[statement.key].append(statement)
        return statements

    def get_descriptions(self, symbol: Symbol) -> list[Statement]:
        """Return the summary of `symbol` and the first sentence of each of its parameter and return tags."""
        statements = self._descriptions.get(id(symbol))
        if statements is None:
            statements = _list_descriptions(symbol)
            if id(symbol) in self._descriptions:
                self._descriptions[id(symbol)] = statements
        return statements

    def find_identical(self, statement: Statement) -> list[Statement]:
        """Return the statements with the role and text of `statement`, which is included if it is in this file."""
        return self._statements_by_key.get(statement.key, [])
