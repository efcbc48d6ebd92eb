"""One GitHub App with one installation: its tokens, its webhook deliveries and its registration."""

import functools
import hmac
import html
import http.client
import json
import secrets
import threading
import time
import urllib.error
import urllib.request
import uuid
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlencode

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from . import payloads
from .messages import ApiError, Response, build_json_response, build_not_found_error
from .rest import register_operation

# What an App must be allowed to read before it may subscribe to an event.
REQUIRED_PERMISSION_BY_EVENT = {
    "issue_comment": "issues",
    "merge_group": "merge_queues",
    "pull_request": "pull_requests",
    "pull_request_review_comment": "pull_requests",
}
_NO_PROXY_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@functools.cache
def generate_private_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class App:
    id = 4242
    installation = 77
    slug = "docverb-demo"
    login = f"{slug}[bot]"

    def __init__(self, github):
        self.github = github
        self.secret = secrets.token_hex(20)
        self.webhook_url = None
        self.installed = True
        self.token_seconds = 3600
        self.grants = {}  # by token: its expiry time, and the ids of its repositories, or None for all
        self.deliveries = []  # each attempt, the oldest first
        self.sent = {}  # by GUID: the event's name and its body
        self.manifests = {}  # by code, until it is used

    @property
    def pem(self):
        key_format = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
        return generate_private_key().private_bytes(*key_format, serialization.NoEncryption()).decode()

    def check_jwt(self, scheme, token):
        public = jwt.PyJWK(jwt.algorithms.RSAAlgorithm.to_jwk(generate_private_key().public_key(), as_dict=True))
        try:
            claims = jwt.decode(token, public, ["RS256"], options={"require": ["iat", "exp", "iss"]})
        except jwt.InvalidTokenError:
            raise ApiError(401, "A JSON web token could not be decoded") from None
        if scheme != "Bearer" or str(claims["iss"]) != str(self.id) or claims["exp"] > time.time() + 600:
            raise ApiError(401, "The JSON web token's claims are not valid")

    def is_token_expired(self, token):
        return token in self.grants and (self.grants[token][0] < time.time() or not self.installed)

    def can_access(self, token, repository):
        repository_ids = self.grants.get(token, (0, None))[1]
        return not self.is_token_expired(token) and (
            repository_ids is None or repository.repository_id in repository_ids
        )

    def revoke_tokens(self):
        self.grants.update(dict.fromkeys(self.grants, (0, None)))

    def sign(self, body):
        return f"sha256={hmac.new(self.secret.encode(), body, 'sha256').hexdigest()}"

    def prepare(self, name, event):
        """Return the GUID of a delivery that is yet to be sent."""
        guid = str(uuid.uuid4())
        self.sent[guid] = name, json.dumps({**event, "installation": {"id": self.installation}}).encode()
        return guid

    def send(self, guid):
        """Send a delivery, or send it again. Return the status, which is 0 if nobody answered."""
        name, body = self.sent[guid]
        headers = {"X-GitHub-Event": name, "X-GitHub-Delivery": guid, "X-Hub-Signature-256": self.sign(body)}
        request = urllib.request.Request(self.webhook_url, body, {**headers, "Content-Type": "application/json"})
        try:
            with _NO_PROXY_OPENER.open(request, timeout=10) as response:
                status = response.status
        except urllib.error.HTTPError as error:
            status = error.code
        except (OSError, http.client.HTTPException):
            status = 0
        attempt = {"guid": guid, "event": name, "status_code": status, "delivered_at": payloads.now()}
        self.deliveries.append({"id": next(self.github.ids), **attempt})
        return status

    def deliver(self, name, event):
        return self.send(self.prepare(name, event))

    def register(self, request):
        """The page that a manifest is posted to. Its button links to `redirect_url` with a code."""
        manifest = json.loads(dict(parse_qsl(request.body.decode()))["manifest"])
        permissions = manifest.get("default_permissions", {})
        if not (manifest.get("url") and manifest["hook_attributes"]["url"]):
            raise ApiError(422, "A manifest needs a url, and so does its hook")
        if any(REQUIRED_PERMISSION_BY_EVENT[event] not in permissions for event in manifest.get("default_events", [])):
            raise ApiError(422, "Default events are not supported by permissions")
        code = secrets.token_hex(20)
        self.manifests[code] = manifest
        redirect_url = f"{manifest['redirect_url']}?{urlencode({'code': code, **dict(parse_qsl(request.query))})}"
        page = (
            f'<!doctype html><link rel="icon" href="data:,"><a href="{html.escape(redirect_url)}">Create GitHub App</a>'
        )
        return Response(200, page.encode(), {"Content-Type": "text/html"})


@register_operation("apps/get-authenticated")
def get_app(call):
    return build_json_response({"id": App.id, "slug": App.slug})


@register_operation("apps/create-installation-access-token")
def create_token(call):
    app = call.github.app
    if int(call.arguments["installation_id"]) != app.installation or not app.installed:
        raise build_not_found_error()
    token, expiry_time = f"ghs_{app.id}_{secrets.token_urlsafe(200)}", time.time() + app.token_seconds
    app.grants[token] = expiry_time, call.body.get("repository_ids")
    call.github.logins[token] = app.login
    return build_json_response(
        {"token": token, "expires_at": f"{datetime.fromtimestamp(expiry_time, UTC):%Y-%m-%dT%H:%M:%SZ}"}, 201
    )


@register_operation("apps/list-webhook-deliveries")
def list_deliveries(call):
    size, cursor = min(int(call.query.get("per_page", 30)), 100), call.query.get("cursor", "v1_inf")
    deliveries = sorted(call.github.app.deliveries, key=lambda item: -item["id"])
    older = [item for item in deliveries if item["id"] < float(cursor.removeprefix("v1_"))]
    if len(older) <= size:
        return build_json_response(older)
    query = urlencode({"per_page": size, "cursor": f"v1_{older[size - 1]['id']}"})
    return build_json_response(older[:size], headers={"Link": f'<{call.github.url}{call.path}?{query}>; rel="next"'})


@register_operation("apps/redeliver-webhook-delivery")
def redeliver(call):
    app = call.github.app
    guid = next((item["guid"] for item in app.deliveries if item["id"] == int(call.arguments["delivery_id"])), None)
    if guid is None:
        raise ApiError(422, "Validation Failed")
    threading.Thread(target=app.send, args=[guid], daemon=True).start()
    return build_json_response({}, 202)


@register_operation("apps/create-from-manifest")
def convert_manifest(call):
    app = call.github.app
    manifest = app.manifests.pop(call.arguments["code"], None)
    if manifest is None:
        raise build_not_found_error()
    created = {"id": app.id, "slug": app.slug, "name": manifest["name"], "pem": app.pem, "webhook_secret": app.secret}
    return build_json_response({**created, "html_url": f"{call.github.url}/apps/{app.slug}"}, 201)
