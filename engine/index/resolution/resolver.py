"""Resolve a reference: first what its qualifiers or imports stand for, then whether that has the name."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from posixpath import dirname
from typing import Literal

from engine.comments.parsed_doc import SELF_QUALIFIERS, DocReference, parse_doc
from engine.index.proximity import get_language_family
from engine.index.resolution.hierarchy import (
    TRANSPARENT_BASES,
    UNIVERSAL_MEMBERS,
    Hierarchy,
    find_import,
    has_generated_members,
)
from engine.index.resolution.packages import ModulePath, Packages
from engine.index.resolution.scope import ExampleBindings, Position, Scope
from engine.index.symbol_table import RepositoryIndex
from engine.index.word_scan import scan_code_words
from engine.parsing.file_classification import is_production_path
from engine.parsing.languages.calls.grammars import STANDARD_NAMES
from engine.patterns import compile_lazily
from engine.text.tokenization import IDENTIFIER
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Field, Function, Import, Type

Status = Literal["found", "absent", "unknown"]

# A larger hierarchy is open, so no member is absent from it.
_MAX_HIERARCHY_TYPES = 40
# A variable that is assigned from a longer chain of other variables is unknown.
_MAX_VARIABLE_DEPTH = 8
_STANDARD_LIBRARY = compile_lazily(r"(?i)(?:javax?|system|std|node)\b")
_NAMESPACE = compile_lazily(r"(?m)^\W?namespace ([\w.]++)")
# Precedes a doc tool's or an example's own declaration of a name that the code does not have.
_DOC_DECLARATION = (
    r"(?m)(?:^[^\w\n]*+(?:(?:public|private|protected|static|export|async|pub) )*+"
    r"(?:def|fn|func|function|class|struct|interface|enum|const|let|var|void) "
    r"|(?:[@\\](?:anchor|defgroup|addtogroup|(?:sub)*page|(?:sub)*section|typedef|callback|event|property|name|class"
    r"|method|function|member|var|def|interface|namespace|external|alias|template)\b|\.\. (?!auto)[\w:]+::)[^\n]*\b)"
)


@dataclass(frozen=True)
class Owner:
    """What a name is looked up in.

    - `type`: a type of the repository, or an instance of one.
    - `module`: a module, package or namespace of the repository.
    - `value`: an object of unknown type that the repository's code provides.
    - `external`: another project, or the example's own code.
    - `unknown`: a qualifier that nothing binds.
    - `none`: the name has neither a qualifier nor an import.
    """

    kind: Literal["type", "module", "value", "external", "unknown", "none"]
    # The last qualifier.
    name: str = ""
    # For a value, that of the last type in the expression, as `Reader` is in `Reader.open()`.
    hierarchy: Hierarchy | None = None
    module: ModulePath | None = None

    @property
    def is_internal(self) -> bool:
        return self.kind in ("type", "module", "value")


_EXTERNAL = Owner("external")


def _split_import(imported: Import, family: str) -> tuple[str, list[str]]:
    """Return the outermost module of `imported`, and the names that follow it."""
    if family in ("javascript", "go"):
        module, _, member = imported.target.rpartition(":")
        return (module, [member]) if module else (member, [])
    names = imported.target.lstrip(".")
    root, *members = names.split(".")
    return (imported.target.removesuffix(names), [root, *members]) if names != imported.target else (root, members)


def _classify_unbound(qualifiers: Sequence[str]) -> Owner:
    """A chain with an undeclared type is external. Any other may start with a variable, or with an omitted import."""
    has_type = any(qualifier[:1].isupper() for qualifier in qualifiers)
    return _EXTERNAL if has_type else Owner("unknown", qualifiers[-1].removesuffix("()"))


class Resolver:
    """Obtain it with `index.get_view(Resolver)`, so that its caches last as long as the index."""

    def __init__(self, index: RepositoryIndex) -> None:
        self._index = index
        self.packages = Packages(index)
        self._load_hierarchy = lru_cache(maxsize=500)(self._build_hierarchy)
        self._get_external_imports = lru_cache(maxsize=100)(self._find_external_imports)
        self.is_declared_in_documentation = cache(self._is_declared_in_documentation)

    def find_types(self, name: str, file: ParsedFile) -> list[Type]:
        """Return the declarations of the type that `name` means in `file`; none if it is external or unknown."""
        path, imported = file.source.path, find_import(file, name)
        if imported and not (self.packages.is_internal(imported, path) and imported.target.endswith(name)):
            return []
        own_types = [symbol for symbol in file.symbols_by_name.get(name, ()) if isinstance(symbol, Type)]
        if own_types and not own_types[0].traits.has_open_types:
            return own_types
        return self._find_declared_types(name, path)

    def _find_declared_types(self, name: str, from_path: str) -> list[Type]:
        symbols = self._index.find_symbols(name, from_path)
        types = [symbol for symbol in symbols if isinstance(symbol, Type) and is_production_path(symbol.path)]
        return types if any(declaration.construct != "implementation" for declaration in types) else []

    def find_hierarchy(self, name: str, file: ParsedFile) -> Hierarchy | None:
        """Return the hierarchy of the type `name`. Where several types have that name, it is their union."""
        types = self.find_types(name, file)
        return self._load_hierarchy(tuple(types)) if types else None

    def _build_hierarchy(self, roots: tuple[Type, ...]) -> Hierarchy:
        types, files, is_closed = list(roots), {}, True
        for declaration in types:
            file = self._index.load_file(declaration.path)
            if file is None or len(types) > _MAX_HIERARCHY_TYPES:
                is_closed = False
                break
            files[declaration.path] = file
            is_opaque_alias = declaration.construct == "alias" and not declaration.bases
            is_closed = is_closed and not is_opaque_alias and not file.get_view(has_generated_members)
            for base in declaration.bases:
                supertypes = [supertype for supertype in self.find_types(base, file) if supertype != declaration]
                is_closed = is_closed and (bool(supertypes) or base in TRANSPARENT_BASES)
                types += [supertype for supertype in supertypes if supertype not in types]
        return Hierarchy(types, list(files.values()), is_closed)

    def find_owner(self, reference: DocReference, scope: Scope) -> Owner:
        """Return what `reference` is a member of, by its qualifiers and by the imports and variables in `scope`."""
        position, name, examples = scope.get_position(reference.start), reference.name, scope.examples
        if qualifiers := examples.receivers.get(position) or reference.qualifiers:
            return self.resolve_qualifiers(qualifiers, scope, position)
        binding = examples.find_binding(name, position)
        if binding and binding.imported:
            return self._find_exporter(binding.imported, binding.family, scope.file)
        if name in examples.defined_names and (scope.is_page or reference.is_in_example):
            return _EXTERNAL
        if not scope.is_page and (imported := find_import(scope.file, name)):
            return self._find_exporter(imported, scope.family, scope.file)
        return Owner("none")

    def _find_exporter(self, imported: Import, family: str, file: ParsedFile) -> Owner:
        """Return the owner of the name that `imported` binds. An alias is the importer's own name."""
        root, names = _split_import(imported, family)
        if names and names[-1] != imported.name:
            return _EXTERNAL
        return self._resolve_module(root, names[:-1], family, file) or _EXTERNAL

    def resolve_qualifiers(self, qualifiers: Sequence[str], scope: Scope, position: Position, depth: int = 0) -> Owner:
        """Return what the chain `qualifiers` stands for at `position`. A call is written as `name()`."""
        root, rest = qualifiers[0].removesuffix("()"), qualifiers[1:]
        binding = scope.examples.find_binding(root, position)
        if binding and binding.imported:
            return self._resolve_import(binding.imported, qualifiers, binding.family, scope.file)
        if binding and binding.value and binding.position < position and depth < _MAX_VARIABLE_DEPTH:
            owner = self.resolve_qualifiers(binding.value, scope, binding.position, depth + 1)
            if owner.is_internal:
                return self._resolve_members(owner, rest, scope.family)
            return self._resolve_package_name(root, rest, scope) or _EXTERNAL
        if root in scope.examples.defined_names:
            return _EXTERNAL
        return (
            (None if binding else self._resolve_in_code(qualifiers, scope))
            or self._resolve_package_name(root, rest, scope)
            or _classify_unbound(qualifiers)
        )

    def _resolve_in_code(self, qualifiers: Sequence[str], scope: Scope) -> Owner | None:
        """Resolve a chain whose root no example binds, or return None if the code does not bind it either."""
        root, rest = qualifiers[0].removesuffix("()"), qualifiers[1:]
        file, family = scope.code_file, scope.family
        if root in SELF_QUALIFIERS and scope.enclosing_types:
            name = scope.enclosing_types[-1]
            return self._resolve_members(Owner("type", name, self.find_hierarchy(name, file)), rest, family)
        if family in ("", "python") and root in sys.stdlib_module_names and root not in self.packages.root_packages:
            # A Sphinx role is absolute, whatever the file imports under that name.
            return _EXTERNAL if rest or not self._find_variable_types(root, scope) else None
        if imported := find_import(file, root):
            return self._resolve_import(imported, qualifiers, family, file)
        for name in (*self._find_variable_types(root, scope), root):
            if hierarchy := self._find_visible_hierarchy(name, scope):
                return self._resolve_members(Owner("type", name, hierarchy), rest, family)
        if root in STANDARD_NAMES:
            return _EXTERNAL
        for candidate_family in [family] if family else ["python", "java", "rust", "c"]:
            if owner := self._resolve_module(root, rest, candidate_family, file):
                return owner
        is_call = qualifiers[0] != root
        if is_call and any(not symbol.scope for symbol in self._index.find_symbols(root, file.source.path)):
            return self._resolve_members(Owner("value", root), rest, family)
        return None

    def _find_visible_hierarchy(self, name: str, scope: Scope) -> Hierarchy | None:
        """Return the hierarchy of the type `name`, unless the name may mean another library's type."""
        if not (name[:1].isupper() or any(self._index.find_declaring_paths(name))):
            return None
        types = [] if scope.is_page and self.has_external_wildcard(scope) else self.find_types(name, scope.code_file)
        path = scope.file.source.path
        if name in STANDARD_NAMES and not find_import(scope.file, name):
            types = [
                declaration for declaration in types if not scope.is_page and dirname(declaration.path) == dirname(path)
            ]
        if scope.symbol.traits.doc_tool == "xmldoc":
            types = [declaration for declaration in types if self._is_visible_in_csharp(declaration, scope.file)]
        # Of types with one name, documentation means that of its own package.
        types = [declaration for declaration in types if self.packages.is_in_package(path, declaration.path)] or types
        return self._load_hierarchy(tuple(types)) if types else None

    def _is_visible_in_csharp(self, declaration: Type, file: ParsedFile) -> bool:
        """Return whether `file` has `declaration`, or it is a top-level type of an enclosing or imported namespace."""
        if declaration.path == file.source.path:
            return True
        namespace, own_namespace = (
            "".join(_NAMESPACE.findall(self._index.read_text(path))[:1])
            for path in (declaration.path, file.source.path)
        )
        is_enclosing = not namespace or f"{own_namespace}.".startswith(f"{namespace}.")
        return not declaration.scope and (is_enclosing or any(item.target == namespace for item in file.imports))

    def _find_variable_types(self, name: str, scope: Scope) -> list[str]:
        """Return the names in the declared type of the parameter or field `name` of the documented code."""
        parameters = scope.symbol.parameters if isinstance(scope.symbol, Function) else ()
        fields = (symbol for symbol in scope.file.symbols_by_name.get(name, ()) if isinstance(symbol, Field))
        types = [parameter.type for parameter in parameters if parameter.name == name] or [f.type for f in fields]
        return IDENTIFIER.findall(" ".join(types))

    def _resolve_package_name(self, root: str, rest: Sequence[str], scope: Scope) -> Owner | None:
        """Resolve the name of a Go module, or of a JavaScript package, which by convention also names its export."""
        for target, path in self.packages.get_named_packages("go").items() if scope.family == "go" else ():
            if re.search(rf"\b{re.escape(root)}(?:/v\d+)?$", target):
                return self._resolve_members(Owner("module", root, module=ModulePath(path, is_flat=True)), rest, "go")
        directory = self.packages.get_named_packages("javascript").get(root)
        owner = None if directory is None else Owner("value", root, module=ModulePath(directory))
        return owner and self._resolve_members(owner, rest, scope.family)

    def _resolve_import(self, imported: Import, qualifiers: Sequence[str], family: str, file: ParsedFile) -> Owner:
        root, names = _split_import(imported, family)
        owner = self._resolve_module(root, [*names, *qualifiers[1:]], family, file) or _EXTERNAL
        # The default export of a JavaScript module may be an object or a class.
        if family == "javascript" and owner.kind == "module":
            return self._resolve_members(replace(owner, kind="value"), qualifiers[:1], family)
        return owner

    def _resolve_module(self, root: str, names: Sequence[str], family: str, file: ParsedFile) -> Owner | None:
        """Resolve `names` in the module `root`, or return None if that is not in the repository."""
        count = 0
        while count < len(names) and family not in ("javascript", "go") and self._is_submodule(names[count], family):
            count += 1
        segments = [root, *names[:count]]
        if (module := self.packages.find_module(".".join(segments), family, file.source.path)) is None:
            return None
        return self._resolve_members(Owner("module", segments[-1], module=module), names[count:], family)

    def _is_submodule(self, name: str, family: str) -> bool:
        if family in ("c", "csharp"):
            # Only the first segment of `namespace A.B` follows a declaration keyword.
            is_declared = any(self._index.find_declaring_paths(name))
            return name.isidentifier() and (not is_declared or self.packages.is_namespace(name))
        # A Java package that the repository lacks is not a member of a shorter one that it has.
        return name.isidentifier() and name.islower() and (family == "java" or self.packages.has_module([name]))

    def _resolve_members(self, owner: Owner, names: Sequence[str], family: str) -> Owner:
        """Follow `names` from `owner`, which belongs to the repository."""
        for name in (name.removesuffix("()") for name in names):
            declared = self._index.find_symbols(name, "") if any(self._index.find_declaring_paths(name)) else []
            types = [s for s in declared if isinstance(s, Type) and family in ("", get_language_family(s.path))]
            if module := owner.module:
                types = [declaration for declaration in types if module.contains(declaration.path)] or types
            if types and (owner.hierarchy is None or name in owner.hierarchy.members):
                owner = Owner("type", name, self._load_hierarchy(tuple(types)))
            else:
                owner = replace(owner, kind="value", name=name)
        return owner

    def is_own_callable(self, callee: DocReference, scope: Scope) -> bool:
        """Return whether the function or type `callee` belongs to the repository."""
        owner = self.find_owner(callee, scope)
        if owner.kind != "none":
            return owner.is_internal
        if scope.examples.find_binding(callee.name, scope.get_position(callee.start)):
            return self.resolve_qualifiers([callee.name], scope, scope.get_position(callee.start)).is_internal
        symbols = self._index.find_symbols(callee.name, scope.code_file.source.path)
        is_declared = any(is_production_path(symbol.path) and not symbol.scope for symbol in symbols)
        is_declared = is_declared or callee.name in self.packages.get_named_packages("javascript")
        return (is_declared or callee.name in scope.file.symbols_by_name) and not self.has_external_wildcard(scope)

    def _list_external_roots(self, imports: Iterable[tuple[Import, str]], path: str) -> set[str]:
        """Return the first name in each import of another project than the standard library, in lower case."""
        targets = (
            imported.target for imported, family in imports if not self.packages.is_internal(imported, path, family)
        )
        roots = {match[0].lower() for match in map(IDENTIFIER.search, targets) if match}
        return {root for root in roots - sys.stdlib_module_names if not _STANDARD_LIBRARY.match(root)}

    def _find_external_imports(self, examples: ExampleBindings, path: str) -> tuple[set[str], bool]:
        imports = examples.imports
        external = [imported for imported, family in imports if not self.packages.is_internal(imported, path, family)]
        roots = self._list_external_roots(imports, path)
        wildcards = [imported.target for imported in external if imported.name == "*"]
        has_own_wildcard = len(wildcards) < sum(imported.name == "*" for imported, _ in imports)
        return roots, not has_own_wildcard and not all(map(_STANDARD_LIBRARY.match, wildcards))

    def list_imported_projects(self, scope: Scope) -> set[str]:
        """Return the other projects that the examples or the code import, in lower case."""
        code_roots = self._list_external_roots(
            ((imported, scope.family) for imported in scope.code_file.imports), scope.code_file.source.path
        )
        return code_roots | self._get_external_imports(scope.examples, scope.symbol.path)[0]

    def names_external_project(self, offset: int, scope: Scope) -> bool:
        """Return whether the sentence at `offset` names one of `list_imported_projects`."""
        words = parse_doc(scope.symbol).find_sentence(offset).lower_case_words
        return not self.list_imported_projects(scope).isdisjoint(words)

    def has_external_wildcard(self, scope: Scope) -> bool:
        """Return whether the examples import every name of another project, and of no module of the repository."""
        return self._get_external_imports(scope.examples, scope.symbol.path)[1]

    def resolve_name(self, name: str, owner: Owner) -> Status:
        """Return whether `owner` has `name`. Without an owner, a name is absent if no code has it anywhere."""
        if owner.kind == "type" and owner.hierarchy:
            hierarchy = owner.hierarchy
            if name in hierarchy.members or name in UNIVERSAL_MEMBERS:
                return "found"
            is_mentioned = any(name in file.get_view(scan_code_words) for file in hierarchy.files)
            return "absent" if hierarchy.is_closed and not is_mentioned else "unknown"
        if owner.kind == "module" and owner.module:
            if self._is_exported(name, owner.module):
                return "found"
            if owner.module.is_flat:
                return "unknown" if any(map(owner.module.contains, self._index.find_code_paths(name))) else "absent"
        return "absent" if owner.kind in ("module", "none") and self.is_absent(name) else "unknown"

    def _is_exported(self, name: str, module: ModulePath) -> bool:
        """Return whether a production file of `module` declares `name` at the top level, or imports it."""
        paths = (path for path in self._index.find_code_paths(name) if get_language_family(path))
        files = (self._index.load_file(path) for path in paths if module.contains(path) and is_production_path(path))
        return any(
            find_import(file, name) or any(not symbol.scope for symbol in file.symbols_by_name.get(name, ()))
            for file in filter(None, files)
        )

    def is_absent(self, name: str) -> bool:
        """Return whether no module, no code and no declaration in documentation has `name`."""
        is_present = self.packages.has_module([name]) or self._index.occurs_in_code(name)
        return not is_present and not self.is_declared_in_documentation(name)

    def _is_declared_in_documentation(self, name: str) -> bool:
        pattern = re.compile(rf"{_DOC_DECLARATION}{re.escape(name)}\b")
        return any(pattern.search(self._index.read_text(path)) for path in self._index.find_documentation_paths(name))
