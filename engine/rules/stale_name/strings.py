"""Decide whether a mention of an option, a key or a path resolves to the one that a change renamed or removed."""

import re
from collections import defaultdict
from functools import lru_cache
from posixpath import basename, dirname, join, normpath

from engine.comments.parsed_doc import is_compound_identifier, parse_doc
from engine.index.resolution import Programs, find_command
from engine.patterns import compile_lazily
from engine.rules.stale_name.ownership import Mention
from engine.rules.stale_name.remaining_names import RemainingNames
from engine.types.parsed_file import ParsedFile

_OPTION_PREFIX = compile_lazily(r"(?<![\w-])--?\Z")
# Precedes the term that a heading, a list item, a table row or a directive defines, and perhaps its short form.
_DEFINITION_PREFIX = compile_lazily(r"(?m)^[ \t]*+(?:[-*+|]|#++|\.\. \w++::) [ `*]*+(?:-\w[`*]*+[,/| ]++[`*]*+)?-*+\Z")
_INLINE_CODE = compile_lazily(r"(`++)([^`]++)\1|<(?:code|tt|c)>([^<]++)<|\{@code ([^}]++)\}")
_LONG_OPTION = compile_lazily(r"(?<![\w-])--(\w[\w-]*+)")
_SUBCOMMAND = compile_lazily(r"[a-z][\w-]*+(?: [a-z]++)++")
_USAGE_LINE = compile_lazily(r"(?i)\busage:\s++(.++)")
_PATH_PREFIX = compile_lazily(r"[\w.:/@~-]*\Z")


@lru_cache(maxsize=8)
def _find_usage_lines(text: str) -> list[re.Match[str]]:
    return list(_USAGE_LINE.finditer(text))


def _get_command(mention: Mention) -> str | None:
    """Return the command line in front of the mention, or None if it is not in an example or in inline code."""
    reference = mention.reference
    offset = reference.start - len(reference.before) + len(reference.before.rstrip("-"))
    if reference.is_in_example:
        return find_command(reference.text, offset)
    sentence = parse_doc(mention.scope.symbol).find_sentence(offset)
    for code in _INLINE_CODE.finditer(reference.text, sentence.start, sentence.end):
        start, end = code.span(code.lastindex or 0)
        if start <= offset < end:
            return find_command(reference.text[start:end].replace("\n", " "), offset - start)
    return None


def _index_commands(file: ParsedFile) -> dict[str, set[str]]:
    """Map each long option in the documentation of `file` to the command lines that have it."""
    commands: dict[str, set[str]] = defaultdict(set)
    for parsed_doc in (parse_doc(symbol) for symbol in file.symbols if symbol.doc and "--" in symbol.doc.raw):
        quoted = [code[code.lastindex or 0] for code in _INLINE_CODE.finditer(parsed_doc.prose)]
        for code in (*quoted, *(parsed_doc.text[start:end] for start, end in parsed_doc.example_spans)):
            for option in _LONG_OPTION.finditer(code):
                # An option on its own belongs to the commands that its paragraph quotes.
                command = find_command(code, option.start())
                commands[option[1]].update([command] if command else filter(_SUBCOMMAND.fullmatch, quoted))
    return commands


def _resolves_to_option(mention: Mention) -> bool:
    reference, path, programs = mention.reference, mention.change.cause.path, mention.index.get_view(Programs)
    command = _get_command(mention)
    if command:
        return programs.is_run_by(path, command)
    is_in_declaring_file = mention.scope.symbol.path == path
    if reference.is_in_example:
        # A help text names its program.
        usages = (usage for usage in _find_usage_lines(reference.text) if usage.start() < reference.start)
        usage_lines = [usage[1][: reference.start - usage.start(1)] for usage in usages]
        return any(programs.is_run_by(path, find_command(line, len(line))) for line in usage_lines[-1:])
    if not mention.is_in_package:
        return False
    is_compound = "-" in reference.name
    if command is None:
        previous_word = "".join(reference.before.rstrip("-").split()[-1:])
        return (is_in_declaring_file and is_compound) or programs.is_run_by(path, previous_word)
    commands = mention.scope.file.get_view(_index_commands).get(reference.name, ())
    runs_program = {programs.is_run_by(path, other) for other in commands}
    if _DEFINITION_PREFIX.search(reference.before):
        return runs_program != {False}
    return all(runs_program) and (is_in_declaring_file or is_compound or bool(runs_program))


def _resolves_to_key(mention: Mention) -> bool:
    reference, name = mention.reference, mention.reference.name
    is_quoted = reference.before[-1:] in ("`", '"', "'") and reference.before[-1:] == reference.after[:1]
    # In plain text, `PyQt5` or `GitHub` is a product, even if a string has the same spelling.
    is_compound = "." in name or "_" in name or (is_compound_identifier(name) and name[0].islower())
    if not is_compound:
        is_code = is_quoted or mention.is_assigned
        is_specific = "-" in name or is_compound_identifier(name) or mention.is_removed_from_file
        callee = mention.call.name if mention.call and mention.is_in_own_call else ""
        is_passed_to_declaring_file = callee in mention.scope.code_file.symbols_by_name
        if not (is_code and (is_specific or is_passed_to_declaring_file)):
            return False
    owner = mention.owner
    if owner.kind == "external" or (owner.kind == "unknown" and "." in name) or not mention.is_in_package:
        return False
    if name.isupper() and (reference.is_in_example or reference.is_marked) and reference.after.startswith("="):
        # An environment variable in front of a command is that program's.
        rest = reference.after.partition("\n")[0].partition("`")[0].partition(" #")[0]
        command = find_command(f"{name}{rest}", len(name + rest))
        return not command or mention.index.get_view(Programs).is_run_by(mention.change.cause.path, command)
    return (name.isupper() and reference.is_in_example and not mention.call) or mention.has_own_context()


def resolves_to_string(mention: Mention) -> bool:
    """Decide for a change of kind `option` or `key`. An option may be declared without its dashes."""
    reference = mention.reference
    if re.search(r"\w-\Z", reference.before) or re.match(r"-\w", reference.after):
        return False
    if _OPTION_PREFIX.search(reference.before):
        is_own = _resolves_to_option(mention)
    else:
        is_own = mention.change.kind == "key" and _resolves_to_key(mention)
    return is_own and mention.index.get_view(RemainingNames).was_only_string(mention.change)


def resolves_to_path(mention: Mention) -> bool:
    """Return whether the whole path or module path around the mention named the moved or deleted file."""
    reference, old_path, doc_path = mention.reference, mention.change.old_path, mention.scope.symbol.path
    packages = mention.resolver.packages
    prefix = _PATH_PREFIX.search(reference.before)
    written = (prefix[0] if prefix else "") + reference.name
    # The label of a link is left to `dead-reference`, with the link.
    if re.match(r"[\w-]|`*\]\(", reference.after):
        return False
    if "/" in written:
        directories = ("", dirname(doc_path), packages.get_package(doc_path))
        paths = {normpath(join(directory, written)) for directory in directories}
        return old_path in paths and not any(map(mention.index.read_text, paths))
    if not packages.is_in_package(doc_path, old_path):
        return False
    if written == basename(old_path):
        return not any(basename(path) == written for path in mention.index.repository.paths)
    root, *segments = re.split(r"\.|::", written.lstrip("~"))
    is_crate = root == "crate" or root in packages.get_named_packages("rust")
    is_rooted = is_crate or f"/{root}/{''.join(segments[:1])}" in f"/{old_path}"
    return is_rooted and not packages.has_module(segments if is_crate else [root, *segments])
