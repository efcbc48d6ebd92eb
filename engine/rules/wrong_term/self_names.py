"""A comment gives another declaration's name where it names its own symbol, type or file."""

from collections.abc import Iterator
from itertools import islice
from posixpath import basename

from engine.comments.mentions import is_aside, mask_non_statements
from engine.diff.impact.code_text import extract_words
from engine.index.proximity import get_file_stem, get_language_family
from engine.index.resolution import Resolver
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
from engine.rules.wrong_term.opening_names import check_name_header, check_opening_name
from engine.text.tokenization import CODE_NAME, IDENTIFIER, split_words
from engine.types.finding import Finding, quote_code
from engine.types.symbol import Function, Type

_MAX_OWNER_MENTIONS = 16
_CONSTRUCTED_TYPE = compile_lazily(
    r"(?i:(?:(?:creat|construct|initiali[sz]|instantiat|build|return|mak)e?s?\s+(?:and\s+\w+\s+)?(?:an?\s+)?(?:new\s+)?(?:(?:empty|singleton)\s+)?"
    r"(?:instance\s+of\s+(?:the\s+|an?\s+)?)?|(?:\w+\s+)?(?:con|de)structor\s+(?:for|of)\s+(?:the\s+|an?\s+)?(?:class\s+)?))"
    rf"{NAME_MARKUP}{QUALIFIED_NAME}(?!'s)"
)
_DESCRIBED_TYPE = compile_lazily(
    rf"(?:The|This)\s+{NAME_MARKUP}{QUALIFIED_NAME}(?:\"\s*/>|</\w+>|[}}`\]]+)?\s+(?:class|struct|interface|enum)\b"
)
_CONSTRUCTOR_TAG = compile_lazily(r"@(?:class|constructor)\b")
# "this Parser", "the current Parser", and the type of a `@returns {Parser} this`.
_OWNER_TYPE = compile_lazily(
    rf"\b(?:[Tt]his|[Tt]he current)\s++{NAME_MARKUP}(?=[A-Z]){QUALIFIED_NAME}(?![.#:]\w)"
    r"|@returns? \{(?:\w++\.)*+(?P<result>[A-Z]\w++)\} `?this\b`?[ \t]*+(?:\n|\Z)"
)
_FILE_TAG = compile_lazily(r"(?m)^[ \t]*+[@\\]file[ \t]++(?:\S*/)?(?P<name>[\w.+-]++)(?<!\.)[ \t]*+$")


def _is_factory(function: Function, type_name: str) -> bool:
    """Return whether `function` is a static member that returns an instance of its type, `type_name`."""
    if function.name == "new":
        return function.result in ("Self", type_name)
    is_instance = function.result.partition("<")[0] == type_name or f"return new {type_name}(" in function.body
    return is_instance and "static " in function.signature


def _get_constructed_type(function: Function) -> str:
    """Return the name of the type that `function` constructs or destroys, or an empty string."""
    if function.scope and (function.role == "constructor" or function.name == f"~{function.scope[-1]}"):
        return function.scope[-1]
    if function.scope and _is_factory(function, function.scope[-1]):
        return function.scope[-1]
    if function.traits.doc_tool == "jsdoc" and function.doc and _CONSTRUCTOR_TAG.search(function.doc.raw):
        return function.name
    if function.name.startswith(("New", "new")) and function.name[3:] in IDENTIFIER.findall(function.result):
        return function.name[3:]
    return ""


def _is_unrelated_class(context: RuleContext, declaration: Type, own_name: str) -> bool:
    """Return whether `declaration` is a class or struct that is certainly no supertype of the type `own_name`."""
    if declaration.construct not in ("class", "struct", "implementation"):
        return False
    hierarchy = context.environment.index.get_view(Resolver).find_hierarchy(own_name, context.file)
    return (
        hierarchy is not None and hierarchy.is_closed and all(each.name != declaration.name for each in hierarchy.types)
    )


