"""Decide whether the subject of a stated value is a given field, parameter, constant or option."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from posixpath import basename, dirname
from typing import Literal

from engine.comments.parsed_doc import SELF_QUALIFIERS, is_compound_identifier, parse_doc
from engine.comments.tags import parse_tags
from engine.comments.value_subjects import ValueStatement, index_value_statements
from engine.diff.impact.declared_values import Binding, find_bindings
from engine.index.proximity import get_file_stem, get_language_family
from engine.index.resolution import OtherProjects, Programs, Resolver, Scope
from engine.parsing.file_classification import is_production_path
from engine.rules.base import RuleEnvironment
from engine.rules.stale_value import NAME
from engine.text.option_names import OptionKey, get_option_key, list_spellings
from engine.text.quantities import find_name_unit
from engine.text.tokenization import IDENTIFIER
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Field, Function, PageBlock, Symbol

MAX_FILES_WITH_NAME = 2000

# Only a proven statement is edited.
Resolution = Literal["proven", "likely", "unresolved"]


def _initializes_member(symbol: Symbol, binding: Binding) -> bool:
    """Return whether `binding` initializes the field `symbol`, or the field that the accessor `symbol` stands for."""
    owner = binding.symbol
    if symbol.kind == "field" and symbol.line <= binding.line <= symbol.end_line:
        return True
    if binding.role == "constructor":
        return not binding.type_names.isdisjoint(symbol.scope[-1:])
    if owner is None or owner.kind != "field" or owner.scope != symbol.scope:
        return False
    # Two definitions of one name are alternatives, as under `#ifdef`.
    return not (isinstance(symbol, Field) and symbol.value and symbol.name == owner.name)


def is_own_statement(statement: ValueStatement, binding: Binding) -> bool:
    """Return whether `statement` is in the comment of `binding`, of its accessor, or of its function or type."""
    symbol, subject, owner = statement.symbol, statement.subject, binding.symbol
    has_same_name = subject.name.strip("_") == binding.name.strip("_")
    if isinstance(symbol, Function) and isinstance(owner, Function) and symbol.is_same(owner):
        # `options.size` may be an option, but is not the parameter `size`.
        if not has_same_name or len(subject.qualifiers) > (binding.role != "parameter"):
            return False
        tag_names = " ".join(name for tag in parse_tags(parse_doc(symbol).doc) for name, _ in tag.names)
        return {*subject.qualifiers} <= {*SELF_QUALIFIERS, *IDENTIFIER.findall(f"{symbol.code} {tag_names}")}
    if subject.qualifiers or subject.source == "description" or symbol.path != binding.path:
        return False
    if symbol.kind == "type":
        is_member = not isinstance(owner, Function) or owner.role == "constructor"
        return has_same_name and is_member and owner is not None and owner.scope == (*symbol.scope, symbol.name)
    is_about_symbol = subject.source == "declaration" or get_option_key(symbol.name) == statement.key
    has_same_unit = find_name_unit(subject.name) in (None, find_name_unit(binding.name))
    return is_about_symbol and has_same_unit and _initializes_member(symbol, binding)


def _group_labels(file: ParsedFile) -> dict[object, list[ValueStatement]]:
    groups = defaultdict(list)
    for statements in file.get_view(index_value_statements).values():
        for statement in statements:
            if statement.symbol.kind == "page" and statement.subject.source == "label":
                groups[statement.subject.group].append(statement)
    return groups


def _get_keys(names: Iterable[str]) -> set[OptionKey]:
    return set(map(get_option_key, names)) - {()}


def _get_headings(symbol: Symbol) -> tuple[str, ...]:
    return symbol.headings if isinstance(symbol, PageBlock) else ()


def _list_title_names(titles: Sequence[str]) -> list[str]:
    """Return the code in `titles`, and each title as a whole."""
    names = ((title, name) for title in titles for name in IDENTIFIER.findall(title))
    return [*titles, *(name for title, name in names if "`" in title or is_compound_identifier(name))]


class OwnershipResolver:
    """Obtain it with `environment.get_shared`."""

    def __init__(self, environment: RuleEnvironment) -> None:
        self._environment, self._index = environment, environment.index
        self._resolver = self._index.get_view(Resolver)
        self.list_bindings = cache(self._find_bindings)
        self._list_source_paths = cache(self._find_source_paths)
        self._get_owner_keys = cache(self._find_owner_keys)
        self._list_agreeing_keys = cache(self._find_agreeing_keys)

    def is_in_package(self, path: str, binding_path: str) -> bool:
        """Return whether the documentation at `path` may describe the code at `binding_path`."""
        is_same_language = get_language_family(path) in ("", get_language_family(binding_path))
        return is_same_language and self._resolver.packages.is_in_package(path, binding_path)

    def _find_source_paths(self, name: str, path: str) -> list[str]:
        """Return the production source files that have `name`, and that the documentation at `path` may describe."""
        paths = filter(get_language_family, self._index.find_code_paths(name))
        return [other for other in paths if is_production_path(other) and self.is_in_package(path, other)]

    def _find_bindings(self, name: str, path: str) -> list[Binding] | None:
        """Return the bindings that `name` may mean in the documentation at `path`; None if there are too many."""
        paths = {other for spelling in list_spellings(name) for other in self._list_source_paths(spelling, path)}
        if len(paths) > MAX_FILES_WITH_NAME:
            note = f"{NAME} did not resolve the names that are in over {MAX_FILES_WITH_NAME:,} source files."
            self._environment.coverage.record_limit(NAME, note)
            return None
        files = filter(None, map(self._index.load_file, sorted(paths)))
        return [binding for file in files for binding in find_bindings(file, name)]

    def _find_owner_keys(self, binding: Binding) -> set[OptionKey]:
        """Return the keys of the declarations around `binding`, and of the types that it may give a default to."""
        hierarchies = (self._resolver.find_hierarchy(name, binding.file) for name in binding.type_names)
        supertypes = (declaration.name for hierarchy in filter(None, hierarchies) for declaration in hierarchy.types)
        names = [*binding.container, *binding.type_names, *supertypes]
        if isinstance(function := binding.symbol, Function) and binding.role in ("statement", "constructor"):
            annotations = " ".join([function.result, *(parameter.type for parameter in function.parameters)])
            names += IDENTIFIER.findall(annotations)
        return _get_keys(names)

    def is_alias(self, binding: Binding, constant: Binding) -> bool:
        """Return whether the expression of `binding`, which ends with the name of `constant`, means that constant."""
        qualifier = "".join(IDENTIFIER.findall(binding.expression)[-2:-1])
        if qualifier not in ("", *SELF_QUALIFIERS):
            return qualifier in (
                *constant.container[-1:],
                get_file_stem(constant.path),
                basename(dirname(constant.path)),
            )
        bindings = find_bindings(binding.file, constant.name)
        if binding.path != constant.path:
            bindings = self.list_bindings(constant.name, binding.path) or []
        declarations = [other for other in bindings if other.name == constant.name and other.role == "field"]
        return [(other.path, other.line) for other in declarations] == [(constant.path, constant.line)]

    def _accepts_qualifiers(self, statement: ValueStatement, file: ParsedFile, binding: Binding) -> bool:
        qualifiers, function = statement.subject.qualifiers, binding.symbol
        if ".".join((*qualifiers, statement.subject.name)) == binding.name:
            return True
        scope = Scope(statement.symbol, file, binding.file)
        owner = self._resolver.resolve_qualifiers(qualifiers, scope, scope.get_position(statement.value.start))
        if owner.kind == "type" and owner.hierarchy:
            return not self._get_owner_keys(binding).isdisjoint(
                _get_keys(found.name for found in owner.hierarchy.types)
            )
        if owner.kind == "module" and owner.module:
            return owner.module.contains(binding.path)
        parameters = [parameter.name for parameter in function.parameters] if isinstance(function, Function) else []
        keys = self._get_owner_keys(binding) | _get_keys([*parameters, *SELF_QUALIFIERS])
        is_owner = owner.kind != "external" and get_option_key(qualifiers[-1]) in keys
        return is_owner or self._index.get_view(Programs).is_run_by(binding.path, qualifiers[0])

    def _find_agreeing_keys(
        self, path: str, group: object, binding_path: str, container: tuple[str, ...]
    ) -> set[OptionKey]:
        """Return the labels in `group` whose stated value a binding in `container` has, before or after a change."""
        comparison, page = self._environment.comparison, self._index.load_file(path)
        files = self._index.load_file(binding_path), comparison.old_files.get(binding_path) if comparison else None
        return {
            statement.key
            for statement in (page.get_view(_group_labels).get(group, ()) if page else ())
            for file in filter(None, files)
            for binding in find_bindings(file, statement.subject.name)
            if binding.container == container and binding.value
            if statement.value.find_scale(binding.value, binding.name)
        }

    def list_context_matches(self, statement: ValueStatement, binding: Binding) -> set[OptionKey]:
        """Return the owners of `binding`, and its siblings, that the text around `statement` names."""
        symbol, subject, doc = statement.symbol, statement.subject, parse_doc(statement.symbol)
        sentence = doc.find_sentence(statement.value.start).text
        names = [*subject.qualifiers, *symbol.scope, *([symbol.name] if symbol.kind == "type" else [])]
        names += (name for name in binding.container if f"`{name}" in sentence)
        titles = [title for title in _get_headings(symbol) if subject.name not in title]
        names += _list_title_names(titles[-1:])
        matches = self._get_owner_keys(binding) & _get_keys(names)
        if symbol.kind == "page" and subject.source == "label":
            matches |= self._list_agreeing_keys(symbol.path, subject.group, binding.path, binding.container)
        return matches - {binding.key}

    def _list_distinguishing_matches(self, statement: ValueStatement, binding: Binding) -> set[OptionKey]:
        """Return `list_context_matches`, and the owners and the package that any heading names."""
        keys = self._get_owner_keys(binding) | _get_keys([basename(self._resolver.packages.get_package(binding.path))])
        title_keys = _get_keys(_list_title_names(_get_headings(statement.symbol)))
        return self.list_context_matches(statement, binding) | (keys & title_keys)

    def _may_describe(self, statement: ValueStatement, file: ParsedFile, binding: Binding) -> bool:
        """Return whether the field or parameter that a comment documents may take its default from `binding`."""
        symbol, subject, owner = statement.symbol, statement.subject, binding.symbol
        own_bindings = (other for other in find_bindings(file, subject.name) if is_own_statement(statement, other))
        if any(other.value or other.expression.isupper() for other in own_bindings):
            return False
        if isinstance(symbol, Function) and subject.source == "label":
            # The function must pass its parameter on.
            names = {binding.name} if binding.role == "field" else set(binding.container)
            return not (names - {*symbol.scope, subject.name}).isdisjoint(IDENTIFIER.findall(symbol.body))
        if binding.role == "parameter" and isinstance(owner, Function) and owner.role != "constructor":
            return subject.source == "name"
        return subject.source == "name" or binding.is_constant or bool(self.list_context_matches(statement, binding))

    def _is_in_other_language(self, name: str, path: str, binding: Binding) -> bool:
        """Return whether another package that the page at `path` covers has `name`, in another language."""
        get_package, family = self._resolver.packages.get_package, get_language_family(binding.path)
        return any(
            get_language_family(other) != family and get_package(other) != get_package(binding.path)
            for other in self._list_source_paths(name, path)
        )

    def is_eligible(self, statement: ValueStatement, file: ParsedFile, binding: Binding) -> bool:
        """Return False if the package, a qualifier or the documented code shows that another value may be meant."""
        symbol, subject = statement.symbol, statement.subject
        if not self.is_in_package(symbol.path, binding.path):
            return False
        if subject.name.startswith("--") and not binding.is_command_line_option:
            return False
        if subject.qualifiers and not self._accepts_qualifiers(statement, file, binding):
            return False
        if self._resolver.names_external_project(statement.value.start, Scope(symbol, file, binding.file)):
            return False
        if symbol.kind == "page":
            return not self._is_in_other_language(subject.name, symbol.path, binding)
        return self._may_describe(statement, file, binding)

    def _may_be_external(self, statement: ValueStatement, file: ParsedFile, binding: Binding) -> bool:
        scope, other_projects = Scope(statement.symbol, file, binding.file), self._index.get_view(OtherProjects)
        return not statement.subject.qualifiers and other_projects.is_named_near(
            statement.value.start, scope, binding.path
        )

    def resolve_statement(self, statement: ValueStatement, file: ParsedFile, binding: Binding) -> Resolution:
        """Resolve `statement`, which has the key of `binding` and the value that `binding` had."""
        subject = statement.subject
        if is_own_statement(statement, binding):
            is_named = subject.source == "name"
            return "likely" if is_named and self._may_be_external(statement, file, binding) else "proven"
        bindings = self.list_bindings(binding.name, statement.symbol.path)
        if bindings is None or not self.is_eligible(statement, file, binding):
            return "unresolved"
        matches = self._list_distinguishing_matches(statement, binding)
        for other in bindings:
            has_stated_value = other.value and statement.value.find_scale(other.value, other.name)
            if has_stated_value and not self._list_distinguishing_matches(statement, other) < matches:
                return "unresolved"
        is_compound = len(binding.key) > 1 or (subject.name == binding.name and "_" in subject.name)
        if is_compound or subject.qualifiers or self.list_context_matches(statement, binding):
            return "likely" if self._may_be_external(statement, file, binding) else "proven"
        return "likely" if statement.symbol.kind == "page" and subject.source == "label" else "unresolved"
