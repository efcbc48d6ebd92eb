"""Decide whether a run fails, given the rules that `--fail-on` and the settings name."""

from dataclasses import replace

from bot.settings import Settings
from engine.types.finding import Report, Usage

# Only the judge reports this rule.
JUDGE_RULE = "wrong-claim"
# Only a review reports this rule. A limit withholds its drafts, and never its findings.
NEW_CODE_RULE = "missing-doc"
NO_JUDGE_WARNING = f"`fail-on` names {JUDGE_RULE}, which cannot fail this run: only a model reports that rule."


def remove_judge_gate(settings: Settings, fail_on: frozenset[str] = frozenset()) -> Settings:
    """Return `settings` for a run without a judge. A gate on the judge's rule, there or in `fail_on`, only warns."""
    if JUDGE_RULE not in (settings.gated_rules - settings.disable) | fail_on:
        return settings
    overrides = tuple(
        replace(override, fail_on=override.fail_on and override.fail_on - {JUDGE_RULE})
        for override in settings.overrides
    )
    warnings = (*settings.warnings, NO_JUDGE_WARNING)
    return replace(settings, fail_on=settings.fail_on - {JUDGE_RULE}, overrides=overrides, warnings=warnings)


def list_unverified_rules(report: Report, settings: Settings, fail_on: frozenset[str] = frozenset()) -> list[str]:
    """Return the rules that can fail the run, and that a limit or a missing reply kept from reading everything."""
    gated_rules = (settings.gated_rules - settings.disable) | fail_on
    # A run without a judge has no usage, and `remove_judge_gate` has warned about it.
    exempt_rules = {NEW_CODE_RULE, JUDGE_RULE} if report.usage == Usage() else {NEW_CODE_RULE}
    return sorted(gated_rules & report.incomplete_rules - exempt_rules)


def describe_unverified_rules(rules: list[str]) -> str:
    return f"The run fails, because `fail-on` names rules that did not read everything: {', '.join(rules)}."


def is_failing(report: Report, settings: Settings, fail_on: frozenset[str] = frozenset()) -> bool:
    has_failing_finding = any(settings.is_failing(finding, fail_on) for finding in report.findings)
    return has_failing_finding or bool(list_unverified_rules(report, settings, fail_on))
