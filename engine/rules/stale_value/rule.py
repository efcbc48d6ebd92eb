"""Documentation states a default, constant, result or exception that the code does not have."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from engine.candidates import Candidate
from engine.rules.base import ALL_KINDS, Rule, RuleContext, RuleEnvironment, RuleExample, check_individually
from engine.rules.stale_value import NAME, changed_values, exceptions
from engine.rules.stale_value.declared_defaults import check_declared_defaults
from engine.rules.stale_value.void_results import check_void_result
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Symbol


def _iterate_value_candidates(context: RuleContext) -> Iterator[Candidate]:
    """Yield one candidate for each line. A key that an earlier line has gets a suffix."""
    candidates = [*changed_values.check_changed_values(context)]
    candidates += check_declared_defaults(context) if context.is_changed else ()
    lines, key_counts = set(), Counter[str]()
    for candidate in candidates:
        line, key = context.doc.get_position(candidate.span[0])[0], candidate.key[1]
        if line not in lines:
            lines.add(line)
            yield replace(candidate, fingerprint_key=f"{key}:{key_counts[key]}") if key_counts[key] else candidate
            key_counts[key] += 1


def _check_symbol(context: RuleContext) -> Iterator[Candidate]:
    yield from _iterate_value_candidates(context)
    yield from exceptions.check_replaced_exceptions(context)
    if context.is_changed and context.symbol.kind == "function":
        yield from exceptions.check_impossible_exceptions(context)
        yield from check_void_result(context)


def _find_affected_symbols(environment: RuleEnvironment) -> list[tuple[Symbol, ParsedFile]]:
    return [*changed_values.find_affected_symbols(environment), *exceptions.find_affected_symbols(environment)]


RULE = Rule(
    NAME,
    "A comment or page states a default, constant, unit, result or exception that the code does not have.",
    check_individually(_check_symbol),
    (
        RuleExample(
            "A default that differs",
            "poll.py",
            '''
            def poll(timeout=60):
                """Wait for an event.

                :param timeout: Seconds to wait. Defaults to 30.
                """
                return queue.get(timeout)
            ''',
            ":param timeout: Seconds to wait. Defaults to 60.",
        ),
        RuleExample(
            "A changed constant",
            "retry.go",
            """
            package retry

            // Allowed reports whether fewer than 3 tries were made.
            func Allowed(tries int) bool { return tries < 5 }
            """,
            "// Allowed reports whether fewer than 5 tries were made.",
            before=("< 5", "< 3"),
        ),
        RuleExample(
            "Another exception",
            "Stack.java",
            """
            class Stack {
                /** @throws IllegalStateException if it is empty */
                void check() { if (size == 0) throw new NoSuchElementException(); }
            }
            """,
            "/** @throws NoSuchElementException if it is empty */",
            before=("new NoSuchElementException", "new IllegalStateException"),
        ),
        RuleExample(
            "A default that the body supplies",
            "open.py",
            '''
            def connect(port=None):
                """Open the connection.

                :param port: Where to connect. Defaults to 5432.
                """
                return dial(port or 5432)
            ''',
            None,
        ),
        RuleExample(
            "A changed default, on a page",
            "docs/settings.md",
            "`read_timeout` defaults to 30 seconds.",
            "`read_timeout` defaults to 45 seconds.",
            before=("45_000", "30_000"),
            other_files={"settings.py": "DEFAULT_READ_TIMEOUT_MS = 45_000"},
        ),
        RuleExample(
            "An option whose default is applied elsewhere",
            "options.ts",
            """
            export interface Options {
              /** @default 3 */
              retries?: number;
            }
            export function send({ retries = 5 }: Options) { return post(retries); }
            """,
            "/** @default 5 */",
        ),
        RuleExample(
            "The default column of an options table",
            "README.md",
            """
            | Option | Default | Maximum |
            |---|---|---|
            | `pool_size` | 10 | 10 |
            """,
            "| `pool_size` | 4 | 10 |",
            other_files={"client.py": "def connect(pool_size=4): pass"},
        ),
        RuleExample(
            "A setter that contradicts its field's initializer",
            "Pool.java",
            """
            class Pool {
                private int bufferSize = 1 << 10;

                /** Sets the buffer size. The default value is 512. */
                void setBufferSize(int size) { bufferSize = size; }
            }
            """,
            "/** Sets the buffer size. The default value is 1024. */",
        ),
    ),
    kinds=ALL_KINDS,
    checks_unchanged=True,
    find_affected=_find_affected_symbols,
)
