"""The environment variables that the service's own processes read."""

import os
from typing import Literal

from pydantic import BaseModel, ByteSize, Field, ValidationError, field_validator

from decide.domain.errors import BadSettings
from decide.domain.validation import explain
from decide.settings import home


class Environment(BaseModel):
    """Each field is read from the variable of its name, such as DECIDE_REDIS_URL."""

    redis_url: str | None = None
    redis_disposable: bool = False
    redis_replicas: int | None = Field(None, ge=0)
    redis_folder: str | None = None
    """Where Redis keeps its files, if that is on this host."""
    redis_maxmemory: ByteSize | None = None
    """For the Redis that `decide up` runs."""
    public_url: str | None = None
    history_key: str | None = None
    """Signs the history. Earlier keys may follow it, after spaces."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("log_level", mode="before")
    @classmethod
    def _lowercase_level(cls, level: str) -> str:
        return level.lower()

    @field_validator("public_url")
    @classmethod
    def _check_public_url(cls, url: str | None) -> str | None:
        if url and not url.startswith(("http://", "https://")):
            raise ValueError("it must start with https:// or http://")
        return url and url.rstrip("/")

    @field_validator("history_key")
    @classmethod
    def _check_history_key(cls, text: str) -> str:
        if min(map(len, text.split()), default=0) < 32:
            raise ValueError("a key has at least 32 characters. Make one: openssl rand -hex 32")
        return text

    def replicas(self) -> int:
        """How many replicas must have a write before it is acknowledged: 1 with Sentinel, else 0.

        DECIDE_REDIS_REPLICAS overrides that default.
        """
        behind_sentinel = "+sentinel://" in (self.redis_url or "")
        return int(behind_sentinel) if self.redis_replicas is None else self.redis_replicas

    def redis(self) -> str:
        """The URL in DECIDE_REDIS_URL, or else that of the Redis which `decide up` runs."""
        if url := self.redis_url or home.read(home.SERVICE).get("redis_url"):
            return str(url)
        raise BadSettings("There is no Redis to use. Set DECIDE_REDIS_URL, or run `decide up`.")


def environment() -> Environment:
    variables = {name.lower(): value for name, value in os.environ.items() if value}
    given = {name: variables.get(f"decide_{name}") for name in Environment.model_fields}
    try:
        return Environment.model_validate({name: value for name, value in given.items() if value})
    except ValidationError as error:
        errors = ({**each, "loc": [f"DECIDE_{each['loc'][0]}".upper()]} for each in error.errors())
        raise BadSettings(explain(errors)) from None


ARCHIVE_VARIABLE = "DECIDE_ARCHIVE_URL"
_ARCHIVE_FILE = "archive.sqlite"


def own_archive_url() -> str:
    return f"sqlite:///{home.folder() / _ARCHIVE_FILE}"


def archive_url() -> str:
    """The URL in DECIDE_ARCHIVE_URL, or else that of the archive which `decide up` has made."""
    named = os.environ.get(ARCHIVE_VARIABLE, "").strip()
    if named and named.lower() != "none":
        return named
    if not named and (home.folder() / _ARCHIVE_FILE).exists():
        return own_archive_url()
    raise BadSettings(
        "decide keeps its record in an SQL database, the archive. Set DECIDE_ARCHIVE_URL for every "
        "process, to sqlite:////PATH/archive.sqlite or postgresql://USER@HOST/NAME, and run "
        "`decide worker archive` too. `decide up` does both if the variable is not set."
    )
