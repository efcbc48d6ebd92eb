"""A comment opens with another name than its symbol's, or declares another name in a header or a tag."""

import re
from collections.abc import Iterator

from engine.comments.mentions import mask_non_statements
from engine.patterns import compile_lazily
from engine.rules.base import RuleContext
from engine.rules.wrong_term.name_words import split_name
from engine.rules.wrong_term.named_declarations import (
    NAME_MARKUP,
    QUALIFIED_NAME,
    create_name_finding,
    describe_declaration,
    find_declaration,
)
from engine.text.tokenization import CODE_NAME, IDENTIFIER, split_words
from engine.text.verbs import is_third_person
from engine.types.finding import Finding, quote_code
from engine.types.symbol import Function, Symbol

_OPENING_NAME = compile_lazily(
    rf"\s*+(?:<summary>\s*+|[@\\]brief\s++)?(?:(?:An?|The)\s+)?{NAME_MARKUP}(?P<name>[A-Za-z_]\w*+)"
    r"(?:\"\s*+/>|</\w++>|[}`\]]++)?\s++(?P<verb>[a-z]+)\b"
    r"(?P<object>\s++(?:an?|the|this|whether|true)\b|\s++`)?"
)
_DESCRIBING_VERBS = frozenset(["is", "are", "has", "holds", "represents", "contains", "describes", "means"])
_MUTEX_SUFFIXES = ("Mu", "Mtx", "Mutex", "Lock")
_MODAL_VERBS = frozenset(["will", "can"])
_GENERIC_SUBJECT_LIST = "this it there that which what here function func method helper default caller user each"
_GENERIC_SUBJECTS = frozenset(_GENERIC_SUBJECT_LIST.split())
_KERNEL_DOC_NAME = compile_lazily(r"\s*+(?:(?:struct|union|enum|typedef|define) +)?(?P<name>\w*_\w*+)(?:\(\))? +- ")
_DECLARATION_TAG = compile_lazily(
    rf"(?m)^[ \t]*+[@\\](?:class|struct|union|enum|interface|def)[ \t]++{QUALIFIED_NAME}(?:[ \t]++\S+\.h\w*)*[ \t]*+$"
)
_NAME_HEADER = compile_lazily(
    r"(?m)^[ \t]*+(?:(?:Name|Function)[ \t]*+:|(?P<tag>@(?:name|method)))[ \t]++(?:[\w$]++[.#:~]++)*+"
    r"(?P<name>[\w$]++)(?:\(\))?[ \t]*+$"
)


def _are_similar_names(name: str, other: str) -> bool:
    """Return whether the compound names have the same last word, or differ in only one word."""
    words, other_words = split_words(name), split_words(other)
    if min(len(words), len(other_words)) < 2 or name[0].isupper() != other[0].isupper():
        return False
    is_substitution = len(words) == len(other_words) and sum(map(str.__ne__, words, other_words)) == 1
    return is_substitution or words[-1] == other_words[-1]


def _is_go_subject(context: RuleContext, match: re.Match[str]) -> bool:
    """Return whether the opening word of a Go comment is a name, and not the start of an English sentence."""
    symbol, name, verb = context.symbol, match["name"], match["verb"]
    is_adverb = name.islower() and name.endswith("ly")
    # A mutex carries the comment of the field that it guards.
    if is_adverb or symbol.name.removeprefix(name) in _MUTEX_SUFFIXES:
        return False
    is_verb = verb in _DESCRIBING_VERBS or is_third_person(verb)
    is_bare = not context.text[: match.start("name")].strip()
    is_name = is_bare and name[0].isupper() == symbol.name[0].isupper() and name.lower() not in _GENERIC_SUBJECTS
    has_object = is_verb and is_name and bool(match["object"])
    if symbol.kind == "function":
        # `stale-name` reports the compound name in front of a third-person verb.
        if CODE_NAME.fullmatch(name):
            return (is_verb or verb in _MODAL_VERBS) and not (context.sentence and context.sentence.leading_name)
        return has_object or (is_name and verb in ("returns", "reports"))
    # Above a field, "Timeout settings" may be the title of a group.
    if not (is_verb or (symbol.kind == "type" and verb.endswith("s"))):
        return False
    is_sibling = any(
        (other.kind, other.scope) == (symbol.kind, symbol.scope) for other in context.file.symbols_by_name.get(name, ())
    )
    is_related = bool(CODE_NAME.fullmatch(name) and set(split_name(name)) & set(split_name(symbol.name)))
    return is_sibling or is_related or (has_object and not name.isupper())


