"""Follow the names in an example to this repository's declarations, and collect those that do not match."""

import re
from dataclasses import replace
from itertools import takewhile

from engine.candidates import Kind
from engine.comments.parsed_doc import is_compound_identifier
from engine.index.proximity import get_language_family
from engine.index.resolution import Resolver, find_import, is_library_path
from engine.index.resolution.exports import Export, Exports, Namespace
from engine.index.similar_names import Vocabulary, is_misspelling
from engine.parsing.languages.calls.extraction import ENTER, UNWRAP, Chain, Snippet, Step
from engine.parsing.languages.calls.grammars import CallGrammar
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.stale_example import NAME, members
from engine.rules.stale_example.arguments import check_arguments
from engine.rules.stale_example.signature_changes import SignatureChanges
from engine.rules.stale_example.values import Mismatch, Overloads, TypeValue, Value, Wrapped
from engine.text.tokenization import split_words
from engine.types.symbol import Function, Import

_ABSENT_TEMPLATE = "The example uses {words}, but {owner} has no such name."
ABSENT_EXPORT = Kind(NAME, "absent-export", _ABSENT_TEMPLATE, confidence.HIGH)
ABSENT_MEMBER = Kind(NAME, "absent-member", _ABSENT_TEMPLATE, confidence.HIGH)

_PLACEHOLDER_WORD = compile_lazily(r"foo|ba[rz]|my|your|some|something|xxx|xyz|abc|blah|whatever|example|custom")
_UNWRAPPING_METHODS = (UNWRAP, "unwrap", "expect")
# `name.cfg` or `name.org` is a file or a host, and not a member of the package `name`.
_FILE_OR_HOST_SUFFIX = compile_lazily(
    r"py[ic]?|[jt]s|go|rs|cfg|conf|ini|toml|ya?ml|json|xml|txt|log|db|exe|org|com|io|dev"
)


def is_placeholder(name: str) -> bool:
    return len(name) < 3 or "XX" in name or "$" in name or any(map(_PLACEHOLDER_WORD.fullmatch, split_words(name)))


