"""Find the tokens that a change replaces one for one."""

from engine.patterns import compile_lazily

TOKEN = compile_lazily(r"\d[\w.]*|\w+|\S")


def find_substitutions(old_code: str, new_code: str) -> list[tuple[str, str]]:
    """Return each token of `old_code` that has one token of `new_code` in its position, with that token."""
    from rapidfuzz.distance import Indel

    old, new = TOKEN.findall(old_code), TOKEN.findall(new_code)
    substitutions: list[tuple[str, str]] = []
    old_start = new_start = 0
    for block in Indel.opcodes(old, new).as_matching_blocks():
        if block.a - old_start == block.b - new_start:
            substitutions += zip(old[old_start : block.a], new[new_start : block.b], strict=True)
        old_start, new_start = block.a + block.size, block.b + block.size
    return substitutions
