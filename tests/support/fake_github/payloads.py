"""The API's JSON objects, with the fields that a client would use."""

import zlib
from datetime import UTC, datetime

REPOSITORY_ID = 1296269


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def user(github, login):
    return {
        "login": login,
        "id": zlib.crc32(login.encode()),
        "type": "Bot" if login.endswith("[bot]") else "User",
        "url": f"{github.url}/users/{login}",
    }


def repository(github):
    owner, name = github.repository.split("/")
    return {
        "id": github.repository_id,
        "name": name,
        "full_name": github.repository,
        "owner": user(github, owner),
        "private": github.private,
        "fork": False,
        "default_branch": github.default_branch,
        "url": github.repository_url,
        "html_url": f"{github.url}/{github.repository}",
        "clone_url": github.clone_url,
    }


def pull_request(pull):
    github = pull.github

    def end(branch, sha):
        repo = repository(github)
        return {"label": f"{repo['owner']['login']}:{branch}", "ref": branch, "sha": sha, "repo": repo}

    return {
        "id": pull.id,
        "number": pull.number,
        "state": pull.state,
        "title": pull.title,
        "body": pull.body,
        "draft": pull.draft,
        "merged": False,
        "labels": [{"name": name} for name in pull.labels],
        "user": user(github, pull.author),
        "base": end(pull.base, pull.base_sha),
        "head": end(pull.head, pull.head_sha),
        "commits": len(pull.commits),
        "changed_files": len(pull.files()),
        "url": pull.url,
        "html_url": pull.html_url,
        "issue_url": pull.issue_url,
    }


def changed_file(github, file):
    added, deleted = file.count("+"), file.count("-")
    entry = {
        "sha": file.blob,
        "filename": file.path,
        "status": file.status,
        "additions": added,
        "deletions": deleted,
        "changes": added + deleted,
    }
    if file.status == "renamed":
        entry["previous_filename"] = file.old_path
    if patch := github.get_patch(file):
        entry["patch"] = patch
    return entry


def commit(github, sha):
    def link(sha):
        return {"sha": sha, "url": f"{github.repository_url}/commits/{sha}"}

    fields = github.git.text("log", "-1", "--format=%P%x00%T%x00%an%x00%ae%x00%B", sha)
    parents, tree, name, email, message = fields.split("\0")
    return {
        **link(sha),
        "commit": {"message": message, "tree": {"sha": tree}, "author": {"name": name, "email": email}},
        "parents": [link(parent) for parent in parents.split()],
    }


def comment(pull, kind, body, login):
    """What issue comments (kind "issues") and review comments (kind "pulls") have in common."""
    github = pull.github
    comment_id = next(github.ids)
    fragment = "issuecomment-" if kind == "issues" else "discussion_r"
    return {
        "id": comment_id,
        "node_id": f"C_{comment_id}",
        "body": body,
        "user": user(github, login),
        "created_at": now(),
        "updated_at": now(),
        "url": f"{github.repository_url}/{kind}/comments/{comment_id}",
        "html_url": f"{pull.html_url}#{fragment}{comment_id}",
    }


def review(pull, request, login):
    review_id = next(pull.github.ids)
    states = {"COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}
    return {
        "id": review_id,
        "node_id": f"PRR_{review_id}",
        "body": request.get("body", ""),
        "user": user(pull.github, login),
        "state": states.get(request.get("event"), "PENDING"),
        "commit_id": request["commit_id"],
        "html_url": f"{pull.html_url}#pullrequestreview-{review_id}",
        "pull_request_url": pull.url,
        **({"submitted_at": now()} if "event" in request else {}),
    }


def review_comment(pull, review, request):
    return {
        **comment(pull, "pulls", request["body"], review["user"]["login"]),
        "pull_request_review_id": review["id"],
        "pull_request_url": pull.url,
        "subject_type": "line",
        "path": request["path"],
        "side": request.get("side", "RIGHT"),
        "start_side": request.get("start_side"),
        "line": request["line"],
        "original_line": request["line"],
        "start_line": request.get("start_line"),
        "original_start_line": request.get("start_line"),
        "commit_id": review["commit_id"],
        "original_commit_id": review["commit_id"],
    }
