"""The blocks that each page format is split into, and the directives that rST and MyST share."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from engine.patterns import compile_lazily

# The default language of each directive whose content is code or output.
CODE_DIRECTIVES = {
    **dict.fromkeys(("code", "code-block", "sourcecode", "code-cell", "code-tab", "parsed-literal"), ""),
    **dict.fromkeys(("ipython", "jupyter-execute", "plot", "testcode", "testsetup", "testcleanup"), "python"),
    "doctest": "pycon",
    "testoutput": "text",
}
# The content of these is neither prose nor an example.
DATA_DIRECTIVES = frozenset({"toctree", "raw", "math", "graphviz", "digraph", "mermaid", "meta"})
# Each of these is one block with its content, so that every sentence in it is known to be historical.
VERSION_DIRECTIVES = frozenset({"versionadded", "versionchanged", "versionremoved", "deprecated"})

_DIRECTIVE_OPTION = compile_lazily(r"[ \t]*+:[\w-]++:(?:\s|$)")
_LANGUAGE = compile_lazily(r"\W*+([\w+#-]*+)")


class Block(NamedTuple):
    # The 0-based half-open line range.
    start: int
    end: int
    # "hidden" is text that is not rendered as documentation, such as a comment or an MDX import.
    construct: Literal["paragraph", "heading", "code", "hidden"]
    code_language: str = ""
    heading_level: int = 0
    # False if every word has a structural meaning, as in a JSX tag, or in a heading, which defines an anchor.
    is_editable: bool = True
    # The lines that make the block parse as it does in its page, such as a fence or a table's border.
    opening: tuple[str, ...] = ()
    closing: tuple[str, ...] = ()


def parse_language(label: str) -> str:
    """Return the language at the start of `label`, a fence's info string or a directive's argument, in lower case."""
    match = _LANGUAGE.match(label)
    return match[1].lower() if match else ""


def get_directive_language(name: str, argument: str) -> str:
    """Return the language of the content of a directive in `CODE_DIRECTIVES`."""
    return CODE_DIRECTIVES[name] or parse_language(argument).replace("ipython3", "python")


def skip_directive_options(lines: Sequence[str], start: int, end: int) -> int:
    """Return the index of the first line from `start` to `end` that is not an option such as `:linenos:`."""
    return next((index for index in range(start, end) if not _DIRECTIVE_OPTION.match(lines[index])), end)
