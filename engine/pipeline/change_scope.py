"""Decide which symbols a review checks, and which of their mistakes the change introduced."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from engine.candidates import Candidate
from engine.diff.comparison import Comparison
from engine.diff.symbol_matching import UNNAMED_KINDS
from engine.parsing.file_classification import is_generated_or_vendored
from engine.rules.base import RuleContext, RuleEnvironment
from engine.rules.coverage import Coverage
from engine.rules.registry import RULES


def list_change_contexts(comparison: Comparison, environment: RuleEnvironment) -> list[RuleContext]:
    """Return a context for each symbol in a changed file, and for each elsewhere that a rule finds affected."""
    contexts = [
        RuleContext(change.symbol, change.file, environment, change.old, change.status != "unchanged")
        for change in comparison.symbol_changes
        if change.status != "removed"
        if change.symbol.doc or change.symbol.path not in comparison.unparsed_old_paths
    ]
    affected = {
        symbol: file for rule in RULES if rule.find_affected for symbol, file in rule.find_affected(environment)
    }
    files = {file.source.path: file for file in affected.values()}
    changed_paths = {file.source.path for file in comparison.files} | {file.path for file in comparison.skipped}
    reviewed_paths = {
        path
        for path, file in files.items()
        if path not in changed_paths
        if not environment.index.repository.is_excluded(path) and not is_generated_or_vendored(file.source)
    }
    return contexts + [
        RuleContext(symbol, files[symbol.path], environment, symbol, is_changed=False)
        for symbol in affected
        if symbol.path in reviewed_paths
    ]


def list_old_contexts(contexts: Sequence[RuleContext], environment: RuleEnvironment) -> dict[int, RuleContext]:
    """Return a context for the old version of each changed symbol that was documented, by its index in `contexts`."""
    comparison = environment.comparison
    assert comparison
    without_change = replace(environment, comparison=None, coverage=Coverage())
    return {
        index: RuleContext(old_symbol, comparison.old_files[old_symbol.path], without_change)
        for index, context in enumerate(contexts)
        if context.is_changed and (old_symbol := context.old_symbol) and old_symbol.doc
    }


def _join_removed_texts(environment: RuleEnvironment) -> dict[str, str]:
    """Return, by path, the page blocks and inline comments that the change removes or edits."""
    texts = defaultdict(list)
    for change in environment.comparison.symbol_changes if environment.comparison else ():
        if change.status == "removed" and change.symbol.kind in UNNAMED_KINDS and change.symbol.doc:
            texts[change.symbol.path].append(change.symbol.doc.raw)
    return {path: "\n".join(parts) for path, parts in texts.items()}


def mark_existing_mistakes(
    context: RuleContext, candidates: Sequence[Candidate], old_candidates: Sequence[Candidate]
) -> list[Candidate]:
    """Return the `candidates` of `context`, with `introduced` cleared on those that its old version also has."""
    old_keys = {candidate.key for candidate in old_candidates}
    # An edited page block or inline comment may have no old version, since it has no name to be matched by.
    is_unmatched = context.old_symbol is None and context.symbol.kind in UNNAMED_KINDS
    old_text = context.environment.get_shared(_join_removed_texts).get(context.symbol.path, "") if is_unmatched else ""

    def is_existing(candidate: Candidate) -> bool:
        if candidate.key in old_keys:
            return not candidate.external_cause
        words = rf"(?<![\w/#-]){re.escape(candidate.words)}(?![\w/#-])"
        return bool(old_text and not candidate.cause and re.search(words, old_text))

    return [replace(candidate, introduced=False) if is_existing(candidate) else candidate for candidate in candidates]
