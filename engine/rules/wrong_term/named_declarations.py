"""Look up and report the declaration that a comment names instead of its own symbol."""

import re

from engine.comments.replacements import require_agreement
from engine.fixes import Edit
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.wrong_term import NAME
from engine.types.finding import Finding, quote_code
from engine.types.symbol import Symbol

NAME_MARKUP = r"(?:\{@\w+\s+|<see\s+cref=\"(?:T:)?|<(?:code|c|tt)>|:class:`[~.]*|[@\\](?:c|ref) |\[?`+|\[)?"
QUALIFIED_NAME = r"(?:\w++(?:\.|::)(?=\w))*+(?P<name>[A-Za-z_]\w*+)"


def find_declaration(context: RuleContext, name: str, kind: str) -> Symbol | None:
    """Return a declaration of `kind` named `name`, preferably in the file of `context`."""
    symbols = context.file.symbols_by_name.get(name) or context.environment.index.find_symbols(
        name, context.symbol.path
    )
    return next((symbol for symbol in symbols if symbol.kind == kind), None)


def create_name_finding(
    context: RuleContext, match: re.Match[str], own_name: str, reason: str, *, is_fixable: bool, group: str = "name"
) -> Finding:
    name, start = match[group], match.start(group)
    is_fixable &= context.text.count(name) == 1 and not context.text.endswith((".", "::"), 0, start)
    edits = require_agreement(context.text, [Edit(start, match.end(group), own_name)]) if is_fixable else []
    return context.create_finding(
        NAME, start, name, f"The comment names {quote_code(name)}, but {reason}", confidence.HIGH, edits
    )


def describe_declaration(context: RuleContext, declaration: Symbol | None) -> str:
    if declaration is None:
        return ""
    location = (
        f"on line {declaration.line}"
        if declaration.path == context.symbol.path
        else f"in {quote_code(declaration.path)}"
    )
    return f" {quote_code(declaration.name)} is declared {location}."
