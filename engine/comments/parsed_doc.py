"""Parse a comment or a page block once: its sentences, its references to code, and its examples."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import attrgetter

from engine.comments.code_markup import BRACKETED_NAME, CODE_SPAN, LINK_PATTERNS, QUOTED_NAME_PATTERNS
from engine.comments.examples import MASK, mask_examples
from engine.comments.prose import mask_comment_markers
from engine.parsing.link_targets import FILE_PATH, find_link_targets, find_urls
from engine.patterns import compile_lazily
from engine.text.tokenization import CODE_NAME, IDENTIFIER
from engine.types.symbol import Doc, PageBlock, Symbol
from engine.types.traits import DocTool

SELF_QUALIFIERS = ("self", "Self", "this", "cls")
# Stands for a receiver that is an expression, as in `items[0].close` or `.close()`.
UNKNOWN_QUALIFIER = "?"

# The owner in "pandas' `read_csv`" or "gunicorn's own `--timeout`", which qualifies the name after it.
POSSESSOR = r"(?P<possessor>[\w.-]++)[`*]*+(?:['\u2019]s|(?<=s)['\u2019])\s++(?:\w++\s++)?"

_CONTEXT_LENGTH = 300
_POSSESSOR_BEFORE = compile_lazily(rf"(?<![\w.-]){POSSESSOR}(?:\{{@\w++\s++|<\w++>|:[\w:]+:|[`~\[*])*+\Z")
_MAX_QUALIFIER_COUNT = 12
_SENTENCE_BOUNDARY = compile_lazily(
    r"""
    [.!?](?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\bcf\.)(?<!\.\.)(?=\s)
    # A blank line, a tag, a field, a list item, or an entry of a docstring's section.
    | \n(?=[ \t]*+(?:\n|[@\\](?![pac][ ]|ref[ ])\w|:\w(?![\w:]*+`)|[-*+][ ]|\w++(?:[ ]\([^()\n]*+\))?:[ ]))
    | </(?:summary|remarks|param|returns|exception|para|p|li|tr)>
    """,
    re.VERBOSE,
)
_PAST = compile_lazily(
    r"(?i)\b(?:deprecat\w+|obsolete\w*|formerly|previously|originally|historical\w*|renam(?:ed|ing)|no longer|legacy"
    r"|used to be|replaces (?:the old\b|(?=`))|replacement for|superse\w+|removed in|was called"
    r"|(?:was|were|been|now) (?:removed|replaced|dropped|named|known)|backwards?[ -]compat\w+"
    r"|(?:prior to|before|until|(?:lower|older|earlier) than) (?:v\w* ?)?\d+\.\d+|versions? (?:older|before|prior)"
    r"|(?:old|older|earlier|previous|former) (?:versions?|releases?|names?|api)|(?:bug|issue) #\d+"
    r"|(?:ported|adapted|copied|borrowed) from|inspired by)(?![^\W_])"
)
_COMPARISON_OR_PLAN = compile_lazily(
    r"(?i)\b(?:instead|rather than|unlike|replace[sd]|similar|equivalent|same as|like|such as|e\.g|example|cf"
    r"|todo|fixme|future|there is no|not (?:yet|exist))\b"
)
# A line of a change history, which starts with a date or a three-part version.
_HISTORY_ENTRY = compile_lazily(r"(?m)^[ \t-]*+(?:(?:19|20)\d\d[-/]?\d\d[-/]?\d\d\b|v?\d++\.\d++\.\d++\b)")
_MIN_HISTORY_ENTRIES = 3
# In MyST, the directive is the whole block.
_PAST_DIRECTIVE = compile_lazily(
    r"(?m)^([ \t]*+)\.\. (?:version\w++|deprecated)::.*+(?:\n(?:\1[ \t].*+|[ \t]*+$))*+"
    r"|\A[ \t]*+[`:~]{3,}+\{(?:version\w++|deprecated)\}(?s:.*)"
)
_RECOMMENDATION = compile_lazily(
    r"(?i:\b(?:use|call|prefer|see|in favou?r of|(?:replaced|superseded) (?:by|with)))\s+"
    r"(?:\{@\w+\s+|<\w+>|:[\w:]+:|[`~\[])*+[\w.:#]*\Z"
)
_NAME = compile_lazily(r"(?<![\w$])(?:[^\W\d]|\$)[\w$]*+")
_MEMBER_OPERATORS = (".", "::", "#", "->")
_QUALIFIER = compile_lazily(
    r"(?<![\w$])(?P<name>[\w$]*+)(?:(?:::)?<[\w, ]*+>)?(?P<call>\([^()]*+\))?(?:\.prototype)?"
    r"(?P<operator>[?!]?\.\#?|::|\#|->)\Z"
)
_URL_AFTER_LABEL = compile_lazily(r"(?:\(\))?`*+(?:\]\(| <)https?:")
_INTERSPHINX_PREFIX = compile_lazily(r"(?::external[\w+:-]*+`~?|:`[\w-]++:)\Z")
_EXAMPLE = compile_lazily(rf"{MASK}(?:\s*+{MASK}++)*+")


