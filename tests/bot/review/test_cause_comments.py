"""The posting plan for findings with a cause, preexisting findings, notices and pages."""

import hashlib
import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from markdown_it import MarkdownIt

from bot.forges.github import check_run
from bot.forges.github.dialect import GitHubDialect
from bot.forges.protocol import Comment
from bot.review import markdown, markers
from bot.review.grouping import group_findings
from bot.review.hunks import parse_hunks
from bot.review.posting_plan import create_posting_plan
from bot.review.pull_request import ReviewResult
from bot.review.summary_markdown import render_step_summary
from bot.settings import Settings
from engine.types.finding import Cause, Finding, Fix, Report, SkippedFile

REVISIONS = markdown.Revisions("https://forge.example/o/r", "a" * 40, "b" * 40, GitHubDialect())
CAUSE = Cause("bus.py", 2, "renames `emit` to `publish`")
HUNKS = {"bus.py": parse_hunks("@@ -1,9 +1,9 @@\n same\n-old\n+new" + "\n same" * 7)}


def build_mention(path="guide.md", line=1, **fields):
    defaults = {
        "rule": "stale-name",
        "function": "",
        "message": "`emit` is now `publish`.",
        "fix": Fix(line, line, "Call `publish`.", "Call `emit`."),
        "confidence": 0.9,
        "excerpt": "Call `emit`.",
        "columns": (6, 10),
        "fingerprint_key": "emit",
        "span": (line, line),
        "kind": "page",
        "cause": CAUSE,
    }
    return Finding(path=path, line=line, **defaults | fields)


class PostedState:
    """Applies each plan to the comments that the next plan receives."""

    def __init__(self):
        self.inline = []
        self.summary = None

    def post_findings(self, findings, skipped=(), revisions=REVISIONS, max_comments=10):
        report = Report(tuple(findings), skipped=tuple(SkippedFile(path, "binary") for path in skipped))
        plan = create_posting_plan(report, HUNKS, self.inline, self.summary, revisions, max_comments)
        self.inline = [replace(comment, body=plan.edits.get(comment, comment.body)) for comment in self.inline]
        for new in plan.comments:
            self.inline.append(
                Comment(len(self.inline), new.body, datetime.now(UTC), path=new.path, line=new.lines[-1])
            )
        if plan.summary:
            self.summary = Comment(-1, plan.summary, datetime.now(UTC))
        return len(plan.comments) + len(plan.edits) + bool(plan.summary)


@pytest.fixture
def state():
    return PostedState()


def test_cause_comment_is_created_updated_fixed_and_reopened(state):
    mentions = [build_mention("guide.md"), build_mention("api.rst", 4)]
    assert state.post_findings(mentions) == 1
    (comment,) = state.inline
    assert (comment.path, comment.line, state.summary) == ("bus.py", 2, None)
    for expected in ("leaves 2 mentions", "guide.md?plain=1#L1)", "+++ b/api.rst", "To apply them all", "--fix"):
        assert expected in comment.body
    assert state.post_findings(mentions, revisions=replace(REVISIONS, head="c" * 40)) == 0
    assert state.post_findings(mentions[:1]) == 1
    assert "api.rst" not in state.inline[0].body
    assert state.post_findings([]) == 1
    assert markers.read_finding_marker(state.inline[0].body) == (markers.get_cause_key(CAUSE), True)
    assert state.post_findings(mentions) == 1
    assert [posted.body for posted in state.inline] == [comment.body]


def test_mention_in_skipped_file_stays_open(state):
    mentions = [build_mention("guide.md"), build_mention("api.md")]
    state.post_findings(mentions)
    assert state.post_findings(mentions[:1], skipped=["api.md"]) == 1
    assert "api.md" in state.inline[0].body.partition("Still open")[2]
    assert state.post_findings(mentions[:1], skipped=["api.md"]) == 0
    assert state.post_findings([], skipped=["api.md"]) == 0
    assert state.post_findings([]) == 1


