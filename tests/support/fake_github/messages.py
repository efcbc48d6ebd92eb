"""Requests, responses and API errors, independent of the HTTP server."""

import json
from dataclasses import dataclass, field
from email.message import Message


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: Message
    body: bytes

    def json(self):
        try:
            return json.loads(self.body) if self.body else None
        except ValueError:
            raise ApiError(400, "Problems parsing JSON") from None


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


def build_json_response(data, status=200, headers=None):
    headers = {"Content-Type": "application/json; charset=utf-8", **(headers or {})}
    return Response(status, json.dumps(data).encode(), headers)


class ApiError(Exception):
    def __init__(self, status, message, errors=None, headers=None):
        super().__init__(message)
        data = {"message": message, "status": str(status)}
        if errors:
            data["errors"] = errors
        self.response = build_json_response(data, status, headers)


def build_not_found_error():
    return ApiError(404, "Not Found")
