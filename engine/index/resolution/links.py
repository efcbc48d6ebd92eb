"""Resolve a page's relative links to the repository's files and headings."""

import re
import unicodedata
from bisect import bisect_right
from functools import cache, cached_property
from posixpath import basename, dirname, join, normpath, splitext
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from engine.index.resolution.packages import SITE_DIRECTORY
from engine.index.resolution.resolver import Status
from engine.index.symbol_table import RepositoryIndex
from engine.parsing.files import is_reviewed_path
from engine.parsing.pages.formats import detect_page_format
from engine.patterns import compile_lazily

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_RELATIVE_LINK = compile_lazily(r"(?P<path>(?!//)[^\s:#?{}<>$*|\\]*+)(?:\?[^#\s]*+)?(?:#(?P<anchor>[^\s/]*+))?")
_SITE_CONFIGURATION = compile_lazily(
    r"(?:mkdocs|antora|_config|_quarto|hugo|book|zensical|docfx|mint)\.\w+|conf\.py|config\.toml|Doxyfile.*|site\.xml"
    r"|(?:docusaurus|astro|next|nuxt|rspress|svelte|eleventy)\.config\.\w+|gatsby-config\.\w+|_sidebar\.md|SUMMARY\.md"
)
_SITE_CONFIGURATION_DIRECTORY = compile_lazily(r"(.*?)/?\.(?:vite|vue)press/.*")
# The forge shows these away from their own path.
_TEMPLATE_PATH = compile_lazily(r"(?i)template|^\.git(?:hub|lab)/")
_HEADING = compile_lazily(
    r"(?m)^[ \t>*-]*+#++[ \t]*+(.+)|^(.+)\n[ \t]*+(?:=++|-++)[ \t]*+$|(?s:<h\d[^<>]*+>(.{1,300}?)</h\d)"
)
_EXPLICIT_ANCHOR = compile_lazily(r"(?mi)\b(?:id|name)=[\"']?([^\"'<>\n]++)|\{[ :/*]*+#([^\s}]++)|^\(([^()\n]++)\)=$")
_HEADING_MARKUP = compile_lazily(r"\]\([^()]*+\)|\]\[[^\[\]]*+\]|</?\w[^<>]*+>|&\w++;|\{[^{}]*+\}$")
# Syntax with which a site generator adds headings to a page.
_GENERATED_CONTENT = compile_lazily(r"(?m)^(?::::+ \S|:::+\w+\.|:::+\{|import |```+\{)|\{[{%!]|-8<-|<!--\s*@?include")
# The anchors that a forge or a generator adds to any page.
_IMPLICIT_ANCHOR = compile_lazily(r"(?i)|top|readme|toc|(?:table-of-)?contents|L\d.*|(?:fn|footnote).*")


class Link(NamedTuple):
    # From the repository's root.
    path: str
    anchor: str


def parse_link(target: str, page_path: str) -> Link | None:
    """Return None if `target` has a scheme or a template's syntax, or leaves the repository."""
    if (match := _RELATIVE_LINK.fullmatch(target)) is None:
        return None
    written_path = unquote(match["path"])
    path = normpath(join(dirname(page_path), written_path))
    link = Link(path.lstrip("/") if written_path else page_path, unquote(match["anchor"] or ""))
    return None if link.path.partition("/")[0] in ("", ".", "..") else link


def normalize_anchor(text: str) -> str:
    """Reduce a heading or an anchor to the ASCII letters and digits, which every generator's slug keeps."""
    return re.sub(r"[^a-z\d]", "", unicodedata.normalize("NFKD", text).lower(), flags=re.ASCII)


def list_anchors(text: str) -> dict[str, int]:
    """Return the line of each heading and explicit anchor in the Markdown `text`, by its normalized forms."""
    anchors = {}
    line_starts = [match.start() for match in re.finditer(r"(?m)^", text)]
    for match in (*_HEADING.finditer(text), *_EXPLICIT_ANCHOR.finditer(text)):
        title, line = match[match.lastindex or 0], bisect_right(line_starts, match.start())
        # Markup inside a code span is part of the slug.
        for form in (
            title,
            _HEADING_MARKUP.sub("", title),
            re.sub(r"\]\([^()]*+\)", "", title),
            title.replace("&", "and"),
        ):
            anchors[normalize_anchor(form)] = line
    return anchors


