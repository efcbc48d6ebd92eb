"""Recognize documentation pages by their paths."""

from posixpath import splitext

_FORMATS_BY_SUFFIX = {".md": "markdown", ".markdown": "markdown", ".mdx": "markdown", ".rst": "rst"}


def detect_page_format(path: str) -> str | None:
    """Return "markdown" or "rst" by the suffix of `path`, or None if it is not a documentation page."""
    return _FORMATS_BY_SUFFIX.get(splitext(path)[1].lower())


def is_mdx_path(path: str) -> bool:
    return path.lower().endswith(".mdx")
