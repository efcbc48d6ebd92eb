"""Find the name that each stated default or unit belongs to. A phrase with any other subject is dropped."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Literal

from engine.comments.option_tables import OptionRow, list_option_rows
from engine.comments.parsed_doc import POSSESSOR, DocSentence, is_code_block, is_compound_identifier, parse_doc
from engine.comments.tags import Tag, parse_tags
from engine.comments.value_statements import (
    MARKUP_END,
    MARKUP_START,
    StatedValue,
    ValuePhrase,
    iterate_value_phrases,
    read_value,
)
from engine.patterns import compile_lazily
from engine.text.option_names import OptionKey, get_option_key
from engine.text.tokenization import extract_content_stems
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function, PageBlock, Symbol

# A subject that is further from its phrase is not recognized.
_MAX_SUBJECT_LENGTH = 200
_MAX_LABEL_DISTANCE = 12
# A paragraph that is this short is a term, which the following ones define.
_MAX_TERM_WORDS = 2
_MAX_ACCESSOR_LENGTH = 300

_NAME = r"(?P<name>(?:--)?[A-Za-z_][\w$]*+(?:(?:[.#-]|::)[A-Za-z_]\w*+)*+)"
_CODE_OPENER = r"(?P<opener>(?::\w++){0,2}:?`++~?|<(?:code|c|tt)>|\{@\w++\s#?|<\w++\s\w++=\"|[@\\][pac]\s)"
_CODE_CLOSER = r"(?:[= ][<\[]?[A-Z]++[>\]]?|[= ]<[\w-]++>|\?)?(?:\"\s?/>|</\w++>|[`}*\]])*+"
# A name with at most a noun or a relative pronoun after it, as in "the `size` option, which".
_TRAILING_NAME = compile_lazily(
    rf"(?:{POSSESSOR})?(?<![\w.#$-]){_CODE_OPENER}?"
    rf"(?:(?<=`)(?P<program>[\w./-]++)\s[^`]*?(?=--))?{_NAME}{_CODE_CLOSER}"
    r"(?:\s++(?!(?:and|or)\b)[a-z]++)??[\s,(]*+(?:(?:which|that)\s++)?(?:(?:is|has\s++an?)\s++)?\Z"
)
# The start of a list item, a definition or a directive that documents one name.
_LEADING_NAME = compile_lazily(
    r"(?P<marker>[-*+]\s++|\.\.\s[\w:]++\s)?(?:&#?\w++;|[\s*\[]|The\s)*+(?:`?-\w`?,\s)?"
    rf"{_CODE_OPENER}?{_NAME}{_CODE_CLOSER}(?P<separator>(?:\s?\([^()\n]*+\))?\s?:\s|\s-\s)?"
)
_LABEL_MARKUP = compile_lazily(r"<[^<>]*+>|\]\([^()]*+\)|\{[^{}]*+\}|\([^()]*+\)|(?<![\w-])-\w\b|[\[\]#*`?,\\]|=.*")
# The words between the start of a clause and a phrase that has no subject of its own.
_EMPTY_SUBJECT = compile_lazily(
    r"(?i)(?:</?\w++>|[\s*_@\\+]|(?<!\S)-|\b(?:the|it|its|this|is|by|set|to|optional)\b|(?<=\bthis )\w++)*+\Z"
)
_CODE_WORDS = ("none", "null", "nil", "true", "false", "undefined")
_CONSTANT_PHRASE = compile_lazily(
    rf"(?<![\w$])[A-Z][A-Z\d]*+_[A-Z\d_]++{MARKUP_END}\s*+(?P<link>(?:is\s|=|\(){MARKUP_START})"
)
_MEMBER_NAME = compile_lazily(r"(?:readonly |this\.|self\.)?(\w++)\??\s*+[:=]")
_ACCESSED_FIELD = r"(?:\w+(?:\.|->))?(\w+)"
_COLUMN_GAP = compile_lazily(rf"{MARKUP_END}  ")
_ENDING = compile_lazily(
    rf"{MARKUP_END}[ \t]*+(?:[.;()\]<|\\]|,(?!\s*+(?:or|and|if|unless|but|except)\b)|\n\s*+(?![a-z])|\Z)"
)


@dataclass(frozen=True)
class Subject:
    name: str
    # - name: code in the same clause.
    # - label: the name of the tag, list item, table row or section that has the phrase.
    # - description: English words, as in "the default buffer size".
    # - declaration: the documented symbol, or the field that it gets or sets.
    source: Literal["name", "label", "description", "declaration"]
    # Outermost first. A possessor, or the program in a command line, counts as a qualifier.
    qualifiers: tuple[str, ...] = ()
    # Equal for the labels of one table, list or parent section.
    group: object = None


@dataclass(frozen=True)
class ValueStatement:
    symbol: Symbol
    subject: Subject
    phrase: ValuePhrase

    @property
    def value(self) -> StatedValue:
        return self.phrase.value

    @property
    def key(self) -> OptionKey:
        return get_option_key(self.subject.name)

    @property
    def literal(self) -> str:
        """The value as written, with the quotes of a string."""
        start, end = self.value.span
        text = parse_doc(self.symbol).text
        is_quoted = isinstance(self.value.data, str) and text.endswith(('"', "'"), 0, start)
        return text[start - 1 : end + 1] if is_quoted else self.value.text

    @property
    def is_unconditional(self) -> bool:
        """Whether the clause ends with the phrase, unlike "defaults to 5 on servers"."""
        doc, end = parse_doc(self.symbol), self.phrase.end
        tag = _find_tag(self.symbol, self.phrase.start)
        is_cell_end = self.phrase.form == "cell" and _COLUMN_GAP.match(doc.prose, end)
        return bool(is_cell_end or _ENDING.match(doc.prose, end) or (tag and end <= tag.description_start))


def _find_tag(symbol: Symbol, offset: int) -> Tag | None:
    tags = parse_tags(symbol.doc) if symbol.doc and symbol.kind != "page" else ()
    index = bisect_right(tags, offset, key=attrgetter("start"))
    return tags[index - 1] if index and offset < tags[index - 1].end else None


def _create_subject(written_name: str, source: Literal["name", "label"], group: object = None) -> Subject:
    *qualifiers, name = re.split(r"[.#]|::", written_name)
    return Subject(name, source, tuple(qualifiers), group)


def _is_code(match: re.Match[str]) -> bool:
    name = match["name"]
    is_marked = match["opener"] or name.startswith("--") or is_compound_identifier(name.rpartition(".")[2])
    return bool(is_marked) and name.lower() not in _CODE_WORDS


def _parse_trailing_name(text: str) -> Subject | None:
    match = _TRAILING_NAME.search(text)
    while match and not _is_code(match):
        match = _TRAILING_NAME.search(text, match.end("name"))
    if match is None:
        return None
    subject = _create_subject(match["name"], "name")
    return replace(subject, qualifiers=(*filter(None, match.group("possessor", "program")), *subject.qualifiers))


def _parse_leading_name(text: str, group: object) -> Subject | None:
    """Return the name that `text` starts with, if it is code or is followed by its description."""
    if (match := _LEADING_NAME.match(text)) is None:
        return None
    is_entry = (match["separator"] and match["name"].islower()) or (match["marker"] or "").startswith("..")
    is_label = _is_code(match) or (is_entry and not match["name"].startswith("default"))
    return _create_subject(match["name"], "label", group) if is_label else None


def _parse_title(title: str, group: object) -> Subject | None:
    """Return the name in a heading or a table's cell: its only code name, or else all of its words."""
    words = _LABEL_MARKUP.sub(" ", title.replace("\\_", "_")).split()
    names = [word for word in words if word.startswith("--") or is_compound_identifier(word) or f"`{word}`" in title]
    if len(words) == 1 or (len(names) == 1 and len(words) <= 3):
        return _create_subject((names or words)[0].strip(":"), "label", group)
    return Subject(" ".join(words), "description", group=group) if words and not names else None


