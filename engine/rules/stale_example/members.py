"""Look up the members, constructors and result types of this repository's types."""

import re
from collections.abc import Sequence
from posixpath import dirname

from engine.index.resolution import UNIVERSAL_MEMBERS, Hierarchy, Owner, Resolver, is_library_path
from engine.index.similar_names import SimilarNameIndex
from engine.index.symbol_table import MAX_DECLARING_FILES, RepositoryIndex
from engine.parsing.languages.calls.grammars import CallGrammar
from engine.patterns import compile_lazily
from engine.rules.stale_example.values import Overloads, TypeValue, Value, Wrapped
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function, Symbol, Type

_WRAPPER_TYPE = compile_lazily(r"(?:\w+::)*(?:Result|Option|Promise|Task|ValueTask)<(.*)>")
_PLAIN_TYPE = compile_lazily(r"""\(?["'&*]?(?:mut )?([A-Z]\w*+)(?:<.*>|\[.+\])?["'*&]?(?:, \w+\)|,.*)?""")
_RETURN_VALUE = compile_lazily(r"\breturn\b ?([^\n;]*)")
_SELF_TYPES = ("Self", "this")


def resolve_type(name: str, file: ParsedFile, index: RepositoryIndex) -> TypeValue | None:
    """Return the type that `name` means in `file`, unless it is external, an alias or ambiguous."""
    resolver = index.get_view(Resolver)
    declarations = [symbol for symbol in resolver.find_types(name, file) if symbol.construct != "implementation"]
    is_partial = all(re.search(r"\bpartial\b", declaration.signature) for declaration in declarations)
    if not declarations or (len(declarations) > 1 and not is_partial):
        return None
    if declarations[0].construct == "alias" or not is_library_path(declarations[0].path):
        return None
    hierarchy = resolver.find_hierarchy(name, file)
    return TypeValue(hierarchy) if hierarchy else None


def convert_symbols(symbols: Sequence[Symbol], index: RepositoryIndex) -> Value:
    """Return the value of a name whose declarations are `symbols`."""
    functions = [symbol for symbol in symbols if isinstance(symbol, Function) and symbol.role != "constructor"]
    if functions and len(functions) == len(symbols):
        return Overloads(functions)
    types = [symbol for symbol in symbols if isinstance(symbol, Type) and symbol.construct != "implementation"]
    file = index.load_file(types[0].path) if len(types) == 1 and not functions else None
    return resolve_type(types[0].name, file, index) if file else None


def _find_detached_methods(hierarchy: Hierarchy, name: str, index: RepositoryIndex) -> list[Symbol]:
    """Return the methods that other files of the type's directory declare."""
    owner = hierarchy.types[0]
    paths = [path for path in index.find_code_paths(f"{name} {owner.name}") if dirname(path) == dirname(owner.path)]
    files = filter(None, map(index.load_file, paths[:MAX_DECLARING_FILES]))
    return [
        method for file in files for method in file.functions_by_name.get(name, ()) if method.scope == (owner.name,)
    ]


def find_member(owner: TypeValue, name: str, grammar: CallGrammar, index: RepositoryIndex) -> Value:
    hierarchy, traits = owner.hierarchy, grammar.language.traits
    members = hierarchy.members.get(name, [])
    if not members and grammar.module_system == "directory":
        members = _find_detached_methods(hierarchy, name, index)
    functions = [member for member in members if isinstance(member, Function)]
    if functions and len(functions) == len(members):
        has_overloads = grammar.module_system == "type"
        is_own = functions[0].scope[-1] == owner.name
        is_complete = hierarchy.is_closed or (is_own and not has_overloads)
        is_overridable = traits.has_optional_types and not owner.is_exact
        return Overloads(functions, owner, is_complete and not is_overridable and name not in UNIVERSAL_MEMBERS)
    return convert_symbols(members, index) if not owner.is_instance else None


def find_constructors(owner: TypeValue) -> list[Function]:
    """Return the constructors that the type itself declares, or none if they may be generated or inherited."""
    declaration = owner.hierarchy.types[0]
    if declaration.traits.has_decorators and (declaration.annotations or "metaclass" in declaration.signature):
        return []
    members = (member for group in owner.hierarchy.members.values() for member in group)
    constructors = [member for member in members if isinstance(member, Function) and member.role == "constructor"]
    has_allocator = any(constructor.name == "__new__" for constructor in constructors)
    is_generated = any(b"lombok" in file.source.data for file in owner.hierarchy.files[:1])
    if has_allocator or is_generated or declaration.construct != "class" or declaration.traits.has_header_files:
        return []
    return [constructor for constructor in constructors if constructor.scope[-1] == owner.name]


def find_result(callee: Overloads, index: RepositoryIndex) -> Value:
    """Return the value of a call to `callee`, by its declared result type."""
    function = callee.functions[0]
    if any(other.result != function.result for other in callee.functions) or function.role == "property":
        return None
    if function.traits.has_decorators and function.annotations not in ("", "@classmethod", "@staticmethod"):
        return None
    if not function.result and set(_RETURN_VALUE.findall(function.own_body)) in ({"self"}, {"this"}):
        return Wrapped(callee.receiver) if "async " in function.signature else callee.receiver
    wrapper = _WRAPPER_TYPE.fullmatch(function.result)
    plain_type = _PLAIN_TYPE.fullmatch(wrapper[1] if wrapper else function.result)
    file = index.load_file(function.path) if plain_type else None
    if plain_type is None or file is None or len(plain_type[1]) < 3:
        return None
    result = callee.receiver if plain_type[1] in _SELF_TYPES else resolve_type(plain_type[1], file, index)
    instance = TypeValue(result.hierarchy, is_instance=True, is_exact=False) if result else None
    return Wrapped(instance) if wrapper or re.search(r"\basync\b", function.signature) else instance


def find_similar_member(owner: TypeValue, name: str) -> str | None:
    members = owner.hierarchy.members
    public_names = (other for other in members if any(member.public for member in members[other]))
    return next(iter(SimilarNameIndex(public_names).find_similar(name)), None)


def lacks_member(owner: TypeValue, name: str, grammar: CallGrammar, index: RepositoryIndex) -> bool:
    """Return whether `owner` certainly has no member `name`, inherited, generated or added by another file."""
    hierarchy, traits = owner.hierarchy, grammar.language.traits
    if index.get_view(Resolver).resolve_name(name, Owner("type", hierarchy=hierarchy)) != "absent":
        return False
    if traits.has_decorators and hierarchy.types[0].annotations:
        return False
    is_extensible = grammar.has_extension_methods or not hierarchy.types[0].traits.checks_argument_count
    if is_extensible or (traits.has_optional_types and not owner.is_exact):
        return not index.occurs_in_code(name)
    if traits.has_open_types or traits.has_optional_types:
        paths = (path for symbol in hierarchy.types for path in index.find_code_paths(f"{name} {symbol.name}"))
        return not any(map(is_library_path, paths))
    return True
