"""Find the code that passages describe: the declarations that they name, and those that their own code relies on."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from posixpath import commonprefix

from engine.comments.parsed_doc import parse_doc
from engine.index.proximity import get_file_stem, get_language_family
from engine.index.retrieval.code_lines import CodeLine, get_code_lines, get_signature_lines, list_code_lines
from engine.index.retrieval.passages import Passage
from engine.index.retrieval.visibility import is_visible_path, load_visible_file
from engine.index.symbol_table import RepositoryIndex
from engine.patterns import compile_lazily
from engine.text.tokenization import CODE_NAME, IDENTIFIER
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Field, Function, Symbol, Type

_MAX_FUNCTION_LINES = 60
_MAX_OUTLINE_SYMBOLS = 30
_MAX_DECLARATIONS_PER_NAME = 2
# A name in the code of more files than this is too common to look up by its uses.
_MAX_USING_FILES = 60
_MAX_PARSED_FILES = 6
_MAX_USES_PER_NAME = 3
_USE_CONTEXT_LINES = 6
_MIN_NAME_LENGTH = 3
# A command-line option or a configuration key.
_OPTION = compile_lazily(r"(?:(?<![\w-])--|`)([a-z]++(?:-[a-z\d]++)++)")
_CALLED_OR_CONSTANT = compile_lazily(r"\b[^\W\d]\w*+(?=\()|\b[A-Z]++_[A-Z\d_]+\b")

Excerpt = list[CodeLine]

# A name's priority, by where it occurs.
_IMPLEMENTED_WEIGHT = 3.0
_NAMED_WEIGHT = 2.0
_CALLED_WEIGHT = 1.0
_REPETITION_WEIGHT = 0.02


def _index_members(file: ParsedFile) -> dict[tuple[str, ...], list[Symbol]]:
    members_by_scope: dict[tuple[str, ...], list[Symbol]] = {}
    for symbol in file.symbols:
        members_by_scope.setdefault(symbol.scope, []).append(symbol)
    return members_by_scope


def extract_outline(symbols: Iterable[Symbol], file: ParsedFile) -> list[CodeLine]:
    """Return the signatures of the first fields and public declarations among `symbols`."""
    shown = (s for s in symbols if s.kind == "field" or (s.kind in ("function", "type") and s.public and not s.test))
    return [line for symbol in islice(shown, _MAX_OUTLINE_SYMBOLS) for line in get_signature_lines(symbol, file)]


def extract_definition(symbol: Symbol, file: ParsedFile) -> list[CodeLine]:
    """Return the code of `symbol`, truncated. A long type is reduced to its members' signatures."""
    lines = get_code_lines(file, symbol.start_line, symbol.end_line)
    if not isinstance(symbol, Type) or len(lines) <= _MAX_FUNCTION_LINES:
        return lines[:_MAX_FUNCTION_LINES]
    members = file.get_view(_index_members).get((*symbol.scope, symbol.name), ())
    return get_signature_lines(symbol, file) + extract_outline(members, file)


def _extract_names(passage: Passage) -> list[str]:
    """Return the words of `passage` and of its heading that are written as code, with their qualifiers."""
    references = parse_doc(passage.symbol).references
    start, end = (
        bisect_left(references, x, key=lambda reference: reference.start) for x in (passage.start, passage.end)
    )
    names = [name for reference in references[start:end] for name in (reference.name, *reference.qualifiers[-1:])]
    return [
        *filter(str.isidentifier, names),
        *_OPTION.findall(passage.text),
        *CODE_NAME.findall(" ".join(passage.headings[-1:])),
    ]


def _is_declaration_only(symbol: Symbol) -> bool:
    return isinstance(symbol, Field) or (isinstance(symbol, Function) and not symbol.body)


def _weigh_names(passages: Sequence[Passage]) -> dict[str, tuple[float, Passage]]:
    """Return each name's priority, and the first passage that needs it."""
    weights: dict[str, float] = defaultdict(float)
    first_passages: dict[str, Passage] = {}
    for passage in passages:
        symbol = passage.symbol
        parameters = {parameter.name for parameter in symbol.parameters} if isinstance(symbol, Function) else set()
        own_weights = dict.fromkeys(_extract_names(passage), _NAMED_WEIGHT)
        if isinstance(symbol, Function):
            own_weights = dict.fromkeys(_CALLED_OR_CONSTANT.findall(symbol.body), _CALLED_WEIGHT) | own_weights
        if _is_declaration_only(symbol):
            own_weights[symbol.name] = _IMPLEMENTED_WEIGHT if isinstance(symbol, Function) else _NAMED_WEIGHT
        for name, weight in own_weights.items():
            if len(name) >= _MIN_NAME_LENGTH and name not in parameters:
                weights[name] = max(weights[name], weight) + _REPETITION_WEIGHT
                first_passages.setdefault(name, passage)
    return {name: (weights[name], passage) for name, passage in first_passages.items()}


