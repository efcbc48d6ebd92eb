"""Find the example on a function that calls a sibling, or a former name, instead of that function."""

import re
from collections.abc import Sequence

from engine.comments.examples import Example, find_examples
from engine.index.similar_names import compute_similarity, is_misspelling
from engine.patterns import compile_lazily
from engine.rules.base import RuleContext
from engine.rules.stale_example.evaluation import is_placeholder
from engine.rules.stale_example.values import Mismatch
from engine.text.tokenization import split_words
from engine.types.finding import quote_code
from engine.types.symbol import Function

_CALLED_NAME = compile_lazily(r"(?<![\w$])[A-Za-z_]\w{2,80}+(?=\()")
_MAX_CALLED_NAMES = 30
_MIN_NAME_SIMILARITY = 0.6
_ALIAS = compile_lazily(r"(?i)\b(?:alias|deprecated|obsolete|same as|synonym|equivalent|instead)\b")


def _has_word(text: str, word: str) -> bool:
    return word in text and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text) is not None


def _is_copied_from(sibling: Function, function: Function, examples: Sequence[Example]) -> bool:
    if sibling.scope != function.scope or sibling.role != "function":
        return False
    if _has_word(function.body, sibling.name) or _has_word(sibling.body, function.name):
        return False
    sibling_codes = {"".join(example.code.split()) for example in find_examples(sibling)}
    return all("".join(example.code.split()) in sibling_codes for example in examples)


def find_wrong_callee(context: RuleContext, examples: Sequence[Example]) -> Mismatch | None:
    """Return the call that stands for the documented function, in `examples` that never name that function."""
    function = context.symbol
    if not isinstance(function, Function) or function.role != "function" or not function.public:
        return None
    if any(function.name in example.code for example in examples) or _ALIAS.search(context.text):
        return None
    own_words, own_name = set(split_words(function.name)), quote_code(function.name)
    calls = [(example, call) for example in examples for call in _CALLED_NAME.finditer(example.code)]
    for example, call in calls[:_MAX_CALLED_NAMES]:
        name, offset = call[0], example.start + call.start()
        is_typo = is_misspelling(name, function.name)
        if not is_typo and own_words.isdisjoint(split_words(name)):
            continue
        siblings = context.file.functions_by_name.get(name, ())[:_MAX_CALLED_NAMES]
        if any(_is_copied_from(sibling, function, examples) for sibling in siblings):
            message = f"The example is a copy of the one on {quote_code(name)}, and never calls {own_name}."
            return Mismatch(offset, name, message)
        is_declared = re.search(rf"\w\s+{name}\(|\b{name}\s*=", example.code) is not None
        if siblings or is_declared or is_placeholder(name):
            continue
        if compute_similarity(name, function.name) >= _MIN_NAME_SIMILARITY and context.environment.is_removed(name):
            message = f"The example calls {quote_code(name)}, but no code in the repository has that name."
            return Mismatch(offset, name, message, function.name)
    return None
