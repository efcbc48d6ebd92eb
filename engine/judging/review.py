"""Judge the documentation that a change may make false."""

from dataclasses import replace

from engine.diff.comparison import Comparison
from engine.index.retrieval.passages import Passage
from engine.index.retrieval.visibility import IGNORED_REASON
from engine.index.symbol_table import RepositoryIndex
from engine.judging.claims import format_passage_count, judge_requests
from engine.judging.judgment import Judgment
from engine.judging.kinds import WRONG_CLAIM
from engine.judging.planning import ReviewPlanner
from engine.judging.selection import MAX_SEARCHED_HUNKS, DisabledRules, Selection, select_passages
from engine.judging.self_test import build_self_test
from engine.types.chat import Judge
from engine.types.finding import RelatedPassage, SkippedFile, Usage

_RELATED_PASSAGE_COUNT = 5
NO_JUDGE_NOTE = "Statements about behaviour were not checked, because no model is configured to judge them."


def _list_related_passages(selection: Selection) -> tuple[RelatedPassage, ...]:
    """Return the best existing passages for the edits of existing code, at most one for a comment or a section."""
    new_passages = set(selection.new_passages)
    entries: list[tuple[bool, int, Passage, str]] = [
        (hunk.is_new_symbol, rank, passage, hunk.name)
        for hunk, ranking in selection.rankings.items()
        for rank, passage in enumerate(p for p in ranking if p not in new_passages and p.symbol.kind != "inline")
    ]
    related: dict[object, RelatedPassage] = {}
    for _, _, passage, name in sorted(entries, key=lambda entry: entry[:2]):
        related.setdefault(
            (passage.path, passage.headings or passage.doc.line), RelatedPassage(passage.path, passage.line, name)
        )
    return tuple(related.values())[:_RELATED_PASSAGE_COUNT]


def judge_change(
    comparison: Comparison, index: RepositoryIndex, judge: Judge | None, get_disabled_rules: DisabledRules
) -> Judgment:
    if all(WRONG_CLAIM.rule in get_disabled_rules(path) for path in index.repository.paths):
        return Judgment()
    selection = select_passages(comparison, index, get_disabled_rules)
    if judge is None:
        notes = (NO_JUDGE_NOTE,) if selection.new_passages or selection.rankings else ()
        return Judgment(related=_list_related_passages(selection), notes=notes, is_complete=False)
    token_budget = judge.token_budget - build_self_test().chat.estimated_tokens
    plan = ReviewPlanner(selection, index).plan_requests(token_budget)
    judgment = judge_requests(plan.requests, judge)
    limit_notes = []
    if plan.unread_count:
        limit_notes.append(
            f"The model did not judge {format_passage_count(plan.unread_count)}: "
            f"the review exceeds the `token-budget` of {judge.token_budget:,}."
        )
    if selection.unsearched_count:
        limit_notes.append(
            f"No related passages were searched for {selection.unsearched_count:,} changed symbols: "
            f"the limit is {MAX_SEARCHED_HUNKS}."
        )
    ignored_paths = filter(index.repository.is_ignored, (file.source.path for file in comparison.files))
    skipped = (*selection.skipped, *(SkippedFile(path, IGNORED_REASON) for path in ignored_paths))
    return replace(
        judgment,
        related=() if judgment.usage.judged_passages else _list_related_passages(selection),
        usage=judgment.usage + Usage(unjudged_passages=plan.unread_count),
        notes=(*judgment.notes, *limit_notes),
        skipped=skipped,
        is_complete=judgment.is_complete and not limit_notes and not skipped,
    )