def is_compound_identifier(name: str) -> bool:
    """Return whether `name` cannot be an English word, as `max_size`, `URLParser` and `_cache` cannot."""
    # In Markdown, `_word_` is emphasis.
    word = name[1:-1] if name.startswith("_") and name.endswith("_") else name
    if word.isalpha() and word[1:].islower():
        return False
    return bool(CODE_NAME.fullmatch(name) or re.fullmatch(r"[A-Z]{2,}[a-z]{2,}\w*|_\w{2,}|\w{2,}_", name))


def is_code_block(symbol: Symbol) -> bool:
    return isinstance(symbol, PageBlock) and symbol.construct == "code"


class _SpanSet:
    """The union of half-open ranges of offsets."""

    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        self._boundaries: list[int] = []
        for start, end in sorted(spans):
            if self._boundaries and start <= self._boundaries[-1]:
                self._boundaries[-1] = max(end, self._boundaries[-1])
            else:
                self._boundaries += [start, end]

    def __contains__(self, offset: int) -> bool:
        return bisect_right(self._boundaries, offset) % 2 == 1


@dataclass(frozen=True)
class DocSentence:
    """A sentence, a list item or a tag, with its final punctuation."""

    start: int
    end: int
    text: str
    # In a change history, or under a directive such as `versionchanged`.
    is_in_history: bool = False

    @cached_property
    def lower_case_words(self) -> frozenset[str]:
        return frozenset(IDENTIFIER.findall(self.text.lower()))

    @cached_property
    def is_historical(self) -> bool:
        """Whether the sentence describes an earlier version, or the project that the code came from."""
        return self.is_in_history or bool(_PAST.search(" ".join(self.text.split())))

    @cached_property
    def is_non_assertive(self) -> bool:
        """Whether the sentence is historical, a comparison, an illustration or a plan. It may name absent code."""
        return self.is_historical or bool(_COMPARISON_OR_PLAN.search(" ".join(self.text.split())))


