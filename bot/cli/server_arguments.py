"""The arguments of `serve`, `worker` and `app`, kept apart so that `--help` works without the `server` extra."""

import argparse
import re
from pathlib import Path

# The top-level modules that the `server` extra installs.
SERVER_PACKAGES = (
    "dbos",
    "flask",
    "gunicorn",
    "prometheus_client",
    "pydantic",
    "pydantic_core",
    "pydantic_settings",
    "sqlalchemy",
    "werkzeug",
)


def _parse_bind_address(text: str) -> str:
    match = re.fullmatch(r"(?:[\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", text, re.ASCII)
    if not match or int(match[1]) > 65535:
        raise argparse.ArgumentTypeError(f"expected HOST:PORT, not {text!r}")
    return text


def _parse_webhook_url(text: str) -> str:
    match = re.fullmatch(r"(https?://[^/\s?#]+)(/\S*)?", text)
    if not match:
        raise argparse.ArgumentTypeError(f"expected an address such as https://HOST/webhook, not {text!r}")
    return f"{match[1]}/webhook" if match[2] in (None, "/") else text


def add_serve_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bind", type=_parse_bind_address, default="127.0.0.1:8000", metavar="HOST:PORT", help="default: %(default)s"
    )
    parser.add_argument("--no-worker", action="store_true", help="only enqueue the jobs, for `docverb worker` to run")


def add_worker_arguments(parser: argparse.ArgumentParser) -> None:
    # `serve` passes this, so that its worker exits when `serve` does.
    parser.add_argument("--until-eof", action="store_true", help=argparse.SUPPRESS)


def add_app_arguments(parser: argparse.ArgumentParser) -> None:
    description = "register the App on GitHub, in a browser, and save its credentials"
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    create_parser = actions.add_parser("create", help=description, description=description)
    create_parser.add_argument(
        "--webhook-url", type=_parse_webhook_url, required=True, metavar="URL", help="the public URL of `docverb serve`"
    )
    create_parser.add_argument(
        "--org", metavar="NAME", help="the organisation that owns the App; default: your account"
    )
    create_parser.add_argument("--name", help="unique on GitHub, where you can still change it; default: docverb-ORG")
    create_parser.add_argument(
        "--out", type=Path, default=Path("docverb-app"), metavar="DIRECTORY", help="default: %(default)s"
    )
    create_parser.add_argument("--no-browser", action="store_true", help="only print the URL to open")
