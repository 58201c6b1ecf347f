"""The base classes of stored records, and the small records that index decisions and work."""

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
    """Hashes JSON values to 32 hex digits. The order of an object's keys does not matter."""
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
        """The JSON to store. It omits default values, so a field's default must never change."""
        fields = self.model_dump_json(exclude_defaults=True, exclude={"format"})
        # `exclude_defaults` would drop the format. Every model has a required field to follow it.
        return f'{{"format":{FORMAT},{fields[1:]}'


class Record(Versioned, frozen=True):
    """A row that is written with optimistic locking: a commit fails if it changed meanwhile."""

    table: ClassVar[str]
    lifetime: ClassVar[int | None] = None
    """If set, it is kept only in Redis, for this many seconds after its last change."""
    id: Identifier


class Work(Record, frozen=True):
    """A piece of work, and the decisions that block it now."""

    table: ClassVar[str] = "work"

    blocked_by: tuple[str, ...] = ()
    changed_at: float
    is_deleted: bool = False
    """Whether it no longer exists in Beads, and so is neither blocked nor ready."""


class Pointer(Record, frozen=True):
    """Maps an idempotency key to its decision. It never expires."""

    table: ClassVar[str] = "pointer"

    decision_id: str
    fingerprint: str
    """A hash of the request, to detect the key's reuse for a different question."""


class PendingRequest(Record, frozen=True):
    """Maps a request's hash to its pending decision, to deduplicate requests with no key."""

    table: ClassVar[str] = "pending-request"

    decision_id: str


class UsedId(Record, frozen=True):
    """Says that a decision ID may be taken. A Bloom filter tells, so no SQL query is needed."""

    table: ClassVar[str] = "used-id"


class Topic(Record, frozen=True):
    """The decisions that share a topic: a question that many agents ask, to be answered once."""

    table: ClassVar[str] = "topic"

    open: tuple[str, ...] = ()
    """The IDs of its pending decisions."""
    standing: str | None = None
    """The ID of the precedent: a decision that a person answered, whose answer is reused."""


class Restoration(Record, frozen=True):
    """When the store was last restored, or recovered with a loss. Its ID is always `last`."""

    table: ClassVar[str] = "restoration"

    at: float


class Refusal(BaseModel, frozen=True):
    code: str
    message: str


class Receipt(Record, frozen=True):
    """The result of a command, kept so that a retry gets the same reply."""

    table: ClassVar[str] = "receipt"

    decision_id: str | None = None
    rule_id: str | None = None
    """The standing rule that the command made or revoked."""
    replayed: bool = False
    """Whether the command only repeated an earlier request."""
    refusal: Refusal | None = None
    unblocked: tuple[str, ...] = ()
    """Work that this command left with no blocker."""
    related: tuple[str, ...] = ()
    """For a redaction: the decisions whose mail may hold the text."""
    retention: int = Field(limits.RECEIPT_RETENTION, exclude=True)
    """Seconds until it expires."""
