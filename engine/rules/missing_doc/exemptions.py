"""Decide which undocumented functions need no doc comment of their own."""

import re
from collections import defaultdict
from collections.abc import Sequence

from engine.index.proximity import find_nearest_paths, get_language_family
from engine.parsing import file_classification
from engine.rules.missing_doc.rust_modules import is_binary_crate_root
from engine.text.accessor_patterns import normalize_short_body
from engine.types.repository import Repository
from engine.types.symbol import Function, Symbol

_MAX_RELATED_FILES = 200
_MAX_OVERLOADS = 500
# Differs from `stubs.is_stub`, which also accepts abstract methods, `panic` and `unreachable!`.
_STUB = re.compile(
    r"\W*(?:pass|\.\.\.|(?:raise|throw new|throw) \w*(?:NotImplemented|Unsupported).*|(?:todo|unimplemented)!.*)\W*"
)
_CALLED_BY_FRAMEWORK = re.compile(r"main|Main|(?:visit|leave|depart|unit_?test|test)_\w+")


def is_api(symbol: Symbol) -> bool:
    is_in_binary = symbol.traits.has_module_declarations and is_binary_crate_root(symbol.path)
    return symbol.public and not (symbol.test or is_in_binary or file_classification.is_test_path(symbol.path))


def is_candidate(function: Function, siblings: Sequence[Function]) -> bool:
    """Return whether `function` needs a doc comment, judging only by its own file."""
    if function.doc or function.has_non_doc_comment or not function.body:
        return False
    if not is_api(function) or function.override or function.role == "special":
        return False
    if _CALLED_BY_FRAMEWORK.fullmatch(function.name) or _STUB.fullmatch(normalize_short_body(function.body)):
        return False
    calls_parent = re.search(rf"\b(?:super(?:\([^()]*\))?|base)\.{re.escape(function.name)}\(", function.body)
    overloads = (
        other for other in siblings[:_MAX_OVERLOADS] if (other.scope, other.name) == (function.scope, function.name)
    )
    return not calls_parent and not any(other.doc for other in overloads)


def _has_separate_declaration(function: Function) -> bool:
    is_partial = function.traits.has_partial_declarations and "partial" in function.signature.partition("(")[0].split()
    return is_partial or function.traits.has_header_files


def _is_documented_elsewhere(function: Function, same_name_functions: Sequence[Function]) -> bool:
    """Return whether a declaration or an overridden method documents the function, or keeps it private."""
    has_declaration = _has_separate_declaration(function)
    for other in same_name_functions:
        if has_declaration and other.scope[-1:] == function.scope[-1:] and not other.body:
            if other.doc or other.has_non_doc_comment or other.override or (other.scope and not other.public):
                return True
        elif function.bases and other.scope and other.scope != function.scope:
            is_parent = other.scope[-1] in function.bases or not other.body
            # The parent may be a grandparent, or outside the repository with other children here.
            shares_ancestor = not function.traits.has_implicit_interfaces and (
                other.doc or set(other.bases) & set(function.bases)
            )
            if is_parent or shares_ancestor:
                return True
    return False


def exclude_documented_elsewhere(candidates: Sequence[Function], repository: Repository) -> list[Function]:
    """Return the `candidates` that no other file of `repository` documents or makes private."""
    related = [function for function in candidates if function.bases or _has_separate_declaration(function)]
    same_name_functions: dict[tuple[str, str], list[Function]] = defaultdict(list)
    if related:
        matching_paths = repository.find_paths_containing({function.name for function in related})
        for function in repository.load_functions(
            find_nearest_paths(matching_paths, related, _MAX_RELATED_FILES + 2 * len(related))
        ):
            same_name_functions[get_language_family(function.path), function.name].append(function)
    return [
        function
        for function in candidates
        if not _is_documented_elsewhere(
            function, same_name_functions[get_language_family(function.path), function.name]
        )
    ]