class Evaluator:
    """Evaluates the examples of one comment or one page in order, so that later ones see earlier ones' variables."""

    def __init__(self, context: RuleContext, grammar: CallGrammar) -> None:
        self._context, self._grammar, self._family = context, grammar, grammar.language.family
        self._index, self._file = context.environment.index, context.file
        self._resolver, self._exports = self._index.get_view(Resolver), self._index.get_view(Exports)
        self._variables: dict[str, Value] = {}
        self._defined_names: set[str] = set()
        self._mismatches: list[Mismatch] = []
        self._has_external_wildcard = False
        self._has_plugin = False

    def find_mismatches(self, snippet: Snippet, code: str) -> list[Mismatch]:
        self._mismatches = []
        self._defined_names |= snippet.defined_names
        if snippet.has_syntax_error:
            # An assignment that did not parse still ends the binding from an earlier example.
            self._variables |= dict.fromkeys(re.findall(r"\b(\w++)\s*+:?=(?!=)", code))
        for imported, offset in snippet.imports:
            bind = self._import_type if self._grammar.module_system == "type" else self._import_export
            self._variables[imported.name] = bind(imported, code, offset)
        for statement in snippet.statements:
            value = self._evaluate_chain(statement.chain)
            if statement.declared_type:
                declared = self._evaluate_chain(statement.declared_type)
                value = replace(declared, is_instance=True, is_exact=False) if isinstance(declared, TypeValue) else None
            if statement.variable:
                self._variables[statement.variable] = value
        return self._mismatches

    def start_section(self) -> None:
        """Forget the types of instances, whose names a page reuses. A Python page is often one session."""
        if not self._grammar.language.traits.has_docstrings:
            for name, value in self._variables.items():
                if isinstance(value, TypeValue) and value.is_instance:
                    self._variables[name] = None

    def _import_type(self, imported: Import, code: str, offset: int) -> Value:
        name, packages = imported.name, self._resolver.packages
        if not packages.is_internal(imported, self._file.source.path, self._family):
            self._has_external_wildcard |= name == "*" and imported.target.partition(".")[0] != "System"
            return None
        is_absent = name[0].isupper() and not packages.submodule_directories and self._resolver.is_absent(name)
        if is_absent and (dot_offset := code.find(f".{name}", offset)) >= 0:
            self._report_absent(ABSENT_EXPORT, Step(name, dot_offset + 1), imported.target.rpartition(".")[0], None)
        return self._resolve_type(name)

    def _import_export(self, imported: Import, code: str, offset: int) -> Value:
        namespace, names = self._exports.resolve_import(imported, self._family, "")
        if namespace is None:
            self._has_external_wildcard |= imported.name == "*"
            self._has_plugin |= self._exports.is_plugin(imported, self._family)
        value: Value = namespace
        for name in names:
            match = re.compile(rf"\b{re.escape(name)}\b").search(code, offset)
            offset = match.start() if match else offset
            value = self._find_member(value, Step(name, offset)) if match else None
        return value

    def _is_namespace(self, step: Step) -> bool:
        is_unbound = self._family == "c" and step.name.isidentifier() and step.name not in self._variables
        return is_unbound and not step.arguments and self._resolver.packages.is_namespace(step.name)

    def _evaluate_chain(self, chain: Chain) -> Value:
        if not chain:
            return None
        start = len(list(takewhile(self._is_namespace, chain[:-1])))
        chain = chain[start:]
        root = self._find_root(chain)
        if root is None and start and chain[0].arguments:
            root = self._find_global_function(chain[0].name, is_qualified=True)
        value = self._call(root, chain[0])
        for index, step in enumerate(chain[1:]):
            if value is None and index == 0:
                value = self._call(self._find_documented_method(chain[0], step), step)
            elif isinstance(value, Wrapped):
                value = value.content if step.name in _UNWRAPPING_METHODS else None
            elif value is not None and step.name != UNWRAP:
                value = self._call(self._find_member(value, step), step)
        return value

    def _find_documented_method(self, receiver: Step, step: Step) -> Value:
        """Resolve `receiver.step()` to the documented method, if the example does not say what `receiver` is."""
        name = receiver.name
        is_bound = name in self._variables or name in self._grammar.standard_names or find_import(self._file, name)
        method = None if receiver.arguments or is_bound or not name[:1].islower() else self._find_own_method(step.name)
        if not isinstance(method, Overloads):
            return None
        return replace(method, is_resolved=set(split_words(name)) <= set(split_words(self._context.symbol.scope[-1])))

    def _find_own_method(self, name: str) -> Value:
        """Return the overloads of the documented method, if `name` is its name."""
        symbol = self._context.symbol
        is_own_name = isinstance(symbol, Function) and symbol.name == name and symbol.role == "function"
        owner = self._resolve_type(symbol.scope[-1]) if is_own_name and symbol.scope else None
        return (
            members.find_member(replace(owner, is_instance=True), name, self._grammar, self._index) if owner else None
        )

    def _resolve_type(self, name: str) -> TypeValue | None:
        value = members.resolve_type(name, self._file, self._index)
        return value if value and get_language_family(value.hierarchy.types[0].path) == self._family else None

    def _convert_export(self, export: Export) -> Value:
        return export if isinstance(export, Namespace) else members.convert_symbols(export, self._index)

    def _find_root(self, chain: Chain) -> Value:
        step, grammar = chain[0], self._grammar
        name = step.name
        if not name or name in self._defined_names or name in self._variables:
            return None if name in self._defined_names else self._variables.get(name)
        if name in grammar.standard_names or (len(chain) == 1 and not step.arguments and name.islower()):
            return None
        if grammar.module_system != "type":
            if imported := find_import(self._file, name):
                return self._convert_export(self._exports.find_imported(imported, self._family, self._file.source.path))
            if len(chain) > 1 and not step.arguments and (package := self._exports.find_package(name, self._family)):
                return package if grammar.module_system != "directory" or chain[1].name[:1].isupper() else None
        return self._find_in_file(step) or (None if self._has_external_wildcard else self._find_in_repository(step))

    def _find_in_file(self, step: Step) -> Value:
        """Resolve a name by the declarations in the comment's own file."""
        symbols = [symbol for symbol in self._file.symbols_by_name.get(step.name, ()) if not symbol.scope]
        # Other files may declare more overloads of a global function.
        if symbols and not self._grammar.has_global_functions:
            return members.convert_symbols(symbols, self._index)
        return self._find_own_method(step.name) if self._grammar.module_system == "type" and step.arguments else None

    def _find_in_repository(self, step: Step) -> Value:
        """Resolve a name that nothing imports to the repository's only declaration of it."""
        name, is_compound = step.name, len(split_words(step.name)) > 1
        if name[0].isupper() and not name.isupper() and (is_compound or self._grammar.module_system == "type"):
            value = self._resolve_type(name)
            # Outside its file, a nested type such as `Builder` or `Type` is as likely to be another library's.
            if value and (is_compound or not value.hierarchy.types[0].scope or name in self._file.symbols_by_name):
                return value
        return self._find_global_function(name) if step.arguments else None

    def _find_global_function(self, name: str, *, is_qualified: bool = False) -> Value:
        path, is_own = self._file.source.path, name == self._context.symbol.name
        is_c_name = self._grammar.has_global_functions and (is_own or "_" in name.strip("_"))
        changed_names = self._context.environment.get_shared(SignatureChanges).called_names
        if not (is_c_name or (name in changed_names and (is_qualified or is_compound_identifier(name)))):
            return None
        symbols = [symbol for symbol in self._index.find_symbols(name, path) if is_library_path(symbol.path)]
        packages, callee = self._resolver.packages, members.convert_symbols(symbols, self._index)
        if not isinstance(callee, Overloads) or not all(
            not (symbol.scope and symbol.traits.has_optional_types)
            and get_language_family(symbol.path) == self._family
            and packages.is_in_package(path, symbol.path)
            and symbol.qualified_name == symbols[0].qualified_name
            for symbol in symbols
        ):
            return None
        # C has no overloads, default arguments or imports that could give the name another meaning.
        return replace(callee, is_resolved=is_c_name and not any(symbol.traits.has_namespaces for symbol in symbols))

    def _find_member(self, owner: Value, step: Step) -> Value:
        name = step.name
        if not name.isidentifier() or self._grammar.standard_members.fullmatch(name):
            return None
        if isinstance(owner, Namespace):
            return self._find_export(owner, step)
        if not isinstance(owner, TypeValue):
            return None
        value = members.find_member(owner, name, self._grammar, self._index)
        # An attribute that is not called may be data that the example's reader has added.
        if value is None and (step.arguments or not owner.is_instance) and not self._may_be_export(owner, name):
            self._check_member(owner, step)
        return value

    def _find_export(self, namespace: Namespace, step: Step) -> Value:
        export = self._exports.find_export(namespace, step.name)
        is_file_or_host = not step.arguments and _FILE_OR_HOST_SUFFIX.fullmatch(step.name)
        if not export and not is_file_or_host and self._exports.is_absent(namespace, step.name):
            similar_names = self._index.get_view(Vocabulary).find_similar(step.name)[:3]
            exported_names = (name for name in similar_names if self._exports.find_export(namespace, name))
            self._report_absent(ABSENT_EXPORT, step, namespace.name, next(exported_names, None))
        return self._convert_export(export)

    def _may_be_export(self, owner: TypeValue, name: str) -> bool:
        """Return whether the name of `owner` may instead be the alias of a package that exports `name`."""
        if owner.is_instance or self._grammar.module_system != "package":
            return False
        return bool(self._exports.find_package(owner.name.lower(), self._family)) and not self._resolver.is_absent(name)

    def _check_member(self, owner: TypeValue, step: Step) -> None:
        # A plugin may add members to the types of a dynamically typed library.
        may_be_added = self._has_plugin and self._grammar.language.traits.has_optional_types
        if (
            not may_be_added
            and step.name != ENTER
            and members.lacks_member(owner, step.name, self._grammar, self._index)
        ):
            self._report_absent(ABSENT_MEMBER, step, owner.name, members.find_similar_member(owner, step.name))

    def _report_absent(self, kind: Kind, step: Step, owner: str, similar_name: str | None) -> None:
        if step.name not in self._defined_names and not is_placeholder(step.name):
            is_fixable = similar_name is not None and similar_name[0] != "_" and is_misspelling(step.name, similar_name)
            self._mismatches.append(Mismatch(kind, step.offset, step.name, {"owner": owner}, similar_name, is_fixable))

    def _call(self, callee: Value, step: Step) -> Value:
        if step.arguments is None:
            return callee
        if isinstance(callee, TypeValue) and not callee.is_instance:
            for field in step.initialized_fields or ():
                self._check_member(callee, Step(*field))
            self._check_arguments(step, Overloads(members.find_constructors(callee)))
            return None if "__new__" in callee.hierarchy.members else TypeValue(callee.hierarchy, is_instance=True)
        # The result of a call that matches no declaration is unknown.
        if isinstance(callee, Overloads) and self._check_arguments(step, callee) and step.initialized_fields is None:
            return members.find_result(callee, self._index) if callee.is_resolved else None
        return None

    def _check_arguments(self, step: Step, callee: Overloads) -> bool:
        """Record any mismatch between the arguments of `step` and `callee`, and return whether there is none."""
        is_exempt = step.name in self._defined_names or step.name == ENTER
        mismatch = None if is_exempt else check_arguments(self._context, step, callee, self._grammar)
        if mismatch and (mismatch.cause or not is_placeholder(mismatch.name)):
            self._mismatches.append(mismatch)
        return mismatch is None