def _get_accessed_field(function: Function) -> str:
    """Return the field that the short `function` returns, or assigns its only parameter to."""
    names = [parameter.name for parameter in function.parameters if parameter.name not in ("self", "")]
    if len(function.body) > _MAX_ACCESSOR_LENGTH or len(names) > 1:
        return ""
    if names:
        fields = re.findall(
            rf"(?<![\w.]){_ACCESSED_FIELD}\s*=(?!=)[^;\n*/!]*\b{re.escape(names[0])}\b(?! ?[*/])", function.body
        )
        return fields[0] if len(fields) == 1 else ""
    getter = re.fullmatch(rf"[\s{{=>]*(?:return )?{_ACCESSED_FIELD}[\s;}}]*", function.body)
    return getter[1] if getter else ""


def _get_declared_name(symbol: Symbol) -> str:
    """Return the name of the one value that the comment of `symbol` can give a default, or an empty string."""
    if symbol.kind == "inline":
        return member[1] if (member := _MEMBER_NAME.match(symbol.code)) else ""
    if not isinstance(symbol, Function):
        return symbol.name if symbol.kind == "field" else ""
    parameters = [parameter for parameter in symbol.parameters if parameter.name not in ("self", "cls")]
    if len(parameters) > 1:
        return ""
    return parameters[0].name if parameters and parameters[0].default else _get_accessed_field(symbol) or symbol.name


