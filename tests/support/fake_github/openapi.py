"""Checks requests against GitHub's own OpenAPI description, which is downloaded on first use."""

import functools
import hashlib
import json
import os
import re

from openapi_schema_validator import OAS30Validator

from tests.support import npm
from tests.support.paths import ROOT

VERSION = "24.0.0"
SHA512 = "KIpEIm6oND1tyTT3m/xyJZVJuduifs9BKLevaIjm+MBheg4ossTzLrx2leNgJoXccoIx5SjGGH/Esu/yecjirg=="
MEMBER = "package/generated/api.github.com.json"
CACHE = ROOT / ".cache"


def inline_references(node, description):
    """Replace each $ref by its target, so that an operation stands alone."""
    if isinstance(node, list):
        return [inline_references(item, description) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        target = functools.reduce(dict.get, node["$ref"].split("/")[1:], description)
        return inline_references(target, description)
    return {key: inline_references(value, description) for key, value in node.items()}


@functools.cache
def load_operations(operation_ids):
    """The request side of the named operations: a few kB out of 13 MB."""
    digest = hashlib.sha256(" ".join(operation_ids).encode()).hexdigest()[:12]
    file = CACHE / f"github-openapi-{VERSION}-{digest}.json"
    if not file.exists():
        description = npm.download_json_file("@octokit/openapi", VERSION, SHA512, MEMBER)
        subset = [
            {
                "id": operation["operationId"],
                "method": method.upper(),
                "path": path,
                "parameters": inline_references(operation.get("parameters", []), description),
                "body": inline_references(operation.get("requestBody"), description),
            }
            for path, methods in description["paths"].items()
            for method, operation in methods.items()
            if operation["operationId"] in operation_ids
        ]
        CACHE.mkdir(exist_ok=True)
        partial = file.with_suffix(f".{os.getpid()}")  # parallel test runs must not read half a file
        partial.write_text(json.dumps(subset))
        partial.replace(file)
    # A ref may hold slashes, so the longer of two paths has to be tried first.
    return [Operation(**entry) for entry in sorted(json.loads(file.read_text()), key=lambda e: -len(e["path"]))]


def forbid_unknown_keys(schema):
    """Forbid unknown keys: GitHub ignores them, so a misspelt one would fail silently."""
    schema = dict(schema)
    if "properties" in schema:
        schema["properties"] = {name: forbid_unknown_keys(value) for name, value in schema["properties"].items()}
        schema.setdefault("additionalProperties", False)
    if "items" in schema:
        schema["items"] = forbid_unknown_keys(schema["items"])
    return schema


class Operation:
    def __init__(self, id, method, path, parameters, body):
        self.id = id
        self.method = method
        self.body = body and forbid_unknown_keys(body["content"]["application/json"]["schema"])
        self.query = {item["name"]: item["schema"] for item in parameters if item["in"] == "query"}
        for item in parameters:
            pattern = r"\d+" if item["schema"].get("type") == "integer" else "[^/]+"
            if item.get("x-multi-segment"):
                pattern = ".+"
            path = path.replace(f"{{{item['name']}}}", f"(?P<{item['name']}>{pattern})")
        self.path = re.compile(path)

    def find_problems(self, query, body):
        for name, text in query.items():
            if name not in self.query:
                yield f"unknown query parameter {name!r}"
                continue
            schema = self.query[name]
            value = int(text) if schema.get("type") == "integer" and text.isdecimal() else text
            yield from find_schema_errors(schema, value, name)
        if self.body:
            yield from find_schema_errors(self.body, {} if body is None else body, "body")
        elif body is not None:
            yield "this operation takes no body"


def find_schema_errors(schema, value, name):
    for error in OAS30Validator(schema, format_checker=OAS30Validator.FORMAT_CHECKER).iter_errors(value):
        yield f"{'.'.join(map(str, [name, *error.absolute_path]))}: {error.message}"
