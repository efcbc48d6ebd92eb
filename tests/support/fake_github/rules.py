"""The requests that GitHub rejects although its OpenAPI description allows them."""

from .diff import parse_hunks
from .messages import ApiError

MAX_BODY = 65_536


def reject_request(reason):
    # Reviews give their errors as plain strings, and never say which comment was at fault.
    raise ApiError(422, "Unprocessable Entity", [reason])


def find_body_problem(body):
    if not body.strip():
        return "Body cannot be blank"
    if len(body) > MAX_BODY:
        return f"Body is too long (maximum is {MAX_BODY} characters)"
    return None


def check_comment_body(body, resource):
    if problem := find_body_problem(body):
        error = {"resource": resource, "code": "unprocessable", "field": "body", "message": problem}
        raise ApiError(422, "Validation Failed", [error])


def check_review(pull, review, login):
    """Raise unless the whole review is acceptable."""
    if any(old["state"] == "PENDING" and old["user"]["login"] == login for old in pull.reviews):
        reject_request("User can only have one pending review per pull request")
    body = review.get("body", "")
    if (body or review.get("event") in ("COMMENT", "REQUEST_CHANGES")) and (problem := find_body_problem(body)):
        reject_request(problem)
    if review["commit_id"] not in pull.commits:
        reject_request("The commitOID is not part of the pull request")
    patches = {file.path: pull.github.get_patch(file) for file in pull.files(review["commit_id"])}
    for comment in review.get("comments", []):
        if problem := find_body_problem(comment["body"]) or find_anchor_problem(comment, patches):
            reject_request(problem)


def find_anchor_problem(comment, patches):
    if comment["path"] not in patches:
        return "Path could not be resolved"
    if "position" in comment or "line" not in comment:  # GitHub is retiring `position`
        return "Pull request review thread needs a line and no position"
    if ("start_line" in comment) != ("start_side" in comment):
        return "Pull request review thread needs both start line and start side"

    line, side = comment["line"], comment.get("side", "RIGHT")
    start_line, start_side = comment.get("start_line", line), comment.get("start_side", side)
    if not {side, start_side} <= {"LEFT", "RIGHT"}:
        return "Side must be one of: LEFT, RIGHT"
    # Whether GitHub takes a range of one line is not known, so a client must not rely on it.
    if "start_line" in comment and start_line >= line:
        return "Pull request review thread start line must precede the end line"
    hunk = next((hunk for hunk in parse_hunks(patches[comment["path"]] or "") if line in hunk[side]), None)
    if hunk is None:
        return "Pull request review thread line must be part of the diff"
    if start_line not in hunk[start_side]:
        return "Pull request review thread start line must be part of the same hunk as the line"
    return None
