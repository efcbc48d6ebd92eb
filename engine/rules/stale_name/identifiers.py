"""The `stale-name` checks of identifiers that a comment refers to."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from engine.comments.mentions import find_mentions, is_aside, mask_non_statements
from engine.comments.replacements import require_agreement
from engine.comments.sentences import parse_first_sentence
from engine.comments.tags import parse_tags
from engine.fixes import Edit
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.stale_name import NAME
from engine.rules.stale_name.type_relations import is_derived_from
from engine.rules.stale_value.exception_types import list_thrown_types
from engine.text.stubs import is_stub
from engine.text.tokenization import CODE_NAME, IDENTIFIER, extract_content_stems, split_words
from engine.text.type_names import get_type_aliases
from engine.types.finding import Finding, quote_code
from engine.types.symbol import Function

_TOKEN = compile_lazily(r"\w+|\S")
_MAX_COMPARED_TOKENS = 1500
_STRING = compile_lazily(r'"(?:[^"\\\n]|\\.)*"')
_KEYWORD_LIST = (
    "null None nil NULL true false True False this self void return throw throws public private protected static "
    "final abstract default override internal async const new param"
)
_KEYWORDS = frozenset(_KEYWORD_LIST.split())


def _find_replacements(old: Function, new: Function) -> dict[str, str]:
    """Map each identifier of `old` that was consistently replaced to its replacement in `new`."""
    old_tokens, new_tokens = (_TOKEN.findall(function.code)[:_MAX_COMPARED_TOKENS] for function in (old, new))
    replacements: dict[str, set[str]] = {}
    for operation, old_start, old_end, new_start, new_end in SequenceMatcher(
        None, old_tokens, new_tokens, autojunk=False
    ).get_opcodes():
        if operation == "replace" and old_end - old_start == new_end - new_start:
            for old_token, new_token in zip(old_tokens[old_start:old_end], new_tokens[new_start:new_end], strict=True):
                replacements.setdefault(old_token, set()).add(new_token)
    old_token_set = set(old_tokens)
    return {
        old_token: new_token
        for old_token, (new_token, *alternatives) in replacements.items()
        if not alternatives and new_token not in old_token_set and IDENTIFIER.fullmatch(new_token)
        if new_token not in _KEYWORDS
    }


def _find_reference_offsets(context: RuleContext, name: str, *, bare: bool = False) -> list[int]:
    """Return the offsets of references to `name`; none if any is a tag's name or is in an aside."""
    text = mask_non_statements(context.doc)
    # The names in parameter and exception tags have rules of their own.
    tag_name_ends = {start + len(tag_name) for tag in parse_tags(context.doc) for tag_name, start in tag.names}
    offsets = find_mentions(context.doc, name, bare=bare)
    return [] if any(offset + len(name) in tag_name_ends or is_aside(text, offset) for offset in offsets) else offsets


def _create_finding(
    context: RuleContext, name: str, offsets: list[int], replacement: str | None, reason: str
) -> Finding:
    edits = [Edit(offset, offset + len(name), replacement) for offset in offsets] if replacement else []
    fix = require_agreement(context.text, edits)
    message = f"The comment names {quote_code(name)}, but this change {reason}."
    return context.create_finding(
        NAME, offsets[0], name, message, confidence.VERY_HIGH if replacement else confidence.MEDIUM, fix
    )


def _list_described_types(context: RuleContext, old: Function, name: str, offsets: list[int]) -> list[str]:
    """Return the new type of each result or parameter that had the type `name`, and whose tag has one of `offsets`."""
    old_types, new_types = (
        {"": function.result} | {parameter.name: parameter.type for parameter in function.parameters if parameter.name}
        for function in (old, context.function)
    )
    tags = [tag for tag in parse_tags(context.doc) if any(tag.start <= offset < tag.end for offset in offsets)]
    subjects = [tag_name for tag in tags for tag_name, _ in tag.names]
    if any(tag.kind == "return" for tag in tags) or (context.sentence and offsets[0] < context.sentence.end):
        subjects.append("")
    return [
        new_types.get(subject, "") for subject in subjects if name in IDENTIFIER.findall(old_types.get(subject, ""))
    ]


def _is_type_reference_stale(
    context: RuleContext, old: Function, name: str, replacement: str | None, offsets: list[int]
) -> bool:
    """Return whether the signature's loss of a type makes the comment false, and not merely more exact."""
    if not get_type_aliases(name).isdisjoint(IDENTIFIER.findall(context.function.signature.lower())):
        return False
    if name == "Object" or len(replacement or "long") <= 2:
        return False
    is_tagged = any(tag.start <= offset < tag.end for tag in parse_tags(context.doc) for offset in offsets)
    if not is_tagged and name in context.file_identifiers:
        return False
    new_types = [replacement] if replacement else _list_described_types(context, old, name, offsets)
    if not new_types:
        # The function may still use the type through another function.
        return context.environment.is_removed(name)
    return not any(is_derived_from(context, new_type, name) for new_type in new_types)


def _has_become_field(context: RuleContext, name: str) -> bool:
    """Return whether the function's type declares a field `name`, which may replace a parameter."""
    symbols = context.file.symbols_by_name.get(name, ())
    return any(symbol.kind == "field" and symbol.scope == context.function.scope for symbol in symbols)


