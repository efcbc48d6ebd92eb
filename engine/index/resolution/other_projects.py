"""Detect that the text around an unqualified name is about another project, so that the name may be that project's."""

from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from posixpath import basename
from typing import Any

from engine.comments.parsed_doc import DocSentence, parse_doc
from engine.index.resolution.commands import Programs, find_command, parse_manifest
from engine.index.resolution.resolver import Resolver
from engine.index.resolution.scope import Scope
from engine.index.symbol_table import RepositoryIndex
from engine.patterns import compile_lazily
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import PageBlock, Symbol

_DEPENDENCY_KEY = compile_lazily(r"(?i)dependenc|requires")
_OTHER_DEPENDENCY_FILE = compile_lazily(r"requirements.*\.(?:txt|in)|CMakeLists\.txt")
# In go.mod, pom.xml, a Gradle script, a C# project, CMakeLists.txt, and a list of Python requirements.
_DEPENDENCY = compile_lazily(
    r"(?m)(?<!\S)(\S+?)(?:/v\d++)? v\d|<artifactId>([\w.-]++)|[\"'][\w.]++:([\w.-]++)[:\"']"
    r"|Reference Include=\"([\w.]++)|find_package\((\w++)"
    r"|(?:^[ \t]*+|[\"'])([\w.-]++)(?:\[[\w,]*+\])? ?(?:[<>=~]=|[\"']?,?\r?$)"
)
_PROJECT_NAME = compile_lazily(r"@?\w[\w/-]*+")
_SHELL_LANGUAGES = ("sh", "bash", "shell", "console", "zsh")
_PROMPT_LINE = compile_lazily(r"(?m)^[ \t]*+\$ (.++)")
_COMMAND_LINE = compile_lazily(r"(?m)^[ \t]*+(\w.*+)")
# A capitalized word inside a sentence, as in "with Celery".
_PROPER_NOUN = compile_lazily(r"(?<![\w@\\])[A-Z]?[a-z]++,? ([A-Z]++[a-z]\w*+)(?![(`]|[.:#]++\w)")


def _iterate_dependencies(value: Any, is_listed: bool = False) -> Iterator[str]:
    """Yield the dependencies in a JSON or TOML `value`. `is_listed` is True under a key such as `dependencies`."""
    if isinstance(value, list) and is_listed:
        yield from (name for item in value for name in _PROJECT_NAME.findall(str(item))[:1])
    for key, item in value.items() if isinstance(value, dict) else ():
        if is_listed and not isinstance(item, list):
            yield key
        else:
            yield from _iterate_dependencies(item, is_listed or bool(_DEPENDENCY_KEY.search(key)))


def _list_page_programs(file: ParsedFile) -> set[str]:
    """Return the programs that the shell examples of `file` run with arguments."""
    blocks = (s for s in file.symbols if isinstance(s, PageBlock) and s.code_language in _SHELL_LANGUAGES)
    texts = (parse_doc(block).text for block in blocks)
    # In a session with prompts, the other lines are output.
    lines = (line for text in texts for line in _PROMPT_LINE.findall(text) or _COMMAND_LINE.findall(text))
    return {words[0] for line in lines if len(words := find_command(line, len(line)).split()) > 1}


def _index_table_headers(file: ParsedFile) -> dict[int, str]:
    """Map the number of each line in a table to the table's first row."""
    headers: dict[int, str] = {}
    for number, line in enumerate(file.source.lines, 1):
        if "|" in line:
            headers[number] = headers.get(number - 1, line)
    return headers


def _split_names(text: str) -> set[str]:
    return set(_PROJECT_NAME.findall(text.lower()))


class OtherProjects:
    """Obtain it with `index.get_view(OtherProjects)`. Its evidence withholds a fix, but hides no finding."""

    def __init__(self, index: RepositoryIndex) -> None:
        self._index, self._resolver = index, index.get_view(Resolver)
        self._get_own_names = cache(self._list_own_names)
        self._get_sentence_names = lru_cache(maxsize=100)(self._list_sentence_names)

    @cached_property
    def _project_names(self) -> set[str]:
        """The dependencies in every manifest, and the repository's scoped JavaScript packages, in lower case."""
        packages = self._resolver.packages
        paths = [path for path in self._index.repository.paths if _OTHER_DEPENDENCY_FILE.fullmatch(basename(path))]
        names: set[str] = set()
        for path in (*paths, *(path for manifests in packages.manifests.values() for path in manifests)):
            text = self._index.read_text(path)
            if path.endswith((".json", ".toml")):
                names.update(_iterate_dependencies(parse_manifest(path, text)))
            else:
                names.update(basename(match[match.lastindex or 0]) for match in _DEPENDENCY.finditer(text))
        names.update(name for name in packages.get_named_packages("javascript") if name.startswith("@"))
        return set(map(str.lower, names))

    def _list_own_names(self, declaration_path: str) -> set[str]:
        programs = self._index.get_view(Programs)
        return set(map(str.lower, programs.get_names(declaration_path) | programs.get_names("README.md")))

    def _list_sentence_names(self, symbol: Symbol, sentence: DocSentence) -> tuple[set[str], set[str]]:
        """Return the words of `sentence`, and its proper nouns that no code has, in lower case."""
        nouns = _PROPER_NOUN.findall(parse_doc(symbol).prose, sentence.start, sentence.end)
        return _split_names(sentence.text), {n.lower() for n in nouns if not any(self._index.find_code_paths(n))}

    def is_named_near(self, offset: int, scope: Scope, declaration_path: str) -> bool:
        """Return whether the sentence at `offset`, its headings or its table's header name another project."""
        symbol, parsed_doc = scope.symbol, parse_doc(scope.symbol)
        words, nouns = self._get_sentence_names(symbol, parsed_doc.find_sentence(offset))
        # The renamed name at `offset` may be capitalized too.
        projects = nouns - _split_names(parsed_doc.text[offset : offset + 100].partition(" ")[0])
        projects |= words & self._project_names
        if isinstance(symbol, PageBlock):
            header = scope.file.get_view(_index_table_headers).get(parsed_doc.doc.get_position(offset)[0], "")
            titles = _split_names(" ".join([*symbol.headings, header]))
            page_projects = scope.file.get_view(_list_page_programs) | self._resolver.list_imported_projects(scope)
            # An example's own commands and imports are resolved exactly.
            projects = projects - page_projects if symbol.construct == "code" else projects | (words & page_projects)
            projects |= (titles & self._project_names) | (titles & page_projects)
        return not projects <= self._get_own_names(declaration_path)
