import ast
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.forges.github.dialect import GitHubDialect
from bot.review import hunks
from bot.review.markdown import Revisions
from bot.review.posting_plan import create_posting_plan
from engine import fixes
from engine.comments.sentences import parse_first_sentence
from engine.comments.tags import parse_tags
from engine.parsing.extraction import extract_functions
from engine.types.finding import Finding, Fix, Report
from engine.types.source import Source
from tests.support.cli import review_text
from tests.support.samples import SAMPLES

PIECES = [
    *("Adds", "Removes", "the", "max", "first", "to", "listener", "`gone`", "{@code gone}", "Defaults to 3.", "."),
    *("@param gone", "@param listener", "@param {T} [gone=1]", ":param gone:", '<param name="gone">', "</param>"),
    *("@return", "@throws Gone", "Args:\n", "gone: x", "Parameters\n----\n", "# Arguments\n", "* `gone` - x"),
    *("\n", "\n\n", "  ", "\t", "é", "{", "}", "```", "*", "\\", "<summary>", "@brief", "\u2028"),
]
comments = st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join)


def replace_comment(sample, comment):
    """Put any text in the place of the wrong comment's, continuing its lines as the language needs."""
    head, _, tail = re.split(r"((?:Adds|adds|Add) a listener to the bus\.)(?![\s\S]*a listener to)", sample.wrong)
    line = head.rpartition("\n")[2]
    margin = re.match(r"\s*(?://+)?", line)[0] + " * " * ("/*" in line)
    return head + comment.replace("\n", "\n" + margin) + " " + tail


def strip_comments(source):
    """Return the code of `source`, using Python's own parser or a lexer that is independent of tree-sitter."""
    text = source.data.decode()
    if not source.path.endswith(".py"):
        return re.sub(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*[\s\S]*?\*/', lambda match: match[1] or " ", text).split()
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.dump(tree)


def test_the_code_oracle_distinguishes_code_from_comments():
    for sample in SAMPLES.values():
        code = strip_comments(Source(sample.path, sample.wrong.encode()))
        assert strip_comments(Source(sample.path, replace_comment(sample, "Other text.").encode())) == code
        assert strip_comments(Source(sample.path, sample.wrong.replace("listener", "other").encode())) != code


def test_every_sample_has_a_fix_that_preserves_its_code():
    for sample in SAMPLES.values():
        source = Source(sample.path, sample.wrong.encode())
        (finding,) = review_text(sample.path, None, source.data)
        fixed = fixes.apply_fixes(source, [finding.fix])
        assert fixed != source
        assert strip_comments(fixed) == strip_comments(source)


@pytest.mark.filterwarnings("ignore:.*invalid escape sequence")
@given(st.sampled_from(list(SAMPLES.values())), comments, st.booleans())
def test_fix_changes_only_comments_and_resolves_finding(sample, comment, crlf):
    source = Source(sample.path, replace_comment(sample, comment).replace("\n", "\r\n" if crlf else "\n").encode())
    findings = review_text(sample.path, None, source.data)
    for finding in (result for result in findings if result.fix):
        fixed = fixes.apply_fixes(source, [finding.fix])
        assert strip_comments(fixed) == strip_comments(source)
        remaining_keys = [
            (result.rule, result.fingerprint_key) for result in review_text(sample.path, None, fixed.data)
        ]
        key = finding.rule, finding.fingerprint_key
        assert remaining_keys.count(key) < [(result.rule, result.fingerprint_key) for result in findings].count(key)


@given(
    st.sampled_from(list(SAMPLES.values())), st.one_of(comments, st.text(st.characters(min_codepoint=1, codec="utf-8")))
)
def test_the_comment_parsers_give_offsets_inside_the_comment(sample, comment):
    for function in extract_functions(Source(sample.path, replace_comment(sample, comment).encode())):
        if function.doc:
            raw, sentence = function.doc.raw, parse_first_sentence(function)
            assert sentence is None or raw[sentence.word_start :].startswith(sentence.word)
            for tag in parse_tags(function.doc):
                assert 0 <= tag.start <= tag.description_start <= tag.description_end <= tag.end <= len(raw)
                assert all(raw.startswith(name, start) for name, start in tag.names)


patch_lines = st.sampled_from(
    ["+a", "-b", " c", "\\ No newline", "", "@@", "@@ -1 +x @@", "@@ -3,2 +4,2 @@ f", "@@ -9 +30 @@"]
)
patches = st.lists(patch_lines, max_size=25).map("\n".join)


@given(patches, st.lists(st.tuples(st.integers(1, 40), st.integers(0, 5), st.booleans()), max_size=15))
def test_every_anchor_is_inside_one_hunk(patch, positions):
    findings = [
        Finding(
            "wrong-verb",
            "a.c",
            line,
            f"f{index}",
            "m",
            Fix(line, line + extra_line_count, "a", "b") if fixable else None,
            1,
            "",
            (0, 0),
            "",
            (line, line + 9),
        )
        for index, (line, extra_line_count, fixable) in enumerate(positions)
    ]
    parsed = hunks.parse_hunks(patch)
    planned = create_posting_plan(
        Report(tuple(findings)), {"a.c": parsed}, [], None, Revisions("url", "a", "b", GitHubDialect()), 10
    )
    assert len(planned.comments) + (planned.summary or "").count("**wrong-verb**") == len(findings)
    for comment in planned.comments:
        assert any(set(comment.lines) <= set(hunk.lines) for hunk in parsed)
