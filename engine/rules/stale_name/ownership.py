"""Decide whether a mention of a name resolves to the declaration that a change renamed, moved or removed."""

import re
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename, dirname

from engine.comments.calls import find_enclosing_call
from engine.comments.examples import has_commented_out_code
from engine.comments.parsed_doc import UNKNOWN_QUALIFIER, DocReference, is_compound_identifier, parse_doc
from engine.diff.impact.code_text import extract_code_text, extract_words, find_enclosing_function
from engine.diff.impact.name_changes import NameChange, get_owner
from engine.index.proximity import get_file_stem
from engine.index.resolution import ModulePath, Owner, Resolver, Scope
from engine.index.symbol_table import RepositoryIndex
from engine.parsing.languages.calls.grammars import GRAMMARS_BY_LABEL
from engine.patterns import compile_lazily
from engine.rules.stale_name.remaining_names import RemainingNames
from engine.text.tokenization import IDENTIFIER, split_words
from engine.types.symbol import Function, PageBlock, Symbol

# Without markup, a capitalized name with fewer words may be a product or a term, as `WebSocket` is.
_MIN_SPECIFIC_WORDS = 3
# Follows a keyword argument, or a key in a literal or in a configuration file.
_ASSIGNMENT = compile_lazily(r"[\"']?(?: ?=(?![=>])|\??:(?!:))")
_KEY = compile_lazily(r"(?m)(?:^|[{,])[\s\"'-]*+([A-Za-z_]\w*+)[\"']? ?[:=]")
_DATA_LANGUAGES = ("", "text", "json", "jsonc", "json5", "yaml", "yml", "toml", "ini", "properties", "env")
# In these languages, a file sees its directory's declarations without an import.
_PACKAGE_SCOPES = ("godoc", "javadoc", "xmldoc", "doxygen")


def get_callable_name(function: Symbol) -> str:
    """Return the name by which callers invoke `function`: that of its type, for a constructor."""
    return get_owner(function) if isinstance(function, Function) and function.role == "constructor" else function.name


def get_module_name(symbol: Symbol) -> str:
    """Return the qualifier of a top-level symbol: its file's stem, or its directory for a package."""
    stem = get_file_stem(symbol.path)
    is_package = symbol.traits.doc_tool == "godoc" or stem in ("__init__", "mod", "index")
    return basename(dirname(symbol.path)) if is_package else stem


