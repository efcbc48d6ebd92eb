"""Fix a stale parameter name, unless the result could be false or could lose another owner's text."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import product
from operator import attrgetter

from engine.comments.extent import is_followed_by_paragraph
from engine.comments.parameter_mentions import find_parameter_mentions
from engine.comments.parsed_doc import SELF_QUALIFIERS, DocReference, parse_doc
from engine.comments.removal import delete_tags
from engine.comments.tags import Tag, find_name_end, get_tag_description, parse_fields, parse_tags
from engine.patterns import compile_lazily
from engine.rules.base import RuleContext
from engine.rules.stale_param.documented_names import DocumentedName, find_wrapped_lines, list_parameter_names
from engine.text.antonyms import are_opposite_terms
from engine.text.quantities import UNITS, find_name_unit
from engine.text.tokenization import IDENTIFIER, STOP_WORDS, split_words
from engine.text.verb_lexicon import are_opposed
from engine.types.finding import Edit
from engine.types.symbol import Function

_NEGATIONS = frozenset(["no", "not", "non", "skip", "ignore", "without", "disable", "disabled", "exclude"])
# A description that distinguishes the names of a list is false once one of them is deleted.
_ENUMERATION = compile_lazily(r",|\b(?:and|or|respectively|both|two|three|four)\b")


def _changes_meaning(name: str, replacement: str, statement: str) -> bool:
    """Return whether `replacement` has the opposite sense of `name`, or another unit or qualifier than `statement`."""
    old_words, new_words, stated_words = (set(split_words(text)) for text in (name, replacement, statement))
    removed_words, added_words = old_words - new_words, new_words - old_words
    unit = find_name_unit(replacement) or UNITS.get(replacement.rpartition("_")[2] if "_" in replacement else "")
    if unit and added_words and any(UNITS[word] != unit for word in stated_words & UNITS.keys() if len(word) > 1):
        return True
    # The description still has the old qualifier ("degrees" for `tilt_deg`), or a unit that the new suffix lacks.
    stated_units = set(re.findall(r"\b[Ii]n ([a-z]+s)\b", statement)) - STOP_WORDS
    has_other_unit = any(not word.startswith(tuple(added_words)) and word not in UNITS for word in stated_units)
    has_removed_word = any(word.startswith(tuple(removed_words)) for word in stated_words)
    if old_words & new_words and added_words and (has_removed_word or has_other_unit):
        return True
    is_negated = bool(removed_words & _NEGATIONS) != bool(added_words & _NEGATIONS)
    return is_negated or any(
        are_opposed(*pair) or are_opposite_terms(*pair) for pair in product(removed_words, added_words)
    )


def _states_former_type(context: RuleContext, name: str, replacement: str, statement: str) -> bool:
    old_parameters = context.old.parameters if context.old else ()
    old_type = next((parameter.type for parameter in old_parameters if parameter.name == name), "")
    new_type = next((parameter.type for parameter in context.function.parameters if parameter.name == replacement), "")
    removed_identifiers = set(IDENTIFIER.findall(old_type)) - set(IDENTIFIER.findall(new_type))
    return bool(new_type) and not removed_identifiers.isdisjoint(IDENTIFIER.findall(statement))


def _find_type_fields(context: RuleContext, name: str) -> list[DocumentedName]:
    fields = (field for field in parse_fields(context.doc) if field.kind == "type")
    return [DocumentedName(name, field.names[0][1], field) for field in fields if field.names[0][0] == name]


def _is_own_call(function: Function, call: DocReference) -> bool:
    """Return whether `call` has no qualifier other than the class, the module or a package of `function`."""
    own_qualifiers = {*SELF_QUALIFIERS, *function.scope, *re.split(r"[/.]", function.path)}
    return own_qualifiers.issuperset(qualifier.removesuffix("()") for qualifier in call.qualifiers)


def _find_references(context: RuleContext, occurrences: Sequence[DocumentedName]) -> set[int]:
    """Return the offsets, outside the heads of tags, at which the comment refers to the function's own parameter."""
    parsed_doc, name, start = parse_doc(context.symbol), occurrences[0].name, occurrences[0].start
    mentions = set(find_parameter_mentions(context.symbol, name))
    # The object that has the property `name`, as `options` in `@param options.size`.
    owner = tuple(re.findall(r"([\w$]+)\.\Z", context.text[max(0, start - 100) : start]))
    function, offsets = context.function, set()
    called_name = function.scope[-1] if function.role == "constructor" and function.scope else function.name
    calls = [reference for reference in parsed_doc.find_references(called_name) if reference.is_call]
    for reference in parsed_doc.find_references(name):
        if reference.callee and re.match(r" ?=(?!=)|: ", reference.after):
            index = bisect_left(calls, reference.start, key=attrgetter("start")) - 1
            is_own = reference.callee == called_name and index >= 0 and _is_own_call(function, calls[index])
        else:
            is_own = reference.start in mentions or (bool(owner) and reference.qualifiers == owner)
        if is_own and not parsed_doc.find_sentence(reference.start).is_historical:
            offsets.add(reference.start)
    return offsets - {start for field in parse_fields(context.doc) for _, start in field.names}


