"""Compare `dead-reference` with `javac -Xdoclint:reference` and rustdoc's link check, on code that compiles alone.

Each source tree is checked as it is, and again after some linked names are renamed in the code but not in the comments.
"""

import random
import re
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.common import create_parser, open_commit
from engine import api
from engine.classifiers.model_store import ModelStore
from engine.comments.parsed_doc import parse_doc
from engine.parsing.files import parse_files
from engine.parsing.languages import detect_language
from engine.text.tokenization import CODE_NAME
from engine.training.corpus import read_repository_list
from engine.types.source import Source

# The repository, and the directory whose files need no dependency.
SOURCE_TREES = (
    ("HdrHistogram/HdrHistogram", "src/main/java/"),
    ("JCTools/JCTools", "jctools-core/src/main/java/"),
    ("ralfstx/minimal-json", "com.eclipsesource.json/src/main/java/"),
    ("rust-lang/regex", "regex-syntax/src/"),
)
RENAMED_NAME_COUNT = 15
_JAVAC = ["javac", "-proc:none", "-Xdoclint:reference/private", "-Xmaxerrs", "10000", "-d", "classes"]
_RUSTDOC = ["rustdoc", "--edition=2021", '--cfg=feature="std"', "--document-private-items", "--error-format=short"]
_TOOL_MESSAGE = re.compile(r"(?m)^(\S+?):(\d+):(?:\d+:)? \w+: (?:reference not found|unresolved link)")

Location = tuple[str, int]


def run_compiler_check(sources: list[Source]) -> set[Location]:
    with tempfile.TemporaryDirectory() as directory:
        for source in sources:
            Path(directory, source.path).parent.mkdir(parents=True, exist_ok=True)
            Path(directory, source.path).write_bytes(source.data)
        paths = [source.path for source in sources]
        crate_roots = [path for path in paths if path.endswith("/lib.rs")]
        command = [*_RUSTDOC, *crate_roots] if crate_roots else [*_JAVAC, *paths]
        output = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False).stderr
    return {(path, int(line)) for path, line in _TOOL_MESSAGE.findall(output)}


def run_docverb_check(sources: list[Source]) -> set[Location]:
    findings = api.check_files(sources, ModelStore(), frozenset()).findings
    return {(finding.path, finding.line) for finding in findings if finding.rule == "dead-reference"}


def group_by_comment(sources: list[Source], locations: set[Location]) -> set[Location]:
    """Replace each location by the start of its comment, since docverb reports a name once for each comment."""
    docs = [(symbol.path, symbol.doc) for file in parse_files(sources)[0] for symbol in file.symbols if symbol.doc]
    starts = {(path, doc.line + index): doc.line for path, doc in docs for index in range(doc.raw.count("\n") + 1)}
    return {(path, starts.get((path, line), line)) for path, line in locations}


def rename_in_code(sources: list[Source]) -> list[Source]:
    """Append a word to the names of some linked functions, outside comments."""
    files, _ = parse_files(sources)
    functions = [function for file in files for function in file.functions]
    # Renaming an override would break the build.
    names = {
        function.name for function in functions if function.role == "function" and CODE_NAME.fullmatch(function.name)
    }
    names -= {function.name for function in functions if function.override}
    linked_names = {
        reference.name
        for file in files
        for symbol in file.symbols
        for reference in parse_doc(symbol).references
        if reference.is_link
    }
    candidates = sorted(names & linked_names)
    selected = random.Random(0).sample(candidates, min(len(candidates), RENAMED_NAME_COUNT))
    pattern = re.compile(rb"\b(?:%b)\b" % "|".join(selected).encode())

    def rename_word(match: re.Match[bytes]) -> bytes:
        return match[0] + (b"_checked" if b"_" in match[0] else b"Checked")

    def rename_segment(segment: re.Match[bytes]) -> bytes:
        return segment[2] or pattern.sub(rename_word, segment[1])

    return [
        Source(
            source.path, detect_language(source.path).symbol_grammar.segment_pattern.sub(rename_segment, source.data)
        )
        for source in sources
    ]


def main() -> None:
    arguments = create_parser(__doc__).parse_args()
    commits = {entry.repository: entry.commit for entry in read_repository_list(Path("models/corpus-repositories.csv"))}
    for repository, directory in SOURCE_TREES:
        with closing(open_commit(arguments.copies, repository, commits[repository])) as commit:
            paths = [path for path in commit.paths if path.startswith(directory) and detect_language(path)]
            sources = [commit.read(path) for path in paths if not path.endswith("module-info.java")]
        for label, variant in (("as it is", sources), ("after renames", rename_in_code(sources))):
            theirs, ours = (group_by_comment(variant, run(variant)) for run in (run_compiler_check, run_docverb_check))
            counts = (
                f"both {len(theirs & ours)}, only the compiler {len(theirs - ours)}, only docverb {len(ours - theirs)}"
            )
            print(f"{repository}, {label}: {counts}")
            for tool, locations in (("compiler", theirs - ours), ("docverb", ours - theirs)):
                for path, line in sorted(locations)[:5]:
                    print(f"  only {tool}: {path}:{line}")


if __name__ == "__main__":
    main()
