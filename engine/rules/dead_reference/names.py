"""Find the references to names that belong to this repository and resolve to nothing.

Absence alone proves little, because most absent names are external or placeholders. Each check also needs evidence of
ownership: a qualifier that resolves, or a declared name that the reference nearly matches.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from engine.candidates import Candidate, Kind, Wording
from engine.comments.examples import has_commented_out_code
from engine.comments.parsed_doc import DocReference, is_compound_identifier, parse_doc
from engine.index.proximity import get_language_family
from engine.index.resolution import UNIVERSAL_MEMBERS, Hierarchy, Owner, Resolver, Scope
from engine.index.similar_names import SimilarNameIndex, Vocabulary, is_misspelling
from engine.index.spelling import SpellChecker
from engine.index.word_scan import scan_code_words
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.dead_reference import NAME
from engine.text.tokenization import CODE_NAME, split_words
from engine.types.finding import Edit, quote_code
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import UNKNOWN_PARAMETERS


def _create_kind(name: str, reason: str) -> Kind:
    return Kind(NAME, name, f"The documentation refers to {{words}}, but {reason}.{{hint}}", confidence.HIGH)


TYPE_MEMBER = _create_kind("type-member", "{owner} has no such member")
OVERLOAD = _create_kind("overload", "no overload in {owner} takes that number of arguments")
MODULE_MEMBER = _create_kind("module-member", "{owner} has no such name")
MISSPELLED_NAME = _create_kind("misspelled-name", "no code in the repository has that name")
SIMILAR_NAME = _create_kind("similar-name", "no code in the repository has that name")

_PLACEHOLDER_WORDS = frozenset(["foo", "bar", "baz", "my", "your", "some", "xxx", "xx", "xyz", "abc", "blah", "yyy"])
_PLACEHOLDER = compile_lazily(r"\$|XX|(?<=[a-z_])[XN]\Z|_[xn]?\Z|\A__")
_PASCAL_CASE = compile_lazily(r"[A-Z][a-z]+[A-Z]")
_ARGUMENTS = compile_lazily(r"\(([^()]{0,200})\)")
# The text around a name without markup that is not part of a larger token, such as a pattern or a key.
_TOKEN_START = compile_lazily(r"(?<![^\s(])(?:\w++(?:\(\))?(?:\.|::|#))*+\Z")
_TOKEN_END = compile_lazily(r"(?:\([^()]*+\))?[.,;:)]*+(?:\s|\Z)")
# In these, a link's member must be declared by the type or inherited. Elsewhere it may be added from another file.
_STRICT_DOC_TOOLS = ("javadoc", "xmldoc")

# The check that fails, and the declared name that the reference most likely means, if any.
_Failure = tuple[Kind, str]


def _index_declared_names(file: ParsedFile) -> SimilarNameIndex:
    parameters = (parameter.name for function in file.functions for parameter in function.parameters)
    return SimilarNameIndex({*file.symbols_by_name, *parameters})


def _count_arguments(arguments: str) -> int:
    while (bare := re.sub(r"<[^<>]*>|\{[^{}]*\}|\[[^\[\]]*\]", "", arguments)) != arguments:
        arguments = bare
    return arguments.count(",") + 1 if arguments.strip() else 0


def _is_other_convention(name: str, other: str) -> bool:
    """Return whether `name` is how a file format, another language or a plural would spell `other`."""
    conventions = {("_" in word, word[0].isupper(), word.isupper()) for word in (name, other)}
    is_plural = name in (f"{other}s", f"{other}es") or other == f"{name}s"
    return is_plural or len(conventions) > 1 or name.strip("_") == other.strip("_")


@dataclass(frozen=True)
class _ReferenceCheck:
    reference: DocReference
    context: RuleContext

    @property
    def _resolver(self) -> Resolver:
        return self.context.environment.index.get_view(Resolver)

    @cached_property
    def owner(self) -> Owner:
        return self._resolver.find_owner(self.reference, Scope(self.context.symbol, self.context.file))

    @property
    def _is_explicit(self) -> bool:
        return self.reference.is_link or self.reference.is_call

    @property
    def _is_strict(self) -> bool:
        return self.reference.is_link and self.context.symbol.traits.doc_tool in _STRICT_DOC_TOOLS

    def _lacks_overload(self) -> bool:
        name, arguments = self.reference.name, _ARGUMENTS.match(self.reference.after)
        if not (self._is_strict and arguments and self.reference.qualifiers) or name in UNIVERSAL_MEMBERS:
            return False
        count = _count_arguments(arguments[1])
        if any(len(function.parameters) == count for function in self.context.file.functions_by_name.get(name, ())):
            return False
        hierarchy = self.owner.hierarchy
        if self.owner.kind != "type" or not (hierarchy and hierarchy.is_closed):
            return False
        methods = hierarchy.find_methods(name)
        if any(UNKNOWN_PARAMETERS in method.parameters for method in methods):
            return False
        counts = {len(method.parameters) for method in methods}
        is_implicit = any(
            declaration.construct == "record" and declaration.name == name for declaration in hierarchy.types
        )
        return bool(counts) and count not in counts and not is_implicit

    def _may_be_added_elsewhere(self) -> bool:
        """Return whether another file, such as a mixin, a template or an extension module, may declare the member."""
        index, name = self.context.environment.index, self.reference.name
        paths = list(index.find_code_paths(name))
        has_owner = any(index.find_code_paths(f"{name} {self.owner.name}"))
        return has_owner or not all(map(get_language_family, paths)) or not (self._is_explicit or not paths)

    def _check_type_member(self, hierarchy: Hierarchy) -> _Failure | None:
        reference, name = self.reference, self.reference.name
        status = self._resolver.resolve_name(name, self.owner)
        if status == "found" or (not self._is_strict and self._may_be_added_elsewhere()):
            return None
        similar_name = next(iter(SimilarNameIndex(hierarchy.members).find_similar(name)), "")
        # A serializer may give a field this name.
        is_camel_case = name[0].islower() and "_" not in name
        is_serialized = is_camel_case and "_" in similar_name and split_words(name) == split_words(similar_name)
        if is_serialized and not (reference.is_call or self._is_strict):
            return None
        if not reference.is_link:
            is_private_field = similar_name.strip("_").lower() == name.lower() != similar_name.lower()
            # Another platform's API for the same type may be in Pascal case.
            is_foreign = _PASCAL_CASE.match(name) and not any(map(_PASCAL_CASE.match, hierarchy.members))
            if is_private_field or (is_foreign and self.context.symbol.kind == "page"):
                return None
        if status == "absent":
            is_dead = (self._is_explicit or similar_name) and not self._resolver.is_declared_in_documentation(name)
        else:
            is_similar = similar_name and (reference.is_link or is_misspelling(name, similar_name))
            is_dead = is_similar and self._resolver.is_absent(name)
        return (TYPE_MEMBER, similar_name) if is_dead else None

    def _check_module_member(self) -> _Failure | None:
        reference, name = self.reference, self.reference.name
        # Without a link, a lone module's name may be a variable's, as `app` and `config` are.
        is_rooted = len(reference.qualifiers) > 1 or reference.qualifiers[0] in self._resolver.packages.root_packages
        if not (reference.is_link or (reference.is_marked and is_rooted)):
            return None
        if self._resolver.resolve_name(name, self.owner) != "absent":
            return None
        similar_name = next(iter(self.context.environment.index.get_view(Vocabulary).find_similar(name)), "")
        is_typo = bool(similar_name) and is_misspelling(name, similar_name)
        is_dead = is_typo or (self._is_explicit and not self._resolver.packages.submodule_directories)
        return (MODULE_MEMBER, similar_name) if is_dead else None

    def _check_unqualified_name(self) -> _Failure | None:
        reference, name, context = self.reference, self.reference.name, self.context
        index = context.environment.index
        is_explicit = reference.is_link or (reference.after.startswith("()") and len(split_words(name)) > 2)
        if not (is_explicit or reference.is_marked) or not self._resolver.is_absent(name):
            return None
        vocabulary = index.get_view(Vocabulary)
        similar_names = context.file.get_view(_index_declared_names).find_similar(name)
        similar_names += vocabulary.find_similar(name) if is_explicit else []
        if typo := next((other for other in similar_names if is_misspelling(name, other)), None):
            # Letter case alone varies in literals, such as the spellings of a case-insensitive command.
            is_other_name = _is_other_convention(name, typo) or (name.lower() == typo and not is_explicit)
            return None if is_other_name else (MISSPELLED_NAME, typo)
        # A page also names the reader's own functions. A capitalized name may be a type of an imported namespace.
        is_type_like = name[0].isupper() and "_" not in name and context.symbol.traits.doc_tool != "rustdoc"
        if not is_explicit or is_type_like or (context.symbol.kind == "page" and not reference.is_link):
            return None
        # A macro may paste a prefix to a name that the code has, and a submodule's names are not indexed.
        suffixes = (name.split("_", count)[-1] for count in (1, 2) if name.count("_") > count)
        if vocabulary.has_longer_name(name) or any(map(index.occurs_in_code, suffixes)):
            return None
        declared_names = (
            other
            for other in similar_names[:3]
            if not _is_other_convention(name, other) and not self._resolver.packages.submodule_directories
            for symbol in index.find_symbols(other, context.symbol.path)
            if symbol.kind == "function" or not reference.is_call
        )
        return next(((SIMILAR_NAME, other) for other in declared_names), None)

    def _check_owner(self) -> _Failure | None:
        owner, qualifiers, symbol = self.owner, self.reference.qualifiers, self.context.symbol
        if owner.kind == "type" and owner.hierarchy:
            # Elsewhere, `self` is an ordinary variable.
            has_self = symbol.language in ("python", "rust")
            if self.reference.before.endswith("self.") and not has_self:
                return None
            # In Javadoc, `#name` may be a member of any enclosing type.
            is_nested = qualifiers == ("self",) and len(symbol.scope) + (symbol.kind == "type") > 1
            return None if is_nested and self._is_in_own_code else self._check_type_member(owner.hierarchy)
        if owner.kind == "module" and qualifiers:
            return self._check_module_member()
        is_unqualified_code = owner.kind == "none" and CODE_NAME.fullmatch(self.reference.name)
        return self._check_unqualified_name() if is_unqualified_code else None

    @property
    def _is_in_own_code(self) -> bool:
        return self.reference.name in self.context.file.get_view(scan_code_words)

    def find_failure(self) -> _Failure | None:
        """Return why the reference is dead, or None if it resolves or may be external."""
        reference, name, index = self.reference, self.reference.name, self.context.environment.index
        if self._lacks_overload():
            return OVERLOAD, ""
        # These tests parse no other file, and decide most references.
        if self._is_in_own_code and not (self._is_strict and reference.qualifiers):
            return None
        if any(index.find_code_paths(name)):
            is_member = reference.qualifiers and self._is_explicit
            if not is_member or index.occurs_with_declaration(name, reference.qualifiers[-1]):
                return None
        if failure := self._check_owner():
            return failure
        correction = index.get_view(SpellChecker).find_correction(name)
        # A system header's constants often differ in their last letter, as `F_GETFD` and `F_GETFL` do.
        if correction and name.isupper() and name[:-1] == correction[:-1]:
            return None
        return (MISSPELLED_NAME, correction) if correction and self._resolver.is_absent(name) else None


def _is_checkable(reference: DocReference, context: RuleContext) -> bool:
    """Return whether `reference` is a whole name in a current statement, and no placeholder."""
    parts = (*reference.qualifiers, reference.name)
    if reference.is_in_example or not (
        reference.is_link or reference.is_call or is_compound_identifier(reference.name)
    ):
        return False
    if not (reference.is_link or reference.is_quoted_name):
        if not (_TOKEN_START.search(reference.before[-100:]) and _TOKEN_END.match(reference.after)):
            return False
    return not any(map(_PLACEHOLDER.search, parts)) and _PLACEHOLDER_WORDS.isdisjoint(split_words(" ".join(parts)))


def _is_current_statement(reference: DocReference, context: RuleContext) -> bool:
    # A doc tool resolves a link whatever the sentence says.
    if reference.is_link and context.symbol.kind != "page":
        return True
    if not reference.is_marked and context.symbol.kind == "inline" and has_commented_out_code(context.text):
        return False
    parsed_doc = parse_doc(context.symbol)
    return not (parsed_doc.find_sentence(reference.start).is_non_assertive or parsed_doc.is_external_link(reference))


def check_names(context: RuleContext) -> Iterator[Candidate]:
    groups: dict[tuple[str, ...], list[DocReference]] = defaultdict(list)
    for reference in parse_doc(context.symbol).references:
        if _is_checkable(reference, context):
            groups[*reference.qualifiers, reference.name].append(reference)
    for group in groups.values():
        reference = next((reference for reference in group if reference.is_link), group[0])
        check = _ReferenceCheck(reference, context)
        if (failure := check.find_failure()) and _is_current_statement(reference, context):
            (kind, similar_name), name = failure, reference.name
            # A module is often named after the class in it.
            is_module_name = name.islower() and similar_name[:1].isupper() and "_" in name
            is_fixable = similar_name and is_misspelling(name, similar_name) and not is_module_name
            yield context.create_candidate(
                kind,
                (reference.start, reference.end),
                fix=[Edit(other.start, other.end, similar_name) for other in group if is_fixable],
                owner=check.owner.name,
                hint=Wording(f" The nearest name is {quote_code(similar_name)}." if similar_name else ""),
            )
