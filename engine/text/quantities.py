"""Evaluate constant expressions, and compare their values with numbers in prose, across units of time and size."""

import ast
import operator
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from engine.patterns import compile_lazily
from engine.text.tokenization import split_words

Dimension = Literal["", "time", "size", "ratio", "frequency", "length"]
# Returns the initializer of the constant with the given name, or None.
ConstantLookup = Callable[[str], str | None]


@dataclass(frozen=True, slots=True)
class Unit:
    dimension: Dimension
    # In seconds, bytes, parts of one, hertz or meters.
    size: Fraction
    # The plural, in full.
    name: str = ""


@dataclass(frozen=True, slots=True)
class Value:
    """A number, a Boolean, a string, or the name of an enum member. A duration's number is in seconds."""

    data: Fraction | bool | str
    dimension: Dimension = ""

    @property
    def is_common(self) -> bool:
        """Whether the value is too frequent in prose to identify what a sentence is about."""
        return not self.dimension and self.data in (-1, 0, 1, 2, "")


_UNIT_SPELLINGS: list[tuple[Dimension, Fraction | int, str]] = [
    ("time", Fraction(1, 10**9), "ns nanos nsec nanosecond nanoseconds"),
    ("time", Fraction(1, 10**6), "us micros usec microsecond microseconds"),
    ("time", Fraction(1, 1000), "ms millis msec msecs millisecond milliseconds"),
    ("time", 1, "s sec secs second seconds"),
    ("time", 60, "m min mins minute minutes"),
    ("time", 3600, "h hr hrs hour hours"),
    ("time", 86_400, "day days"),
    ("size", 1, "byte bytes"),
    ("size", 2**10, "k kb kib kilobyte kilobytes"),
    ("size", 2**20, "mb mib megabyte megabytes"),
    ("size", 2**30, "gb gib gigabyte gigabytes"),
    ("frequency", 1, "hz hertz"),
    ("frequency", 10**3, "khz kilohertz"),
    ("frequency", 10**6, "mhz megahertz"),
    ("length", Fraction(1, 1000), "mm millimeters"),
    ("length", Fraction(1, 100), "cm centimeters"),
    ("length", 1, "meters"),
    ("length", 1000, "km kilometers"),
    ("ratio", Fraction(1, 100), "% percent"),
]
UNITS = {
    word: Unit(dimension, Fraction(size), words.split()[-1])
    for dimension, size, words in _UNIT_SPELLINGS
    for word in words.split()
}
# As a word of an identifier, these are rarely units.
_AMBIGUOUS_UNIT_WORDS = frozenset(["s", "m", "h", "k", "min", "us", "ns", "byte", "day", "hr", "mm", "cm"])
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.LShift: lambda left, right: left * 2**right,
}
_MAX_EXPONENT = 64
_MAX_MAGNITUDE = 10**30
_MAX_EXPRESSION_LENGTH = 200
# Bounds the work of following constants that are defined by other constants.
_MAX_LOOKUPS = 20
_STRING = compile_lazily(r"""\"([^"\\]*)"(?:\.(?:to_string|to_owned|into)\(\))?|'([^'\\]*)'""")
_REWRITES = [
    (compile_lazily(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=\d)['_](?=\d)", ""),
        (r"\((?:unsigned |const )?(?:int|long|short|float|double|byte|\w+_t)\)(?=\s*[\w(])|\bnew | as \w+$", ""),
        (r"(?<![\w.])(\d[\d.]*)(ns|us|ms|s|min|h)\b", r"duration(\1, '\2')"),
        (r"(?<![\w.])(0x[\da-fA-F]+|\d[\d.]*(?:[eE]-?\d+)?)(?:_?[uif](?:\d+|size)|[uUlLfFdDmM]{0,3})\b", r"\1"),
        (r"::", "."),
    )
]
_TRANSPARENT_CALL = compile_lazily(r"Some|valueOf|of|Atomic\w+|u?int\d*|float\d*|Duration|Bool|Ptr|[Ff]ield")


def find_name_unit(name: str) -> Unit | None:
    """Return the unit that an identifier states, as `timeoutMillis` and `from_secs` do."""
    words = split_words(name)
    units = (UNITS[word] for word in reversed(words) if word in UNITS and word not in _AMBIGUOUS_UNIT_WORDS)
    return None if "per" in words else next(units, None)


def parse_number(text: str) -> Fraction:
    digits = re.sub(r"[,_]", "", text)
    return Fraction(int(digits, 16)) if "x" in digits.lower() else Fraction(digits)


class _Evaluator:
    """Raises ValueError for an expression that is not constant."""

    def __init__(self, lookup: ConstantLookup) -> None:
        self._lookup = lookup
        self._lookup_count = 0

    def evaluate_text(self, expression: str) -> Value:
        if string := _STRING.fullmatch(expression):
            return Value(string[1] or string[2] or "")
        if len(expression) > _MAX_EXPRESSION_LENGTH:
            raise ValueError(expression)
        for pattern, replacement in _REWRITES:
            expression = pattern.sub(replacement, expression)
        with warnings.catch_warnings(action="ignore"):
            return self._evaluate(ast.parse(expression.strip(), mode="eval").body)

    def _evaluate_number(self, node: ast.expr) -> tuple[Fraction, Dimension]:
        value = self._evaluate(node)
        if not isinstance(value.data, Fraction) or abs(value.data) > _MAX_MAGNITUDE:
            raise ValueError(value)
        return value.data, value.dimension

    def _evaluate(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(bool(data) | str(data)):
                return Value(data)
            case ast.Constant(int(number) | float(number)):
                return Value(Fraction(repr(number)))
            case ast.UnaryOp(ast.USub(), operand):
                magnitude, dimension = self._evaluate_number(operand)
                return Value(-magnitude, dimension)
            case ast.BinOp(left, operation, right) if type(operation) in _OPERATORS:
                (first, first_dimension), (second, second_dimension) = map(self._evaluate_number, (left, right))
                is_power = isinstance(operation, ast.Pow | ast.LShift)
                if is_power and (abs(second) > _MAX_EXPONENT or second.denominator != 1):
                    raise ValueError(second)
                return Value(Fraction(_OPERATORS[type(operation)](first, second)), first_dimension or second_dimension)
            case ast.Attribute(ast.Name("time"), name) if name.lower() in UNITS:
                return Value(UNITS[name.lower()].size, "time")
            case ast.Name(name) | ast.Attribute(_, name):
                return self._evaluate_name(name, is_qualified=isinstance(node, ast.Attribute))
            case ast.Call():
                return self._evaluate_call(node)
        raise ValueError(node)

    def _evaluate_name(self, name: str, *, is_qualified: bool) -> Value:
        if name.lower() in ("true", "false"):
            return Value(name.lower() == "true")
        self._lookup_count += 1
        if self._lookup_count <= _MAX_LOOKUPS and (initializer := self._lookup(name)):
            return self.evaluate_text(initializer)
        if is_qualified and name[0].isupper():
            return Value(name)
        raise ValueError(name)

    def _evaluate_call(self, call: ast.Call) -> Value:
        *qualifiers, name = ast.unparse(call.func).split(".")
        keywords = {keyword.arg or "": keyword.value for keyword in call.keywords}
        if "default" in keywords:
            return self._evaluate(keywords["default"])
        if name == "timedelta" and keywords and not call.args and keywords.keys() <= UNITS.keys():
            amounts = (self._evaluate_number(node)[0] * UNITS[unit].size for unit, node in keywords.items())
            return Value(sum(amounts, Fraction()), "time")
        match call.args:
            case [amount, ast.Constant(str(word)) | ast.Attribute(_, word)] if word.lower() in UNITS:
                unit: Unit | None = UNITS[word.lower()]
            case [amount] if name.startswith("to") and qualifiers:
                unit = find_name_unit(qualifiers[-1])
            case [amount] if _TRANSPARENT_CALL.fullmatch(name):
                return self._evaluate(amount)
            case [amount]:
                unit = find_name_unit(name)
            case _:
                unit = None
        if unit is None or unit.dimension != "time":
            raise ValueError(name)
        return Value(self._evaluate_number(amount)[0] * unit.size, "time")


def evaluate_expression(expression: str, lookup: ConstantLookup = lambda _: None) -> Value | None:
    """Return the value of a constant expression in any supported language, or None. Nothing is executed."""
    try:
        return _Evaluator(lookup).evaluate_text(expression.strip())
    except (ValueError, SyntaxError, ArithmeticError, RecursionError, MemoryError):
        return None


def list_scales(prose_unit: Unit | None, value: Value, name: str) -> list[Fraction]:
    """Return each factor that may convert a number in `prose_unit` to the number in `value`, the likeliest first.

    `name` is the identifier that holds `value`, and may state its unit.
    """
    one = Fraction(1)
    code_unit = Unit(value.dimension, one) if value.dimension else find_name_unit(name)
    if prose_unit is None:
        name_unit = find_name_unit(name)
        time_sizes = [name_unit.size] if name_unit else [one, Fraction(1, 1000), Fraction(60)]
        return time_sizes if value.dimension else [one]
    if code_unit and code_unit.dimension == prose_unit.dimension:
        scales = [prose_unit.size / code_unit.size]
    elif value.dimension:
        return []
    else:
        scales = [one, prose_unit.size]
        scales += [prose_unit.size * 1000**power for power in (1, 2, 3) if prose_unit.dimension == "time"]
    if prose_unit.dimension == "size":
        scales += [Fraction(1000**power) for power in (1, 2, 3) if 1024**power in scales]
    return list(dict.fromkeys(scales))


def format_number(number: Fraction, example: str) -> str:
    """Write `number` in the notation of `example`. Return an empty string if that would round it."""
    if number.denominator != 1:
        text = f"{float(number):.6f}".rstrip("0")
        return text if Fraction(text.rstrip(".")) == number and len(text.strip("-0.")) <= 5 else ""
    if "x" in example.lower():
        return f"0x{number.numerator:x}" if example.islower() else f"0x{number.numerator:X}"
    separator = next((character for character in ",_" if character in example), "")
    return format(number.numerator, f"{separator}d") + (".0" if example.endswith(".0") else "")
