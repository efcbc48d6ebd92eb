"""Choose the settings for a pull request. They come from the base, so a pull request cannot relax its own review."""

import re
from contextlib import suppress
from dataclasses import replace

from bot import settings
from bot.baseline import Baseline, read_base_baseline, read_baseline
from bot.git.snapshot import Commit
from bot.settings import Settings
from engine.errors import InputError
from engine.rules.registry import RULES_BY_NAME
from engine.types.source import UnreadableError

_MAX_RECOVERED_KEYS = 50
_TOP_LEVEL_KEY = re.compile(rb"""^(?=[\w"'])""", re.MULTILINE)
_COMMENT = re.compile(rb"(?<!\S)#.*")
# The text from `fail-on` to the next key's colon.
_FAIL_ON_VALUE = re.compile(rb"""fail[-_]on["' \t]*:?([^:]*)""")


class SettingsError(InputError):
    """The base's settings are not valid, and the change does not repair them. A retry cannot succeed."""


def _read_settings_file(commit: Commit) -> bytes | None:
    """Return the file's content: empty if it is absent, and None if it is unreadable."""
    try:
        path = settings.find_settings_path(commit)
        return commit.read(path).data if path else b""
    except (InputError, UnreadableError):
        return None


def _recover_settings(data: bytes) -> Settings:
    """Return the valid top-level entries of an invalid settings file, with every rule that its `fail-on` names."""
    recovered, valid_entries = Settings(), b""
    for entry in _TOP_LEVEL_KEY.split(data)[:_MAX_RECOVERED_KEYS]:
        with suppress(InputError):
            recovered = settings.parse_settings(valid_entries + entry)
            valid_entries += entry
    fail_on_text = b" ".join(_FAIL_ON_VALUE.findall(_COMMENT.sub(b"", data)))
    names = {name.decode() for name in re.findall(rb"[\w-]+", fail_on_text)}
    return replace(recovered, fail_on=recovered.fail_on | names.intersection(RULES_BY_NAME))


def select_settings(base: Commit, old: Commit, new: Commit) -> tuple[Settings, str | None]:
    """Return the settings for the change from `old` to `new`, and the error if the change makes the file invalid.

    A change that repairs the invalid file of `base` is reviewed with that file's valid entries. It can add to
    `fail-on`, and nothing else of its own applies. Raises SettingsError for any other change to such a `base`.
    """
    new_settings, new_error = None, None
    if _read_settings_file(old) != _read_settings_file(new):
        try:
            new_settings = settings.read_settings(new)
        except InputError as error:
            new_error = str(error)
    try:
        return settings.read_settings(base), new_error
    except InputError as error:
        if new_settings is None:
            raise SettingsError(str(error)) from None
    recovered = _recover_settings(_read_settings_file(base) or b"")
    return replace(recovered, fail_on=recovered.fail_on | new_settings.fail_on), None


def select_baseline(base: Commit, old: Commit, new: Commit, path: str) -> tuple[Baseline, str | None]:
    """Return the baseline at `base`, and the error if the change damages the file or deletes one that is in use."""
    try:
        baseline = read_base_baseline(base, new, path)
    except InputError as error:
        raise SettingsError(str(error)) from None
    try:
        if (
            path
            and old.get_blob_ids([path]) != new.get_blob_ids([path])
            and settings.read_settings(new).baseline == path
        ):
            read_baseline(new, path)
    except InputError as error:
        return baseline, str(error)
    return baseline, None
