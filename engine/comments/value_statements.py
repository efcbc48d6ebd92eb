"""Find the numbers, Booleans and strings that documentation states, and whether it states them as defaults."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import islice

from engine.comments.name_usage import find_clause_span, mask_doc_examples
from engine.patterns import compile_lazily
from engine.text.quantities import UNITS, Unit, Value, format_number, list_scales, parse_number
from engine.types.symbol import Doc

_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_BOOLEAN_WORDS = {"true": True, "false": False, "enabled": True, "disabled": False}
_MARKUP_END = r"(?:</\w+>|\"\s*/>|[`'\"}*])*+"
_MARKUP_START = r"(?:<see langword=\"|<\w+>|\{@\w+\s+|\\[cp] |[`'\"*\s])*+"
_UNIT_WORDS = "|".join(sorted(map(re.escape, UNITS), key=len, reverse=True))
_VALUE = compile_lazily(
    r"(?<![\w.#$/])(?<!\w-)(?P<number>0x[\da-f]{1,16}+|-?\d{1,3}(?:,\d{3}){1,6}(?!\d)"
    rf"|-?\d[\d_]{{0,24}}+(?:\.\d{{1,20}}+)?(?:e-?\d{{1,2}})?|(?:{'|'.join(_NUMBER_WORDS)})\b)"
    rf"(?:{_MARKUP_END}(?:-|\s*+)(?P<unit>{_UNIT_WORDS})|[lf]?)(?!\w|\.\d)"
    rf"|\b(?P<boolean>{'|'.join(_BOOLEAN_WORDS)})\b",
    re.IGNORECASE,
)
_DEFAULT_BEFORE = compile_lazily(
    r"(?i)(?:\bdefault(?:s|ed|ing|Value)?(?:\s+value)?\**(?:</\w+>)?(?:,?\s+(?:it|this)(?:\s+\w+)?)?"
    r"(?:\s+(?:is|are|to|of|set|will|be|currently)\b)*"
    r"|\bdefault\s[^.;,|()]{1,80}?\s(?:is|are|of)(?:\s+set\s+to)?|\[[\w.$]+(?==))"
    rf"\s*+[:=(]?\**{_MARKUP_START}(?:\w+(?:\.|::|#))*\Z"
)
_DEFAULT_AFTER = compile_lazily(
    rf"(?i){_MARKUP_END}\s*+(?:[(,]\s*(?:the\s+)?default\b(?!\s*[:=\w])|(?:by|per) default|is the default)"
)
_ARITHMETIC_BEFORE = compile_lazily(r"\d\s*(?:\*\*?|<<|[x^/+])\s*\Z")
_ARITHMETIC_AFTER = compile_lazily(r"\s*(?:\*\*?|<<|[x^/+-])\s*\d")
_CONTEXT_LENGTH = 120
# A comment or block with more values than this is a table of data.
_MAX_STATEMENTS = 300


@dataclass(frozen=True, slots=True)
class ValueStatement:
    start: int
    # The value as written, without its unit or quotes.
    text: str
    data: Fraction | bool | str
    unit: Unit | None
    # "before" for "defaults to 5", "after" for "5 (the default)", or empty if it is not stated as a default.
    default_position: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def find_scale(self, value: Value, name: str) -> Fraction | None:
        """Return the factor by which this statement equals `value`, which `name` holds; None if it differs."""
        if not isinstance(self.data, Fraction) or not isinstance(value.data, Fraction):
            return Fraction(1) if type(self.data) is type(value.data) and self.data == value.data else None
        return next((scale for scale in list_scales(self.unit, value, name) if self.data * scale == value.data), None)

    def format_value(self, value: Value, scale: Fraction) -> str:
        """Write `value` in this statement's notation, or return an empty string if it has no exact form."""
        if isinstance(value.data, bool):
            words = ("disabled", "enabled") if self.text.lower().endswith("abled") else ("false", "true")
            word = words[value.data]
            return word if self.text.islower() else word.upper() if self.text.isupper() else word.capitalize()
        if isinstance(value.data, str):
            return value.data if re.fullmatch(r"[\w./:+-]+", value.data) else ""
        return "" if self.text.isalpha() else format_number(value.data / scale, self.text)


def _create_statement(
    text: str, match: re.Match[str], group: int | str, data: Fraction | bool | str, unit: Unit | None = None
) -> ValueStatement:
    start = match.start(group)
    before = " ".join(f"{text[max(0, start - 2 * _CONTEXT_LENGTH) : start]}$".split())[:-1]
    is_default = "efault" in before.lower() or before.rstrip("'\"").endswith("=")
    position = "before" if is_default and _DEFAULT_BEFORE.search(before) else ""
    position = position or ("after" if _DEFAULT_AFTER.match(text, match.end()) else "")
    return ValueStatement(start, match[group], data, unit, position)


@lru_cache(maxsize=256)
def find_value_statements(doc: Doc) -> list[ValueStatement]:
    """Return the numbers and Booleans in `doc`, outside a comment's examples and arithmetic expressions."""
    text, statements = mask_doc_examples(doc), []
    for match in islice(_VALUE.finditer(text), _MAX_STATEMENTS):
        if match["boolean"]:
            statements.append(_create_statement(text, match, "boolean", _BOOLEAN_WORDS[match["boolean"].lower()]))
        elif not (
            _ARITHMETIC_BEFORE.search(text, max(0, match.start() - 6), match.start())
            or _ARITHMETIC_AFTER.match(text, match.end())
        ):
            word = match["number"].lower()
            number = Fraction(_NUMBER_WORDS.index(word)) if word in _NUMBER_WORDS else parse_number(word)
            unit = UNITS["mb" if match["unit"] == "M" else match["unit"].lower()] if match["unit"] else None
            statements.append(_create_statement(text, match, "number", number, unit))
    return statements


def iterate_string_statements(doc: Doc, string: str) -> Iterator[ValueStatement]:
    """Yield each occurrence of `string` that is quoted, is code, or is stated as a default."""
    text = mask_doc_examples(doc)
    matches = re.finditer(rf"(?<![\w/-]){re.escape(string)}(?![\w/-]|\.\w)", text)
    for match in islice(matches, _MAX_STATEMENTS) if string.strip() else ():
        statement = _create_statement(text, match, 0, string)
        if statement.default_position or text[match.start() - 1 : match.start()] in ("`", '"', "'", ">"):
            yield statement


def iterate_unit_statements(doc: Doc, unit_name: str) -> Iterator[ValueStatement]:
    """Yield each "in seconds" or "number of seconds", for a `unit_name` of "seconds". It counts as a default."""
    for match in re.finditer(rf"(?i:\bin|\bnumber of)\s+({unit_name})\b", mask_doc_examples(doc)):
        yield ValueStatement(match.start(1), unit_name, unit_name, None, "before")


def get_statement_clause(doc: Doc, statement: ValueStatement) -> tuple[str, str]:
    """Return the parts of the statement's sentence that precede and follow it."""
    text = mask_doc_examples(doc)
    start, end = find_clause_span(text, statement.start)
    return text[start : statement.start], text[statement.end : end]