def check_removed_identifiers(context: RuleContext, old: Function) -> Iterator[Finding]:
    function = context.function
    new_code = f"{function.annotations} {function.code} {' '.join(function.scope)}"
    # A function that has become a stub cannot contradict its comment.
    old_names = set(IDENTIFIER.findall(_STRING.sub("", old.signature if is_stub(function) else old.code)))
    comment_words = IDENTIFIER.findall(context.text)
    removed_names = old_names.intersection(
        [*comment_words, *(word.removesuffix("s") for word in comment_words)]
    ).difference(IDENTIFIER.findall(new_code), _KEYWORDS)
    parameters = {parameter.name for parameter in old.parameters}
    # A comment that names an added identifier was already updated for the change.
    added_names = set(IDENTIFIER.findall(function.code)).difference(IDENTIFIER.findall(old.code), _KEYWORDS)
    is_current = any(CODE_NAME.fullmatch(name) for name in added_names.intersection(comment_words))
    for name in sorted(removed_names & parameters if is_current else removed_names):
        offsets = _find_reference_offsets(context, name, bare=name in parameters)
        if not offsets or not (context.old_comment_contains(name) or context.old_comment_contains(f"{name}s")):
            continue
        if name in list_thrown_types(old):
            continue
        replacement = _find_replacements(old, function).get(name)
        is_marked = bool(re.search(rf"(?:\{{@\w+\s+#?|cref=.|`|>){name}\b", context.text))
        # "The BloomFilter" is still true of a `SimpleBloomFilter`.
        is_substring = name.lower() in new_code.lower() and not (replacement and (is_marked or name[0].islower()))
        if is_substring or (replacement and replacement in IDENTIFIER.findall(context.text)):
            continue
        if name in parameters:
            is_stale = bool(replacement) or not _has_become_field(context, name)
        elif name == old.name:
            is_stale = bool(replacement and not function.override) or context.environment.is_removed(name)
        elif name in IDENTIFIER.findall(old.signature):
            is_stale = _is_type_reference_stale(context, old, name, replacement, offsets)
        else:
            # The body may have moved the identifier to a helper function.
            is_stale = name not in context.file_identifiers and context.environment.is_removed(name)
            # In `total : int`, the name labels the result, whatever the body calls it.
            is_stale = is_stale and not re.search(rf"(?m)^[ \t]*+{name} : ", context.text)
        if is_stale:
            reason = f"replaces it with {quote_code(replacement)}" if replacement else "takes it out of the function"
            yield _create_finding(context, name, offsets, replacement, reason)


def check_leading_name(context: RuleContext) -> Iterator[Finding]:
    function, sentence = context.function, context.sentence
    if sentence is None or not sentence.leading_name or function.role != "function":
        return
    name = re.split(r"[.:]", sentence.leading_name)[-1]
    start = sentence.leading_name_start + len(sentence.leading_name) - len(name)
    # Elsewhere, a name that opens a sentence is as often the name of something that the function uses.
    outer_words = {*split_words(name)[:1], *split_words(name)[-1:]}
    function_words = set(filter(str.isalpha, split_words(function.name)))
    is_related = name in context.file.functions_by_name or outer_words & function_words
    is_delimited = not context.text[start + len(name) : sentence.start].isspace()
    is_conventional = function.traits.doc_tool == "godoc" or (is_delimited and is_related)
    is_used = name in IDENTIFIER.findall(f"{function.code} {' '.join(function.scope)}")
    is_used = is_used or function.name in IDENTIFIER.findall(context.text)
    if (
        not is_conventional
        or is_used
        or split_words(name) == split_words(function.name)
        or not CODE_NAME.fullmatch(name)
    ):
        return
    others = [other for other in context.file.functions_by_name.get(name, ()) if other.doc]
    location = f", which is on line {others[0].line}" if others else ""
    message = f"The comment opens with {quote_code(name)}{location}, but this function is {quote_code(function.name)}."
    # If the description repeats a word that only the other name has, it describes the other function too.
    other_name_stems = extract_content_stems(name) - extract_content_stems(function.code)
    is_fixable = other_name_stems.isdisjoint(extract_content_stems(context.text[start + len(name) :]))
    fix = [Edit(start, start + len(name), function.name)] if is_fixable else []
    yield context.create_finding(NAME, start, name, message, confidence.HIGH, fix)


def check_renamed_leading_name(context: RuleContext, old: Function) -> Iterator[Finding]:
    """Find a comment that opens with the function's former name, where that name is also an English word."""
    function = context.function
    if old.name == function.name or function.role != "function" or CODE_NAME.fullmatch(old.name):
        return
    sentence = parse_first_sentence(replace(function, name=old.name))
    if sentence is None or sentence.leading_name != old.name or function.name in IDENTIFIER.findall(context.text):
        return
    start = sentence.leading_name_start
    is_delimited = bool(context.text[start + len(old.name) : sentence.start].strip())
    # In "Remove updates from the queue", the first word is a verb and the second is its object.
    is_imperative = not is_delimited and re.match(r"\w+ (?:from|to|in|into|of|for|on)\b", sentence.text)
    if (function.traits.doc_tool == "godoc" or is_delimited) and not is_imperative:
        message = (
            f"The comment opens with {quote_code(old.name)}, but this change renames it to {quote_code(function.name)}."
        )
        offsets = sorted({start, *find_mentions(context.doc, old.name)})
        fix = [Edit(start, start + len(old.name), function.name)] if offsets == [start] else []
        yield context.create_finding(NAME, start, old.name, message, confidence.VERY_HIGH, fix)
