"""The comment states a default, constant, return value or exception that the code no longer has."""

from collections.abc import Iterator
from dataclasses import replace

from engine.rules.base import ALL_KINDS, Rule, RuleContext, RuleEnvironment, RuleExample, check_individually
from engine.rules.stale_param.signatures import create_callable_context
from engine.rules.stale_value import NAME, stated_values, thrown_types
from engine.rules.stale_value.documented_exceptions import check_documented_exceptions
from engine.rules.stale_value.field_defaults import check_field_default
from engine.rules.stale_value.literals import check_constants, check_defaults
from engine.rules.stale_value.outcomes import check_outcomes
from engine.types.finding import Finding
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Symbol


def _check_function(context: RuleContext) -> Iterator[Finding]:
    yield from check_defaults(context)
    if context.old:
        yield from check_constants(context, context.old)
    yield from check_outcomes(context)


def _check_class_defaults(context: RuleContext) -> list[Finding]:
    """Compare the defaults in a class's comment with its constructor's."""
    constructor_context = create_callable_context(context) if "efault" in context.doc.raw else None
    findings = check_defaults(constructor_context) if constructor_context else ()
    return [replace(finding, kind=context.symbol.kind) for finding in findings]


def _check(context: RuleContext) -> list[Finding]:
    findings = list(_check_function(context)) if context.is_changed and context.symbol.kind == "function" else []
    if context.is_changed and context.symbol.kind == "type":
        findings += _check_class_defaults(context)
    findings += thrown_types.check_thrown_types(context)
    findings += stated_values.check_stated_values(context, findings)
    if findings or not context.is_changed:
        return findings
    return [*check_field_default(context), *check_documented_exceptions(context)]


def _find_affected_symbols(environment: RuleEnvironment) -> list[tuple[Symbol, ParsedFile]]:
    return [*stated_values.find_affected_symbols(environment), *thrown_types.find_affected_symbols(environment)]


RULE = Rule(
    NAME,
    "A comment or page states a default, constant, return value or exception that the code no longer has.",
    check_individually(_check),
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
