"""Prevent untrusted text from injecting terminal escape sequences or workflow commands."""

import re

from engine.types.source import replace_invalid_utf8

# Control characters except the tab, Unicode line separators, and bidirectional overrides.
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def sanitize_log_line(line: str) -> str:
    """Return `line` without control characters, and with workflow command prefixes neutralized."""
    printable_line = _CONTROL_CHARACTER.sub("\ufffd", replace_invalid_utf8(line)).replace("##[", "## [")
    return re.sub(r"^(\s*)::", r"\1: :", printable_line)
