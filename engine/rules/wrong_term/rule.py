"""The comment has a word, number or name that describes another symbol, and not the documented one."""

from collections.abc import Iterator

from engine.candidates import Candidate
from engine.rules.base import Rule, RuleContext, RuleExample, check_individually
from engine.rules.wrong_term import NAME
from engine.rules.wrong_term.copied_text import check_copied_text
from engine.rules.wrong_term.opening_names import check_opening_name
from engine.rules.wrong_term.opposite_terms import check_opposite_terms
from engine.rules.wrong_term.repeated_names import check_repeated_name
from engine.rules.wrong_term.self_names import check_file_name, check_owner_name, check_type_name

_DESCRIPTION_CHECKS = (check_owner_name, check_copied_text, check_opposite_terms, check_repeated_name)
_CHECKS_BY_KIND = {
    "function": (check_opening_name, check_type_name, *_DESCRIPTION_CHECKS),
    "type": (check_opening_name, check_type_name, *_DESCRIPTION_CHECKS),
    "field": (check_opening_name, *_DESCRIPTION_CHECKS),
    "module": (check_file_name, check_repeated_name),
}


def _check(context: RuleContext) -> Iterator[Candidate]:
    """Yield the candidates of the first check that has any, because one copied comment can fail several."""
    for check in _CHECKS_BY_KIND[context.symbol.kind]:
        if candidates := list(check(context)):
            yield from candidates
            return


RULE = Rule(
    NAME,
    "The comment has the opposite term, text that was copied from a sibling and describes only that sibling, another "
    "declaration's name in place of its own, or one name twice.",
    check_individually(_check),
    (
        RuleExample(
            "Copied comment",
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
            "The change inverts the code under its comment",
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
