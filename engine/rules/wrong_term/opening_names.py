"""A comment opens with another name than its symbol's, or declares another name in a header or a tag."""

import re
from collections.abc import Iterator

from engine.candidates import Candidate, Kind
from engine.comments.parsed_doc import is_compound_identifier, parse_doc
from engine.patterns import compile_lazily
from engine.rules.base import RuleContext
from engine.rules.wrong_term.name_words import split_name
from engine.rules.wrong_term.named_declarations import (
    NAME_MARKUP,
    QUALIFIED_NAME,
    create_name_candidate,
    create_name_kind,
)
from engine.text.tokenization import IDENTIFIER, split_words
from engine.text.verbs import is_third_person
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Function, Symbol, Type

OPENING_NAME = create_name_kind("opening-name")
DECLARED_NAME = create_name_kind("declared-name")

_OPENING_NAME = compile_lazily(
    rf"\s*+(?:<summary>\s*+|[@\\]brief\s++)?(?:(?:An?|The)\s+)?{NAME_MARKUP}(?P<name>[A-Za-z_]\w*+)"
    r"(?:\"\s*+/>|</\w++>|[}`\]]++)?\s++(?P<verb>[a-z]+)\b"
)
_DESCRIBING_VERBS = frozenset(["is", "has", "holds", "contains", "means", "will", "can"])
_KERNEL_DOC_NAME = compile_lazily(r"\A\s*+(?:(?:struct|union|enum|typedef|define) +)?(?P<name>\w*_\w*+)(?:\(\))? +- ")
_DECLARATION_TAG = compile_lazily(
    rf"(?m)^[ \t]*+[@\\](?:class|struct|union|enum|interface|def)[ \t]++{QUALIFIED_NAME}(?:[ \t]++\S+\.h\w*)*[ \t]*+$"
)
_NAME_HEADER = compile_lazily(
    r"(?m)^[ \t]*+(?:Name|Function)[ \t]*+:[ \t]++(?:\w++::)*+(?P<name>\w++)(?:\(\))?[ \t]*+$"
)


def _are_similar_names(name: str, other: str) -> bool:
    """Return whether the compound names have the same last word, or differ in only one word."""
    words, other_words = split_words(name), split_words(other)
    if min(len(words), len(other_words)) < 2 or name[0].isupper() != other[0].isupper():
        return False
    is_substitution = len(words) == len(other_words) and sum(map(str.__ne__, words, other_words)) == 1
    return is_substitution or words[-1] == other_words[-1]


def _is_related_name(context: RuleContext, name: str) -> bool:
    """Return whether `name` is a declaration of the symbol's kind in its file, or shares a word with the symbol."""
    symbol = context.symbol
    if any(other.kind == symbol.kind for other in context.file.symbols_by_name.get(name, ())):
        return True
    return is_compound_identifier(name) and not set(split_name(name)).isdisjoint(split_name(symbol.name))


def _is_go_subject(context: RuleContext, name: str) -> bool:
    """Return whether `name` has the position of the declared name, with which every Go doc comment starts."""
    symbol, sentence = context.symbol, context.sentence
    # `stale-name` reports the compound name in front of a function's verb.
    if symbol.kind == "function" and is_compound_identifier(name) and sentence and sentence.leading_name:
        return False
    is_trailing = context.doc.line >= symbol.line
    return not is_trailing and _is_related_name(context, name)


def _match_opening_name(context: RuleContext) -> re.Match[str] | None:
    """Match the name that the comment presents as its subject, if that is not the symbol's."""
    symbol, match = context.symbol, _OPENING_NAME.match(context.text)
    if not match or match["name"] == symbol.name:
        return None
    name, verb = match["name"], match["verb"]
    if not (verb in _DESCRIBING_VERBS or is_third_person(verb)):
        return None
    if symbol.traits.doc_tool == "godoc":
        return match if _is_go_subject(context, name) else None
    # A more general name is context for the symbol. Elsewhere, a member's comment may start with what it uses.
    is_subject = symbol.kind == "type" and name.lower() not in symbol.name.lower()
    return match if is_subject and _are_similar_names(name, symbol.name) else None


