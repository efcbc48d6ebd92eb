"""The warnings that docverb's comments add under each language's usual doc linters. Runs the ones on PATH.

eslint finds its plugins (eslint-plugin-jsdoc, eslint-plugin-tsdoc, typescript-eslint) through NODE_PATH.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from engine.types.source import Source
from tests.support.rendering_samples import SAMPLES, SUMMARIES, render_sample_files

_TYPESCRIPT = "files: ['*.ts'], languageOptions: {parser: require('typescript-eslint').parser}"
_JSDOC = "const plugin = require('eslint-plugin-jsdoc'), {configs} = plugin.default ?? plugin;"
CONFIGURATION = {
    "checks.xml": '<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN" "">'
    '<module name="Checker"><module name="TreeWalker"><module name="SummaryJavadoc"/>'
    '<module name="NonEmptyAtclauseDescription"/><module name="AtclauseOrder"/></module></module>',
    "js.cjs": f"{_JSDOC} module.exports = [configs['flat/recommended']];",
    "ts.cjs": f"{_JSDOC} module.exports = [{{...configs['flat/recommended-typescript'], {_TYPESCRIPT}}}];",
    "tsdoc.cjs": f"module.exports = [{{{_TYPESCRIPT}, plugins: {{tsdoc: require('eslint-plugin-tsdoc')}}, "
    "rules: {'tsdoc/syntax': 'warn'}}];",
    "Doxyfile": "INPUT=shelf.cpp\nQUIET=YES\nGENERATE_HTML=NO\nGENERATE_LATEX=NO\nGENERATE_XML=YES\n",
}
_ESLINT = r"^ +\d+:\d+ +(?:warning|error) .* (\S+)$"
_COMPILER = r"\b(?:warning|error): (.*)"
_RUST = r"^shelf.rs:\S+ (?:warning|error): (.*)"
_GO = r"shelf.go:\d+:\d+: (.*)"
# The language, the command less the file, and what finds a warning's kind in the output.
LINTERS = [
    ("python", "ruff check --isolated --select=D --ignore=D203,D213 --output-format=concise", r":\d+: (D\d+)"),
    ("java", "javac -Xdoclint:all -Xmaxwarns 9999 -Xmaxerrs 9999", _COMPILER),
    ("java", "checkstyle -c checks.xml", r"^\[ERROR\].* \[(\w+)\]$"),
    ("javascript", "eslint -c js.cjs", _ESLINT),
    ("typescript", "eslint -c ts.cjs", _ESLINT),
    ("typescript", "eslint -c tsdoc.cjs", r"^ +\d+:\d+ +(?:warning|error) +([\w-]+)"),
    ("go", "go vet", _GO),
    ("go", "gofmt -d", r"^([-+])(?![-+])"),
    ("go", "revive", _GO),
    ("rust", "rustdoc --error-format=short -W rustdoc::all", _RUST),
    ("rust", "clippy-driver --crate-type=lib --emit=metadata --error-format=short -W clippy::pedantic", _RUST),
    ("cpp", "clang -fsyntax-only -Wall -Wdocumentation -Wdocumentation-pedantic", _COMPILER),
    ("cpp", "doxygen Doxyfile", _COMPILER),
    ("csharp", "mcs -target:library -warn:4 -doc:shelf.xml", r"\b(?:warning|error) (CS\d+)"),
]


def count_warnings(source: Source, command: str, pattern: str) -> Counter[str]:
    with tempfile.TemporaryDirectory() as directory:
        for name, text in {**CONFIGURATION, source.path: source.data.decode()}.items():
            Path(directory, name).write_text(text)
        arguments = command.split() + [source.path] * (not command.startswith("doxygen"))
        process = subprocess.run(arguments, cwd=directory, capture_output=True, text=True)
    results = re.findall(pattern, process.stdout + process.stderr, re.MULTILINE)
    if process.returncode and not results:
        raise RuntimeError((process.stderr + process.stdout).strip())
    return Counter(re.sub(r"(?i)job\d+", "NAME", kind) for kind in results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", help=f"some of {', '.join(SAMPLES)}; all by default")
    languages = parser.parse_args().languages or SAMPLES
    for language, command, pattern in (linter for linter in LINTERS if linter[0] in languages):
        print(f"{language}: {command}")
        if not shutil.which(command.split()[0]):
            print("  missing")
            continue
        sample = SAMPLES[language]
        for tagged in (True, False):
            try:
                before, after = (
                    count_warnings(source, command, pattern) for source in render_sample_files(sample, tagged=tagged)
                )
            except RuntimeError as error:
                print(f"  did not run: {error}")
                break
            added, comments = after - before, len(SUMMARIES) * len(sample.functions)
            print(f"  {comments} comments in a file with {'tags' if tagged else 'none'}: {added.total()} added")
            for kind, count in added.most_common():
                print(f"    {count} {kind}")


if __name__ == "__main__":
    main()
