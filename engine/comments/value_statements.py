"""Read the numbers, Booleans, strings and units that documentation states."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from engine.comments.replacements import replace_value
from engine.patterns import compile_lazily
from engine.text.quantities import UNITS, Unit, Value, format_number, list_scales, parse_number
from engine.types.finding import Edit

MARKUP_START = r"(?:<see langword=\"|<\w++>|\{@\w++\s|\\[cp] |[`'\"*\s]){0,80}+"
MARKUP_END = r"(?:</(?:c|code|tt|b|i|em|strong)>|\"\s?/>|[`'\"}*]){0,8}+"
_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_BOOLEAN_WORDS = {"true": True, "false": False, "enabled": True, "disabled": False}
_UNIT_WORDS = "|".join(sorted(map(re.escape, UNITS), key=len, reverse=True))
_UNIT_NAMES = "|".join(dict.fromkeys(unit.name for unit in UNITS.values()))
_SCALAR = compile_lazily(
    r"(?<![\w.#$/])(?<!\w-)(?P<number>0x[\da-f]{1,16}+|-?\d{1,3}(?:,\d{3}){1,6}(?!\d)"
    rf"|-?\d[\d_]{{0,24}}+(?:\.\d{{1,20}}+)?(?:e-?\d{{1,2}})?|(?:{'|'.join(_NUMBER_WORDS)})\b)"
    rf"(?:{MARKUP_END}(?:-|\s{{0,80}}+)(?P<unit>{_UNIT_WORDS})|[lfdu]?)(?!\w|[.:]\d)"
    rf"|\b(?P<boolean>{'|'.join(_BOOLEAN_WORDS)})\b",
    re.IGNORECASE,
)
_STRING = compile_lazily(
    r"(?<=[\"'])(?P<quoted>[^\"'`\n]{1,200}+)(?=[\"'])|(?:[A-Z]\w*+(?:\.|::|#)(?=[A-Z]))*+(?P<word>[\w/:+-]++(?:\.[\w/-]++)*+)"
)
_OPENING_MARKUP = compile_lazily(MARKUP_START)
# `noun` is what has the default, as in "the default buffer size is".
_DEFAULT_PREFIXES = [
    compile_lazily(pattern)
    for pattern in (
        r"(?i)\bdefault(?:s|ing|Value)?\b(?:\s++value\b)?\**+(?:</\w++>)?(?:,?\s++(?:it|this)(?:\s\w++)?(?=\sis\b))?"
        r"(?:,?\s++(?:it|this|is|are|to|of|set|will|be|currently)\b){0,4}+\s{0,80}+[:=(]?",
        r"(?i)\bdefault\s++(?![-:=\d]|true|false)(?P<noun>(?:[^.;,|()]|\.(?=\w)){1,80}?)\s(?:is|are|of(?=\s\W{0,3}\d))(?:\s++set\s++to)?\s",
        r"(?<=\s\[)[\w.$]++ ?=",
    )
]
_DEFAULT_SUFFIX = compile_lazily(
    rf"(?i){MARKUP_END}\s*+(?:[(,]\s*+(?:the\s++)?default\b(?!\s*+[:=\w])|(?:\w++\s++)?by default|is the default)"
)
_UNIT_PHRASE = compile_lazily(rf"(?i:\bin|\bnumber of)\s++({_UNIT_NAMES})\b")
_ARITHMETIC_BEFORE = compile_lazily(r"\d\s*(?:\*\*?|<<|[x^/+-])\s*\Z")
_ARITHMETIC_AFTER = compile_lazily(r"\s*(?:\*\*?|<<|[x^/+-])\s*\d")


@dataclass(frozen=True, slots=True)
class StatedValue:
    start: int
    # The value as written, without its unit or quotes.
    text: str
    data: Fraction | bool | str
    unit: Unit | None = None
    # The length of what follows `text` up to the end of the unit.
    suffix_length: int = 0

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.text)

    @property
    def end(self) -> int:
        """The offset after the unit."""
        return self.start + len(self.text) + self.suffix_length

    def find_scale(self, value: Value, name: str) -> Fraction | None:
        """Return the factor by which this equals `value`, which `name` holds; None if it differs."""
        if not isinstance(self.data, Fraction) or not isinstance(value.data, Fraction):
            return Fraction(1) if type(self.data) is type(value.data) and self.data == value.data else None
        return next((scale for scale in list_scales(self.unit, value, name) if self.data * scale == value.data), None)

    def _format(self, value: Value, scale: Fraction) -> str:
        """Write `value` in this notation, or return an empty string if it has no exact form."""
        if isinstance(value.data, bool):
            words = ("disabled", "enabled") if self.text.lower().endswith("abled") else ("false", "true")
            word = words[value.data]
            return word if self.text.islower() else word.upper() if self.text.isupper() else word.capitalize()
        if isinstance(value.data, str):
            return value.data if re.fullmatch(r"[\w./:+-]+", value.data) else ""
        return "" if self.text.isalpha() else format_number(value.data / scale, self.text)

    def create_edits(self, text: str, value: Value, scale: Fraction) -> list[Edit]:
        """Return the edit that makes `text` state `value` here, or none if the sentence would need other changes."""
        replacement = self._format(value, scale)
        return replace_value(text, *self.span, replacement) if replacement else []


@dataclass(frozen=True, slots=True)
class ValuePhrase:
    """The words that give something a value, without its subject."""

    # "defaults to 5", "5 by default", "5 (the default)", "in seconds", a table's cell, or "MAX_SIZE is 5".
    form: Literal["prefix", "suffix", "apposition", "unit", "cell", "constant"]
    start: int
    end: int
    value: StatedValue
    # The range of "buffer size" in "the default buffer size is 5".
    noun_span: tuple[int, int] | None = None


def _create_scalar(match: re.Match[str]) -> StatedValue | None:
    """Return None for an operand of an arithmetic expression, or a bound of a range."""
    text, start = match.string, match.start()
    if match["boolean"]:
        return StatedValue(start, match[0], _BOOLEAN_WORDS[match[0].lower()])
    if _ARITHMETIC_BEFORE.search(text, max(0, start - 6), start) or _ARITHMETIC_AFTER.match(text, match.end()):
        return None
    word = match["number"].lower()
    number = Fraction(_NUMBER_WORDS.index(word)) if word in _NUMBER_WORDS else parse_number(word)
    unit = UNITS["mb" if match["unit"] == "M" else match["unit"].lower()] if match["unit"] else None
    return StatedValue(start, match["number"], number, unit, match.end() - match.end("number"))


def list_scalars(text: str) -> list[StatedValue]:
    """Return the numbers and Booleans in `text`."""
    return list(filter(None, map(_create_scalar, _SCALAR.finditer(text))))


def read_value(text: str, offset: int) -> StatedValue | None:
    """Return the value that starts at `offset`, after any opening markup. Any other word is read as a string."""
    markup = _OPENING_MARKUP.match(text, offset)
    assert markup
    if scalar := _SCALAR.match(text, markup.end()):
        return _create_scalar(scalar)
    if string := _STRING.match(text, markup.end()):
        group = "quoted" if string["quoted"] else "word"
        return StatedValue(string.start(group), string[group], string[group])
    return None


def iterate_value_phrases(text: str) -> Iterator[ValuePhrase]:
    """Yield each phrase in `text` that states a default or a unit."""
    for pattern in _DEFAULT_PREFIXES:
        for prefix in pattern.finditer(text):
            if value := read_value(text, prefix.end()):
                noun_span = prefix.span("noun") if "noun" in pattern.groupindex else None
                yield ValuePhrase("prefix", prefix.start(), value.end, value, noun_span)
    for value in list_scalars(text) if "default" in text else ():
        if suffix := _DEFAULT_SUFFIX.match(text, value.end):
            yield ValuePhrase("suffix" if "by" in suffix[0] else "apposition", value.start, suffix.end(), value)
    for phrase in _UNIT_PHRASE.finditer(text):
        yield ValuePhrase("unit", *phrase.span(), StatedValue(phrase.start(1), phrase[1], phrase[1]))
