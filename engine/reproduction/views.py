"""Input representations (views) of a function: words, tokens, flattened tree, graph, paths and file context."""

import random
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, repeat

from engine.parsing.languages import detect_language
from engine.parsing.languages.base import get_children, get_text
from engine.text.tokenization import split_words
from engine.types.source import encode
from engine.types.symbol import Function

# One row per position. An integer is the index of another row, and "" is padding.
TokenMatrix = Sequence[Sequence[str | int]]

WORDS_PER_LEAF = 3
PATH_LENGTH = 8
_MAX_CODE_WORDS = 64
_MAX_SEQUENCE_LENGTH = 100
_MAX_NODES = 80
_MAX_PATHS = 32
_WORDS_PER_SIGNATURE = 8
_MAX_CODE_LENGTH = 3000
_FILE_EXTENSIONS = {"python": "py", "javascript": "js", "typescript": "ts", "rust": "rs", "csharp": "cs"}
# Their grammars parse a method only inside a class.
_LANGUAGES_REQUIRING_CLASS = ("java", "csharp")


@dataclass(frozen=True, slots=True)
class TreeNode:
    kind: str
    # The root is its own parent.
    parent_index: int
    is_leaf: bool
    words: Sequence[str]


@dataclass(frozen=True)
class Snippet:
    """A model's input, which excludes the doc comment. The `repr` is part of the data digest in saved weights."""

    code: str
    language: str = "java"
    # The signatures of nearby functions in the file.
    context: tuple[str, ...] = ()

    @classmethod
    def from_function(cls, function: Function, context: Sequence[str] = ()) -> "Snippet":
        return cls(function.code[:_MAX_CODE_LENGTH], function.language, tuple(context))

    @cached_property
    def tree(self) -> list[TreeNode]:
        """The first `_MAX_NODES` named nodes of the syntax tree, in preorder."""
        language = detect_language(f"a.{_FILE_EXTENSIONS.get(self.language, self.language)}")
        assert language is not None
        prefix, suffix = (b"class A{", b"}") if self.language in _LANGUAGES_REQUIRING_CLASS else (b"", b"")
        code = encode(self.code)
        _, root = language.parse(prefix + code + suffix)
        nodes: list[TreeNode] = []
        stack = [(root.named_descendant_for_byte_range(len(prefix), len(prefix) + len(code)) or root, 0)]
        while stack and len(nodes) < _MAX_NODES:
            node, parent_index = stack.pop()
            child_nodes = get_children(node)
            stack += [(child, len(nodes)) for child in reversed(child_nodes)]
            # C's grammar gives `void` and `int` one node type. They are keywords, so the challenge keeps them.
            kind = get_text(node) if node.type == "primitive_type" else node.type
            leaf_words = () if child_nodes else tuple(map(sys.intern, split_words(get_text(node))[:WORDS_PER_LEAF]))
            nodes.append(TreeNode(sys.intern(kind), parent_index, not child_nodes, leaf_words))
        return nodes


def _pad_to_length(items: Sequence[str], length: int) -> list[str]:
    return list(islice(chain(items, repeat("")), length))


def _build_word_view(snippet: Snippet, with_words: bool) -> TokenMatrix:
    return [(word,) for word in split_words(snippet.code)[:_MAX_CODE_WORDS]]


def _build_token_view(snippet: Snippet, with_words: bool) -> TokenMatrix:
    """Words and punctuation."""
    raw_tokens = re.findall(r"\w+|\S", snippet.code)[:_MAX_SEQUENCE_LENGTH]
    return [(word,) for token in raw_tokens for word in split_words(token) or [token]][:_MAX_SEQUENCE_LENGTH]


def _build_flat_tree_view(snippet: Snippet, with_words: bool) -> TokenMatrix:
    """Structure-based traversal: each subtree is enclosed in brackets labelled with its root's node type."""
    tokens: list[str] = []
    open_indices: list[int] = []
    for index, node in enumerate(snippet.tree):
        while open_indices and open_indices[-1] != node.parent_index:
            tokens.append(f"){snippet.tree[open_indices.pop()].kind}")
        tokens.append(node.kind if node.is_leaf else f"({node.kind}")
        if not node.is_leaf:
            open_indices.append(index)
    tokens += [f"){snippet.tree[index].kind}" for index in reversed(open_indices)]
    return [(token,) for token in tokens[:_MAX_SEQUENCE_LENGTH]]


def _get_leaf_words(node: TreeNode, with_words: bool) -> list[str]:
    return _pad_to_length(node.words if with_words else (), WORDS_PER_LEAF)


def _build_graph_view(snippet: Snippet, with_words: bool) -> TokenMatrix:
    return [(node.kind, *_get_leaf_words(node, with_words), node.parent_index) for node in snippet.tree]


def _get_path_node_types(tree: Sequence[TreeNode], start: int, end: int) -> list[str]:
    start_ancestors, end_ancestors = [start], [end]
    # In preorder an ancestor has the lower index, so ascending from the higher index reaches the common ancestor.
    while start_ancestors[-1] != end_ancestors[-1]:
        ancestors = start_ancestors if start_ancestors[-1] > end_ancestors[-1] else end_ancestors
        ancestors.append(tree[ancestors[-1]].parent_index)
    kinds = [tree[index].kind for index in (*start_ancestors, *reversed(end_ancestors[:-1]))]
    return kinds if len(kinds) <= PATH_LENGTH else kinds[: PATH_LENGTH // 2] + kinds[-PATH_LENGTH // 2 :]


def _build_path_view(snippet: Snippet, with_words: bool) -> TokenMatrix:
    """One path from each leaf to a random leaf. Sampling both endpoints would often omit the function's name."""
    tree = snippet.tree
    rng = random.Random(len(tree))
    leaf_indices = [index for index, node in enumerate(tree) if node.is_leaf] or [0]
    endpoints = [(start, rng.choice(leaf_indices)) for start in leaf_indices[:_MAX_PATHS]]
    return [
        (
            *_pad_to_length(_get_path_node_types(tree, start, end), PATH_LENGTH),
            *_get_leaf_words(tree[start], with_words),
            *_get_leaf_words(tree[end], with_words),
        )
        for start, end in endpoints
    ]


def _build_context_view(snippet: Snippet, with_words: bool) -> TokenMatrix:
    # As in the paper, the challenge condition keeps the identifiers of the other functions.
    return [
        _pad_to_length(split_words(signature) or ["?"], _WORDS_PER_SIGNATURE) for signature in snippet.context or ("",)
    ]


VIEWS: dict[str, Callable[[Snippet, bool], TokenMatrix]] = {
    "code": _build_word_view,
    "tokens": _build_token_view,
    "flat-tree": _build_flat_tree_view,
    "graph": _build_graph_view,
    "paths": _build_path_view,
    "context": _build_context_view,
}
# These views consist of source text, so the challenge condition omits them.
TEXT_VIEWS = ("code", "tokens")
