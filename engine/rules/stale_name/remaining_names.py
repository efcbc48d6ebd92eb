"""Decide whether code still gives a meaning to a name that a change took from one declaration."""

import re
from functools import cache

from engine.comments.parsed_doc import is_compound_identifier
from engine.diff.impact.code_text import STRING_LITERAL, extract_code_lines
from engine.diff.impact.name_changes import NameChange
from engine.index.proximity import get_language_family
from engine.index.resolution import Resolver, is_library_path
from engine.index.symbol_table import RepositoryIndex
from engine.parsing.file_classification import is_generated_or_vendored
from engine.patterns import compile_lazily
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function, Type

# By what was changed, the uses of `{name}` that a mention could also mean. A local variable is none of them.
_QUOTED = r"[\"'`]{name}\\?[\"'`]"
_TYPE_USE = rf"\b{{name}}\b|{_QUOTED}"
_FUNCTION_USE = rf"(?:[.>]|::){{name}}\b|\b{{name}}(?:\s*[(!]|<|::<)|{_QUOTED}"
_FIELD_USE = rf"{_FUNCTION_USE}|(?:^|[{{{{(,])\s*{{name}}(?:\??:(?!:)|=(?!=))"
_MESSAGE = compile_lazily(r"[^\\= ]*+ [^\\=]*+")


def _extract_production_code(file: ParsedFile) -> str:
    """Return the code of `file` without its comments and its inline tests."""
    lines = list(file.get_view(extract_code_lines))
    for symbol in (symbol for symbol in file.symbols if symbol.test):
        lines[symbol.start_line - 1 : symbol.end_line] = [""] * (symbol.end_line - symbol.start_line + 1)
    return "\n".join(lines)


def _extract_code_without_sentences(file: ParsedFile) -> str:
    """Return `_extract_production_code` without the strings that are messages, as opposed to keys and templates."""
    code = file.get_view(_extract_production_code)
    return STRING_LITERAL.sub(lambda match: "" if _MESSAGE.fullmatch(match[0]) else match[0], code)


def _get_use_pattern(change: NameChange) -> str:
    if isinstance(change.symbol, Type) or change.old_name[0].isupper():
        return _TYPE_USE
    return _FUNCTION_USE if change.kind == "symbol" and isinstance(change.symbol, Function) else _FIELD_USE


class RemainingNames:
    """Obtain it with `index.get_view(RemainingNames)`."""

    def __init__(self, index: RepositoryIndex) -> None:
        self._index = index
        self._is_name_used = cache(self._find_name_use)
        self._is_string_used = cache(self._find_string_use)

    def was_only_declaration(self, change: NameChange) -> bool:
        """Return whether no library code declares the old name, or uses it with another meaning."""
        # A test, a sample or a dependency that has a removed name shows that it comes from elsewhere. After a rename,
        # that code is only stale.
        return not self._is_name_used(change.old_name, _get_use_pattern(change), not change.new_name)

    def _find_name_use(self, name: str, use_pattern: str, includes_all_code: bool) -> bool:
        use = re.compile(use_pattern.format(name=re.escape(name)), re.MULTILINE)
        for path in filter(get_language_family, self._index.find_code_paths(name)):
            if includes_all_code or is_library_path(path):
                if (file := self._index.load_file(path)) is None:
                    return True
                symbols = [symbol for symbol in file.symbols_by_name.get(name, ()) if not symbol.test]
                bound_names = [imported.name for imported in file.imports]
                if use_pattern == _FIELD_USE:
                    bound_names += (p.name for f in file.functions if f.public and not f.test for p in f.parameters)
                is_used = name in bound_names or use.search(file.get_view(_extract_code_without_sentences))
                if symbols or (is_used and not is_generated_or_vendored(file.source)):
                    return True
        return False

    def was_only_string(self, change: NameChange) -> bool:
        """Return whether no code of the package has the old option or key of `change`."""
        package = self._index.get_view(Resolver).packages.get_package(change.cause.path)
        return not self._is_string_used(change.old_name, package, not change.new_name)

    def _find_string_use(self, name: str, package: str, includes_configuration: bool) -> bool:
        packages = self._index.get_view(Resolver).packages
        prefix = r"(?:--|[\"'])" if name.isalpha() and not is_compound_identifier(name) else r"(?<!\w)(?<!\w-)"
        use = re.compile(rf"{prefix}{re.escape(name)}(?!\w|-\w)")
        for path in filter(is_library_path, self._index.find_code_paths(name)):
            is_source = bool(get_language_family(path))
            # Without a replacement, a key that a script or a configuration file still has is another program's.
            if (is_source or includes_configuration) and packages.get_package(path) == package:
                if use.search(self._index.read_text(path)):
                    file = self._index.load_file(path) if is_source else None
                    if file is None or use.search(file.get_view(_extract_production_code)):
                        return True
        return False
