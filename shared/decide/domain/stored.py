"""What every stored record has in common, and the small records beside the decisions."""

import hashlib
import json
from typing import Any, ClassVar

from pydantic import BaseModel, Field, field_validator

from decide.domain import limits
from decide.domain.errors import BadSettings
from decide.domain.fields import Identifier
from decide.domain.immutable import Immutable

FORMAT = 4
"""The version of the stored format that this release writes."""

_CANONICAL = json.JSONEncoder(sort_keys=True)


def digest(*parts: Any) -> str:
    """A short key that is equal for equal JSON values."""
    return hashlib.sha256(_CANONICAL.encode(parts).encode()).hexdigest()[:32]


class NewerFormat(BadSettings):
    code = "newer-format"


class Versioned(Immutable, frozen=True):
    """Something that is stored with the number of its format."""

    format: int = FORMAT

    @field_validator("format")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version > FORMAT:
            raise NewerFormat(
                f"The store holds data in format {version}, and this release reads up to "
                f"format {FORMAT}. Upgrade decide."
            )
        return version

    def stored(self) -> str:
        """Its JSON. Fields that have their default are left out, so defaults must never change."""
        fields = self.model_dump_json(exclude_defaults=True, exclude={"format"})
        return f'{{"format":{FORMAT},{fields[1:]}'


class Record(Versioned, frozen=True):
    """Something that commits read and write under a version check."""

    table: ClassVar[str]
    id: Identifier


class Work(Record, frozen=True):
    """A piece of work, and the decisions that block it now."""

    table: ClassVar[str] = "work"

    blocked_by: tuple[str, ...] = ()
    changed_at: float
    is_deleted: bool = False
    """Whether it no longer exists in Beads, and so is neither blocked nor ready."""


class Pointer(Record, frozen=True):
    """Leads from an idempotency key to its decision, for ever."""

    table: ClassVar[str] = "pointer"

    decision_id: str
    fingerprint: str


class PendingRequest(Record, frozen=True):
    """Leads from the fingerprint of a request to its decision, while that is pending."""

    table: ClassVar[str] = "pending-request"

    decision_id: str


class UsedId(Record, frozen=True):
    """Says that a decision's ID may be taken. The store can tell without asking the archive."""

    table: ClassVar[str] = "used-id"


class Topic(Record, frozen=True):
    """One question that a whole fleet may ask."""

    table: ClassVar[str] = "topic"

    open: tuple[str, ...] = ()
    """The pending decisions on it."""
    standing: str | None = None
    """The decision whose answer, a person's, is the precedent."""


class Refusal(BaseModel, frozen=True):
    code: str
    message: str


class Receipt(Record, frozen=True):
    """What came of a command, kept so that a repeat gets the same reply."""

    table: ClassVar[str] = "receipt"

    decision_id: str | None = None
    rule_id: str | None = None
    """The standing rule that the command made or revoked."""
    replayed: bool = False
    refusal: Refusal | None = None
    unblocked: tuple[str, ...] = ()
    """Work that this command left with no blocker."""
    related: tuple[str, ...] = ()
    """For a redaction: the decisions whose mail may hold the text."""
    retention: int = Field(limits.RECEIPT_RETENTION, exclude=True)
    """Seconds until it expires."""
