"""Judge every comment and page block of some files, with the code that they describe."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from posixpath import dirname

from engine.index.retrieval.code_lines import CodeLine, get_code_lines
from engine.index.retrieval.passages import Passage, list_passages
from engine.index.symbol_table import RepositoryIndex
from engine.judging.claims import format_passage_count, judge_requests
from engine.judging.excerpts import find_definitions, get_attached_code
from engine.judging.judgment import Judgment
from engine.judging.requests import JudgeRequest, build_request, measure_passage
from engine.judging.selection import DisabledRules, is_enabled
from engine.judging.self_test import build_self_test
from engine.parsing.file_classification import is_generated_or_vendored
from engine.types.chat import Judge
from engine.types.finding import Usage
from engine.types.parsed_file import ParsedFile

# The characters of source that one request covers: at most, and before it may end with its directory.
_MAX_SOURCE_LENGTH = 24_000
_MIN_SOURCE_LENGTH = 10_000
# A request's length for each character of source that it covers. Definitions fill what remains.
_LENGTH_RATIO = 1.85
_MIN_DEFINITION_LENGTH = 2_500
_MAX_FUNCTION_LINES = 200


def _measure_sources(file: ParsedFile, passages: Sequence[Passage]) -> Iterator[int]:
    """Yield the characters of source that each of `passages` covers beyond those in front of it."""
    covered_line = 0
    for passage in passages:
        # A type's members have passages of their own.
        last_line = passage.symbol.end_line if passage.symbol.kind in ("function", "field") else passage.end_line
        last_line = len(file.source.lines) if passage is passages[-1] else max(last_line, covered_line)
        yield min(sum(len(line) + 1 for line in file.source.lines[covered_line:last_line]), _MAX_SOURCE_LENGTH)
        covered_line = last_line


def _pack_passages(entries: Iterable[tuple[Passage, int]]) -> Iterator[tuple[list[Passage], int]]:
    """Group passages, each with the length of its source. The comments of one function stay together if they fit."""
    pack: list[Passage] = []
    source_length = text_length = 0
    for passage, length in entries:
        is_new_directory = pack and dirname(pack[-1].path) != dirname(passage.path)
        is_full = length and source_length >= (_MIN_SOURCE_LENGTH if is_new_directory else _MAX_SOURCE_LENGTH)
        if is_full or text_length >= _MAX_SOURCE_LENGTH:
            yield pack, source_length
            pack, source_length, text_length = [], 0, 0
        pack.append(passage)
        source_length += length
        text_length += measure_passage(passage)
    if pack:
        yield pack, source_length


def _get_audited_code(passage: Passage) -> list[CodeLine]:
    symbol = passage.symbol
    if symbol.kind == "function":
        return get_code_lines(passage.file, symbol.start_line, symbol.end_line)[:_MAX_FUNCTION_LINES]
    return get_attached_code(passage)


def _build_audit_request(passages: Sequence[Passage], source_length: int, index: RepositoryIndex) -> JudgeRequest:
    code = {line for passage in passages for line in _get_audited_code(passage)}
    chat = build_request(passages, code).chat
    remaining = int(_LENGTH_RATIO * source_length) - len(chat.system_message) - len(chat.user_message)
    return build_request(
        passages, [*code, *find_definitions(passages, code, index, max(remaining, _MIN_DEFINITION_LENGTH))]
    )


def build_audit_requests(
    files: Iterable[ParsedFile], index: RepositoryIndex, get_disabled_rules: DisabledRules
) -> list[JudgeRequest]:
    """Return requests that cover `files`. Small files of one directory share a request, and a long file has several."""
    entries: list[tuple[Passage, int]] = []
    for file in sorted(files, key=lambda file: (dirname(file.source.path), file.source.path)):
        if not index.repository.is_excluded(file.source.path) and not is_generated_or_vendored(file.source):
            passages = [passage for passage in file.get_view(list_passages) if is_enabled(passage, get_disabled_rules)]
            entries += zip(passages, _measure_sources(file, passages), strict=True)
    return [_build_audit_request(passages, length, index) for passages, length in _pack_passages(entries)]


def audit_files(
    files: Iterable[ParsedFile], index: RepositoryIndex, judge: Judge, get_disabled_rules: DisabledRules
) -> Judgment:
    requests = build_audit_requests(files, index, get_disabled_rules)
    # Only code is evidence, so a request without any could not give a finding.
    sent_requests = [request for request in requests if request.code]
    if sent_requests:
        judge.model.log_estimate([request.chat for request in (build_self_test(), *sent_requests)])
    judgment = judge_requests(sent_requests, judge, includes_possible=True)
    if count := sum(len(request.passages) for request in requests if not request.code):
        note = f"The model did not judge {format_passage_count(count)}: no code that they name was found."
        return replace(judgment, notes=(*judgment.notes, note), usage=judgment.usage + Usage(unjudged_passages=count))
    return judgment
