"""Apply fixes to files whose content is still the content that was reviewed."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bot.fixing.file_writer import overwrite_file
from bot.fixing.merging import merge_fixes
from bot.git.snapshot import read_file
from engine import fixes
from engine.errors import InputError
from engine.types.finding import Finding, Fix, SkippedFile
from engine.types.source import Source, UnreadableError


class FixedFile(NamedTuple):
    path: str
    old_data: bytes
    new_data: bytes
    # Disjoint, in line order.
    fixes: list[Fix]
    # The findings that `fixes` resolve.
    fix_count: int


def _read_reviewed_source(root: Path, path: str, findings: Sequence[Finding]) -> Source:
    source = read_file(root, path)
    if {finding.source_digest for finding in findings} != {source.digest}:
        raise UnreadableError("it differs from what was reviewed")
    return source


def _fix_source(source: Source, finding_fixes: Sequence[Fix]) -> FixedFile:
    """Apply each merged fix that passes verification, or else the first of its parts."""
    parts_by_fix = merge_fixes(finding_fixes)
    merged_fixes = [fix for fix, parts in parts_by_fix.items() if len(parts) > 1]
    for fix in set(merged_fixes) - fixes.select_safe_fixes(source, merged_fixes):
        first_part = parts_by_fix.pop(fix)[0]
        parts_by_fix[first_part] = [first_part]
    safe_fixes = sorted(fixes.select_safe_fixes(source, list(parts_by_fix)), key=lambda fix: fix.start_line)
    fix_count = sum(len(parts_by_fix[fix]) for fix in safe_fixes)
    return FixedFile(source.path, source.data, fixes.apply_fixes(source, safe_fixes).data, safe_fixes, fix_count)


def compute_fixed_files(root: Path, findings: Sequence[Finding]) -> tuple[list[FixedFile], list[SkippedFile]]:
    """Return each file's content with the fixes that do not conflict, and the files that cannot be fixed."""
    findings_by_path: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.fix:
            findings_by_path[finding.path].append(finding)
    fixed_files, skipped = [], []
    for path, file_findings in findings_by_path.items():
        if not (root / path).exists() or (root / path).is_symlink():
            skipped.append(SkippedFile(path, "not a regular file in the working tree"))
            continue
        try:
            source = _read_reviewed_source(root, path, file_findings)
        except UnreadableError as error:
            raise InputError(f"cannot fix {path}: {error}; nothing was changed") from None
        fixed_files.append(_fix_source(source, [finding.fix for finding in file_findings if finding.fix]))
    return fixed_files, skipped


def apply_fixes(root: Path, findings: Sequence[Finding]) -> tuple[int, list[SkippedFile]]:
    """Write the fixed files. Return the count of applied fixes, and the files that were left unchanged."""
    fixed_files, skipped = compute_fixed_files(root, findings)
    applied_count = 0
    for file in fixed_files:
        try:
            overwrite_file(root / file.path, file.old_data, file.new_data)
        except PermissionError as error:
            skipped.append(SkippedFile(file.path, str(error.strerror)))
        except OSError as error:
            raise InputError(f"cannot write {file.path}: {error.strerror}") from None
        else:
            applied_count += file.fix_count
    return applied_count, skipped
