"""Find the call, struct literal or JSX element whose argument a name in documentation is."""

from engine.comments.parsed_doc import DocReference, ParsedDoc
from engine.patterns import compile_lazily

_MAX_CALL_LENGTH = 3000
_BRACKET = compile_lazily(r"(?<![\w$])(?:(?P<function>[\w$]++)(?:<[\w, ]*+>)?\(|(?P<type>[A-Z]\w*+)\s*+\{)|[(){}]")
_OPEN_ELEMENT = compile_lazily(r"<(?P<type>[A-Za-z]\w*+)\s[^<>]*+\Z")
_CLOSERS = (")", "}")


def find_enclosing_call(parsed_doc: ParsedDoc, offset: int) -> DocReference | None:
    """Return the name of the innermost function, type or element whose arguments include `offset`."""
    text, start = parsed_doc.text, max(0, offset - _MAX_CALL_LENGTH)
    openers = []
    for bracket in _BRACKET.finditer(text, start, offset):
        if bracket[0] not in _CLOSERS:
            openers.append(bracket)
        elif openers:
            openers.pop()
    named_openers = [opener for opener in openers if opener.lastgroup]
    opener = _OPEN_ELEMENT.search(text, start, offset) or (named_openers[-1] if named_openers else None)
    return parsed_doc.get_reference(*opener.span(opener.lastgroup or 0)) if opener else None
