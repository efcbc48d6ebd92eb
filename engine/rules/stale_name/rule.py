"""The comment names what the change renamed or removed, or opens with another function's name."""

from collections.abc import Iterator

from engine.candidates import Candidate
from engine.rules.base import ALL_KINDS, Rule, RuleContext, RuleExample, check_individually
from engine.rules.stale_name import NAME
from engine.rules.stale_name.mentions import build_mention_table, check_mentions, find_affected_symbols
from engine.rules.stale_name.own_comment import check_leading_name, check_own_parameters, check_signature_types


def _check_symbol(context: RuleContext) -> Iterator[Candidate]:
    yield from check_mentions(context)
    if context.is_changed and context.symbol.kind == "function":
        if context.old:
            table = context.environment.get_shared(build_mention_table)
            reported = {mention.change.old_name for mention in table.mentions.get(context.symbol, ())}
            changes = table.parameter_changes.get(context.symbol, ())
            yield from check_own_parameters(context, (change for change in changes if change.old_name not in reported))
            yield from check_signature_types(context, context.old)
        yield from check_leading_name(context)


RULE = Rule(
    NAME,
    "A comment or page names what the change renamed, moved or removed, or opens with another function's name.",
    check_individually(_check_symbol),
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
