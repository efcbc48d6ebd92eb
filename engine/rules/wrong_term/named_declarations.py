"""What the checks for a comment that names another declaration share."""

import re

from engine.candidates import Candidate, Kind
from engine.comments.replacements import require_agreement
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.wrong_term import NAME
from engine.types.finding import Edit

NAME_MARKUP = r"(?:\{@\w+\s+|<see\s+cref=\"(?:T:)?|<(?:code|c|tt)>|:class:`[~.]*|[@\\](?:c|ref) |\[?`+|\[)?"
QUALIFIED_NAME = r"(?:\w++(?:\.|::)(?=\w))*+(?P<name>[A-Za-z_]\w*+)"


def create_name_kind(name: str, subject: str = "it documents") -> Kind:
    return Kind(NAME, name, f"The comment names {{words}}, but {subject} {{name}}.", confidence.HIGH)


def create_name_candidate(
    context: RuleContext, kind: Kind, match: re.Match[str], own_name: str, *, is_fixable: bool = True
) -> Candidate:
    """Return a candidate on the group `name` of `match`. Only a unique, unqualified name is replaced by `own_name`."""
    start, end = match.span("name")
    is_fixable &= context.text.count(match["name"]) == 1 and not context.text.endswith((".", "::"), 0, start)
    fix = require_agreement(context.text, [Edit(start, end, own_name)]) if is_fixable else []
    return context.create_candidate(kind, (start, end), fix=fix, name=own_name)