def test_one_rename_of_several_declarations_gets_one_comment_with_the_whole_patch(state):
    parameter_cause = Cause("client.py", 7, "renames the parameter `emit` to `publish`")
    mentions = [build_mention("bus.py", line, kind="function", function=f"f{line}") for line in range(3, 9)]
    mentions.append(build_mention(cause=parameter_cause))
    state.post_findings(mentions)
    (comment,) = state.inline
    assert ("leaves 7 mentions" in comment.body, comment.body.count("+Call `publish`."), state.summary) == (
        True,
        7,
        None,
    )
    assert state.post_findings(mentions) == 0
    state.post_findings(mentions[-1:])
    assert [markers.is_marked_fixed(comment.body) for comment in state.inline] == [False]


def test_edits_of_same_named_functions_are_separate_causes():
    mentions = [build_mention(cause=Cause(path, 2, "edits `run`")) for path in ("a.py", "b.py")]
    assert len(group_findings(mentions).cause_groups) == 2


@pytest.mark.parametrize(
    "fields",
    [{"fingerprint_key": "other"}, {"cause": Cause("bus.py", 2, "renames `emit` to `send`")}, {"cause": None}],
    ids=["key", "cause", "no-cause"],
)
@pytest.mark.parametrize("path", ["bus.py", "guide.md"])
@pytest.mark.parametrize("max_comments", [0, 10])
def test_mistake_that_persists_under_another_key_is_not_marked_fixed(state, fields, path, max_comments):
    state.post_findings([build_mention(path, 3)], max_comments=max_comments)
    for _ in range(2):
        write_count = state.post_findings([build_mention(path, 3, message="`emit` is gone.", **fields)])
        assert not any("✅" in comment.body for comment in (*state.inline, state.summary) if comment)
    assert (write_count, len(state.inline)) == (0, min(max_comments, 1))
    state.post_findings([])
    assert all("✅" in comment.body for comment in (*state.inline, state.summary) if comment)


@pytest.mark.parametrize(("max_comments", "expected"), [(0, "docverb: 2 findings"), (1, "docverb: 1 more finding ")])
def test_summary_says_more_only_after_an_inline_comment(state, max_comments, expected):
    findings = [build_mention("bus.py", line, cause=None, fingerprint_key=str(line)) for line in (3, 4)]
    state.post_findings(findings, max_comments=max_comments)
    assert expected in state.summary.body
    assert state.post_findings(findings, max_comments=max_comments) == 0


@pytest.mark.parametrize(("mention_count", "has_suggestion"), [(1, True), (2, False)])
def test_only_a_single_mention_gets_a_suggestion(state, mention_count, has_suggestion):
    state.post_findings([build_mention("bus.py", 3 + index) for index in range(mention_count)])
    assert (["```suggestion" in comment.body for comment in state.inline], state.summary) == ([has_suggestion], None)


def test_cause_in_deleted_file_is_listed_in_summary(state):
    mentions = [build_mention(cause=Cause("old.py", 0, "removes `emit`"))]
    state.post_findings(mentions)
    assert state.inline == []
    assert "This change removes `emit`" in state.summary.body
    assert state.post_findings(mentions) == 0
    state.post_findings([])
    assert "✅ 1 listed here earlier" in state.summary.body


def test_deletion_at_end_of_file_is_anchored_on_preceding_line():
    report = Report((build_mention(cause=Cause("bus.py", 2, "removes `emit`")),))
    plan = create_posting_plan(report, {"bus.py": parse_hunks("@@ -1,2 +1 @@\n same\n-old")}, [], None, REVISIONS, 10)
    assert [(comment.lines, comment.old_line) for comment in plan.comments] == [(range(1, 2), 1)]


