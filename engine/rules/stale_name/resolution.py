"""Decide whether a name that a change removed from one declaration still resolves in the repository."""

import re
from functools import cache, cached_property
from itertools import islice
from posixpath import dirname

from engine.comments.name_usage import is_distinctive
from engine.diff.impact.code_text import extract_code_text, extract_text_without_strings
from engine.diff.impact.name_changes import NameChange, get_owner
from engine.index.proximity import get_file_stem, get_language_family
from engine.index.resolution import Resolver
from engine.parsing.file_classification import is_generated_or_vendored, is_production_path, is_test_path
from engine.rules.impact import MentionSearch
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function, Symbol, Type

# A name in the code of more files than this is taken to exist, without parsing them.
_MAX_VERIFIED_FILES = 8
_MAX_SCANNED_FILES = 100


class NameResolver:
    def __init__(self, search: MentionSearch) -> None:
        self._search = search
        self._index = search.index
        self.is_removed = cache(self._is_removed)
        self.is_unused_member = cache(self._is_unused_member)
        self.is_removed_from_directory = cache(self._is_removed_from_directory)
        self._find_symbols = cache(self._index.find_symbols)

    @cached_property
    def path_components(self) -> frozenset[str]:
        """Every directory name, file name and file stem."""
        paths = self._index.repository.paths
        return frozenset(component for path in paths for component in (*path.split("/"), get_file_stem(path)))

    @property
    def submodule_directories(self) -> tuple[str, ...]:
        return self._index.get_view(Resolver).packages.submodule_directories

    @cached_property
    def _joined_paths(self) -> str:
        return "".join(f"/{path}\n" for path in self._index.repository.paths)

    def _load_code_files(self, change: NameChange, families: set[str]) -> list[ParsedFile] | None:
        """Return the source files in `families` whose code has the old name, or None if there are too many."""
        # A test that has a removed name shows that the name comes from elsewhere. After a rename, it is the test's own.
        name, includes_tests = change.old_name, not change.is_certain
        paths = (
            path
            for path in self._search.find_code_paths(name)
            if get_language_family(path) in families
            and (is_production_path(path) or (includes_tests and is_test_path(path)))
        )
        candidates = list(islice(paths, _MAX_VERIFIED_FILES + 1))
        if len(candidates) > _MAX_VERIFIED_FILES:
            return None
        files = [self._index.load_file(path) for path in candidates]
        return None if None in files else [file for file in files if file]

    def _is_removed(self, change: NameChange, mention_family: str, is_member_use: bool) -> bool:
        """Return whether no code has the old name of `change` in a position that a mention could refer to."""
        name = change.old_name
        if change.kind in ("option", "key", "path"):
            return self._is_phrase_removed(change)
        families = {get_language_family(change.cause.path), mention_family}
        if not mention_family:
            families = {get_language_family(path) for path in self._search.find_code_paths(name)}
        files = self._load_code_files(change, families - {""})
        if files is None:
            return False
        files = [file for file in files if not is_generated_or_vendored(file.source) or name in file.symbols_by_name]
        if not files:
            return True
        if change.kind != "symbol" or not is_distinctive(name):
            return False
        # A word in a sentence of a string, or a local variable, is not what a call or a member access refers to.
        is_member = is_member_use and not isinstance(change.symbol, Type)
        use = re.compile(rf"\b{name}\s*[(<!:]|[.:>]{name}\b" if is_member else rf"\b{name}\b")
        quoted_name = re.compile(rf"[\"'`]{name}[\"'`]")
        return not any(
            name in file.symbols_by_name
            or any(item.name == name for item in file.imports)
            or use.search(file.get_view(extract_text_without_strings))
            or (not is_test_path(file.source.path) and quoted_name.search(file.get_view(extract_code_text)))
            for file in files
        )

    def _is_unused_member(self, change: NameChange) -> bool:
        """Return whether no code declares, accesses or quotes a one-word member or function with the old name.

        The word may remain as a local variable. A method's name may also remain as a top-level function.
        """
        name, family = change.old_name, get_language_family(change.cause.path)
        if change.kind != "symbol" or isinstance(change.symbol, Type) or is_distinctive(name):
            return False
        paths = [path for path in self._search.find_code_paths(name) if get_language_family(path) == family]
        if len(paths) > _MAX_SCANNED_FILES:
            return False
        access = rf"[.>]{name}\b|[\"']{name}[\"']"
        use = re.compile(access if change.old_owner else rf"{access}|::{name}\b|\b{name}\s*[(<]")
        declaration = re.compile(rf"\b{name}\s*[(<:=;{{]")
        for path in paths:
            text = self._search.index.read_text(path)
            if use.search(text) or declaration.search(text):
                file = self._index.load_file(path)
                if file is None or use.search(file.get_view(extract_code_text)):
                    return False
                if any(symbol.scope or not change.old_owner for symbol in file.symbols_by_name.get(name, ())):
                    return False
        return True

    def _is_removed_from_directory(self, change: NameChange) -> bool:
        """Return whether no code beside the declaration in `change` has its old name."""
        directory = dirname(change.cause.path)
        paths = self._search.find_code_paths(change.old_name)
        return not any(dirname(path) == directory and get_language_family(path) for path in paths)

    def has_case_variant(self, name: str, from_path: str) -> bool:
        """Return whether a type is declared whose name is `name` with a capital first letter."""
        return name[0].islower() and self.is_declared(name[0].upper() + name[1:], from_path)

    def _is_phrase_removed(self, change: NameChange) -> bool:
        name = change.old_name
        if change.kind == "path":
            as_path = name if "/" in name or name.endswith(change.cause.path[-3:]) else re.sub(r"::|\.", "/", name)
            if re.search(rf"/{re.escape(as_path)}[/.\n]", self._joined_paths):
                return False
        is_plain_word = name.isalpha() and not is_distinctive(name)
        prefix = r"(?:--|[\"'])" if is_plain_word else r"(?<!\w)(?<!\w-)"
        pattern = re.compile(rf"{prefix}{re.escape(name)}(?!\w|-\w)")
        # Without a successor, a key that a script or a configuration file still uses belongs to another program.
        paths = [
            path
            for path in self._search.find_code_paths(name)
            if is_production_path(path) and (get_language_family(path) or not change.new_name)
        ]
        if len(paths) > _MAX_SCANNED_FILES * (10 if change.new_name else 1):
            return False
        for path in paths:
            if pattern.search(self._search.index.read_text(path)):
                file = self._index.load_file(path) if get_language_family(path) else None
                if file is None or pattern.search(file.get_view(extract_code_text)):
                    return False
        return True

    def has_lost_member(self, type_name: str, change: NameChange, file: ParsedFile) -> bool:
        """Return whether `type_name` in `file` had the member in `change`, and no longer declares or inherits one."""
        name, path = change.old_name, change.cause.path
        type_name = change.new_owner if type_name == change.old_owner else type_name
        hierarchy = self._index.get_view(Resolver).find_hierarchy(type_name, file)
        lineage = {type_name, *(declaration.name for declaration in (hierarchy.types if hierarchy else ()))}
        if change.new_owner not in lineage or not (change.new_name or (hierarchy and hierarchy.is_closed)):
            return False
        files = list(filter(None, [self._index.load_file(path), *(hierarchy.files if hierarchy else ())]))
        members = [
            *self._find_symbols(name, path),
            *(s for other in files for s in other.symbols_by_name.get(name, ())),
        ]
        attribute = re.compile(rf"\b(?:self|this|prototype)\.{name}\b|[\"']{name}[\"']")
        is_dynamic = change.symbol is not None and change.symbol.traits.has_optional_types
        return not any(get_owner(member) in lineage for member in members) and not (
            is_dynamic and any(attribute.search(other.get_view(extract_code_text)) for other in files)
        )

    def is_declared(self, name: str, from_path: str) -> bool:
        return bool(self._find_symbols(name, from_path))

    def is_declared_at_top_level(self, name: str, from_path: str) -> bool:
        return any(isinstance(symbol, Type) or not symbol.scope for symbol in self._find_symbols(name, from_path))

    def may_be_removed(self, change: NameChange) -> bool:
        return self.is_removed(change, get_language_family(change.cause.path), True)

    def is_absent_from_code(self, name: str) -> bool:
        return not any(map(get_language_family, self._search.find_code_paths(name)))

    def is_declared_in_module(self, change: NameChange, module_name: str) -> bool:
        """Return whether a file or package named `module_name` declares or imports the old name of `change`."""
        name = change.old_name
        paths = (p for p in self._search.find_code_paths(name) if module_name in (get_file_stem(p), *p.split("/")[-2:]))
        # A Go package does not export what it imports.
        imported_names = () if change.symbol and change.symbol.traits.doc_tool == "godoc" else (name, "*")
        return any(
            any(item.name in imported_names for item in file.imports)
            or any(not symbol.scope for symbol in file.symbols_by_name.get(name, ()))
            for file in self._search.load_files(paths)
        )

    def is_parameter_accepted(self, change: NameChange, function: Symbol) -> bool:
        """Return whether a function with the name of `function`, such as an overload, still has the parameter."""
        file = self._index.load_file(function.path)
        namesakes = [*(file.symbols_by_name.get(function.name, ()) if file else ())]
        if isinstance(function, Function) and function.role == "constructor":
            namesakes = [symbol for symbol in namesakes if symbol.scope == function.scope]
        else:
            namesakes += self._find_symbols(function.name, function.path)
        functions = (symbol for symbol in namesakes if isinstance(symbol, Function))
        return any(parameter.name == change.old_name for other in functions for parameter in other.parameters)