def _get_indentation(text: str) -> int:
    return len(text) - len(text.lstrip())


def _classify_position(
    before: str, first_letter: str, phrase: ValuePhrase
) -> Literal["initial", "appended", "predicate"]:
    """Return whether `phrase` opens its sentence, is set off by punctuation, or has `before` as its subject."""
    empty_subject = _EMPTY_SUBJECT.search(before)
    assert empty_subject
    head, gap = before[: empty_subject.start()], empty_subject[0]
    if re.fullmatch(r"[(\[]?|If [^,]*,", head) or ("\n" in gap and first_letter.isupper()):
        return "initial"
    is_appended = head.endswith((*"(,;:[", "--")) or "-" in gap or phrase.form == "unit"
    return "appended" if is_appended else "predicate"


class _SubjectFinder:
    """Finds the subjects of the phrases in the documentation of one symbol."""

    def __init__(self, symbol: Symbol, file: ParsedFile) -> None:
        self._symbol, self._file, self._doc = symbol, file, parse_doc(symbol)
        self._headings = symbol.headings if isinstance(symbol, PageBlock) else ()

    @cached_property
    def _symbol_subject(self) -> Subject | None:
        """The documented declaration, or the nearest label above a page's block."""
        if self._symbol.kind != "page":
            return Subject(name, "declaration") if (name := _get_declared_name(self._symbol)) else None
        end = bisect_left(self._file.other_symbols, self._symbol.line, key=attrgetter("line"))
        for block in reversed(self._file.other_symbols[max(0, end - _MAX_LABEL_DISTANCE) : end]):
            assert isinstance(block, PageBlock)
            if block.construct == "heading":
                return _parse_title(block.headings[-1], self._headings[:-1])
            if block.construct == "code":
                return None
            text = parse_doc(block).prose
            if subject := _parse_leading_name(text.lstrip(), self._headings):
                is_parent = _get_indentation(text) < _get_indentation(self._doc.prose)
                return subject if is_parent or len(text.split()) <= _MAX_TERM_WORDS else None
        return None

    def _find_tag_subject(self, tag: Tag) -> tuple[Subject | None, DocSentence | None]:
        """Return what `tag` documents, and the first sentence of its description."""
        symbol, first_sentence = self._symbol, self._doc.find_sentence(tag.description_start)
        if tag.kind == "throws" or len(tag.names) > 1:
            return None, None
        if not tag.names or (
            isinstance(symbol, Function) and symbol.role != "constructor" and _get_accessed_field(symbol)
        ):
            return self._symbol_subject, first_sentence
        return _create_subject(tag.names[0][0], "label"), first_sentence

    def _find_entry_subject(self, sentence: DocSentence) -> tuple[Subject | None, DocSentence | None]:
        """Return the subject of the list item or symbol that has `sentence`, and the first sentence about it."""
        sentences = self._doc.sentences
        end = bisect_right(sentences, sentence.start, key=attrgetter("start"))
        for previous in reversed(sentences[max(0, end - _MAX_LABEL_DISTANCE) : end]):
            if subject := _parse_leading_name(previous.text, self._headings):
                return subject, previous
        return self._symbol_subject, None if self._symbol.kind == "page" else sentences[0]

    def _parse_description(self, text: str, entry: Subject | None) -> Subject | None:
        """Return `entry` if `text` has only words of its name, and otherwise `text` as a subject."""
        stems = extract_content_stems(text) - {"valu", "by"}
        if entry and stems <= extract_content_stems(f"{entry.name} {self._symbol.name}"):
            return entry
        return Subject(re.sub(r"(?i)\A\W*(?:the\s)?", "", text).strip(), "description")

    def find_subject(self, phrase: ValuePhrase) -> Subject | None:
        text, sentence = self._doc.prose, self._doc.find_sentence(phrase.start)
        tag = _find_tag(self._symbol, phrase.start)
        entry, first_sentence = self._find_tag_subject(tag) if tag else self._find_entry_subject(sentence)
        if tag and phrase.start <= tag.description_start:
            return entry
        before = text[max(sentence.start, phrase.start - _MAX_SUBJECT_LENGTH) : phrase.start]
        noun = text[slice(*phrase.noun_span)] if phrase.noun_span else ""
        if named := None if noun else _parse_trailing_name(before):
            return entry if tag and entry and (entry.name, ()) == (named.name, named.qualifiers) else named
        position = _classify_position(before, text[phrase.start], phrase)
        if position == "predicate":
            return None if noun else self._parse_description(before.removesuffix("is "), entry)
        # A later sentence may have turned to something else.
        if position == "appended" and sentence != first_sentence:
            return None
        return _parse_trailing_name(noun) or self._parse_description(noun, entry) if noun else entry


