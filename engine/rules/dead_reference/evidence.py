"""Decide whether a reference belongs to this repository and resolves to nothing.

Absence alone proves little, because most absent names are external or placeholders. Each case here also needs evidence
of ownership: a qualifier that resolves, or a declared name that the reference nearly matches.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from engine.comments.name_usage import SELF_QUALIFIERS
from engine.comments.references import Reference
from engine.index.proximity import get_language_family
from engine.index.resolution import UNIVERSAL_MEMBERS, Hierarchy, Resolver, find_import
from engine.index.similar_names import SimilarNameIndex, Vocabulary, compute_similarity, is_misspelling
from engine.index.spelling import SpellChecker
from engine.index.symbol_table import RepositoryIndex
from engine.index.word_scan import scan_code_words
from engine.parsing.languages.calls.grammars import STANDARD_NAMES
from engine.patterns import compile_lazily
from engine.rules.base import RuleContext
from engine.text.tokenization import CODE_NAME, split_words
from engine.types.finding import quote_code
from engine.types.parsed_file import ParsedFile
from engine.types.source import UnreadableError, encode
from engine.types.symbol import Function

_PLACEHOLDER_WORDS = frozenset(["foo", "bar", "baz", "my", "your", "some", "xxx", "xx", "xyz", "abc", "blah", "yyy"])
_PLACEHOLDER = compile_lazily(r"\$|XX|(?<=[a-z_])[XN]\Z|_[xn]?\Z|\A__")
_PASCAL_CASE = compile_lazily(r"[A-Z][a-z]+[A-Z]")
# A doc tool's or an example's own declaration of a name that the code does not have.
_DOC_DECLARATION = (
    rb"(?m)(?:^[^\w\n]*+(?:(?:public|private|protected|static|export|async|pub) )*+"
    rb"(?:def|fn|func|function|class|struct|interface|enum|const|let|var|void) "
    rb"|(?:[@\\](?:anchor|defgroup|addtogroup|(?:sub)*page|(?:sub)*section|typedef|callback|event|property|name|class"
    rb"|method|function|member|var|def|interface|namespace|external|alias|template)\b|\.\. (?!auto)[\w:]+::)[^\n]*\b)"
)
_MAX_SEARCHED_DOC_FILES = 30
_MAX_SIMILAR_NAMES = 3
# Between a short name that is not a link and the function that it may mean.
_MIN_CALL_SIMILARITY = 0.8
_ABSENT_REASON = "no code in the repository has that name"
_RELATIVE_ROOTS = ("crate", "super")
# In these, a link's member must be declared by the type or inherited. Elsewhere it may be added from another file.
_STRICT_DOC_TOOLS = ("javadoc", "xmldoc")


@dataclass(frozen=True)
class DeadName:
    # Completes "The documentation refers to NAME, but ...".
    reason: str
    # The declared name that it most likely means.
    similar_name: str | None = None


def _index_declared_names(file: ParsedFile) -> SimilarNameIndex:
    parameters = (parameter.name for function in file.functions for parameter in function.parameters)
    return SimilarNameIndex({*file.symbols_by_name, *parameters})


def _is_declared_in_documentation(name: str, index: RepositoryIndex) -> bool:
    pattern = re.compile(_DOC_DECLARATION + re.escape(encode(name)) + rb"\b")
    try:
        paths = islice(index.find_documentation_paths(name), _MAX_SEARCHED_DOC_FILES)
        return any(pattern.search(index.repository.read(path).data) for path in paths)
    except UnreadableError:
        return True


def _is_absent(name: str, index: RepositoryIndex) -> bool:
    is_module = index.get_view(Resolver).packages.has_module([name])
    return not (is_module or index.occurs_in_code(name) or _is_declared_in_documentation(name, index))


def _count_arguments(arguments: str) -> int:
    while (bare := re.sub(r"<[^<>]*>|\{[^{}]*\}|\[[^\[\]]*\]", "", arguments)) != arguments:
        arguments = bare
    return arguments.count(",") + 1 if arguments.strip() else 0


def _find_missing_overload(reference: Reference, hierarchy: Hierarchy, owner: str) -> DeadName | None:
    methods = hierarchy.find_methods(reference.name)
    if reference.arguments is None or not methods or not hierarchy.is_closed or reference.name in UNIVERSAL_MEMBERS:
        return None
    count = _count_arguments(reference.arguments)
    is_implicit = reference.name == owner and any(declaration.construct == "record" for declaration in hierarchy.types)
    if is_implicit or any(len(method.parameters) == count for method in methods):
        return None
    counts = " or ".join(map(str, sorted({len(method.parameters) for method in methods})))
    return DeadName(f"no overload in {quote_code(owner)} takes that number of arguments ({count}); it takes {counts}")


def _has_own_overload(reference: Reference, functions: Iterable[Function]) -> bool:
    return any(len(function.parameters) == _count_arguments(reference.arguments or "") for function in functions)


def _has_unrelated_owner(reference: Reference, owner: str, context: RuleContext) -> bool:
    """Return whether `reference` is explicitly a member of `owner`, and no file's code has both names."""
    index, name = context.environment.index, reference.name
    if (reference.style != "link" and reference.arguments is None) or any(index.find_code_paths(f"{name} {owner}")):
        return False
    # A file in another language, such as a template or an extension module, may declare the member.
    is_only_in_sources = all(map(get_language_family, index.find_code_paths(name)))
    return is_only_in_sources and not _is_declared_in_documentation(name, index)


