"""Follow the names in an example to this repository's declarations, and collect those that do not match."""

import re
from collections.abc import Iterable, Iterator

from engine.index.resolution import Resolver, find_import
from engine.index.similar_names import Vocabulary, is_misspelling
from engine.index.spelling import SpellChecker
from engine.index.symbol_table import RepositoryIndex
from engine.index.word_scan import scan_code_words
from engine.parsing.languages.calls.extraction import UNWRAP, Chain, Name, Snippet, Step
from engine.parsing.languages.calls.grammars import CallGrammar
from engine.patterns import compile_lazily
from engine.rules.stale_example import members
from engine.rules.stale_example.namespaces import NamespaceResolver, is_library_path
from engine.rules.stale_example.signatures import find_argument_mismatch
from engine.rules.stale_example.values import Mismatch, Namespace, Overloads, TypeValue, Value, Wrapped
from engine.text.tokenization import split_words
from engine.types.finding import quote_code
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function, Import, Symbol

_PLACEHOLDER_WORDS = frozenset(
    [
        "foo",
        "bar",
        "baz",
        "my",
        "your",
        "some",
        "something",
        "xxx",
        "xyz",
        "abc",
        "blah",
        "whatever",
        "example",
        "custom",
    ]
)
_UNWRAPPING_METHODS = (UNWRAP, "unwrap", "expect")
# `name.cfg` or `name.org` is a file or a host, and not a member of the package `name`.
_FILE_OR_HOST_SUFFIX = compile_lazily(
    r"py[ic]?|[jt]s|go|rs|cfg|conf|ini|toml|ya?ml|json|xml|txt|log|db|exe|org|com|io|dev"
)
_OPTIONS_PARAMETER = compile_lazily(r"(?i)(?:options?|opts|config|settings)$")


def is_placeholder(name: str) -> bool:
    return len(name) < 3 or "XX" in name or "$" in name or not _PLACEHOLDER_WORDS.isdisjoint(split_words(name))


def _iterate_api_names(chain: Chain) -> Iterator[Name]:
    """Yield the members, callees, types and keywords in `chain`. Its first name may be the reader's variable."""
    for position, step in enumerate(chain):
        if position or step.arguments or step.name[:1].isupper():
            yield Name(step.name, step.offset)
        yield from step.arguments.keywords if step.arguments else ()


