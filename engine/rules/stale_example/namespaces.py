"""Resolve an example's imports to this repository's modules, and look names up in them."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from posixpath import basename, dirname, join, splitext

from engine.diff.impact.code_text import extract_text_without_strings
from engine.index.proximity import get_language_family
from engine.index.resolution import Resolver, find_import
from engine.index.symbol_table import MAX_DECLARING_FILES, RepositoryIndex
from engine.index.word_scan import scan_code_words
from engine.parsing.file_classification import is_production_path
from engine.parsing.languages import detect_language
from engine.parsing.languages.calls.grammars import GRAMMARS_BY_LABEL, CallGrammar
from engine.patterns import compile_lazily
from engine.rules.stale_example.values import Namespace
from engine.types.parsed_file import ParsedFile
from engine.types.source import UnreadableError, decode, encode
from engine.types.symbol import Symbol

_MAX_MANIFESTS = 500
_MAX_REEXPORT_DEPTH = 6
_MAX_ACCESSING_FILES = 10
_SAMPLE_DIRECTORY = compile_lazily(r"(?i)(?:^|/)(?:examples?|samples?|demos?|docs?|sandbox|tutorials?)/")
_DYNAMIC_MODULE = compile_lazily(
    rb"(?m)^def __getattr__|\bglobals\(\)|\blocals\(\)|sys\.modules\[|\bexec\(|lazy|__path__"
)


def is_library_path(path: str) -> bool:
    return is_production_path(path) and not _SAMPLE_DIRECTORY.search(path)


def _is_dynamic_module(file: ParsedFile) -> bool:
    return bool(_DYNAMIC_MODULE.search(file.source.data))


class NamespaceResolver:
    """Obtain it with `index.get_view(NamespaceResolver)`."""

    def __init__(self, index: RepositoryIndex) -> None:
        self._index = index
        self._packages: dict[CallGrammar, dict[str, str]] = {}
        self._members: dict[tuple[str, str, CallGrammar], Namespace | list[Symbol]] = {}

    @cached_property
    def _source_paths(self) -> dict[str, str]:
        """Each source file, by its path without the suffix."""
        return {splitext(path)[0]: path for path in self._index.repository.paths if detect_language(path)}

    @cached_property
    def _directories(self) -> set[str]:
        return set(map(dirname, self._source_paths))

    @cached_property
    def primary_grammar(self) -> CallGrammar | None:
        """The grammar of the language with the most files."""
        languages = Counter(language.name for language in map(detect_language, self._source_paths.values()) if language)
        return GRAMMARS_BY_LABEL[languages.most_common(1)[0][0]] if languages else None

    def _read_manifests(self, file_name: str, pattern: re.Pattern[bytes]) -> dict[str, str]:
        repository, packages = self._index.repository, {}
        paths = (path for path in repository.paths if basename(path) == file_name and is_library_path(path))
        for path in islice(paths, _MAX_MANIFESTS):
            try:
                if name := pattern.search(repository.read(path).data):
                    packages[decode(name[1])] = dirname(path)
            except UnreadableError:
                continue
        return packages

    def _list_packages(self, grammar: CallGrammar) -> dict[str, str]:
        """Return the directory of each package, by the names that an example may use for it."""
        if grammar.module_system == "file":
            root_packages = self._index.get_view(Resolver).packages.root_packages
            # A package below another directory of source files belongs to a namespace package, or to a script.
            return {name: path for name, path in root_packages.items() if is_library_path(f"{path}/")}
        packages = self._read_manifests(*grammar.manifest) if grammar.manifest else {}
        if grammar.module_system == "directory":
            short_names = [
                *((re.sub(r"/v\d+$", "", name).rpartition("/")[2], path) for name, path in packages.items()),
                *((basename(path), path) for path in self._directories if is_library_path(f"{path}/")),
            ]
            counts = Counter(name for name, _ in set(short_names))
            return packages | {name: path for name, path in short_names if counts[name] == 1}
        return packages | {name.replace("-", "_"): path for name, path in packages.items()}

    def _get_packages(self, grammar: CallGrammar) -> dict[str, str]:
        if grammar not in self._packages:
            self._packages[grammar] = self._list_packages(grammar)
        return self._packages[grammar]

    def is_plugin(self, target: str, grammar: CallGrammar) -> bool:
        """Return whether the external import `target` is named after a package here, as `flask_login` is."""
        return target.lstrip("@").startswith(tuple(self._get_packages(grammar)))

    def find_package(self, name: str, grammar: CallGrammar) -> Namespace | None:
        path = self._get_packages(grammar).get(name)
        return None if path is None else Namespace(name, path)

    def resolve_import(self, target: str, grammar: CallGrammar, importer: str) -> tuple[Namespace | None, list[str]]:
        """Split `target`, imported by the file at `importer`, into a package and the names to look up from there."""
        if grammar.module_system == "directory":
            segments = target.split("/")[:12]
            for length in range(len(segments), 1, -1):
                if package := self.find_package("/".join(segments[:length]), grammar):
                    return Namespace(segments[-1], join(package.path, *segments[length:])), []
            return None, []
        if grammar.module_system == "file" and target.startswith("."):
            if not get_language_family(importer):
                return None, []
            relative_name = target.lstrip(".")
            directory = "/".join(importer.split("/")[: len(relative_name) - len(target)])
            return Namespace(basename(directory), directory), relative_name.split(".")
        module, _, member = target.partition(":")
        if package := self.find_package(module, grammar):
            return package, [member] if member else []
        root, *names = target.split(".")
        return self.find_package(root, grammar), names

    def _load_module(self, namespace: Namespace) -> ParsedFile | None:
        path = self._source_paths.get(join(namespace.path, "__init__")) or self._source_paths.get(namespace.path)
        return self._index.load_file(path) if path else None

    def _list_paths(self, namespace: Namespace, name: str, grammar: CallGrammar) -> list[str]:
        """Return the files in `namespace` whose code has `name`."""
        paths = self._index.find_code_paths(name)
        if grammar.module_system == "directory":
            return [path for path in paths if dirname(path) == namespace.path]
        return [path for path in paths if path.startswith(join(namespace.path, ""))]

    def find_member(
        self, namespace: Namespace, name: str, grammar: CallGrammar, depth: int = 0
    ) -> Namespace | list[Symbol]:
        """Return the submodule `name` of `namespace`, or else its declarations, if any are known."""
        key = (namespace.path, name, grammar)
        if key not in self._members:
            self._members[key] = []
            if grammar.module_system == "file":
                self._members[key] = self._find_module_member(namespace, name, grammar, depth)
            else:
                self._members[key] = self._find_package_member(namespace, name, grammar)
        return self._members[key]

    def _find_module_member(
        self, namespace: Namespace, name: str, grammar: CallGrammar, depth: int
    ) -> Namespace | list[Symbol]:
        file, path = self._load_module(namespace), join(namespace.path, name)
        if file and (symbols := [symbol for symbol in file.symbols_by_name.get(name, ()) if not symbol.scope]):
            if symbols := [symbol for symbol in symbols if symbol.kind != "module"]:
                return [] if find_import(file, name) else symbols
        is_submodule = path in self._source_paths or path in self._directories
        if file and depth < _MAX_REEXPORT_DEPTH and (imported := find_import(file, name)):
            package, names = self.resolve_import(imported.target, grammar, file.source.path)
            member: Namespace | list[Symbol] = package or []
            for part in names:
                member = self.find_member(member, part, grammar, depth + 1) if isinstance(member, Namespace) else []
            if member or not is_submodule:
                return member
        if file and find_import(file, "*"):
            if (exported := self._find_package_member(namespace, name, grammar)) or not is_submodule:
                return exported
        return Namespace(name, path) if is_submodule else []

    def _has_only_methods(self, path: str, name: str) -> bool:
        """Return whether every Python declaration of `name` in `path` takes `self` or `cls`. This parses nothing."""
        try:
            data = self._index.repository.read(path).data
        except UnreadableError:
            return False
        receivers = re.findall(rb"(?:def|class) %b\b(\(\s*(?:self|cls)\b)?" % re.escape(encode(name)), data)
        return bool(receivers) and all(receivers)

    def _find_package_member(self, namespace: Namespace, name: str, grammar: CallGrammar) -> Namespace | list[Symbol]:
        if grammar.language.traits.has_module_declarations and self._index.get_view(Resolver).packages.has_module(
            [name]
        ):
            return Namespace(name, namespace.path)
        if grammar.module_system in ("directory", "file"):
            # Only files with a declaration keyword in front of `name` are parsed.
            needle, words_by_path = b" %b " % encode(name), self._index.repository.words_by_path
            paths: Iterable[str] = (
                path for path in self._list_paths(namespace, name, grammar) if needle in words_by_path[path].declared
            )
            paths = islice(filter(is_library_path, paths), MAX_DECLARING_FILES)
            files = filter(
                None, (self._index.load_file(path) for path in paths if not self._has_only_methods(path, name))
            )
            symbols = [symbol for file in files for symbol in file.symbols_by_name.get(name, ())]
        else:
            symbols = self._index.find_symbols(name, "")
        return [
            symbol
            for symbol in symbols
            if symbol.path.startswith(join(namespace.path, ""))
            and get_language_family(symbol.path) == grammar.language.family
            and symbol.kind != "module"
            and not symbol.scope
            and symbol.public
            and is_library_path(symbol.path)
        ]

    def _is_accessed_in_library(self, namespace: Namespace, name: str) -> bool:
        """Return whether the library's own code uses `name` as an attribute of `namespace`, which another file sets."""
        access = re.compile(rf"(?<![\w.]){re.escape(namespace.name)}\.{re.escape(name)}\b")
        paths = filter(get_language_family, self._index.find_code_paths(f"{namespace.name} {name}"))
        files = filter(None, map(self._index.load_file, islice(filter(is_library_path, paths), _MAX_ACCESSING_FILES)))
        return any(access.search(file.get_view(extract_text_without_strings)) for file in files)

    def lacks_member(self, namespace: Namespace, name: str, grammar: CallGrammar) -> bool:
        """Return whether `namespace` certainly has nothing named `name`."""
        submodules = self._index.get_view(Resolver).packages.submodule_directories
        if any(directory.startswith(join(namespace.path, "")) for directory in submodules):
            return False
        if grammar.module_system == "directory":
            return namespace.path in self._directories and not self._list_paths(namespace, name, grammar)
        if grammar.module_system == "file":
            file = self._load_module(namespace)
            prefix = join(namespace.path, name)
            if file is None or name in file.get_view(scan_code_words) or prefix in self._stems:
                return False
            if file.get_view(_is_dynamic_module) or self._is_accessed_in_library(namespace, name):
                return False
            star_targets = [imported.target for imported in file.imports if imported.name == "*"]
            if not star_targets:
                return True
            if not all(self.resolve_import(target, grammar, file.source.path)[0] for target in star_targets):
                return False
        return not self._index.occurs_in_code(name) and not self._index.get_view(Resolver).packages.has_module([name])

    @cached_property
    def _stems(self) -> set[str]:
        """Every file's directory and its path up to the first dot, which covers extension modules and templates."""
        paths = self._index.repository.paths
        return {*map(dirname, paths), *(join(dirname(path), basename(path).partition(".")[0]) for path in paths)}
