"""Filter out summaries that are malformed, uninformative or not grounded in the code."""

import re

from engine.text.tokenization import CODE_NAME, IDENTIFIER, STOP_WORDS, extract_content_stems, split_words, stem_word
from engine.text.verb_lexicon import are_distinct_actions, extract_action_verbs, extract_topic_words
from engine.text.verbs import get_lemma, is_third_person
from engine.types.symbol import Function

_MAX_WORDS = 30
_MAX_CODE_LENGTH = 3000
_MAX_DOCSTRING_LINE_LENGTH = 88
_MAX_SUBJECT_WORDS = 3
_NOISE_PATTERN = re.compile(
    r"(?i:\b(?:todo|fixme|xxx|hack|deprecated|do not use|internal use)\b)|https?:|[{}\\@]|\*/|/\*|\"\"|\S{50}|[-=]{4}"
)
_MIN_CLAUSE_WORDS = 3
_CLAUSE_BOUNDARY = re.compile(r",? and (?P<word>\w+)|, (?:or|but|which|if|unless|with|without|\w+ly|\w+ing)\b")
# A part of a list or of a condition says something else than the whole.
_INCOMPLETE_CLAUSE = re.compile(r",|\b(?:whether|if)\b")
_BOOLEAN_TYPE = re.compile(r"bool(?:ean)?", re.IGNORECASE)
_TEXT_TYPE = re.compile(r"&?str|(?:std::)?string", re.IGNORECASE)
_CLAIMS_BOOLEAN = re.compile(r"(?:Returns|Reports|Checks|Determines) (?:true|false|whether|if)\b")
_CLAIMS_QUANTITY = re.compile(r"(?:Returns|Gets) (?:the|an?) (?:number|name|index|list|size|length|string)\b")
# Words that apply to any function.
_UNINFORMATIVE_STEMS = extract_content_stems("function method helper value object instance")


def extract_main_clause(summary: str) -> str:
    """Return `summary` up to its second clause or afterthought, where the small model invents most of its claims."""
    for boundary in _CLAUSE_BOUNDARY.finditer(summary):
        word, prefix = boundary["word"], summary[: boundary.start()]
        is_predicate = not word or word in ("its", "their", "then") or is_third_person(word)
        # The minimum length keeps the verbs of "Reads and returns" together.
        if is_predicate and len(prefix.split()) >= _MIN_CLAUSE_WORDS and not _INCOMPLETE_CLAUSE.search(prefix):
            return prefix
    return summary


def says_more_than_name(summary: str, function: Function) -> bool:
    after_verb = summary.partition(" ")[2]
    return bool(extract_content_stems(after_verb) - extract_content_stems(function.name) - _UNINFORMATIVE_STEMS)


def is_well_formed(summary: str) -> bool:
    is_balanced = all(summary.count(opening) == summary.count(closing) for opening, closing in ("()", "[]"))
    words = split_words(summary)
    repeats_trigram = any(words[index : index + 3] == words[index + 3 : index + 6] for index in range(len(words) - 5))
    return (
        is_balanced
        and not repeats_trigram
        and len(summary.split()) <= _MAX_WORDS
        and not _NOISE_PATTERN.search(summary)
    )


def _get_grounding_text(function: Function) -> str:
    return f"{function.qualified_name} {' '.join(function.bases)} {function.code}"


def find_ungrounded_stems(summary: str, function: Function) -> set[str]:
    """Return the stems of `summary`, after its verb, that do not occur in the code of `function`."""
    return extract_content_stems(summary.partition(" ")[2]) - extract_content_stems(
        _get_grounding_text(function)[:_MAX_CODE_LENGTH]
    )


def compute_name_coverage(summary: str, function: Function) -> float | None:
    """Return the fraction of the name's subject words that occur in `summary`, or None if the name has none."""
    summary_stems = extract_content_stems(summary)
    # Only the last words count, because a C name starts with library and module prefixes.
    subject_stems = [
        stem_word(word)
        for word in extract_topic_words(function.name)[-_MAX_SUBJECT_WORDS:]
        if word not in STOP_WORDS and len(word) > 2
    ]
    covered = [
        any(word.startswith(stem) or (stem.startswith(word) and len(word) > 2) for word in summary_stems)
        for stem in subject_stems
    ]
    return sum(covered) / len(covered) if covered else None


def compute_repetition(summary: str) -> int:
    """Return the number of content words in `summary`, after its verb, that repeat an earlier one."""
    stems = [stem_word(word) for word in IDENTIFIER.findall(summary.lower())[1:] if word not in STOP_WORDS]
    return len(stems) - len(set(stems))


def _contradicts_signature(summary: str, function: Function) -> bool:
    verb = get_lemma(summary.partition(" ")[0])
    if verb == "return" and not function.returns_value and function.body:
        return True
    if _BOOLEAN_TYPE.fullmatch(function.result):
        return bool(_CLAIMS_QUANTITY.match(summary))
    return bool(_TEXT_TYPE.fullmatch(function.result) and _CLAIMS_BOOLEAN.match(summary))


def _contradicts_name(summary: str, function: Function) -> bool:
    verb = get_lemma(summary.partition(" ")[0]) or ""
    name_verbs = extract_action_verbs(function.name)[:1]
    return verb != "return" and any(are_distinct_actions(verb, name_verb) for name_verb in name_verbs)


def is_grounded(text: str, function: Function, related_text: str = "") -> bool:
    """Return whether each identifier and number in `text` occurs in `function` or in `related_text`."""
    known_text = f"{_get_grounding_text(function)} {related_text}".lower()
    identifiers_and_numbers = [*CODE_NAME.findall(text), *re.findall(r"\d+", text)]
    return all(name.lower().removesuffix("s") in known_text for name in identifiers_and_numbers)


def is_consistent_with_code(summary: str, function: Function, related_text: str = "") -> bool:
    """Return False if `summary` contradicts the name or types of `function`, or has an unknown name or number."""
    return (
        is_well_formed(summary)
        and is_grounded(summary, function, related_text)
        and not _contradicts_signature(summary, function)
        and not _contradicts_name(summary, function)
    )


def passes_draft_filters(summary: str, function: Function, related_text: str = "") -> bool:
    """Return whether `summary` is consistent with the code, informative, and usable as a doc comment."""
    # Python's linters require the summary on one line.
    if (
        function.traits.has_docstrings
        and len(f'{function.insertion_point.indent}"""{summary}"""') > _MAX_DOCSTRING_LINE_LENGTH
    ):
        return False
    # A summary that does not start with a verb is usually copied from a neighbour, and describes that neighbour.
    return (
        summary.isascii()
        and get_lemma(summary.partition(" ")[0]) is not None
        and says_more_than_name(summary, function)
        and is_consistent_with_code(summary, function, related_text)
    )
