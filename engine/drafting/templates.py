"""Draft without the language model, from a neighbour's or a related symbol's summary, or from the name."""

import re
from difflib import SequenceMatcher

from engine.drafting.related_docs import RelatedDoc
from engine.drafting.retrieval import Neighbour
from engine.text import accessor_patterns
from engine.text.tokenization import IDENTIFIER, match_case, split_words
from engine.text.verbs import VERBS, get_lemma, inflect_verb, to_third_person
from engine.types.symbol import Function

# A field's summary that describes its value, optionally after a verb such as Go's "is".
_VALUE_PHRASE = re.compile(
    r"(?:(?:is|are|holds|stores|contains|specifies|indicates|gets(?: or sets)?) )?"
    r"(?:(?P<determined>(?:the|an?|whether|true if) .+)|(?P<bare>(?:\w+ ){1,2}(?:of|for|in) .+))",
    re.IGNORECASE,
)
# A body that is one call, whose arguments are not calls. Requires normalized whitespace.
_DELEGATION = re.compile(
    r"(?:\{|=>)? ?(?:return )?(?:await )?(?:\w+(?:\.|->|::))*(?P<callee>\w+)\([^(){};]*\) ?;? ?\}?;?"
)


def _find_replacements(old_words: list[str], new_words: list[str]) -> list[tuple[list[str], list[str]]]:
    opcodes = SequenceMatcher(None, old_words, new_words, autojunk=False).get_opcodes()
    return [
        (old_words[old_start:old_end], new_words[new_start:new_end])
        for operation, old_start, old_end, new_start, new_end in opcodes
        if operation == "replace"
    ]


def _list_identifiers(function: Function) -> list[str]:
    return [*function.scope[-1:], function.name, *(parameter.name for parameter in function.parameters)]


def adapt_neighbour_summary(neighbour: Neighbour, function: Function) -> str:
    """Return the summary of `neighbour`, with its identifiers and name words replaced by those of `function`."""
    other = neighbour.function
    replacements = {
        old: new
        for old_words, new_words in _find_replacements(_list_identifiers(other), _list_identifiers(function))
        if len(old_words) == len(new_words)
        for old, new in zip(old_words, new_words, strict=True)
        if new and len(old) > 1
    }
    first_word, _, remainder = neighbour.summary.partition(" ")
    remainder = IDENTIFIER.sub(lambda name: replacements.get(name[0], name[0]), remainder)
    for old_words, new_words in _find_replacements(split_words(other.name), split_words(function.name)):
        if get_lemma(first_word) == old_words[0] and new_words[0] in VERBS:
            first_word, old_words, new_words = inflect_verb(new_words[0], like=first_word), old_words[1:], new_words[1:]
        pattern = rf"\b{'[ -]'.join(old_words)}\b"
        if old_words and new_words and (match := re.search(pattern, remainder, re.IGNORECASE)):
            remainder = (
                remainder[: match.start()] + match_case(match[0], " ".join(new_words)) + remainder[match.end() :]
            )
    return f"{first_word} {remainder}"


def summarize_accessor(function: Function, doc: RelatedDoc) -> str:
    """Return a getter's or setter's summary from `doc` of its field, or an empty string."""
    match = _VALUE_PHRASE.fullmatch(doc.summary.rstrip(". "))
    if doc.relation != "field" or not match or "!" in function.body or not accessor_patterns.is_accessor(function.body):
        return ""
    if match["bare"] and get_lemma(match["bare"].partition(" ")[0]) and not match["bare"].lower().startswith("number"):
        return ""
    value = match["determined"] or match["bare"]
    phrase = ("the " if match["bare"] else "") + (value if value[1].isupper() else value[0].lower() + value[1:])
    if not function.parameters and function.returns_value:
        return f"Returns {phrase}."
    is_setter = len(function.parameters) == 1 and re.search(rf"\b{re.escape(doc.symbol.name)} = ", function.body)
    return f"Sets {re.sub('^true if', 'whether', phrase)}." if is_setter else ""


def summarize_delegation(function: Function, doc: RelatedDoc) -> str:
    """Return the summary in `doc`, adapted, if `function` only calls its symbol; otherwise an empty string."""
    call = _DELEGATION.fullmatch(accessor_patterns.normalize_short_body(function.body))
    if doc.relation != "calls" or not isinstance(doc.symbol, Function) or not call or call["callee"] != doc.symbol.name:
        return ""
    return adapt_neighbour_summary(Neighbour(doc.symbol, doc.summary, 1.0), function)


def summarize_override(_function: Function, doc: RelatedDoc) -> str:
    """Return the summary in `doc` if it is that of the implemented method; otherwise an empty string."""
    return doc.summary if doc.relation == "implements" else ""


def build_summary_from_name(function: Function, action_word: str) -> str:
    name_words = split_words(function.name) or [function.name]
    if name_words[0] in VERBS:
        action_word, name_words = name_words[0], name_words[1:] or split_words("".join(function.scope[-1:]))
    verb = to_third_person(action_word).capitalize()
    return f"{verb} the {' '.join(name_words)}." if name_words else f"{verb}."
