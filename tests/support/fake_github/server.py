"""The server as tests see it: tokens, routing, the request log and injected faults."""

import copy
import itertools
import re
import threading
from http import HTTPStatus
from urllib.parse import parse_qsl, unquote

from . import checks, payloads, rest, smart_http, transport  # noqa: F401  (checks adds its operations)
from .app import App
from .messages import ApiError, build_json_response, build_not_found_error
from .pull import Pull
from .repository import Repository

API_VERSION = "2022-11-28"
BOT = "github-actions[bot]"
VIEWER_QUERY = re.compile(r"\s*(query(\s+\w+)?\s*)?\{\s*viewer\s*\{\s*login\s*\}\s*\}\s*")


class FakeGitHub:
    """Use as a context manager. `url` is both the API URL and the server URL."""

    token = "ghs_fake_read_write"
    read_only_token = "ghs_fake_read_only"
    user_token = "ghp_fake_octocat"

    def __init__(self, git_dir, repository="octo/demo", private=True):
        self.repositories = {}  # by name: this one, and those from `add_repository`
        self._init_repository(git_dir, repository)
        self.private = private
        self.default_branch = "main"
        self.app = App(self)
        self.requests = []  # (method, path) of each REST and GraphQL call, refused or not
        self.git_requests = []
        self.violations = []  # a line of text for each breach of the OpenAPI description
        self.logins = {self.token: BOT, self.read_only_token: BOT, self.user_token: "octocat"}
        self.ids = itertools.count(3_000_000_001)  # real ids no longer fit in 32 bits
        self.lock = threading.RLock()
        self._operations = rest.load_operations()
        self._callbacks = []
        self._faults = []
        self._delays = []
        self._delayed_requests = []
        self._former_names = {}  # by lowercase name: the repository that had it
        self._stopping = threading.Event()
        self._exceptions = []

    def _init_repository(self, git_dir, repository):
        self.git = Repository(git_dir)
        self.repository = repository
        self.repository_id = payloads.REPOSITORY_ID + len(self.repositories)
        self.repositories[repository.lower()] = self
        self.without_patch = set()  # paths whose diff counts as too large to show
        self.permissions = {}  # by login: admin, write, read or none
        self.pulls = {}
        self.check_runs = []
        self.reactions = []  # (comment id, content)

    def add_repository(self, git_dir, repository):
        """Return a second repository on this server. It shares the tokens, the App, the logs and the faults."""
        other = copy.copy(self)
        other._init_repository(git_dir, repository)
        return other

    def __enter__(self):
        self._server = transport.Server(self._respond)
        self.url = self._server.url
        return self

    def __exit__(self, *exception):
        self._stopping.set()
        self._server.stop()
        if self._exceptions:  # a client that survives a 500 must not hide a bug in the fake or a callback
            raise self._exceptions[0]

    @property
    def repository_url(self):
        return f"{self.url}/repos/{self.repository}"

    @property
    def clone_url(self):
        return f"{self.url}/{self.repository}.git"

    def list_tokens(self):
        """Return the tokens that can access this repository."""
        return [token for token in list(self.logins) if self.app.can_access(token, self)]

    @property
    def writes(self):
        return [(method, path) for method, path in self.requests if method != "GET" and path.startswith("/repos/")]

    def open_pull(self, base="main", head="feature"):
        number = len(self.pulls) + 1
        self.pulls[number] = Pull(self, number, base, head)
        return self.pulls[number]

    def get_patch(self, file):
        return None if file.path in self.without_patch else file.patch

    def fail(self, method, path_regex, status, times=1, after_effect=False, headers=None, message=None):
        """Answer the next requests whose path contains a match with an error, git's requests included.

        With `after_effect` the request is carried out first, as when GitHub posts a review and answers 502.
        """
        response = ApiError(status, message or HTTPStatus(status).phrase, headers=headers).response
        self._faults += [(method, path_regex, (response, after_effect))] * times

    def rename(self, name):
        """Rename the repository. Its former name redirects: 301 for a GET, and 307 for a write."""
        self._former_names[self.repository.lower()] = self.repositories.pop(self.repository.lower())
        self.repository = name
        self.repositories[name.lower()] = self

    def delay(self, method, path_regex, status=None):
        """Hold the next matching request until `process_delayed_requests`. Answer `status` at once, or never."""
        self._delays.append((method, path_regex, (status,)))

    def process_delayed_requests(self):
        while self._delayed_requests:
            self._serve_api(self._delayed_requests.pop(0))

    def _redirect(self, request):
        match = re.fullmatch(r"/repos/([^/]+/[^/]+)(.*)", request.path)
        if not match or match[1].lower() not in self._former_names:
            return None
        location = f"{self.url}/repositories/{self._former_names[match[1].lower()].repository_id}{match[2]}"
        if request.query:
            location += f"?{request.query}"
        status = 301 if request.method == "GET" else 307
        return build_json_response({"message": "Moved Permanently", "url": location}, status, {"Location": location})

    def before(self, method, path_regex, callback):
        """Call `callback()` once, just before the next matching request is served."""
        self._callbacks.append((method, path_regex, callback))

    def _pop_hook(self, hooks, request):
        with self.lock:
            for index, (method, path_regex, _) in enumerate(hooks):
                if method == request.method and re.search(path_regex, request.path):
                    return hooks.pop(index)[2]
        return None

    def _respond(self, request):
        for item in self.repositories.values():
            request.path = re.sub(rf"^/repositories/{item.repository_id}\b", f"/repos/{item.repository}", request.path)
        is_git = re.match(r"/[^/]+/[^/]+\.git/", request.path)
        (self.git_requests if is_git else self.requests).append((request.method, request.path))
        try:
            while callback := self._pop_hook(self._callbacks, request):
                callback()
            if redirect := self._redirect(request):
                return redirect
            if delay := self._pop_hook(self._delays, request):
                self._delayed_requests.append(request)
                (status,) = delay
                if status is None:
                    self._stopping.wait()
                return ApiError(status or 504, "The request is still being processed").response
            fault, after_effect = self._pop_hook(self._faults, request) or (None, False)
            if fault and not after_effect:
                return fault
            try:
                response = self._serve_git(request) if is_git else self._serve_api(request)
            except ApiError as error:
                response = error.response
            return fault or response
        except Exception as exception:
            self._exceptions.append(exception)
            return ApiError(500, f"The fake crashed: {exception!r}").response

    def _serve_git(self, request):
        name, _, path = request.path.partition(".git/")
        repository = (self._former_names | self.repositories).get(name[1:].lower())
        if repository is None:
            raise build_not_found_error()
        return smart_http.serve(repository, request, f"/{path}")

    def _serve_api(self, request):
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if request.path.endswith("/settings/apps/new"):
            return self.app.register(request)
        if re.match(r"/app(/|$|-manifests/)", request.path):
            operation, arguments, query, body = self._validate(request)
            if not request.path.startswith("/app-manifests/"):
                self.app.check_jwt(scheme, token)
            with self.lock:
                return rest.HANDLERS[operation.id](rest.Call(self, None, request.path, arguments, query, body))
        if scheme and (
            scheme.lower() not in ("token", "bearer") or token not in self.logins or self.app.is_token_expired(token)
        ):
            raise ApiError(401, "Bad credentials")
        if (request.method, request.path) == ("POST", "/graphql"):
            return self._serve_graphql(request, token)
        with self.lock:
            return self._serve_rest(request, token)

    def _serve_graphql(self, request, token):
        if not token:
            raise ApiError(401, "This endpoint requires you to be authenticated.")
        if VIEWER_QUERY.fullmatch((request.json() or {}).get("query", "")):
            return build_json_response({"data": {"viewer": {"login": self.logins[token]}}})
        return build_json_response({"errors": [{"message": "Only `query { viewer { login } }` is served."}]})

    def _serve_rest(self, request, token):
        operation, arguments, query, body = self._validate(request)
        github = self
        if "repo" in arguments:
            github = self.repositories.get(f"{arguments['owner']}/{arguments['repo']}".lower())
            if github is None or (github.private and token not in github.list_tokens()):
                raise build_not_found_error()
        if request.method != "GET" and not token:
            raise ApiError(401, "Requires authentication")
        if request.method != "GET" and token == self.read_only_token:
            raise ApiError(403, rest.NOT_ACCESSIBLE)
        call = rest.Call(github, self.logins.get(token), request.path, arguments, query, body)
        return rest.HANDLERS[operation.id](call)

    def _validate(self, request):
        def record_violation(status, message, problems):
            self.violations += [f"{request.method} {request.path}: {problem}" for problem in problems]
            return ApiError(status, message, problems)

        for operation in self._operations:
            if operation.method == request.method and (match := operation.path.fullmatch(request.path)):
                break
        else:
            raise record_violation(404, "Not Found", ["not an operation that the fake serves"])
        if (version := request.headers.get("X-GitHub-Api-Version", API_VERSION)) != API_VERSION:
            raise record_violation(400, "Bad Request", [f"API version {version} is not {API_VERSION}"])
        try:
            body = request.json()
        except ApiError as error:
            raise record_violation(400, str(error), ["the body is not JSON"]) from None
        query = dict(parse_qsl(request.query, keep_blank_values=True))
        if problems := list(operation.find_problems(query, body)):
            raise record_violation(422, "Invalid request.", problems)
        return operation, {name: unquote(value) for name, value in match.groupdict().items()}, query, body
