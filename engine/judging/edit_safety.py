"""Decide whether a model's edit only rewords a passage. Both the reply and the pull request may be hostile."""

import re
from collections import Counter
from collections.abc import Set

from engine.patterns import compile_lazily
from engine.text.tokenization import CODE_NAME

_MAX_ADDED_LENGTH = 200
_SHELL_LANGUAGES = ("", "sh", "bash", "zsh", "fish", "shell", "console", "shell-session", "powershell", "bat", "cmd")

# The characters that are not words or punctuation, in prose and in an example. An edit adds none.
_PROSE_SYNTAX = compile_lazily(r"[^\w\s.,;:()'\"%=?+-]|:(?!\s)")
_EXAMPLE_SYNTAX = compile_lazily(r"[^\w\s.,:()'\"=+{}\[\]-]")
_NAME_SPAN = compile_lazily(r"(?<!`)(`{1,2})[\w.()=-]+\1(?!`)")
# Constructs that an edit could assemble from the characters that it keeps. An edit adds or alters none.
_CONSTRUCTS = [
    compile_lazily(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        # A URL, a link, a link's definition, an image or a cross-reference to a page.
        r"\w*:?//[^\s/]\S*|\bwww\.\S+|\b(?:mailto|data|javascript|file|tel):\S+",
        r"!?\]\([^)]*|\]\[[^\]]*|\]:\s*\S*|!\[|`_|:(?:doc|ref|download):`[^`]*",
        # A mention or an address, an issue, a commit, and a tag of a doc tool.
        r"[@\\][\w/-]*|[#!]\d+|\bGH-\d+|\b[0-9a-f]{7,40}\b",
        # An HTML tag, an attribute that is not a reference to code, and an entity.
        r"<[/!?]?[\w-]*|\b(?:href|src|style|on\w+)\s*=\s*\S*|&#?\w+;",
        # A slash command, a workflow command, a directive, and the markers of a comment or a code block.
        r"(?<![\w/.)*-])/\w[\w-]*|(?<![\w>])::[\w-]*|##\[|docverb\W*\w*|\.\. \S+",
        r"\*/|/\*|-->|\"\"\"|'''|```|~~~",
    )
]
_COMMAND_SPAN = compile_lazily(r"`([^`\s]+\s[^`]*)`|`[^`]*`")
_OPTION = compile_lazily(r"(?<![\w-])--?[A-Za-z]")
_WORD = compile_lazily(r"\d+(?:\.\d+)+|\w+")
_MARKED_NAME = compile_lazily(
    r"`[^`]*`|\{@\w+[^{}]*\}|<c(?:ode)?>[^<]*|\"[^\"\s]*\"|\b\w++(?:\.\w\w++)+|\b\w++(?=\(\S)|\b\d\S*"
)


def extract_known_words(text: str) -> set[str]:
    """Return the names and numbers in `text`. `10.0`, `10L` and `1_0` also give `10`."""
    numbers = re.findall(r"(?<![\w.])\d[\d_]*(?:\.\d+)?", text)
    plain_numbers = (number.replace("_", "") for number in numbers)
    return {*_WORD.findall(text), *re.findall(r"\w+", text), *(re.sub(r"\.0+$", "", n) for n in plain_numbers)}


def _is_submultiset(items: list[str], others: list[str]) -> bool:
    return Counter(items) <= Counter(others)


def _has_same_brackets(old: str, new: str) -> bool:
    def count_unmatched(text: str) -> list[int]:
        pairs = [text.count(opening) - text.count(closing) for opening, closing in ("()", "[]", "{}")]
        return [*pairs, text.count("`") % 2, text.count('"') % 2, text.count("**") % 2]

    return count_unmatched(old) == count_unmatched(new)


def _list_command_shapes(text: str) -> list[str]:
    """Return the first word and the word count of each code span that could be a shell command."""
    commands = map(str.split, filter(None, _COMMAND_SPAN.findall(text)))
    return [f"{words[0]} {len(words)}" for words in commands if words[1:2] != ["="]]


def _is_same_shell_command(old: str, new: str) -> bool:
    """Return whether each line keeps its program, and gains no argument."""
    for old_line, new_line in zip(old.split("\n"), new.split("\n"), strict=True):
        old_words, new_words = (line.lstrip("$> \t").split() for line in (old_line, new_line))
        if old_words[:1] != new_words[:1] or len(new_words) > len(old_words):
            return False
    return True


def is_safe_rewording(old: str, new: str, known_words: Set[str], example_language: str | None) -> bool:
    """Return whether the passage `new` may replace `old`.

    `known_words` are the names and numbers that the model was shown. `example_language` is None if the edit is in
    prose, and otherwise the language of the example, which may be empty.
    """
    if len(new) > len(old) + _MAX_ADDED_LENGTH or not _has_same_brackets(old, new):
        return False
    if not all(_is_submultiset(pattern.findall(new), pattern.findall(old)) for pattern in _CONSTRUCTS):
        return False
    if len(_OPTION.findall(new)) > len(_OPTION.findall(old)):
        return False
    if example_language is not None:
        return (
            old.count("\n") == new.count("\n")
            and _is_submultiset(_EXAMPLE_SYNTAX.findall(new), _EXAMPLE_SYNTAX.findall(old))
            and set(_WORD.findall(new)) <= known_words
            and (example_language not in _SHELL_LANGUAGES or _is_same_shell_command(old, new))
        )
    old_prose, new_prose = (_NAME_SPAN.sub("name", text) if "`" in old else text for text in (old, new))
    names = {*CODE_NAME.findall(new), *_WORD.findall(" ".join(_MARKED_NAME.findall(new)))}
    return (
        _is_submultiset(_PROSE_SYNTAX.findall(new_prose), _PROSE_SYNTAX.findall(old_prose))
        and _is_submultiset(_list_command_shapes(new), _list_command_shapes(old))
        and names <= known_words
    )
