"""A comment gives another declaration's name where it names its own type or file."""

from collections.abc import Iterator
from itertools import islice
from posixpath import basename

from engine.candidates import Candidate
from engine.comments.parsed_doc import is_compound_identifier, parse_doc
from engine.index.proximity import get_file_stem, get_language_family
from engine.index.resolution import Resolver
from engine.index.symbol_table import RepositoryIndex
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
from engine.types.symbol import Function

TYPE_NAME = create_name_kind("type-name")
OWNER_NAME = create_name_kind("owner-name", "it documents a member of")
FILE_NAME = create_name_kind("file-name", "the file is named")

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
_OWNER_TYPE = compile_lazily(rf"\b[Tt]his\s++{NAME_MARKUP}(?=[A-Z]){QUALIFIED_NAME}(?![.#:]\w)")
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


def _is_other_type(context: RuleContext, name: str, own_name: str) -> bool:
    """Return whether `name` is a class that is no supertype of `own_name`, or a similar name that no code has."""
    resolver = context.environment.index.get_view(Resolver)
    declarations = resolver.find_types(name, context.file)
    if not declarations:
        is_similar = is_compound_identifier(name) and set(split_words(name)) & set(split_words(own_name))
        # A nested `Builder` is often called by its owner's name and its own.
        is_nested_name = len(context.symbol.scope) > 1 and name.endswith(own_name)
        return bool(is_similar) and not is_nested_name and context.environment.is_removed(name)
    # A type can implement an interface, or be an alias, without naming it. So can a subclass's name describe it.
    if any(other.construct in ("interface", "alias") or own_name in other.bases for other in declarations):
        return False
    hierarchy = resolver.find_hierarchy(own_name, context.file)
    return hierarchy is not None and all(supertype.name != name for supertype in hierarchy.types)


def check_owner_name(context: RuleContext) -> Iterator[Candidate]:
    """Report "this TaskQueue" on a member of `JobQueue`, in a file whose code never uses `TaskQueue`."""
    symbol = context.symbol
    if not symbol.scope or "his" not in context.doc.raw or (own_name := symbol.scope[-1]) in context.text:
        return
    for match in islice(_OWNER_TYPE.finditer(context.text), _MAX_OWNER_MENTIONS):
        name = match["name"]
        is_similar = is_compound_identifier(name) and split_words(name)[-1:] == split_words(own_name)[-1:]
        if not is_similar or name.lower().removeprefix("i") in own_name.lower() or name in context.file_identifiers:
            continue
        is_assertive = not parse_doc(symbol).find_sentence(match.start()).is_non_assertive
        if is_assertive and _is_other_type(context, name, own_name):
            yield create_name_candidate(context, OWNER_NAME, match, own_name)
            return


def _is_used_by_type(context: RuleContext, name: str, own_name: str) -> bool:
    """Return whether `name` occurs in the symbol's code or scope, or in the header of the type `own_name`."""
    symbol, owners = context.symbol, context.file.symbols_by_name.get(own_name, ())
    headers = (owner.signature for owner in owners if owner.kind == "type")
    return name in IDENTIFIER.findall(" ".join([symbol.code, *symbol.scope, *getattr(symbol, "bases", ()), *headers]))


def check_type_name(context: RuleContext) -> Iterator[Candidate]:
    """Report "Creates a new Lexer" on a constructor of `Parser`, and "The Lexer class" on `Parser`."""
    symbol, summary = context.symbol, context.sentence
    if isinstance(symbol, Function):
        own_name, pattern = _get_constructed_type(symbol), _CONSTRUCTED_TYPE
    else:
        own_name, pattern = symbol.name, _DESCRIBED_TYPE
    if not own_name or summary is None or not (match := pattern.match(context.text, summary.start)):
        return
    name = match["name"]
    # "Creates a Reader" describes a `BufferedReader` and a `ReaderImpl`.
    if name.lower() in own_name.lower() or own_name in IDENTIFIER.findall(summary.text):
        return
    is_marked = not context.text[match.start("name") - 1].isspace()
    # In "a new Parser builder" and "Parser instances", the name is not that of the new object.
    next_words = split_words(context.text[match.end("name") : summary.end].replace("</code>", ""))[:1]
    is_modifier = not {"instances", "objects", "factory", *split_name(own_name)[-1:]}.isdisjoint(next_words)
    if is_modifier or not (is_marked or is_compound_identifier(name)) or _is_used_by_type(context, name, own_name):
        return
    # `dead-reference` reports a link to a type that does not exist.
    if _is_other_type(context, name, own_name) and not (is_marked and context.environment.is_removed(name)):
        yield create_name_candidate(context, TYPE_NAME, match, own_name)


def _collect_file_names(index: RepositoryIndex) -> frozenset[str]:
    return frozenset(map(basename, index.repository.paths))


def check_file_name(context: RuleContext) -> Iterator[Candidate]:
    match = _FILE_TAG.search(parse_doc(context.symbol).prose) if "file" in context.doc.raw else None
    if not match or not get_language_family(match["name"]):
        return
    own_name = basename(context.symbol.path)
    # An implementation file may document its header, as `tree-inl.h` and `tree.cpp` do `tree.h`.
    if not own_name.lower().startswith(get_file_stem(match["name"]).lower()):
        # Doxygen attaches the comment to the named file, which is intended if that file exists.
        is_fixable = match["name"] not in context.environment.index.get_view(_collect_file_names)
        yield create_name_candidate(context, FILE_NAME, match, own_name, is_fixable=is_fixable)