def rename_parameter(context: RuleContext, occurrences: Sequence[DocumentedName], replacement: str) -> list[Edit]:
    """Return the edits that rename a parameter in its tags and references; none if the result may be false."""
    doc, name, parsed_doc = context.doc, occurrences[0].name, parse_doc(context.symbol)
    occurrences = [*occurrences, *_find_type_fields(context, name)]
    references = _find_references(context, occurrences)
    tag_texts = [context.text[occurrence.tag.start : occurrence.tag.end] for occurrence in occurrences]
    sentences = {parsed_doc.find_sentence(offset).text for offset in references}
    statement = re.sub(rf"\b{re.escape(name)}\b", " ", " ".join([*tag_texts, *sentences]))
    if _changes_meaning(name, replacement, statement) or _states_former_type(context, name, replacement, statement):
        return []
    # The prose may mean the keyword that the body still passes to another function.
    is_forwarded = re.search(rf"[(,{{]\s*{re.escape(name)} ?[=:](?!=)", context.function.body)
    if is_forwarded and any(parsed_doc.prose.startswith(name, offset) for offset in references):
        return []
    # In `int (size):`, the name and the type are swapped.
    if f"({replacement})" in context.text[occurrences[0].start : occurrences[0].tag.description_start]:
        return []
    edits = []
    for start in references | {occurrence.start for occurrence in occurrences}:
        end = find_name_end(doc, start, name)
        escape = re.search(r"\\+", doc.raw[start:end])
        is_escaped = escape and replacement.endswith("_")
        edits.append(Edit(start, end, f"{replacement[:-1]}{escape[0]}_" if escape and is_escaped else replacement))
    return edits


def _delete_listed_name(context: RuleContext, occurrence: DocumentedName) -> list[Edit]:
    """Delete one name from a tag that lists several."""
    doc, names = context.doc, occurrence.tag.names
    declared_names = set(list_parameter_names(context.function))
    shared_description = get_tag_description(doc, occurrence.tag)
    is_plain_list = re.fullmatch(r"[\w$, ]+", context.text[names[0][1] - 1 : names[-1][1]].lstrip("\n"))
    if not is_plain_list or declared_names.isdisjoint(name for name, _ in names):
        return []
    if _ENUMERATION.search(shared_description) or occurrence.name in IDENTIFIER.findall(shared_description):
        return []
    index = [start for _, start in names].index(occurrence.start)
    if index == 0:
        return [Edit(occurrence.start, names[1][1], "")]
    previous_name, previous_start = names[index - 1]
    end = find_name_end(doc, occurrence.start, names[index][0])
    return [Edit(find_name_end(doc, previous_start, previous_name), end, "")]


def _may_own_next_paragraph(context: RuleContext, tag: Tag) -> bool:
    """Return whether an unindented paragraph after `tag` can be its second paragraph."""
    if tag.heading or context.text[tag.start] == "<" or not is_followed_by_paragraph(context.text, tag.end):
        return False
    # In Javadoc and JSDoc a tag extends to the next tag; elsewhere a blank line ends it.
    is_inside_list = any(other.kind == "param" and other.start > tag.start for other in parse_tags(context.doc))
    return is_inside_list or context.function.traits.doc_tool in ("javadoc", "jsdoc")


def delete_certain_tags(context: RuleContext, deleted_tags: Sequence[Tag]) -> list[Edit]:
    """Return the edits that delete `deleted_tags`; none if a neighbouring line may belong to one of them."""
    continued_tags = set(find_wrapped_lines(context).values())
    if any(tag in continued_tags or _may_own_next_paragraph(context, tag) for tag in deleted_tags):
        return []
    return delete_tags(context.doc, deleted_tags)


def delete_parameter(context: RuleContext, occurrences: Sequence[DocumentedName]) -> list[Edit]:
    """Return the edits that delete a parameter's tags; none if the remaining text would still refer to it."""
    name = occurrences[0].name
    occurrences = [*occurrences, *_find_type_fields(context, name)]
    own_tags = [occurrence.tag for occurrence in occurrences]
    references = _find_references(context, occurrences)
    if any(not any(tag.start <= offset < tag.end for tag in own_tags) for offset in references):
        return []
    if all(len(tag.names) == 1 for tag in own_tags):
        return delete_certain_tags(context, own_tags)
    return _delete_listed_name(context, occurrences[0]) if len(occurrences) == 1 else []
