"""Create fixes, verify that they change only documentation, and apply them."""

from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import astuple
from itertools import takewhile

from engine.parsing.link_targets import find_link_targets
from engine.parsing.page_comparison import PageComparator
from engine.parsing.pages.formats import detect_page_format
from engine.parsing.pages.history import is_dated_article
from engine.parsing.tokens import create_code_comparator
from engine.patterns import compile_lazily
from engine.types.finding import Edit, Fix
from engine.types.source import Source, UnreadableError, encode
from engine.types.symbol import Doc

# Verification reparses the file for each batch of fixes. The fixes that remain after this many bytes are withheld.
_MAX_VERIFIED_BYTES = 10_000_000
_MAX_VERIFIED_PAGE_BYTES = 4_000_000
_MAX_TABLE_LINES = 200
_UNDERLINE = compile_lazily(r"\s*+[-=~^]{3,}+\s*+")
_TABLE_BORDER = compile_lazily(r"\s*+(?:=++ ++=[= ]*+|\+[-=][-=+]++)\s*+")


def create_edit_fix(source: Source, doc: Doc, edits: Sequence[Edit]) -> Fix:
    """Turn edits into a fix of the fewest whole lines."""
    edits = sorted(set(edits))
    (first_line, column), (last_line, _) = doc.get_position(edits[0].start), doc.get_position(edits[-1].end)
    replaced = text = "\n".join(source.lines[first_line - 1 : last_line])
    shift = edits[0].start - column
    for edit in reversed(edits):
        text = text[: edit.start - shift] + edit.text + text[edit.end - shift :]
    return Fix(first_line, last_line, text, replaced)


def select_disjoint_fixes(fixes: Sequence[Fix]) -> list[Fix]:
    """Return `fixes` in line order, without those that overlap an earlier one."""
    selected: list[Fix] = []
    for fix in sorted(fixes, key=lambda fix: fix.start_line):
        if not selected or fix.start_line > selected[-1].end_line:
            selected.append(fix)
    return selected


def apply_fixes(source: Source, fixes: Sequence[Fix]) -> Source:
    """Apply compatible fixes, keeping the byte order mark, the line ends and every other byte."""
    body = source.data.removeprefix(BOM_UTF8)
    lines = body.split(b"\n")
    for fix in reversed(select_disjoint_fixes(fixes)):
        old_lines = lines[fix.start_line - 1 : fix.end_line]
        new_lines = encode(fix.text).split(b"\n")
        # Added lines copy the terminator of the first replaced line, or of its predecessor at the end of the file.
        reference_line = lines[max(0, min(fix.start_line - 1, len(lines) - 2))]
        for index in range(len(new_lines)):
            if index == len(new_lines) - 1:
                original_line = old_lines[-1]
            elif index < len(old_lines) - 1:
                original_line = old_lines[index]
            else:
                original_line = reference_line
            if original_line.endswith(b"\r"):
                new_lines[index] += b"\r"
        lines[fix.start_line - 1 : fix.end_line] = new_lines
    return Source(source.path, source.data[: len(source.data) - len(body)] + b"\n".join(lines))


def _has_same_link_targets(source: Source, fix: Fix) -> bool:
    """Return whether `fix`, which is in a comment, keeps its URLs and link targets. Deleted lines may have had some."""
    old_text = "\n".join(source.lines[fix.start_line - 1 : fix.end_line])
    old_targets, targets = (
        {text[start:end] for start, end in find_link_targets(text, is_page=False)} for text in (old_text, fix.text)
    )
    return targets <= old_targets or old_targets <= targets


def _keeps_columns(source: Source, fix: Fix) -> bool:
    """Return False if `fix` changes the length of a title or a table row in a reStructuredText docstring."""
    if fix.start_line != fix.end_line or "\n" in fix.text or len(fix.text) == len(fix.replaced):
        return True
    lines_below = list(takewhile(str.strip, source.lines[fix.end_line : fix.end_line + _MAX_TABLE_LINES]))
    return not (any(map(_UNDERLINE.fullmatch, lines_below[:1])) or any(map(_TABLE_BORDER.fullmatch, lines_below)))


def _bisect_fixes(
    source: Source, fixes: set[Fix], is_equivalent: Callable[[Source], bool], max_bytes: int
) -> tuple[set[Fix], int]:
    """Return the `fixes` after which `is_equivalent` holds, and the count of those unverified after `max_bytes`."""
    safe_fixes: set[Fix] = set()
    remaining_parse_count, unverified_count = max_bytes // max(1, len(source.data)), len(fixes)
    while remaining_parse_count and (disjoint_fixes := select_disjoint_fixes(sorted(fixes, key=astuple))):
        fixes = fixes.difference(disjoint_fixes)
        accepted: list[Fix] = []
        # One parse usually verifies them all. Each batch is applied together with those accepted before it.
        batches = [disjoint_fixes]
        while remaining_parse_count and batches:
            batch = batches.pop()
            remaining_parse_count -= 1
            is_safe = False
            with suppress(UnreadableError):
                is_safe = is_equivalent(apply_fixes(source, accepted + batch))
            if is_safe or len(batch) == 1:
                accepted += batch if is_safe else []
                unverified_count -= len(batch)
            else:
                batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
        safe_fixes.update(accepted)
    return safe_fixes, unverified_count


def select_safe_fixes(
    source: Source, fixes: Sequence[Fix], record_note: Callable[[str], None] | None = None
) -> set[Fix]:
    """Return the fixes after which a source file has the same code, and a page the same structure and links.

    `record_note` receives the cause if some fixes cannot be verified.
    """
    if not fixes or is_dated_article(source):
        return set()
    is_equivalent: Callable[[Source], bool]
    try:
        if detect_page_format(source.path):
            page = PageComparator(source)
            candidates = set(filter(page.is_safe_in_block, set(fixes)))
            is_equivalent, max_bytes = page.has_same_structure, _MAX_VERIFIED_PAGE_BYTES
        else:
            candidates = {fix for fix in fixes if _has_same_link_targets(source, fix) and _keeps_columns(source, fix)}
            is_equivalent, max_bytes = create_code_comparator(source), _MAX_VERIFIED_BYTES
    except UnreadableError as error:
        safe_fixes: set[Fix] = set()
        unverified_count, cause = len(set(fixes)), str(error)
    else:
        safe_fixes, unverified_count = _bisect_fixes(source, candidates, is_equivalent, max_bytes)
        cause = f"verification stops after parsing {max_bytes // 1_000_000} MB"
    if unverified_count and record_note:
        record_note(f"Unverified fixes of {source.path} are withheld ({unverified_count:,}): {cause}.")
    return safe_fixes
