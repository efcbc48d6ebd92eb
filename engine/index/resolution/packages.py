"""The repository's packages: which one a path belongs to, and which imports name their modules."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from posixpath import basename, dirname, join, splitext

from engine.index.proximity import get_language_family
from engine.index.symbol_table import RepositoryIndex
from engine.parsing.file_classification import is_production_path, is_test_path
from engine.parsing.languages.calls.grammars import GRAMMARS_BY_LABEL
from engine.patterns import compile_lazily
from engine.types.source import encode
from engine.types.symbol import Import

_MANIFEST = compile_lazily(
    r"package\.json|pyproject\.toml|setup\.(?:py|cfg)|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(?:\.kts)?|.+\.csproj"
)
_SAMPLE_DIRECTORY = compile_lazily(r"(?i)(?:^|/)(?:examples?|samples?|demos?|docs?|sandbox|playground|tutorials?)/")
# A manifest in one of these builds the documentation of the enclosing package.
SITE_DIRECTORY = compile_lazily(r"(?i)(?:^|/)(?:docs?|documentation|(?:web)?site|www)(?:/|$)")
_RELATIVE_IMPORT = compile_lazily(r"\.|(?:crate|super|self)\b")
_RELATIVE_SEGMENTS = ("", "crate", "super", "self", "index", "js")
_STANDARD_NAMESPACES = ("std", "System", "Microsoft", "boost")
_SUBMODULE_PATH = compile_lazily(r"(?m)^[ \t]*+path[ \t]*+=[ \t]*+(\S++)")


def is_library_path(path: str) -> bool:
    """Return whether `path` is production code that is not a sample program."""
    return is_production_path(path) and not _SAMPLE_DIRECTORY.search(path)


def _split_module_path(path: str) -> list[str]:
    return splitext(path)[0].replace("-", "_").split("/")


@dataclass(frozen=True)
class ModulePath:
    """A module, package or namespace of the repository."""

    # Empty for the root.
    directory: str = ""
    # The names that lead from `directory` to the module. Its files may be nested deeper, since modules re-export.
    segments: tuple[str, ...] = ()
    # The module has exactly the files in `directory`, as a Go package does.
    is_flat: bool = False

    def contains(self, path: str) -> bool:
        if self.is_flat:
            return dirname(path) == self.directory
        remaining = iter(_split_module_path(path))
        return path.startswith(join(self.directory, "")) and all(segment in remaining for segment in self.segments)


class Packages:
    """Obtain it as `Resolver.packages`. A package is identified by its directory, which is empty for the root."""

    def __init__(self, index: RepositoryIndex) -> None:
        self._index = index
        self.get_package = cache(self._find_package)
        self.get_named_packages = cache(self._read_package_names)
        self.is_namespace = cache(self._is_namespace)

    @cached_property
    def manifests(self) -> dict[str, list[str]]:
        """The paths of the manifests, by directory."""
        manifests = defaultdict(list)
        for path in self._index.repository.paths:
            if _MANIFEST.fullmatch(basename(path)) and not SITE_DIRECTORY.search(dirname(path)):
                manifests[dirname(path)].append(path)
        return dict(manifests)

    def _find_package(self, path: str) -> str:
        """Return the nearest directory above `path` that has a manifest."""
        directory = dirname(path)
        while directory and directory not in self.manifests:
            directory = dirname(directory)
        return directory

    def is_in_package(self, path: str, declaration_path: str) -> bool:
        """Return whether the documentation at `path` belongs to the package of the file at `declaration_path`.

        A page of an enclosing package, such as a monorepo's root, belongs to every package below it. A sample
        program's declarations are documented only inside its own directory.
        """
        if sample := _SAMPLE_DIRECTORY.search(declaration_path):
            # In `com/example/`, the directory is part of a Java package's name.
            if "/java/" not in declaration_path[: sample.end()]:
                return path.startswith(dirname(declaration_path).removesuffix("/src") + "/")
        package, declaring_package = self.get_package(path), self.get_package(declaration_path)
        is_enclosing = not get_language_family(path) and declaring_package.startswith(join(package, ""))
        return package == declaring_package or is_enclosing

    @cached_property
    def _source_modules(self) -> set[str]:
        """The path of each production source file, without its suffix."""
        paths = self._index.repository.paths
        return {splitext(path)[0] for path in paths if get_language_family(path) and is_production_path(path)}

    @cached_property
    def _module_paths(self) -> set[tuple[str, ...]]:
        """Every contiguous run of segments that ends at a production source file or at one of its directories."""
        modules = set(self._source_modules)
        pending = list(modules)
        while pending:
            if (directory := dirname(pending.pop())) and directory not in modules:
                modules.add(directory)
                pending.append(directory)
        segment_lists = (tuple(module.replace("-", "_").split("/")) for module in modules)
        return {segments[start:] for segments in segment_lists for start in range(len(segments))}

    @cached_property
    def _java_packages(self) -> set[tuple[str, ...]]:
        """The names that a directory of Java files may have as a package: its path, or two or more last segments."""
        paths = (path for path in self._index.repository.paths if path.endswith(".java") and is_production_path(path))
        directories = {tuple(dirname(path).rpartition("/java/")[2].split("/")) for path in paths}
        return {segments[start:] for segments in directories for start in range(max(1, len(segments) - 1))}

    def has_module(self, segments: Sequence[str]) -> bool:
        """Return whether some source file or directory has `segments` as the end of its path."""
        return tuple(segments) in self._module_paths

    @cached_property
    def root_packages(self) -> dict[str, str]:
        """The directory of each top-level Python package: one with an `__init__.py` whose parent has none."""
        paths = self._index.repository.paths
        packages = {dirname(path) for path in paths if path.endswith("/__init__.py") and is_production_path(path)}
        return {basename(package): package for package in sorted(packages) if dirname(package) not in packages}

    @cached_property
    def submodule_directories(self) -> tuple[str, ...]:
        """The git submodules other than tests, with a trailing slash. The index has none of their names."""
        directories = (f"{path.rstrip('/')}/" for path in _SUBMODULE_PATH.findall(self._index.read_text(".gitmodules")))
        return tuple(directory for directory in directories if not is_test_path(directory))

    def _read_package_names(self, family: str) -> dict[str, str]:
        """Return the directory of each JavaScript, Go or Rust package, by the name that imports it."""
        file_name, pattern = GRAMMARS_BY_LABEL[family].manifest or ("", re.compile(b""))
        paths = (join(directory, file_name) for directory in self.manifests if file_name)
        matches = ((path, pattern.search(encode(self._index.read_text(path)))) for path in paths)
        names = {match[1].decode(errors="replace"): dirname(path) for path, match in matches if match}
        return {name.replace("-", "_") if family == "rust" else name: path for name, path in names.items()}

    def _is_namespace(self, name: str) -> bool:
        """Return whether the repository declares the C++ or C# namespace `name`, and does not merely extend it."""
        pattern = re.compile(rf"(?m)^[ \t]*+(?:inline )?namespace[ \t]++{re.escape(name)}\b")
        paths = filter(is_production_path, self._index.find_declaring_paths(name))
        return name not in _STANDARD_NAMESPACES and any(pattern.search(self._index.read_text(path)) for path in paths)

    def _find_python_module(self, segments: Sequence[str]) -> ModulePath | None:
        if segments[0] in self.root_packages:
            return ModulePath(self.root_packages[segments[0]], tuple(segments[1:]))
        # A top-level module, or one in a namespace package.
        for root in (join(package, source) for package in ("", *self.manifests) for source in ("", "src")):
            if any(join(root, *segments[:length]) in self._source_modules for length in range(1, len(segments) + 1)):
                return ModulePath(root, tuple(segments))
        return None

    def find_module(self, target: str, family: str, importer: str) -> ModulePath | None:
        """Return the module that the file at `importer` names as `target`, or None if it is not in the repository."""
        segments = re.split(r"[./]", target.replace("-", "_"))
        if _RELATIVE_IMPORT.match(target):
            # On a page, a relative import names a file of the reader's.
            names = tuple(segment for segment in segments if segment not in _RELATIVE_SEGMENTS)
            return ModulePath(self.get_package(importer), names) if get_language_family(importer) else None
        if family == "python":
            return self._find_python_module(segments)
        if family == "java":
            return ModulePath("", tuple(segments)) if tuple(segments) in self._java_packages else None
        if family in ("c", "csharp"):
            return ModulePath() if self.is_namespace(segments[0]) else None
        packages = self.get_named_packages(family)
        parts = target.split("." if family == "rust" else "/")
        for length in range(len(parts), 0, -1):
            if (directory := packages.get("/".join(parts[:length]))) is not None:
                if family == "go":
                    return ModulePath("/".join(filter(None, [directory, *parts[length:]])), is_flat=True)
                return ModulePath(directory, tuple(parts[length:]) if family == "rust" else ())
        return None

    def find_imported_module(self, imported: Import, importer: str, family: str = "") -> ModulePath | None:
        """Return `find_module` for the target of `imported`. `family` defaults to that of `importer`."""
        family = family or get_language_family(importer)
        target = imported.target.partition(":")[0]
        # A Java import ends with a type, and perhaps with one of its members.
        target = re.sub(r"\.[A-Z].*", "", target) if family == "java" else target
        return self.find_module(target, family, importer)

    def is_internal(self, imported: Import, importer: str, family: str = "") -> bool:
        return self.find_imported_module(imported, importer, family) is not None
