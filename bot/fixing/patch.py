"""Format a file's change as a unified diff that `git apply` and `patch -p1` accept."""

import io
import os
import re
from difflib import diff_bytes, unified_diff

_NO_FINAL_NEWLINE = b"\n\\ No newline at end of file\n"


def format_patch_path(path: str) -> str:
    """Quote `path` as git does, so that a patch header is one line."""
    data = os.fsencode(path)
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % match[0][0], data)
    if escaped != data:
        return f'"{escaped.decode()}"'
    # The tab tells `patch` where a name with spaces ends.
    return f"{path}\t" if " " in path else path


def format_patch(path: str, old_data: bytes, new_data: bytes) -> bytes:
    old_lines, new_lines = io.BytesIO(old_data).readlines(), io.BytesIO(new_data).readlines()
    old_name, new_name = (format_patch_path(f"{side}/{path}").encode() for side in "ab")
    lines = diff_bytes(unified_diff, old_lines, new_lines, old_name, new_name)
    return b"".join(line if line.endswith(b"\n") else line + _NO_FINAL_NEWLINE for line in lines)
