"""Run the rules on a batch of symbols, and keep one candidate for each mistake."""

from collections.abc import Callable, Iterator, Sequence, Set

from engine.candidates import Candidate
from engine.parsing.file_classification import is_test_path
from engine.pipeline.deduplication import deduplicate_candidates
from engine.rules.base import Rule, RuleContext
from engine.rules.coverage import MAX_COMMENT_LENGTH, is_oversized
from engine.rules.registry import RULES
from engine.types.finding import SkippedFile

# Returns the names of the rules that are disabled for a path.
DisabledRules = Callable[[str], Set[str]]


def _select_checkable(contexts: Sequence[RuleContext]) -> Iterator[int]:
    """Yield the indexes of the contexts that the rules read, and record each oversized comment as unread."""
    for index, context in enumerate(contexts):
        symbol, doc = context.symbol, context.symbol.doc
        if symbol.test or is_test_path(symbol.path):
            continue
        if doc and is_oversized(doc):
            reason = f"a comment or block of over {MAX_COMMENT_LENGTH:,} characters"
            lines = doc.line, doc.line + doc.raw.count("\n")
            context.environment.coverage.record_unread(SkippedFile(symbol.path, reason, lines))
        else:
            yield index


def _applies_to(rule: Rule, context: RuleContext, get_disabled_rules: DisabledRules) -> bool:
    symbol = context.symbol
    if symbol.kind not in rule.kinds or not (context.is_changed or rule.checks_unchanged):
        return False
    if rule.requires_doc:
        return symbol.doc is not None
    return symbol.doc is None and context.old_symbol is None and rule.name not in get_disabled_rules(symbol.path)


def collect_candidates(
    contexts: Sequence[RuleContext], get_disabled_rules: DisabledRules = lambda _: frozenset()
) -> list[list[Candidate]]:
    """Return the candidates of each of `contexts`.

    A disabled rule that checks documentation still runs, so that no other rule reports its mistakes.
    """
    results: list[list[Candidate]] = [[] for _ in contexts]
    checkable = list(_select_checkable(contexts))
    for rule in RULES:
        indexes = [index for index in checkable if _applies_to(rule, contexts[index], get_disabled_rules)]
        if rule.check and indexes:
            for index, candidates in zip(indexes, rule.check([contexts[index] for index in indexes]), strict=True):
                results[index] += candidates
    return [deduplicate_candidates(candidates) for candidates in results]


def select_enabled(candidates: Sequence[Candidate], get_disabled_rules: DisabledRules) -> list[Candidate]:
    """Return the candidates whose rule neither the settings nor a `docverb: ignore` directive turns off."""
    return [
        candidate
        for candidate in candidates
        if candidate.kind.rule not in get_disabled_rules(candidate.symbol.path)
        if not candidate.symbol.ignores_rule(candidate.kind.rule)
    ]
