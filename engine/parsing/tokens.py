"""Read a file's code without its comments and docstrings."""

from collections.abc import Callable, Iterator

from tree_sitter import Node

from engine.parsing.languages import detect_language
from engine.parsing.languages.base import Language
from engine.parsing.pages.formats import detect_page_format
from engine.text.tokenization import IDENTIFIER
from engine.types.parsed_file import ParsedFile
from engine.types.source import Source, decode

# The depth in the syntax tree, the node type, and the text if the node is a leaf.
CodeToken = tuple[int, str, bytes]


def _is_string_statement(node: Node) -> bool:
    """Return whether `node` is a statement that only has a string literal, which documents and computes nothing."""
    if node.type != "expression_statement" or node.child_count != 1:
        return False
    literal = node.children[0]
    is_string = literal.type in ("string", "concatenated_string")
    return is_string and not any(child.type == "interpolation" for child in literal.children)


def _is_documentation(node: Node, language: Language) -> bool:
    return "comment" in node.type or (language.traits.has_docstrings and _is_string_statement(node))


def _parse_source(source: Source) -> tuple[Language, Node]:
    language = detect_language(source.path, source.data)
    assert language
    return language, language.parse(source.normalized_data)[1]


def _create_token(node: Node, depth: int) -> CodeToken:
    # A preprocessor directive's argument includes the whitespace in front of a comment.
    return depth, node.type, b"" if node.child_count else (node.text or b"").strip()


def iterate_code_tokens(source: Source) -> Iterator[CodeToken]:
    """Yield the nodes of the syntax tree of `source` in preorder, without comments and docstrings.

    A page has none.
    """
    if detect_page_format(source.path):
        return
    language, root = _parse_source(source)
    pending = [(0, root)]
    while pending:
        depth, node = pending.pop()
        if not _is_documentation(node, language):
            yield _create_token(node, depth)
            pending += [(depth + 1, child) for child in reversed(node.children)]


def _has_same_code(expected_root: Node, root: Node, language: Language) -> bool:
    pending = [(expected_root, root)]
    while pending:
        expected, node = pending.pop()
        if _create_token(expected, 0) != _create_token(node, 0):
            return False
        # Only the subtrees that contain an edit need a traversal.
        if expected.descendant_count != node.descendant_count or expected.text != node.text:
            expected_children, children = (
                [child for child in parent.children if not _is_documentation(child, language)]
                for parent in (expected, node)
            )
            if len(expected_children) != len(children):
                return False
            pending += zip(expected_children, children, strict=True)
    return True


def create_code_comparator(source: Source) -> Callable[[Source], bool]:
    """Return a test of whether an edited `source` has the same code tokens. Both can raise UnreadableError."""
    language, root = _parse_source(source)
    return lambda edited: _has_same_code(root, _parse_source(edited)[1], language)


def extract_code_words(file: ParsedFile) -> frozenset[str]:
    """Return the identifiers in the code and string literals of `file`. Call it through `file.get_view`."""
    leaves = b" ".join(text for _, _, text in iterate_code_tokens(file.source))
    return frozenset(IDENTIFIER.findall(decode(leaves)))
