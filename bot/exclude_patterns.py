"""Validate and match the path patterns in the settings, which have the syntax of .gitignore."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from engine.errors import InputError

_UNSUPPORTED_SYNTAX = {
    r"\{[^{}]*,[^{}]*\}": "braces are not expanded; write one pattern for each alternative",
    r",\s": "write a YAML list, such as [a, b]",
    r"\w\\[\w*]|\\$": "separate directories with /",
    r"^!?\.\./": "patterns are relative to the repository root",
}


@dataclass(frozen=True)
class _Pattern:
    regex: re.Pattern[str]
    is_negated: bool
    is_directory_only: bool

    def matches_entry(self, path: str, *, is_directory: bool) -> bool:
        """Match `path` itself. pathspec's regex also matches descendants, and then captures a group."""
        match = self.regex.search(path)
        return match is not None and match.lastgroup is None and (is_directory or not self.is_directory_only)


@lru_cache(maxsize=64)
def _compile_patterns(patterns: tuple[str, ...]) -> list[_Pattern]:
    """Return the patterns in descending precedence."""
    from pathspec import GitIgnoreSpec

    compiled = []
    for pattern in reversed(patterns):
        is_directory_only = pattern.rstrip().endswith("/")
        line = re.sub(r"^(!?)\./", r"\1/", pattern.rstrip().removesuffix("/") if is_directory_only else pattern)
        for parsed in GitIgnoreSpec.from_lines([line]).patterns:
            if parsed.regex and parsed.include is not None:
                compiled.append(_Pattern(parsed.regex, not parsed.include, is_directory_only))
    return compiled


def parse_patterns(items: list[str], key: str) -> tuple[str, ...]:
    """Return one pattern for each line of `items`. Raises InputError for a pattern that would be misread."""
    patterns = tuple(line for item in items for line in item.splitlines() if line.strip())
    for pattern in patterns:
        for syntax, advice in _UNSUPPORTED_SYNTAX.items():
            if re.search(syntax, pattern) and not pattern.startswith("#"):
                raise InputError(f"{key} pattern {pattern!r}: {advice}")
        try:
            _compile_patterns((pattern,))
        except (ValueError, re.error):
            raise InputError(f"{key} pattern {pattern!r} is not valid .gitignore syntax") from None
    return patterns


@lru_cache(maxsize=1024)
def matches_patterns(path: str, patterns: tuple[str, ...]) -> bool:
    """Match as git does: the last matching pattern wins, and nothing is re-included under an excluded directory."""
    compiled = _compile_patterns(patterns) if patterns else []
    for entry in (*map(str, PurePosixPath(path).parents[:-1]), path):
        matches = (pattern for pattern in compiled if pattern.matches_entry(entry, is_directory=entry != path))
        last_match = next(matches, None)
        if last_match and not last_match.is_negated:
            return True
    return False
