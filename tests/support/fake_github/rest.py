"""The REST operations. Requests arrive here authorized and valid by the OpenAPI description."""

from datetime import datetime
from urllib.parse import urlencode

from . import openapi, payloads, rules
from .messages import ApiError, build_json_response, build_not_found_error

MAX_FILES = 3000
MAX_COMPARED_FILES = 300
MAX_COMPARED_COMMITS = 250
NOT_ACCESSIBLE = "Resource not accessible by integration"

HANDLERS = {}


def register_operation(operation_id):
    def register(handler):
        HANDLERS[operation_id] = handler
        return handler

    return register


def load_operations():
    return openapi.load_operations(tuple(sorted(HANDLERS)))


class Call:
    def __init__(self, github, login, path, arguments, query, body):
        self.github = github
        self.login = login
        self.path = path
        self.arguments = arguments
        self.query = query
        self.body = body or {}

    @property
    def pull(self):
        number = int(self.arguments.get("pull_number") or self.arguments["issue_number"])
        if number not in self.github.pulls:
            raise build_not_found_error()
        return self.github.pulls[number]

    @register_operation("users/get-authenticated")
    def get_user(self):
        if self.login is None:
            raise ApiError(401, "Requires authentication")
        if self.login.endswith("[bot]"):
            raise ApiError(403, NOT_ACCESSIBLE)
        return build_json_response(payloads.user(self.github, self.login))

    @register_operation("repos/get")
    def get_repository(self):
        return build_json_response(payloads.repository(self.github))

    @register_operation("repos/get-commit")
    def get_commit(self):
        ref = self.arguments["ref"]
        try:
            return build_json_response(payloads.commit(self.github, self.github.git.sha(ref)))
        except LookupError:
            raise ApiError(422, f"No commit found for SHA: {ref}") from None

    @register_operation("repos/compare-commits-with-basehead")
    def compare(self):
        github, git = self.github, self.github.git
        try:
            base, head = map(git.sha, self.arguments["basehead"].split("..."))
            merge_base = git.merge_base(base, head)
        except (LookupError, ValueError):
            raise build_not_found_error() from None
        ahead, behind = git.commits(base, head), git.commits(head, base)
        files = git.changed_files(merge_base, head)[:MAX_COMPARED_FILES]
        return build_json_response(
            {
                "url": github.url + self.path,
                "base_commit": payloads.commit(github, base),
                "merge_base_commit": payloads.commit(github, merge_base),
                "status": ["identical", "ahead", "behind", "diverged"][bool(ahead) + 2 * bool(behind)],
                "ahead_by": len(ahead),
                "behind_by": len(behind),
                "total_commits": len(ahead),
                "commits": [payloads.commit(github, sha) for sha in ahead[:MAX_COMPARED_COMMITS]],
                "files": [payloads.changed_file(github, file) for file in files],
            }
        )

    @register_operation("pulls/list")
    def list_pulls(self):
        owner = self.github.repository.partition("/")[0]
        pulls = [pull for pull in self.github.pulls.values() if self.query.get("state", "open") in (pull.state, "all")]
        chosen = [pull for pull in pulls if self.query.get("head") in (None, f"{owner}:{pull.head}")]
        return self.paginate([payloads.pull_request(pull) for pull in chosen])

    @register_operation("pulls/get")
    def get_pull(self):
        return build_json_response(payloads.pull_request(self.pull))

    @register_operation("pulls/list-files")
    def list_files(self):
        return self.paginate([payloads.changed_file(self.github, file) for file in self.pull.files()[:MAX_FILES]])

    @register_operation("pulls/list-reviews")
    def list_reviews(self):
        reviews = self.pull.reviews
        return self.paginate([r for r in reviews if r["state"] != "PENDING" or r["user"]["login"] == self.login])

    @register_operation("pulls/create-review")
    def create_review(self):
        review = {"commit_id": self.pull.head_sha, **self.body}
        rules.check_review(self.pull, review, self.login)
        return build_json_response(self.pull.add_review(review, self.login))

    @register_operation("pulls/list-review-comments")
    def list_review_comments(self):
        return self.paginate(self.filter_comments(self.pull.review_comments))

    @register_operation("pulls/get-review-comment")
    def get_review_comment(self):
        return build_json_response(self.comment("review_comments"))

    @register_operation("pulls/update-review-comment")
    def update_review_comment(self):
        return self.update_comment(self.comment("review_comments"), "PullRequestReviewComment")

    @register_operation("pulls/create-reply-for-review-comment")
    def create_reply(self):
        first = self.comment("review_comments")
        if "in_reply_to_id" in first:
            rules.reject_request("Replies to replies are not supported")
        rules.check_comment_body(self.body["body"], "PullRequestReviewComment")
        return build_json_response(self.pull.add_reply(first, self.body["body"], self.login), 201)

    @register_operation("reactions/create-for-issue-comment")
    @register_operation("reactions/create-for-pull-request-review-comment")
    def create_reaction(self):
        comment = self.comment("issue_comments" if "/issues/comments/" in self.path else "review_comments")
        reaction = (comment["id"], self.body["content"])
        is_new = reaction not in self.github.reactions
        self.github.reactions += [reaction] * is_new
        return build_json_response(
            {"id": next(self.github.ids), "content": self.body["content"]}, 201 if is_new else 200
        )

    @register_operation("repos/get-collaborator-permission-level")
    def get_permission(self):
        if self.arguments["username"] not in self.github.permissions:
            raise build_not_found_error()
        return build_json_response({"permission": self.github.permissions[self.arguments["username"]]})

    @register_operation("issues/list-comments")
    def list_issue_comments(self):
        return self.paginate(self.filter_comments(self.pull.issue_comments))

    @register_operation("issues/create-comment")
    def create_issue_comment(self):
        rules.check_comment_body(self.body["body"], "IssueComment")
        return build_json_response(self.pull.add_issue_comment(self.body["body"], self.login), 201)

    @register_operation("issues/get-comment")
    def get_issue_comment(self):
        return build_json_response(self.comment("issue_comments"))

    @register_operation("issues/update-comment")
    def update_issue_comment(self):
        return self.update_comment(self.comment("issue_comments"), "IssueComment")

    def comment(self, kind):
        comment_id = int(self.arguments["comment_id"])
        for pull in self.github.pulls.values():
            for comment in getattr(pull, kind) if pull.has_comment(comment_id) else ():
                if comment["id"] == comment_id:
                    return comment
        raise build_not_found_error()

    def update_comment(self, comment, resource):
        if comment["user"]["login"] != self.login:
            raise ApiError(403, "Only the author may edit a comment")
        rules.check_comment_body(self.body["body"], resource)
        comment.update(body=self.body["body"], updated_at=payloads.now())
        return build_json_response(comment)

    def filter_comments(self, comments):
        if "since" in self.query:
            since = datetime.fromisoformat(self.query["since"])
            comments = [item for item in comments if datetime.fromisoformat(item["updated_at"]) >= since]
        field = self.query.get("sort", "created") + "_at"
        descending = self.query.get("direction") == "desc"
        return sorted(comments, key=lambda item: (item[field], item["id"]), reverse=descending)

    def paginate(self, items):
        size = min(int(self.query.get("per_page", 30)) or 30, 100)
        page = int(self.query.get("page", 1)) or 1
        last = -(-len(items) // size)
        targets = {"next": page + 1, "last": last} if page < last else {}
        if page > 1:
            targets.update(prev=page - 1, first=1)
        # GitHub's links name the repository by id, so a client has to follow them as given.
        rest = self.path.split("/", 4)[4]
        url = f"{self.github.url}/repositories/{self.github.repository_id}/{rest}"
        links = [f'<{url}?{urlencode({**self.query, "page": n})}>; rel="{r}"' for r, n in targets.items()]
        headers = {"Link": ", ".join(links)} if links else None
        return build_json_response(items[(page - 1) * size : page * size], headers=headers)
