"""The `stale-example` rule: an example uses this repository's API with a name or arguments that it does not have."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine.candidates import Candidate
from engine.comments.example_code import parse_example
from engine.comments.examples import Example, find_examples
from engine.comments.parsed_doc import is_code_block, parse_doc
from engine.index.symbol_table import RepositoryIndex
from engine.parsing.languages import detect_language
from engine.parsing.languages.calls.grammars import GRAMMARS_BY_LABEL, CallGrammar
from engine.patterns import compile_lazily
from engine.rules.base import Rule, RuleContext, RuleExample
from engine.rules.stale_example import NAME
from engine.rules.stale_example.evaluation import Evaluator
from engine.rules.stale_example.former_names import find_former_names
from engine.rules.stale_example.signature_changes import SignatureChanges, find_affected_symbols
from engine.rules.stale_example.values import Mismatch
from engine.types.finding import Edit
from engine.types.symbol import PageBlock, Symbol

_CONTEXT_LENGTH = 200
_CODE_SYNTAX = compile_lazily(r"[(;]|:=|\bimport\b")
# Text that presents the code beside it as a mistake, or as a sketch.
_COUNTEREXAMPLE = compile_lazily(
    r"(?i)\b(?:wrong|incorrect|bad|invalid|don't|do not|won't|will not|not work|fails?|raises?|throws?|traceback"
    r"|old|removed|used to|instead of|hypothetical|pseudo\w*|proposed)\b"
    r"|[a-z]Error:|\bbefore:|(?:#|//) *(?:before|error)\b"
)

# A mismatch's block is identified by its first line. The symbol is the paragraph or heading in front of that block.
_PageMismatches = dict[int, tuple[list[Mismatch], Symbol | None]]


def _find_primary_grammar(index: RepositoryIndex) -> CallGrammar | None:
    """Return the grammar of the language with the most files."""
    languages = Counter(language.name for language in map(detect_language, index.repository.paths) if language)
    return GRAMMARS_BY_LABEL[languages.most_common(1)[0][0]] if languages else None


def _evaluate_examples(
    context: RuleContext, examples: Sequence[Example], evaluators: dict[CallGrammar, Evaluator]
) -> Iterator[Mismatch]:
    for example in examples:
        default_grammar = None if example.language else context.environment.index.get_view(_find_primary_grammar)
        snippet = parse_example(example, default_grammar) if _CODE_SYNTAX.search(example.code) else None
        if snippet is None:
            continue
        if snippet.grammar not in evaluators:
            evaluators[snippet.grammar] = Evaluator(context, snippet.grammar)
        # A missing parenthesis attaches each later call to the wrong receiver.
        is_unbalanced = snippet.has_syntax_error and example.code.count("(") > example.code.count(")")
        mismatches = evaluators[snippet.grammar].find_mismatches(snippet, example.code)
        if not is_unbalanced:
            yield from (replace(mismatch, offset=example.start + mismatch.offset) for mismatch in mismatches)


def _evaluate_page(context: RuleContext) -> _PageMismatches:
    evaluators: dict[CallGrammar, Evaluator] = {}
    mismatches_by_line: _PageMismatches = {}
    introduction = None
    for block in context.file.other_symbols:
        if isinstance(block, PageBlock) and block.construct == "heading":
            for evaluator in evaluators.values():
                evaluator.start_section()
        if mismatches := list(_evaluate_examples(context, find_examples(block), evaluators)):
            mismatches_by_line[block.line] = mismatches, introduction
        introduction = None if is_code_block(block) else block
    return mismatches_by_line


def _is_intended(context: RuleContext, mismatch: Mismatch, introduction: Symbol | None) -> bool:
    """Return whether the text around `mismatch` presents the code as another version's, or as a mistake."""
    text, offset, parsed_doc = context.text, mismatch.offset, parse_doc(context.symbol)
    sentence = parsed_doc.find_sentence(offset)
    if introduction:
        previous_sentences = parse_doc(introduction).sentences[-1:]
    else:
        previous_sentences = [parsed_doc.find_sentence(sentence.start - 1)]
    if any(other.is_historical for other in (sentence, *previous_sentences)):
        return True
    previous_lines = text[max(0, offset - _CONTEXT_LENGTH) : offset].split("\n")[-3:]
    following_lines = text[offset : offset + _CONTEXT_LENGTH].split("\n")[:2]
    # The call was valid and in the documentation before the change, so it did not illustrate this mistake.
    if mismatch.cause and context.old_comment_contains(following_lines[0].partition(")")[0]):
        return False
    lead_in = introduction.doc.raw[-_CONTEXT_LENGTH:] if introduction and introduction.doc else ""
    return bool(_COUNTEREXAMPLE.search("\n".join([lead_in, *previous_lines]) + "\n".join(following_lines)))


def _create_candidates(
    context: RuleContext, mismatches: Sequence[Mismatch], introduction: Symbol | None = None
) -> Iterator[Candidate]:
    """Yield one candidate for each name. In unchanged documentation, only a mismatch that the change causes counts."""
    groups: dict[str, list[Mismatch]] = {}
    for mismatch in sorted(mismatches, key=lambda mismatch: (mismatch.cause is None, mismatch.offset)):
        if (context.is_changed or mismatch.cause) and not _is_intended(context, mismatch, introduction):
            groups.setdefault(mismatch.name, []).append(mismatch)
    for name, group in groups.items():
        first = group[0]
        kind, evidence, edits = first.kind, dict(first.evidence), []
        if similar_name := first.similar_name:
            kind = replace(kind, template=kind.template + " The nearest name is {similar_name}.")
            evidence["similar_name"] = similar_name
            offsets = [other.offset for other in group if other.is_fixable and other.similar_name == similar_name]
            edits = [Edit(offset, offset + len(name), similar_name) for offset in offsets if first.is_fixable]
        candidate = context.create_candidate(
            kind, (first.offset, first.offset + len(name)), fix=edits, cause=first.cause
        )
        yield replace(candidate, evidence=evidence)


def _check_symbols(contexts: Sequence[RuleContext]) -> Iterator[Iterator[Candidate]]:
    pages: dict[str, _PageMismatches] = {}
    for context in contexts:
        symbol = context.symbol
        if not (context.is_changed or context.environment.get_shared(SignatureChanges).is_affected(symbol)):
            yield iter(())
        elif is_code_block(symbol):
            if symbol.path not in pages:
                pages[symbol.path] = _evaluate_page(context)
            yield _create_candidates(context, *pages[symbol.path].get(symbol.line, ([], None)))
        else:
            examples = find_examples(symbol)
            mismatches = [*_evaluate_examples(context, examples, {}), *find_former_names(context, examples)]
            yield _create_candidates(context, mismatches)


RULE = Rule(
    NAME,
    "An example calls this repository's API with a name, keyword or argument count that it does not have.",
    _check_symbols,
    kinds=frozenset(["function", "type", "field", "module", "page"]),
    checks_unchanged=True,
    find_affected=find_affected_symbols,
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
            "A change that removes a parameter, under an example that it does not edit",
            "README.md",
            """
            ```python
            from mail import deliver

            deliver(message, 3)
            ```
            """,
            "",
            before=("def deliver(message)", "def deliver(message, attempts)"),
            other_files={"mail.py": "def deliver(message):\n    outbox.append(message)"},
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
