"""The web application: verify a delivery, enqueue its job, and respond. It neither calls GitHub nor loads a model."""

import hmac
import json
import logging
from http import HTTPStatus

from flask import Flask, Response, request
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.exceptions import BadRequest, HTTPException, RequestEntityTooLarge, ServiceUnavailable, Unauthorized

from bot.server import job
from bot.server.config import Config
from bot.server.database import WorkerTable
from bot.server.metrics import Metrics
from bot.server.queue import Queue

# GitHub's maximum payload size.
MAX_PAYLOAD_BYTES = 25 * 1024 * 1024

logger = logging.getLogger("docverb")


def _build_text_response(text: str, status: int) -> Response:
    return Response(f"{text}\n", status, mimetype="text/plain")


def _read_verified_body(secret: bytes) -> bytes:
    if (request.content_length or 0) > MAX_PAYLOAD_BYTES:
        raise RequestEntityTooLarge("The payload is over 25 MB.")
    signature = request.headers.get("X-Hub-Signature-256")
    if not signature:
        raise Unauthorized("The signature is missing.")
    body = request.get_data(cache=False)
    # Compare bytes, since `compare_digest` raises on a non-ASCII string.
    if not hmac.compare_digest(signature.encode(), f"sha256={hmac.new(secret, body, 'sha256').hexdigest()}".encode()):
        raise Unauthorized("The signature does not match the webhook secret.")
    return body


def _parse_job(body: bytes) -> job.Job | None:
    event_name, delivery = request.headers.get("X-GitHub-Event"), request.headers.get("X-GitHub-Delivery", "")
    if not event_name:
        raise BadRequest("The X-GitHub-Event header is missing.")
    try:
        return job.create_job_from_event(event_name, delivery, json.loads(body))
    except (ValueError, RecursionError) as error:
        raise BadRequest(f"The delivery is malformed: {error}") from None


def create_web_app(config: Config, secret: bytes) -> Flask:
    app = Flask(__name__, static_folder=None)
    # Limits a chunked body, which has no Content-Length.
    app.config["MAX_CONTENT_LENGTH"] = MAX_PAYLOAD_BYTES
    queue = Queue(config.database, retry_connection_errors=False)
    metrics = Metrics(queue, WorkerTable(config.database), config.heartbeat_seconds)

    @app.post("/webhook")
    def receive_webhook() -> Response:
        with metrics.webhook_seconds.time():
            parsed_job = _parse_job(_read_verified_body(secret))
            if parsed_job is None:
                outcome = "ignored"
            elif queue.accept_job(parsed_job):
                outcome = "queued"
            else:
                outcome = "duplicate"
        metrics.deliveries.labels(outcome).inc()
        return _build_text_response(outcome, HTTPStatus.ACCEPTED)

    @app.get("/healthz")
    def get_health() -> Response:
        if metrics.count_live_workers():
            return _build_text_response("ok", HTTPStatus.OK)
        return _build_text_response(
            "No worker is running. Deliveries are stored until one is.", HTTPStatus.SERVICE_UNAVAILABLE
        )

    @app.get("/metrics")
    def get_metrics() -> Response:
        return Response(generate_latest(metrics.registry), content_type=CONTENT_TYPE_LATEST)

    def handle_http_error(error: HTTPException) -> Response:
        if request.endpoint == receive_webhook.__name__:
            metrics.deliveries.labels(f"refused_{error.code}").inc()
        return _build_text_response(str(error.description), error.code or HTTPStatus.INTERNAL_SERVER_ERROR)

    def handle_database_error(error: SQLAlchemyError) -> Response:
        logger.error("The database is unavailable (%s).", type(error).__name__)
        return handle_http_error(ServiceUnavailable("The database is unavailable."))

    app.register_error_handler(HTTPException, handle_http_error)
    app.register_error_handler(SQLAlchemyError, handle_database_error)
    return app
