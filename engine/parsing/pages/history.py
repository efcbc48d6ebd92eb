"""Tell the pages and sections about past versions from current documentation."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from posixpath import basename, dirname, splitext

from engine.parsing.languages import detect_language
from engine.parsing.pages.formats import detect_page_format
from engine.patterns import compile_lazily
from engine.types.source import Source

HISTORY_PAGE_REASON = "a page about past versions"
HISTORY_SECTION_REASON = "a section about past versions"
RELEASED_MANUAL_REASON = "the manual of an earlier version"

_VERSION = r"(?:v\d[\w.]*+|\d++\.[\dx][\w.]*+)"
_SUBJECT = r"""
    (?:change[ ]?(?:log|set)s?|changes|history|news(?:[ ]?fragments)?|releases|rel(?:ease)?[ ]?notes?|whats[ ]?new
    | deprecat(?:ed|ions?)|migrat(?:ion|ing)|upgrad(?:e|ing)|porting)
"""
# Matches the whole of a normalized title.
_HISTORICAL_TITLE = compile_lazily(
    rf"""
    (?:(?:project|version|release|revision|recent|api|breaking)[ ]){{0,3}}{_SUBJECT}
        (?:[ ](?:guides?|notes))?
    | deprecated[ ](?:features|apis?)
    | (?=.*\b{_VERSION}).*\b(?:{_SUBJECT}|migrate|(?:new|changed|removed)[ ]in|(?:19|20)\d\d)\b.*
    | (?:migrat\w++|upgrad\w++|porting)[ ](?:from|to[ ]v?\d).* | migrat(?:ing|ion)[ ]to[ ].*
    | (?:whats[ ]?new|breaking[ ]changes|changes[ ]since|changelog[ ]for)\b.* | .*\b(?:migration|upgrade)[ ]guides?
    | (?:migration|upgrade)[ ]guide[ ](?:from|to|for|\d).*
    | \w++[ ](?:changelog|release[ ]notes) | v?\d++[ ]?to[ ]?v?\d++ | unreleased
    | (?:(?:version|release)[ ])?v?\d++\.[\dx][\w.]*+(?:[ ](?:alpha|beta|rc|dev|unreleased).*)?
    # No section number has a prefix, or three parts that end in zero.
    | (?:(?:version|release)[ ]v?|v)\d++\.\d++\.\d.* | \d++\.\d++\.0\b.*
    """,
    re.VERBOSE,
)
# A version, in contrast, ends in zero, or is followed by a year or a prerelease.
_SECTION_NUMBER = compile_lazily(
    r"\A(?!\d++\.\d++\.0|.*\b(?:(?:19|20)\d\d|alpha|beta|rc\d*|unreleased)\b)[\d.]++ (?=\D)"
)
_LINK_TARGET = compile_lazily(r"(?<=\])\([^()]*+\)|\{[^{}]*+\}|<[^<>]*+>")
_ARCHIVE_DIRECTORY = compile_lazily(
    r"blog|posts|rfcs?|adrs?|proposals?|proposed|archived?|versioned docs|release|migrations|(?:19|20)\d\d(?: \d\d.*)?"
    r"|old|legacy|announcements|changelog\.d"
)
# A dated article or review, an enhancement proposal, a log of decisions, or a plan.
_ARCHIVE_PAGE = compile_lazily(
    r"(?:.* )?(?:19|20)\d\d ?[01]\d ?[0-3]\d\b.*|.*review.*(?:19|20)\d\d.*|(?:[a-z]{1,2}ep|rfc|adr) ?\d+.*"
    r"|(?:19|20)\d\d [01]\d .*|decisions|(?:project )?plan|migrations|migrate"
)
# A file or a directory directly in one of these is named after code.
_CODE_PARENTS = ("packages", "crates", "libs", "modules", "plugins", "api", "reference")
# Source code under one of these is an example or belongs to the site, and does not make its directory a package.
_DOCUMENTATION_ROOT = compile_lazily(r"(?i)(?:^|/)(?:docs?|documentation|(?:web)?site|www|content)/")
_MANIFESTS = ("go.mod", "package.json", "pyproject.toml", "Cargo.toml", "pom.xml")
_VERSION_DIRECTORY = compile_lazily(
    r"(?:(?:docs-)?v|version[-_]?|(?=\d++\.)|[\w-]+-(?=\d++\.x))(\d{1,9}(?:\.(?:\d{1,9}|x))*+)"
)
# In front matter, in a bibliographic field, or in ABlog's directive.
_PUBLICATION_DATE = compile_lazily(
    r"(?im)(?:\A(?:---|\+\+\+).*+\n(?:(?!---|\+\+\+).*+\n)*?(?:pub\w*)?date ?[:=]"
    r"|^:date:|^\.\. post::).*\b(?:19|20)\d\d"
)
_METADATA_LINES = 30
_CURRENT_DIRECTORIES = ("latest", "current", "next", "dev", "main", "master", "stable")


def _normalize_title(title: str) -> str:
    words = re.findall(r"[^\W_]++(?:\.[^\W_]++)*+", re.sub(r"['\u2019]", "", title.lower()))
    return " ".join(words)


def is_historical_title(title: str) -> bool:
    """Return whether `title` as a whole announces past versions, as "Release notes" does and "Browser history" not."""
    title = _LINK_TARGET.sub("", title)
    if re.fullmatch(r"\W*`+[A-Za-z_]+`+\W*|\w+\(\)", title):
        return False
    return bool(_HISTORICAL_TITLE.fullmatch(_SECTION_NUMBER.sub("", _normalize_title(title))))


def is_dated_article(source: Source) -> bool:
    """Return whether `source` is a page with a date in its metadata. It is read, since some manuals date every page."""
    return bool(detect_page_format(source.path) and _PUBLICATION_DATE.search("\n".join(source.lines[:_METADATA_LINES])))


def _parse_directory_version(directory: str) -> tuple[int, ...]:
    match = _VERSION_DIRECTORY.fullmatch(basename(directory))
    return tuple(int(number) for number in re.findall(r"\d+", match[1])) if match else ()


def _iterate_directories(path: str) -> Iterator[str]:
    while basename(path := dirname(path)):
        yield path


class PageHistory:
    """Classifies the pages of one repository by their paths."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._pages: set[str] = set()
        self._code_directories: set[str] = set()
        # By directory, including its subdirectories.
        self._page_counts: Counter[str] = Counter()
        self._versions_by_parent: dict[str, dict[str, tuple[int, ...]]] = defaultdict(dict)
        for path in paths:
            if detect_page_format(path):
                self._pages.add(path)
                self._page_counts.update(_iterate_directories(path))
            elif basename(path) in _MANIFESTS or detect_language(path):
                self._code_directories.add(dirname(path))
        for directory in self._page_counts:
            if version := _parse_directory_version(directory):
                self._versions_by_parent[dirname(directory)][directory] = version

    def get_skip_reason(self, path: str) -> str | None:
        """Return why the page at `path` is not read, or None if it is current documentation."""
        for directory in _iterate_directories(path):
            name = _normalize_title(basename(directory))
            if directory in self._code_directories and not _DOCUMENTATION_ROOT.search(directory):
                continue
            if _parse_directory_version(directory):
                if self._is_superseded(directory, path):
                    return RELEASED_MANUAL_REASON
            elif self._is_historical_name(directory, name, _ARCHIVE_DIRECTORY):
                return HISTORY_PAGE_REASON
        name = _normalize_title(splitext(basename(path))[0])
        return HISTORY_PAGE_REASON if self._is_historical_name(path, name, _ARCHIVE_PAGE) else None

    @staticmethod
    def _is_historical_name(path: str, name: str, archive_pattern: re.Pattern[str]) -> bool:
        is_code_name = basename(dirname(path)) in _CODE_PARENTS and " " not in name and name != "changelog"
        return not is_code_name and bool(archive_pattern.fullmatch(name) or is_historical_title(name))

    def _is_superseded(self, directory: str, path: str) -> bool:
        """Return whether a newer or an unversioned manual is beside the versioned `directory`, which has `path`."""
        parent = dirname(directory)
        prefix, versions = parent and f"{parent}/", self._versions_by_parent[parent]
        unversioned_count = self._page_counts[parent] - sum(self._page_counts[other] for other in versions)
        relative_path = path.removeprefix(f"{directory}/")
        is_index = splitext(relative_path)[0].lower() in ("readme", "index")
        return (
            # Docusaurus keeps the translations of each released version in such a directory.
            basename(parent).startswith("docusaurus-plugin-content-docs")
            or _parse_directory_version(directory) < max(versions.values(), default=())
            or (basename(directory).startswith("docs-") and f"{prefix}docs" in self._page_counts)
            or any(prefix + name in self._page_counts for name in _CURRENT_DIRECTORIES)
            or (prefix + relative_path in self._pages and not is_index)
            or (unversioned_count > self._page_counts[directory] + 1 and basename(parent) not in _CODE_PARENTS)
        )