def test_patch_applies_with_git(state, repo):
    path = 'a "b"\ncafé.md'
    repo.commit({path: "Call `emit`.\nText.\nCall `emit`.\n"})
    longer_fix = Fix(1, 1, "Call\n`publish`.", "Call `emit`.")
    state.post_findings([build_mention(path, 1, fix=longer_fix), build_mention(path, 3), build_mention(fix=None)])
    assert "To fix 2 of them" in state.inline[0].body
    (patch,) = (token.content for token in MarkdownIt().parse(state.inline[0].body) if token.type == "fence")
    repo.write({"fix.patch": patch})
    repo.git("apply", "--unidiff-zero", "fix.patch")
    assert (repo.directory / path).read_text() == "Call\n`publish`.\nText.\nCall `publish`.\n"


def test_preexisting_findings_are_collapsed_and_create_no_summary_alone(state):
    preexisting = build_mention("bus.py", 3, cause=None, introduced=False)
    assert state.post_findings([preexisting]) == 0
    state.post_findings([preexisting, build_mention()])
    assert [comment.line for comment in state.inline] == [2]
    assert re.search(r"<details><summary>1 finding that .*bus\.py#L3.*</details>", state.summary.body, re.DOTALL)
    state.post_findings([build_mention()], skipped=["bus.py"])
    assert "bus.py" not in state.summary.body


@pytest.mark.parametrize(("fail_on", "expected"), [((), ("success", 0)), (("stale-name",), ("failure", 1))])
def test_preexisting_finding_is_annotated_only_if_it_fails_the_check(fail_on, expected):
    report = Report((build_mention(cause=None, introduced=False),))
    result = check_run.build_review_result(ReviewResult(report, Settings(fail_on=frozenset(fail_on)), REVISIONS))
    assert (result.conclusion, len(result.annotations)) == expected
    assert "<details>" in result.summary


def test_notices_without_fix_form_one_list(state):
    fields = {"rule": "missing-doc", "kind": "function", "cause": None, "fix": None}
    state.post_findings([build_mention("bus.py", line, function=f"f{line}", **fields) for line in (2, 3)])
    token_types = [token.type for token in MarkdownIt().parse(state.summary.body)]
    assert (state.inline, token_types.count("bullet_list_open"), token_types.count("list_item_open")) == ([], 1, 2)


def test_keys_differ_by_page_and_keep_released_function_format():
    assert markers.get_finding_key(build_mention("a.md")) != markers.get_finding_key(build_mention("b.md"))
    released_digest = hashlib.sha256(b"('stale-name', 'Bus.run', 'emit')").hexdigest()[:8]
    finding = build_mention("bus.py", kind="function", function="Bus.run")
    assert markers.get_finding_key(finding) == f"stale-name:{released_digest}"


@pytest.mark.parametrize(
    ("path", "kind", "expected"),
    [
        ("a.md", "page", "`<!-- docverb: ignore[stale-name] -->` above the block"),
        ("a.mdx", "page", "`{/* docverb: ignore[stale-name] */}` above the block"),
        ("a.rst", "page", "`.. docverb: ignore[stale-name]` above the block"),
        ("a.py", "type", "a `docverb: ignore[stale-name]` comment above the type"),
    ],
)
def test_ignore_hint_matches_kind(path, kind, expected):
    assert markdown.format_ignore_hint(build_mention(path, kind=kind)) == expected


def test_thousands_of_findings_stay_within_size_limits(state):
    variants = [
        {},
        {"cause": Cause("old.py", 0, "removes `emit`")},
        {"cause": None},
        {"cause": None, "introduced": False},
        {"cause": None, "rule": "missing-doc", "fix": None},
    ]
    findings = [
        build_mention(f"docs/{variant_index}/page{index}.md", **fields)
        for variant_index, fields in enumerate(variants)
        for index in range(2000)
    ]
    state.post_findings(findings)
    (comment,) = state.inline
    assert max(len(comment.body), len(state.summary.body)) <= markdown.MAX_BODY_LENGTH
    assert "leaves 2000 mentions" in comment.body
    assert all(f"docs/{variant_index}/" in state.summary.body for variant_index in range(1, 5))
    assert len(render_step_summary(Report(tuple(findings)), REVISIONS)) <= 201_000
    assert state.post_findings(findings) == 0
