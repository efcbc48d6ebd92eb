"""Build the request for a whole comment from a large model, and turn its reply into a draft."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from engine.comments.rendering import create_doc_fix
from engine.comments.tag_reuse import build_tag_index
from engine.drafting.comment_draft import CommentDraft
from engine.drafting.context import infer_function_style, load_nearby_functions
from engine.drafting.draft_filters import is_grounded, is_well_formed, passes_draft_filters
from engine.drafting.draft_tags import DescribedTagIndex, TagDescriptions
from engine.text.json_replies import extract_json_object
from engine.text.tokenization import extract_content_stems
from engine.text.verbs import convert_mood
from engine.types.chat import ChatRequest
from engine.types.parsed_file import ParsedFile
from engine.types.repository import Repository
from engine.types.symbol import Function, Symbol

DraftReply = dict[str, Any]

_MAX_CODE_LENGTH = 5000
_CONFIDENCE = 0.85
# Excludes every character that delimits a comment, an escape, a tag, markup, a URL or a tool directive.
_PLAIN_TEXT = re.compile(r"(?!.*\w\.[A-Za-z])(?:\w|[ ,.;()-]|(?<=\w)'(?=\w))*")
_FILLER_STEMS = extract_content_stems("argument parameter value result input given return")
# An opening that repeats the tag, as in "Throws an error if ...".
_REPEATED_TAG = re.compile(r"(?i)\A(?:returns |(?:throws|thrown|raises|raised)\b.*? (?=(?:if|when) ))")


@cache
def _load_prompt() -> str:
    return files("engine.drafting").joinpath("prompts/comment.txt").read_text(encoding="utf-8")


def build_request(function: Function) -> ChatRequest:
    """The code of a long function is truncated."""
    code = function.code[:_MAX_CODE_LENGTH] + " ..." * (len(function.code) > _MAX_CODE_LENGTH)
    return ChatRequest(_load_prompt(), json.dumps({"name": function.qualified_name, "code": code}))


def parse_reply(text: str) -> DraftReply | None:
    reply = extract_json_object(text, "summary")
    return reply if reply and "summary" in reply else None


def _normalize_phrase(value: Any, function: Function) -> str:
    """Return `value` on one line, or "" unless it is plain text that names nothing absent from `function`."""
    phrase = " ".join(value.replace("`", "").split()) if isinstance(value, str) else ""
    return phrase if _PLAIN_TEXT.fullmatch(phrase) and is_well_formed(phrase) and is_grounded(phrase, function) else ""


def _parse_descriptions(reply: DraftReply, function: Function) -> TagDescriptions:
    def parse_description(value: Any, name: str) -> str:
        phrase = _REPEATED_TAG.sub("", _normalize_phrase(value, function))
        return phrase if extract_content_stems(phrase) - extract_content_stems(name) - _FILLER_STEMS else ""

    def parse_section(key: str, names: Sequence[str]) -> dict[str, str]:
        section = reply.get(key)
        descriptions = section if isinstance(section, dict) else {}
        return {name: text for name in names if (text := parse_description(descriptions.get(name), name))}

    parameter_names = [parameter.name for parameter in function.parameters if parameter.name]
    thrown_types = re.findall(r"\b(?:throw(?:\s+new)?|raise)\s+([A-Z][\w.:]*\w)", function.own_body)
    return TagDescriptions(
        parse_section("parameters", parameter_names),
        parse_description(reply.get("result"), "") if function.returns_value else "",
        parse_section("errors", thrown_types),
    )


def _parse_summary(reply: DraftReply, function: Function) -> str:
    """Return "" unless the model is confident, and its summary passes the filters of every draft."""
    phrase = _normalize_phrase(reply["summary"], function) if reply.get("confidence") == "high" else ""
    summary = phrase and convert_mood(phrase[0].upper() + phrase[1:], third=True).rstrip(".") + "."
    return summary if summary and passes_draft_filters(summary, function) else ""


def render_drafts(
    replies: Mapping[Function, DraftReply], files_by_function: Mapping[Function, ParsedFile], repository: Repository
) -> dict[Symbol, CommentDraft]:
    """Return the accepted drafts, each in the style of its file."""
    summaries = {function: summary for function in replies if (summary := _parse_summary(replies[function], function))}
    nearby_functions = load_nearby_functions(list(summaries), repository)
    drafts: dict[Symbol, CommentDraft] = {}
    for function, summary in summaries.items():
        file, descriptions = files_by_function[function], _parse_descriptions(replies[function], function)
        style = infer_function_style(function, file, nearby_functions)
        tag_index = DescribedTagIndex(file, file.get_view(build_tag_index), descriptions, style)
        drafts[function] = CommentDraft(create_doc_fix(file.source, function, summary, tag_index, style), _CONFIDENCE)
    return drafts
