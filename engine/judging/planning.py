"""Build the requests of a review, within a token budget."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from engine.index.retrieval.code_lines import CodeLine
from engine.index.retrieval.passages import Passage, find_parent_passage, list_preceding_passages
from engine.index.symbol_table import RepositoryIndex
from engine.judging.excerpts import find_definitions, get_attached_code, get_declaration_line
from engine.judging.hunks import Hunk
from engine.judging.kinds import WRONG_CLAIM
from engine.judging.partition import Part, partition_change
from engine.judging.requests import JudgeRequest, build_request, measure_code, measure_passage
from engine.judging.selection import OWN_SCORE, Selection
from engine.types.finding import Cause

# The characters of retrieved passages in a request: for its first edit of existing code, for each other one, in all,
# and if it only adds symbols.
_FIRST_EDIT_LENGTH = 28_000
_OTHER_EDIT_LENGTH = 3_000
_MAX_RETRIEVED_LENGTH = 40_000
_ADDITION_LENGTH = 3_000
# The characters of definitions in a request: at least, for each character of new text, and at most.
_MIN_DEFINITION_LENGTH = 5_000
_DEFINITION_RATIO = 3
_MAX_DEFINITION_LENGTH = 16_000
_PRECEDING_COUNT = 3
# A new symbol's passages rank as if they were this many times further down.
_ADDITION_RANK_FACTOR = 4
# Tried in order until the requests fit the budget: whether unrelated files share requests, and the share of the
# lengths above. Fixed steps keep the requests unchanged when a later push adds a little to the change.
_STEPS = ((False, 1.0), (False, 0.6), (True, 1.0), (True, 0.6), (True, 0.3), (True, 0.15))


@dataclass(frozen=True)
class Plan:
    # In order of priority.
    requests: Sequence[JudgeRequest]
    # The passages that a larger budget would add.
    unread_count: int


def _exclude_ignored(passages: Iterable[Passage | None]) -> list[Passage]:
    return [passage for passage in passages if passage and not passage.symbol.ignores_rule(WRONG_CLAIM.rule)]


class ReviewPlanner:
    def __init__(self, selection: Selection, index: RepositoryIndex) -> None:
        self._selection = selection
        self._index = index

    def _rank_passages(self, part: Part) -> list[tuple[int, Passage, Hunk]]:
        """Merge the rankings of the hunks of `part`, which take turns. Their own comments all have rank 0."""
        entries = []
        for hunk in part.hunks:
            step = _ADDITION_RANK_FACTOR if hunk.is_new_symbol else 1
            for rank, (passage, score) in enumerate(self._selection.rankings.get(hunk, {}).items(), 1):
                entries.append((0 if score == OWN_SCORE else rank * step, passage, hunk))
        return sorted(entries, key=lambda entry: entry[0])

    def _retrieve_passages(self, part: Part, share: float) -> dict[Passage, Hunk]:
        """Return the passages for `part`, each with the hunk that ranks it highest."""
        allowance = (
            _FIRST_EDIT_LENGTH + _OTHER_EDIT_LENGTH * (part.edit_count - 1) if part.edit_count else _ADDITION_LENGTH
        )
        retrieved: dict[Passage, Hunk] = {}
        paths, length = set(), 0
        for rank, passage, hunk in self._rank_passages(part):
            if passage not in retrieved:
                length += measure_passage(passage) + measure_code(get_declaration_line(passage))
                length += 0 if passage.path in paths else len(passage.path)
                if length > share * (min(allowance, _MAX_RETRIEVED_LENGTH) if rank else _MAX_RETRIEVED_LENGTH):
                    break
                retrieved[passage] = hunk
                paths.add(passage.path)
        return retrieved

    def _find_described_code(self, passages: Sequence[Passage], part: Part, share: float) -> list[CodeLine]:
        """Return the code that `passages` are attached to, and the definitions that they need."""
        attached = [line for passage in passages for line in get_attached_code(passage)]
        length = _MIN_DEFINITION_LENGTH + _DEFINITION_RATIO * sum(map(measure_passage, part.new_passages))
        shown = [*attached, *(line for hunk in part.hunks for line in hunk.lines)]
        max_length = int(share * min(length, _MAX_DEFINITION_LENGTH))
        return attached + find_definitions(passages, shown, self._index, max_length)

    def _build_request(self, part: Part, share: float) -> JudgeRequest | None:
        retrieved = self._retrieve_passages(part, share)
        code = [line for hunk in part.hunks for line in hunk.lines]
        # The passages in front of a new one often name its subject.
        preceding = (other for new in part.new_passages for other in list_preceding_passages(new, _PRECEDING_COUNT))
        described = list(dict.fromkeys([*part.new_passages, *_exclude_ignored(preceding)]))
        code += self._find_described_code(described, part, share)
        if not code or not (retrieved or part.new_passages):
            return None
        code += [line for passage in retrieved for line in get_declaration_line(passage)]
        causes: dict[CodeLine | Passage, Cause] = {passage: hunk.cause for passage, hunk in retrieved.items()}
        causes |= {line: hunk.cause for hunk in part.hunks for line in hunk.changed_lines}
        parents = _exclude_ignored(map(find_parent_passage, [*described, *retrieved]))
        return build_request([*described, *retrieved, *parents], code, self._selection.new_lines, causes)

    def _fill_budget(self, parts: Iterable[Part], share: float, token_budget: int) -> tuple[list[JudgeRequest], bool]:
        """Return the requests of the first `parts` that fit `token_budget`, and whether those are all."""
        requests: list[JudgeRequest] = []
        for part in parts:
            if request := self._build_request(part, share):
                token_budget -= request.chat.estimated_tokens
                if token_budget < 0:
                    return requests, False
                requests.append(request)
        return requests, True

    def plan_requests(self, token_budget: int) -> Plan:
        hunks, new_passages = self._selection.hunks, self._selection.new_passages
        partitions = {flag: partition_change(hunks, new_passages, is_merged=flag) for flag in (False, True)}
        for step, (is_merged, share) in enumerate(_STEPS):
            requests, is_complete = self._fill_budget(partitions[is_merged], share, token_budget)
            if is_complete and step == 0:
                return Plan(requests, 0)
            if is_complete:
                break
        selected = {passage for part in partitions[is_merged] for passage in self._retrieve_passages(part, 1)}
        selected.update(() if is_complete else new_passages)
        return Plan(requests, len(selected.difference(*(request.passages for request in requests))))