class Evaluator:
    """Evaluates the examples of one comment or one page in order, so that later ones see earlier ones' variables."""

    def __init__(self, index: RepositoryIndex, file: ParsedFile, grammar: CallGrammar, owner: Symbol | None) -> None:
        """`owner` is the documented symbol, or None on a page."""
        self._index, self._file, self._grammar, self._owner = index, file, grammar, owner
        self._namespaces = index.get_view(NamespaceResolver)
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
            self._bind_import(imported, code, offset)
        for statement in snippet.statements:
            value = self._evaluate_chain(statement.chain)
            if statement.declared_type:
                declared_type = self._evaluate_chain(statement.declared_type)
                value = (
                    TypeValue(declared_type.hierarchy, True, False) if isinstance(declared_type, TypeValue) else None
                )
            if statement.variable:
                self._variables[statement.variable] = value
        self._check_spelling(snippet)
        return [
            mismatch
            for mismatch in self._mismatches
            if mismatch.name not in self._defined_names and not is_placeholder(mismatch.name)
        ]

    def start_section(self) -> None:
        """Forget the types of instances, whose names a page reuses. A Python page is often one session."""
        if not self._grammar.language.traits.has_docstrings:
            for name, value in self._variables.items():
                if isinstance(value, TypeValue) and value.is_instance:
                    self._variables[name] = None

    def _check_spelling(self, snippet: Snippet) -> None:
        spell_checker, code_words = self._index.get_view(SpellChecker), self._file.get_view(scan_code_words)
        reported_offsets = {mismatch.offset for mismatch in self._mismatches}
        chains = (chain for statement in snippet.statements for chain in (statement.chain, statement.declared_type))
        for name, offset in (name for chain in chains for name in _iterate_api_names(chain)):
            is_known = name in code_words or name in self._variables or offset in reported_offsets
            if not is_known and (correction := spell_checker.find_correction(name)):
                reported_offsets.add(offset)
                self._report_missing_name(name, offset, "the repository", correction)

    def _bind_import(self, imported: Import, code: str, offset: int) -> None:
        value: Value
        if self._grammar.module_system == "type":
            path, family = self._file.source.path, self._grammar.language.family
            is_internal = self._index.get_view(Resolver).packages.is_internal(imported, path, family)
            value = members.resolve_type(imported.name, self._file, self._index) if is_internal else None
            self._has_external_wildcard |= imported.name == "*" and not is_internal
            if is_internal and imported.name[0].isupper() and self._is_absent(imported.name):
                package = imported.target.rpartition(".")[0]
                if (name_offset := code.find(f".{imported.name}", offset)) >= 0:
                    self._report_missing_name(imported.name, name_offset + 1, quote_code(package), None)
        else:
            value, names = self._namespaces.resolve_import(imported.target, self._grammar, "")
            self._has_external_wildcard |= imported.name == "*" and value is None
            self._has_plugin |= value is None and self._namespaces.is_plugin(imported.target, self._grammar)
            for name in names:
                match = re.compile(rf"\b{re.escape(name)}\b").search(code, offset)
                offset = match.start() if match else offset
                value = self._find_member(value, Step(name, offset)) if match else None
        self._variables[imported.name] = value

    def _is_absent(self, name: str) -> bool:
        return not (self._index.occurs_in_code(name) or self._index.get_view(Resolver).packages.submodule_directories)

    def _evaluate_chain(self, chain: Chain) -> Value:
        if not chain:
            return None
        value = self._call(self._find_root(chain), chain[0])
        for position, step in enumerate(chain[1:]):
            if value is None and position == 0:
                value = self._call(self._find_documented_method(chain[0], step), step)
            elif isinstance(value, Wrapped):
                value = value.content if step.name in _UNWRAPPING_METHODS else None
            elif value is not None and step.name != UNWRAP:
                value = self._call(self._find_member(value, step), step)
        return value

    def _find_documented_method(self, receiver: Step, step: Step) -> Value:
        """Resolve `receiver.step()` to the documented method, if the example does not say what `receiver` is."""
        name = receiver.name
        if receiver.arguments or not name.islower() or name in self._variables or name in self._grammar.standard_names:
            return None
        return None if find_import(self._file, name) else self._find_own_method(step.name)

    def _find_own_method(self, name: str) -> Value:
        """Return the overloads of the documented method, if `name` is its name."""
        owner = self._owner
        is_own_name = isinstance(owner, Function) and owner.name == name and owner.role == "function"
        owner_type = self._resolve_type(owner.scope[-1]) if owner and is_own_name and owner.scope else None
        if owner_type is None:
            return None
        return members.find_member(TypeValue(owner_type.hierarchy, True), name, self._grammar, self._index)

    def _resolve_type(self, name: str) -> TypeValue | None:
        value = members.resolve_type(name, self._file, self._index)
        is_same_language = value and value.hierarchy.types[0].traits.doc_tool == self._grammar.language.traits.doc_tool
        return value if is_same_language else None

    def _find_root(self, chain: Chain) -> Value:
        step, grammar = chain[0], self._grammar
        name = step.name
        if not name or name in self._defined_names:
            return None
        if name in self._variables:
            return self._variables[name]
        if name in grammar.standard_names or (len(chain) == 1 and not step.arguments and name.islower()):
            return None
        if self._owner and (imported := find_import(self._file, name)) and grammar.module_system != "type":
            member, names = self._namespaces.resolve_import(imported.target, grammar, self._file.source.path)
            value: Value = member
            for part in names:
                value = self._look_up(value, part) if isinstance(value, Namespace) else None
            if value or grammar.module_system != "package":
                return value
        if len(chain) > 1 and not step.arguments and (package := self._namespaces.find_package(name, grammar)):
            return package if grammar.module_system != "directory" or chain[1].name[:1].isupper() else None
        if self._owner and (symbols := [each for each in self._file.symbols_by_name.get(name, ()) if not each.scope]):
            if not grammar.has_global_functions:
                return members.convert_symbols(symbols, self._index)
        if grammar.module_system == "type" and step.arguments and (method := self._find_own_method(name)):
            return method
        if self._has_external_wildcard:
            return None
        if grammar.has_global_functions and step.arguments and "_" in name.strip("_"):
            return self._find_global_function(step)
        is_compound = len(split_words(name)) > 1
        if not name[0].isupper() or name.isupper() or not (is_compound or grammar.module_system == "type"):
            return None
        type_value = self._resolve_type(name)
        # Outside its file, a nested type such as `Builder` or `Type` is as likely to be another library's.
        is_nested = type_value and type_value.hierarchy.types[0].scope and name not in self._file.symbols_by_name
        return None if is_nested and not is_compound else type_value

    def _find_global_function(self, step: Step) -> Value:
        name, index = step.name, self._index
        if not index.occurs_in_code(name):
            similar_name = next(iter(index.get_view(Vocabulary).find_similar(name)), None)
            if similar_name and len(split_words(name)) > 2 and is_misspelling(name, similar_name):
                self._report_missing_name(step.name, step.offset, "the repository", similar_name)
            return None
        symbols = index.find_symbols(name, self._file.source.path)
        is_global = all(not symbol.scope and is_library_path(symbol.path) for symbol in symbols)
        # C has no overloads or default arguments, so any one declaration is complete.
        is_unique = not any(symbol.traits.has_namespaces for symbol in symbols)
        return members.convert_symbols(symbols, index) if is_global and is_unique else None

    def _look_up(self, namespace: Namespace, name: str) -> Value:
        member = self._namespaces.find_member(namespace, name, self._grammar)
        if isinstance(member, Namespace):
            return member
        # Declarations in several files may be unrelated, and the package may export another one under this name.
        return members.convert_symbols(member, self._index) if member else None

    def _find_member(self, owner: Value, step: Step) -> Value:
        name, grammar, index = step.name, self._grammar, self._index
        if not name.isidentifier() or grammar.standard_members.fullmatch(name):
            return None
        if isinstance(owner, Namespace):
            value = self._look_up(owner, name)
            is_file_or_host = not step.arguments and _FILE_OR_HOST_SUFFIX.fullmatch(name)
            if value is None and not is_file_or_host and self._namespaces.lacks_member(owner, name, grammar):
                similar_names = index.get_view(Vocabulary).find_similar(name)[:3]
                declared_names = (other for other in similar_names if self._look_up(owner, other))
                self._report_missing_name(name, step.offset, quote_code(owner.name), next(declared_names, None))
            return value
        if isinstance(owner, TypeValue):
            value = members.find_member(owner, name, grammar, index)
            # An attribute that is not called may be data that the example's reader has added.
            if value is None and (step.arguments or not owner.is_instance) and not self._may_be_export(owner, name):
                self._check_members(owner, [(name, step.offset)])
            return value
        return None

    def _may_be_export(self, owner: TypeValue, name: str) -> bool:
        """Return whether the name of `owner` may instead be the alias of a package that exports `name`."""
        if owner.is_instance or self._grammar.module_system != "package":
            return False
        return bool(self._namespaces.find_package(owner.name.lower(), self._grammar)) and not self._is_absent(name)

    def _check_members(self, owner: TypeValue, names: Iterable[tuple[str, int]]) -> None:
        # A plugin may add members to the types of a dynamically typed library.
        if self._has_plugin and self._grammar.language.traits.has_optional_types:
            return
        for name, offset in names:
            if members.lacks_member(owner, name, self._grammar, self._index):
                similar_name = members.find_similar_member(owner, name)
                self._report_missing_name(name, offset, quote_code(owner.name), similar_name)

    def _report_missing_name(self, name: str, offset: int, owner: str, similar_name: str | None) -> None:
        message = f"The example uses {quote_code(name)}, but {owner} has no such name."
        self._mismatches.append(Mismatch(offset, name, message, similar_name))

    def _call(self, callee: Value, step: Step) -> Value:
        if step.arguments is None:
            return callee
        if isinstance(callee, TypeValue) and not callee.is_instance:
            self._check_members(callee, step.initialized_fields or ())
            # A page often writes `new Sprite()` for some instance, without its arguments.
            if self._owner or step.arguments.positional_count or step.arguments.keywords:
                self._check_arguments(step, Overloads(members.find_constructors(callee)))
            return None if "__new__" in callee.hierarchy.members else TypeValue(callee.hierarchy, is_instance=True)
        if isinstance(callee, Overloads):
            mismatch_count = len(self._mismatches)
            self._check_arguments(step, callee)
            # The result of a call that matches no declaration is unknown.
            is_resolved = step.initialized_fields is None and len(self._mismatches) == mismatch_count
            return members.find_result(callee, self._index) if is_resolved else None
        return None

    def _check_arguments(self, step: Step, callee: Overloads) -> None:
        if not callee.is_complete or not callee.functions or step.name in self._defined_names:
            return
        may_pass_receiver = (
            callee.receiver is not None and not callee.receiver.is_instance and self._grammar.module_system != "type"
        )
        mismatch = find_argument_mismatch(step, callee.functions, self._grammar, may_pass_receiver=may_pass_receiver)
        if mismatch is None:
            self._check_option_keys(step, callee.functions[0])
        elif not self._may_be_extension(step, callee):
            self._mismatches.append(mismatch)

    def _may_be_extension(self, step: Step, callee: Overloads) -> bool:
        if not (self._grammar.has_extension_methods and callee.receiver):
            return False
        if may_be_unbound := not callee.receiver.is_instance:
            return may_be_unbound and any("self" in function.signature for function in callee.functions)
        symbols = self._index.find_symbols(step.name, self._file.source.path)
        return not symbols or any("(this " in symbol.signature for symbol in symbols)

    def _check_option_keys(self, step: Step, function: Function) -> None:
        for position, key in step.arguments.option_keys if step.arguments else ():
            parameter = function.parameters[position] if position < len(function.parameters) else None
            if not (parameter and _OPTIONS_PARAMETER.search(parameter.name) and self._is_absent(key.text)):
                continue
            # Another library may read an object that the function passes on.
            is_forwarded = re.search(rf"(?:[(,=]\s*|\.\.\.){re.escape(parameter.name)}\s*[,;)}}]", function.body)
            if not is_forwarded or self._index.get_view(Vocabulary).find_similar(key.text):
                message = f"The example passes the option {quote_code(key.text)}, but no code in the repository has it."
                self._mismatches.append(Mismatch(key.offset, key.text, message))
