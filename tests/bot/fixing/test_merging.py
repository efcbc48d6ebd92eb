"""Fixes that share a line, and the patch of many fixes."""

import random
import subprocess

import pytest

from bot.fixing.apply import FixedFile
from bot.fixing.merging import merge_fixes
from bot.fixing.patch import format_patch
from engine.fixes import apply_fixes
from engine.types.finding import Fix
from engine.types.source import Source
from tests.support.cli import run_docverb

LINE = "Call `load_all()` with 5 workers."


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (("load_all", "read_all"), ("5", "8"), "Call `read_all()` with 8 workers."),
        (("load_all", "io.read"), ("5 workers", "one"), "Call `io.read()` with one."),
        (("5", "8"), ("5", "8"), "Call `load_all()` with 8 workers."),
        (("5", "8"), ("5", "9"), None),
        (("load", "read"), ("all", "any"), None),
        (("5", "8"), ("5 workers", "one"), None),
        (("5", "8"), ("workers.", "workers.\nMore."), None),
    ],
)
def test_fixes_of_one_line_merge_unless_they_conflict(first, second, expected):
    fixes = [Fix(3, 3, LINE.replace(*replacement), LINE) for replacement in (first, second)]
    assert merge_fixes(fixes) == ({Fix(3, 3, expected, LINE): fixes} if expected else {fixes[0]: fixes[:1]})


def test_fixes_with_overlapping_line_ranges_merge():
    fixes = [Fix(1, 2, "A b\nC d", "a b\nc d"), Fix(2, 3, "c D\ne F", "c d\ne f")]
    assert merge_fixes(fixes) == {Fix(1, 3, "A b\nC D\ne F", "a b\nc d\ne f"): fixes}


def test_one_run_applies_two_fixes_on_a_line(repo):
    page = "`MAX_WORKERS` defaults to 16. Call `load_all()` first.\n"
    code = "MAX_WORKERS = 16\n\n\ndef load_all(path):\n    return open(path).read()\n"
    repo.commit({"store.py": code, "README.md": page})
    repo.write({"store.py": code.replace("_all", "_records").replace("16", "32")})
    assert "Fixed 2 of 2 findings." in run_docverb("review", "--base", "HEAD", "--fix").err
    assert repo.read("README.md") == page.replace("_all", "_records").replace("16", "32")


@pytest.mark.parametrize("seed", range(20))
def test_patch_gives_the_fixed_content(repo, seed):
    rng = random.Random(seed)
    lines, line_end = rng.choices(["", "a", "b"], k=40), rng.choice(["\n", "\r\n"])
    source = Source("a.md", (line_end.join([*lines, "end"]) + rng.choice(["", line_end])).encode())
    fixes = [
        Fix(start, start + rng.randrange(2), "\n".join(rng.choices(["", "a", "c"], k=rng.randint(1, 3))), "")
        for start in [*sorted(rng.sample(range(1, 38, 2), 6)), 40]
    ]
    file = FixedFile(source.path, source.data, apply_fixes(source, fixes).data, fixes, len(fixes))
    repo.write({file.path: file.old_data})
    subprocess.run(["git", "apply"], input=format_patch(file.path, file), check=True, capture_output=True)
    assert repo.read(file.path).encode() == file.new_data
