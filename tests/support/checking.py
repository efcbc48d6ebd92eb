"""Run `check` in process on files that exist only in memory."""

from engine import api, fixes
from engine.classifiers.model_store import ModelStore
from engine.types.source import Source


def check_texts(texts_by_path):
    """Return each finding's rule and underlined words, and the first file's text after the fixes."""
    sources = [Source(path, text.encode()) for path, text in texts_by_path.items()]
    report = api.check_files(sources, ModelStore(), frozenset())
    assert report.skipped == ()
    own_fixes = [finding.fix for finding in report.findings if finding.fix and finding.path == sources[0].path]
    findings = [(finding.rule, finding.excerpt[slice(*finding.columns)]) for finding in report.findings]
    return findings, fixes.apply_fixes(sources[0], own_fixes).data.decode()
