"""The comment names what the change renamed or removed, or opens with another function's name."""

from engine.rules.base import ALL_KINDS, Rule, RuleContext, RuleExample, check_individually
from engine.rules.stale_name import NAME
from engine.rules.stale_name.identifiers import (
    check_leading_name,
    check_removed_identifiers,
    check_renamed_leading_name,
)
from engine.rules.stale_name.mentions import check_mentions, find_affected_symbols
from engine.rules.stale_name.prose import check_prose_words
from engine.types.finding import Finding


def _get_lines(finding: Finding) -> range:
    first_line, last_line = (finding.fix.start_line, finding.fix.end_line) if finding.fix else (finding.line,) * 2
    return range(first_line, last_line + 1)


def _check(context: RuleContext) -> list[Finding]:
    mentions = check_mentions(context)
    if not context.is_changed or context.symbol.kind != "function":
        return mentions
    old = context.old
    findings = [*check_renamed_leading_name(context, old), *check_removed_identifiers(context, old)] if old else []
    findings += check_leading_name(context)
    if old and not findings and not mentions:
        return check_prose_words(context, old)
    # A line has one finding: the mention, which has a cause, unless only the other finding has a fix.
    mentions_by_line = {mention.line: mention for mention in mentions}
    kept = []
    for finding in findings:
        overlapping = [mentions_by_line[line] for line in _get_lines(finding) if line in mentions_by_line]
        if not overlapping or (finding.fix and not any(mention.fix for mention in overlapping)):
            kept.append(finding)
            for mention in overlapping:
                del mentions_by_line[mention.line]
    return [*kept, *mentions_by_line.values()]


RULE = Rule(
    NAME,
    "A comment or page names what the change renamed, moved or removed, or opens with another function's name.",
    check_individually(_check),
    (
        RuleExample(
            "A replaced type",
            "Store.java",
            """
            class Store {
                /** Opens the {@link FileChannel} behind this store. */
                SeekableChannel open() { return channels.open(path); }
            }
            """,
            "/** Opens the {@link SeekableChannel} behind this store. */",
            before=("SeekableChannel open", "FileChannel open"),
        ),
        RuleExample(
            "Another function's name in front",
            "user.go",
            """
            package user

            // FindByName looks the user up in the directory.
            func FindByEmail(email string) *User { return directory[email] }
            """,
            "// FindByEmail looks the user up in the directory.",
        ),
        RuleExample(
            "A name that the comment only compares with",
            "load.py",
            '''
            def load(path):
                """Read the file, as with `read_config` but without its cache; use this instead."""
                return parse(path)
            ''',
            None,
            before=("parse(path)", "read_config(path)"),
        ),
        RuleExample(
            "A renamed type, in another file",
            "Client.java",
            """
            class Client {
                /** @throws QuotaException if the limit is reached */
                void send() { limiter.acquire(); }
            }
            """,
            "/** @throws QuotaExceededException if the limit is reached */",
            before=("class QuotaExceededException", "class QuotaException"),
            other_files={"Errors.java": "class QuotaExceededException extends RuntimeException {}"},
        ),
        RuleExample(
            "A renamed option, on a page",
            "README.md",
            "Pass `--out-dir` to choose the destination.",
            "Pass `--output-dir` to choose the destination.",
            before=('"--output-dir"', '"--out-dir"'),
            other_files={"cli.py": 'parser.add_argument("--output-dir")'},
        ),
        RuleExample(
            "A sentence about the past",
            "README.md",
            "This option was previously called `--out-dir`.",
            None,
            before=('"--output-dir"', '"--out-dir"'),
            other_files={"cli.py": 'parser.add_argument("--output-dir")'},
        ),
    ),
    kinds=ALL_KINDS,
    checks_unchanged=True,
    find_affected=find_affected_symbols,
)