def _is_foreign_convention(name: str, hierarchy: Hierarchy) -> bool:
    """Return whether `name` is in Pascal case and no member is, as in another platform's API for the same type."""
    return bool(_PASCAL_CASE.match(name)) and not any(map(_PASCAL_CASE.match, hierarchy.members))


def _find_dead_member(reference: Reference, owners: tuple[str, ...], context: RuleContext) -> DeadName | None:
    """Check `reference` as a member of one of `owners`, the type names that it may be relative to."""
    index, name, file = context.environment.index, reference.name, context.file
    is_strict = reference.style == "link" and context.symbol.traits.doc_tool in _STRICT_DOC_TOOLS
    checks_overload = is_strict and reference.arguments is not None
    if checks_overload:
        if _has_own_overload(reference, file.functions_by_name.get(name, ())):
            return None
    else:
        may_be_local = not is_strict or owners[-1] in file.symbols_by_name
        if may_be_local and name in file.get_view(scan_code_words):
            return None
        if any(index.occurs_with_declaration(name, owner) for owner in owners):
            return None
    if not is_strict and not (_is_absent(name, index) or _has_unrelated_owner(reference, owners[-1], context)):
        return None
    hierarchies = [index.get_view(Resolver).find_hierarchy(owner, file) for owner in owners]
    hierarchy = hierarchies[-1]
    if hierarchy is None or name in UNIVERSAL_MEMBERS:
        return None
    is_closed = all(each_hierarchy and each_hierarchy.is_closed for each_hierarchy in hierarchies)
    files = [member_file for known in filter(None, hierarchies) for member_file in known.files]
    if any(name in member_file.get_view(scan_code_words) for member_file in files):
        return (
            _find_missing_overload(reference, hierarchy, owners[-1]) if checks_overload and len(owners) == 1 else None
        )
    similar_name = next(iter(SimilarNameIndex(hierarchy.members).find_similar(name)), None)
    if (
        reference.style != "link"
        and similar_name
        and name.lower() == similar_name.strip("_").lower() != similar_name.lower()
    ):
        # An informal reference to a private field.
        return None
    if reference.style != "link" and context.symbol.kind == "page" and _is_foreign_convention(name, hierarchy):
        return None
    if reference.parts[0] in STANDARD_NAMES and not find_import(file, reference.parts[0]):
        # The qualifier may mean the standard library's type of that name.
        is_dead = similar_name is not None and is_misspelling(name, similar_name) and _is_absent(name, index)
    elif is_closed:
        is_dead = reference.style == "link" or reference.arguments is not None or similar_name is not None
    else:
        is_similar = similar_name is not None and (reference.style == "link" or is_misspelling(name, similar_name))
        is_dead = is_similar and _is_absent(name, index)
    return DeadName(f"{quote_code(owners[-1])} has no such member", similar_name) if is_dead else None


def _find_dead_module_member(reference: Reference, context: RuleContext) -> DeadName | None:
    """Check a name whose qualifiers are a path of modules or packages."""
    index, qualifiers = context.environment.index, reference.parts[:-1]
    resolver, imported = index.get_view(Resolver), find_import(context.file, qualifiers[0])
    is_package_path = len(qualifiers) > 2 or (
        qualifiers[0] in resolver.packages.root_packages and reference.style != "bare"
    )
    is_owned = (
        (reference.style == "link" and qualifiers[0] in _RELATIVE_ROOTS)
        or (is_package_path and resolver.packages.has_module(qualifiers))
        or (
            reference.style == "link"
            and imported is not None
            and resolver.packages.is_internal(imported, context.symbol.path)
        )
    )
    if not is_owned or not _is_absent(reference.name, index):
        return None
    similar_name = next(iter(index.get_view(Vocabulary).find_similar(reference.name)), None)
    if resolver.packages.submodule_directories and not (similar_name and is_misspelling(reference.name, similar_name)):
        return None
    if reference.style != "link" and reference.arguments is None and similar_name is None:
        return None
    return DeadName(f"{quote_code(qualifiers[-1])} has no such name", similar_name)


def _is_same_name_in_other_convention(name: str, other: str) -> bool:
    """Return whether `name` is how a file format, another language or a plural would spell `other`."""
    if name in (f"{other}s", f"{other}es") or other == f"{name}s":
        return True
    is_same_convention = ("_" in name, name[0].isupper(), name.isupper()) == (
        "_" in other,
        other[0].isupper(),
        other.isupper(),
    )
    return not is_same_convention or name.strip("_") == other.strip("_")