class Links:
    """Obtain it with `index.get_view(Links)`."""

    def __init__(self, index: RepositoryIndex) -> None:
        self._index = index
        self.get_anchors = cache(lambda path: list_anchors(index.read_text(path)))
        self._get_ignore_spec = cache(self._read_ignore_spec)
        self._is_generated = cache(self._may_be_generated)

    @cached_property
    def _directories(self) -> set[str]:
        parents = [path.split("/") for path in set(map(dirname, self._index.repository.paths))]
        return {"/".join(parts[:depth]) for parts in parents for depth in range(len(parts) + 1)}

    @cached_property
    def _file_stems(self) -> set[str]:
        return {join(dirname(path), basename(path).partition(".")[0]) for path in self._index.repository.paths}

    @cached_property
    def _suffixes(self) -> set[str]:
        return {splitext(path)[1] for path in self._index.repository.paths} - {".html", ""}

    @cached_property
    def _site_directories(self) -> tuple[str, ...]:
        paths = self._index.repository.paths
        directories = {dirname(path) for path in paths if _SITE_CONFIGURATION.fullmatch(basename(path))}
        directories.update(match[1] for match in map(_SITE_CONFIGURATION_DIRECTORY.fullmatch, paths) if match)
        return tuple(join(directory, "") for directory in directories)

    def _is_site_page(self, path: str) -> bool:
        """Return whether a site generator may render the page, and so resolve its links as routes."""
        is_in_site = "/" in path and basename(path) != "README.md" and path.startswith(self._site_directories)
        return is_in_site or path.endswith(".mdx") or self._index.read_text(path).startswith(("---", "+++"))

    def exists(self, path: str) -> bool:
        """Return whether `path` is a file or a directory, or is behind a symbolic link, in a submodule or ignored."""
        repository, parts = self._index.repository, path.split("/")
        ancestors = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
        if path in self._directories or any(repository.contains(p) for p in ancestors if p not in self._directories):
            return True
        specs = ((self._get_ignore_spec("/".join(parts[:depth])), parts[depth:]) for depth in range(len(parts)))
        return any(spec.match_file(join(*rest, "")) for spec, rest in specs)

    def _read_ignore_spec(self, directory: str) -> "GitIgnoreSpec":
        from pathspec import GitIgnoreSpec

        try:
            return GitIgnoreSpec.from_lines(self._index.read_text(join(directory, ".gitignore")).split("\n"))
        except ValueError:
            return GitIgnoreSpec.from_lines([])

    def _may_be_generated(self, path: str) -> bool:
        """Return whether a script or a configuration file names the file, or a template has its stem."""
        name = basename(path)
        is_named = any(name in self._index.read_text(other) for other in self._index.find_code_paths(name))
        return is_named or join(dirname(path), name.partition(".")[0]) in self._file_stems

    def _is_in_copied_package(self, path: str) -> bool:
        """Return whether `path` is in a subdirectory with its own license, which may be part of another project."""
        return "/" in path and join(dirname(path), "LICENSE") in self._file_stems

    def resolve_file(self, link: Link, target: str, page_path: str) -> Status:
        """Return whether the file or directory of `link`, which the page at `page_path` spells `target`, exists."""
        if self.exists(link.path):
            return "found"
        suffix, parent = splitext(link.path)[1], dirname(link.path)
        is_site_page = self._is_site_page(page_path)
        if is_site_page:
            # Only a link to a page's source is resolved as a file. A missing directory may be generated whole.
            is_file_link = bool(detect_page_format(link.path)) and parent in self._directories
        else:
            is_directory_link = not suffix and "/" in target.strip("./") and parent in self._directories
            # A generator that is not recognized may copy a manual's images from anywhere.
            is_asset = SITE_DIRECTORY.search(page_path) and not is_reviewed_path(link.path)
            is_file_link = (suffix in self._suffixes or is_directory_link) and not is_asset
        if not is_file_link or target.startswith("/") or _TEMPLATE_PATH.search(page_path):
            return "unknown"
        # A site may resolve links from its root, and a README may be shown in place of the repository's own.
        if is_site_page or basename(page_path) == "README.md":
            other_pages = ("", dirname(page_path), *self._site_directories)
            if any((other := parse_link(target, page)) and self.exists(other.path) for page in other_pages):
                return "unknown"
        is_in_omitted_directory = parent not in self._directories and self._is_in_copied_package(page_path)
        return "unknown" if is_in_omitted_directory or self._is_generated(link.path) else "absent"

    def resolve_anchor(self, link: Link) -> Status:
        """Return whether the Markdown page of `link` has its anchor, under any generator's rules for slugs."""
        # A number distinguishes equal headings.
        anchors = {
            normalize_anchor(form) for form in (link.anchor, re.sub(r"^user-content-|[-_]\d+$", "", link.anchor))
        }
        text = self._index.read_text(link.path) if detect_page_format(link.path) == "markdown" else ""
        if not text or "" in anchors or _IMPLICIT_ANCHOR.fullmatch(link.anchor):
            return "unknown"
        if not anchors.isdisjoint(self.get_anchors(link.path)):
            return "found"
        if _GENERATED_CONTENT.search(text) and self._is_site_page(link.path):
            return "unknown"
        # Doxygen and MyST resolve a label on any page.
        labels = f"{{#{link.anchor}}}", f"({link.anchor})=", f".. _{link.anchor}:", f"anchor {link.anchor}"
        texts = map(self._index.read_text, self._index.find_documentation_paths(link.anchor))
        is_label = self._is_site_page(link.path) and any(label in other for other in texts for label in labels)
        return "unknown" if is_label else "absent"
