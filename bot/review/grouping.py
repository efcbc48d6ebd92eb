"""Partition a review's findings by how they are presented."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from bot.review.quotes import list_code_spans
from engine.rules.registry import RULES_BY_NAME
from engine.types.finding import Cause, Finding


@dataclass(frozen=True)
class CauseGroup:
    # In path and line order.
    mentions: Sequence[Finding]

    @property
    def causes(self) -> list[Cause]:
        """The edits that make one change, as when a field and its constructor's parameter are renamed."""
        return list(dict.fromkeys(mention.cause for mention in self.mentions if mention.cause))

    @property
    def cause(self) -> Cause:
        """The one of `causes` with the most general description."""
        return min(self.causes, key=lambda cause: (len(cause.description), cause.path, cause.line))


@dataclass(frozen=True)
class FindingGroups:
    # Each of these is presented by itself, with its fix.
    standalone: Sequence[Finding] = ()
    cause_groups: Sequence[CauseGroup] = ()
    # The findings of `notice` severity that have no fix.
    notices: Sequence[Finding] = ()
    # The findings that the change did not introduce.
    preexisting: Sequence[Finding] = ()

    def list_introduced(self) -> list[Finding]:
        mentions = (mention for group in self.cause_groups for mention in group.mentions)
        return [*self.standalone, *mentions, *self.notices]


def is_notice(finding: Finding) -> bool:
    return RULES_BY_NAME[finding.rule].severity == "notice"


def select_annotated(findings: Iterable[Finding], is_failing: Callable[[Finding], bool]) -> tuple[Finding, ...]:
    """Return the `findings` that get an annotation: the introduced ones, and any that fails the check."""
    return tuple(finding for finding in findings if finding.introduced or is_failing(finding))


def _sort_by_position(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (finding.path, finding.line, finding.columns))


def _get_group_key(cause: Cause) -> tuple[str, ...]:
    """Edits that replace the same name or value with the same other one have equal keys, wherever they are."""
    code_spans = list_code_spans(cause.description)
    return tuple(code_spans) if len(code_spans) > 1 else (cause.description, cause.path)


def group_findings(findings: Iterable[Finding]) -> FindingGroups:
    """Partition `findings`. The standalone findings and the causes keep the order of `findings`."""
    standalone, notices, preexisting = [], [], []
    mentions_by_cause: dict[tuple[str, ...], list[Finding]] = defaultdict(list)
    for finding in findings:
        if not finding.introduced:
            preexisting.append(finding)
        elif finding.cause:
            mentions_by_cause[_get_group_key(finding.cause)].append(finding)
        elif finding.fix is None and is_notice(finding):
            notices.append(finding)
        else:
            standalone.append(finding)
    cause_groups = [CauseGroup(_sort_by_position(mentions)) for mentions in mentions_by_cause.values()]
    return FindingGroups(standalone, cause_groups, _sort_by_position(notices), _sort_by_position(preexisting))
