"""Register an App through GitHub's manifest flow: a loopback page redirects to GitHub and receives the result."""

import hmac
import json
import os
import secrets
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from flask import Flask, Response, abort, render_template_string, request

from bot.forges.github.client import create_client, translate_api_errors
from bot.forges.github.transport import get_api_url, send_request
from bot.progress import log_message
from bot.reporters.sanitization import sanitize_log_line
from bot.server.job import SUBSCRIBED_EVENTS
from engine.errors import InputError

KEY_FILE, SETTINGS_FILE = "private-key.pem", "app.env"
PERMISSIONS = {
    "checks": ("write", "to report every finding as an annotation"),
    "contents": ("read", "to fetch the commits"),
    "issues": ("read", "to receive /summarize comments"),
    "merge_queues": ("read", "to report in a merge queue"),
    "metadata": ("read", "to look up a commenter's permission"),
    "pull_requests": ("write", "to post reviews and answers"),
}

_PAGE_TEMPLATE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>docverb</title>
<style>body { font: 16px/1.5 system-ui; max-width: 40em; margin: 3em auto } button { font: inherit }</style>
{% if error_message %}
<h1>The App's credentials were not saved</h1><p>{{ error_message }}</p>
{% elif created_app %}
<h1>{{ created_app.name }} is registered</h1>
<p>Its credentials are in <code>{{ output_directory }}</code>. Start <code>docverb serve</code>, then
<a href="{{ created_app.html_url }}/installations/new">install the App</a> on your repositories.</p>
{% else %}
<h1>Register docverb as a GitHub App</h1>
<p>GitHub will send its events to <code>{{ webhook_url }}</code>. The App asks for:</p>
<ul>{% for name, (level, purpose) in permissions.items() %}
<li><b>{{ name | replace("_", " ") }}: {{ level }}</b>, {{ purpose }}</li>{% endfor %}</ul>
<form method="post" action="{{ action }}">
<input type="hidden" name="manifest" value="{{ manifest }}"><button>Continue on GitHub</button></form>
{% endif %}"""


def get_web_url() -> str:
    """Return the web URL that corresponds to the API URL: github.com, a ghe.com subdomain or an Enterprise Server."""
    api_url = urlsplit(get_api_url())
    host = api_url.netloc if api_url.path else api_url.netloc.removeprefix("api.")
    return f"{api_url.scheme}://{host}"


def prepare_output_directory(output_directory: Path) -> None:
    """Validate or create `output_directory` before registering, since GitHub returns the private key only once."""
    if existing_names := [name for name in (KEY_FILE, SETTINGS_FILE) if os.path.lexists(output_directory / name)]:
        raise InputError(f"{output_directory / existing_names[0]} exists; choose another directory with --out")
    if not output_directory.exists():
        output_directory.mkdir(parents=True, mode=0o700)
        (output_directory / ".gitignore").write_text("*\n")
    if not output_directory.is_dir() or not os.access(output_directory, os.W_OK):
        raise InputError(f"cannot write to the directory {output_directory}")


def _save_credentials(created_app: Any, output_directory: Path) -> None:
    settings = {
        "DOCVERB_APP_ID": str(created_app["id"]),
        "DOCVERB_PRIVATE_KEY_FILE": str(output_directory / KEY_FILE),
        "DOCVERB_WEBHOOK_SECRET": created_app["webhook_secret"] or "",
        "GITHUB_API_URL": get_api_url(),
    }
    lines = "".join(f"{name}={shlex.quote(value)}\n" for name, value in settings.items())
    for name, content in ((KEY_FILE, created_app["pem"]), (SETTINGS_FILE, lines)):
        with open(output_directory / name, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(content)


class Registration:
    def __init__(self, name: str, webhook_url: str, organisation: str | None, output_directory: Path) -> None:
        self._name, self._webhook_url, self._output_directory = name, webhook_url, output_directory
        self._owner_path = f"/organizations/{quote(organisation, safe='')}" if organisation else ""
        # CSRF token: other local users and other sites can also reach the loopback port.
        self.state = secrets.token_urlsafe()
        self.created_app: Any = None

    def _render_start_page(self) -> str:
        manifest = {
            "name": self._name,
            "description": "Reviews doc comments: flags the wrong ones, and drafts the missing ones.",
            "url": get_web_url(),
            "hook_attributes": {"url": self._webhook_url},
            "redirect_url": f"{request.host_url}done",
            "public": False,
            "default_permissions": {name: level for name, (level, _) in PERMISSIONS.items()},
            "default_events": SUBSCRIBED_EVENTS,
        }
        action = f"{get_web_url()}{self._owner_path}/settings/apps/new?state={self.state}"
        values = {"webhook_url": self._webhook_url, "permissions": PERMISSIONS, "manifest": json.dumps(manifest)}
        return render_template_string(_PAGE_TEMPLATE, action=action, **values)

    def _complete_registration(self, on_complete: Callable[[], None]) -> Response:
        path = f"/app-manifests/{quote(request.args['code'], safe='')}/conversions"
        try:
            with translate_api_errors("the registration"):
                created_app = send_request(create_client(None).requester, "POST", path)[1]
            _save_credentials(created_app, self._output_directory)
        except (InputError, OSError) as error:
            log_message(sanitize_log_line(f"The credentials were not saved: {error}"))
            return Response(render_template_string(_PAGE_TEMPLATE, error_message=error), status=502)
        self.created_app = created_app
        response = Response(
            render_template_string(_PAGE_TEMPLATE, created_app=created_app, output_directory=self._output_directory)
        )
        response.call_on_close(on_complete)
        return response

    def create_web_app(self, on_complete: Callable[[], None]) -> Flask:
        def verify_state() -> None:
            if not hmac.compare_digest(request.args.get("state", "").encode(), self.state.encode()):
                abort(403, "Open the URL that `docverb app create` printed.")

        app = Flask(__name__, static_folder=None)
        app.before_request(verify_state)
        app.add_url_rule("/", "start", self._render_start_page)
        app.add_url_rule("/done", "finish", lambda: self._complete_registration(on_complete))
        return app
