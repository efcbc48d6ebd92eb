"""The whole job, with the real models, in every language and in every form that a file is saved in."""

import re
from codecs import BOM_UTF8

import pytest

from tests.support.cli import collect_findings, collect_rule_names, run_docverb
from tests.support.samples import SAMPLES

each_language = pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)


def remove_comments(text):
    """Return the samples' code without whitespace, by a method that is independent of docverb's own fix check."""
    return "".join(re.sub(r'(?s)""".*?"""|/\*.*?\*/|//[^\n]*', "", text).split())


def prepend_comment(sample, data, comment):
    return (b"# " if sample.path.endswith(".py") else b"// ") + comment + b"\n\n" + data


FORMS = {
    "crlf": lambda sample, data: data.replace(b"\n", b"\r\n"),
    "mixed line ends": lambda sample, data: data.replace(b".\n", b".\r\n").replace(b"{\n", b"{\r\n"),
    "bom": lambda sample, data: BOM_UTF8 + data,
    "latin-1": lambda sample, data: prepend_comment(sample, data, "café".encode("latin-1")),
    "tabs": lambda sample, data: data.replace(b"    ", b"\t"),
    "no final newline": lambda sample, data: data.rstrip(),
    "form feed and U+2028": lambda sample, data: prepend_comment(sample, data, "a\fb\u2028c".encode()),
}


@each_language
def test_both_findings_are_fixed_and_the_code_stays(repo, sample):
    repo.commit({sample.path: sample.before})
    repo.write({sample.path: sample.after})
    assert collect_rule_names("review", "--fix") == ["missing-doc", "wrong-verb"]
    fixed = repo.read(sample.path)
    assert "a listener from the bus" in fixed
    assert remove_comments(fixed) == remove_comments(sample.after)
    assert collect_findings("review") == []


@each_language
def test_summarize_never_reads_the_function_s_own_comment(repo, sample):
    drafts = []
    for text in (sample.before, sample.before.replace("a listener to the bus", "zebras to a spaceship")):
        repo.write({sample.path: text})
        drafts.append(run_docverb("summarize", sample.path, "--format", "json").json["functions"])
    assert drafts[0] == drafts[1]
    assert drafts[0][0]["action_word"] == "add"
    assert "listener" in drafts[0][0]["summary"].lower()


@each_language
@pytest.mark.parametrize("form", FORMS)
def test_a_fix_keeps_every_other_byte(repo, sample, form):
    repo.write({sample.path: sample.wrong})
    assert collect_rule_names("check", ".", "--fix") == ["wrong-verb"]
    expected = FORMS[form](sample, repo.read(sample.path).encode())
    repo.write({sample.path: FORMS[form](sample, sample.wrong.encode())})
    assert collect_rule_names("check", ".", "--fix") == ["wrong-verb"]
    assert (repo.directory / sample.path).read_bytes() == expected


@each_language
def test_a_syntax_error_elsewhere_changes_nothing(repo, sample):
    broken = "\ndef broken(:\n" if sample.path.endswith(".py") else "\n) broken ( = ;\n"
    repo.write({sample.path: sample.wrong + broken})
    assert collect_rule_names("check", ".") == ["wrong-verb"]


@each_language
def test_a_moved_function_is_not_new(repo, sample):
    repo.commit({sample.path: sample.after})
    repo.write({sample.path: None, sample.path.replace("src", "lib"): "\n\n" + sample.after})
    assert collect_findings("review") == []


@each_language
def test_an_ignore_comment_silences_one_rule(repo, sample):
    marker = "#" if sample.path.endswith(".py") else "//"
    lines = sample.wrong.split("\n")
    at = next(at for at, line in enumerate(lines) if "remove" in line.lower() and "(" in line)
    for rule, expected in (("wrong-verb", []), ("stale-name", ["wrong-verb"])):
        repo.write({sample.path: "\n".join([*lines[:at], f"{marker} docverb: ignore[{rule}]", *lines[at:]])})
        assert collect_rule_names("check", ".") == expected


def test_a_draft_takes_the_file_s_line_ends(repo):
    sample = SAMPLES["java"]
    repo.commit({sample.path: sample.before.replace("\n", "\r\n")})
    repo.write({sample.path: sample.after.replace("\n", "\r\n")})
    assert "missing-doc" in collect_rule_names("review", "--fix")
    assert "\n" not in repo.read(sample.path).replace("\r\n", "")
