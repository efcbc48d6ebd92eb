"""Select the summaries whose verb is opposed to the verb of the function's name or body."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from engine.comments.sentences import Sentence
from engine.comments.siblings import SiblingIndex
from engine.patterns import compile_lazily
from engine.rules.wrong_verb.actions import extract_actions, find_action, get_accessor_verb
from engine.text.tokenization import STOP_WORDS, extract_content_stems, is_english, split_words, stem_word
from engine.text.verb_lexicon import (
    GENERIC_VERBS,
    are_antonyms,
    are_indirect_antonyms,
    are_opposed,
    are_synonyms,
    extract_action_verbs,
    extract_topic_words,
    get_synonyms,
)
from engine.text.verbs import get_lemma
from engine.types.symbol import Function

# A sentence on more functions than this introduces the group, and describes none of them.
_MAX_COPIES = 5
_MUTABLE_REFERENCE = compile_lazily(r"^(?!.*\bconst\b).*&\s*$")
_RETURNS_SELF = compile_lazily(r"\b(?:return \*?this|return self|\n\s*self)\W*$")
# A hook's name states when it is called, not its action.
_HOOK = compile_lazily(r"_*(?i:on|pre|before|after|will|did|handle)[A-Z_]")
_NEGATED_OBJECT = compile_lazily(r"\b(?:not|no longer)\b|^the process of\b")
_RETURNS_PREVIOUS_VALUE = compile_lazily(r"Returns (?:the (?:previous|old)\b|.* to (?:the|its|their|\w+ defaults))")
_OPENS_WITH_NOUN = compile_lazily(r"\w+ of\b|(?:Changes|Increases|Decreases) in\b|Sets (?:to|up)\b|\w+(?:\s*/| or )")


@dataclass(frozen=True, slots=True)
class VerbMismatch:
    # The verb of the name or, where that has none, of an action in the body.
    code_verb: str
    is_in_name: bool
    # A function with the same sentence, whose name has the comment's verb.
    original: Function | None
    # The structure of the code confirms the mismatch. Otherwise the action-word classifier must.
    is_proven: bool


def _list_name_verbs(function: Function, verb: str) -> tuple[str, ...]:
    """Return the verbs of the function's name that may state its action; none if `verb` is among them."""
    verbs, words = extract_action_verbs(function.name), split_words(function.name)
    starts_with_verb = verbs[:1] == extract_action_verbs("".join(words[:1]))
    # As in `initAndRemove` or `enableDisable`.
    has_two_actions = not {"and", "or", "then"}.isdisjoint(words) or (verb != "set" and words[1:2] == [verb])
    # In `getResultSet` the first verb is the action.
    if starts_with_verb and function.traits.has_namespaces and not has_two_actions:
        verbs = verbs[:1]
    # `mark_unread` may unmark.
    is_negated = verb.startswith("un") and any(word.startswith("un") for word in words)
    if is_negated or any(are_synonyms(verb, other) for other in verbs):
        return ()
    # In C, a verb in front of another is often the module's name, as in `store_load`.
    return verbs[1:] if starts_with_verb and len(verbs) > 1 else verbs


def _list_body_verbs(function: Function, verb: str) -> list[str]:
    """Return the verbs of the body's actions; none if `verb` is among them."""
    if accessor_verb := get_accessor_verb(function):
        return [accessor_verb]
    verbs = [action.verb for action in extract_actions(function)]
    if any(are_synonyms(verb, other) for other in verbs):
        return []
    # Reading a value is part of most other actions.
    return [other for other in verbs if are_antonyms(verb, other) and not are_synonyms(other, "get")]


def _has_both_actions(sentence: Sentence, code_verb: str) -> bool:
    """Return whether `sentence` lists steps, or states or negates `code_verb` too, as "Adds a deletion" does."""
    remainder = sentence.summary.partition(" ")[2]
    later_verbs = (get_lemma(word) for word in re.findall(r"\b(?:and|then) ([a-z]+)", remainder))
    if " and then " in remainder or any(verb not in (None, "return") for verb in later_verbs):
        return True
    if are_synonyms(code_verb, "get") or are_synonyms(code_verb, "set"):
        return bool(re.search(rf"\b(?:and|to|then) {code_verb}s?\b", remainder))
    stems = tuple(stem_word(verb) for verb in get_synonyms(code_verb) if len(verb) > 3 or verb == code_verb)
    return any(word.startswith(stems) for word in split_words(remainder)) or bool(_NEGATED_OBJECT.search(remainder))


def _may_set_value(function: Function, sentence: Sentence) -> bool:
    """Return whether a value is set through a pointer parameter, as in "Set *result", or a returned reference."""
    target = re.match(r"\W*(?:p\s+)?(\w+)", sentence.text.partition(sentence.word)[2])
    pointers = {item.name.lower() for item in function.parameters if re.search(r"\*|\b(?:out|ref)\b", item.type)}
    is_output = target is not None and target[1].lower() in pointers
    return is_output or bool(_MUTABLE_REFERENCE.search(function.signature.partition(function.name)[0]))


