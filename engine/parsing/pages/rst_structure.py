"""Describe what a fix must preserve in reStructuredText: everything except words and code."""

import re
import time
from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from functools import cache
from textwrap import dedent
from typing import TYPE_CHECKING, Any

from engine.parsing.link_targets import list_targets_and_paths
from engine.parsing.pages.blocks import CODE_DIRECTIVES, DATA_DIRECTIVES, VERSION_DIRECTIVES
from engine.parsing.pages.rst import DIRECTIVE
from engine.patterns import compile_lazily
from engine.types.source import UnreadableError

if TYPE_CHECKING:
    from docutils import nodes

# docutils takes quadratic time in the number of lists and directives, and in the warnings of one paragraph.
_MAX_CHARACTERS = 500_000
_TIMEOUT_CPU_SECONDS = 30
# The roles and directives whose argument names code, and is therefore renamed with the code.
_CODE_OBJECT = compile_lazily(
    r"(?:\w++:)*+(?:auto(?!summary)\w++|class\w*+|(?:static)?meth\w*+|func\w*+|attr\w*+|property|decorator|exc\w*+|data|const"
    r"|obj|(?:current)?mod\w*+|member|macro|type|struct|enum\w*+|option|envvar|samp)"
)
_ROLE = compile_lazily(r"(?s):(?P<name>[\w:+.-]+):`(?:[^`<]*+<)?(?P<target>.*)")
_TARGET_ATTRIBUTES = ("refuri", "refname", "uri", "names", "dupnames", "level", "morerows", "morecols")


@cache
def _create_settings() -> Any:
    from docutils.frontend import get_default_settings
    from docutils.parsers.rst import Parser

    settings = get_default_settings(Parser)
    # A page is untrusted: no directive may read a file or a URL.
    settings.file_insertion_enabled = settings.raw_enabled = False
    # Warnings become nodes of the document, and are not printed.
    settings.report_level = settings.halt_level = 5
    settings.syntax_highlight = "none"
    settings.line_length_limit = _MAX_CHARACTERS
    return settings


def _parse_document(text: str) -> "nodes.document":
    from docutils.parsers.rst import Parser
    from docutils.utils import new_document

    if len(text) > _MAX_CHARACTERS:
        raise UnreadableError(f"reStructuredText of over {_MAX_CHARACTERS:,} characters")
    deadline = time.thread_time() + _TIMEOUT_CPU_SECONDS

    def raise_if_expired(_warning: object) -> None:
        if time.thread_time() > deadline:
            raise TimeoutError(f"over {_TIMEOUT_CPU_SECONDS} s of CPU time")

    document = new_document("", copy(_create_settings()))
    document.reporter.attach_observer(raise_if_expired)
    try:
        Parser().parse(text, document)
    except Exception as error:  # On malformed input, docutils raises exceptions of many types.
        raise UnreadableError(f"docutils cannot parse it ({type(error).__name__})") from error
    return document


def describe_directive(name: str, argument: str) -> Hashable:
    """Return the part of a directive's first line that a fix must preserve."""
    has_editable_argument = name in VERSION_DIRECTIVES or name == "seealso" or _CODE_OBJECT.fullmatch(name)
    return name, *(list_targets_and_paths(argument) if has_editable_argument else [argument])


def _iterate_rejected_markup(text: str) -> Iterator[Hashable]:
    """Describe the markup that an error message quotes. Each of Sphinx's directives is an error in docutils."""
    first_line, _, content = text.partition("\n")
    directive = DIRECTIVE.match(first_line)
    name = directive["name"].lower() if directive else ""
    if directive is None or name in DATA_DIRECTIVES:
        yield text
        return
    yield describe_directive(name, directive["argument"])
    if name not in CODE_DIRECTIVES:
        yield from iterate_rst_structure(dedent(content).split("\n"))


def _iterate_node_structure(node: "nodes.Node") -> Iterator[Hashable]:
    from docutils import nodes

    if not isinstance(node, nodes.Element):
        yield from list_targets_and_paths(node.astext())
        return
    yield node.tagname, *(str(node.get(attribute)) for attribute in _TARGET_ATTRIBUTES)
    if isinstance(node, nodes.system_message):
        for child in node.children:
            if isinstance(child, nodes.literal_block):
                yield from _iterate_rejected_markup(child.astext())
    elif isinstance(node, nodes.problematic):
        role = _ROLE.match(node.rawsource)
        yield role and (role["name"], None if _CODE_OBJECT.fullmatch(role["name"]) else role["target"])
    elif not isinstance(node, nodes.literal | nodes.literal_block | nodes.doctest_block):
        if isinstance(node, nodes.entry):
            # In a simple table, a shorter word moves the text of the next cell into its own.
            yield len(re.findall(r"\S+", node.astext()))
        for child in node.children:
            yield from _iterate_node_structure(child)
        yield "end"


def iterate_rst_structure(lines: Sequence[str]) -> Iterator[Hashable]:
    """Yield values that are equal for two pages with the same structure, warnings, links, anchors and paths.

    Raises UnreadableError.
    """
    try:
        yield from _iterate_node_structure(_parse_document("\n".join(lines)))
    except RecursionError:
        raise UnreadableError("its blocks are nested too deeply") from None
