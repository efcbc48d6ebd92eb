"""The comment has a word, number or name that fits another symbol, and not the documented one."""

from collections.abc import Iterator

from engine.rules.base import Rule, RuleContext, RuleExample, check_individually
from engine.rules.wrong_term import NAME
from engine.rules.wrong_term.copied_text import check_copied_text
from engine.rules.wrong_term.counterparts import check_counterpart_terms
from engine.rules.wrong_term.descriptions import check_opposite_in_descriptions
from engine.rules.wrong_term.opposites import check_opposite_in_summary
from engine.rules.wrong_term.repeated_names import check_repeated_names
from engine.rules.wrong_term.self_names import check_self_name
from engine.rules.wrong_term.tag_verbs import check_tag_verbs
from engine.types.finding import Finding

_DESCRIPTION_CHECKS = (check_copied_text, check_opposite_in_descriptions, check_counterpart_terms)
_CHECKS_BY_KIND = {
    "function": (
        check_self_name,
        check_opposite_in_summary,
        *_DESCRIPTION_CHECKS,
        check_tag_verbs,
        check_repeated_names,
    ),
    "type": (check_self_name, *_DESCRIPTION_CHECKS, check_repeated_names),
    "field": (check_self_name, *_DESCRIPTION_CHECKS, check_repeated_names),
    "module": (check_self_name, check_repeated_names),
}


def _check(context: RuleContext) -> Iterator[Finding]:
    """Yield the findings of the first check that has any, because one copied comment can fail several."""
    for check in _CHECKS_BY_KIND[context.symbol.kind]:
        if findings := list(check(context)):
            yield from findings
            return


RULE = Rule(
    NAME,
    "The comment has the opposite term, a word, number or name that fits a sibling and not this symbol, or one name "
    "where it means two.",
    check_individually(_check),
    (
        RuleExample(
            "A twin's comment, pasted",
            "Box.cs",
            """
            public class Box {
                /// <summary>Returns the width in pixels.</summary>
                public int GetWidth() { return width * scale; }

                /// <summary>Returns the width in pixels.</summary>
                public int GetHeight() { return height * scale; }
            }
            """,
            "/// <summary>Returns the height in pixels.</summary>",
        ),
        RuleExample(
            "The change flips the code under its comment",
            "pick.rs",
            """
            /// Returns the smallest of the scores.
            pub fn pick(scores: &[u32]) -> Option<&u32> { scores.iter().max() }
            """,
            "/// Returns the largest of the scores.",
            before=("max", "min"),
        ),
        RuleExample(
            "A field with its sibling's noun",
            "theme.rs",
            """
            pub struct Theme {
                /// The border color of a focused panel.
                pub border_color: Color,
                /// The border color of a focused panel.
                pub shadow_color: Color,
            }
            """,
            "/// The shadow color of a focused panel.",
        ),
        RuleExample(
            "A parameter with another parameter's description",
            "span.h",
            """
            /**
             * Selects a span.
             * @param first_line the first line to select
             * @param last_line the first line to select
             */
            void select_span(int first_line, int last_line);
            """,
            "* @param last_line the last line to select",
        ),
        RuleExample(
            "A constructor that names another type",
            "LineWriter.java",
            """
            class LineWriter {
                /** Creates a new {@link LineReader}. */
                LineWriter() {}
            }
            """,
            "/** Creates a new {@link LineWriter}. */",
            other_files={"LineReader.java": "class LineReader {}"},
        ),
        RuleExample(
            "A tag with the opposite operation",
            "Bus.java",
            """
            class Bus {
                /** @param listener the listener to add */
                void removeListener(Listener listener) { listeners.remove(listener); }
            }
            """,
            "",
        ),
        RuleExample(
            "An alias shares the comment",
            "limits.go",
            """
            package limits

            const (
                // The quota of one tenant.
                TenantQuota = 64
                // The quota of one tenant.
                CustomerQuota = TenantQuota
            )
            """,
            None,
        ),
        RuleExample(
            "Both words belong",
            "Range.java",
            """
            class Range {
                /** Returns the maximum, which is never under the minimum. */
                int getMax() { return max; }
            }
            """,
            None,
        ),
    ),
    kinds=frozenset(["function", "type", "field", "module"]),
    covers_first_sentence=True,
)
