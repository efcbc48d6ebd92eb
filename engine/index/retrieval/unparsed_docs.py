"""Find documentation that the parsers give no symbol: help strings, and the comments in YAML and TOML files."""

from collections.abc import Iterator
from itertools import pairwise

from engine.parsing.markup import parse_ignored_rules
from engine.patterns import compile_lazily
from engine.types.parsed_file import ParsedFile
from engine.types.source import Source
from engine.types.symbol import Doc, InlineComment, Symbol
from engine.types.traits import LanguageTraits

# The language of these symbols. No parser can verify a fix of one.
UNPARSED_LANGUAGE = "text"
_TRAITS = LanguageTraits(doc_tool="markdown")
_COMMENT_BLOCK = compile_lazily(r"(?m)((?:^[ \t]*+#.*+\n?)++)(?:[ \t-]*+([\w.-]++) *+[:=])?")
_STRING = compile_lazily(r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?""")
_MAX_LINE_LENGTH = 1000
_MIN_HELP_WORDS = 4
_HELP_CONTEXT_LENGTH = 160
# The argument, field or call that takes a help string in the common command-line and schema libraries.
_HELP_SYNTAX = compile_lazily(
    r"(?i)\b(?:help(?:_?text)?|usage|description|describe|about|short|long)\s*+[=:(]\s*+\(?\s*+\Z"
    r"|(?:flags?(?:\(\))?\.\w++|\.flag|\.(?:add_?)?option)\([^;{}\n]*+\n?[ \t]*+\Z"
)


def is_configuration_path(path: str) -> bool:
    return path.endswith((".yml", ".yaml", ".toml"))


def _create_symbol(path: str, doc: Doc, name: str, ignored_rules: tuple[str, ...], *, is_test: bool = False) -> Symbol:
    return InlineComment(
        path=path,
        language=UNPARSED_LANGUAGE,
        traits=_TRAITS,
        name=name,
        scope=(),
        line=doc.line,
        start_line=doc.line,
        end_line=doc.line + doc.raw.count("\n"),
        doc=doc,
        test=is_test,
        ignored_rules=ignored_rules,
    )


def parse_configuration(source: Source) -> ParsedFile:
    """Return the whole-line comments of a YAML or TOML file, each named after the key that follows it."""
    text, symbols = "\n".join(source.lines), []
    line, offset = 1, 0
    for block in _COMMENT_BLOCK.finditer(text):
        line, offset = line + text.count("\n", offset, block.start()), block.start()
        doc = Doc(line, block[1].rstrip())
        symbols.append(_create_symbol(source.path, doc, block[2] or "", parse_ignored_rules(doc.raw)))
    return ParsedFile(source, (), symbols)


def _find_help_strings(lines: list[str]) -> Iterator[Doc]:
    for number, (previous_line, line) in enumerate(pairwise(["", *lines]), 1):
        if len(line) > _MAX_LINE_LENGTH or not ('"' in line or "'" in line):
            continue
        for string in _STRING.finditer(line):
            before = f"{previous_line[-_HELP_CONTEXT_LENGTH:]}\n{line[: string.start()]}"[-_HELP_CONTEXT_LENGTH:]
            if string[0].count(" ") + 1 >= _MIN_HELP_WORDS and _HELP_SYNTAX.search(before):
                yield Doc(number, " " * (string.start() + 1) + string[0][1:-1], is_markup=True)
                break


def extract_help_strings(file: ParsedFile) -> list[Symbol]:
    """Return a symbol for each help string in the code of `file`. It inherits its declarations' directives."""
    is_source_code = file.symbols and file.symbols[0].kind != "page" and not is_configuration_path(file.source.path)
    docs = list(_find_help_strings(file.source.lines)) if is_source_code else []
    if not docs:
        return []
    comments = {symbol.doc for symbol in file.symbols if symbol.doc}
    comment_lines = {doc.line + index for doc in comments for index in range(doc.raw.count("\n") + 1)}
    exempt_symbols = [symbol for symbol in file.symbols if symbol.test or symbol.ignored_rules]
    symbols = []
    for doc in (doc for doc in docs if doc.line not in comment_lines):
        owners = [symbol for symbol in exempt_symbols if symbol.start_line <= doc.line <= symbol.end_line]
        ignored_rules = tuple(rule for owner in owners for rule in owner.ignored_rules)
        symbols.append(_create_symbol(file.source.path, doc, "", ignored_rules, is_test=any(o.test for o in owners)))
    return symbols
