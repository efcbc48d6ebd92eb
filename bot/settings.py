"""Find, parse and validate the settings file, `.github/docverb.yml`."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from itertools import product
from typing import TYPE_CHECKING, Any

from bot.exclude_patterns import matches_patterns, parse_patterns
from bot.git.snapshot import Snapshot
from engine.errors import InputError
from engine.rules.registry import RULES_BY_NAME
from engine.types.finding import Finding
from engine.types.source import UnreadableError

if TYPE_CHECKING:
    import yaml

SETTINGS_PATH = ".github/docverb.yml"
_SUPPORTED_PATHS = (SETTINGS_PATH, ".github/docverb.yaml")
# The supported paths, and those where a settings file is likely to be saved by mistake.
CANDIDATE_PATHS = tuple(
    "".join(parts)
    for parts in product(
        (".github/", "", ".config/", "github/", ".github/workflows/"),
        ("docverb", ".docverb", "Docverb", "DocVerb"),
        (".yml", ".yaml", ".YML", ".yml.txt", ".json", ".toml", "rc"),
    )
)
# GitHub can fail on a review with more than 25 inline comments.
_MAXIMUM_BY_KEY = {"max-comments": 25, "token-budget": 10_000_000}
DEVICES = ["auto", "cpu", "cuda"]


_OVERRIDE_KEYS = ["paths", "disable", "fail-on"]
_MAX_OVERRIDES = 100


@dataclass(frozen=True)
class Override:
    """Replaces `disable` and `fail-on` for `paths`. None keeps the earlier value."""

    paths: tuple[str, ...]
    disable: frozenset[str] | None = None
    fail_on: frozenset[str] | None = None


@dataclass(frozen=True)
class Settings:
    disable: frozenset[str] = frozenset()
    exclude: tuple[str, ...] = ()
    fail_on: frozenset[str] = frozenset()
    max_comments: int = 10
    device: str = "auto"
    # A hub name or a directory; empty for the bundled model.
    model: str = ""
    # The estimated input tokens that the judge may read in one review.
    token_budget: int = 40_000
    # A path from the repository root; empty for no baseline.
    baseline: str = ""
    overrides: tuple[Override, ...] = ()
    # Problems in the file that do not prevent its use. This is not a key of the file.
    warnings: tuple[str, ...] = ()

    def is_excluded(self, path: str) -> bool:
        return matches_patterns(path, self.exclude)

    @property
    def gated_rules(self) -> frozenset[str]:
        """The rules that `fail-on` names for any path."""
        return self.fail_on.union(*(override.fail_on or () for override in self.overrides))

    def _find_overrides(self, path: str) -> Iterator[Override]:
        return (override for override in reversed(self.overrides) if matches_patterns(path, override.paths))

    def get_disabled_rules(self, path: str) -> frozenset[str]:
        return next((entry.disable for entry in self._find_overrides(path) if entry.disable is not None), self.disable)

    def is_failing(self, finding: Finding, extra_rules: frozenset[str] = frozenset()) -> bool:
        """`extra_rules`, from `--fail-on` or the Action's input, fail on every path."""
        overridden = (entry.fail_on for entry in self._find_overrides(finding.path) if entry.fail_on is not None)
        return finding.rule in next(overridden, self.fail_on) | extra_rules

    def enable_rules(self, rules: frozenset[str]) -> "Settings":
        return replace(self, disable=self.disable - rules)


KEYS = [field.name.replace("_", "-") for field in fields(Settings) if field.name != "warnings"]
_KEY_PATTERN = "|".join(KEYS).encode()
_TOP_LEVEL_KEY = re.compile(rb"^(?:\xef\xbb\xbf)?(?:%s)[ \t]*[:=]" % _KEY_PATTERN, re.MULTILINE)
_JSON_KEY = re.compile(rb'\A\s*\{\s*"(?:\$schema|%s)"' % _KEY_PATTERN)


def validate_choice(name: object, choices: list[str], kind: str) -> str:
    if name not in choices:
        nearest = get_close_matches(str(name), choices, n=1, cutoff=0)[0]
        raise InputError(f"unknown {kind} {name!r}; the nearest is {nearest!r}")
    return str(name)


def validate_rule_names(names: list[str]) -> frozenset[str]:
    return frozenset(validate_choice(name, list(RULES_BY_NAME), "rule") for name in names)


def _parse_override(entry: object) -> Override:
    if not isinstance(entry, dict) or not entry.get("paths") or len(entry) == 1:
        raise InputError("each entry of overrides must have `paths`, and `disable` or `fail-on`")
    keys = [validate_choice(key, _OVERRIDE_KEYS, "key in overrides") for key in entry]
    return Override(**{key.replace("-", "_"): _parse_value(key, entry[key]) for key in keys})


