"""Authenticate as the App or as one of its installations. Tokens are cached only in memory."""

import threading
import time
from datetime import datetime
from functools import cached_property
from typing import Any

from github import Auth, Github

from bot.forges.github.client import create_client
from bot.forges.github.transport import send_request
from bot.forges.retry import retry_read
from bot.server.config import Config
from bot.server.job import Job

# A token is valid for an hour. A job must not start with one that is about to expire.
_MIN_TOKEN_LIFETIME_SECONDS = 30 * 60


class Identity:
    def __init__(self, config: Config) -> None:
        self._auth = Auth.AppAuth(config.app_id, config.private_key)
        # By installation id and repository id: the token and its expiry time.
        self._tokens: dict[tuple[int, int], tuple[str, float]] = {}
        self._lock = threading.Lock()

    def create_app_client(self) -> Github:
        """Return a new client that authenticates as the App. Clients are not thread-safe."""
        return create_client(self._auth, wait_on_rate_limit=False)

    def _send_request(self, method: str, path: str, body: object = None) -> Any:
        with self.create_app_client() as github:
            return send_request(github.requester, method, path, body=body)[1]

    @cached_property
    def login(self) -> str:
        app = retry_read(lambda: self._send_request("GET", "/app"))
        return f"{app['slug']}[bot]"

    def get_token(self, job: Job) -> str:
        """Return an installation token that is scoped to `job`'s repository."""
        key = job.installation, job.repository_id
        with self._lock:
            min_expiry_time = time.time() + _MIN_TOKEN_LIFETIME_SECONDS
            self._tokens = {scope: entry for scope, entry in self._tokens.items() if entry[1] > min_expiry_time}
            if key in self._tokens:
                return self._tokens[key][0]
        path = f"/app/installations/{job.installation}/access_tokens"
        response = self._send_request("POST", path, {"repository_ids": [job.repository_id]})
        with self._lock:
            self._tokens[key] = response["token"], datetime.fromisoformat(response["expires_at"]).timestamp()
        return str(response["token"])

    def drop_token(self, job: Job) -> None:
        with self._lock:
            self._tokens.pop((job.installation, job.repository_id), None)
