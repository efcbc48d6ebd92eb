"""Recognize docverb's own output by its content. It quotes names that the code no longer has, so it is not indexed."""

from engine.patterns import compile_lazily

_SIGNATURES = [
    compile_lazily(pattern)
    for pattern in (
        # A baseline, or a JSON report.
        rb'(?m)^[ \t]*+\{\s*+(?:"version":\s*+\d++,\s*+)?"findings":\s*+\[\s*+\{[^{}]{0,5000}"rule":',
        rb'"driver":\s*+\{\s*+"name":\s*+"docverb"',
        # A GitLab Code Quality report.
        rb'(?m)^[ \t]*+\[\s*+\{\s*+"description":\s*+"(?:[^"\\]|\\.)*+",\s*+'
        rb'"check_name":\s*+"(?:stale|dead|wrong|missing)-',
        # The text format, and workflow commands.
        rb":\d++: (?:stale|dead|wrong|missing)-[a-z]++[^\n]*+\n {2,}+\d++ \| ",
        rb"::(?:warning|notice) file=[^\n]*,title=docverb ",
        # A patch, and a batch file of requests or replies.
        rb"\A(?:diff --git [^\n]*+\n(?:index [^\n]*+\n)?)?--- [^\n]++\n\+\+\+ [^\n]++\n@@ ",
        rb'\A\{[^\n]{0,200}"custom_id":',
    )
]
_QUOTATION_START = compile_lazily(rb"\n\s*\n|(?m:^[ \t]*+(?:```|~~~))")
# Progress messages and notes may precede the first finding.
_SEARCHED_BYTES = 20_000


def is_saved_output(data: bytes) -> bool:
    return any(signature.search(data, 0, _SEARCHED_BYTES) for signature in _SIGNATURES)


def is_saved_page(data: bytes) -> bool:
    """Return whether a file with a page's suffix is saved output. A page quotes it after a blank line or a fence."""
    return is_saved_output(_QUOTATION_START.split(data[:_SEARCHED_BYTES], 1)[0])