def _parse_baseline_path(value: object) -> str:
    if not isinstance(value, str) or re.search(r"[\\\x00-\x1f]|^/|^[A-Za-z]:", value):
        raise InputError("baseline must be a path from the repository root, with / between directories")
    path = posixpath.normpath(value) if value else ""
    if path == "." or {"..", ".git"} & set(path.lower().split("/")):
        raise InputError(f"baseline {value!r} must name a file in the repository")
    return path


def _parse_value(key: str, value: Any) -> Any:
    """Convert the YAML `value` of `key` to the type of its `Settings` field, or raise InputError."""
    if key in _MAXIMUM_BY_KEY:
        if type(value) is not int or not 0 <= value <= _MAXIMUM_BY_KEY[key]:
            raise InputError(f"{key} must be an unquoted integer from 0 to {_MAXIMUM_BY_KEY[key]}")
        return value
    if key == "device":
        return validate_choice(value, DEVICES, "device")
    if key == "model":
        if not isinstance(value, str):
            raise InputError(f"{key} must be a name on the Hugging Face hub, or a directory")
        return value
    if key == "baseline":
        return _parse_baseline_path(value)
    if key == "overrides":
        if not isinstance(value, list) or len(value) > _MAX_OVERRIDES:
            raise InputError(f"{key} must be a list of at most {_MAX_OVERRIDES} entries, each starting with `- paths:`")
        return tuple(map(_parse_override, value))
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise InputError(f"{key} must be a list of strings")
    if key not in ("exclude", "paths"):
        return validate_rule_names(items)
    if isinstance(value, str) and "," in value and "\n" not in value and "{" not in value:
        raise InputError(f"{key} pattern {value!r}: write a YAML list, such as [a, b]")
    return parse_patterns(items, key)


def _reject_duplicate_keys(node: "yaml.Node | None", *, is_root: bool = True) -> None:
    """Raise InputError for a repeated key, of which PyYAML would keep only the last value."""
    import yaml

    if not isinstance(node, yaml.MappingNode):
        return
    line_by_key: dict[str, int] = {}
    for key, value in node.value:
        if is_root and key.value == "overrides" and isinstance(value, yaml.SequenceNode):
            for entry in value.value:
                _reject_duplicate_keys(entry, is_root=False)
        line = key.start_mark.line + 1
        if key.value in line_by_key:
            raise InputError(f"duplicate key {key.value!r} on lines {line_by_key[key.value]} and {line}")
        line_by_key[key.value] = line


def _list_warnings(settings: Settings, raw_exclude: object) -> tuple[str, ...]:
    warnings = [
        f"Settings: {rule} is in both `disable` and `fail-on`, so it never fails a run."
        for rule in sorted(settings.disable & settings.fail_on)
    ]
    if isinstance(raw_exclude, str) and len(settings.exclude) == 1 and len(raw_exclude.split()) > 1:
        warnings.append("Settings: `exclude` is read as one pattern with spaces; for several, write a YAML list.")
    return tuple(warnings)


def parse_settings(data: bytes) -> Settings:
    import yaml

    try:
        document = yaml.safe_load(data) or {}
        _reject_duplicate_keys(yaml.compose(data, yaml.SafeLoader))
    except yaml.reader.ReaderError as error:
        raise InputError(f"not valid YAML: {error.reason} at offset {error.position}; save it as UTF-8") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict):
        raise InputError("expected settings such as `disable: [missing-doc]`")
    raw_values = {validate_choice(key, KEYS, "setting"): value for key, value in document.items()}
    values = {key.replace("-", "_"): _parse_value(key, value) for key, value in raw_values.items() if value is not None}
    settings = Settings(**values)
    return replace(settings, warnings=_list_warnings(settings, raw_values.get("exclude")))


def find_settings_path(snapshot: Snapshot) -> str | None:
    """Return the path of the settings file, or else that of a misplaced one, which `read_settings` rejects."""
    if supported_path := next(filter(snapshot.contains, _SUPPORTED_PATHS), None):
        return supported_path
    for path in filter(snapshot.contains, CANDIDATE_PATHS):
        with suppress(UnreadableError):
            data = snapshot.read(path).data
            if _TOP_LEVEL_KEY.search(data) or _JSON_KEY.search(data):
                return path
    return None


def read_settings(snapshot: Snapshot) -> Settings:
    path = find_settings_path(snapshot)
    if path is None:
        return Settings()
    if path not in _SUPPORTED_PATHS:
        raise InputError(f"{path}: settings are read only from {SETTINGS_PATH}; move them there, as YAML")
    try:
        settings = parse_settings(snapshot.read(path).data)
    except (InputError, UnreadableError) as error:
        raise InputError(f"{path}: {error}") from None
    ignored_paths = (
        other_path for other_path in _SUPPORTED_PATHS if other_path != path and snapshot.contains(other_path)
    )
    warnings = (f"Settings: {other_path} is ignored, because {path} exists." for other_path in ignored_paths)
    return replace(settings, warnings=(*settings.warnings, *warnings))