def _index_option_rows(file: ParsedFile) -> dict[int, OptionRow]:
    return {row.default.line: row for row in list_option_rows(file)} if b"efault" in file.source.data else {}


def iterate_cell_statements(symbol: Symbol, file: ParsedFile) -> Iterator[ValueStatement]:
    """Yield the statements in the default column of a table that the page's block `symbol` is part of."""
    doc, rows, line_start = parse_doc(symbol), file.get_view(_index_option_rows), 0
    for number, line in enumerate(doc.doc.raw.split("\n") if rows else (), doc.doc.line):
        if (row := rows.get(number)) and (subject := _parse_title(row.name.text, row.table_line)):
            start = line_start + row.default.column
            value = read_value(doc.prose, start)
            if value and value.end <= start + len(row.default.text):
                yield ValueStatement(symbol, subject, ValuePhrase("cell", start, value.end, value))
        line_start += len(line) + 1


def _iterate_constant_statements(symbol: Symbol) -> Iterator[ValueStatement]:
    """Yield the statements such as "MAX_SIZE is 5" and "MAX_SIZE (5)"."""
    doc = parse_doc(symbol)
    for match in _CONSTANT_PHRASE.finditer(doc.prose):
        sentence, start = doc.find_sentence(match.start()), match.start("link")
        before = doc.prose[max(sentence.start, start - _MAX_SUBJECT_LENGTH) : start]
        is_setting = not match["link"].startswith("(") and re.search(r"(?i)\b(?:if|when|unless|set|with)\b", before)
        subject, value = _parse_trailing_name(before), read_value(doc.prose, match.end())
        if subject and value and not (is_setting or sentence.is_non_assertive or value.text[0].isalpha()):
            yield ValueStatement(symbol, subject, ValuePhrase("constant", start, value.end, value))


def list_value_statements(symbol: Symbol, file: ParsedFile) -> list[ValueStatement]:
    """Return the statements in the documentation of `symbol`, in order, with at most one for each value."""
    if symbol.doc is None or is_code_block(symbol):
        return []
    statements = list(iterate_cell_statements(symbol, file)) if symbol.kind == "page" else []
    finder = _SubjectFinder(symbol, file)
    for phrase in iterate_value_phrases(parse_doc(symbol).prose):
        is_current = not parse_doc(symbol).find_sentence(phrase.start).is_historical
        if is_current and (subject := finder.find_subject(phrase)):
            statements.append(ValueStatement(symbol, subject, phrase))
    statements += _iterate_constant_statements(symbol)
    by_offset = {statement.value.start: statement for statement in reversed(statements)}
    return [by_offset[offset] for offset in sorted(by_offset)]


def index_value_statements(file: ParsedFile) -> dict[OptionKey, list[ValueStatement]]:
    """Call it through `file.get_view`."""
    statements = defaultdict(list)
    for symbol in file.symbols:
        for statement in list_value_statements(symbol, file):
            statements[statement.key].append(statement)
    return dict(statements)
