"""A `<paramref>` or `@p` reference names no parameter."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from engine.comments.mentions import is_aside, mask_non_statements
from engine.comments.tags import parse_tags
from engine.fixes import Edit
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.stale_param import NAME
from engine.text.tokenization import IDENTIFIER
from engine.types.finding import Finding, quote_code

_MAX_NAMES = 32
_REFERENCE = compile_lazily(
    r"""(?:(?P<element><paramref\s++name=["'])|(?<!\S)[@\\]p[ ]++(?=[a-z]))(?P<name>\w++)(?![(:<\[]|\.\w|->)"""
)


def check_parameter_references(context: RuleContext) -> Iterator[Finding]:
    function = context.function
    if function.traits.doc_tool not in ("xmldoc", "doxygen") or not _REFERENCE.search(context.doc.raw):
        return
    if function.role == "property" or any(
        parameter.variadic or not parameter.name for parameter in function.parameters
    ):
        return
    declared = [parameter.name for parameter in function.parameters]
    # A stale tag is reported with its references, and `stale-name` reports a name that the change removed.
    known = {
        *declared,
        *IDENTIFIER.findall(function.signature),
        *(name for tag in parse_tags(context.doc) for name, _ in tag.names),
    }
    known.update(parameter.name for parameter in (context.old.parameters if context.old else ()))
    text, references = mask_non_statements(context.doc), dict[str, list[re.Match[str]]]()
    for match in _REFERENCE.finditer(text):
        if match["name"] not in known:
            references.setdefault(match["name"], []).append(match)
    for name, matches in list(references.items())[:_MAX_NAMES]:
        start = matches[0].start("name")
        similar = get_close_matches(name, declared[:_MAX_NAMES], n=2, cutoff=0.75)
        # Doxygen's `@p` also formats fields, constants and the parameters of callbacks.
        if not matches[0]["element"] and (
            not similar or is_aside(text, start) or name in IDENTIFIER.findall(function.body)
        ):
            continue
        is_misspelled = len(similar) == 1 and not re.search(rf"(?:name=.|p ){re.escape(similar[0])}\b(?!.>)", text)
        edits = [Edit(*match.span("name"), similar[0]) for match in matches] if is_misspelled else []
        parameters = quote_code(", ".join(declared)) if declared else "no parameters"
        reason = f"{quote_code(function.name)} takes {parameters}"
        message = f"The comment refers to the parameter {quote_code(name)}, but {reason}."
        yield context.create_finding(NAME, start, name, message, confidence.HIGH, edits)
