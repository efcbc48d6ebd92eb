"""Choose the settings for a local review. They come from the head, but its commits cannot weaken a gate."""

from contextlib import closing
from dataclasses import replace

from bot.git.snapshot import Commit, WorkingTree
from bot.progress import log_message
from bot.settings import Settings, read_settings
from engine.errors import InputError


def _read_settings_or_defaults(commit: Commit) -> Settings:
    """Read an earlier commit's settings. They may be invalid, since the change may be the one that repairs them."""
    with closing(commit):
        try:
            return read_settings(commit)
        except InputError:
            return Settings()


def resolve_settings(old: Commit, new: Commit | WorkingTree, fail_on: frozenset[str]) -> Settings:
    """Return the settings of `new`. The reviewed commits cannot weaken `fail_on` or the base's `fail-on`."""
    current = read_settings(new)
    base = _read_settings_or_defaults(old)
    base_fail_on = base.fail_on - base.disable
    enforced_rules = fail_on | base_fail_on
    is_enforced = enforced_rules or any(override.fail_on for override in base.overrides)
    if not is_enforced or current == base:
        return current.enable_rules(fail_on)
    # An uncommitted edit of the settings is the user's own, and applies as written.
    if isinstance(new, WorkingTree) and current != _read_settings_or_defaults(Commit(new.git, "HEAD")):
        return current.enable_rules(fail_on)
    enforced = replace(
        current.enable_rules(enforced_rules),
        exclude=base.exclude,
        fail_on=current.fail_on | base_fail_on,
        overrides=base.overrides,
        baseline=base.baseline,
        token_budget=base.token_budget,
    )
    if enforced != current:
        log_message(
            "The reviewed commits change the settings; --fail-on and the base's `fail-on` and `exclude` still apply, "
            "as do its `overrides`, `baseline` and `token-budget`."
        )
    return enforced
