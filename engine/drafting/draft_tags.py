"""Write a large model's parameter, result and error descriptions in the tag syntax of the function's file."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from engine.comments.escaping import apply_markup
from engine.comments.style import Style
from engine.comments.tag_reuse import TagEntry, TagIndex, create_tag_entry
from engine.comments.tags import TagKind, parse_tags
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function, Parameter

_NAME_PLACEHOLDER = "\0"
# The head of a tag that states no type. A type would have to come from the new function's signature.
_UNTYPED_HEAD = re.compile(
    r"""\s*(?:[@\\:<](?:param|returns?|throws?|raises?|exception)(?: name=| cref=)?)?[-*@`": \0>\s]*"""
)


@dataclass(frozen=True, slots=True)
class TagDescriptions:
    # By parameter name.
    parameters: Mapping[str, str]
    result: str
    # By error type.
    errors: Mapping[str, str]


def _find_templates(file: ParsedFile) -> dict[TagKind, TagEntry]:
    """Return the file's first untyped tag of each kind, with `_NAME_PLACEHOLDER` for its name."""
    templates: dict[TagKind, TagEntry] = {}
    for function in file.functions:
        for tag in parse_tags(function.doc) if function.doc else ():
            if tag.kind in templates or len(tag.names) > 1 or not tag.has_certain_extent:
                continue
            entry = create_tag_entry(function, tag)
            head = entry.head
            for name, _ in tag.names:
                before, _, after = head.rpartition(name)
                head = before + _NAME_PLACEHOLDER + after
            if entry.description and _UNTYPED_HEAD.fullmatch(head):
                templates[tag.kind] = replace(entry, head=head)
    return templates


class DescribedTagIndex(TagIndex):
    """Supplies the tags of one function from `descriptions`, and falls back to those reused from its siblings."""

    def __init__(self, file: ParsedFile, reused: TagIndex, descriptions: TagDescriptions, style: Style) -> None:
        super().__init__(())
        self._templates = file.get_view(_find_templates)
        self._reused = reused
        self._descriptions = descriptions
        self._style = style

    def _create_entry(self, function: Function, kind: TagKind, name: str, description: str) -> TagEntry | None:
        template = self._templates.get(kind)
        if not template or not description:
            return None
        first_word = description.partition(" ")[0]
        # An identifier or an acronym keeps its case.
        if first_word.isalpha() and not any(map(str.isupper, first_word[1:])):
            convert_case = str.upper if template.description[0].isupper() else str.lower
            description = convert_case(description[0]) + description[1:]
        description = description.removesuffix(".") + ("." if template.description.endswith(".") else "")
        return replace(
            template,
            head=template.head.replace(_NAME_PLACEHOLDER, name),
            description=apply_markup(description, function.traits.doc_tool, self._style),
        )

    def find_parameter_entry(self, function: Function, parameter: Parameter, summary: str) -> TagEntry | None:
        description = self._descriptions.parameters.get(parameter.name, "")
        entry = self._create_entry(function, "param", parameter.name, description)
        return entry or self._reused.find_parameter_entry(function, parameter, summary)

    def find_entries(self, function: Function, summary: str) -> list[TagEntry]:
        if not self._reused.uses_tags:
            return []
        entries: Sequence[TagEntry | None] = [
            *(self.find_parameter_entry(function, parameter, summary) for parameter in function.parameters),
            self._create_entry(function, "return", "", self._descriptions.result),
            *(self._create_entry(function, "throws", *error) for error in self._descriptions.errors.items()),
        ]
        return [entry for entry in entries if entry]
