"""Look up symbols, and their mentions in documentation, across a repository. Files are parsed on demand."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from posixpath import commonprefix
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from engine.index.proximity import get_file_stem, get_language_family
from engine.index.word_index import WordIndex
from engine.index.word_scan import scan_words
from engine.parsing.files import extract_symbols
from engine.parsing.pages.formats import detect_page_format
from engine.parsing.pages.history import PageHistory
from engine.parsing.tokens import extract_code_words
from engine.types.finding import SkippedFile
from engine.types.parsed_file import ParsedFile
from engine.types.repository import Repository
from engine.types.source import ContentError, Source, UnreadableError, decode, encode
from engine.types.symbol import Symbol

_MAX_CACHED_FILES = 1000
# A name with more declaring files than this is ambiguous, and resolves to nothing.
MAX_DECLARING_FILES = 40
# The nearest files that are parsed to find a declaration that no keyword introduces.
_MAX_UNDECLARED_CANDIDATES = 12
# A word in more comments than this is taken to be in the code too, without parsing them.
_MAX_VERIFIED_FILES = 100

View = TypeVar("View")


def _join_documentation(file: ParsedFile) -> bytes:
    return encode("\n".join(doc.raw for doc in {symbol.doc for symbol in file.symbols} if doc))


def _has_code_word(file: ParsedFile, word: str) -> bool:
    # If the extracted comments account for every occurrence, the file need not be parsed again.
    needle = encode(word)
    is_only_documented = file.source.data.count(needle) == file.get_view(_join_documentation).count(needle)
    return not is_only_documented and word in file.get_view(extract_code_words)


class RepositoryIndex:
    """Nothing is read until the first query, and a query parses only files that contain its word."""

    def __init__(self, repository: Repository, parsed_files: Iterable[ParsedFile] = ()) -> None:
        self.repository = repository
        self._parsed_files = {file.source.path: file for file in parsed_files}
        self._loaded_files: WeakValueDictionary[str, ParsedFile] = WeakValueDictionary()
        self._load_file = lru_cache(_MAX_CACHED_FILES)(repository.load_file)
        self._occurrences: dict[str, bool] = {}
        self._views: dict[Callable[[RepositoryIndex], Any], Any] = {}

    def get_view(self, build_view: Callable[["RepositoryIndex"], View]) -> View:
        """Return `build_view(self)`, computed once."""
        if build_view not in self._views:
            self._views[build_view] = build_view(self)
        view: View = self._views[build_view]
        return view

    def add_files(self, files: Iterable[ParsedFile]) -> None:
        """Use `files` instead of loading their paths. The oldest added files are dropped to bound memory."""
        self._parsed_files |= {file.source.path: file for file in files}
        for path in list(self._parsed_files)[:-_MAX_CACHED_FILES]:
            del self._parsed_files[path]

    @cached_property
    def _code(self) -> WordIndex:
        return WordIndex({path: words.code for path, words in self.repository.words_by_path.items()})

    @cached_property
    def _documentation(self) -> WordIndex:
        return WordIndex({path: words.documentation for path, words in self.repository.words_by_path.items()})

    @cached_property
    def _declarations(self) -> WordIndex:
        return WordIndex({path: words.declared for path, words in self.repository.words_by_path.items()})

    @cached_property
    def _page_history(self) -> PageHistory:
        return PageHistory(self.repository.paths)

    def get_history_reason(self, path: str) -> str | None:
        """Return why the page at `path` is taken for history; None for a current page and for any other file."""
        return self._page_history.get_skip_reason(path) if detect_page_format(path) else None

    @cached_property
    def unreadable_pages(self) -> list[SkippedFile]:
        """The current pages that no search covers, because of their size or their encoding."""
        pages = []
        for path in filter(detect_page_format, self.repository.paths):
            if path not in self.repository.words_by_path and not self.get_history_reason(path):
                try:
                    scan_words(self.repository.read(path))
                except ContentError as error:
                    pages.append(SkippedFile(path, str(error)))
                except UnreadableError:
                    # The target of a symbolic link is searched under its own path.
                    continue
        return pages

    def select_current_sources(self, sources: Iterable[Source], skipped: list[SkippedFile]) -> Iterator[Source]:
        """Yield `sources` without the pages about past versions, which are appended to `skipped`."""
        for source in sources:
            if reason := self.get_history_reason(source.path):
                skipped.append(SkippedFile(source.path, reason))
            else:
                yield source

    def load_file(self, path: str) -> ParsedFile | None:
        """Return the source file or current page at `path`, even a generated one, or None if it cannot be parsed."""
        if self.get_history_reason(path):
            return None
        if file := self._parsed_files.get(path) or self._load_file(path):
            self._loaded_files[path] = file
        return file

    def extract_symbols(self, source: Source) -> ParsedFile:
        """Return the symbols of `source`, without parsing it again if a query has loaded it."""
        file = self._loaded_files.get(source.path)
        return file if file and file.source == source else extract_symbols(source)

    def find_code_paths(self, phrase: str) -> Iterator[str]:
        """Yield the paths whose code, strings or configuration contain every word of `phrase`."""
        return self._code.find_paths(phrase)

    def find_documentation_paths(self, phrase: str) -> Iterator[str]:
        """Yield the paths whose comments or current page text contain every word of `phrase`."""
        return (path for path in self._documentation.find_paths(phrase) if not self.get_history_reason(path))

    def find_history_paths(self, phrase: str) -> Iterator[str]:
        """Yield the paths of the pages about past versions that contain every word of `phrase`."""
        return filter(self.get_history_reason, self._documentation.find_paths(phrase))

    def find_declaring_paths(self, name: str) -> Iterator[str]:
        """Yield the paths whose code has `name` after a declaration keyword."""
        return self._declarations.find_paths(name)

    def read_text(self, path: str) -> str:
        """Return the text of the file at `path`, or an empty string if it is absent or unreadable."""
        try:
            return decode(self.repository.read(path).normalized_data)
        except UnreadableError:
            return ""

    def occurs_with_declaration(self, word: str, declared_name: str) -> bool:
        """Return whether a file that declares `declared_name` has `word` in its code. This parses nothing."""
        needle, words_by_path = b" %b " % encode(word), self.repository.words_by_path
        return any(needle in words_by_path[path].code for path in self._declarations.find_paths(declared_name))

    def occurs_in_code(self, word: str) -> bool:
        """Return whether any file has `word` outside its documentation."""
        if word not in self._occurrences:
            self._occurrences[word] = any(self.find_code_paths(word)) or self._may_be_misclassified(word)
        return self._occurrences[word]

    def _may_be_misclassified(self, word: str) -> bool:
        """Parse the files in whose comments the lexical scan found `word`, and look for it in their code."""
        source_paths = filter(get_language_family, self.find_documentation_paths(word))
        paths = list(islice(source_paths, _MAX_VERIFIED_FILES + 1))
        if len(paths) > _MAX_VERIFIED_FILES:
            return True
        return any(file is None or _has_code_word(file, word) for file in map(self.load_file, paths))

    def find_symbols(self, name: str, from_path: str) -> list[Symbol]:
        """Return declarations named `name` in the language family of `from_path`, or in any if that is a page.

        Types, and functions that a keyword introduces, are all found unless over MAX_DECLARING_FILES files declare
        the name. Other declarations are found only in the nearest files: look a member up through its type.
        """
        family = get_language_family(from_path)

        def select_paths(paths: Iterable[str]) -> list[str]:
            families = ((path, get_language_family(path)) for path in paths)
            return [path for path, own_family in families if own_family and family in ("", own_family)]

        paths = select_paths(self._declarations.find_paths(name))
        if len(paths) > MAX_DECLARING_FILES:
            return []
        if symbols := self._collect_symbols(name, paths):
            return symbols
        candidates = sorted(
            select_paths(self.find_code_paths(name)),
            key=lambda path: (get_file_stem(path) != name, -len(commonprefix([path, from_path]))),
        )
        return self._collect_symbols(name, candidates[:_MAX_UNDECLARED_CANDIDATES])

    def _collect_symbols(self, name: str, paths: Sequence[str]) -> list[Symbol]:
        files = filter(None, map(self.load_file, paths))
        return [symbol for file in files for symbol in file.symbols_by_name.get(name, ())]
