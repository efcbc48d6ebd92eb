"""Find the example on a function that calls a former name of that function."""

import re
from collections.abc import Iterator, Sequence

from engine.candidates import Kind
from engine.comments.examples import Example
from engine.index.resolution import Resolver
from engine.index.similar_names import compute_similarity, is_misspelling
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.stale_example import NAME
from engine.rules.stale_example.evaluation import is_placeholder
from engine.rules.stale_example.values import Mismatch
from engine.text.tokenization import split_words
from engine.types.symbol import Function

FORMER_NAME = Kind(
    NAME, "former-name", "The example calls {words}, but no code in the repository has that name.", confidence.HIGH
)

_CALLED_NAME = compile_lazily(r"(?<![\w$])[A-Za-z_]\w{2,80}+(?=\()")
_MIN_NAME_SIMILARITY = 0.7


def find_former_names(context: RuleContext, examples: Sequence[Example]) -> Iterator[Mismatch]:
    """Yield the calls that stand for the documented function, in `examples` that never name that function."""
    function = context.symbol
    if not isinstance(function, Function) or function.role != "function" or not function.public:
        return
    if any(function.name in example.code for example in examples):
        return
    resolver = context.environment.index.get_view(Resolver)
    for example in examples:
        for call in _CALLED_NAME.finditer(example.code):
            name = call[0]
            if is_placeholder(name) or compute_similarity(name, function.name) < _MIN_NAME_SIMILARITY:
                continue
            is_typo = is_misspelling(name, function.name)
            is_related = is_typo or set(split_words(function.name)) & set(split_words(name))
            is_declared = re.search(rf"\b(?!await )\w+ {name}\(|\b{name}\s*=", example.code)
            if is_related and not is_declared and resolver.is_absent(name):
                yield Mismatch(FORMER_NAME, example.start + call.start(), name, {}, function.name, is_typo)
