"""The `dead-reference` rule: a link, tag or code-formatted name of this repository resolves to nothing."""

from collections.abc import Iterator

from engine.candidates import Candidate
from engine.rules.base import ALL_KINDS, Rule, RuleContext, RuleExample, check_individually
from engine.rules.dead_reference import NAME
from engine.rules.dead_reference.links import check_links, find_affected_blocks
from engine.rules.dead_reference.names import check_names


def _check_symbol(context: RuleContext) -> Iterator[Candidate]:
    if context.symbol.kind == "page":
        yield from check_links(context)
    if context.is_changed:
        yield from check_names(context)


RULE = Rule(
    NAME,
    "A name of this repository resolves to nothing or is misspelled, or a page links to a missing file or heading.",
    check_individually(_check_symbol),
    kinds=ALL_KINDS,
    checks_unchanged=True,
    find_affected=find_affected_blocks,
    examples=(
        RuleExample(
            "A member that the type does not have",
            "Pool.java",
            """
            /** Lends connections until {@link #shutDown} is called. */
            class Pool {
                void shutdown() { open = false; }
            }
            """,
            "/** Lends connections until {@link #shutdown} is called. */",
        ),
        RuleExample(
            "A page that names a method",
            "README.md",
            "Call `Session.close_all()` before the process exits.",
            "",
            other_files={"session.py": "class Session:\n    def close(self):\n        self.open = False\n"},
        ),
        RuleExample(
            "A misspelled name without markup",
            "timeouts.c",
            """
            // Must be below idle_timout.
            int retry_delay;
            int idle_timeout;
            """,
            "// Must be below idle_timeout.",
        ),
        RuleExample(
            "A link to a missing heading",
            "README.md",
            "See [the options](docs/usage.md#options).",
            "",
            other_files={"docs/usage.md": "# Usage\n\n## Flags\n"},
        ),
        RuleExample(
            "A member that may be inherited from another project",
            "Names.java",
            """
            import java.util.ArrayList;

            /** Call {@link #trimToSize} after loading. */
            class Names extends ArrayList<String> {}
            """,
            None,
        ),
    ),
)
