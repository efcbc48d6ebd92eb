"""Decide whether a run fails, given the rules that `--fail-on` and the settings name."""

from dataclasses import replace

from bot.settings import Settings
from engine.types.finding import Report

# Only the judge reports this rule.
JUDGE_RULE = "wrong-claim"
# Only a review reports this rule. A limit withholds its drafts, and never its findings.
NEW_CODE_RULE = "missing-doc"
NO_JUDGE_WARNING = f"`fail-on` names {JUDGE_RULE}, which cannot fail this run: only a model reports that rule."


def remove_judge_gate(settings: Settings) -> Settings:
    """Return `settings` for a run without a judge. A `fail-on` that names the judge's rule becomes a warning."""
    if JUDGE_RULE not in settings.gated_rules - settings.disable:
        return settings
    overrides = tuple(
        replace(override, fail_on=override.fail_on and override.fail_on - {JUDGE_RULE})
        for override in settings.overrides
    )
    fail_on = settings.fail_on - {JUDGE_RULE}
    return replace(settings, fail_on=fail_on, overrides=overrides, warnings=(*settings.warnings, NO_JUDGE_WARNING))


def list_unverified_rules(report: Report, settings: Settings, fail_on: frozenset[str] = frozenset()) -> list[str]:
    """Return the rules that can fail the run, and that a limit or a missing reply kept from reading everything."""
    gated_rules = (settings.gated_rules - settings.disable) | fail_on
    return sorted(gated_rules & report.incomplete_rules - {NEW_CODE_RULE})


def describe_unverified_rules(rules: list[str]) -> str:
    return f"The run fails, because `fail-on` names rules that did not read everything: {', '.join(rules)}."


def is_failing(report: Report, settings: Settings, fail_on: frozenset[str] = frozenset()) -> bool:
    has_failing_finding = any(settings.is_failing(finding, fail_on) for finding in report.findings)
    return has_failing_finding or bool(list_unverified_rules(report, settings, fail_on))
