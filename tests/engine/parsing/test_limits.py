"""No input crashes or hangs the parser, and an internal error has its own exit status."""

import os

import pytest

from bot.review import checking
from engine import api
from engine.classifiers.model_store import ModelStore
from engine.parsing import limits
from engine.parsing.extraction import extract_functions
from engine.parsing.languages import detect_language
from engine.types.source import Source, UnreadableError
from tests.support import mutation
from tests.support.cli import run_docverb


def nest_blocks(depth, make_indentation):
    return (
        "".join(f"{make_indentation(level)}if x:\n" for level in range(depth)) + f'{make_indentation(depth)}y = "s"\n'
    )


@pytest.mark.parametrize(
    ("path", "text", "expected_reason"),
    [
        ("a.py", nest_blocks(600, lambda level: "\t" * level), "levels of indentation"),
        ("a.py", nest_blocks(520, lambda level: " \\\n" * level), "levels of indentation"),
        ("A.java", "class A { int x = " + "a</*;*/\n" * 20_000, "type arguments"),
        ("a.ts", "x = " + "a<a,\n" * 6000, "type arguments"),
        ("a.c", "int x = a\n" + "/* \n" * 20_000, "rescans"),
    ],
    ids=["tabs", "continuations", "java-generics", "typescript-generics", "unclosed-comments"],
)
def test_pathological_input_is_skipped_with_its_cause(path, text, expected_reason):
    (skipped,) = api.check_files([Source(path, text.encode())], ModelStore(), frozenset()).skipped
    assert expected_reason in skipped.reason


def test_parse_and_query_stop_at_the_timeout(monkeypatch):
    language, data = detect_language("a.go"), b"func f() { g(1) }\n" * 500
    _, root = language.parse(data)
    monkeypatch.setattr(limits, "_BASE_CPU_SECONDS", -1)
    with pytest.raises(UnreadableError, match="timeout"):
        language.parse(data)
    with pytest.raises(UnreadableError, match="timeout"):
        language.find_captures(root)


def test_long_comment_runs_keep_positions_and_text():
    comments = "    # résumé = load()\n\n" * 3000
    text = f'def f():\n    x = 1\n{comments}    return x\ndef g():\n    """Run.\n{comments}    """\ndef h(): pass\n'
    first, second, third = extract_functions(Source("a.py", text.encode()))
    assert first.body.split() == ["x", "=", "1", "return", "x"]
    assert (second.line, third.line) == (6004, 12_007)
    assert comments in second.doc.raw


def test_internal_error_exits_with_3_and_a_sanitized_message(tmp_path, monkeypatch):
    def raise_error(*_):
        raise ValueError("bad\n::error::text\x1b[2J")

    (tmp_path / "a.py").write_text("def f(): pass\n")
    monkeypatch.setattr(api, "check_files", raise_error)
    result = run_docverb("check", tmp_path)
    assert result.status == 3
    assert result.err.splitlines()[-1] == "docverb: internal error: ValueError: bad\ufffd::error::text\ufffd[2J"


def exit_worker(*_):
    os._exit(9)


def test_dead_worker_exits_with_3(tmp_path, monkeypatch):
    for index in range(50):
        (tmp_path / f"m{index}.py").write_text("def f(): pass\n")
    monkeypatch.setattr(checking, "get_cpu_count", lambda: 2)
    monkeypatch.setattr(checking, "_check_in_worker", exit_worker)
    result = run_docverb("check", tmp_path)
    assert result.status == 3
    assert "BrokenProcessPool" in result.err


def test_mutated_files_produce_only_valid_findings():
    assert sum(mutation.run_case(seed, max_repeat_count=40) for seed in range(200)) > 50
