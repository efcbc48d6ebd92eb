"""The `stale-name` checks that compare a function's comment with its own signature."""

import re
from collections.abc import Iterable, Iterator

from engine.candidates import Candidate, Kind
from engine.comments.parameter_mentions import find_parameter_mentions
from engine.comments.parsed_doc import parse_doc
from engine.comments.replacements import require_agreement
from engine.comments.tags import parse_tags
from engine.diff.impact.name_changes import NameChange
from engine.diff.substitutions import find_substitutions
from engine.index.resolution import Resolver
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.stale_name import NAME
from engine.text.tokenization import CODE_NAME, IDENTIFIER, extract_content_stems, split_words
from engine.types.finding import Edit
from engine.types.symbol import Function

OWN_PARAMETER = Kind(NAME, "own-parameter", "The comment names {words}, but this change {cause}.", confidence.VERY_HIGH)
SIGNATURE_TYPE = Kind(
    NAME, "signature-type", "The comment names {words}, but this change replaces it with {new_type}.", confidence.HIGH
)
LEADING_NAME = Kind(
    NAME, "leading-name", "The comment opens with {words}, but this function is {function}.", confidence.HIGH
)


def _create_edits(context: RuleContext, offsets: Iterable[int], name: str, replacement: str) -> list[Edit]:
    edits = [Edit(offset, offset + len(name), replacement) for offset in offsets if replacement]
    return require_agreement(context.text, edits)


def check_own_parameters(context: RuleContext, changes: Iterable[NameChange]) -> Iterator[Candidate]:
    """Find the prose mentions of the function's parameters in `changes`. `stale-param` checks those with a tag."""
    function, parsed_doc = context.function, parse_doc(context.symbol)
    current_names = {
        *IDENTIFIER.findall(f"{function.annotations} {function.code}"),
        *(name for tag in parse_tags(context.doc) for name, _ in tag.names),
    }
    for change in changes:
        name, replacement = change.old_name, change.new_name
        offsets = find_parameter_mentions(context.symbol, name) if name not in current_names else []
        if not offsets or any(parsed_doc.find_sentence(offset).is_historical for offset in offsets):
            continue
        is_field = any(other.scope == function.scope for other in context.file.symbols_by_name.get(name, ()))
        if context.old_comment_contains(name) and (replacement or not is_field):
            edits = _create_edits(context, offsets, name, replacement)
            span = offsets[0], offsets[0] + len(name)
            yield context.create_candidate(OWN_PARAMETER, span, fix=edits, cause=change.cause)


def _is_subtype(context: RuleContext, new_type: str, old_type: str) -> bool:
    hierarchy = context.environment.index.get_view(Resolver).find_hierarchy(new_type, context.file)
    declarations = hierarchy.types if hierarchy else ()
    return old_type in new_type or any(old_type in IDENTIFIER.findall(other.signature) for other in declarations)


def check_signature_types(context: RuleContext, old: Function) -> Iterator[Candidate]:
    """Find a link to, or inline code with, a type that another replaces in the result or in a parameter."""
    function, parsed_doc = context.function, parse_doc(context.symbol)
    old_types = {"": old.result} | {parameter.name: parameter.type for parameter in old.parameters}
    new_types = {"": function.result} | {parameter.name: parameter.type for parameter in function.parameters}
    changed_types = [
        (old_types[name], new_types[name])
        for name in old_types
        if old_types[name] != new_types.get(name, old_types[name])
    ]
    for old_type, new_type in dict(pair for types in changed_types for pair in find_substitutions(*types)).items():
        # A single letter is a type parameter.
        if not all(re.fullmatch(r"[A-Z]\w{2,}", name) for name in (old_type, new_type)):
            continue
        references = [reference for reference in parsed_doc.find_references(old_type) if not reference.is_in_example]
        if (
            references
            and all((r.is_link or r.is_quoted_name) and not (r.is_qualifier or r.qualifiers) for r in references)
            and not any(parsed_doc.find_sentence(reference.start).is_non_assertive for reference in references)
            and old_type not in IDENTIFIER.findall(f"{function.qualified_name} {function.code}")
            and context.old_comment_contains(old_type)
            and not parsed_doc.find_references(new_type)
            and not _is_subtype(context, new_type, old_type)
        ):
            edits = _create_edits(context, [reference.start for reference in references], old_type, new_type)
            span = references[0].start, references[0].end
            yield context.create_candidate(SIGNATURE_TYPE, span, fix=edits, new_type=new_type)


def check_leading_name(context: RuleContext) -> Iterator[Candidate]:
    """Find a comment that opens with another function of the file, or with a name that no code has."""
    function, sentence = context.function, context.sentence
    if sentence is None or not sentence.leading_name or function.role != "function":
        return
    name = re.split(r"[.:]", sentence.leading_name)[-1]
    end = sentence.leading_name_start + len(sentence.leading_name)
    start = end - len(name)
    # Elsewhere, a name that opens a sentence is as often the name of something that the function uses.
    is_sibling = name in context.file.functions_by_name
    outer_words = {*split_words(name)[:1], *split_words(name)[-1:]}
    is_related = any(word.isalpha() and word in outer_words for word in split_words(function.name))
    is_delimited = not context.text[end : sentence.start].isspace()
    if (
        (function.traits.doc_tool == "godoc" or (is_delimited and (is_sibling or is_related)))
        and CODE_NAME.fullmatch(name)
        and split_words(name) != split_words(function.name)
        and name not in IDENTIFIER.findall(f"{function.code} {' '.join(function.scope)}")
        and function.name not in IDENTIFIER.findall(context.text)
        and (is_sibling or context.environment.is_removed(name))
    ):
        # If the description repeats a word that only the other name has, it describes the other function too.
        other_name_stems = extract_content_stems(name) - extract_content_stems(function.code)
        is_fixable = other_name_stems.isdisjoint(extract_content_stems(context.text[end:]))
        edits = [Edit(start, end, function.name)] if is_fixable else []
        yield context.create_candidate(LEADING_NAME, (start, end), fix=edits, function=function.name)