def _find_dead_unqualified_name(reference: Reference, context: RuleContext) -> DeadName | None:
    index, name = context.environment.index, reference.name
    is_explicit = reference.style == "link" or (reference.arguments == "" and len(split_words(name)) > 2)
    local_names = context.file.get_view(_index_declared_names).find_similar(name) if reference.style != "bare" else []
    local_typos = [
        other
        for other in local_names
        if is_misspelling(name, other) and not _is_same_name_in_other_convention(name, other)
        # Letter case alone varies in literals, such as the spellings of a case-insensitive command.
        if is_explicit or name.lower() != other
    ]
    if not (is_explicit or local_typos) or not _is_absent(name, index):
        return None
    reason = _ABSENT_REASON
    if local_typos:
        return DeadName(reason, local_typos[0])
    vocabulary = index.get_view(Vocabulary)
    similar_names = vocabulary.find_similar(name)
    if typo := next((other for other in (*local_names, *similar_names) if is_misspelling(name, other)), None):
        # A variable is often named after its type, which may be external.
        is_other_name = typo.strip("_") == name or (name[0].isupper() and not typo[0].isupper())
        return None if is_other_name or _is_same_name_in_other_convention(name, typo) else DeadName(reason, typo)
    # A page also names the reader's own functions and those of other libraries.
    is_informal_page_name = context.symbol.kind == "page" and reference.style != "link"
    if is_informal_page_name or index.get_view(Resolver).packages.submodule_directories:
        return None
    # Where namespaces are imported whole, or a name starts with a capital, it may well be an external type.
    is_type_like = name[0].isupper() and "_" not in name and context.symbol.traits.doc_tool != "rustdoc"
    # A macro may paste a prefix to a name that the code has.
    suffixes = (name.split("_", count)[-1] for count in (1, 2) if name.count("_") > count)
    if is_type_like or vocabulary.has_longer_name(name) or any(map(index.occurs_in_code, suffixes)):
        return None
    is_specific = reference.style == "link" or len(split_words(name)) > 3
    declared_names = (
        other
        for other in (*local_names, *similar_names)[:_MAX_SIMILAR_NAMES]
        if other.islower() == name.islower() or "_" not in name
        if is_specific or compute_similarity(name, other) >= _MIN_CALL_SIMILARITY
        for symbol in index.find_symbols(other, context.symbol.path)
        if reference.arguments is None or symbol.kind == "function"
    )
    similar_name = next(declared_names, None)
    return DeadName(reason, similar_name) if similar_name else None


def _find_misspelled_name(reference: Reference, context: RuleContext) -> DeadName | None:
    index, name = context.environment.index, reference.name
    if name in context.file.get_view(scan_code_words):
        return None
    correction = index.get_view(SpellChecker).find_correction(name)
    return DeadName(_ABSENT_REASON, correction) if correction and _is_absent(name, index) else None


def find_dead_name(reference: Reference, context: RuleContext) -> DeadName | None:
    """Return why `reference` is dead, or None if it resolves or may be external."""
    if not (reference.style == "link" or _looks_like_code(reference)):
        return None
    if reference.style != "link" and reference.name in context.file.get_view(scan_code_words):
        return None
    if any(map(_PLACEHOLDER.search, reference.parts)):
        return None
    if not _PLACEHOLDER_WORDS.isdisjoint(split_words(" ".join(reference.parts))):
        return None
    return _find_unresolved_name(reference, context) or _find_misspelled_name(reference, context)


def _looks_like_code(reference: Reference) -> bool:
    return reference.arguments is not None or bool(CODE_NAME.fullmatch(reference.name))


def _find_unresolved_name(reference: Reference, context: RuleContext) -> DeadName | None:
    name, symbol, qualifiers = reference.name, context.symbol, reference.parts[:-1]
    is_own_member = reference.has_member_prefix and symbol.traits.doc_tool == "javadoc" and not qualifiers
    if is_own_member or (len(qualifiers) == 1 and qualifiers[0] in SELF_QUALIFIERS and reference.style == "link"):
        owners = (*symbol.scope, symbol.name) if symbol.kind == "type" else symbol.scope
        return _find_dead_member(reference, owners, context) if owners and reference.style == "link" else None
    if qualifiers and qualifiers[-1][0].isupper() and _has_internal_package(reference, context):
        return _find_dead_member(reference, qualifiers[-1:], context)
    if name in context.file.get_view(scan_code_words):
        return None
    if qualifiers:
        return _find_dead_module_member(reference, context)
    return _find_dead_unqualified_name(reference, context) if _looks_like_code(reference) else None


def _has_internal_package(reference: Reference, context: RuleContext) -> bool:
    """Return False if the type in `reference` is qualified with another project's package, as `java.util.List` is."""
    outer_qualifiers = reference.parts[:-2]
    if not outer_qualifiers or outer_qualifiers[0] in _RELATIVE_ROOTS:
        return True
    resolver = context.environment.index.get_view(Resolver)
    return bool(
        resolver.packages.has_module(outer_qualifiers)
        or outer_qualifiers[0] in resolver.packages.root_packages
        or resolver.find_types(outer_qualifiers[0], context.file)
    )
