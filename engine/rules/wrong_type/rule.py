"""The `wrong-type` rule: a documented type or result contradicts the signature."""

from collections.abc import Iterator

from engine.candidates import Candidate
from engine.patterns import compile_lazily
from engine.rules.base import Rule, RuleContext, RuleExample, check_individually
from engine.rules.wrong_type import NAME
from engine.rules.wrong_type.declared_types import check_documented_types, check_tag_defaults
from engine.rules.wrong_type.result_claims import check_result_claims

# The comment describes another signature than the declaration's.
_OTHER_SIGNATURE = compile_lazily(r"@(?:overload|callback|typedef|also|signature|event|name|function|method)\b")


def _check_symbol(context: RuleContext) -> Iterator[Candidate]:
    if _OTHER_SIGNATURE.search(context.doc.raw):
        return
    if context.symbol.traits.has_optional_types:
        yield from check_documented_types(context)
    if context.symbol.traits.doc_tool == "jsdoc":
        yield from check_tag_defaults(context)
    if context.symbol.kind == "function":
        yield from check_result_claims(context)


RULE = Rule(
    NAME,
    "A documented type, result or yielded type contradicts the declaration, or a JSDoc type its own default.",
    check_individually(_check_symbol),
    kinds=frozenset(["function", "type", "field"]),
    examples=(
        RuleExample(
            "A type that contradicts the annotation",
            "client.py",
            '''
            def connect(port: int):
                """Connect to the local server.

                Args:
                    port (str): Where the server listens.
                """
                return open_socket("localhost", port)
            ''',
            "",
        ),
        RuleExample(
            "A Boolean from a function that returns a number",
            "Queue.java",
            """
            class Queue {
                /** @return true if the queue has items */
                int size() { return count; }
            }
            """,
            "",
        ),
        RuleExample(
            "A description of the type in other words",
            "stats.py",
            '''
            def total(values: list[float] | None):
                """Add up the values.

                Args:
                    values (sequence of numbers): The terms.
                """
                return sum(values or [])
            ''',
            None,
        ),
    ),
)