@dataclass(frozen=True)
class Mention:
    """An occurrence of `change.old_name`. The same spelling alone proves nothing."""

    change: NameChange
    reference: DocReference
    scope: Scope
    index: RepositoryIndex
    # The change removed the last occurrence of the name from the code of the mention's file.
    is_removed_from_file: bool

    @property
    def _resolver(self) -> Resolver:
        return self.index.get_view(Resolver)

    @cached_property
    def _owner(self) -> Owner:
        return self._resolver.find_owner(self.reference, self.scope)

    @property
    def is_in_package(self) -> bool:
        """Whether the documentation belongs to the package of the declaration, or its file imports from there."""
        packages, path, declaring_path = self._resolver.packages, self.scope.symbol.path, self.change.cause.path
        if self.is_removed_from_file or packages.is_in_package(path, declaring_path):
            return True
        modules = (packages.find_imported_module(imported, path) for imported in self.scope.file.imports)
        return any(module and module.contains(declaring_path) for module in modules)

    @property
    def _was_only_declaration(self) -> bool:
        is_compound = is_compound_identifier(self.reference.name)
        return is_compound and self.index.get_view(RemainingNames).was_only_declaration(self.change)

    @property
    def is_assigned(self) -> bool:
        """Whether the name is written as a keyword argument or a key."""
        reference = self.reference
        return (reference.is_in_example or reference.is_marked) and bool(_ASSIGNMENT.match(reference.after))

    @property
    def is_argument_of_own_call(self) -> bool:
        call = find_enclosing_call(parse_doc(self.scope.symbol), self.reference.start) if self.is_assigned else None
        return call is not None and self._resolver.is_own_callable(call, self.scope)

    @property
    def _opens_own_comment(self) -> bool:
        """Whether the word is the subject that opens the comment of the renamed declaration."""
        symbol, reference = self.scope.symbol, self.reference
        is_subject = symbol.traits.doc_tool == "godoc" or reference.after.startswith((":", " - ", "()"))
        return is_subject and symbol.name == self.change.new_name and not reference.before.strip()

    @property
    def _is_code(self) -> bool:
        """Whether the name is written as code. In a comment, so is a capitalized word inside a sentence."""
        reference, name = self.reference, self.reference.name
        if reference.is_in_example:
            return reference.is_code or reference.is_qualifier or name[0].isupper() or self.is_assigned
        if reference.is_marked and not (reference.is_link or is_compound_identifier(name)):
            # The label of a link, as in `{@link Store#open open the store}`, is English.
            return not (re.search(r"[\w)] \Z", reference.before) or re.match(r" \w", reference.after))
        if reference.is_marked or reference.is_call or reference.is_qualifier or reference.qualifiers:
            return reference.is_code or reference.is_qualifier
        if name[0].isupper() and "_" not in name and len(split_words(name)) < _MIN_SPECIFIC_WORDS:
            # Beside another capitalized word, it is part of a title. In capitals, it may be an acronym.
            is_in_sentence = re.search(r"(?:\b[a-z]+|,)\s+\Z", reference.before) and not name.isupper()
            is_name = reference.is_code or (is_in_sentence and not re.match(r" [A-Z]", reference.after))
            # After `Earth` becomes `EarthModel`, "the Earth" is still the English word.
            is_replaced = self.change.new_name and name.lower() not in self.change.new_name.lower()
            return bool(is_name and not self.scope.is_page and (is_replaced or self.is_removed_from_file))
        return reference.is_code

    def _has_lost_member(self, owner: Owner) -> bool:
        """Return whether the type `owner` had the changed member, and no longer declares or inherits one."""
        change, name, hierarchy = self.change, self.reference.name, owner.hierarchy
        if hierarchy is None or not change.old_owner:
            return False
        lineage = {declaration.name for declaration in hierarchy.types}
        packages, path = self._resolver.packages, change.cause.path
        owners = (declaration for declaration in hierarchy.types if declaration.name == change.new_owner)
        if not any(packages.get_package(declaration.path) == packages.get_package(path) for declaration in owners):
            return False
        # A method may be declared in another file than its type.
        if name in hierarchy.members or any(get_owner(s) in lineage for s in self.index.find_symbols(name, path)):
            return False
        attribute = re.compile(rf"\b(?:self|this|prototype)\.{re.escape(name)}\b ?=|[\"']{re.escape(name)}[\"']")
        is_dynamic = hierarchy.types[0].traits.has_optional_types
        if is_dynamic and any(attribute.search(file.get_view(extract_code_text)) for file in hierarchy.files):
            return False
        return bool(change.new_name) or hierarchy.is_closed or self._was_only_declaration

    def _find_type(self, name: str) -> Owner:
        return Owner("type", name, self._resolver.find_hierarchy(name, self.scope.declaring_file or self.scope.file))

    def _is_named_after_owner(self, variable: str) -> bool:
        """Return whether an unbound `variable` is named after the member's type, as `client` is after `HttpClient`."""
        words, owner_words = split_words(variable), split_words(self.change.old_owner)
        is_partial = variable.islower() and {*words} <= {*owner_words} and is_compound_identifier(self.reference.name)
        return bool(words) and (words in (owner_words, owner_words[-1:]) or is_partial)

    def _resolves_by_owner(self, owner: Owner) -> bool:
        change, declaration = self.change, self.change.symbol
        if owner.kind == "unknown":
            if not self.is_in_package:
                return False
            if self._is_named_after_owner(owner.name):
                return self._has_lost_member(self._find_type(change.new_owner)) or self._was_only_declaration
            is_module = (
                declaration and not change.old_owner and self.reference.qualifiers == (get_module_name(declaration),)
            )
            # In a comment, the receiver may be a variable of the code around it.
            is_variable = owner.name.islower() and owner.name in self.scope.file.get_view(extract_words)
            is_variable = not self.scope.is_page and (is_variable or self.is_removed_from_file) and change.old_owner
            return bool(is_module and self._is_absent_from_directory) or bool(
                is_variable and self._was_only_declaration
            )
        if owner.kind == "module" and owner.module and change.old_owner in ("", owner.name):
            is_declaring_module = owner.module.contains(declaration.path if declaration else change.cause.path)
            if is_declaring_module:
                return self._resolver.resolve_name(self.reference.name, owner) != "found"
        if self._has_lost_member(owner):
            return True
        is_member = bool(change.old_owner) or declaration is None
        return owner.is_internal and (is_member or owner.kind != "type") and self._was_only_declaration

    @property
    def _is_absent_from_directory(self) -> bool:
        """Whether no file beside the changed declaration declares its name at the top level, or imports it."""
        module = ModulePath(dirname(self.change.cause.path), is_flat=True)
        return self._resolver.resolve_name(self.reference.name, Owner("module", module=module)) != "found"

    def _resolves_in_comment_scope(self) -> bool:
        """Return whether an unqualified name in a comment is that of a member or a declaration in its scope."""
        change, reference, symbol, name = self.change, self.reference, self.scope.symbol, self.reference.name
        code = (symbol.kind == "inline" and find_enclosing_function(self.scope.file, symbol.line)) or symbol
        code_words = IDENTIFIER.findall(code.code)
        # A lower-case word in inline code may as well be a key or a value.
        is_name = reference.is_link or reference.is_call or not name.islower() or is_compound_identifier(name)
        if name in code_words or not (is_name or (symbol.name == change.new_name and reference.is_quoted_name)):
            return False
        if change.is_certain and change.new_name in code_words and not reference.is_in_example:
            return self.is_removed_from_file or self._is_absent_from_directory
        if change.old_owner:
            is_top_level = any(not other.scope for other in self.scope.file.symbols_by_name.get(name, ()))
            owners = (self._resolver.find_hierarchy(owner, self.scope.file) for owner in self.scope.enclosing_types)
            is_member = any(self._has_lost_member(Owner("type", hierarchy=hierarchy)) for hierarchy in owners)
            return is_member and not is_top_level and not reference.is_in_example
        is_beside = dirname(symbol.path) == dirname(change.cause.path) and symbol.traits.doc_tool in _PACKAGE_SCOPES
        is_visible = is_beside or symbol.path == change.cause.path or (self.is_removed_from_file and change.is_certain)
        return is_visible and name not in self.scope.file.get_view(extract_words) and self._is_absent_from_directory

    def is_in_own_example(self) -> bool:
        """Return whether the example around an unqualified name can only mean the repository's declaration."""
        reference, symbol, scope = self.reference, self.scope.symbol, self.scope
        language = symbol.code_language if isinstance(symbol, PageBlock) else ""
        grammar = GRAMMARS_BY_LABEL.get(language)
        if grammar and grammar.language.family != scope.family and not self.is_assigned:
            return False
        if self.is_assigned:
            if call := find_enclosing_call(parse_doc(symbol), reference.start):
                return self._resolver.is_own_callable(call, scope)
            # The other keys of a configuration tell the project's from another tool's.
            keys = set(_KEY.findall(reference.text if scope.is_page else "")) - {reference.name}
            known_keys = keys & (scope.declaring_file or scope.file).get_view(extract_words)
            if 2 * len(known_keys) < len(keys):
                return False
        elif not grammar and language not in _DATA_LANGUAGES:
            return False
        return not scope.examples.find_binding(reference.name, (0, 0)) and not self._resolver.has_external_wildcard(
            scope
        )

    def is_in_own_prose(self) -> bool:
        """Return False if the text attributes an unqualified name to another site, or to an imported project."""
        reference, symbol = self.reference, self.scope.symbol
        if parse_doc(symbol).is_external_link_label(reference):
            return False
        if self.is_assigned and (call := find_enclosing_call(parse_doc(symbol), reference.start)):
            return self._resolver.is_own_callable(call, self.scope)
        sentence = parse_doc(symbol).find_sentence(reference.start)
        return self._resolver.list_external_modules(self.scope).isdisjoint(IDENTIFIER.findall(sentence.text.lower()))

    def _resolves_by_uniqueness(self) -> bool:
        is_own = self.is_in_own_example if self.reference.is_in_example else self.is_in_own_prose
        is_shadowed = self.reference.name in IDENTIFIER.findall(self.scope.symbol.code)
        return self.is_in_package and not is_shadowed and self._was_only_declaration and is_own()

    def _resolves_to_symbol(self) -> bool:
        change, reference, owner = self.change, self.reference, self._owner
        is_function = isinstance(change.symbol, Function) and change.symbol.role == "function"
        if is_function and (reference.after.startswith("::") or (self.is_assigned and "(" in reference.before)):
            return False
        # A moved member may still be in scope, so only a mention that names its type is false.
        if change.new_name == reference.name:
            return owner.kind == "type" and self._has_lost_member(owner)
        if owner.kind != "none" and (reference.is_in_example or owner.name != UNKNOWN_QUALIFIER):
            return self._resolves_by_owner(owner)
        if self.is_assigned and (call := find_enclosing_call(parse_doc(self.scope.symbol), reference.start)):
            if call.name == change.old_owner and self._resolver.is_own_callable(call, self.scope):
                return self._has_lost_member(self._find_type(change.new_owner))
        if not self.scope.is_page and not self.is_assigned and self._resolves_in_comment_scope():
            return self.is_in_own_example() if reference.is_in_example else self.is_in_own_prose()
        return self._resolves_by_uniqueness()

    def _is_accepted_parameter(self, function: Symbol) -> bool:
        """Return whether a function with the name of `function`, such as an overload, still has the parameter."""
        if isinstance(function, Function) and function.role == "constructor":
            file = self.scope.declaring_file or self.scope.file
            others = [other for other in file.functions_by_name.get(function.name, ()) if other.scope == function.scope]
        else:
            others = [s for s in self.index.find_symbols(function.name, function.path) if isinstance(s, Function)]
        return any(parameter.name == self.reference.name for other in others for parameter in other.parameters)

    def _resolves_to_parameter(self, function: Symbol) -> bool:
        reference, symbol, name = self.reference, self.scope.symbol, self.reference.name
        callable_name = get_callable_name(function)
        if reference.qualifiers or reference.is_call or self._owner.kind != "none":
            return False
        call = find_enclosing_call(parse_doc(symbol), reference.start) if self.is_assigned else None
        if call and call.name == callable_name:
            return self._resolver.is_own_callable(call, self.scope) and not self._is_accepted_parameter(function)
        if symbol.path == function.path and not reference.is_in_example:
            if symbol == function:
                return False
            if symbol.kind == "inline" and function.start_line <= symbol.line <= function.end_line:
                return name not in IDENTIFIER.findall(function.code)
            if symbol.kind == "type" and symbol.name == callable_name:
                return self.is_removed_from_file
        # Another function's comment that was already wrong about its own parameter is not this change's fault.
        if symbol.kind == "function" and not (call or symbol.path == function.path or self.is_removed_from_file):
            return False
        # A page has a reason to name a parameter only with its function, or as a keyword argument.
        has_keywords = function.public and function.traits.doc_tool in ("sphinx", "xmldoc")
        if isinstance(symbol, PageBlock) and not has_keywords:
            if callable_name not in IDENTIFIER.findall(" ".join([reference.text, *symbol.headings])):
                return False
        return self._resolves_by_uniqueness()

    def _resolves_to_variable(self) -> bool:
        """Return whether the comment is on or in the function whose local variable the change renamed."""
        symbol, cause = self.scope.symbol, self.change.cause
        function = find_enclosing_function(self.scope.file, cause.line) if symbol.path == cause.path else None
        is_in_function = function and function.start_line <= symbol.line <= function.end_line
        return bool(is_in_function) and not self.reference.qualifiers and not self.reference.is_in_example

    def resolves_to_declaration(self) -> bool:
        change, reference, symbol = self.change, self.reference, self.scope.symbol
        if change.kind == "symbol" and change.is_certain and self._opens_own_comment:
            return True
        is_hyphenated = re.search(r"\w-\Z", reference.before) or re.match(r"-\w", reference.after)
        if not self._is_code or (is_hyphenated and not is_compound_identifier(reference.name)):
            return False
        line = reference.before.rpartition("\n")[2] + reference.name + reference.after.partition("\n")[0]
        if symbol.kind == "inline" and not change.new_name and has_commented_out_code(line):
            return False
        if change.kind == "parameter" and change.symbol:
            return self._resolves_to_parameter(change.symbol)
        return self._resolves_to_variable() if change.kind == "variable" else self._resolves_to_symbol()
