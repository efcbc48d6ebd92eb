"""Mine commits that renamed something or changed a default, and made the same substitution in documentation.

The selection uses `git log -U0`, a comment lexer and regular expressions, and none of the rules' logic.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial

from bot.git.client import Git
from bot.git.snapshot import Commit
from engine.parsing.file_classification import is_production_path
from engine.parsing.files import is_reviewed_path
from engine.parsing.languages import detect_language
from engine.types.source import UnreadableError, decode

_SUFFIXES = "py java js mjs ts tsx go rs c h cc cpp hpp cs md mdx rst"
_DIFF_TREE = ("--no-literal-pathspecs", "diff-tree", "--stdin", "-r")
_MAX_CHANGED_FILES = 60
_MAX_HUNK_LINES = 30
# A mention nearer than this to the declaration is probably in the declaration's own comment.
_MIN_DISTANCE_LINES = 20
_TOKEN = re.compile(r"\d+\.\d+|\w+|\S")
_OBJECT_ID = re.compile(r"\b[0-9a-f]{40}\b")
_HUNK_HEADER = re.compile(r"@@ -\S+ \+(\d+)")
_COMMENT_LINE = re.compile(r"\s*(?:/[/*]|\*|#(?!\w))")
_LITERAL = re.compile(r"\d[\d_.]*|(?i:true|false)")
_DECLARATION = (
    r"\b(?:class|struct|interface|enum|trait|type|record|def|fn|function|define|const|static|func(?: \(.*?\))?) +NAME\b"
    r"|^\s*(?!return|new|throw|else|await|import|use|using|from|case|raise|if|for|with|package|assert)"
    r"(?:[\w<>\[\],:?]+[ *&]+)+NAME\s*(?:[(;{]|=(?!=))"
    r"|^\s*(?:pub |self\.|this\.|[\w.]+\.prototype\.)?NAME\??\s*(?::(?!:)|=(?!=)|\([^()]*\)[^;()]*\{$)"
    r"|\bdef .*[(,] *NAME\b|[\"'](?:--)?NAME[\"']"
)


@dataclass(frozen=True)
class LinePair:
    path: str
    line: int
    old_text: str
    new_text: str
    substitutions: frozenset[tuple[str, str]]


def _find_substitutions(old_tokens: list[str], new_tokens: list[str]) -> frozenset[tuple[str, str]]:
    """Return the one or two word substitutions that are the only difference between the token lists."""
    if len(old_tokens) != len(new_tokens):
        return frozenset()
    pairs = frozenset((old, new) for old, new in zip(old_tokens, new_tokens, strict=True) if old != new)
    is_substitution = len(pairs) <= 2 and all(re.match(r"\w", token) for pair in pairs for token in pair)
    return pairs if is_substitution else frozenset()


def _pair_lines(path: str, hunk: str) -> Iterator[LinePair]:
    header, *lines = hunk.split("\n")
    removed, added = ([line[1:].rstrip("\r") for line in lines if line[:1] == sign] for sign in "-+")
    if not removed or not added or max(len(removed), len(added)) > _MAX_HUNK_LINES:
        return
    first_line = int(_HUNK_HEADER.match(f"@@ {header}")[1])
    removed_tokens = [_TOKEN.findall(text) for text in removed]
    for index, text in enumerate(added):
        tokens = _TOKEN.findall(text)
        candidates = [index] if len(removed) == len(added) else range(len(removed))
        matches = [(i, pairs) for i in candidates if (pairs := _find_substitutions(removed_tokens[i], tokens))]
        if len(matches) == 1 and tokens not in removed_tokens:
            yield LinePair(path, first_line + index, removed[matches[0][0]], text, matches[0][1])


def _iterate_commits(git: Git, head: str, commit_count: int) -> Iterator[tuple[str, list[LinePair]]]:
    pathspecs = [*(f"*.{suffix}" for suffix in _SUFFIXES.split()), ":!*.min.js", ":!dist", ":!vendor"]
    commits = git.run("rev-list", "--no-merges", "--min-parents=1", f"-{commit_count}", head)
    listing = decode(git.run(*_DIFF_TREE, "--raw", "--", *pathspecs, stdin=commits))
    entries = [entry for entry in re.split(r"\n(?!:)", listing) if 0 < entry.count("\n") <= _MAX_CHANGED_FILES]
    # A copy of a repository may lack its largest files.
    blob_ids = set(_OBJECT_ID.findall("\n".join(entries)))
    statuses = decode(
        git.run("cat-file", "--batch-check", stdin="".join(f"{blob_id}\n" for blob_id in blob_ids).encode())
    )
    missing_ids = {line[:40] for line in statuses.split("\n") if line.endswith(" missing")} - {"0" * 40}
    small_commits = "".join(f"{entry[:40]}\n" for entry in entries if missing_ids.isdisjoint(_OBJECT_ID.findall(entry)))
    options = ("-U0", "-M", "--diff-filter=MR", "--format=%x00%H")
    log = decode(git.run(*_DIFF_TREE, *options, "--", *pathspecs, stdin=small_commits.encode()))
    for entry in log.split("\0")[1:]:
        pairs = []
        for patch in entry.split("\ndiff --git ")[1:]:
            header, *hunks = patch.split("\n@@ ")
            path = header.rpartition("\n+++ b/")[2].strip()
            if is_reviewed_path(path) and is_production_path(path):
                pairs += [pair for hunk in hunks for pair in _pair_lines(path, hunk)]
        yield entry[:40], pairs


def _read_code_lines(commit: Commit, path: str) -> list[str]:
    """Return the lines of `path` without comments and docstrings."""
    segments = detect_language(path).symbol_grammar.segment_pattern.findall(commit.read(path).normalized_data)
    pieces = [b"\n"]
    for code, comment in segments:
        # A string that follows code on its line, such as a template or a shader, is no docstring.
        is_string = comment[:1] in (b'"', b"'") and bool(pieces[-1].rpartition(b"\n")[2].strip(b" \trRuU"))
        pieces.append(code + (comment if is_string else b"\n" * comment.count(b"\n")))
    return decode(b"".join(pieces[1:])).split("\n")


def _may_be_documentation(pair: LinePair) -> bool:
    return not detect_language(pair.path) or pair.path.endswith(".py") or bool(_COMMENT_LINE.match(pair.new_text))


def _changes_declaration(old: str, new: str, pair: LinePair, code_lines: list[str]) -> bool:
    """Return whether `pair` changes a literal, or renames a declaration that `code_lines` does not keep as an alias."""
    if _LITERAL.fullmatch(old):
        return bool(_LITERAL.fullmatch(new)) and old.lower().removesuffix(".0") != new.lower().removesuffix(".0")
    pattern = re.compile(_DECLARATION.replace("NAME", old))
    is_declaration = len(old) > 2 and pattern.search(pair.old_text)
    return bool(is_declaration) and not any(pattern.search(line) for line in code_lines if old in line)


def _select_case(commit: Commit, pairs: list[LinePair]) -> dict | None:
    """Return the documentation lines that repeat a substitution in a declaration, if any is away from it."""
    read_code_lines = cache(partial(_read_code_lines, commit))
    pairs_by_substitution = defaultdict(list)
    for pair in pairs:
        for old, new in pair.substitutions:
            # A number is keyed by its significant digits, so that 30 seconds matches 30000 milliseconds.
            key = tuple(re.sub(r"[_.]", "", text).strip("0").lower() for text in (old, new))
            pairs_by_substitution[key if _LITERAL.fullmatch(old) else (old, new)].append((old, new, pair))
    mentions = {}
    for group in pairs_by_substitution.values():
        if len(group) < 2 or not any(_may_be_documentation(pair) for _, _, pair in group):
            continue
        documentation, declarations = [], []
        for old, new, pair in group:
            if not detect_language(pair.path) or not read_code_lines(pair.path)[pair.line - 1].strip():
                documentation.append((old, new, pair))
            elif _changes_declaration(old, new, pair, read_code_lines(pair.path)):
                declarations.append(pair)
        for old, new, pair in documentation if declarations else ():
            is_value = bool(_LITERAL.fullmatch(old))
            if is_value and "default" not in pair.old_text.lower():
                continue
            is_elsewhere = all(
                other.path != pair.path or abs(other.line - pair.line) >= _MIN_DISTANCE_LINES for other in declarations
            )
            mentions[pair.path, pair.line] = {
                "path": pair.path,
                "line": pair.line,
                "old_text": pair.old_text,
                "new_text": pair.new_text,
                "kind": "value" if is_value else "name",
                "substitution": f"{old} -> {new}",
                "declaration": f"{declarations[0].path}: {declarations[0].old_text.strip()}",
                "is_elsewhere": is_elsewhere,
            }
    if any(mention["is_elsewhere"] for mention in mentions.values()):
        return {"commit": commit.revision, "mentions": list(mentions.values())}
    return None


def mine_cases(git: Git, head: str, commit_count: int) -> Iterator[dict]:
    """Yield the cases among the `commit_count` commits that precede `head`, newest first."""
    for revision, pairs in _iterate_commits(git, head, commit_count):
        with closing(Commit(git, revision)) as commit:
            try:
                case = _select_case(commit, pairs)
            except UnreadableError:
                continue
        if case:
            yield case
