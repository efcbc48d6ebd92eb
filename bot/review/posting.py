"""Post a review's findings on a forge."""

from collections.abc import Mapping, Sequence

from bot.forges.errors import InvalidRequestError, RequestError
from bot.forges.protocol import Comment, Forge
from bot.forges.retry import retry_unconfirmed_write
from bot.reporters.text import format_count
from bot.review import markers
from bot.review.hunks import Hunk
from bot.review.posting_plan import create_posting_plan
from bot.review.pull_request import ReviewResult


def _list_finding_comments(forge: Forge) -> list[Comment]:
    """Return docverb's latest comment in each thread, which supersedes any that could not be edited."""
    marked = (comment for comment in forge.list_inline_comments() if markers.read_finding_marker(comment.body))
    return list({comment.thread_id: comment for comment in filter(forge.is_own_comment, marked)}.values())


def _find_summary_comment(forge: Forge) -> Comment | None:
    """Return the latest summary comment, which supersedes any that could not be edited."""
    comments = reversed(list(forge.list_conversation_comments()))
    marked = (comment for comment in comments if markers.read_summary_marker(comment.body) is not None)
    return next(filter(forge.is_own_comment, marked), None)


def _sync_comments(forge: Forge, result: ReviewResult, hunks_by_path: Mapping[str, Sequence[Hunk]]) -> str:
    posted = _list_finding_comments(forge)
    summary = _find_summary_comment(forge)
    notices = [result.settings_error] if result.settings_error else []
    max_comments = result.settings.max_comments
    plan = create_posting_plan(
        result.report, hunks_by_path, posted, summary, result.revisions, max_comments, result.coverage, notices
    )
    if not (plan.comments or plan.edits or plan.summary):
        return "Nothing new to post."
    if forge.get_pull_request().head_sha != result.revisions.head:
        return "Nothing was posted: the pull request has a newer commit."
    created_count, updated_count = len(plan.comments), len(plan.edits)
    # The summary is written first: a retry that did not find it would post the overflow as a second review.
    if plan.summary and summary:
        forge.update_conversation_comment(summary, plan.summary)
        updated_count += 1
    elif plan.summary:
        forge.create_conversation_comment(plan.summary)
        created_count += 1
    if plan.comments:
        forge.create_review(result.revisions.head, plan.review_body, plan.comments)
    for comment, body in plan.edits.items():
        # The thread's state changes first: once the body is updated, a retry plans no write for this comment.
        if markers.is_marked_fixed(body) != markers.is_marked_fixed(comment.body):
            forge.set_thread_resolved(comment, markers.is_marked_fixed(body))
        forge.update_inline_comment(comment, body)
    return f"Posted {format_count(created_count, 'comment')}, updated {updated_count}."


def post_review(forge: Forge, result: ReviewResult) -> str:
    """Post the findings in `result` that have no comment yet, and return a status line. Idempotent.

    Raises InvalidRequestError if the forge cannot list the diff, as happens on every attempt with a very large one.
    """
    findings = result.report.findings
    paths = {finding.path for finding in findings} | {finding.cause.path for finding in findings if finding.cause}
    try:
        hunks_by_path = forge.get_diff_hunks(paths) if paths else {}
    except RequestError as error:
        if error.status is None or not error.is_retryable:
            raise
        raise InvalidRequestError(f"listing the pull request's files failed ({error})") from None
    try:
        return retry_unconfirmed_write(lambda: _sync_comments(forge, result, hunks_by_path))
    except InvalidRequestError:
        # The error does not identify the invalid position. With no hunks, new findings go in the summary comment.
        return retry_unconfirmed_write(lambda: _sync_comments(forge, result, hunks_by_path={}))
