"""Verify a reply's claims against its request, and turn those that hold into candidates."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from posixpath import basename

from engine.candidates import Candidate, Kind, Wording
from engine.comments.parsed_doc import parse_doc
from engine.comments.sentences import parse_first_sentence
from engine.index.retrieval.code_lines import CodeLine
from engine.index.retrieval.passages import Passage
from engine.index.retrieval.unparsed_docs import UNPARSED_LANGUAGE
from engine.judging.corrections import create_minimal_edit, rewrap_words
from engine.judging.edit_safety import extract_known_words, is_safe_rewording
from engine.judging.kinds import POSSIBLE_CLAIM, WRONG_CLAIM, WRONG_VERB
from engine.judging.quotes import Quote, find_evidence, find_quote, mask_line_markers
from engine.judging.replies import Claim
from engine.judging.requests import JudgeRequest
from engine.types.finding import Edit, ModelQuotes
from engine.types.symbol import PageBlock

_MARGIN_LENGTH = 200
_RELATIONS = {"added": "this change has", "removed": "this change removes", "unchanged": "the code has"}


def _get_line_range(text: str, start: int, end: int) -> tuple[int, int]:
    line_end = text.find("\n", end)
    return text.rfind("\n", 0, start) + 1, len(text) if line_end < 0 else line_end


def _get_example_language(passage: Passage, edit: Edit) -> str | None:
    """Return the language of the example code that `edit` changes, or None if it changes prose."""
    symbol, raw = passage.symbol, passage.doc.raw
    if isinstance(symbol, PageBlock) and passage.is_code_block:
        lines = raw[slice(*_get_line_range(raw, edit.start, edit.end))].split("\n")
        is_comment = all(line.lstrip().startswith(("# ", "// ")) for line in lines)
        return None if is_comment or symbol.code_language in ("mermaid", "plantuml") else symbol.code_language
    is_example = any(start <= edit.end and edit.start <= end for start, end in parse_doc(symbol).example_spans)
    return symbol.language if is_example else None


def _create_edit(claim: Claim, quote: Quote, passage: Passage) -> Edit | None:
    start, end = quote.spans[0]
    replacement = mask_line_markers(claim.replacement) if quote.ignores_markers else claim.replacement
    if not replacement.strip():
        return None
    old_text = passage.doc.raw[passage.start + start : passage.start + end]
    return create_minimal_edit(
        passage.start + start, old_text, rewrap_words(old_text, quote.text[start:end], replacement)
    )


def _is_safe_fix(edits: Iterable[Edit], passage: Passage, request: JudgeRequest) -> bool:
    raw = passage.doc.raw
    shown_code = "\n".join(line.text for line in request.code if line.status != "removed")
    known_words = extract_known_words(f"{passage.text}\n{shown_code}")
    # An edit at either end of the passage may combine with the text around it.
    start, end = _get_line_range(raw, passage.start, passage.end)
    start, end = max(start, passage.start - _MARGIN_LENGTH), min(end, passage.end + _MARGIN_LENGTH)
    old = new = raw[start:end]
    languages = set()
    for edit in sorted(edits, reverse=True):
        new = new[: edit.start - start] + edit.text + new[edit.end - start :]
        languages.add(_get_example_language(passage, edit))
    return all(is_safe_rewording(old, new, known_words, language) for language in languages)


def _is_editable(quote: Quote, passage: Passage) -> bool:
    """Return whether `quote` occurs once, and within one paragraph whose markers are known."""
    if passage.symbol.language == UNPARSED_LANGUAGE:
        return False
    lines = quote.text[slice(*quote.spans[0])].split("\n")
    return len(quote.spans) == 1 and all(map(str.strip, lines)) and (quote.ignores_markers or len(lines) == 1)


def _select_kind(passage: Passage, span: tuple[int, int]) -> Kind:
    sentence = parse_first_sentence(passage.symbol) if passage.symbol.kind == "function" else None
    is_action_word = (
        sentence and sentence.word and span == (sentence.word_start, sentence.word_start + len(sentence.word))
    )
    return WRONG_VERB if is_action_word else WRONG_CLAIM


def _get_fingerprint_key(passage: Passage, offset: int) -> str:
    """Return the sentence or the line of code at `offset`, since a later reply may quote other words of it."""
    raw = passage.doc.raw
    start, end = _get_line_range(raw, offset, offset)
    if _get_example_language(passage, Edit(offset, offset, "")) is None and not passage.is_code_block:
        sentence = parse_doc(passage.symbol).find_sentence(offset)
        start, end = sentence.start, sentence.end
    # A page's blocks have no name, so the heading tells copies of a sentence apart.
    return " ".join(" ".join([*passage.headings[-1:], mask_line_markers(raw[start:end])]).lower().split())


def _format_location(line: CodeLine) -> str:
    return basename(line.path) if line.status == "removed" else f"{basename(line.path)}:{line.number}"


def _verify_claim(claim: Claim, passage: Passage, request: JudgeRequest) -> Candidate | None:
    quote, evidence = find_quote(claim.quote, passage), find_evidence(claim.evidence, request.code, passage)
    if quote is None or evidence is None:
        return None
    start, end = (passage.start + offset for offset in quote.spans[0])
    edit = _create_edit(claim, quote, passage)
    # A replacement that equals the quote retracts the claim.
    if edit and edit.start == edit.end and not edit.text:
        return None
    first_line, last_line = (passage.doc.get_position(offset)[0] for offset in (start, end))
    is_new = any((passage.path, line) in request.new_lines for line in range(first_line, last_line + 1))
    cause = request.causes.get(evidence) or request.causes.get(passage)
    is_caused = claim.is_caused_by_change and cause is not None and not is_new
    return Candidate(
        kind=_select_kind(passage, (edit.start, edit.end) if edit else (start, end)),
        symbol=passage.symbol,
        file=passage.file,
        span=(start, end),
        evidence={
            "quote": quote.text[slice(*quote.spans[0])],
            "relation": Wording(_RELATIONS[evidence.status]),
            "evidence": evidence.text,
            "location": _format_location(evidence),
        },
        fix=(edit,) if edit and _is_editable(quote, passage) and _is_safe_fix([edit], passage, request) else (),
        cause=cause if is_caused else None,
        fingerprint_key=_get_fingerprint_key(passage, start),
        introduced=is_new or is_caused,
        quotes=ModelQuotes(passage.doc.raw[start:end], evidence.text, evidence.path),
    )


def _merge_candidates(first: Candidate, second: Candidate, passage: Passage, request: JudgeRequest) -> Candidate:
    """Merge two claims about one sentence. Half of a correction may be false, so the fix has both or is absent."""
    if second.span[0] < first.span[1] and first.span[0] < second.span[1]:
        return first
    assert isinstance(first.fix, tuple)
    assert isinstance(second.fix, tuple)
    edits = tuple(sorted([*first.fix, *second.fix]))
    is_disjoint = all(edit.end < following.start for edit, following in pairwise(edits))
    is_fixable = first.fix and second.fix and is_disjoint and _is_safe_fix(edits, passage, request)
    return replace(first, fix=edits if is_fixable else ())


def _iterate_verified_claims(
    claims: Iterable[Claim], confidence: str, request: JudgeRequest
) -> Iterator[tuple[Passage, Candidate]]:
    for claim in claims:
        if claim.confidence == confidence and 1 <= claim.passage_number <= len(request.passages):
            passage = request.passages[claim.passage_number - 1]
            if candidate := _verify_claim(claim, passage, request):
                yield passage, candidate


def verify_claims(
    claims: Sequence[Claim], request: JudgeRequest, *, includes_possible: bool = False
) -> list[Candidate]:
    """Return one candidate for each sentence with a claim of high confidence whose two quotes exist.

    With `includes_possible`, a claim of medium confidence gives a candidate too, without a fix.
    """
    candidates: dict[tuple[Passage, str], Candidate] = {}
    for passage, candidate in _iterate_verified_claims(claims, "high", request):
        key = passage, candidate.fingerprint_key
        candidates[key] = (
            _merge_candidates(candidates[key], candidate, passage, request) if key in candidates else candidate
        )
    for passage, candidate in _iterate_verified_claims(claims if includes_possible else (), "medium", request):
        candidates.setdefault((passage, candidate.fingerprint_key), replace(candidate, kind=POSSIBLE_CLAIM, fix=()))
    return list(candidates.values())
