"""Replay real history in one repository for each language, apply every fix, and list the findings to be read."""

import ast
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.common import UNSEEN_COMMITS, create_parser, format_share, list_test_repositories, open_commit
from bot import cache
from bot.git.snapshot import Commit
from bot.model_loading.lazy_generator import LazyGenerator
from bot.review.grouping import is_notice
from bot.review.service import review_revisions
from bot.settings import Settings
from engine import fixes
from engine.drafting import routing
from engine.parsing.tokens import iterate_code_tokens
from engine.types.finding import Finding
from engine.types.source import Source

_TYPESCRIPT = (
    "const ts = require('typescript'), name = process.argv[1];"
    "const file = ts.createSourceFile(name, require('fs').readFileSync(name, 'utf8'), 99);"
    "console.log(file.parseDiagnostics.length, ts.createPrinter({removeComments: true}).printFile(file))"
)
# Each prints a file's code without its comments, by the language's own tools.
_WITHOUT_COMMENTS = {
    **dict.fromkeys((".c", ".h", ".cpp", ".hpp"), ("gcc", "-x", "c++", "-fpreprocessed", "-dD", "-E", "-P")),
    **dict.fromkeys((".js", ".ts"), ("node", "-e", _TYPESCRIPT)),
}
# Each only tells whether the file parses.
_PARSES = {
    ".go": ("gofmt", "-e"),
    ".rs": ("sh", "-c", 'rustfmt --edition 2021 < "$0"'),
    ".java": ("javac", "-proc:none", "-XDshould-stop.ifError=PARSE", "-XDshould-stop.ifNoError=PARSE"),
    ".cs": ("mcs", "--parse"),
}


def _parse_natively(source: Source) -> object:
    """Return what the language's own tool makes of the code, or None where there is no such tool."""
    suffix = Path(source.path).suffix
    if suffix == ".py":
        tree = ast.parse(source.data)
        for node in ast.walk(tree):
            if (
                isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Module)
                and ast.get_docstring(node) is not None
            ):
                del node.body[0]
        return ast.dump(tree)
    command = (_WITHOUT_COMMENTS | _PARSES).get(suffix)
    if not command or not shutil.which("rustfmt" if suffix == ".rs" else command[0]):
        return None
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, Path(source.path).name)
        file.write_bytes(source.data)
        process = subprocess.run([*command, file], capture_output=True, check=False)
    return None if process.returncode else b"".join(process.stdout.split()) if suffix in _WITHOUT_COMMENTS else True


def _classify_fix(source: Source, fixed: Source) -> str:
    if list(iterate_code_tokens(source)) != list(iterate_code_tokens(fixed)):
        return "broken"
    if (before := _parse_natively(source)) is None:
        return "sound by tree-sitter alone"
    return "sound by the language's own tool too" if _parse_natively(fixed) == before else "broken"


def _is_inline(finding: Finding) -> bool:
    return finding.introduced and not (is_notice(finding) and finding.fix is None)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--repositories", nargs="+", default=list(UNSEEN_COMMITS))
    parser.add_argument("--no-drafts", action="store_true")
    arguments = parser.parse_args()
    heads = {entry.repository: entry.commit for entry in list_test_repositories()} | UNSEEN_COMMITS
    settings = Settings(disable=frozenset(["wrong-claim", *["missing-doc"] * arguments.no_drafts]))
    generator, counts = LazyGenerator(), Counter()

    def draft_and_count(inputs, ensemble, draft_summaries=routing.draft_summaries):
        counts["functions eligible for a draft"] += len(inputs)
        return draft_summaries(inputs, ensemble)

    routing.draft_summaries = draft_and_count
    for name in arguments.repositories:
        git = open_commit(arguments.copies, name, heads.get(name, "HEAD")).git
        log = git.read_text("rev-list", "--first-parent", "--parents", f"-{arguments.commits}", heads.get(name, "HEAD"))
        quiet = []
        for commit, parent, *_ in (line.split() for line in log.split("\n") if " " in line):
            new = Commit(git, commit)
            report = review_revisions(
                Commit(git, parent), new, settings, cache.get_repository_cache_directory(name), generator
            )
            quiet.append(not any(map(_is_inline, report.findings)))
            by_path = defaultdict(list)
            for finding in report.findings:
                counts[finding.rule] += 1
                by_path[finding.path] += [finding.fix] * bool(finding.fix)
                description = (
                    f"{finding.confidence} {' '.join(finding.fix.text.split())}"
                    if finding.fix and finding.rule == "missing-doc"
                    else finding.message
                )
                print(
                    f"{finding.rule}/{finding.check}",
                    "introduced" if finding.introduced else "existing",
                    f"{name}@{commit[:9]}:{finding.path}:{finding.line}",
                    finding.excerpt.strip(),
                    description,
                    repr(finding.fix.text) if finding.fix else "",
                    sep="\t",
                )
            for path, file_fixes in by_path.items():
                if file_fixes:
                    counts[
                        f"fixed files, {_classify_fix(new.read(path), fixes.apply_fixes(new.read(path), file_fixes))}"
                    ] += 1
        counts.update(commits=len(quiet), quiet=sum(quiet))
        print(f"{name}: no inline comment on {format_share(sum(quiet), len(quiet))}", flush=True)
    print(
        f"No inline comment on {format_share(counts.pop('quiet'), counts.pop('commits'))}.",
        dict(sorted(counts.items())),
    )


if __name__ == "__main__":
    main()
