"""The comment documents a parameter that does not exist, or lacks one that the change added."""

from collections.abc import Iterator
from dataclasses import replace

from engine.candidates import Candidate
from engine.rules.base import Rule, RuleContext, RuleExample, check_individually
from engine.rules.stale_param import NAME
from engine.rules.stale_param.attributes import check_attribute_entries
from engine.rules.stale_param.parameter_tags import check_parameter_tags
from engine.rules.stale_param.references import check_parameter_references
from engine.rules.stale_param.signatures import create_callable_context
from engine.rules.stale_param.type_parameters import check_type_parameters


def _check(context: RuleContext) -> Iterator[Candidate]:
    if callable_context := create_callable_context(context):
        candidates = [*check_parameter_tags(callable_context), *check_parameter_references(callable_context)]
        yield from (replace(candidate, symbol=context.symbol) for candidate in candidates)
    yield from check_type_parameters(context)
    yield from check_attribute_entries(context)


RULE = Rule(
    NAME,
    "The comment documents or names a parameter that does not exist, or the change added one to a complete list.",
    check_individually(_check),
    (
        RuleExample(
            "A renamed parameter, in its tag and in the prose",
            "Reader.java",
            """
            class Reader {
                /**
                 * Skips at most {@code count} bytes.
                 * @param count how far to go
                 */
                void skip(int limit) { position += limit; }
            }
            """,
            "* Skips at most {@code limit} bytes.\n* @param limit how far to go",
            before=("limit", "count"),
        ),
        RuleExample(
            "A removed parameter",
            "fetch.py",
            '''
            def fetch(url):
                """Download a page.

                Args:
                    url: Where it is.
                    retries: How often to try.
                """
                return session.get(url)
            ''',
            "url: Where it is.",
        ),
        RuleExample(
            "An added parameter",
            "area.ts",
            """
            /**
             * Measures a box.
             * @param width - the first side
             */
            export function area(width: number, depth: number) { return width * width; }
            """,
            "",
            before=(", depth: number", ""),
        ),
        RuleExample(
            "A constructor's parameter in the class docstring",
            "cache.py",
            '''
            class Cache:
                """Stores responses.

                :param size: The entry count.
                """

                def __init__(self, capacity):
                    self.entries = Entries(capacity)
            ''',
            ":param capacity: The entry count.",
            before=("capacity", "size"),
        ),
        RuleExample(
            "A type parameter",
            "Pool.java",
            """
            /**
             * Reuses objects.
             * @param <T> the pooled type
             */
            class Pool<E> {}
            """,
            "* @param <E> the pooled type",
        ),
        RuleExample(
            "Destructured properties",
            "Card.tsx",
            """
            /**
             * Shows a card.
             * @param props - what to show
             */
            export function Card({ title }: Props) { return <h1>{title}</h1>; }
            """,
            None,
        ),
        RuleExample(
            "A list of names, and a direction",
            "size.c",
            """
            /**
             * Resizes the window.
             * @param[in] w,h the new size
             */
            void resize(int w, int h) { apply(w, h); }
            """,
            None,
        ),
    ),
    kinds=frozenset(["function", "type", "field"]),
    checks_tags=True,
)
