"""The server: accounts, tokens, routing, pagination, the request log and injected faults."""

import base64
import re
import threading
from urllib.parse import parse_qsl

from tests.support.fake_github import smart_http, transport
from tests.support.fake_github.messages import ApiError, build_json_response
from tests.support.fake_github.repository import Repository

from .merge_request import MergeRequest

PROJECT_ID = 42
PROJECT_PATH = "group/demo"
REPORTER, DEVELOPER = 20, 30
MERGE_REQUEST_ROUTE = re.compile(rf"/projects/{PROJECT_ID}/merge_requests/(\d+)(.*)")


def find_by_id(items, item_id):
    if item := next((item for item in items if str(item["id"]) == item_id), None):
        return item
    raise ApiError(404, "404 Not found")


class FakeGitLab:
    """Use as a context manager. A request that the fake does not serve fails the test at exit."""

    job_token = "glcbt-fake-job"

    def __init__(self, git_directory):
        self.git = Repository(git_directory)
        self.merge_requests = {}
        self.users = []
        self.requests = []  # (method, path) of each API call
        self._users_by_token = {}
        self._internal_ids = set()
        self._faults = []
        self._exceptions = []
        self._lock = threading.Lock()
        self.token = self.create_token()

    def __enter__(self):
        self._server = transport.Server(self._respond)
        self.url = self._server.url
        return self

    def __exit__(self, *exception):
        self._server.stop()
        if self._exceptions:
            raise self._exceptions[0]

    @property
    def writes(self):
        return [request for request in self.requests if request[0] != "GET"]

    def add_user(self, username, access_level=None, *, is_bot=False):
        user = {"id": len(self.users) + 1, "username": username, "access_level": access_level, "bot": is_bot}
        self.users.append(user)
        return user

    def create_token(self, username=None, access_level=DEVELOPER, scope="api"):
        """Return a personal token of `username`, or a project token, which has a new bot user."""
        bot_name = f"project_{PROJECT_ID}_bot_{len(self.users):032x}"
        user = self.add_user(username or bot_name, access_level, is_bot=username is None)
        token = f"glpat-fake-{user['id']}"
        self._users_by_token[token] = user | {"scope": scope}
        return token

    def revoke_token(self, token):
        """A project token's bot also loses its membership."""
        user = find_by_id(self.users, str(self._users_by_token.pop(token)["id"]))
        if user["bot"]:
            user["access_level"] = None

    def delete_token_bot(self, token):
        """Move the bot's notes to the ghost user, which takes the first free name, and is not a bot."""
        bot = self._users_by_token.pop(token)
        taken_names = {user["username"] for user in self.users}
        ghost = self.add_user(next(name for name in ("ghost", "ghost1", "ghost2") if name not in taken_names))
        self._internal_ids.add(ghost["id"])
        for merge_request in self.merge_requests.values():
            for note in (note for discussion in merge_request.discussions for note in discussion["notes"]):
                if note["author"]["id"] == bot["id"]:
                    note["author"] = {"id": ghost["id"], "username": ghost["username"]}

    def open_merge_request(self):
        iid = len(self.merge_requests) + 1
        self.merge_requests[iid] = MergeRequest(self.git, iid)
        return self.merge_requests[iid]

    def build_job_variables(self, merge_request):
        """Return the variables of a detached merge request pipeline."""
        version = merge_request.versions[0]
        return {
            "GITLAB_CI": "true",
            "CI_SERVER_URL": self.url,
            "CI_API_V4_URL": f"{self.url}/api/v4",
            "CI_JOB_TOKEN": self.job_token,
            "CI_PROJECT_URL": f"{self.url}/{PROJECT_PATH}",
            "CI_COMMIT_SHA": version["head_commit_sha"],
            "CI_MERGE_REQUEST_PROJECT_ID": str(PROJECT_ID),
            "CI_MERGE_REQUEST_PROJECT_URL": f"{self.url}/{PROJECT_PATH}",
            "CI_MERGE_REQUEST_IID": str(merge_request.iid),
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": version["base_commit_sha"],
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "",
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "",
            "CI_SERVER_TLS_CA_FILE": "",
        }

    def fail(self, method, path_regex, status, after_effect=False, headers=None):
        """Answer the next matching request with `status`. With `after_effect`, the request is carried out first."""
        self._faults.append((method, path_regex, ApiError(status, "Injected", headers=headers).response, after_effect))

    def _pop_fault(self, request):
        for index, (method, path_regex, *_) in enumerate(self._faults):
            if method == request.method and re.search(path_regex, request.path):
                return self._faults.pop(index)[2:]
        return None, False

    def _respond(self, request):
        with self._lock:
            fault, after_effect = self._pop_fault(request)
            try:
                if request.path.startswith(f"/{PROJECT_PATH}.git/"):
                    return self._serve_git(request)
                self.requests.append((request.method, request.path))
                response = self._serve_api(request) if after_effect or not fault else None
                return fault or response
            except ApiError as error:
                return error.response
            except Exception as exception:
                self._exceptions.append(exception)
                return ApiError(500, repr(exception)).response

    def _serve_git(self, request):
        expected = base64.b64encode(f"gitlab-ci-token:{self.job_token}".encode()).decode()
        if request.headers.get("Authorization") != f"Basic {expected}":
            raise ApiError(401, "HTTP Basic: Access denied")
        return smart_http.run_http_backend(self.git, request, request.path.partition(".git")[2])

    def _serve_api(self, request):
        user = self._users_by_token.get(request.headers.get("PRIVATE-TOKEN"))
        if user is None:
            raise ApiError(401, "401 Unauthorized")
        if request.method != "GET" and user["scope"] != "api":
            raise ApiError(403, "insufficient_scope")
        path = request.path.removeprefix("/api/v4")
        if match := MERGE_REQUEST_ROUTE.fullmatch(path):
            merge_request, segments = self.merge_requests[int(match[1])], match[2].split("/")[1:]
            if request.method == "GET":
                return self._read_merge_request(request, merge_request, segments)
            data = self._write_merge_request(request, merge_request, segments, user)
            return build_json_response(data, 201 if request.method == "POST" else 200)
        match request.method, path.split("/")[1:]:
            case "GET", ["user"]:
                return build_json_response(user)
            case "GET", ["users"]:
                query = dict(parse_qsl(request.query))
                excluded_ids = self._internal_ids if query.get("exclude_internal") == "true" else ()
                users = [user for user in self.users if user["username"] == query["username"]]
                return self._paginate(request, [user for user in users if user["id"] not in excluded_ids])
            case "GET", ["users", user_id]:
                return build_json_response(find_by_id(self.users, user_id))
            case "GET", ["projects", project_id, "members", "all", user_id] if project_id == str(PROJECT_ID):
                return build_json_response(find_by_id([user for user in self.users if user["access_level"]], user_id))
        raise AssertionError(f"{request.method} {request.path} is not served")

    def _paginate(self, request, items):
        query = dict(parse_qsl(request.query))
        page, page_size = int(query.get("page", 1)), min(int(query.get("per_page", 20)), 100)
        next_link = f'<{self.url}{request.path}?page={page + 1}&per_page={page_size}>; rel="next"'
        headers = {"Content-Type": "application/json"} | ({"Link": next_link} if len(items) > page * page_size else {})
        return build_json_response(items[(page - 1) * page_size : page * page_size], headers=headers)

    def _read_merge_request(self, request, merge_request, segments):
        match segments:
            case []:
                head = merge_request.versions[0]["head_commit_sha"]
                return build_json_response({"sha": head, "state": "opened", "author": {"username": "contributor"}})
            case ["versions"]:
                return self._paginate(request, merge_request.versions)
            case ["diffs"]:
                # As in versions up to 17.10.
                if int(dict(parse_qsl(request.query)).get("per_page", 20)) > 30:
                    raise ApiError(500, "500 Internal Server Error")
                return self._paginate(request, merge_request.list_diffs())
            case ["discussions"]:
                return self._paginate(request, merge_request.discussions)
        raise AssertionError(f"GET {request.path} is not served")

    def _write_merge_request(self, request, merge_request, segments, user):
        content = request.json()
        match request.method, segments, sorted(content):
            case "POST", ["discussions"], ["body", "position"]:
                return merge_request.add_discussion(content["body"], user, content["position"])
            case "POST", ["notes"], ["body"]:
                return merge_request.add_discussion(content["body"], user)["notes"][0]
            case "POST", ["discussions", thread_id, "notes"], ["body"]:
                return merge_request.add_note(find_by_id(merge_request.threads, thread_id), content["body"], user)
            case "PUT", ["discussions", thread_id], ["resolved"]:
                if user["access_level"] < DEVELOPER:
                    raise ApiError(403, "403 Forbidden")
                thread = find_by_id(merge_request.threads, thread_id)
                for note in thread["notes"]:
                    note["resolved"] = content["resolved"]
                return thread
            case "PUT", ["discussions", thread_id, "notes", note_id], ["body"]:
                note = find_by_id(find_by_id(merge_request.threads, thread_id)["notes"], note_id)
            case "PUT", ["notes", note_id], ["body"]:
                note = find_by_id(merge_request.conversation_notes, note_id)
            case _:
                raise AssertionError(f"{request.method} {request.path} with {sorted(content)} is not served")
        if note["author"]["id"] != user["id"]:
            raise ApiError(403, "403 Forbidden")
        note["body"] = merge_request.validate_body(content["body"])
        return note
