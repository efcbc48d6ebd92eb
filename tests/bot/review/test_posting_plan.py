"""The posting plan: comments in the released format, old line numbers and the forge's Markdown dialect."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.forges.github.dialect import GitHubDialect
from bot.forges.protocol import Comment
from bot.review import markdown, markers
from bot.review.coverage import ReviewCoverage
from bot.review.hunks import find_old_line, parse_hunks
from bot.review.posting_plan import create_posting_plan
from bot.review.quotes import count_occurrences
from engine.types.finding import Fix, Report, SkippedFile

REVISIONS = markdown.Revisions("https://forge.example/o/r", "a" * 40, "b" * 40, GitHubDialect())
RELEASED_ENTRY = (
    "[`src/a b.py:7`](https://forge.example/o/r/blob/cccccccccccccccccccccccccccccccccccccccc/src/a%20b.py#L7) "
    "**wrong-verb**: The verb is wrong."
)
RELEASED_SUMMARY = (
    "<!-- docverb:1 summary 0a1b2c3d -->\n\n### docverb: 1 more remark on doc comments\n\n"
    f"{RELEASED_ENTRY}\n\n```diff\n-# Adds it.\n+# Removes it.\n```\n\n"
    "To apply the fixes, run `docverb review --base aaaaaaaaaaaa --fix`."
)
RELEASED_INLINE = (
    "<!-- docverb:1 finding wrong-verb:0a1b2c3d -->\n\nThe verb is wrong.\n\n```suggestion\n# Removes it.\n```\n\n"
    "<sub>wrong-verb · to silence it, put a `docverb: ignore[wrong-verb]` comment above the function</sub>"
)


def build_comment(body):
    return Comment(1, body, datetime.now(UTC))


@pytest.mark.parametrize(
    ("read_marker", "body", "expected"),
    [
        (markers.read_finding_marker, RELEASED_INLINE, ("wrong-verb:0a1b2c3d", False)),
        (markers.read_finding_marker, "<!-- docverb:1 finding stale-name:ff fixed -->", ("stale-name:ff", True)),
        (markers.read_finding_marker, f"> {RELEASED_INLINE}", None),
        (markers.read_summary_marker, RELEASED_SUMMARY, ["0a1b2c3d"]),
        (markers.read_summary_marker, "<!-- docverb:1 summary -->", []),
    ],
    ids=["open", "fixed", "quoted", "summary", "empty-summary"],
)
def test_released_markers_are_parsed(read_marker, body, expected):
    assert read_marker(body) == expected


def test_released_comments_are_marked_fixed():
    inline = build_comment(RELEASED_INLINE)
    plan = create_posting_plan(Report(), {}, [inline], build_comment(RELEASED_SUMMARY), REVISIONS, 10)
    assert plan.edits[inline].startswith("<!-- docverb:1 finding wrong-verb:0a1b2c3d fixed -->")
    assert plan.edits[inline].endswith("> The verb is wrong.")
    assert "✅ 1 listed here earlier" in plan.summary


def test_released_summary_entry_stays_open_if_its_file_is_skipped():
    report = Report(skipped=(SkippedFile("src/a b.py", "binary"),))
    plan = create_posting_plan(report, {}, [], build_comment(RELEASED_SUMMARY), REVISIONS, 10)
    assert RELEASED_ENTRY in plan.summary
    assert "✅" not in plan.summary


def is_marked_fixed(rule, message, coverage):
    comment = replace(build_comment(f"<!-- docverb:1 finding {rule}:0a1b2c3d -->\n\n{message}"), path="a.java")
    return bool(create_posting_plan(Report(), {}, [comment], None, REVISIONS, 10, coverage).edits)


@pytest.mark.parametrize("incomplete_rules", [set(), {"wrong-claim"}])
@pytest.mark.parametrize(
    ("text", "expected"),
    [("/** Returns a sorted\n * copy. */ new", False), ("/** Returns a copy. */", True), ("old", True)],
)
def test_released_thread_of_a_deleted_check_stays_open_until_its_words_are_gone(incomplete_rules, text, expected):
    coverage = ReviewCoverage(
        incomplete_rules=incomplete_rules, read_old_text=lambda _: "old", read_new_text=lambda _: text
    )
    message = "The comment says `a sorted * copy`, but this change removes the call: `sort(items)`."
    assert is_marked_fixed("wrong-claim", message, coverage) == expected


@pytest.mark.parametrize(("unread_lines", "expected"), [((1, 1), True), ((2, 3), False)])
def test_unread_part_keeps_only_its_own_threads_open(unread_lines, expected):
    coverage = ReviewCoverage(
        unread_parts=[SkippedFile("a.java", "about the past", unread_lines)],
        read_new_text=lambda _: "Call `emit_all`.\n\nCall `emit`.",
    )
    assert is_marked_fixed("stale-name", "The comment names `emit`.", coverage) == expected


@given(st.lists(st.sampled_from(["retries", "3", "times,", "`a.b`", "<=", "größe"]), min_size=1), st.data())
def test_quote_is_found_however_its_comment_is_wrapped(words, data):
    separators = st.sampled_from([" ", "\n", "\r\n\t * ", "\n/// ", "\n# "])
    assert count_occurrences(" ".join(words), "".join(data.draw(separators) + word for word in words)) == 1


def test_only_unchanged_lines_have_old_numbers():
    hunks = parse_hunks("@@ -4,4 +6,3 @@\n same\n-old\n-old\n+new\n same")
    assert [find_old_line(hunks, line) for line in range(5, 10)] == [None, 4, None, 7, None]


def test_suggestion_fence_comes_from_dialect():
    class OffsetDialect(GitHubDialect):
        def format_suggestion_info(self, line_count):
            return f"suggestion:-{line_count - 1}+0"

    revisions = markdown.Revisions("", "", "", OffsetDialect())
    assert markdown.render_suggestion(Fix(3, 5, "new", "old"), revisions) == "```suggestion:-2+0\nnew\n```"
