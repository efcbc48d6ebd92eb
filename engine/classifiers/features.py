"""Bag-of-words features. The strings are keys in the classifiers' weights: changing one requires retraining."""

import re
from itertools import pairwise

from engine.patterns import compile_lazily
from engine.text.tokenization import split_words
from engine.types.symbol import Function

MAX_BODY_LENGTH = 1500
CALL_PATTERN = compile_lazily(r"(\w+)\s*\(")
_OPERATOR_PATTERN = compile_lazily(
    r"\+\+|--|[-+*/|^]=|&= *~|<<|>>|[=!]=|&&|\|\||[(,=] *(?:true|false|null|nil|None|True|False|0|1)\b"
    r"|\breturn\b *(?:;|!|this\b|self\b(?!\.)|true|false|True|False|new\b|\w)|(?<=\w) = "
)


def extract_name_features(function: Function) -> list[str]:
    name_words = split_words(function.name) or [""]
    pairs = [f"pair:{first} {second}" for first, second in pairwise(name_words)]
    return [f"first:{name_words[0]}", f"last:{name_words[-1]}", *pairs, *(f"name:{word}" for word in name_words)]


def extract_code_features(function: Function) -> list[str]:
    """Return the features of `function` that do not depend on its name."""
    body = function.own_body[:MAX_BODY_LENGTH]
    result = split_words(function.result)[:3] or ["none"]
    parameters = " ".join(f"{parameter.type} {parameter.name}" for parameter in function.parameters)
    calls = [split_words(call) for call in CALL_PATTERN.findall(body)]
    operators = (re.sub(r"(?<=return )\w$|^[(,](?=\s*\w)| ", "", match) for match in _OPERATOR_PATTERN.findall(body))
    features = [
        f"language:{function.language}",
        f"kind:{function.role}",
        f"arity:{min(len(function.parameters), 4)}",
        f"shape:{result[0]} {min(len(function.parameters), 2)}",
        f"size:{len(body).bit_length()}",
        *(f"result:{word}" for word in result),
        *(f"parameter:{word}" for word in split_words(parameters)),
        *(f"calls:{call[0]}" for call in calls if call),
        *(f"called:{word}" for call in calls for word in call[1:]),
        *(f"operator:{operator}" for operator in operators),
        *(f"body:{word}" for word in split_words(body)),
    ]
    return list(dict.fromkeys(features))


def extract_category_features(function: Function) -> list[list[str]]:
    return [extract_name_features(function), extract_code_features(function)]


def extract_sentence_features(sentence: str) -> list[str]:
    words = split_words(sentence) or [""]
    pairs = [f"{first} {second}" for first, second in pairwise(words)]
    return list(dict.fromkeys([f"first:{words[0]}", f"opening:{' '.join(words[:2])}", *words, *pairs]))
