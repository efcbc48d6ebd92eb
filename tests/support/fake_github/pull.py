"""A pull request between two branches, and what people do to it in the browser."""

from collections import defaultdict

from . import payloads, suggestions


class Pull:
    def __init__(self, github, number, base, head):
        self.github = github
        self.id = next(github.ids)
        self.number = number
        self.base = base
        self.head = head
        self.url = f"{github.repository_url}/pulls/{number}"
        self.issue_url = f"{github.repository_url}/issues/{number}"
        self.html_url = f"{github.url}/{github.repository}/pull/{number}"

        # Tests may assign these.
        self.state = "open"
        self.draft = False
        self.title = f"Merge {head}"
        self.body = None
        self.author = "contributor"
        self.labels = []

        self.reviews = []
        self.issue_comments = []
        self.resolved = set()  # comment ids; REST does not show this
        self._review_comments = []
        self._merge_bases = {}  # by review id: the commit that LEFT line numbers refer to

    @property
    def base_sha(self):
        return self.github.git.sha(f"refs/heads/{self.base}")

    @property
    def head_sha(self):
        return self.github.git.sha(f"refs/heads/{self.head}")

    @property
    def commits(self):
        return self.github.git.commits(self.base_sha, self.head_sha)

    def merge_base(self, sha=None):
        return self.github.git.merge_base(self.base_sha, sha or self.head_sha)

    def files(self, sha=None):
        """The three-dot diff, at the head or at an earlier commit."""
        sha = sha or self.head_sha
        return self.github.git.changed_files(self.merge_base(sha), sha)

    @property
    def review_comments(self):
        """The comments as of the current head: each follows its lines, or has `line` None if they changed."""
        with self.github.lock:
            head = self.head_sha
            merge_base = self.merge_base(head)
            for comment in self._review_comments:
                self._update_position(comment, merge_base, head)
        return self._review_comments

    def _update_position(self, comment, merge_base, head):
        if comment["side"] == "RIGHT":
            then, now = comment["original_commit_id"], head
        else:
            then, now = self._merge_bases[comment["pull_request_review_id"]], merge_base
        start, line = comment["original_start_line"], comment["original_line"]
        line_shift = self.github.git.compute_line_shift(then, now, comment["path"], start or line, line)
        if line_shift is None:
            comment.update(line=None, start_line=None)
        else:
            comment.update(line=line + line_shift, start_line=start and start + line_shift, commit_id=head)

    def add_review(self, request, login):
        """Store a review given as the body of a create-review request, without checking it."""
        review = payloads.review(self, request, login)
        self.reviews.append(review)
        self._merge_bases[review["id"]] = self.merge_base(review["commit_id"])
        if review["state"] != "PENDING":  # the comments of an unsubmitted review show nowhere
            for comment in request.get("comments", []):
                self._review_comments.append(payloads.review_comment(self, review, comment))
        return review

    def add_review_comment(self, body, login, path, line, **anchor):
        """Comment on any line, as the web page allows. GitHub wraps it in a review with no body."""
        comment = {"body": body, "path": path, "line": line, **anchor}
        with self.github.lock:
            self.add_review({"event": "COMMENT", "commit_id": self.head_sha, "comments": [comment]}, login)
            return self._review_comments[-1]

    def add_reply(self, first, body, login):
        reply = {**first, **payloads.comment(self, "pulls", body, login), "in_reply_to_id": first["id"]}
        self._review_comments.append(reply)
        return reply

    def has_comment(self, comment_id):
        return any(comment["id"] == comment_id for comment in (*self.issue_comments, *self._review_comments))

    def add_issue_comment(self, body, login):
        comment = {**payloads.comment(self, "issues", body, login), "issue_url": self.issue_url}
        self.issue_comments.append(comment)
        return comment

    def resolve(self, comment_id):
        assert any(comment["id"] == comment_id for comment in self._review_comments), "no such comment"
        self.resolved.add(comment_id)

    def event(self, action="opened"):
        """The payload of a `pull_request` event."""
        return {
            "action": action,
            "number": self.number,
            "pull_request": payloads.pull_request(self),
            "repository": payloads.repository(self.github),
            "sender": payloads.user(self.github, self.author),
        }

    def build_check_suite_event(self, *, is_fork=False):
        """Return a `check_suite` `rerequested` payload. With `is_fork` it names no pull request and no branch."""
        suite = {
            "id": self.id,
            "head_sha": self.head_sha,
            "head_branch": None if is_fork else self.head,
            "status": "queued",
            "app": {"id": self.github.app.id, "slug": self.github.app.slug},
            "pull_requests": [] if is_fork else [{"id": self.id, "number": self.number, "url": self.url}],
        }
        return {
            "action": "rerequested",
            "check_suite": suite,
            "repository": payloads.repository(self.github),
            "sender": payloads.user(self.github, self.author),
        }

    def comment_event(self, comment):
        """The name and the payload of the event that a new comment causes."""
        event = {**self.event("created"), "comment": dict(comment), "sender": comment["user"]}
        if "path" in comment:
            return "pull_request_review_comment", event
        # Nothing here names the head.
        issue = {"number": self.number, "user": event.pop("pull_request")["user"], "pull_request": {"url": self.url}}
        return "issue_comment", {**event, "issue": issue}

    def apply_suggestions(self):
        """Commit all applicable suggestions as one batch. Return the SHA, or None if nothing changes."""
        assert self.state == "open", "suggestions cannot be applied to a closed pull request"
        edits = defaultdict(list)
        for comment in self.review_comments:
            line = comment["line"]
            if line and comment["id"] not in self.resolved:
                for block in suggestions.parse_blocks(comment["body"]):
                    sides = (comment["side"], comment["start_side"])
                    assert "LEFT" not in sides, "suggestions cannot be applied to deleted lines"
                    edits[comment["path"]].append((comment["start_line"] or line, line, block))

        contents = {}
        for path, file_edits in edits.items():
            old = self.github.git.read(self.head_sha, path)
            if (new := suggestions.apply(old, file_edits)) != old:
                contents[path] = new
        if not contents:
            return None
        return self.github.git.commit(self.head, contents, "Apply suggestions from code review")
