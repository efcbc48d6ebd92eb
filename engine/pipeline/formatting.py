"""Turn candidates into findings, with their messages and positions."""

from collections.abc import Iterable

from engine.candidates import Candidate, Evidence, Wording
from engine.types.finding import Finding, quote_code


def _format_evidence(evidence: Evidence) -> str:
    if isinstance(evidence, Wording | int):
        return str(evidence)
    return quote_code(evidence) if isinstance(evidence, str) else ", ".join(map(quote_code, evidence))


def format_message(candidate: Candidate) -> str:
    fields = {
        "subject": "page" if candidate.symbol.kind == "page" else "comment",
        "words": quote_code(candidate.words),
        "cause": candidate.cause.description if candidate.cause else "",
        **{name: _format_evidence(evidence) for name, evidence in candidate.evidence.items()},
    }
    return candidate.kind.template.format_map(fields)


def _locate_words(candidate: Candidate) -> tuple[int, int, int]:
    """Return the line, column and length of the words' first line, or of the name of an undocumented symbol."""
    symbol = candidate.symbol
    if symbol.doc:
        return *symbol.doc.get_position(candidate.span[0]), len(candidate.words.partition("\n")[0])
    return symbol.line, max(candidate.file.source.get_line(symbol.line).find(symbol.name), 0), len(symbol.name)


def _create_finding(candidate: Candidate) -> Finding:
    symbol, source, kind = candidate.symbol, candidate.file.source, candidate.kind
    line, column, length = _locate_words(candidate)
    fix = candidate.create_line_fix()
    return Finding(
        rule=kind.rule,
        path=symbol.path,
        line=line,
        function=symbol.qualified_name,
        message=format_message(candidate),
        fix=fix,
        confidence=kind.confidence if candidate.confidence is None else candidate.confidence,
        excerpt=source.get_line(line),
        columns=(column, column + length),
        fingerprint_key=candidate.key[1],
        span=symbol.span,
        source_digest=source.digest if fix else "",
        kind=symbol.kind,
        introduced=candidate.introduced,
        cause=candidate.external_cause,
        source=kind.source,
        check=kind.name,
        quotes=candidate.quotes,
    )


def create_findings(candidates: Iterable[Candidate], first_paths: Iterable[str]) -> tuple[Finding, ...]:
    """Return the findings in line order, with the files of `first_paths` first and in that order."""
    ranks = {path: rank for rank, path in enumerate(first_paths)}
    findings = map(_create_finding, candidates)
    return tuple(
        sorted(findings, key=lambda finding: (ranks.get(finding.path, len(ranks)), finding.path, finding.line))
    )