def _match_declared_name(context: RuleContext) -> re.Match[str] | None:
    """Match the name in a C comment's only `Name:` header, kernel-doc title or Doxygen declaration tag."""
    symbol = context.symbol
    # Beside an enum member, "struct reply - since 1.7" says what the member stands for.
    if symbol.kind == "field" and context.doc.line >= symbol.line:
        return None
    for pattern in (_NAME_HEADER,) if symbol.kind == "function" else (_KERNEL_DOC_NAME, _DECLARATION_TAG):
        matches = list(pattern.finditer(parse_doc(symbol).prose)) if pattern.search(context.text) else []
        # "TIMER_CTRL - Control register" above `TIMER_CTRL_ENABLE` is the title of a group.
        if len(matches) == 1 and matches[0]["name"] not in symbol.name:
            return matches[0] if _is_related_name(context, matches[0]["name"]) else None
    return None


def _is_own_name(symbol: Symbol, name: str) -> bool:
    """Return whether `name` spells the symbol's name in another style, or occurs in its code or its scope."""
    if "".join(split_words(name)) == "".join(split_words(symbol.name)):
        return True
    # An enum member's comment may name the enum, or the member without its prefix.
    is_group = symbol.kind == "field" and any(owner.startswith(name) for owner in symbol.scope)
    is_suffix = symbol.kind == "field" and symbol.name.endswith(name)
    return is_group or is_suffix or name in IDENTIFIER.findall(" ".join([symbol.code, *symbol.scope]))


def _index_undocumented_fields(file: ParsedFile) -> dict[int, Symbol]:
    return {symbol.start_line: symbol for symbol in file.symbols if symbol.kind == "field" and not symbol.doc}


def _may_document_group(context: RuleContext, name: str) -> bool:
    """Return whether the comment may cover an undocumented field too: one named `name`, or a similar next one."""
    symbol, words = context.symbol, set(split_name(name))
    if any(other.kind == "field" and not other.doc for other in context.file.symbols_by_name.get(name, ())):
        return True
    next_field = context.file.get_view(_index_undocumented_fields).get(symbol.end_line + 1)
    return next_field is not None and not words.isdisjoint(split_name(next_field.name))


def _is_mistake(context: RuleContext, name: str) -> bool:
    symbol = context.symbol
    # `stale-name` reports a rename.
    if symbol.name == "_" or _is_own_name(symbol, name) or (context.old_symbol and context.old_symbol.name == name):
        return False
    # In "Request returns `*Response`" on `Response`, the symbol's name is that of its result.
    is_result = isinstance(symbol, Function) and symbol.name in IDENTIFIER.findall(symbol.result)
    if symbol.name in IDENTIFIER.findall(context.text) and not is_result:
        return False
    # A typedef may give the symbol that name.
    declarations = context.environment.index.find_symbols(name, symbol.path) if symbol.kind == "type" else ()
    is_alias = any(isinstance(other, Type) and symbol.name in other.bases for other in declarations)
    return not (is_alias or _may_document_group(context, name))


def _create_candidate(context: RuleContext, kind: Kind, match: re.Match[str]) -> Candidate:
    name, own_name = match["name"], context.symbol.name
    # The description is about the other symbol too if that still exists, or if it repeats a word of that name.
    other_words = set(split_words(name)) - set(split_words(own_name))
    is_fixable = other_words.isdisjoint(split_words(context.text[match.end("name") :]))
    return create_name_candidate(
        context, kind, match, own_name, is_fixable=is_fixable and context.environment.is_removed(name)
    )


def check_opening_name(context: RuleContext) -> Iterator[Candidate]:
    declared_name = _match_declared_name(context) if context.symbol.traits.has_header_files else None
    for kind, match in ((DECLARED_NAME, declared_name), (OPENING_NAME, _match_opening_name(context))):
        if match and _is_mistake(context, match["name"]):
            yield _create_candidate(context, kind, match)
            return
