"""List the command-line options, configuration keys and module paths that a change renames or removes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from posixpath import basename, commonpath, dirname, splitext

from engine.diff.comparison import Comparison
from engine.diff.impact.code_text import STRING_LITERAL, extract_code_text, extract_words
from engine.diff.impact.file_edits import FileEdit
from engine.diff.impact.name_changes import NameChange, are_names_similar, describe_name_change
from engine.patterns import compile_lazily
from engine.text.tokenization import CODE_NAME, split_words
from engine.types.finding import Cause, quote_code

_OPTION = compile_lazily(r"(?<![\w-])--[A-Za-z][\w-]*\w")
# A whole literal, or the name in a Go struct tag.
_KEY = compile_lazily(r"""["']([A-Za-z_]\w+(?:[.-]\w+)*)(?:,\w+)*["']""")
_ENVIRONMENT_PROPERTY = compile_lazily(r"\b(?:process|meta|Bun)\.env\.(\w++)")
# Code that declares or reads an option or a key, as opposed to passing one to another program or library.
_OPTION_DECLARATION = compile_lazily(
    r"(?i)add_?(?:argument|option)|\b(?:option|flag|long)\w*\s*[(=]|flag\w*(?:\(\))?\.\w+\("
    r"|\b(?:no|required|optional)_argument\b|(?:==|\bcase|strn?cmp\([^()]*,|equals\(|^)\s*[\"']--[\w-]+[\"'](?:\s*(?:\)|:|=>|\{|\|)|$)"
)
_KEY_DECLARATION = compile_lazily(
    r"(?i)getenv|environ\b|lookupenv|\.env\b|env::var|environmentvariable|getproperty|(?:json|yaml|toml|mapstructure|env):\""
    r"|(?:conf|config|settings?|options?|opts|kwargs|params)(?:\[|\.(?:get|pop)\w*\()"
    r"|(?:key|prop\w*|env\w*|opt\w*|\bfeature) *=|\bget\w*\([\"'][a-z]\w*\.\w"
)
_OPTIONS_OBJECT = compile_lazily(r"\b(opts|options|config|settings|props)\b|\bfunction\b.*\(\{")
_DERIVED_OPTION = compile_lazily(r"[(, ]long\s*[,)]")
_PACKAGE_FILE_STEMS = ("__init__", "mod")
# By suffix, for the languages in which a module path spells the path of a file.
_MODULE_SEPARATORS = {".py": ".", ".java": ".", ".rs": "::"}


def _extract_keys(line: str) -> list[str]:
    """Return the options, with their dashes, and the keys in the string literals of `line`."""
    literals = STRING_LITERAL.findall(line) if '"' in line or "'" in line else []
    keys = [match[1] for literal in literals if (match := _KEY.fullmatch(literal))]
    options = (option for literal in literals for option in _OPTION.findall(literal))
    return [*options, *keys, *_ENVIRONMENT_PROPERTY.findall(line)]


def iterate_key_changes(edit: FileEdit) -> Iterator[NameChange]:
    old_keys, new_keys = (
        {key for line in lines for key in _extract_keys(line)} for lines in (edit.old_lines, edit.new_lines)
    )
    removed_keys = old_keys - new_keys
    for number, line in enumerate(edit.old_lines if removed_keys else (), 1):
        keys = _extract_keys(line)
        line_edit = edit.line_edits.get(number)
        replacements = _extract_keys(line_edit.new_text) if line_edit and keys else []
        for index, key in enumerate(keys):
            if key not in removed_keys:
                continue
            # A call's first argument may be on the line below its callee.
            statement = line if line[0] not in "\"'" else " ".join(edit.old_lines[max(0, number - 2) : number])
            declares_option = bool(_OPTION_DECLARATION.search(statement))
            if not declares_option and (key[0] == "-" or not _KEY_DECLARATION.search(statement)):
                continue
            replacement = replacements[index] if len(replacements) == len(keys) else ""
            if replacement in old_keys or replacement.startswith("-") != key.startswith("-"):
                replacement = ""
            old_words, new_words = split_words(key), split_words(replacement)
            differs_in_one_word = len(old_words) == len(new_words) > 1 and len({*old_words} - {*new_words}) == 1
            is_similar = bool(replacement) and (differs_in_one_word or are_names_similar(key, replacement))
            is_only_edit = bool(replacement and line_edit and line_edit.new_text == line.replace(key, replacement))
            removed_keys.remove(key)
            is_option, is_certain = key.startswith("-"), is_similar or is_only_edit
            replacement = replacement if is_certain else ""
            description = describe_name_change(key, replacement, "the option" if is_option or declares_option else "")
            cause = Cause(edit.path, edit.get_new_line(number), description)
            yield NameChange(
                "option" if is_option else "key", key.lstrip("-"), replacement.lstrip("-"), cause, is_certain
            )


def iterate_property_changes(edit: FileEdit) -> Iterator[NameChange]:
    """Yield the renamed properties of an options object, which has no declaration in a dynamically typed language."""
    removed_words = set(edit.removed_words)
    for line_edit in edit.line_edits.values() if removed_words else ():
        if (old_match := _OPTIONS_OBJECT.search(line_edit.old_text)) is None:
            continue
        for old, new in line_edit.substitutions:
            is_property = re.search(rf"(?:{old_match[1]}\.|[{{,] ?){re.escape(old)}\b(?!\()", line_edit.old_text)
            if (
                old in removed_words
                and is_property
                and new.isidentifier()
                and new not in edit.old.get_view(extract_words)
            ):
                removed_words.remove(old)
                yield NameChange(
                    "key", old, new, Cause(edit.path, line_edit.new_line, describe_name_change(old, new)), True
                )


def derive_option_change(change: NameChange) -> NameChange | None:
    """Return the change of `--max-size` that follows from one of a field `max_size` with a `long` attribute."""
    if change.kind != "symbol" or not change.symbol or not _DERIVED_OPTION.search(change.symbol.annotations):
        return None
    old, new = (name.replace("_", "-") for name in (change.old_name, change.new_name))
    description = describe_name_change(f"--{old}", new and f"--{new}", "the option")
    return (
        None
        if old == new
        else NameChange("option", old, new, replace(change.cause, description=description), change.is_certain)
    )


def _split_module_path(path: str) -> list[str]:
    components = splitext(path)[0].split("/")
    return components[:-1] if components[-1] in _PACKAGE_FILE_STEMS else components


def _iterate_module_changes(old: Sequence[str], new: Sequence[str], path: str, cause: Cause) -> Iterator[NameChange]:
    """Yield the shortest suffix of the module path `old` that has two components and differs from `new`."""
    common_length = len(list(takewhile(bool, map(str.__eq__, old, new)))) if new else len(old)
    start = max(0, min(common_length - 1, len(old) - 2))
    separator = _MODULE_SEPARATORS.get(splitext(path)[1])
    if separator and len(old) - start > 1:
        old_name, new_name = separator.join(old[start:]), separator.join(new[start:])
        yield NameChange("path", old_name, new_name, cause, start < common_length and bool(new), old_path=path)


def iterate_path_changes(comparison: Comparison, edits: Sequence[FileEdit]) -> Iterator[NameChange]:
    """Yield the names of moved and deleted files, and the qualified names of symbols that moved to another module."""
    for edit in edits:
        old_path, new_path = edit.old.source.path, edit.path if edit.new else ""
        if old_path == new_path:
            continue
        description = f"moves {quote_code(old_path)} to {quote_code(new_path)}"
        cause = Cause(edit.path, int(bool(edit.new)), description if edit.new else describe_name_change(old_path, ""))
        # The part of the paths from their last common directory, or the whole paths.
        start = len(dirname(commonpath([dirname(old_path), dirname(new_path or old_path)])))
        old_name, new_name = (path[start:].lstrip("/") for path in (old_path, new_path))
        if "/" in old_name:
            yield NameChange("path", old_name, new_name, cause, bool(new_path), old_path=old_path)
        if basename(old_path) != basename(new_path) and CODE_NAME.match(basename(old_path)):
            yield NameChange("path", basename(old_path), basename(new_path), cause, bool(new_path), old_path=old_path)
        new_module = _split_module_path(new_path) if new_path else []
        yield from _iterate_module_changes(_split_module_path(old_path), new_module, old_path, cause)
    retained_files = {edit.path: edit.new for edit in edits if edit.new and edit.path == edit.old.source.path}
    for change in comparison.symbol_changes:
        old, new = change.old, change.symbol
        if old is None or old.scope or new.scope or not old.name or old.name != new.name or old.path == new.path:
            continue
        file = retained_files.get(old.path)
        # The old module may export the symbol again.
        if file and old.name not in file.get_view(extract_words) and "*" not in {item.name for item in file.imports}:
            if "export *" not in file.get_view(extract_code_text):
                cause = Cause(new.path, new.line, f"moves {quote_code(old.name)} to {quote_code(new.path)}")
                old_module, new_module = ([*_split_module_path(symbol.path), symbol.name] for symbol in (old, new))
                yield from _iterate_module_changes(old_module, new_module, old.path, cause)
