"""The `stale-example` rule: an example uses this repository's API with a name or arguments that it does not have."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine.comments.example_code import parse_example
from engine.comments.examples import Example, find_examples
from engine.fixes import Edit
from engine.index.similar_names import is_misspelling
from engine.parsing.languages.calls.grammars import CallGrammar
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import Rule, RuleContext, RuleExample
from engine.rules.stale_example.copied_examples import find_wrong_callee
from engine.rules.stale_example.evaluation import Evaluator
from engine.rules.stale_example.namespaces import NamespaceResolver
from engine.rules.stale_example.values import Mismatch
from engine.types.finding import Finding, quote_code
from engine.types.symbol import PageBlock

NAME = "stale-example"
_MAX_FINDINGS = 10
_CONTEXT_LENGTH = 200
_CODE_SYNTAX = compile_lazily(r"[(;]|:=|\bimport\b")
# Text that presents the code beside it as a mistake, or as another version's API.
_COUNTEREXAMPLE = compile_lazily(
    r"(?i)\b(?:wrong|incorrect|bad|invalid|don't|do not|won't|will not|no longer|not work|fails?|raises?|throws?"
    r"|traceback|before:|previously|old|legacy|deprecated|removed|used to|instead of|hypothetical|pseudo\w*|proposed)\b"
    r"|[a-z]Error:|(?:#|//) *(?:before|error)\b"
)


def _is_counterexample(text: str, offset: int) -> bool:
    """Return whether the line at `offset`, or one of the lines around it, calls the code wrong."""
    previous_lines = text[max(0, offset - _CONTEXT_LENGTH) : offset].split("\n")[-3:]
    following_lines = text[offset : offset + _CONTEXT_LENGTH].split("\n")[:2]
    return bool(_COUNTEREXAMPLE.search("\n".join(previous_lines) + "\n".join(following_lines)))


def _evaluate_examples(
    context: RuleContext, examples: Sequence[Example], evaluators: dict[CallGrammar, Evaluator]
) -> Iterator[Mismatch]:
    index, owner = context.environment.index, None if context.symbol.kind == "page" else context.symbol
    for example in examples:
        if not _CODE_SYNTAX.search(example.code):
            continue
        snippet = parse_example(
            example, None if example.language else index.get_view(NamespaceResolver).primary_grammar
        )
        if snippet is None:
            continue
        grammar = snippet.grammar
        # A missing parenthesis attaches each later call to the wrong receiver.
        is_unbalanced = snippet.has_syntax_error and example.code.count("(") > example.code.count(")")
        if grammar not in evaluators:
            evaluators[grammar] = Evaluator(index, context.file, grammar, owner)
        for mismatch in evaluators[grammar].find_mismatches(snippet, example.code):
            if mismatch.similar_name or not is_unbalanced:
                yield replace(mismatch, offset=example.start + mismatch.offset)


def _evaluate_page(context: RuleContext) -> dict[int, list[Mismatch]]:
    """Return the mismatches of each code block of the page of `context`, by its first line."""
    evaluators: dict[CallGrammar, Evaluator] = {}
    mismatches_by_line, introduction = {}, ""
    for block in context.file.other_symbols:
        if not isinstance(block, PageBlock) or block.doc is None:
            continue
        if block.construct == "heading":
            for evaluator in evaluators.values():
                evaluator.start_section()
        mismatches = list(_evaluate_examples(context, find_examples(block), evaluators))
        if mismatches and not _COUNTEREXAMPLE.search(introduction[-_CONTEXT_LENGTH:]):
            mismatches_by_line[block.line] = mismatches
        introduction = block.doc.raw if block.construct != "code" else ""
    return mismatches_by_line


def _evaluate_comment(context: RuleContext) -> list[Mismatch]:
    examples = find_examples(context.symbol)
    if not examples:
        return []
    return [*_evaluate_examples(context, examples, {}), *filter(None, [find_wrong_callee(context, examples)])]


def _create_findings(context: RuleContext, mismatches: Sequence[Mismatch]) -> Iterator[Finding]:
    groups: dict[str, list[Mismatch]] = {}
    for mismatch in sorted(mismatches, key=lambda mismatch: mismatch.offset):
        if not _is_counterexample(context.text, mismatch.offset):
            groups.setdefault(mismatch.name, []).append(mismatch)
    for name, group in list(groups.items())[:_MAX_FINDINGS]:
        message, similar_name, edits = group[0].message, group[0].similar_name, []
        if similar_name:
            message += f" The nearest name is {quote_code(similar_name)}."
            if is_misspelling(name, similar_name) and not similar_name.startswith("_"):
                offsets = [each.offset for each in group if each.similar_name == similar_name]
                edits = [Edit(offset, offset + len(name), similar_name) for offset in offsets]
        yield context.create_finding(NAME, group[0].offset, name, message, confidence.HIGH, edits)


def _check_symbols(contexts: Sequence[RuleContext]) -> Iterator[Iterator[Finding]]:
    pages: dict[str, dict[int, list[Mismatch]]] = {}
    for context in contexts:
        symbol = context.symbol
        if not isinstance(symbol, PageBlock):
            yield _create_findings(context, _evaluate_comment(context))
            continue
        if symbol.construct == "code" and symbol.path not in pages:
            pages[symbol.path] = _evaluate_page(context)
        yield _create_findings(context, pages.get(symbol.path, {}).get(symbol.line, []))


RULE = Rule(
    NAME,
    "An example calls this repository's API with a name, keyword or argument count that it does not have.",
    _check_symbols,
    kinds=frozenset(["function", "type", "field", "module", "page"]),
    examples=(
        RuleExample(
            "A keyword that the function does not have",
            "retry.py",
            '''
            def retry(task, max_attempts=3):
                """Run the task until it succeeds.

                >>> retry(upload, max_attemps=5)
                """
                return any(task() for _ in range(max_attempts))
            ''',
            ">>> retry(upload, max_attempts=5)",
        ),
        RuleExample(
            "A page that passes too many arguments",
            "README.md",
            """
            ```java
            ConnectionPool pool = new ConnectionPool();
            pool.resize(4, 16);
            ```
            """,
            "",
            other_files={"ConnectionPool.java": "public class ConnectionPool { public void resize(int size) {} }"},
        ),
        RuleExample(
            "A function that takes any keyword",
            "retry.py",
            '''
            def retry(task, **options):
                """Run the task until it succeeds.

                >>> retry(upload, delay=5)
                """
                return schedule(task, options)
            ''',
            None,
        ),
    ),
)
