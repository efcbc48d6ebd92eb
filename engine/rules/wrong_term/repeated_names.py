"""A comment repeats a name where it means another: "`a` or `a`", or a reference from a function to itself."""

from collections.abc import Iterator

from engine.comments.mentions import mask_non_statements
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.wrong_term import NAME
from engine.rules.wrong_term.named_declarations import NAME_MARKUP
from engine.text.tokenization import CODE_NAME
from engine.types.finding import Finding, quote_code
from engine.types.symbol import Function

_MAX_CONTEXT_LENGTH = 100
_CONJUNCTION = compile_lazily(r"[}>`\].](?:(?<=\.)\w++(?:,| and| or)|(?<!\.)(?: and| or))\s")
_REFERENCE = (
    r"\{@link [^{}]{3,100}+\}|<see cref=\"[^\"]{3,100}+\" ?/>|(?::\w++:|\[)?`++[A-Za-z_][^`\s]{2,100}+`++\]?"
    r"|[A-Za-z_]\w++\.[A-Za-z_]\w++"
)
# After a comma, a repeated name may start the next clause, so the list must go on to "or" or "and".
_REPEATED_REFERENCE = compile_lazily(
    rf"(?<![\w.`-])(?<!\bto )(?<!\bwith )(?<!\bfor )(?P<first>{_REFERENCE})"
    r"(?:\s++(?:and|or)\s++|(?P<comma>,\s++))(?P<second>(?P=first))"
    r"(?(comma)(?=,?\s++(?:or|and)\b)|(?![\w(<\[]|\.\w|\s*+[-+*/=<>]|\s++(?:is|are|respectively)\b))"
)
_CROSS_REFERENCE = compile_lazily(
    r"(?:[Ss]imilar to|[Ss]ame as|[Aa]lias (?:for|of)|(?:opposite|inverse) of|in favou?r of|replaced by|\bSee|@see"
    rf"|(?i:deprecated)\W++[Uu]se)\s++{NAME_MARKUP}#?\Z"
)


def _check_repeated_reference(context: RuleContext) -> Iterator[Finding]:
    if not _CONJUNCTION.search(context.text):
        return
    for match in _REPEATED_REFERENCE.finditer(context.text):
        if not mask_non_statements(context.doc)[match.start("second")].isspace():
            message = (
                f"The comment lists {quote_code(match['first'].strip('`'))} twice. One may stand for another name."
            )
            yield context.create_finding(NAME, match.start("second"), match["second"], message, confidence.MEDIUM)
            return


def _may_be_overloaded(context: RuleContext, function: Function) -> bool:
    return function.override or bool(function.bases) or len(context.file.symbols_by_name.get(function.name, ())) > 1


def _check_self_reference(context: RuleContext, function: Function) -> Iterator[Finding]:
    text, name = context.text, function.name
    start = text.rfind(name)
    end = start + len(name)
    if start < 0 or not CODE_NAME.fullmatch(name) or function.role != "function":
        return
    # Another argument list is that of an overload.
    is_whole_name = not text[end : end + 1].isalnum() and not text.startswith(("_", "(", "<", "*", "](", " in "), end)
    if not (is_whole_name or (text.startswith("()", end) and not function.traits.has_boolean_type)):
        return
    if _CROSS_REFERENCE.search(text, max(0, start - _MAX_CONTEXT_LENGTH), start):
        # A function that calls its own name wraps another scope's function.
        if name not in function.body and not _may_be_overloaded(context, function):
            message = f"The comment refers the reader to {quote_code(name)}, which is the function that it documents."
            yield context.create_finding(NAME, start, name, message, confidence.MEDIUM)


def check_repeated_names(context: RuleContext) -> Iterator[Finding]:
    yield from _check_repeated_reference(context)
    if isinstance(context.symbol, Function):
        yield from _check_self_reference(context, context.symbol)
