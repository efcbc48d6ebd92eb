"""Replace a summary's verb, where the rest of the comment stays grammatical and true."""

import re

from engine.comments.sentences import Sentence
from engine.patterns import compile_lazily
from engine.rules.base import RuleContext
from engine.text.tokenization import split_words, stem_word
from engine.text.verb_lexicon import are_synonyms, get_verb_groups
from engine.text.verbs import get_lemma, inflect_verb
from engine.types.finding import Edit

_GROUPS_WITH_FROM = frozenset(["remove", "read", "subtract", "disconnect", "unbind", "unlink", "pull"])
_GROUPS_WITH_TO = frozenset(["add", "write", "connect", "link"])
_PHRASAL_VERBS = ("tear", "look", "shut")
_PARTICLE = compile_lazily(r"\w+ (?:if|whether|true|false|that|up|out|down|for|or|and)\b")
# A tag's name, as in `@return` or `<returns>`.
_TAG_NAME = compile_lazily(r"[@\\<:]/?\w+|\w+:")


def _find_prepositions(text: str, sentence: Sentence, pattern: str) -> list[tuple[int, int]]:
    matches = re.compile(rf"\b(?:{pattern})(?=\s+([^\s.,]+))").finditer(text, sentence.word_start, sentence.end)
    # In "to run", "to" is no preposition.
    return [match.span() for match in matches if match[1] != get_lemma(match[1])]


def _replace_preposition(text: str, sentence: Sentence, verb: str) -> list[Edit] | None:
    """Return the edit that exchanges "to" and "from" if `verb` needs it, or None if that edit is ambiguous."""
    old_groups, new_groups = get_verb_groups(sentence.verb), get_verb_groups(verb)
    if old_groups & _GROUPS_WITH_TO and new_groups & _GROUPS_WITH_FROM:
        pattern = "to|into|onto|with" if old_groups & {"connect", "link"} else "to|into|onto"
        replacements = ["from"]
    elif old_groups & _GROUPS_WITH_FROM and new_groups & _GROUPS_WITH_TO:
        pattern, replacements = "from", ["to", "into"]
    else:
        # "Sets the limit to zero" has no counterpart with another verb.
        return None if "set" in old_groups and _find_prepositions(text, sentence, "to") else []
    edits = [Edit(*span, replacements[0]) for span in _find_prepositions(text, sentence, pattern)]
    is_ambiguous = len(edits) > 1 or not set(replacements).isdisjoint(split_words(sentence.text))
    return None if is_ambiguous else edits


def replace_verb(context: RuleContext, sentence: Sentence, verb: str) -> list[Edit]:
    """Return the edits that write `verb`, its preposition and the function's own leading name, or none."""
    if _PARTICLE.match(sentence.summary) or are_synonyms(verb, "check") or verb in _PHRASAL_VERBS:
        return []
    end = sentence.word_start + len(sentence.word)
    later_words = split_words(_TAG_NAME.sub(" ", context.text[end:]))
    if any(get_lemma(word) == sentence.verb or stem_word(word) == stem_word(sentence.verb) for word in later_words):
        return []
    if (edits := _replace_preposition(context.text, sentence, verb)) is None:
        return []
    edits.append(Edit(sentence.word_start, end, inflect_verb(verb, like=sentence.word)))
    name = context.function.name
    if sentence.leading_name and not sentence.leading_name.endswith(name):
        edits.append(Edit(sentence.leading_name_start, sentence.leading_name_start + len(sentence.leading_name), name))
    return sorted(edits)
