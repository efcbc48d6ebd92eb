"""A return tag describes the result of a function that returns nothing."""

import re
from collections.abc import Iterator

from engine.candidates import Candidate, Kind
from engine.comments.extent import is_followed_by_paragraph
from engine.comments.parsed_doc import parse_doc
from engine.comments.removal import delete_tags
from engine.comments.tags import Tag, get_tag_description, parse_tags
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.stale_value import NAME
from engine.text.stubs import is_stub
from engine.types.finding import Edit

_TEMPLATE = "The comment says it returns {description}, but %s."
REMOVED_RESULT = Kind(NAME, "removed-result", _TEMPLATE % "this change makes it return nothing", confidence.HIGH)
VOID_RESULT = Kind(NAME, "void-result", _TEMPLATE % "the function returns `void`", confidence.HIGH)

_EMPTY_RESULT = compile_lazily(r"(?i)\b(?:none|void|nothing|n/?a|no|not|never|undefined|promise|resolves?)\b")
# A function that fills in its arguments is often said to return them.
_OUTPUT_PARAMETER = compile_lazily(r"[*&\[]|\b(?:out|ref)\b")


def delete_tag(context: RuleContext, tag: Tag) -> list[Edit]:
    """Return no edits if `tag` has a second sentence, or if the paragraph after it may be part of it."""
    if parse_doc(context.symbol).find_sentence(tag.description_start).end < tag.description_end:
        return []
    if not tag.heading and context.text[tag.start] != "<" and is_followed_by_paragraph(context.text, tag.end):
        return []
    return delete_tags(context.doc, [tag])


def check_void_result(context: RuleContext) -> Iterator[Candidate]:
    function, old = context.function, context.old
    if function.role != "function" or function.returns_value or function.result in ("NoReturn", "never"):
        return
    if old and old.returns_value and (function.result or not is_stub(function)):
        kind = REMOVED_RESULT
    elif (
        function.traits.has_void_type and function.result == "void" and not _OUTPUT_PARAMETER.search(function.signature)
    ):
        kind = VOID_RESULT
    else:
        return
    for tag in parse_tags(context.doc):
        description = get_tag_description(context.doc, tag) if tag.kind == "return" else ""
        if description.strip(".") and not _EMPTY_RESULT.search(description):
            span = tag.start, tag.start + len(re.split(r"\s", context.text[tag.start : tag.end])[0])
            is_editable = kind is REMOVED_RESULT and ":rtype" not in context.text
            fix = delete_tag(context, tag) if is_editable and not _OUTPUT_PARAMETER.search(function.signature) else []
            yield context.create_candidate(kind, span, fix=fix, description=description)