def _check_owner_name(context: RuleContext) -> Iterator[Finding]:
    """Report "this Foo" on a member of `Bar`, in a file whose code never uses `Foo`."""
    symbol, raw = context.symbol, context.doc.raw
    if not symbol.scope or not ("his" in raw or "current" in raw):
        return
    own_name = symbol.scope[-1]
    for match in islice(_OWNER_TYPE.finditer(context.text), _MAX_OWNER_MENTIONS):
        name = match["name"] or match["result"]
        is_similar = CODE_NAME.fullmatch(name) and split_words(name)[-1:] == split_words(own_name)[-1:]
        if (
            not (is_similar or match["result"])
            or name.lower().removeprefix("i") in own_name.lower()
            or own_name in context.text
        ):
            continue
        if name in context.file.get_view(extract_words) or is_aside(context.text, match.start()):
            continue
        hierarchy = context.environment.index.get_view(Resolver).find_hierarchy(own_name, context.file)
        if hierarchy and not (hierarchy.is_closed and all(each.name != name for each in hierarchy.types)):
            continue
        declaration = find_declaration(context, name, "type")
        # A subclass's name on an abstract member is true of every instance that exists.
        if isinstance(declaration, Type) and (own_name in declaration.bases or declaration.construct == "interface"):
            continue
        reason = f"it documents a member of {quote_code(own_name)}.{describe_declaration(context, declaration)}"
        yield create_name_finding(
            context, match, own_name, reason, is_fixable=True, group="name" if match["name"] else "result"
        )
        return


def _check_type_name(context: RuleContext) -> Iterator[Finding]:
    """Report "Creates a new Foo" on a constructor of `Bar`, and "The Foo class is" on `Bar`."""
    symbol, summary = context.symbol, context.sentence
    if isinstance(symbol, Function):
        own_name, pattern = _get_constructed_type(symbol), _CONSTRUCTED_TYPE
    else:
        own_name, pattern = symbol.name, _DESCRIBED_TYPE
    if not own_name or summary is None or not (match := pattern.match(context.text, summary.start)):
        return
    name = match["name"]
    is_marked = not context.text[match.start("name") - 1].isspace()
    if (
        name.lower() == own_name.lower()
        or own_name.lower().startswith(name.lower())
        or own_name in IDENTIFIER.findall(summary.text)
        or not (is_marked or CODE_NAME.fullmatch(name))
    ):
        return
    # In "a new Parser builder" and "Parser instances", the name is not that of the new object.
    next_words = split_words(context.text[match.end("name") : summary.end].partition("\n\n")[0].replace("</code>", ""))[
        :1
    ]
    if set(next_words) & {"instances", "objects", "factory", *split_name(own_name)[-1:]}:
        return
    owners = context.file.symbols_by_name.get(own_name, ())
    related_code = " ".join(
        [
            symbol.code,
            *symbol.scope,
            *getattr(symbol, "bases", ()),
            *(owner.signature for owner in owners if owner.kind == "type"),
        ]
    )
    if name in IDENTIFIER.findall(related_code):
        return
    declaration = find_declaration(context, name, "type")
    # A constructor is often described by an interface that its type implements, if only through a supertype.
    if isinstance(symbol, Function) and isinstance(declaration, Type) and declaration.construct == "interface":
        return
    if name.lower() in own_name.lower():
        # "Creates a Reader" is true of a `BufferedReader` that is one.
        is_wrong = isinstance(declaration, Type) and _is_unrelated_class(context, declaration, own_name)
    else:
        is_similar = bool(CODE_NAME.fullmatch(name) and set(split_words(name)) & set(split_words(own_name)))
        # A nested `Builder` is often called by its owner's name and its own.
        is_similar &= not (len(symbol.scope) > 1 and name.endswith(own_name))
        is_wrong = bool(declaration) or (is_similar and not is_marked and context.environment.is_removed(name))
    if is_wrong:
        reason = f"it documents {quote_code(own_name)}.{describe_declaration(context, declaration)}"
        yield create_name_finding(context, match, own_name, reason, is_fixable=True)


def _check_file_name(context: RuleContext) -> Iterator[Finding]:
    match = _FILE_TAG.search(mask_non_statements(context.doc)) if "file" in context.doc.raw else None
    own_name = basename(context.symbol.path)
    # An implementation file may document its header, as `tree-inl.h` and `tree.cpp` do `tree.h`.
    if (
        match
        and get_language_family(match["name"])
        and not own_name.lower().startswith(get_file_stem(match["name"]).lower())
    ):
        yield create_name_finding(
            context, match, own_name, f"the file is named {quote_code(own_name)}.", is_fixable=True
        )


def check_self_name(context: RuleContext) -> Iterator[Finding]:
    kind = context.symbol.kind
    if kind == "module":
        yield from _check_file_name(context)
        return
    findings = [*check_opening_name(context), *check_name_header(context)]
    if not findings and kind != "field":
        findings += _check_type_name(context)
    yield from findings or _check_owner_name(context)
