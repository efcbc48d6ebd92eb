"""Parse a code example into its imports, variables and calls."""

from functools import lru_cache

from engine.comments.examples import Example
from engine.parsing.languages.calls.extraction import Snippet, parse_snippet
from engine.parsing.languages.calls.grammars import GRAMMARS_BY_LABEL, CallGrammar
from engine.types.source import UnreadableError

MAX_EXAMPLE_LENGTH = 50_000


@lru_cache(maxsize=1024)
def parse_example(example: Example, default_grammar: CallGrammar | None = None) -> Snippet | None:
    """Return None if `example` is not code in a supported language, or is longer than MAX_EXAMPLE_LENGTH.

    `default_grammar` applies to an example that declares no language. Offsets are indexes into `example.code`.
    """
    grammar = GRAMMARS_BY_LABEL.get(example.language) if example.language else default_grammar
    if grammar is None or len(example.code) > MAX_EXAMPLE_LENGTH:
        return None
    try:
        snippet = parse_snippet(example.code, grammar)
    except UnreadableError:
        return None
    return None if example.may_be_text and snippet.has_syntax_error else snippet
