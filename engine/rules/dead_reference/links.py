"""Find a page's relative links to files and headings that do not exist."""

import re
from collections import defaultdict
from collections.abc import Iterator
from posixpath import basename, dirname

from engine.candidates import Candidate, Kind
from engine.comments.parsed_doc import is_code_block, parse_doc
from engine.index.resolution.links import Link, Links, list_anchors, normalize_anchor, parse_link
from engine.parsing.pages.formats import detect_page_format
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext, RuleEnvironment
from engine.rules.dead_reference import NAME
from engine.rules.impact import MentionSearch
from engine.types.finding import Cause, quote_code
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Symbol

MISSING_FILE = Kind(NAME, "missing-file", "The page links to {words}, but {path} does not exist.", confidence.HIGH)
MISSING_ANCHOR = Kind(
    NAME, "missing-anchor", "The page links to {words}, but {path} has no such anchor.", confidence.HIGH
)
REMOVED_TARGET = Kind(
    NAME, "removed-target", "The page links to {words}, but this change {cause}.", confidence.VERY_HIGH
)

# By page format. In each alternative, the only group is the target.
_TARGETS = {
    "markdown": compile_lazily(
        r"(?m)\]\([ ]*+<?((?:[^()\s<>]++|\([^()\s]*+\))++)>?(?:[ ]++\"[^\"]*+\")?[ ]*+\)"
        r"|^[ ]{0,3}\[(?![\^/])[^\[\]\n]++\]:[ \t]*+(\S++)$"
        r"|\b(?:href|src)=\"([^\"\s]++)\""
    ),
    "rst": compile_lazily(
        r"(?m)<([^`<>\s]++)>`_|^[ \t]*+\.\. (?:_[^:\n]++:|(?:image|figure|(?:literal)?include)::)[ ]++(\S++)$"
    ),
}


def _find_removed_targets(environment: RuleEnvironment) -> dict[Link, Cause]:
    """Return the files, directories and normalized anchors that the change removes. Call it through `get_shared`."""
    comparison, links, paths = (
        environment.comparison,
        environment.index.get_view(Links),
        environment.index.repository.paths,
    )
    if comparison is None:
        return {}
    added_paths = defaultdict(list)
    for path in sorted(set(paths).difference(comparison.old_paths)):
        added_paths[basename(path)].append(path)
    causes = {}
    for path in sorted(comparison.old_paths.difference(paths)):
        destinations = added_paths[basename(path)]
        description = f"removes {quote_code(path)}"
        if len(destinations) == 1:
            description = f"moves {quote_code(path)} to {quote_code(destinations[0])}"
        target = path
        while target and Link(target, "") not in causes:
            causes[Link(target, "")] = Cause(path, 0, description)
            target = dirname(target)
    for file in (file for file in comparison.files if detect_page_format(file.source.path) == "markdown"):
        path = file.source.path
        old_lines = comparison.old_files[path].source.lines if path in comparison.old_files else []
        for anchor, line in list_anchors("\n".join(old_lines)).items():
            if anchor not in links.get_anchors(path):
                description = f"removes {quote_code(old_lines[line - 1])} from {quote_code(path)}"
                causes[Link(path, anchor)] = Cause(path, min(line, len(file.source.lines)), description)
    return causes


def _iterate_links(block: Symbol) -> Iterator[tuple[Link, tuple[int, int]]]:
    """Yield each relative link in the page block, with the range of its target."""
    if block.doc and not is_code_block(block) and not block.doc.raw.lstrip().startswith("<!--"):
        for match in _TARGETS[block.language].finditer(block.doc.raw):
            span = match.span(match.lastindex or 0)
            link = parse_link(match[match.lastindex or 0], block.path)
            if link and (block.language == "rst" or not parse_doc(block).get_reference(*span).is_marked):
                yield link, span


def _find_cause(link: Link, environment: RuleEnvironment) -> Cause | None:
    causes, links = environment.get_shared(_find_removed_targets), environment.index.get_view(Links)
    if (cause := causes.get(Link(link.path, ""))) and not links.exists(link.path):
        return cause
    cause = causes.get(Link(link.path, normalize_anchor(link.anchor))) if link.anchor else None
    return cause if cause and links.resolve_anchor(link) == "absent" else None


def find_affected_blocks(environment: RuleEnvironment) -> Iterator[tuple[Symbol, ParsedFile]]:
    """Yield the page blocks that link to what the change removes."""
    search, links = MentionSearch(environment, NAME), environment.index.get_view(Links)
    targets = environment.get_shared(_find_removed_targets)
    pages: dict[str, ParsedFile] = {}
    for name in sorted({basename(link.path) for link in targets if link.anchor or not links.exists(link.path)}):
        paths = filter(detect_page_format, search.find_documentation_paths(name))
        pattern = re.compile(rf"[(/<\" ]{re.escape(name)}[#/)>\"\n]")
        pages |= {page.source.path: page for page in search.load_files(paths, pattern)}
    for page in pages.values():
        for block in page.symbols:
            if any(_find_cause(link, environment) for link, _ in _iterate_links(block)):
                yield block, page


def check_links(context: RuleContext) -> Iterator[Candidate]:
    links = context.environment.index.get_view(Links)
    for link, span in _iterate_links(context.symbol):
        if cause := _find_cause(link, context.environment):
            yield context.create_candidate(REMOVED_TARGET, span, cause=cause)
        elif context.is_changed:
            if links.resolve_file(link, context.doc.raw[slice(*span)], context.symbol.path) == "absent":
                yield context.create_candidate(MISSING_FILE, span, path=link.path)
            elif links.resolve_anchor(link) == "absent":
                yield context.create_candidate(MISSING_ANCHOR, span, path=link.path)
