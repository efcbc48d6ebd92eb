"""Suggestion blocks: finding them in Markdown and applying them to a file."""

import re

OPENING_FENCE = re.compile(r"( {0,3})(`{3,}(?=[^`]*$)|~{3,})(.*)")


def parse_blocks(body):
    """The lines of each suggestion block. Fences follow CommonMark, so one that is too short ends early."""
    lines = iter(re.split(r"\r?\n", body))
    for line in lines:
        if not (opening := OPENING_FENCE.fullmatch(line)):
            continue
        indent, fence, info = opening.groups()
        content = []
        for inner in lines:
            if re.fullmatch(rf" {{0,3}}{fence}{fence[0]}*[ \t]*", inner):
                break
            content.append(re.sub(rf"^ {{0,{len(indent)}}}", "", inner))
        if info.strip() == "suggestion":
            yield content


def apply(content, edits):
    """Replace whole lines; each edit is (first line, last line, new lines)."""
    lines = re.findall(rb"[^\n]*\n|[^\n]+", content)  # only \n ends a line, unlike in splitlines()
    limit = len(lines)
    for first, last, new in sorted(edits, reverse=True):
        assert last <= limit, f"two suggestions share line {last}; GitHub refuses such a batch"
        limit = first - 1
        # What GitHub does to a CRLF file is not known. This keeps the endings of the replaced lines.
        ending = b"\r\n" if lines[first - 1].endswith(b"\r\n") else b"\n"
        text = b"".join(line.encode() + ending for line in new)
        lines[first - 1 : last] = [text if lines[last - 1].endswith(b"\n") else text.removesuffix(ending)]
    return b"".join(lines)