def _match_opening_name(context: RuleContext) -> re.Match[str] | None:
    """Match the name that the comment presents as its subject, if that is not the symbol's."""
    symbol, text = context.symbol, context.text
    if symbol.traits.has_header_files and symbol.kind != "function":
        match = _KERNEL_DOC_NAME.match(text)
        if match or (
            _DECLARATION_TAG.search(text) and (match := _DECLARATION_TAG.search(mask_non_statements(context.doc)))
        ):
            name = match["name"]
            is_sibling = any(other.kind == symbol.kind for other in context.file.symbols_by_name.get(name, ()))
            is_related = CODE_NAME.fullmatch(name) and set(split_name(name)) & set(split_name(symbol.name))
            # "TIMER_CTRL - Control register" above `TIMER_CTRL_ENABLE` is the title of a group.
            is_title = symbol.kind == "field" and name in symbol.name
            return match if (is_sibling or is_related) and not is_title else None
    match = _OPENING_NAME.match(text)
    if match is None or match["name"] == symbol.name:
        return None
    if symbol.traits.doc_tool == "godoc":
        return match if _is_go_subject(context, match) else None
    verb = match["verb"]
    # A plural subject, or a more general name, is context for the symbol and not a name for it.
    if verb == "are" or match["name"].lower() in symbol.name.lower():
        return None
    is_verb = verb in _DESCRIBING_VERBS or verb in _MODAL_VERBS or is_third_person(verb)
    is_special = isinstance(symbol, Function) and symbol.role in ("constructor", "special")
    # `rpc_getBlock` is the external name of `get_block`.
    is_prefixed = symbol.kind == "function" and split_words(match["name"])[1:] == split_words(symbol.name)
    return (
        match
        if is_verb and not (is_special or is_prefixed) and _are_similar_names(match["name"], symbol.name)
        else None
    )


def _create_finding(context: RuleContext, match: re.Match[str]) -> Iterator[Finding]:
    symbol, name = context.symbol, match["name"]
    # `stale-name` reports a rename.
    if context.old_symbol and context.old_symbol.name == name:
        return
    declaration = find_declaration(context, name, symbol.kind)
    reason = f"it documents {quote_code(symbol.name)}.{describe_declaration(context, declaration)}"
    # If the description repeats a word that only the other name has, it describes the other symbol too.
    other_words = set(split_words(name)) - set(split_words(symbol.name))
    is_fixable = declaration is None and other_words.isdisjoint(split_words(context.text[match.end("name") :]))
    yield create_name_finding(context, match, symbol.name, reason, is_fixable=is_fixable)


def _is_group_name(name: str, field: Symbol) -> bool:
    """Return whether `name` is the subject of the enum that has `field`, or `field` without its group's prefix."""
    return field.name.endswith(name) or any(owner.startswith(name) for owner in field.scope)


def check_opening_name(context: RuleContext) -> Iterator[Finding]:
    symbol, match = context.symbol, _match_opening_name(context)
    if match is None or symbol.name == "_" or match["name"].lower() == symbol.name.lower():
        return
    # Prose spells `HYPER_LOG_LOG` as "HyperLogLog".
    if symbol.name.isupper() and split_words(match["name"]) == split_words(symbol.name):
        return
    # In "Request returns `*Response`" on `Response`, the symbol's name is that of its result.
    is_result = isinstance(symbol, Function) and symbol.name in IDENTIFIER.findall(symbol.result)
    if symbol.name in IDENTIFIER.findall(context.text) and not is_result:
        return
    if symbol.kind == "field" and _is_group_name(match["name"], symbol):
        return
    if match["name"] not in IDENTIFIER.findall(" ".join([symbol.code, *symbol.scope])):
        yield from _create_finding(context, match)


def check_name_header(context: RuleContext) -> Iterator[Finding]:
    """Report "Name: foo" and JSDoc's `@name foo` or `@method foo` on a function `bar`."""
    symbol, is_jsdoc = context.symbol, context.symbol.traits.doc_tool == "jsdoc"
    if symbol.kind != "function" or not (is_jsdoc or symbol.traits.has_header_files):
        return
    matches = _NAME_HEADER.finditer(context.text)
    match, is_repeated = next(matches, None), any(matches)
    if match is None or is_repeated or bool(match["tag"]) != is_jsdoc:
        return
    name = match["name"]
    if name.strip("_").lower() == symbol.name.strip("_").lower() or name in IDENTIFIER.findall(symbol.signature):
        return
    is_related = not set(split_words(name)).isdisjoint(split_words(symbol.name)) and name not in symbol.name
    if is_related or name in context.file.functions_by_name:
        yield from _create_finding(context, match)
