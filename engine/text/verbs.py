"""The verbs that open doc comments, and their two moods: "Return" and "Returns"."""

import re
from pathlib import Path

from engine.patterns import compile_lazily
from engine.text.tokenization import split_words

VERBS = frozenset(Path(__file__).with_name("verbs.txt").read_text().split())


def to_third_person(verb: str) -> str:
    if re.search(r"(s|sh|ch|x|z|o)$", verb):
        return verb + "es"
    return re.sub(r"(?<=[^aeiou])y$", "ie", verb) + "s"


_LEMMAS = {to_third_person(verb): verb for verb in VERBS} | {verb: verb for verb in VERBS}
# A second verb of the same subject, as in "Parses the file and returns its root" or "Gets or sets".
_COORDINATED_VERB = compile_lazily(
    r"^\w+(?:,| and| or) (\w+)\b|(?:,| and| or| then) (\w+)(?= (?:the|an?|it|its|them|all|true|false)\b)"
)


def get_lemma(word: str) -> str | None:
    """Return the base form of `word`, or None if it is not a known verb."""
    return _LEMMAS.get(word.lower())


def is_third_person(word: str) -> bool:
    return word.lower() in _LEMMAS and word.lower() not in VERBS


def inflect_verb(verb: str, *, like: str) -> str:
    """Return `verb` with the mood and letter case of the verb `like`."""
    word = to_third_person(verb) if is_third_person(like) else verb
    if like.isupper():
        return word.upper()
    return word.capitalize() if like[0].isupper() else word


def convert_mood(sentence: str, *, third: bool) -> str:
    """Convert a `sentence` that starts with a verb to the third person if `third`, else to the imperative."""
    first_word = re.match(r"\w+", sentence)
    if first_word is None or get_lemma(first_word[0]) is None or is_third_person(first_word[0]) == third:
        return sentence
    spans = [first_word.span(), *(match.span(match.lastindex or 0) for match in _COORDINATED_VERB.finditer(sentence))]
    for start, end in reversed(spans):
        word = sentence[start:end]
        if (verb := get_lemma(word)) and is_third_person(word) != third:
            word = to_third_person(verb) if third else verb
            sentence = sentence[:start] + (word if start else word.capitalize()) + sentence[end:]
    return sentence


def extract_name_verbs(name: str) -> list[str]:
    """Return the verbs among the words of a function's name, in order."""
    return [word for word in split_words(name) if word in VERBS]
