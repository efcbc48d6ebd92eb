"""Fill a draft's parameter and return tags from the comments of its siblings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from engine.comments.prose import mask_comment_markers
from engine.comments.sentences import parse_first_sentence
from engine.comments.tags import Tag, get_tag_description, parse_tags
from engine.patterns import compile_lazily
from engine.text.tokenization import CODE_NAME, extract_content_stems, stem_word
from engine.text.verbs import extract_name_verbs, get_lemma
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Doc, Function, Parameter

_MAX_CANDIDATES = 200
_RESULT_PHRASE = compile_lazily(
    r"""
    (?:(?:Returns|Gets|Computes|Calculates|Creates|Builds|Makes|Finds|Retrieves|Fetches
        | Generates)[ ](?=the[ ]|an?[ ])|Returns[ ]|(?P<test>(?:Checks|Determines|Tests
        | Tells|Reports)[ ](?:whether|if)[ ])|(?P<count>Counts[ ](?:the[ ]number[ ]of[ ]
        | the[ ])(?=\w)))(?P<what>.+)\.
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class TagEntry:
    """One tag, ready to write. `head` is indented from the comment's own text."""

    heading: str
    head: str
    description: str
    tail: str


def _dedent(text: str, columns: int) -> str:
    return re.sub(rf"(?m)^[ \t]{{0,{columns}}}", "", text)


def create_tag_entry(sibling: Function, tag: Tag) -> TagEntry:
    assert sibling.doc
    text = mask_comment_markers(sibling.doc)
    column = sibling.doc.get_position(tag.start)[1]
    margin = len(tag.heading) - len(tag.heading.lstrip()) if tag.heading else column
    head = _dedent(" " * column + text[tag.start : tag.description_start], margin)
    tail = text[tag.description_end : tag.end].strip()
    if tail or not tag.heading:
        head = " ".join(head.split())
        if not tail:
            head += " "
    return TagEntry(_dedent(tag.heading, margin), head, get_tag_description(sibling.doc, tag), tail)


def _is_reusable(doc: Doc, tag: Tag) -> bool:
    """Return whether `tag` is one paragraph of certain extent, about at most one name that has no escapes."""
    text = mask_comment_markers(doc)[tag.description_start : tag.description_end]
    is_paragraph = bool(text) and all(line.strip() for line in text.split("\n"))
    is_plain_name = len(tag.names) <= 1 and all(doc.raw.startswith(name, start) for name, start in tag.names)
    return is_paragraph and is_plain_name and tag.has_certain_extent


def _extract_verbs(function: Function) -> set[str]:
    sentence = parse_first_sentence(function)
    return {*extract_name_verbs(function.name)[:1], sentence.verb if sentence else ""} - {""}


class TagIndex:
    """The tags of a file's comments, by parameter name. Return tags have the empty name."""

    def __init__(self, siblings: Sequence[Function]) -> None:
        self._tags: dict[str, list[tuple[Function, Tag]]] = defaultdict(list)
        taggable_count = tagged_count = 0
        for sibling in siblings:
            tags = [tag for tag in parse_tags(sibling.doc) if tag.kind != "throws"] if sibling.doc else []
            taggable_count += bool(sibling.doc and (sibling.parameters or tags))
            tagged_count += bool(tags)
            for tag in tags:
                if sibling.doc and _is_reusable(sibling.doc, tag):
                    self._tags[tag.names[0][0] if tag.names else ""].append((sibling, tag))
        self.uses_tags = 2 * tagged_count >= taggable_count

    def find_entries(self, function: Function, summary: str) -> list[TagEntry]:
        if not self.uses_tags:
            return []
        entries = [self.find_parameter_entry(function, parameter, summary) for parameter in function.parameters]
        entries.append(self._find_return_entry(function, summary))
        return [entry for entry in entries if entry]

    def find_parameter_entry(self, function: Function, parameter: Parameter, summary: str) -> TagEntry | None:
        if not parameter.name:
            return None
        for sibling, tag in self._iterate_nearest_tags(function, parameter.name):
            if parameter in sibling.parameters and (
                entry := _adapt_entry(create_tag_entry(sibling, tag), sibling, function, summary)
            ):
                return entry
        return None

    def _find_return_entry(self, function: Function, summary: str) -> TagEntry | None:
        if not function.returns_value:
            return None
        result_phrase = _RESULT_PHRASE.match(summary)
        for sibling, tag in self._iterate_nearest_tags(function, ""):
            entry = create_tag_entry(sibling, tag)
            same_type = bool(function.result) and sibling.result == function.result
            # A head that states a type is right only for that type.
            if not same_type and not re.fullmatch(r"\s*(?:[@\\:<]returns?\W*)?", entry.head):
                continue
            if result_phrase and not (
                result_phrase["test"] and "bool" not in function.result.lower() and function.result
            ):
                description = result_phrase["what"]
                if result_phrase["test"]:
                    description = f"whether {description}"
                elif result_phrase["count"]:
                    description = f"the number of {description}"
                description = (
                    description[0].upper() + description[1:] if entry.description[0].isupper() else description
                )
                if entry.description.endswith("."):
                    description += "."
                return replace(entry, description=description)
            # "This builder" holds for every function that returns itself.
            if same_type and all(
                re.search(r"\breturn (?:this|self)\W*$", member.body) for member in (sibling, function)
            ):
                return _adapt_entry(entry, sibling, function, summary)
        return None

    def _iterate_nearest_tags(self, function: Function, name: str) -> Iterator[tuple[Function, Tag]]:
        name_stems = extract_content_stems(function.name)
        candidates = [
            candidate for candidate in self._tags[name][:_MAX_CANDIDATES] if not candidate[0].is_same(function)
        ]
        yield from sorted(
            candidates,
            key=lambda candidate: (
                -len(name_stems & extract_content_stems(candidate[0].name)),
                abs(candidate[0].line - function.line),
            ),
        )


def _adapt_entry(entry: TagEntry, sibling: Function, function: Function, summary: str) -> TagEntry | None:
    """Return `entry` adapted to `function`, or None if its description is specific to `sibling`."""
    verb = get_lemma(summary.partition(" ")[0])
    sibling_verbs = _extract_verbs(sibling) - {verb}
    description = entry.description
    if verb and sibling_verbs:
        description = re.sub(rf"\bto (?:{'|'.join(sorted(sibling_verbs))})(?=\.?$)", f"to {verb}", description)
    own_stems = extract_content_stems(f"{function.qualified_name} {function.code} {summary}")
    sibling_only_stems = ({*map(stem_word, sibling_verbs)} | extract_content_stems(sibling.name)) - own_stems
    sibling_only_names = {parameter.name for parameter in sibling.parameters} - {
        parameter.name for parameter in function.parameters
    }
    if (
        sibling_only_stems & extract_content_stems(description)
        or sibling_only_names & set(re.findall(r"\w+", description))
        or "\\" in description
    ):
        return None
    if any(name in sibling.code and name not in function.code for name in CODE_NAME.findall(description)):
        return None
    return replace(entry, description=description)


def build_tag_index(file: ParsedFile) -> TagIndex:
    """Call it through `file.get_view`."""
    return TagIndex(file.functions)
