"""Infer which groups of public symbols a repository documents, from those in the nearest files."""

from collections import defaultdict
from collections.abc import Sequence

from engine.index.proximity import find_nearest_paths, get_language_family
from engine.parsing.file_classification import is_generated_or_vendored
from engine.rules.missing_doc import exemptions
from engine.text.accessor_patterns import is_accessor
from engine.types.repository import Repository
from engine.types.symbol import Function, Symbol, Type

_NEARBY_FILE_COUNT = 60
# Fewer existing symbols of a group than this show no convention.
_MIN_SAMPLE_SIZE = 20
# Functions and types are reported unless less than this fraction of the existing ones is documented.
_MIN_DOCUMENTED_FRACTION = 0.1
# Accessors, constructors and properties are reported only if at least this fraction is.
_MIN_TRIVIAL_DOCUMENTED_FRACTION = 0.8
_DEFAULT_GROUPS = ("function", "type")


def _get_group(symbol: Symbol) -> str:
    if not isinstance(symbol, Function):
        return symbol.kind
    return "accessor" if symbol.role == "function" and is_accessor(symbol.body) else symbol.role


def _is_implementation(symbol: Symbol) -> bool:
    return isinstance(symbol, Type) and symbol.construct == "implementation"


def _get_comment_key(symbol: Symbol) -> tuple[str, ...]:
    """Return the key that a declaration shares with its definition and overloads, which one comment serves."""
    is_global = symbol.scope or symbol.traits.has_header_files
    return symbol.kind, "" if is_global else symbol.path, *symbol.scope[-1:], symbol.name


def _find_expected_groups(nearby_symbols: Sequence[Symbol], new_symbols: Sequence[Symbol]) -> set[str]:
    documented_keys = {
        _get_comment_key(symbol)
        for symbol in nearby_symbols
        if symbol.doc or (isinstance(symbol, Function) and symbol.has_non_doc_comment)
    }
    new_keys = set(map(_get_comment_key, new_symbols))
    keys_by_group = defaultdict(set)
    for symbol in nearby_symbols:
        is_inherited = symbol.override if isinstance(symbol, Function) else _is_implementation(symbol)
        if exemptions.is_api(symbol) and not is_inherited and (key := _get_comment_key(symbol)) not in new_keys:
            keys_by_group[_get_group(symbol)].add(key)
    expected_groups = set(_DEFAULT_GROUPS)
    for group, keys in keys_by_group.items():
        if len(keys) >= _MIN_SAMPLE_SIZE:
            min_fraction = _MIN_DOCUMENTED_FRACTION if group in _DEFAULT_GROUPS else _MIN_TRIVIAL_DOCUMENTED_FRACTION
            is_expected = len(keys & documented_keys) >= min_fraction * len(keys)
            expected_groups = expected_groups | {group} if is_expected else expected_groups - {group}
    return expected_groups


def _filter_family(new_symbols: Sequence[Symbol], repository: Repository) -> list[Symbol]:
    file_count = _NEARBY_FILE_COUNT + len({symbol.path for symbol in new_symbols})
    files = map(repository.load_file, find_nearest_paths(repository.paths, new_symbols, file_count))
    nearby_symbols = [
        symbol
        for file in files
        if file and not is_generated_or_vendored(file.source)
        for symbol in file.symbols
        if isinstance(symbol, Function | Type)
    ]
    expected_groups = _find_expected_groups(nearby_symbols, new_symbols)
    # Where no type is documented, a class is only the namespace of its methods, which have their own findings.
    documents_types = any(symbol.doc and symbol.kind == "type" for symbol in nearby_symbols)
    methods = (symbol for symbol in nearby_symbols if symbol.public and _get_group(symbol) == "function")
    namespaces = set() if documents_types else {(method.path, *method.scope[-1:]) for method in methods}
    return [
        symbol
        for symbol in new_symbols
        if _get_group(symbol) in expected_groups
        if symbol.kind != "type" or (symbol.path, symbol.name) not in namespaces
    ]


def exclude_undocumented_groups(new_symbols: Sequence[Symbol], repository: Repository) -> list[Symbol]:
    """Return the `new_symbols` of the groups that `repository` is expected to document in their language."""
    symbols_by_family = defaultdict(list)
    for symbol in new_symbols:
        symbols_by_family[get_language_family(symbol.path)].append(symbol)
    return [symbol for symbols in symbols_by_family.values() for symbol in _filter_family(symbols, repository)]
