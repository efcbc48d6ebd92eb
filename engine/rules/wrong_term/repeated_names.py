"""A comment lists one name twice, where it means two alternatives."""

from collections.abc import Iterator

from engine.candidates import Candidate, Kind
from engine.comments.parsed_doc import parse_doc
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.wrong_term import NAME

REPEATED_NAME = Kind(
    NAME,
    "repeated-name",
    "The comment lists {name} twice. One of them may be meant as another name.",
    confidence.MEDIUM,
)

_CONJUNCTION = compile_lazily(r"[}>`\].](?:(?<=\.)\w++(?:,| and| or)|(?<!\.)(?: and| or))\s")
_REFERENCE = (
    r"\{@link [^{}]{3,100}+\}|<see cref=\"[^\"]{3,100}+\" ?/>|(?::\w++:|\[)?`++[A-Za-z_][^`\s]{2,100}+`++\]?"
    r"|[A-Za-z_]\w++\.[A-Za-z_]\w++"
)
# After a comma, a repeated name may start the next clause, so the list must go on to "or" or "and".
_REPEATED_REFERENCE = compile_lazily(
    rf"(?<![\w.`-])(?<!\bto )(?<!\bwith )(?<!\bfor )(?!`*+(?i:true|false|none|null)\b)(?P<first>{_REFERENCE})"
    r"(?:\s++(?:and|or)\s++|(?P<comma>,\s++))(?P<second>(?P=first))"
    r"(?(comma)(?=,?\s++(?:or|and)\b)|(?![\w(<\[]|\.\w|\s*+[-+*/=<>]|\s++(?:is|are|respectively)\b))"
)


def check_repeated_name(context: RuleContext) -> Iterator[Candidate]:
    if not _CONJUNCTION.search(context.text):
        return
    for match in _REPEATED_REFERENCE.finditer(context.text):
        if not parse_doc(context.symbol).prose[match.start("second")].isspace():
            yield context.create_candidate(REPEATED_NAME, match.span("second"), name=match["first"].strip("`"))
            return