def _is_compatible(function: Function, sentence: Sentence, code_verb: str) -> bool:
    """Return whether the function's signature allows both the comment's verb and the opposed `code_verb`."""
    verb = sentence.verb
    if are_synonyms(verb, "get") and verb != "read":
        # Whatever else a function does, it may return something.
        returns_result = function.returns_value and not _RETURNS_SELF.search(function.own_body)
        return returns_result or bool(_RETURNS_PREVIOUS_VALUE.match(sentence.summary))
    if are_synonyms(verb, "set"):
        # To clear, remove or read something is often to set something.
        is_accessor = are_synonyms(code_verb, "get") or are_synonyms(code_verb, "check")
        return (
            not is_accessor or code_verb == "read" or not function.returns_value or _may_set_value(function, sentence)
        )
    # A function that writes to a buffer can be said to read into it.
    if "read" in (verb, code_verb) and " into " in sentence.text:
        return True
    return code_verb in ("enable", "disable") and any("bool" in item.type.lower() for item in function.parameters)


def _find_named_for(functions: Iterable[Function], verb: str) -> Function | None:
    return next(
        (
            other
            for other in functions
            if any(are_synonyms(verb, word) for word in extract_action_verbs(other.name)[:2])
        ),
        None,
    )


def shares_topic(function: Function, sentence: Sentence, word_count: int | None = None) -> bool:
    """Return whether `sentence` has one of the name's last `word_count` words other than its verb, if it has any."""
    words = [word for word in extract_topic_words(function.name) if word not in STOP_WORDS]
    # In `irq_disable`, the only other word is the module's name.
    if not words or words == split_words(function.name)[:-1][:1]:
        return True
    return not extract_content_stems(sentence.text).isdisjoint(map(stem_word, words[::-1][:word_count]))


def _is_checkable(function: Function, sentence: Sentence) -> bool:
    return (
        bool(sentence.summary)
        and sentence.verb not in GENERIC_VERBS
        and function.role in ("function", "property")
        and not _OPENS_WITH_NOUN.match(sentence.summary)
        and not _HOOK.match(function.name)
    )


def _is_proven(function: Function, sentence: Sentence, code_verb: str, *, is_confirmed: bool) -> bool:
    """Return whether the antonym of the name's verb is applied to the name's own object, and is not in the body."""
    if not are_antonyms(sentence.verb, code_verb) or find_action(function, sentence.verb):
        return False
    # Most functions both get and set something. Only a setter without a result certainly gets nothing.
    if are_synonyms(sentence.verb, "get") or are_synonyms(code_verb, "get"):
        is_setter = code_verb == "set" and not function.returns_value and shares_topic(function, sentence, 1)
        return is_setter or are_synonyms(get_accessor_verb(function), code_verb)
    return shares_topic(function, sentence, None if is_confirmed else 1)


def _find_code_verb(function: Function, sentence: Sentence) -> str:
    verb = sentence.verb
    verbs = (
        _list_name_verbs(function, verb) if extract_action_verbs(function.name) else _list_body_verbs(function, verb)
    )
    code_verb = next((other for other in verbs if are_opposed(verb, other) and other not in GENERIC_VERBS), "")
    return code_verb if code_verb and not _is_compatible(function, sentence, code_verb) else ""


def find_verb_mismatch(function: Function, sentence: Sentence, siblings: SiblingIndex) -> VerbMismatch | None:
    code_verb = _find_code_verb(function, sentence) if _is_checkable(function, sentence) else ""
    if not code_verb or not is_english(sentence.text):
        return None
    verb, is_in_name = sentence.verb, bool(extract_action_verbs(function.name))
    copies = siblings.find_by_same_sentence(function)
    if len({other.name for other in copies}) > _MAX_COPIES:
        return None
    if original := _find_named_for(copies, verb):
        return VerbMismatch(code_verb, is_in_name, original, is_proven=is_in_name)
    if _has_both_actions(sentence, code_verb):
        return None
    # The body performs the name's verb, or a sibling performs the comment's verb on the same object.
    is_confirmed = bool(
        find_action(function, code_verb) or _find_named_for(siblings.find_by_same_topic(function), verb)
    )
    is_indirect = is_confirmed and are_indirect_antonyms(verb, code_verb) and shares_topic(function, sentence)
    if not (is_indirect or are_antonyms(verb, code_verb)):
        return None
    is_proven = is_in_name and _is_proven(function, sentence, code_verb, is_confirmed=is_confirmed)
    return VerbMismatch(code_verb, is_in_name, None, is_proven)