@dataclass(frozen=True)
class DocReference:
    """An occurrence of a name. `start` and `end` exclude its qualifiers."""

    name: str
    start: int
    end: int
    # Inside inline code, a link, or a tag that takes a name.
    is_marked: bool
    # The inline code contains only the qualified name, or a call of it.
    is_quoted_name: bool
    # Part of the target of a link that the language's doc tool resolves.
    is_link: bool
    is_in_example: bool
    # `ParsedDoc.text`.
    text: str = field(repr=False, compare=False)

    @property
    def before(self) -> str:
        return self.text[max(0, self.start - _CONTEXT_LENGTH) : self.start]

    @property
    def after(self) -> str:
        return self.text[self.end : self.end + _CONTEXT_LENGTH]

    @property
    def is_call(self) -> bool:
        return self.text.startswith("(", self.end) and not self.text.startswith("(s)", self.end)

    @property
    def is_qualifier(self) -> bool:
        """Whether a member follows, as `close` follows `Session` in `Session.close`."""
        return bool(re.match(r"(?:\.|::|#|->)[A-Za-z_$]", self.text[self.end : self.end + 3]))

    @cached_property
    def qualifiers(self) -> tuple[str, ...]:
        """The names in front of `.`, `::`, `#` and `->`, outermost first.

        A call is written as "Session()", any other expression as `UNKNOWN_QUALIFIER`, and a leading `#` as "self".
        """
        qualifiers: list[str] = []
        end = self.start
        while self.text.endswith(_MEMBER_OPERATORS, 0, end) and len(qualifiers) < _MAX_QUALIFIER_COUNT:
            match = _QUALIFIER.search(self.text, max(0, end - _CONTEXT_LENGTH), end)
            if match is None or self.text.endswith("..", 0, end):
                break
            if match["name"]:
                qualifiers.append(match["name"] + ("()" if match["call"] else ""))
                end = match.start()
                continue
            if match[0] == "#":
                qualifiers.append("self")
            # A leading `::`, and the leading dot in a Sphinx role, only select where the lookup starts.
            elif match[0] != "::" and not self.is_link:
                qualifiers.append(UNKNOWN_QUALIFIER)
            break
        return tuple(reversed(qualifiers))

    @property
    def possessor(self) -> str:
        match = _POSSESSOR_BEFORE.search(self.before[-100:])
        return match["possessor"] if match else ""

    @property
    def is_code(self) -> bool:
        """Whether the markup or the spelling shows that the name is an identifier, and not an English word."""
        if self.is_marked or self.is_call or is_compound_identifier(self.name):
            return True
        # Excludes "e.g." and "i.e.".
        return len(self.name) > 1 and bool(self.qualifiers) and self.qualifiers != (UNKNOWN_QUALIFIER,)

    @property
    def is_recommended(self) -> bool:
        """Whether the sentence tells the reader to use the name, as a deprecation does for the replacement."""
        return bool(_RECOMMENDATION.search(self.before[-100:]))

    @property
    def callee(self) -> str:
        """The name of the innermost call whose argument list is open at `start`, or an empty string."""
        depth = 0
        for parenthesis in reversed(list(re.finditer(r"(?<!\w)(\w*+)\(|\)", self.before))):
            depth += 1 if parenthesis[0] == ")" else -1
            if depth < 0:
                return parenthesis[1]
        return ""


