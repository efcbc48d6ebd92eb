"""One interface to docverb's CI job on each fake forge, for the contract tests."""

from collections import namedtuple

from tests.support.cli import run_docverb

InlineNote = namedtuple("InlineNote", "path line body")


class GitHubDriver:
    inline_route = "/reviews$"
    summary_route = r"/issues/\d+/comments$"
    invalid_position_status = 422

    def __init__(self, repo, server, run_action):
        self.repo = repo
        self.server = server
        self._run_action = run_action

    def open_change(self, before, after):
        self.repo.commit(before)
        self.repo.commit(after, branch="feature")
        self.change = self.server.open_pull()

    def run_job(self, before_run=lambda: None):
        event = self.change.event()
        before_run()
        return self._run_action(event)

    def list_inline_notes(self):
        return [InlineNote(note["path"], note["original_line"], note["body"]) for note in self.change.review_comments]

    def list_summaries(self):
        return [comment["body"] for comment in self.change.issue_comments]

    def add_outsider_comment(self, body):
        self.change.add_issue_comment(body, "outsider")


class GitLabDriver:
    inline_route = "/discussions$"
    summary_route = r"/merge_requests/\d+/notes$"
    invalid_position_status = 400

    def __init__(self, repo, server, monkeypatch):
        self.repo = repo
        self.server = server
        self._monkeypatch = monkeypatch

    def open_change(self, before, after):
        self.repo.commit(before)
        self.repo.commit(after, branch="feature")
        self.change = self.server.open_merge_request()
        self.change.add_discussion("added 1 commit", self.server.add_user("contributor"), is_system=True)

    def run_job(self, before_run=lambda: None, arguments=(), **variables):
        defaults = self.server.build_job_variables(self.change) | {"GITLAB_TOKEN": self.server.token}
        for name, value in (defaults | variables).items():
            self._monkeypatch.setenv(name, value)
        before_run()
        return run_docverb("gitlab", *arguments)

    def list_inline_notes(self):
        notes = (note for thread in self.change.threads for note in thread["notes"])
        return [InlineNote(note["position"]["new_path"], note["position"]["new_line"], note["body"]) for note in notes]

    def list_summaries(self):
        return [note["body"] for note in self.change.conversation_notes]

    def add_outsider_comment(self, body):
        self.change.add_discussion(body, self.server.add_user("outsider"))
