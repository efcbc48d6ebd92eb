"""The language model's prompt. The adapter is trained on exactly this form."""

import re
from collections.abc import Sequence
from typing import Literal

from engine.classifiers.predictors import Prediction
from engine.drafting.related_docs import RelatedDoc
from engine.drafting.retrieval import Neighbour
from engine.types.source import replace_invalid_utf8
from engine.types.symbol import Function

# "plain" requests an author's summary in words that occur in the prompt, and "literal" a description of the code.
PromptMode = Literal["plain", "literal"]

# A summary follows this marker after a space, and ends with its line.
_SUMMARY_MARKER = "\n//"
_MAX_NEIGHBOUR_LENGTH = 110
_MAX_SUMMARY_LENGTH = 200
_MAX_SIGNATURE_LENGTH = 200
_MAX_RELATED_DOCS = 2
_LITERAL_BODY_LENGTH = 700
# Modifiers and receivers add tokens without describing behaviour.
_BOILERPLATE_PATTERN = re.compile(
    r"\b(?:public|private|protected|static|final|virtual|inline|extern|export|override|pub|const|FAR) "
    r"|\b(?:self|this)(?:\.|->)|(?<=\()(?:&?(?:mut )?self)\b,? ?|\bstd::|(?<=[(\[{]) | (?=[)\]};])"
)


def _normalize_code(code: str) -> str:
    return replace_invalid_utf8(_BOILERPLATE_PATTERN.sub("", " ".join(code.split())))


def _truncate_end(code: str, max_length: int) -> str:
    line = _normalize_code(code[: 4 * max_length])
    return line if len(line) <= max_length else line[:max_length].rpartition(" ")[0] + " ..."


def _truncate_middle(body: str, max_length: int) -> str:
    """Omit the middle of a `body` longer than `max_length`, which often ends with its result."""
    if not (start := _truncate_end(body, max_length)).endswith(" ..."):
        return start
    end = _normalize_code(body[-4 * max_length :])[-max_length * 2 // 5 :].partition(" ")[2]
    return f"{_truncate_end(body, max_length - len(end))} {end}"


def build_prompt(
    function: Function,
    prediction: Prediction,
    neighbours: Sequence[Neighbour],
    related_docs: Sequence[RelatedDoc],
    body_length: int,
    mode: PromptMode,
) -> str:
    """Return `neighbours` as examples, the nearest last, then `related_docs`, `function` and its hints."""
    examples = "".join(
        f"{_truncate_end(neighbour.function.signature, _MAX_NEIGHBOUR_LENGTH)}"
        f"{_SUMMARY_MARKER} {neighbour.summary[:_MAX_SUMMARY_LENGTH]}\n"
        for neighbour in reversed(neighbours)
    )
    context = "".join(
        f"{doc.relation} {_truncate_end(doc.symbol.name, _MAX_NEIGHBOUR_LENGTH)}: {doc.summary[:_MAX_SUMMARY_LENGTH]}\n"
        for doc in related_docs[:_MAX_RELATED_DOCS]
    )
    owner = "".join(f"{_truncate_end(name, _MAX_NEIGHBOUR_LENGTH)}: " for name in function.scope[-1:])
    code = f"{_truncate_end(function.signature, _MAX_SIGNATURE_LENGTH)} {_truncate_middle(function.body, body_length)}"
    verb = prediction.action_word
    if verb and not prediction.is_confident:
        verb += "?"
    hints = " ".join(filter(None, (prediction.category, verb, mode)))
    return f"{function.language}\n{examples}{context}{owner}{code.strip()}\n{hints}{_SUMMARY_MARKER}"


def build_literal_prompt(function: Function, related_docs: Sequence[RelatedDoc]) -> str:
    """Return a prompt without neighbours, hints and callers, whose words a model would copy into false drafts."""
    own_docs = [doc for doc in related_docs if doc.relation != "caller"]
    return build_prompt(function, Prediction("", ""), (), own_docs, _LITERAL_BODY_LENGTH, "literal")