@dataclass(frozen=True, eq=False)
class ParsedDoc:
    """Every offset is an index into `doc.raw`, and every text has its length. Each part is parsed on first use."""

    doc: Doc
    doc_tool: DocTool
    is_code_block: bool

    @cached_property
    def link_target_spans(self) -> list[tuple[int, int]]:
        """The ranges of URLs, link targets, anchors and included paths, which may overlap."""
        text = mask_comment_markers(self.doc)
        return sorted(find_urls(text) if self.is_code_block else find_link_targets(text, is_page=self.doc.is_markup))

    @cached_property
    def text(self) -> str:
        """The documentation with spaces for its comment markers and `link_target_spans`."""
        text, pieces, offset = mask_comment_markers(self.doc), [], 0
        for start, end in self.link_target_spans:
            pieces += [text[offset:start], re.sub(r".", " ", text[max(offset, start) : end])]
            offset = max(offset, end)
        return "".join([*pieces, text[offset:]])

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(IDENTIFIER.findall(self.text))

    @cached_property
    def masked_text(self) -> str:
        """`text` with `MASK` for each non-blank character of an example."""
        if self.is_code_block:
            return re.sub(r"\S", MASK, self.text)
        return self.text if self.doc.is_markup else mask_examples(self.text)

    @cached_property
    def prose(self) -> str:
        """`text` with spaces for its examples."""
        return self.masked_text.replace(MASK, " ")

    @cached_property
    def example_spans(self) -> list[tuple[int, int]]:
        """The range of each example with its delimiters. Examples with only whitespace between them are one."""
        return [match.span() for match in _EXAMPLE.finditer(self.masked_text)]

    @cached_property
    def sentences(self) -> list[DocSentence]:
        """The sentences of `text` in order, without the whitespace around them."""
        text, sentences, start = self.text, [], 0
        is_history = len(_HISTORY_ENTRY.findall(text)) >= _MIN_HISTORY_ENTRIES
        directives = _SpanSet(match.span() for match in _PAST_DIRECTIVE.finditer(text))
        # In the unmasked text, a line that contains only a URL is not blank.
        boundaries = _SENTENCE_BOUNDARY.finditer(mask_comment_markers(self.doc))
        for end in [*(match.end() for match in boundaries), len(text)]:
            if content := text[start:end].strip():
                start = text.index(content[0], start)
                last = start + len(content) - 1
                sentences.append(DocSentence(start, last + 1, content, is_history or last in directives))
            start = end
        return sentences

    def find_sentence(self, offset: int) -> DocSentence:
        """Return the sentence that contains `offset`, or else the nearest one before it, or else the first."""
        index = max(0, bisect_right(self.sentences, offset, key=attrgetter("start")) - 1)
        return self.sentences[index] if self.sentences else DocSentence(0, 0, "")

    @cached_property
    def references(self) -> list[DocReference]:
        """The names that are written as code, in order. Of a qualified name, only the last part is listed."""
        references = (
            self.get_reference(*match.span()) for match in _NAME.finditer(self.text) if self._may_be_code(match)
        )
        return [reference for reference in references if reference.is_code and not reference.is_qualifier]

    def find_references(self, name: str) -> list[DocReference]:
        """Return each occurrence of `name`, or of its plural if it is a type's name, including English words."""
        if not name or name not in self.doc.raw:
            return []
        plural = "s?" if name[0].isupper() and name[-1].islower() else ""
        matches = re.finditer(rf"(?<![\w$]){re.escape(name)}(?={plural}(?![\w$]))", self.text)
        return [self.get_reference(*match.span()) for match in matches if match.start() not in self._paths]

    @cached_property
    def _paths(self) -> _SpanSet:
        return _SpanSet(match.span() for match in FILE_PATH.finditer(self.text))

    @cached_property
    def _code_spans(self) -> _SpanSet:
        patterns = [CODE_SPAN] if self.doc.is_markup else [CODE_SPAN, BRACKETED_NAME]
        return _SpanSet(match.span() for pattern in patterns for match in pattern.finditer(self.prose))

    @cached_property
    def _quoted_names(self) -> _SpanSet:
        return self._find_targets(QUOTED_NAME_PATTERNS)

    @cached_property
    def _links(self) -> _SpanSet:
        return self._find_targets(LINK_PATTERNS[self.doc_tool])

    def _find_targets(self, patterns: Iterable[re.Pattern[str]]) -> _SpanSet:
        return _SpanSet(match.span("target") for pattern in patterns for match in pattern.finditer(self.prose))

    def _may_be_code(self, match: re.Match[str]) -> bool:
        """Reject paths, and most English words without the cost of creating a reference."""
        start, end = match.span()
        return (
            is_compound_identifier(match[0])
            or self.text.startswith("(", end)
            or self.text.endswith(_MEMBER_OPERATORS, 0, start)
            or start in self._code_spans
            or start in self._links
        ) and start not in self._paths

    def is_external_link(self, reference: DocReference) -> bool:
        """Return whether `reference` ends the label of a link to a URL, or the target of an intersphinx role."""
        is_intersphinx = reference.is_marked and _INTERSPHINX_PREFIX.search(reference.before[-60:])
        return bool(is_intersphinx or _URL_AFTER_LABEL.match(self.doc.raw, reference.end))

    def get_reference(self, start: int, end: int) -> DocReference:
        """Return the reference whose name is the range from `start` to `end`."""
        is_link = start in self._links
        return DocReference(
            self.text[start:end],
            start,
            end,
            is_marked=is_link or start in self._code_spans,
            is_quoted_name=start in self._quoted_names,
            is_link=is_link,
            is_in_example=self.masked_text[start] == MASK,
            text=self.text,
        )


_create_parsed_doc = lru_cache(maxsize=1024)(ParsedDoc)


def parse_doc(symbol: Symbol) -> ParsedDoc:
    """Return the parsed documentation of `symbol`, which is empty if it has none."""
    return _create_parsed_doc(symbol.doc or Doc(symbol.line, ""), symbol.traits.doc_tool, is_code_block(symbol))
