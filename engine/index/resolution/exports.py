"""Follow an import to the declarations that a module of the repository exports."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename, dirname, join, splitext

from engine.index.proximity import get_language_family
from engine.index.resolution.hierarchy import find_import
from engine.index.resolution.packages import ModulePath, is_library_path
from engine.index.resolution.resolver import Owner, Resolver
from engine.index.symbol_table import MAX_DECLARING_FILES, RepositoryIndex
from engine.index.word_scan import scan_code_words
from engine.patterns import compile_lazily
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Import, Symbol

# A longer chain of re-exports is unknown.
_MAX_REEXPORT_DEPTH = 20
_DYNAMIC_MODULE = compile_lazily(
    rb"(?m)^def __getattr__|\bglobals\(\)|\blocals\(\)|sys\.modules\[|\bexec\(|lazy|__path__"
)
_ENTRY_POINT = compile_lazily(r"(?:.*/)?(?:index\.[cm]?[jt]s|lib\.rs)")
_EXTERNAL_REEXPORT = compile_lazily(r"""export \* from ['"][^.]|pub use (?!crate|self|super)[\w:]++\*""")


@dataclass(frozen=True)
class Namespace:
    """A module or package of the repository."""

    name: str
    # Without a suffix, and empty for the repository's root.
    path: str
    family: str


# A submodule, or a name's declarations. The list is empty if those are unknown.
Export = Namespace | list[Symbol]


class Exports:
    """Obtain it with `index.get_view(Exports)`."""

    def __init__(self, index: RepositoryIndex) -> None:
        self._index = index
        self._resolver = index.get_view(Resolver)
        self._packages = self._resolver.packages
        self._exports: dict[tuple[Namespace, str], Export] = {}

    @cached_property
    def _source_paths(self) -> dict[str, str]:
        """Each source file, by its path without the suffix."""
        return {splitext(path)[0]: path for path in self._index.repository.paths if get_language_family(path)}

    @cached_property
    def _directories(self) -> set[str]:
        return set(map(dirname, self._source_paths))

    @cached_property
    def _stems(self) -> set[str]:
        """Every file's directory and its path up to the first dot, which covers extension modules and templates."""
        paths = self._index.repository.paths
        return {*map(dirname, paths), *(join(dirname(path), basename(path).partition(".")[0]) for path in paths)}

    @cached_property
    def _go_packages(self) -> dict[str, str]:
        """The directory of each Go package, by its name, if no other package has that name."""
        modules = self._packages.get_named_packages("go")
        packages = {(basename(re.sub(r"/v\d+$", "", name)), path) for name, path in modules.items()}
        packages |= {(basename(dirname(path)), dirname(path)) for path in self._source_paths.values() if ".go" in path}
        counts = Counter(name for name, path in packages if is_library_path(f"{path}/"))
        return {name: path for name, path in packages if counts[name] == 1 and is_library_path(f"{path}/")}

    def _list_packages(self, family: str) -> dict[str, str]:
        if family == "python":
            return self._packages.root_packages
        return self._go_packages if family == "go" else self._packages.get_named_packages(family)

    def find_package(self, name: str, family: str) -> Namespace | None:
        """Return the package that `name` means in an example that does not import it."""
        path = self._list_packages(family).get(name)
        return Namespace(name, path, family) if path is not None and is_library_path(f"{path}/") else None

    def is_plugin(self, imported: Import, family: str) -> bool:
        """Return whether the external `imported` is named after a package here, as `flask_login` is."""
        return imported.target.lstrip("@").startswith(tuple(self._list_packages(family)))

    def resolve_import(self, imported: Import, family: str, importer: str) -> tuple[Namespace | None, list[str]]:
        """Split `imported`, in the file at `importer`, into a module and the names to look up from there."""
        target = imported.target
        if family == "python" and target.startswith("."):
            relative_name = target.lstrip(".")
            directory = "/".join(importer.split("/")[: len(relative_name) - len(target)])
            return Namespace(basename(directory), directory, family) if importer else None, relative_name.split(".")
        root, *names = target.split("." if family in ("python", "rust") else ":")
        module = self._packages.find_module(target if family == "python" else root, family, importer)
        if module is None:
            return None, []
        is_top_level_module = family == "python" and root not in self._packages.root_packages
        path = join(module.directory, root) if is_top_level_module else module.directory
        # The default export of a file inside a JavaScript package is not the package.
        is_default_export = family == "javascript" and not names and root not in self._list_packages(family)
        if is_default_export or not is_library_path(f"{path}/"):
            return None, []
        return Namespace(basename(root) if family == "go" else root, path, family), names

    def find_imported(self, imported: Import, family: str, importer: str, depth: int = 0) -> Export:
        """Return what `imported` binds in the file at `importer`."""
        namespace, names = self.resolve_import(imported, family, importer)
        export: Export = namespace or []
        for name in names:
            export = self.find_export(export, name, depth) if isinstance(export, Namespace) else []
        return export

    def find_export(self, namespace: Namespace, name: str, depth: int = 0) -> Export:
        key = namespace, name
        if key not in self._exports:
            # This ends a cycle of imports.
            self._exports[key] = []
            if namespace.family == "python":
                self._exports[key] = self._find_python_export(namespace, name, depth)
            elif namespace.family == "rust" and self._packages.has_module([name]):
                self._exports[key] = Namespace(name, namespace.path, namespace.family)
            else:
                self._exports[key] = self._find_declarations(namespace, name)
        return self._exports[key]

    def _load_module(self, namespace: Namespace) -> ParsedFile | None:
        path = self._source_paths.get(join(namespace.path, "__init__")) or self._source_paths.get(namespace.path)
        return self._index.load_file(path) if path else None

    def _find_python_export(self, namespace: Namespace, name: str, depth: int) -> Export:
        file, path = self._load_module(namespace), join(namespace.path, name)
        is_submodule = path in self._source_paths or path in self._directories
        submodule: Export = Namespace(name, path, namespace.family) if is_submodule else []
        if file is None:
            return submodule
        imported = find_import(file, name)
        if symbols := [symbol for symbol in file.symbols_by_name.get(name, ()) if _is_top_level(symbol)]:
            return [] if imported else symbols
        if imported and depth < _MAX_REEXPORT_DEPTH:
            return self.find_imported(imported, namespace.family, file.source.path, depth + 1) or submodule
        return (self._find_declarations(namespace, name) if find_import(file, "*") else []) or submodule

    def _find_declarations(self, namespace: Namespace, name: str) -> list[Symbol]:
        """Return the public top-level declarations of `name` in any file of `namespace`."""
        module = ModulePath(namespace.path, is_flat=namespace.family == "go")

        def select_paths(paths: Iterable[str]) -> list[str]:
            paths = (path for path in paths if module.contains(path) and is_library_path(path))
            return [path for path in paths if get_language_family(path) == namespace.family]

        paths = select_paths(self._index.find_declaring_paths(name))
        if namespace.family == "javascript" and not name[0].isupper():
            # The index does not list a function that is assigned to a constant among the declarations.
            candidates = select_paths(self._index.find_code_paths(f"const {name}"))
            paths += [
                path
                for path in candidates
                if path not in paths and f"export const {name}" in self._index.read_text(path)
            ]
        files = filter(None, map(self._index.load_file, paths if len(paths) <= MAX_DECLARING_FILES else ()))
        symbols = (symbol for file in files for symbol in file.symbols_by_name.get(name, ()))
        return [symbol for symbol in symbols if symbol.public and _is_top_level(symbol)]

    def is_absent(self, namespace: Namespace, name: str) -> bool:
        """Return whether `namespace` certainly exports nothing named `name`."""
        prefix = join(namespace.path, "")
        if any(directory.startswith(prefix) for directory in self._packages.submodule_directories):
            return False
        if namespace.family == "python":
            return self._is_absent_from_python_module(namespace, name)
        module = ModulePath(namespace.path, is_flat=namespace.family == "go")
        if self._resolver.resolve_name(name, Owner("module", module=module)) != "absent":
            return False
        if module.is_flat:
            return namespace.path in self._directories
        paths = (path for path in self._source_paths.values() if module.contains(path) and _ENTRY_POINT.fullmatch(path))
        return not any(_EXTERNAL_REEXPORT.search(self._index.read_text(path)) for path in paths)

    def _is_absent_from_python_module(self, namespace: Namespace, name: str) -> bool:
        file = self._load_module(namespace)
        if file is None or name in file.get_view(scan_code_words) or join(namespace.path, name) in self._stems:
            return False
        if _DYNAMIC_MODULE.search(file.source.data):
            return False
        # If the library's own code reads the attribute, another file sets it.
        access = re.compile(rf"(?<![\w.]){re.escape(namespace.name)}\.{re.escape(name)}\b")
        paths = filter(get_language_family, self._index.find_code_paths(f"{namespace.name} {name}"))
        if any(access.search(self._index.read_text(path)) for path in paths if is_library_path(path)):
            return False
        wildcards = [imported for imported in file.imports if imported.name == "*"]
        is_internal = all(self._packages.is_internal(imported, file.source.path) for imported in wildcards)
        return not wildcards or (is_internal and self._resolver.is_absent(name))


def _is_top_level(symbol: Symbol) -> bool:
    return not symbol.scope and symbol.kind not in ("module", "inline")
