"""Read the types that a doc comment states, in Sphinx, Google, NumPy and JSDoc style."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from engine.comments.examples import mask_examples
from engine.comments.prose import mask_comment_markers
from engine.comments.tags import Tag, parse_fields
from engine.patterns import compile_lazily
from engine.types.symbol import Doc

_BRACED_TYPE = r"\{(?!@)(?P<type>[^{}\n]{1,200}+)\}"
_PARAMETER_HEADS = [
    compile_lazily(pattern)
    for pattern in (
        rf"@\w++\s++{_BRACED_TYPE}",
        r":\w++[ \t]++(?P<type>[^:\n]{1,200})[ \t]\w++:",
        r"\w++ ?\((?P<type>[^\n]{1,200}?)\):",
        r"[\w, ]{1,200}+:[ \t]++(?P<type>[^\n]{1,200}+)\n",
    )
]
_NUMPY_RESULT = compile_lazily(r"(?:\w++ ?: )?(?P<type>[^\n]{1,200}+)")
_GOOGLE_RESULT = compile_lazily(r"(?P<type>[^\n]{1,200}): ")
_RESULT_FIELD = compile_lazily(
    r"[:@](?P<field>rtype|ytype|yieldtype):[ \t]*+(?P<type>[^\n]{1,200}+)(?!\n[ \t]*+(?:or\b|\|))"
)
_YIELD_FIELD = compile_lazily(r":yields? (?P<type>[^:\n]{1,200}+):")
_OWN_TYPE = compile_lazily(rf"@type[ \t]++{_BRACED_TYPE}")
_OWN_TYPE_FIELD = compile_lazily(r":type:[ \t]*+(?P<type>[^\n]{1,200}+)")
_ATTRIBUTE_PATTERNS = [
    compile_lazily(rf"@prop(?:erty)?[ \t]++{_BRACED_TYPE}[ \t]++\[?(?P<name>\w++)(?![.\[])"),
    compile_lazily(r":vartype (?P<name>\w++):[ \t]*+(?P<type>[^\n]{1,200}+)"),
    compile_lazily(r":[ic]?var (?P<type>[^:\n]{1,200}) (?P<name>\w++):"),
]
_ATTRIBUTE_HEADING = compile_lazily(r"\bAttributes(?=:?[ \t]*+\n)")

Subject = Literal["parameter", "result", "yield", "attribute", "self"]


class DocumentedType(NamedTuple):
    subject: Subject
    # Of a parameter or an attribute.
    name: str
    text: str
    offset: int


def _read_tag_type(tag: Tag, text: str) -> tuple[str, int] | None:
    if tag.kind == "type":
        return text[tag.description_start : tag.description_end], tag.description_start
    if tag.kind == "param":
        patterns = _PARAMETER_HEADS if "---" in tag.heading else _PARAMETER_HEADS[:-1]
    elif tag.kind == "throws":
        return None
    elif tag.heading:
        # Several entries are the items of a tuple.
        if text[tag.end : tag.section[1]].strip():
            return None
        patterns = [_NUMPY_RESULT if "---" in tag.heading else _GOOGLE_RESULT]
    else:
        patterns = [_PARAMETER_HEADS[0], _YIELD_FIELD]
    matches = (pattern.match(text, tag.start, tag.description_start) for pattern in patterns)
    return next(((match["type"], match.start("type")) for match in matches if match), None)


def read_function_types(doc: Doc) -> Iterator[DocumentedType]:
    """Yield the types of the parameters, of the result and of the yielded items."""
    text = mask_comment_markers(doc)
    for tag in parse_fields(doc):
        if stated := _read_tag_type(tag, text):
            if tag.kind in ("return", "yield"):
                yield DocumentedType("yield" if tag.kind == "yield" else "result", "", *stated)
            else:
                yield from (DocumentedType("parameter", name, *stated) for name, _ in tag.names)
    for match in _RESULT_FIELD.finditer(mask_examples(text)) if "type:" in text else ():
        yield DocumentedType("result" if match["field"] == "rtype" else "yield", "", match["type"], match.start("type"))


def read_own_type(doc: Doc) -> Iterator[DocumentedType]:
    """Yield the type of a field or a property."""
    if "type" in doc.raw:
        text = mask_comment_markers(doc)
        if match := _OWN_TYPE.search(text) or _OWN_TYPE_FIELD.search(text):
            yield DocumentedType("self", "", match["type"], match.start("type"))


def read_attribute_types(doc: Doc) -> Iterator[DocumentedType]:
    """Yield the types that a class's comment states for its attributes."""
    for pattern in _ATTRIBUTE_PATTERNS:
        for match in pattern.finditer(mask_comment_markers(doc)):
            yield DocumentedType("attribute", match["name"], match["type"], match.start("type"))
    if _ATTRIBUTE_HEADING.search(doc.raw):
        # The section has the syntax of "Parameters", which is a word of the same length.
        renamed = Doc(doc.line, _ATTRIBUTE_HEADING.sub("Parameters", doc.raw))
        text = mask_comment_markers(renamed)
        for tag in parse_fields(renamed):
            is_attribute = tag.heading and doc.raw.startswith("Attributes", tag.section[0] + tag.heading.find("P"))
            if is_attribute and (stated := _read_tag_type(tag, text)):
                yield from (DocumentedType("attribute", name, *stated) for name, _ in tag.names)
