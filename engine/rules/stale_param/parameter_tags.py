"""Compare the parameter tags of a comment with a function's parameters."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TypedDict

from engine.candidates import Candidate, Kind, Wording
from engine.comments.tags import Tag, get_tag_description, parse_tags
from engine.index.similar_names import compute_similarity
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.stale_param import NAME
from engine.rules.stale_param.destructuring import find_removed_properties
from engine.rules.stale_param.documented_names import (
    DocumentedName,
    find_absent_names,
    group_by_segment,
    list_documented_names,
    list_parameter_names,
    normalize_name,
)
from engine.rules.stale_param.fixes import delete_certain_tags, delete_parameter, rename_parameter
from engine.text.tokenization import IDENTIFIER, extract_content_stems, split_words
from engine.types.symbol import Function

MAX_TAGS = 255
_MAX_FIXES = 32
_MIN_NAME_SIMILARITY = 0.8
# The parameter tags of such a JSDoc comment describe other signatures too.
_OTHER_SIGNATURE = compile_lazily(r"(?<!\S)@(?:overload|callback|typedef|also|signature)\b")

_DOCUMENTS = "The comment documents {name}"
RENAMED = Kind(NAME, "renamed", _DOCUMENTS + ", but this change renames it to {replacement}.", confidence.CERTAIN)
REMOVED = Kind(NAME, "removed", _DOCUMENTS + ", but this change removes that parameter.", confidence.CERTAIN)
REMOVED_PROPERTY = Kind(
    NAME, "removed-property", _DOCUMENTS + ", but this change removes that property.", confidence.HIGH
)
MISNAMED = Kind(NAME, "misnamed", _DOCUMENTS + ", but the parameter is named {replacement}.", confidence.HIGH)
ABSENT = Kind(NAME, "absent", _DOCUMENTS + ", but {function} takes {parameters}.", confidence.HIGH)
DUPLICATE = Kind(NAME, "duplicate", _DOCUMENTS + " twice.", confidence.HIGH)
DUPLICATE_FOR_OTHER = Kind(NAME, "duplicate-for-other", _DOCUMENTS + " twice, and omits {omitted}.", confidence.HIGH)
ADDED = Kind(
    NAME, "added", "This change adds {added}, but the comment documents only the other parameters.", confidence.MEDIUM
)


class SignatureEvidence(TypedDict):
    function: str
    parameters: str


def describe_signature(function: Function) -> SignatureEvidence:
    no_names = Wording("no named parameters" if function.parameters else "no parameters")
    return {
        "function": function.name,
        "parameters": ", ".join(filter(None, list_parameter_names(function))) or no_names,
    }


def _find_renamed_parameter(context: RuleContext, old: Function, name: str, undocumented: Sequence[str]) -> str | None:
    """Return the parameter that the change put at the index of `name`, unless it is an unrelated one."""
    old_names = list_parameter_names(old)
    old_parameter, parameter = (version.parameters[old_names.index(name)] for version in (old, context.function))
    is_new_variadic = parameter.variadic and parameter.name not in ("", *old_names, *group_by_segment(context.doc, 0))
    is_available = is_new_variadic if old_parameter.variadic else parameter.name in undocumented
    # A new name and a new type make another parameter, which the description may not fit.
    is_related = parameter.type == old_parameter.type or set(split_words(name)) & set(split_words(parameter.name))
    return parameter.name if is_available and is_related else None


def _find_intended_parameter(context: RuleContext, documented: DocumentedName, undocumented: list[str]) -> str | None:
    """Return the undocumented parameter that has the index and a word of the tag, or else a similar name."""
    names = [other.name for other in list_documented_names(context.doc) if "." not in other.name]
    parameters = context.function.parameters
    if len(names) == len(parameters) and documented.name in names:
        parameter = parameters[names.index(documented.name)]
        tag_stems = extract_content_stems(f"{documented.name} {get_tag_description(context.doc, documented.tag)}")
        if undocumented == [parameter.name] and tag_stems & extract_content_stems(f"{parameter.name} {parameter.type}"):
            return parameter.name
        # With one tag for each parameter, a similar name at another index belongs to another tag.
        undocumented = [name for name in undocumented if name == parameter.name or len(undocumented) == 1]
    nearest = max(undocumented, key=lambda name: compute_similarity(documented.name, name), default=None)
    return nearest if nearest and compute_similarity(documented.name, nearest) >= _MIN_NAME_SIMILARITY else None


def _check_absent_names(
    context: RuleContext, absent: Mapping[str, Sequence[DocumentedName]], undocumented: list[str]
) -> Iterator[Candidate]:
    """Yield a candidate for each name that has a replacement or a fix, and one for all the others."""
    function, old = context.function, context.old
    unfixed = [occurrences[0] for occurrences in absent.values()]
    for name, occurrences in list(absent.items())[:_MAX_FIXES]:
        was_declared, span = name in list_parameter_names(old), occurrences[0].span
        if old and was_declared and len(old.parameters) == len(function.parameters):
            replacement = _find_renamed_parameter(context, old, name, undocumented)
        else:
            replacement = _find_intended_parameter(context, occurrences[0], undocumented)
        # The tag may have been meant for a parameter without one, or for a returned function's.
        may_have_other_owner = undocumented or (function.returns_value and function.body != function.own_body)
        if replacement:
            undocumented = [other_name for other_name in undocumented if other_name != replacement]
            kind, edits = RENAMED if was_declared else MISNAMED, rename_parameter(context, occurrences, replacement)
            yield context.create_candidate(kind, span, fix=edits, name=name, replacement=replacement)
        elif (was_declared or not may_have_other_owner) and (edits := delete_parameter(context, occurrences)):
            kind = REMOVED if was_declared else ABSENT
            yield context.create_candidate(kind, span, fix=edits, name=name, **describe_signature(function))
        else:
            continue
        unfixed.remove(occurrences[0])
    if unfixed:
        names = tuple(documented.name for documented in unfixed)
        yield context.create_candidate(ABSENT, unfixed[0].span, name=names, **describe_signature(function))


def _check_removed_properties(context: RuleContext, old: Function) -> Iterator[Candidate]:
    """Report the tags of destructured properties that the change renamed or removed."""
    declared = list_parameter_names(context.function)
    groups = group_by_segment(context.doc, 1) or group_by_segment(context.doc, 0)
    for name, replacement in find_removed_properties(old, context.function).items():
        occurrences = [entry for entry in groups.get(name, ()) if normalize_name(entry.tag.names[0][0]) not in declared]
        if occurrences and replacement and replacement not in groups:
            edits = rename_parameter(context, occurrences, replacement)
            yield context.create_candidate(RENAMED, occurrences[0].span, fix=edits, name=name, replacement=replacement)
        elif occurrences:
            edits = delete_parameter(context, occurrences)
            yield context.create_candidate(REMOVED_PROPERTY, occurrences[0].span, fix=edits, name=name)


def _find_duplicate(context: RuleContext, undocumented: Sequence[str]) -> Candidate | None:
    """Return a name that one uninterrupted list documents twice, either verbatim or while another is undocumented."""
    text, tags = context.text, parse_tags(context.doc)
    first_tags: dict[tuple[str, ...], Tag] = {}
    declared = {parameter.name for parameter in context.function.parameters if not parameter.variadic}
    for previous, tag in pairwise([tags[0], *tags]):
        if previous.kind != "param" or text[previous.end : tag.start].strip():
            first_tags = {}
        if tag.kind != "param" or len(tag.names) != 1 or tag.names[0][0] not in declared:
            continue
        name, span = tag.names[0][0], DocumentedName(*tag.names[0], tag).span
        # Tags that differ in type or direction describe alternative uses of one parameter.
        first = first_tags.setdefault(tuple(text[tag.start : tag.description_start].split()), tag)
        if first is not tag and undocumented:
            return context.create_candidate(DUPLICATE_FOR_OTHER, span, name=name, omitted=tuple(undocumented))
        if first is not tag and get_tag_description(context.doc, first) == get_tag_description(context.doc, tag):
            return context.create_candidate(DUPLICATE, span, fix=delete_certain_tags(context, [tag]), name=name)
    return None


def _find_added_parameters(context: RuleContext, undocumented: Sequence[str]) -> Candidate | None:
    """Return the parameters that the change added to a function whose comment documented all the others."""
    old = context.old
    # The same function in another type is a copy, to which the change added nothing.
    if old is None or old.doc is None or old.scope != context.function.scope:
        return None
    old_names = {normalize_name(parameter.name) for parameter in old.parameters if not parameter.variadic}
    if not old_names or not old_names <= {normalize_name(entry.name) for entry in list_documented_names(old.doc)}:
        return None
    # A parameter that the comment mentions anywhere counts as documented.
    known_names = {*old_names, *IDENTIFIER.findall(context.text)}
    added = tuple(
        name for name in undocumented if name[0] != "_" and known_names.isdisjoint([name, normalize_name(name)])
    )
    span = list_documented_names(context.doc)[-1].span
    return context.create_candidate(ADDED, span, fingerprint_key=" ".join(added), added=added) if added else None


def check_parameter_tags(context: RuleContext) -> list[Candidate]:
    function, documented = context.function, list_documented_names(context.doc)
    has_other_signature = function.traits.doc_tool == "jsdoc" and _OTHER_SIGNATURE.search(context.text)
    if not documented or function.role == "property" or has_other_signature:
        return []
    if len(documented) > MAX_TAGS:
        note = f"{NAME} did not check a comment in {function.path} that documents over {MAX_TAGS} parameters."
        context.environment.coverage.record_limit(NAME, note)
        return []
    documented_names = {normalize_name(entry.name) for entry in documented}
    undocumented = [
        parameter.name
        for parameter in function.parameters
        if parameter.name and not parameter.variadic and normalize_name(parameter.name) not in documented_names
    ]
    absent = find_absent_names(context, is_list_complete=not undocumented)
    candidates = list(_check_absent_names(context, absent, undocumented))
    if context.old:
        candidates += _check_removed_properties(context, context.old)
    if candidates:
        return candidates
    candidate = _find_added_parameters(context, undocumented) or _find_duplicate(context, undocumented)
    return [candidate] if candidate else []
