"""Decide whether a mention of a name resolves to the declaration that a change renamed, moved or removed."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from posixpath import basename, dirname

from engine.comments.calls import find_enclosing_call
from engine.comments.examples import has_commented_out_code
from engine.comments.parsed_doc import UNKNOWN_QUALIFIER, DocReference, is_compound_identifier, parse_doc
from engine.comments.tags import parse_tags
from engine.diff.impact.code_text import STRING_LITERAL, extract_code_text, extract_words, find_enclosing_function
from engine.diff.impact.name_changes import NameChange, get_owner
from engine.index.proximity import get_file_stem
from engine.index.resolution import Hierarchy, ModulePath, OtherProjects, Owner, Programs, Resolver, Scope
from engine.index.symbol_table import RepositoryIndex
from engine.parsing.languages.calls.grammars import GRAMMARS_BY_LABEL
from engine.patterns import compile_lazily
from engine.rules.stale_name.remaining_names import RemainingNames
from engine.text.tokenization import IDENTIFIER, split_words
from engine.types.symbol import Function, PageBlock, Symbol, Type

# Without markup, a capitalized name with fewer words may be a product or a term, as `WebSocket` is.
_MIN_SPECIFIC_WORDS = 3
_MID_SENTENCE = compile_lazily(r"(?:(?<![\w@\\])[a-z]++|,)\s++\Z")
# Follows a keyword argument, or a key in a literal or in a configuration file.
_ASSIGNMENT = compile_lazily(r"[\"']?(?: ?=(?![=>])|\??:(?!:))")
_KEY = compile_lazily(r"(?m)(?:^|[{,])[ \t\"'-]*+([A-Za-z_]\w*+)[\"']? ?[:=]")
# In inline code, precedes a name that the code binds for itself.
_IMPORT = compile_lazily(r"\b(?:import|const|let|var) [\w\s,{(]*+\Z")
# Around a NUL that stands for a name: a hyphenated word, a query string, or the name of a file.
_LONGER_NAME = compile_lazily(
    r"(?:\w-|[?&]\w++=)\0|\0\.(?:py|[jt]sx?|rs|go|java|cs|[ch](?:pp)?|ya?ml|toml|txt)\b(?!\()"
)
# Precedes a name in a frame's location or in its line of code.
_PYTHON_FRAME = compile_lazily(r'File "[^"\n]*+", line \d++, in (?:.*+\n)?.*+\Z')
# Precedes a Rust path whose root is outside the braces.
_USE_GROUP = compile_lazily(r"\buse [\w:]++\{[^;]*+\Z")
_DATA_LANGUAGES = ("", "text", "json", "jsonc", "json5", "yaml", "yml", "toml", "ini", "properties", "env")
# In these languages, a file sees its directory's declarations without an import.
_DIRECTORY_SCOPES = ("godoc", "javadoc", "xmldoc", "doxygen")
_KEYWORD_ARGUMENTS = ("sphinx", "xmldoc")


@lru_cache(maxsize=8)
def _list_keys(text: str) -> frozenset[str]:
    return frozenset(_KEY.findall(text))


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
    def resolver(self) -> Resolver:
        return self.index.get_view(Resolver)

    @cached_property
    def owner(self) -> Owner:
        return self.resolver.find_owner(self.reference, self.scope)

    @property
    def is_assigned(self) -> bool:
        """Whether the name is written as a keyword argument or a key."""
        reference = self.reference
        return (reference.is_in_example or reference.is_marked) and bool(_ASSIGNMENT.match(reference.after))

    @cached_property
    def call(self) -> DocReference | None:
        """The function or type to which the name is passed as a keyword or a key."""
        return find_enclosing_call(parse_doc(self.scope.symbol), self.reference.start) if self.is_assigned else None

    @property
    def is_in_own_call(self) -> bool:
        return self.call is not None and self.resolver.is_own_callable(self.call, self.scope)

    @property
    def is_in_package(self) -> bool:
        """Whether the documentation belongs to the package of the declaration, or its file imports from there."""
        packages, path, declaring_path = self.resolver.packages, self.scope.symbol.path, self.change.cause.path
        if self.is_removed_from_file or packages.is_in_package(path, declaring_path):
            return True
        modules = (packages.find_imported_module(imported, path) for imported in self.scope.file.imports)
        return any(module and module.contains(declaring_path) for module in modules)

    @property
    def _is_part_of_string(self) -> bool:
        """Whether the name is in a longer string literal, such as a file name, a route or a message."""
        reference = self.reference
        before, after = reference.before.rpartition("\n")[2], reference.after.partition("\n")[0]
        literals = STRING_LITERAL.finditer(before + reference.name + after)
        literal = next((match[0] for match in literals if match.start() < len(before) < match.end()), "")
        # A dotted path may import the name, and a template may evaluate it.
        return bool(literal) and not re.search(
            rf"^.(?:[\w.]*[.:])?{reference.name}.$|\{{[^}}]*{reference.name}", literal
        )

    @property
    def _is_compound(self) -> bool:
        return is_compound_identifier(self.reference.name)

    @property
    def _was_only_declaration(self) -> bool:
        return self.index.get_view(RemainingNames).was_only_declaration(self.change)

    @property
    def _is_absent_from_directory(self) -> bool:
        """Whether no file beside the changed declaration declares its name at the top level, or imports it."""
        module = ModulePath(dirname(self.change.cause.path), is_flat=True)
        return self.resolver.resolve_name(self.reference.name, Owner("module", module=module)) != "found"

    @property
    def _is_code(self) -> bool:
        """Whether the name is written as code. In a comment, so may be a capitalized word inside a sentence."""
        reference, name, new_name = self.reference, self.reference.name, self.change.new_name
        if reference.is_in_example:
            return reference.is_code or reference.is_qualifier or name[0].isupper() or self.is_assigned
        if reference.is_marked and not (reference.is_link or self._is_compound):
            # The label of a link, as in `{@link Store#open open the store}`, is English.
            return not (re.search(r"[\w)] \Z", reference.before) or re.match(r" \w", reference.after))
        has_syntax = reference.is_marked or reference.is_call or reference.is_qualifier or reference.qualifiers
        if has_syntax or not name[0].isupper() or "_" in name or len(split_words(name)) >= _MIN_SPECIFIC_WORDS:
            return reference.is_code or reference.is_qualifier
        # After `Earth` becomes `EarthModel`, "the Earth" is still the English word.
        is_replaced = bool(new_name) and name.lower() not in new_name.lower()
        if self.scope.is_page or self._is_compound:
            return not self.scope.is_page and (is_replaced or self.is_removed_from_file)
        # Beside another capitalized word, it is part of a title. In capitals, it may be an acronym.
        is_in_sentence = _MID_SENTENCE.search(reference.before) and not re.match(r" [A-Z]", reference.after)
        is_type = self.is_removed_from_file and isinstance(self.change.symbol, Type)
        is_go_name = self.scope.symbol.traits.doc_tool == "godoc" and not name.isupper()
        is_go_name = is_go_name and name not in self.scope.file.get_view(extract_words)
        return bool(is_in_sentence) and is_replaced and (is_type or is_go_name)

    def _is_declaring_type(self, declaration: Symbol) -> bool:
        """Return whether `declaration` is the type of the changed member, and not another with its name."""
        change, get_package = self.change, self.resolver.packages.get_package
        paths = (change.cause.path, change.symbol.path if change.symbol else "")
        is_open = declaration.traits.has_open_types or declaration.traits.has_header_files
        is_beside = is_open and change.is_certain and get_package(declaration.path) == get_package(change.cause.path)
        return declaration.name == change.new_owner and (declaration.path in paths or is_beside)

    def _is_removed_member(self, hierarchy: Hierarchy | None) -> bool:
        """Return whether `hierarchy` had the changed member, and no longer declares or inherits one."""
        change, name = self.change, self.reference.name
        if hierarchy is None or not any(map(self._is_declaring_type, hierarchy.types)) or name in hierarchy.members:
            return False
        # A method may be declared in another file than its type, and an attribute may be only assigned.
        lineage = {declaration.name for declaration in hierarchy.types}
        attribute = re.compile(rf"\b(?:self|this|prototype)\.{re.escape(name)} ?=|[\"']{re.escape(name)}[\"']")
        dynamic_files = hierarchy.files if hierarchy.types[0].traits.has_optional_types else ()
        packages = {self.resolver.packages.get_package(declaration.path) for declaration in hierarchy.types}
        symbols = (s for s in self.index.find_symbols(name, change.cause.path) if get_owner(s) in lineage)
        return (
            packages.isdisjoint(self.resolver.packages.get_package(symbol.path) for symbol in symbols)
            and not any(attribute.search(file.get_view(extract_code_text)) for file in dynamic_files)
            and (change.new_name not in ("", name) or hierarchy.is_closed or self._was_only_declaration)
        )

    def _is_removed_from_own_type(self) -> bool:
        file = self.scope.declaring_file or self.scope.file
        return self._is_removed_member(self.resolver.find_hierarchy(self.change.new_owner, file))

    def _resolves_by_unbound_qualifier(self, qualifier: str) -> bool:
        """Decide for a module without its import, or for a variable that is named after its type or is in the code."""
        change, words = self.change, split_words(qualifier)
        if _USE_GROUP.search(self.reference.before):
            return False
        if not change.old_owner:
            is_module = change.symbol and self.reference.qualifiers == (get_module_name(change.symbol),)
            return bool(is_module) and self._is_absent_from_directory
        if words == split_words(change.old_owner):
            return self._is_removed_from_own_type()
        is_in_code = self.is_removed_from_file or qualifier in self.scope.file.get_view(extract_words)
        is_variable = is_in_code and not self.scope.is_page and self._is_compound
        is_named_after_type = bool(words) and {*words} <= {*split_words(change.old_owner)}
        is_variable = is_variable and not self.reference.before.endswith("::")
        return (is_variable or is_named_after_type) and self._was_only_declaration

    def _resolves_by_owner(self) -> bool:
        change, owner = self.change, self.owner
        if owner.kind == "unknown":
            return self.is_in_package and self._resolves_by_unbound_qualifier(owner.name)
        if owner.kind == "module" and owner.module and change.old_owner in ("", owner.name):
            if owner.module.contains(change.symbol.path if change.symbol else change.cause.path):
                return self.resolver.resolve_name(self.reference.name, owner) != "found"
        # A module may export the declaration again, and a value's type may not be known.
        may_have_it = owner.is_internal and (change.old_owner or change.symbol is None or owner.kind != "type")
        is_unique = may_have_it and self._is_compound and self._was_only_declaration
        return bool(is_unique) or self._is_removed_member(owner.hierarchy)

    def _resolves_in_comment_scope(self) -> bool:
        """Return whether an unqualified name in a comment is that of a member or a declaration in its scope."""
        change, reference, name = self.change, self.reference, self.reference.name
        symbol, file = self.scope.symbol, self.scope.file
        function = find_enclosing_function(file, symbol.line) if symbol.kind == "inline" else None
        code_words = IDENTIFIER.findall((function or symbol).code)
        if name in code_words:
            return False
        # A lower-case word in inline code may as well be a key, a value, or another object's method.
        is_own_name = symbol.name == change.new_name and (reference.is_quoted_name or reference.is_call)
        if name.islower() and not (self._is_compound or reference.is_link or is_own_name):
            if not (reference.is_call and self._was_only_declaration):
                return False
        if change.is_certain and change.new_name in code_words and not reference.is_in_example:
            return self.is_removed_from_file or self._is_absent_from_directory
        if change.old_owner:
            is_top_level = any(not other.scope for other in file.symbols_by_name.get(name, ()))
            hierarchies = (self.resolver.find_hierarchy(owner, file) for owner in self.scope.enclosing_types)
            return not is_top_level and not reference.is_in_example and any(map(self._is_removed_member, hierarchies))
        is_beside = dirname(symbol.path) == dirname(change.cause.path) and symbol.traits.doc_tool in _DIRECTORY_SCOPES
        is_visible = is_beside or symbol.path == change.cause.path or (self.is_removed_from_file and change.is_certain)
        return is_visible and name not in file.get_view(extract_words) and self._is_absent_from_directory

    def _is_in_own_example(self) -> bool:
        reference, scope = self.reference, self.scope
        language = scope.symbol.code_language if isinstance(scope.symbol, PageBlock) else ""
        if self.is_assigned:
            # The other keys of a configuration tell the project's from another tool's.
            keys = _list_keys(reference.text if scope.is_page else "") - {reference.name}
            is_own = 2 * len(keys & scope.code_file.get_view(extract_words)) >= len(keys)
        elif grammar := GRAMMARS_BY_LABEL.get(language):
            is_own = grammar.language.family == scope.family
        else:
            is_own = language in _DATA_LANGUAGES
        is_variable = scope.examples.find_binding(reference.name, scope.get_position(reference.start))
        return is_own and not is_variable and not self.resolver.has_external_wildcard(scope)

    def _is_own_possessor(self, possessor: str) -> bool:
        """Return whether `possessor` is the repository's type, module or program, or a word of the owner's name."""
        scope, programs = self.scope, self.index.get_view(Programs).get_names(self.change.cause.path)
        if possessor.lower() in (*map(str.lower, programs), *split_words(self.change.old_owner)):
            return True
        position = scope.get_position(self.reference.start)
        return self.resolver.resolve_qualifiers(possessor.split("."), scope, position).is_internal

    def has_own_context(self) -> bool:
        """Return False if the text around an unqualified name attributes it to another project, or to the reader."""
        parsed_doc, reference = parse_doc(self.scope.symbol), self.reference
        if self.call:
            return self.is_in_own_call
        if reference.is_in_example:
            return self._is_in_own_example()
        if reference.possessor and not self._is_own_possessor(reference.possessor):
            return False
        names_other_project = self.resolver.names_external_project(reference.start, self.scope)
        is_imported = reference.is_marked and _IMPORT.search(reference.before.rpartition("`")[2][-100:])
        return not (names_other_project or is_imported or parsed_doc.is_external_link(reference))

    def may_be_external(self) -> bool:
        """Return whether a mention that resolves to the change may still be another project's, and so has no fix."""
        change, reference, scope, owner = self.change, self.reference, self.scope, self.owner
        # A traceback quotes the frames of any project.
        if reference.is_in_example and _PYTHON_FRAME.search(reference.before):
            return True
        if change.kind in ("path", "variable") or self.is_in_own_call:
            return False
        if change.kind != "option" and _LONGER_NAME.search(f"{reference.before[-50:]}\0{reference.after}"):
            return True
        if owner.kind == "unknown" and change.kind == "key" and reference.name.isupper():
            return not owner.name.startswith("env")
        if owner.kind == "unknown" and reference.is_in_example and change.old_owner:
            is_named_after_type = {*split_words(owner.name)} <= {*split_words(change.old_owner)}
            return not (is_named_after_type or owner.name in scope.file.get_view(extract_words))
        is_bound = reference.is_in_example and (owner.kind != "none" or change.kind == "option")
        is_subject = not scope.is_page and scope.symbol.name == change.new_name and not reference.before.strip()
        if reference.qualifiers or is_bound or is_subject or (reference.is_link and not scope.is_page):
            return False
        # An import binds the name in examples, but prose may attribute it to another project.
        if owner.kind != "none" and not self.has_own_context():
            return True
        return self.index.get_view(OtherProjects).is_named_near(reference.start, scope, change.cause.path)

    def _resolves_by_uniqueness(self) -> bool:
        is_unshadowed = self._is_compound and self.reference.name not in IDENTIFIER.findall(self.scope.symbol.code)
        return is_unshadowed and self.is_in_package and self._was_only_declaration and self.has_own_context()

    def _resolves_to_symbol(self) -> bool:
        change, reference, owner = self.change, self.reference, self.owner
        is_function = isinstance(change.symbol, Function) and change.symbol.role == "function"
        if is_function and (reference.after.startswith("::") or (self.call and self.scope.family != "javascript")):
            return False
        # A moved member may still be in scope, so only a mention that names its type is false.
        if change.new_name == reference.name:
            return owner.kind == "type" and self._is_removed_member(owner.hierarchy)
        if owner.kind != "none" and (reference.is_in_example or owner.name != UNKNOWN_QUALIFIER):
            return self._resolves_by_owner()
        if self.call and self.call.name == change.old_owner:
            return self.is_in_own_call and self._is_removed_from_own_type()
        if not (self.scope.is_page or self.is_assigned) and self._resolves_in_comment_scope():
            return self.has_own_context()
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
        reference, symbol, callable_name = self.reference, self.scope.symbol, get_callable_name(function)
        # `stale-param` corrects every mention in a comment that has a tag for the parameter.
        tags = parse_tags(symbol.doc) if symbol == function and symbol.doc else ()
        is_tagged = any(name == reference.name for tag in tags for name, _ in tag.names)
        if is_tagged or reference.is_call or self.owner.kind != "none":
            return False
        if self.call and self.call.name == callable_name:
            return self.is_in_own_call and not self._is_accepted_parameter(function)
        if symbol.path == function.path and not reference.is_in_example:
            if symbol.kind == "inline" and function.start_line <= symbol.line <= function.end_line:
                return reference.name not in IDENTIFIER.findall(function.code)
            if symbol.name == callable_name or symbol == function:
                # `check_own_parameters` reads the function's own comment.
                return symbol.kind == "type" and self.is_removed_from_file
        if isinstance(symbol, PageBlock):
            titles = IDENTIFIER.findall(" ".join(symbol.headings))
            names_function = callable_name in parse_doc(symbol).words or callable_name in titles
            is_related = names_function or (function.public and function.traits.doc_tool in _KEYWORD_ARGUMENTS)
        else:
            # Another function's comment that was already wrong about its own parameter is not this change's fault.
            is_related = symbol.kind != "function" or symbol.path == function.path or self.is_removed_from_file
        return (is_related or self.is_in_own_call) and self._resolves_by_uniqueness()

    def _resolves_to_variable(self) -> bool:
        """Return whether the comment is on or in the function whose local variable the change renamed."""
        symbol, cause = self.scope.symbol, self.change.cause
        function = find_enclosing_function(self.scope.file, cause.line) if symbol.path == cause.path else None
        is_in_function = function and function.start_line <= symbol.line <= function.end_line
        return bool(is_in_function) and not self.reference.qualifiers and not self.reference.is_in_example

    def resolves_to_declaration(self) -> bool:
        change, reference, symbol = self.change, self.reference, self.scope.symbol
        if reference.is_in_example and self._is_part_of_string:
            return False
        is_subject = symbol.traits.doc_tool == "godoc" or reference.after.startswith((":", " - ", "()"))
        if change.is_certain and is_subject and symbol.name == change.new_name and not reference.before.strip():
            return change.kind == "symbol"
        is_hyphenated = re.search(r"\w-\Z", reference.before) or re.match(r"-\w", reference.after)
        if not self._is_code or (is_hyphenated and not self._is_compound):
            return False
        line = reference.before.rpartition("\n")[2] + reference.name + reference.after.partition("\n")[0]
        if not (change.new_name or reference.is_in_example or reference.is_marked) and has_commented_out_code(line):
            return False
        if change.kind == "parameter" and change.symbol:
            return self._resolves_to_parameter(change.symbol)
        return self._resolves_to_variable() if change.kind == "variable" else self._resolves_to_symbol()
