"""The action-word classifier's features. The strings are keys in its weights: changing one requires retraining."""

from collections.abc import Iterator

from engine.classifiers.features import CALL_PATTERN, MAX_BODY_LENGTH, extract_code_features, extract_name_features
from engine.patterns import compile_lazily
from engine.text.tokenization import IDENTIFIER, split_words
from engine.text.verbs import VERBS, extract_name_verbs
from engine.types.symbol import Function

_STATEMENT_PATTERN = compile_lazily(r"[^;{}\s][^;{}\n]*")
_MAX_STATEMENT_WORDS = 8
_MODIFIERS = ("static", "async", "const", "abstract", "mut")


def _extract_name_shape_features(function: Function) -> Iterator[str]:
    name_words, verbs = split_words(function.name) or [""], extract_name_verbs(function.name) or [""]
    yield f"name length:{min(len(name_words), 5)}"
    yield f"first verb:{verbs[0]}"
    yield f"last verb:{verbs[-1]}"
    yield f"verb and shape:{verbs[0]} {function.returns_value} {bool(function.parameters)}"
    yield f"verb and language:{verbs[0]} {function.language}"
    # Prefixes and suffixes, for names such as `getpid` and `sorted`.
    for word in (name_words[0], *name_words[-2:]):
        yield from (f"stump:{word[:size]}" for size in (3, 5) if word[size:] and word not in VERBS)
    yield f"first ending:{name_words[0][-2:]}"
    yield f"last ending:{name_words[-1][-3:]}"


def _extract_order_features(function: Function) -> Iterator[str]:
    """Yield features of the first and last statement and call, whose order a bag of words discards."""
    body = function.own_body[:MAX_BODY_LENGTH]
    statements = _STATEMENT_PATTERN.findall(body)
    verbs = [verb for call in CALL_PATTERN.findall(body) for verb in extract_name_verbs(call)[:1]]
    yield f"statements:{len(statements).bit_length()}"
    for position, selection in (("first", slice(1)), ("last", slice(-1, None))):
        yield from (
            f"{position} statement:{word}"
            for word in split_words("".join(statements[selection]))[:_MAX_STATEMENT_WORDS]
        )
        yield from (f"{position} call:{verb}" for verb in verbs[selection])
    yield from (f"call verb:{verb}" for verb in verbs)
    if len(set(verbs)) == 1:
        yield f"only call:{verbs[0]}"


def _extract_declaration_features(function: Function) -> Iterator[str]:
    owner, signature_identifiers = "".join(function.scope[-1:]), IDENTIFIER.findall(function.signature)
    yield f"returns:{function.returns_value}"
    yield f"override:{function.override}"
    yield f"public:{function.public}"
    if owner in IDENTIFIER.findall(function.result):
        yield "returns its own type"
    yield from (f"owner:{word}" for word in split_words(owner)[-2:])
    yield from (f"base:{word}" for base in function.bases[:2] for word in split_words(base)[-1:])
    yield from (f"annotation:{word}" for word in split_words(function.annotations)[:4])
    yield from (f"modifier:{word}" for word in _MODIFIERS if word in signature_identifiers)


def extract_action_word_features(function: Function) -> list[list[str]]:
    """Return two bags: the features of the name, and all other features."""
    return [
        [*extract_name_features(function), *dict.fromkeys(_extract_name_shape_features(function))],
        [
            *extract_code_features(function),
            *dict.fromkeys((*_extract_order_features(function), *_extract_declaration_features(function))),
        ],
    ]
