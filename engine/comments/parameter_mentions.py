"""Find a doc comment's mentions of a parameter, whose name is often an English word too."""

import re

from engine.comments.parsed_doc import is_compound_identifier, parse_doc
from engine.patterns import compile_lazily
from engine.types.symbol import Doc, Symbol

_CONTEXT_LENGTH = 30
_MARKED_BEFORE = compile_lazily(
    r"(?:\{@(?:code|link|linkplain|literal)\s+#?|<(?:code|c|tt|var|i|em)>|(?:name|cref)=\"|[@\\][pac] |[`'*@#\[|])\Z"
)
# Names that are no English words: a letter, a word without vowels, or a conventional abbreviation.
_ABBREVIATION = compile_lazily(
    r"[b-z]\d*|(?!nth)[b-df-hj-np-tv-xz]{3,}|[a-z]+\d+|buf|len|idx|val|arg|args|kwargs|opts|addr|dest|elem|pos|num|fn|cb"
)
_DETERMINER = compile_lazily(r"(?i)\b(?:the|an?|this|that|its|their|each|every|any|no|per)\s+\Z")
_QUANTIFIER = compile_lazily(r"\b(?:at most|at least|up to|(?:more|fewer|less) than|exactly)\s+\Z")
_COUNTED_NOUN = compile_lazily(
    r"\s+(?:bytes|bits|times|items|elements|entries|characters|lines|rows|(?:milli)?seconds)\b"
)
_CONDITION = compile_lazily(r"(?i)\b(?:if|when|unless|whether)\s+\Z")
_VALUE_TEST = compile_lazily(
    r"\s+(?:is (?:not )?(?:nil|null|NULL|None|[Tt]rue|[Ff]alse|zero|negative|-?\d+)\b|[<>=!]=)"
)
_MEMBER_BEFORE = compile_lazily(r"(?:(?<!\.)\.|#|::|->|/|\{@link(?:plain)?\s+|cref=\")\Z")


def _is_marked_as_code(before: str, after: str) -> bool:
    """Return whether markup sets off the word between `before` and `after` as an identifier."""
    # An apostrophe or a closing backtick opens no markup.
    if not _MARKED_BEFORE.search(before) or re.search(r"\w['`]+\Z", before):
        return False
    if before.endswith("@"):
        # `{@code x}`, an e-mail address and a block tag such as `@since` are not kernel-doc references.
        opens_line = not before[:-1].rpartition("\n")[2].strip()
        return after.startswith(":") if opens_line else not re.search(r"[\w{]@\Z", before)
    # The first word of a quoted or emphasized phrase is English.
    return before[-1].isspace() or not re.match(r" \w", after)


def _is_emphasis(doc: Doc, before: str, after: str) -> bool:
    """Return whether the markup only stresses a word. In a docstring, `*name*` conventionally marks a parameter."""
    if before.endswith(("<i>", "<em>")) or after.startswith("**"):
        return True
    return before.endswith("*") and after.startswith("*") and doc.raw.lstrip().startswith("/")


def _is_unmarked_parameter(name: str, before: str, after: str) -> bool:
    """Return whether a word without markup cannot be read as English: "at most limit bytes", but not "in order"."""
    if _ABBREVIATION.fullmatch(name):
        # Excludes "it's", "e.g.", "item(s)", "5 s" and "the x axis".
        is_word = re.search(r"(?:\A|(?<!\d)\s)\Z", before) and not re.match(r"\.\w|['/]", after)
        return bool(is_word) and not _DETERMINER.search(before)
    is_count = _QUANTIFIER.search(before) and _COUNTED_NOUN.match(after)
    return bool(is_count or (_CONDITION.search(before) and _VALUE_TEST.match(after)))


def find_parameter_mentions(symbol: Symbol, name: str) -> list[int]:
    """Return the offsets at which the prose of `symbol` names the parameter `name`, and not a member or a word."""
    parsed_doc, offsets = parse_doc(symbol), []
    for reference in parsed_doc.find_references(name):
        before = parsed_doc.prose[max(0, reference.start - _CONTEXT_LENGTH) : reference.start]
        after = parsed_doc.prose[reference.end : reference.end + _CONTEXT_LENGTH]
        is_hyphenated = before.endswith("-") or re.match(r"-(?!>)", after)
        if reference.is_in_example or is_hyphenated or _MEMBER_BEFORE.search(before) or after.startswith("()"):
            continue
        is_english = _is_emphasis(parsed_doc.doc, before, after) and not _ABBREVIATION.fullmatch(name)
        is_mention = _is_marked_as_code(before, after) or _is_unmarked_parameter(name, before, after)
        if is_compound_identifier(name) or (is_mention and not is_english):
            offsets.append(reference.start)
    return offsets
