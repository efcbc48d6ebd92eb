"""Fix a stale parameter name, unless the result could be false or could lose another owner's text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from engine.comments.extent import ends_sentence, is_followed_by_paragraph
from engine.comments.mentions import find_mentions, get_clause
from engine.comments.removal import delete_tags
from engine.comments.tags import Tag, find_name_end, get_tag_description, parse_fields, parse_tags
from engine.fixes import Edit
from engine.patterns import compile_lazily
from engine.rules.base import RuleContext
from engine.rules.wrong_term.terms import OPPOSITE_TERMS
from engine.text.tokenization import IDENTIFIER, STOP_WORDS, split_words
from engine.text.verb_lexicon import are_opposed

_UNIT_SPELLINGS = (
    "ns nanos nanosecond nanoseconds nsec",
    "micros microsecond microseconds usec",
    "ms millis millisecond milliseconds msec",
    "sec secs second seconds",
    "mins minute minutes",
    "hour hours",
    "day days",
    "bit bits",
    "byte bytes",
    "kb kib kilobytes",
    "mb mib megabytes",
    "gb gib gigabytes",
    "chars characters",
    "deg degrees",
    "rad radians",
    "px pixels",
    "mm millimeters millimetres",
    "cm centimeters centimetres",
    "meters metres",
    "km kilometers kilometres",
    "miles",
    "pct percent percentage",
    "fraction ratio",
    "hz hertz",
    "khz",
    "mhz",
    "celsius",
    "fahrenheit",
    "cents",
    "dollars",
)
_UNITS = {spelling: group for group in _UNIT_SPELLINGS for spelling in group.split()}
# These are units only as the last word of a longer name: `delay_s`.
_UNIT_SUFFIXES = {"s": "seconds", "us": "micros", "min": "minutes", "m": "meters"}
_NEGATIONS = frozenset(["no", "not", "non", "skip", "ignore", "without", "disable", "disabled", "exclude"])
# A description that distinguishes the names of a list is false once one of them is deleted.
_ENUMERATION = compile_lazily(r",|\b(?:and|or|respectively|both|two|three|four)\b")


@dataclass(frozen=True, slots=True)
class DocumentedName:
    """One occurrence of a parameter or property name in the head of a tag."""

    name: str
    start: int
    tag: Tag


def _find_units(text: str) -> set[str]:
    return {_UNITS[word] for word in split_words(text) if word in _UNITS}


def _find_name_units(name: str) -> set[str]:
    name_words = split_words(name)
    return _find_units(f"{name} {_UNIT_SUFFIXES.get(name_words[-1], '') if len(name_words) > 1 else ''}")


def _are_opposites(word: str, other: str) -> bool:
    return are_opposed(word, other) or any(other in opposites for _, opposites in OPPOSITE_TERMS.get(word, ()))


def _changes_meaning(name: str, replacement: str, statement: str) -> bool:
    """Return whether `successor` has another unit than `statement` gives, or the opposite sense of `name`."""
    old_units, new_units = _find_name_units(name), _find_name_units(replacement)
    if new_units and new_units != old_units and _find_units(statement) - new_units:
        return True
    lost_words, gained_words = (
        set(split_words(name)) - set(split_words(replacement)),
        set(split_words(replacement)) - set(split_words(name)),
    )
    is_negated = bool(lost_words & _NEGATIONS) != bool(gained_words & _NEGATIONS)
    return is_negated or any(_are_opposites(old_word, new_word) for old_word in lost_words for new_word in gained_words)


def _states_former_type(context: RuleContext, name: str, replacement: str, statement: str) -> bool:
    old_parameters = context.old.parameters if context.old else ()
    old_type = next((parameter.type for parameter in old_parameters if parameter.name == name), "")
    new_type = next((parameter.type for parameter in context.function.parameters if parameter.name == replacement), "")
    lost_identifiers = set(IDENTIFIER.findall(old_type)) - set(IDENTIFIER.findall(new_type))
    return bool(new_type) and not lost_identifiers.isdisjoint(IDENTIFIER.findall(statement))


def _find_type_fields(context: RuleContext, name: str) -> list[DocumentedName]:
    fields = (field for field in parse_fields(context.doc) if field.kind == "type")
    return [DocumentedName(name, field.names[0][1], field) for field in fields if field.names[0][0] == name]


def _find_references(context: RuleContext, name: str, occurrences: Sequence[DocumentedName]) -> set[int]:
    """Return the offsets, outside the heads of tags, at which the comment certainly refers to parameter `name`."""
    escaped_name = re.escape(name)
    patterns = [rf"\b{re.escape(context.function.name)}\((?:[^()\n]{{0,200}}[ ,])?(?P<name>{escaped_name})=(?!=)"]
    if owner := re.search(r"[\w$]+\.\Z", context.text[max(0, occurrences[0].start - 100) : occurrences[0].start]):
        patterns.append(rf"(?<![\w.]){re.escape(owner[0])}(?P<name>{escaped_name})\b")
    offsets = {match.start("name") for pattern in patterns for match in re.finditer(pattern, context.text)}
    offsets.update(find_mentions(context.doc, name, bare=True))
    return offsets - {start for field in parse_fields(context.doc) for _, start in field.names}


def rename_parameter(context: RuleContext, occurrences: Sequence[DocumentedName], replacement: str) -> list[Edit]:
    """Return the edits that rename a parameter in its tags and references; none if its description becomes false."""
    doc, name = context.doc, occurrences[0].name
    occurrences = [*occurrences, *_find_type_fields(context, name)]
    references = _find_references(context, name, occurrences)
    statement = " ".join(
        [
            *(context.text[occurrence.tag.start : occurrence.tag.end] for occurrence in occurrences),
            *(get_clause(context.text, offset) for offset in references),
        ]
    ).replace(name, " ", 1)
    if _changes_meaning(name, replacement, statement) or _states_former_type(context, name, replacement, statement):
        return []
    edits = []
    for start in references | {occurrence.start for occurrence in occurrences}:
        end = find_name_end(doc, start, name)
        escape = re.search(r"\\+", doc.raw[start:end])
        is_escaped = escape and replacement.endswith("_")
        edits.append(Edit(start, end, f"{replacement[:-1]}{escape[0]}_" if escape and is_escaped else replacement))
    return edits


def find_wrapped_lines(context: RuleContext) -> dict[Tag, Tag]:
    """Map each section entry that may be a wrapped line of the preceding entry to that entry."""
    functions = [function for function in (context.function, context.old) if function]
    declared_names = {parameter.name for function in functions for parameter in function.parameters}
    wrapped_lines = {}
    for previous, tag in pairwise(parse_tags(context.doc)):
        if not tag.heading or tag.section != previous.section or not tag.names or tag.names[0][0] in declared_names:
            continue
        before, after = get_tag_description(context.doc, previous), get_tag_description(context.doc, tag)
        if not before or ends_sentence(before) or tag.names[0][1] != tag.start or "---" in tag.heading:
            continue
        is_unfinished = before.endswith(",") or before.rpartition(" ")[2] in STOP_WORDS
        if is_unfinished or ends_sentence(after) or (before[0].isupper() and after[:1].islower()):
            wrapped_lines[tag] = previous
    return wrapped_lines


def _delete_listed_name(context: RuleContext, occurrence: DocumentedName) -> list[Edit]:
    """Delete one name from a tag that lists several."""
    doc, names = context.doc, occurrence.tag.names
    declared_names = {parameter.name for parameter in context.function.parameters}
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
    references = _find_references(context, name, occurrences)
    if any(not any(tag.start <= offset < tag.end for tag in own_tags) for offset in references):
        return []
    if all(len(tag.names) == 1 for tag in own_tags):
        return delete_certain_tags(context, own_tags)
    return _delete_listed_name(context, occurrences[0]) if len(occurrences) == 1 else []
