"""Find the program that a command line in documentation runs, and the programs that the repository builds."""

import json
import tomllib
from collections.abc import Iterator
from functools import cache
from posixpath import basename, dirname, splitext
from typing import Any

from engine.index.resolution.resolver import Resolver
from engine.index.symbol_table import RepositoryIndex
from engine.patterns import compile_lazily

_MAX_COMMAND_LENGTH = 5000
_COMMAND_SEPARATOR = compile_lazily(r"(?<!\\)\n|\s\|\|?\s|&&|;\s|\$\(|\s--\s(?=\w)")
# A prompt, a label such as `Usage:`, a variable assignment, or a launcher: each precedes the program.
_COMMAND_PREFIX = compile_lazily(
    r"(?:\s++|\\\n|\S*[$%>#]\s|-\s|\w++:\s|\w++=\S*+|(?:sudo|time|env|exec|RUN|npx|bunx|uvx|node|java -jar|go run)\s"
    r"|(?:uv|poetry|pipx|pdm|hatch) run\s|(?:pnpm|yarn)(?: exec| dlx)?\s|python[\d.]*+(?: -m)?\s)*+"
)
# These pass the arguments after `--` to the current directory's program.
_PROJECT_LAUNCHER = compile_lazily(r"(?:cargo|dotnet) run\b(?:(?!--example).)*\s--\s")
_SCRIPT_TABLES = (("project", "scripts"), ("tool", "poetry", "scripts"), ("bin",))
_NAME_KEYS = (("project", "name"), ("tool", "poetry", "name"), ("package", "name"), ("name",))
# In the manifests that are not JSON or TOML: a console script, a Go module, a Maven artifact, a .NET tool.
_DECLARED_PROGRAM = compile_lazily(
    r"(?m)([\w-]++) ?= ?[\w.]++:\w|^module \S*?([\w-]++)(?:/v\d++)?$|^(?: {2,4}|\t)<artifactId>([\w.-]++)"
    r"|<(?:ToolCommandName|AssemblyName)>([\w.-]++)"
)
_PROGRAM_IN_CODE = compile_lazily(r"\bprog(?:_name)?\s*+=\s*+[\"']([\w-]++)|[Uu]sage: ([a-z][\w-]++) [\[<]")
_MAIN_FUNCTION = compile_lazily(r"\b(?:int|fn|func) main\s*+\(")
_PROGRAM_DIRECTORY = compile_lazily(r"(?:^|/)(?:cmd|bin)/([\w-]++)")
_README_TITLE = compile_lazily(r"\A\s*+(?:# )?([\w-]++)[ \t]*+\n")


def find_command(code: str, offset: int) -> str:
    """Return the command line in `code` from its program up to `offset`; empty if only options precede `offset`."""
    before = code[max(0, offset - _MAX_COMMAND_LENGTH) : offset]
    start = max((separator.end() for separator in _COMMAND_SEPARATOR.finditer(before)), default=0)
    prefix = _COMMAND_PREFIX.match(before, start)
    command = before[prefix.end() if prefix else start :]
    return "" if command.startswith(("-", "[")) else command


def _get_nested(document: Any, keys: tuple[str, ...]) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def parse_manifest(path: str, text: str) -> Any:
    """Return the document in the JSON or TOML `text`, or None if it is invalid."""
    try:
        return json.loads(text) if path.endswith(".json") else tomllib.loads(text)
    except (ValueError, RecursionError):
        return None


def _iterate_manifest_programs(path: str, text: str) -> Iterator[str]:
    if not path.endswith((".json", ".toml")):
        yield from (match[match.lastindex or 0] for match in _DECLARED_PROGRAM.finditer(text))
        return
    document = parse_manifest(path, text)
    names = [_get_nested(document, keys) for keys in _NAME_KEYS]
    for table in (_get_nested(document, keys) for keys in _SCRIPT_TABLES):
        if isinstance(table, dict | list):
            names += [entry.get("name") if isinstance(entry, dict) else entry for entry in table]
    yield from (name for name in names if isinstance(name, str))


class Programs:
    """Obtain it with `index.get_view(Programs)`."""

    def __init__(self, index: RepositoryIndex) -> None:
        self._index = index
        self._packages = index.get_view(Resolver).packages
        self.get_names = cache(self._list_names)

    def _list_names(self, path: str) -> set[str]:
        """Return the names by which a command line may run the code at `path`."""
        text, package = self._index.read_text(path), self._packages.get_package(path)
        names = {basename(path), *_PROGRAM_DIRECTORY.findall(path)}
        names.update(match[match.lastindex or 0] for match in _PROGRAM_IN_CODE.finditer(text))
        if _MAIN_FUNCTION.search(text):
            names.update((splitext(basename(path))[0], basename(dirname(path))))
        names.update(name for name, directory in self._packages.root_packages.items() if path.startswith(directory))
        for manifest in self._packages.manifests.get(package, ()):
            names.update(_iterate_manifest_programs(manifest, self._index.read_text(manifest)))
        # The index does not know the repository's name, but its README is usually titled with it.
        names.update(title.lower() for title in _README_TITLE.findall(self._index.read_text("README.md")))
        return names

    def is_run_by(self, path: str, command: str) -> bool:
        """Return whether `command`, a result of `find_command`, runs the program that has the code at `path`."""
        program = next(iter(command.split()), "")
        spellings = {program, basename(program), basename(program).partition(".")[0]}
        return bool(_PROJECT_LAUNCHER.match(command)) or not self.get_names(path).isdisjoint(spellings - {""})
