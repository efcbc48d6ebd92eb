"""Links to a line of a file. GitHub and GitLab share the format after the `/blob` prefix."""

import os
from urllib.parse import quote

# A forge renders these files, and ignores a line anchor unless the URL asks for the source.
_RENDERED_SUFFIXES = (".md", ".markdown", ".mdx", ".rst")


def format_blob_path(commit: str, path: str, line: int) -> str:
    query = "?plain=1" if path.lower().endswith(_RENDERED_SUFFIXES) else ""
    return f"blob/{commit}/{quote(os.fsencode(path))}{query}#L{line}"