def _find_using_lines(name: str, file: ParsedFile) -> Iterator[CodeLine]:
    """Yield the lines that contain `name`, other than its declarations, imports and tests."""
    pattern = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    declared_lines = {symbol.line for symbol in file.symbols_by_name.get(name, ())}
    for line in file.get_view(list_code_lines):
        if name in line.text and pattern.search(line.text) and line.number not in declared_lines and not line.is_import:
            if not any(symbol.test and symbol.start_line <= line.number <= symbol.end_line for symbol in file.symbols):
                yield line


class DefinitionSearch:
    def __init__(self, index: RepositoryIndex) -> None:
        self._index = index

    def _load_using_files(self, phrase: str, passage: Passage) -> list[ParsedFile]:
        """Return the nearest files whose code has every word of `phrase`. There are none if that is common."""
        family = get_language_family(passage.path)
        paths = [
            path
            for path in islice(self._index.find_code_paths(phrase), 10 * _MAX_USING_FILES)
            if get_language_family(path) and family in ("", get_language_family(path))
            if is_visible_path(path, self._index)
        ]
        if len(paths) > _MAX_USING_FILES:
            return []
        paths.sort(key=lambda path: (-len(commonprefix([path, passage.path])), path))
        return list(filter(None, (load_visible_file(path, self._index) for path in paths[:_MAX_PARSED_FILES])))

    def _find_declarations(self, name: str, passage: Passage) -> list[tuple[Symbol, ParsedFile]]:
        """Return the declarations that `name` most likely means in `passage`."""
        files = [passage.file]
        own_symbols = passage.file.symbols_by_name.get(name, [])
        if all(isinstance(symbol, Function) and not symbol.body for symbol in own_symbols):
            paths = dict.fromkeys(symbol.path for symbol in self._index.find_symbols(name, passage.path))
            files += filter(None, (load_visible_file(path, self._index) for path in paths))
            files += self._load_using_files(name, passage) if own_symbols else []
        words = set(IDENTIFIER.findall(" ".join([passage.text, *passage.headings, passage.symbol.code])))
        words.update(passage.symbol.scope)

        def get_rank(pair: tuple[Symbol, ParsedFile]) -> tuple[bool, bool, int, str, int]:
            symbol = pair[0]
            is_owner_named = not words.isdisjoint(symbol.scope[-1:] or [get_file_stem(symbol.path)])
            distance = -len(commonprefix([symbol.path, passage.path]))
            is_prototype = isinstance(symbol, Function) and not symbol.body
            return is_prototype, not is_owner_named, distance, symbol.path, symbol.line

        pairs = {s: file for file in files for s in file.symbols_by_name.get(name, ()) if s.kind != "module"}
        ranked = sorted(((symbol, file) for symbol, file in pairs.items() if not symbol.test), key=get_rank)
        return ranked[:_MAX_DECLARATIONS_PER_NAME]

    def _find_uses(self, name: str, owner: str, passage: Passage) -> Iterator[Excerpt]:
        """A name that is an English word is that of the member of `owner` only in a file that names `owner` too."""
        for file in self._load_using_files(name if CODE_NAME.fullmatch(name) else f"{name} {owner}", passage):
            lines, last_index = file.get_view(list_code_lines), -1
            margin = _MAX_FUNCTION_LINES if len(lines) <= _MAX_FUNCTION_LINES else _USE_CONTEXT_LINES
            for line in _find_using_lines(name, file):
                if line.index > last_index:
                    last_index = line.index + margin
                    yield [x for x in lines[max(line.index - margin, 0) : last_index + 1] if not x.is_import]

    def find_excerpts(self, passages: Sequence[Passage], max_name_count: int) -> tuple[list[Excerpt], list[Excerpt]]:
        """Return the signatures that `passages` name, and the definitions and uses that they need, best first."""
        names = sorted(_weigh_names(passages).items(), key=lambda item: -item[1][0])[:max_name_count]
        signatures: list[Excerpt] = []
        details: list[tuple[float, Excerpt]] = []
        for name, (weight, passage) in names:
            declarations = [] if "-" in name else self._find_declarations(name, passage)
            details += ((weight, extract_definition(symbol, file)) for symbol, file in declarations)
            is_named = weight >= _NAMED_WEIGHT
            signatures += (get_signature_lines(s, file) for s, file in declarations if is_named or s.kind == "field")
            # Only its uses tell what a field, an option or an unimplemented method does.
            is_specific = declarations or "-" in name or CODE_NAME.fullmatch(name)
            if is_named and is_specific and all(_is_declaration_only(symbol) for symbol, _ in declarations):
                owner = "".join(declarations[0][0].scope[-1:]) if declarations else ""
                uses = islice(self._find_uses(name, owner, passage), _MAX_USES_PER_NAME)
                details += ((weight / (1 + rank), use) for rank, use in enumerate(uses))
        # Of two equally needed excerpts, the shorter one leaves room for more.
        details.sort(key=lambda detail: -detail[0] / (_MAX_FUNCTION_LINES + len(detail[1])))
        return signatures, [excerpt for _, excerpt in details]
