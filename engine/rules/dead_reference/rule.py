"""The `dead-reference` rule: a link, tag or code-formatted name of this repository resolves to nothing."""

from collections.abc import Iterator

from engine.comments.examples import has_commented_out_code
from engine.comments.mentions import get_clause, is_aside
from engine.comments.references import Reference, parse_references
from engine.fixes import Edit
from engine.index.similar_names import is_misspelling
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import ALL_KINDS, Rule, RuleContext, RuleExample, check_individually
from engine.rules.dead_reference.evidence import find_dead_name
from engine.types.finding import Finding, quote_code
from engine.types.symbol import PageBlock

NAME = "dead-reference"
_MAX_REFERENCES = 200
# A sentence that says that the name is gone, or is not there yet.
_ABSENCE = compile_lazily(
    r"(?i)\b(?:removed|obsolete|old(?:er)?|was|were|originally|dropped|future|fixme|there is no|not (?:yet|exist))\b"
)


def _is_current_statement(reference: Reference, context: RuleContext) -> bool:
    offset = reference.offsets[0]
    # A doc tool resolves a link whatever the sentence says.
    if reference.style == "link" and context.symbol.kind != "page":
        return True
    if reference.style == "bare" and context.symbol.kind == "inline" and has_commented_out_code(context.text):
        return False
    return not is_aside(context.text, offset) and not _ABSENCE.search(get_clause(context.text, offset))


def _check_symbol(context: RuleContext) -> Iterator[Finding]:
    symbol = context.symbol
    if isinstance(symbol, PageBlock) and symbol.construct == "code":
        return
    references = parse_references(context.doc, symbol.traits.doc_tool)[:_MAX_REFERENCES]
    for reference in references:
        dead_name = find_dead_name(reference, context)
        if dead_name is None or not _is_current_statement(reference, context):
            continue
        name, similar_name = reference.name, dead_name.similar_name
        message = f"The documentation refers to {quote_code(name)}, but {dead_name.reason}."
        edits = []
        if similar_name:
            message += f" The nearest name is {quote_code(similar_name)}."
            # A module is often named after the class in it.
            if is_misspelling(name, similar_name) and not (
                name.islower() and similar_name[0].isupper() and "_" in name
            ):
                offsets = [other.offsets[-1] for other in references if other.parts == reference.parts]
                edits = [Edit(offset, offset + len(name), similar_name) for offset in offsets]
        yield context.create_finding(NAME, reference.offsets[-1], name, message, confidence.HIGH, edits)


RULE = Rule(
    NAME,
    "A link, tag or code-formatted name that belongs to this repository resolves to nothing, or a name is misspelled.",
    check_individually(_check_symbol),
    kinds=ALL_KINDS,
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
