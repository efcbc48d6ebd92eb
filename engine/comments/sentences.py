"""Find a doc comment's first sentence, and the action word in it."""

import re
from dataclasses import dataclass
from functools import lru_cache

from engine.comments.prose import mask_comment_markers, strip_inline_markup
from engine.comments.tags import opens_with_heading
from engine.patterns import compile_lazily
from engine.text.tokenization import CODE_NAME
from engine.text.verbs import convert_mood, get_lemma, is_third_person
from engine.types.symbol import Doc, Function, Symbol

_MAX_LENGTH = 600
_SUMMARY_TAG = compile_lazily(r"<summary>\s*(?:<para>\s*)?|[@\\](?:brief|short|summary|description|desc)\b:?\s*")
# Tags that some projects put ahead of the description.
_PREAMBLE = compile_lazily(
    r"""
    (?:\s*[@\\](?:name|function|func|method|fn|ingroup|memberof|public|private|protected
        | internal|static|api)\b.*)*\s*(?:(?:Name|Function):.*\s*)?
    (?:(?:Description|Summary|Purpose):\s*)?(?:<p>\s*|-\s+|'(?=\w+\(\)'))?
    """,
    re.VERBOSE,
)
_SENTENCE_END = compile_lazily(
    r"""
    (?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\.\.)[.!?](?=\s|$|<)
    | (?=\n[ \t]*\n|</summary>|</?p(?:ara)?>|\s[@\\](?:param|returns?|throws|see|note)\b
        | \n\s*(?:[@\\](?![pac][ ]|ref[ ])\w|:\w+[ :]|[-*][ ]|[A-Z]\w+:\s)|$)
    """,
    re.VERBOSE,
)
_LEADING_NAME = compile_lazily(
    r"""
    (?P<name>[A-Za-z_][\w.:]*(?<![.:]))(?P<call>\([^()\n]*\)'?)?
    (?P<gap>\s*(?:-+|:)\s+|[ \t]*\n\s*|[ \t]+)(?P<next>\w*)
    (?:(?<=ly)\s+(?P<after_adverb>\w+))?
    """,
    re.VERBOSE,
)
_SUBJECT = compile_lazily(
    r"""
    (?i:(?:(?:this|the)\s+(?:\w+\s+)?|(?:an?\s+)?(?:helper|utility|convenience|internal)\s+)?(?:function
        | method|routine|api|helper)\s+(?:will\s+|(?:is\s+)?used\s+to\s+|to\s+|that\s+
        | which\s+)?|(?:this\s+)?will\s+|used\s+to\s+|this\s+(?=\w+s\b))
    """,
    re.VERBOSE,
)
_ADVERB = compile_lazily(r"(?i:(?:[a-z]{3,}ly|also|just|always|only|first)\s+)")
_NEGATION = compile_lazily(r"(?i:(?:(?:does|do|will|must|should)\s+not|doesn't|don't|won't|never|not)\s+)")
_NO_SUMMARY = compile_lazily(r"inherit_?doc|^(todo|fixme|see|deprecated|tbd)\b|auto-?generated", re.IGNORECASE)
# The first word of a label, such as "Return Type:", is no verb.
_WORD = compile_lazily(r"[A-Za-z]+(?![\w'(-]|\.\w| [A-Z][a-z]+:\s)")


@dataclass(frozen=True, slots=True)
class Sentence:
    # Without markup, and without the function's name in front.
    text: str
    # Offsets into the comment.
    start: int
    end: int
    # The function name that starts a Go or kernel-doc comment, and its offset.
    leading_name: str
    leading_name_start: int
    # The action word as written, its offset and its base form; empty where there is none.
    word: str
    word_start: int
    verb: str
    negated: bool
    # The sentence from its action word onward, in the third person, which is the form of drafts.
    summary: str


def parse_first_sentence(symbol: Symbol) -> Sentence | None:
    return _parse_first_sentence(symbol.doc, symbol.name, symbol.traits.doc_tool == "godoc") if symbol.doc else None


def extract_summary(function: Function) -> str:
    """Return the first sentence of `function`'s comment in draft form, or "" if it is not a summary."""
    sentence = parse_first_sentence(function)
    if sentence is None or _NO_SUMMARY.search(sentence.text) or not sentence.text.isascii():
        return ""
    if function.doc and opens_with_heading(mask_comment_markers(function.doc)[sentence.start :]):
        return ""
    if not 2 <= len(sentence.text.split()) <= 50:
        return ""
    return sentence.summary or sentence.text[0].upper() + sentence.text[1:].rstrip(".:,;!? ") + "."


def _is_function_name(opening: re.Match[str], name: str, *, is_godoc: bool) -> bool:
    unqualified_name = re.split(r"[.:]", opening["name"])[-1]
    looks_like_code = bool(opening["call"] or CODE_NAME.fullmatch(unqualified_name))
    if is_third_person(opening["after_adverb"] or "") and get_lemma(opening["next"]) is None:
        return unqualified_name == name or looks_like_code
    if is_third_person(opening["next"]):
        # In Go, "Add adds" names a function, and "Remove updates from" need not.
        return (
            unqualified_name == name
            or looks_like_code
            or (is_godoc and get_lemma(opening["next"]) == unqualified_name.lower())
        )
    if opening["gap"].strip() or "\n" in opening["gap"]:
        return unqualified_name == name or looks_like_code
    return unqualified_name == name and (
        looks_like_code or get_lemma(unqualified_name) is None or opening["next"] in ("is", "will")
    )


def _skip_match(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset


@lru_cache(maxsize=20_000)
def _parse_first_sentence(doc: Doc, name: str, is_godoc: bool) -> Sentence | None:
    text = mask_comment_markers(doc)
    tag = _SUMMARY_TAG.search(text)
    start = name_start = tag.end() if tag else _skip_match(_PREAMBLE, text, 0)
    text = text[: start + _MAX_LENGTH]
    if not text[start:] or (text[start] in "@\\<:" and not text.startswith(("<see", "<c>"), start)):
        return None
    opening = _LEADING_NAME.match(text, start)
    leading_name = ""
    if opening and _is_function_name(opening, name, is_godoc=is_godoc):
        leading_name, start = opening["name"], opening.start("next")
    ending = _SENTENCE_END.search(text, start)
    end = ending.end() if ending else len(text)
    cursor = start
    if not ((word := _WORD.match(text, cursor)) and get_lemma(word[0])):
        cursor = _skip_match(_ADVERB, text, _skip_match(_SUBJECT, text, cursor))
    word_start = _skip_match(_NEGATION, text, cursor)
    word = _WORD.match(text, word_start, end)
    verb = (get_lemma(word[0]) if word else None) or ""
    negated = word_start > cursor
    summary = (
        convert_mood(strip_inline_markup(text[word_start:end]), third=True).rstrip(".:,;!? ")
        if verb and not negated
        else ""
    )
    return Sentence(
        text=strip_inline_markup(text[start:end]),
        start=start,
        end=end,
        leading_name=leading_name,
        leading_name_start=name_start,
        word=word[0] if word and verb else "",
        word_start=word_start,
        verb=verb,
        negated=negated,
        summary=summary and summary[0].upper() + summary[1:] + ".",
    )
