"""The model server's configuration, which comes only from the environment and never from a repository."""

import math
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import SplitResult, urlsplit

from engine.errors import InputError

URL_VARIABLE = "DOCVERB_MODEL_URL"
KEY_VARIABLE = "DOCVERB_MODEL_KEY"
PROXY_VARIABLE = "DOCVERB_MODEL_PROXY"
TIMEOUT_VARIABLE = "DOCVERB_MODEL_TIMEOUT_SECONDS"
_CONCURRENCY_VARIABLE = "DOCVERB_MODEL_CONCURRENCY"
_VISIBLE_ASCII = re.compile(r"[!-~]*")


@dataclass(frozen=True, slots=True)
class ServerConfig:
    # The prefix of `/chat/completions`, without a final slash.
    base_url: str
    timeout_seconds: float
    concurrency: int
    # Each of these can contain a secret.
    query: str = field(repr=False)
    key: str = field(repr=False)
    proxy_url: str = field(repr=False)


def _read_variable(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _read_number(variable: str, default: float, minimum: float, maximum: float) -> float:
    text, value = _read_variable(variable), math.nan
    with suppress(ValueError):
        value = float(text or default)
    if not minimum <= value <= maximum:
        raise InputError(f"{variable} must be a number from {minimum:g} to {maximum:g}, not {text!r}")
    return value


def _parse_url(text: str) -> SplitResult | None:
    with suppress(ValueError):
        url = urlsplit(text)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and _VISIBLE_ASCII.fullmatch(text):
            return url
    return None


def read_timeout_seconds() -> float:
    """Return the time budget of a review, which is also the timeout of one request. Raises InputError."""
    return _read_number(TIMEOUT_VARIABLE, default=600, minimum=0.1, maximum=86400)


def has_model_server() -> bool:
    return bool(_read_variable(URL_VARIABLE))


def read_server_config() -> ServerConfig:
    """Raises InputError, whose message omits the URLs and the key."""
    url, key, proxy_url = _parse_url(_read_variable(URL_VARIABLE)), *map(_read_variable, (KEY_VARIABLE, PROXY_VARIABLE))
    if url is None or url.fragment or "@" in url.netloc:
        raise InputError(
            f"{URL_VARIABLE} must be an http or https URL without credentials or a fragment, "
            f"such as http://localhost:11434/v1; a key belongs in {KEY_VARIABLE}"
        )
    if not _VISIBLE_ASCII.fullmatch(key):
        raise InputError(f"{KEY_VARIABLE} must consist of visible ASCII characters")
    if proxy_url and not _parse_url(proxy_url):
        raise InputError(f"{PROXY_VARIABLE} must be an http or https URL, such as http://proxy.example.com:3128")
    base_path = (url.path.rstrip("/") or "/v1").removesuffix("/chat/completions")
    return ServerConfig(
        base_url=f"{url.scheme}://{url.netloc}{base_path}",
        timeout_seconds=read_timeout_seconds(),
        concurrency=int(_read_number(_CONCURRENCY_VARIABLE, default=16, minimum=1, maximum=100)),
        query=url.query,
        key=key,
        proxy_url=proxy_url,
    )
