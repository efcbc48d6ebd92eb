"""Score a model on labelled cases, with the requests and the verification of a review."""

import json
import tomllib
from collections.abc import Sequence, Set
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from engine.candidates import Candidate
from engine.classifiers.model_card import Card
from engine.diff.comparison import compare_sources
from engine.errors import InputError
from engine.index.memory_repository import MemoryRepository
from engine.index.retrieval.code_lines import list_code_lines
from engine.index.retrieval.passages import Passage, list_passages
from engine.index.symbol_table import RepositoryIndex
from engine.judging.exchange import run_self_test, send_requests
from engine.judging.hunks import align_lines
from engine.judging.planning import ReviewPlanner
from engine.judging.replies import parse_reply
from engine.judging.requests import JudgeRequest, build_request
from engine.judging.selection import select_passages
from engine.judging.self_test import build_self_test
from engine.judging.verification import verify_claims
from engine.parsing.files import extract_symbols
from engine.patterns import compile_lazily
from engine.types.chat import ChatModel
from engine.types.parsed_file import ParsedFile
from engine.types.source import Source, UnreadableError

_ROW_FORMAT = "`comment`, `code` and a boolean `is_wrong`; or `old_comment`, `new_comment` and `new_code`"
_EDIT = compile_lazily(r"«([^«→»]*)→([^«→»]*)»")
_UNLIMITED_BUDGET = 10**9
_MIN_RECALL = 0.7


@dataclass(frozen=True)
class LabelledCase:
    requests: Sequence[JudgeRequest]
    # For each false statement, its path and the lines in which a finding counts.
    false_statements: Sequence[tuple[str, Set[int]]]


def _create_change_case(texts_by_path: dict[str, str], false_texts: Sequence[str]) -> LabelledCase:
    old, new = (
        [Source(path, _EDIT.sub(side, text).encode()) for path, text in texts_by_path.items()]
        for side in (r"\1", r"\2")
    )
    comparison = compare_sources(set(old) - set(new), [source for source in new if source not in old])
    index = RepositoryIndex(MemoryRepository(new), comparison.files)
    selection = select_passages(comparison, index, lambda _: frozenset())
    false_statements = [
        (source.path, {number})
        for source in new
        for number, line in enumerate(source.lines, 1)
        if any(text in line for text in false_texts)
    ]
    plan = ReviewPlanner(selection, index).plan_requests(_UNLIMITED_BUDGET)
    return LabelledCase(plan.requests, false_statements)


def load_bundled_cases() -> list[LabelledCase]:
    text = files("engine.judging").joinpath("evaluation_cases.toml").read_text(encoding="utf-8")
    return [_create_change_case(case["files"], case["false"]) for case in tomllib.loads(text).values()]


def _create_row_case(comment: str, code: str, old_code: str, *, is_wrong: bool) -> LabelledCase:
    """A row names no language, so its comment is read as a page and its code as plain lines."""
    page = extract_symbols(Source("comment.md", comment.encode(errors="replace")))
    old, new = (ParsedFile(Source("code", text.encode(errors="replace")), ()) for text in (old_code or code, code))
    request = build_request(
        page.get_view(list_passages), [*new.get_view(list_code_lines), *align_lines(old, new, "code")]
    )
    lines = set(range(1, len(page.source.lines) + 1))
    return LabelledCase([request] if request.passages else [], [(page.source.path, lines)] if is_wrong else [])


def _parse_row(row: Any) -> list[LabelledCase]:
    if "is_wrong" in row:
        code, labels = row["code"], [(row["comment"], row["is_wrong"])]
    else:
        code, labels = row["new_code"], [(row["old_comment"], True), (row["new_comment"], False)]
    old_code = row.get("old_code") or ""
    for comment, is_wrong in labels:
        if not isinstance(is_wrong, bool) or not all(isinstance(text, str) for text in (comment, code, old_code)):
            raise TypeError
    return [_create_row_case(comment, code, old_code, is_wrong=is_wrong) for comment, is_wrong in labels]


def read_labelled_cases(path: Path) -> list[LabelledCase]:
    cases = []
    for line_number, line in enumerate(path.read_bytes().splitlines(), start=1):
        try:
            cases += _parse_row(json.loads(line)) if line.strip() else []
        except (ValueError, KeyError, TypeError, RecursionError, UnreadableError):
            raise InputError(f"{path}:{line_number}: expected a JSON object with {_ROW_FORMAT}") from None
    return cases


def _covers(item: Candidate | Passage, statement: tuple[str, Set[int]]) -> bool:
    assert item.symbol.doc
    span = (item.start, item.end) if isinstance(item, Passage) else item.span
    first_line, last_line = (item.symbol.doc.get_position(offset)[0] for offset in span)
    return item.symbol.path == statement[0] and not statement[1].isdisjoint(range(first_line, last_line + 1))


def _count_true_passages(case: LabelledCase) -> int:
    passages = {passage for request in case.requests for passage in request.passages}
    return sum(not any(_covers(passage, statement) for statement in case.false_statements) for passage in passages)


def _give_advice(card: Card, max_false_alarm_rate: float) -> str:
    if card["self_test"] == "failed":
        return "The model fails the self-test, so it judges nothing in a review."
    if card["unanswered_requests"] or card["self_test"] == "unanswered":
        return "Some requests have no valid reply, and their statements count as not found."
    if card["false_alarm_rate"] > max_false_alarm_rate:
        return f"The false-alarm rate exceeds {max_false_alarm_rate:g}; use a more capable model."
    if card["recall"] < _MIN_RECALL:
        return "The model misses many false statements; a more capable one finds more."
    return "The model is suitable on these cases. They are too few to confirm a low false-alarm rate."


def evaluate_judge(model: ChatModel, cases: Sequence[LabelledCase], max_false_alarm_rate: float) -> Card:
    """Return the recall and the false reports of `model`. Raises InputError unless `cases` have both labels."""
    false_count, true_count = sum(len(case.false_statements) for case in cases), sum(map(_count_true_passages, cases))
    if not false_count or not true_count:
        raise InputError("expected at least one wrong and one true comment")
    requests = [request.chat for case in cases for request in case.requests]
    model.log_estimate([build_self_test().chat, *requests])
    self_test, self_test_usage = run_self_test(model)
    outcomes, usage = send_requests(requests, model, parse_reply)
    usage += self_test_usage
    remaining_outcomes = iter(outcomes)
    found_count = fix_count = false_alarm_count = 0
    for case in cases:
        replies = zip(case.requests, remaining_outcomes, strict=False)
        candidates = [
            c for request, claims in replies if not isinstance(claims, str) for c in verify_claims(claims, request)
        ]
        for statement in case.false_statements:
            matches = [candidate for candidate in candidates if _covers(candidate, statement)]
            found_count += bool(matches)
            fix_count += any(candidate.fix for candidate in matches)
        false_alarm_count += sum(
            not any(_covers(c, statement) for statement in case.false_statements) for c in candidates
        )
    causes = [outcome for outcome in outcomes if isinstance(outcome, str)]
    card: Card = {
        "comments": {"wrong": false_count, "true": true_count},
        "self_test": self_test.status,
        "found": found_count,
        "found_with_fix": fix_count,
        "recall": round(found_count / false_count, 4),
        "false_alarms": false_alarm_count,
        "false_alarm_rate": round(false_alarm_count / true_count, 4),
        "unanswered_requests": {cause: causes.count(cause) for cause in causes},
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
    }
    return card | {"advice": _give_advice(card, max_false_alarm_rate)}
