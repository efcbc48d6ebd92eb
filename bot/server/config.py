"""The server's configuration, which comes entirely from environment variables."""

import logging
import os
from pathlib import Path
from typing import Annotated, TypeVar

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, ValidationError
from pydantic_core import PydanticKnownError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from engine.errors import InputError


def _require_text(text: str) -> str:
    if not text.strip():
        raise PydanticKnownError("missing")
    return text.strip()


def _read_private_key(path: str) -> str:
    try:
        pem = Path(path).read_bytes()
        if isinstance(load_pem_private_key(pem, password=None), RSAPrivateKey):
            return pem.decode()
    except OSError as error:
        # Omit `path` from the message: a common mistake is to set the variable to the key itself.
        raise InputError(f"DOCVERB_PRIVATE_KEY_FILE is not a readable file: {error.strerror}") from None
    except (ValueError, TypeError):
        pass
    raise InputError(f"{path} is not an unencrypted RSA private key in PEM format")


def _get_default_database_url() -> URL:
    state_directory = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    return URL.create("sqlite", database=str(state_directory / "docverb" / "app.sqlite"))


def _parse_database_url(value: str | URL) -> URL:
    invalid_url_error = InputError(
        "DOCVERB_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE"
    )
    try:
        url = make_url(value)
    except (ArgumentError, ValueError):
        raise invalid_url_error from None
    if not url.database or url.database == ":memory:":
        raise invalid_url_error
    if url.get_backend_name() == "sqlite":
        return URL.create("sqlite", database=os.path.abspath(url.database))
    if url.get_backend_name() in ("postgresql", "postgres"):
        # GitHub's webhook timeout is 10 seconds.
        return url.set(drivername="postgresql+psycopg", query={"connect_timeout": "5", **url.query})
    raise invalid_url_error


_RequiredText = Annotated[str, BeforeValidator(_require_text)]
_PositiveNumber = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_MAX_JOB_TIMEOUT_SECONDS = 24 * 3600


class _Environment(BaseSettings):
    model_config = SettingsConfigDict(case_sensitive=True, env_ignore_empty=True, frozen=True)


class Config(_Environment):
    app_id: _RequiredText = Field(alias="DOCVERB_APP_ID")
    private_key: Annotated[_RequiredText, AfterValidator(_read_private_key)] = Field(
        alias="DOCVERB_PRIVATE_KEY_FILE", repr=False
    )
    database: Annotated[URL, NoDecode, PlainValidator(_parse_database_url)] = Field(
        alias="DOCVERB_DATABASE_URL", default_factory=_get_default_database_url
    )
    cache_megabytes: _PositiveNumber = Field(alias="DOCVERB_CACHE_MB", default=5000)
    heartbeat_seconds: _PositiveNumber = Field(alias="DOCVERB_HEARTBEAT_SECONDS", default=3)
    job_timeout_seconds: _PositiveNumber = Field(
        alias="DOCVERB_JOB_TIMEOUT_SECONDS", default=900, le=_MAX_JOB_TIMEOUT_SECONDS
    )

    @property
    def cache_bytes(self) -> int:
        return int(self.cache_megabytes * 1e6)


class _WebhookConfig(_Environment):
    secret: _RequiredText = Field(alias="DOCVERB_WEBHOOK_SECRET", repr=False)


_Model = TypeVar("_Model", bound=_Environment)


def _load_settings(model: type[_Model]) -> _Model:
    try:
        return model()
    except ValidationError as error:
        # Pydantic's own message quotes the values, secrets included.
        first_error = error.errors()[0]
    name = first_error["loc"][0]
    if first_error["type"] == "missing":
        raise InputError(f"{name} is not set; `docverb app create` registers an App and writes its settings")
    if first_error["type"] == "less_than_equal":
        raise InputError(f"{name} must be at most {first_error['ctx']['le']:g}, not {first_error['input']!r}")
    if first_error["type"] in ("float_parsing", "greater_than", "finite_number"):
        raise InputError(f"{name} must be a number above 0, not {first_error['input']!r}")
    raise InputError(f"{name} is not valid: {first_error['msg']}")


def load_webhook_secret() -> bytes:
    return os.fsencode(_load_settings(_WebhookConfig).secret)


def load_config() -> Config:
    return _load_settings(Config)


def configure_logging() -> None:
    """Log docverb at INFO and libraries at WARNING, since some libraries log whole requests at lower levels."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s [%(process)d] %(message)s")
    logging.getLogger("docverb").setLevel(logging.INFO)
    logging.getLogger("dbos").setLevel(logging.WARNING)
