"""What is written to the archive, and read from it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from decide.domain import limits
from decide.domain.errors import DecideError
from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery
from decide.domain.stored import Pointer, Work
from decide.store.notices import delivery_fields
from decide.store.server.client import Fields, StreamEntry


class State(NamedTuple):
    """The archive's one row of metadata."""

    store_id: str
    """Pairs the archive with its Redis, which holds the same ID."""
    writes: int
    """How many transactions have written to it. A writer checks that no other came in between."""
    saved: int
    """It has every change up to this position in the change log."""
    seen: int
    """It may have some changes up to this position, and has none after it."""
    is_rebuilding: bool
    """Whether Redis is being rebuilt from it, and so is incomplete."""
    upgrade_cursor: str
    """How far an upgrade has got with copying the tables of an earlier format."""


class DecisionRow(NamedTuple):
    """A decision, with what Redis keeps beside its record."""

    decision: Decision
    stored: str
    """Its JSON."""
    history: list[str]
    """The JSON of each of its events."""
    deliveries: Fields

    @property
    def id(self) -> str:
        return self.decision.id

    def has_unplanned_events(self) -> bool:
        """Whether the notifier has yet to deal with one of its events."""
        return len(delivery_fields.planned(self.deliveries)) < self.decision.events


def has_notices_due(deliveries: Fields, now: float) -> bool:
    """Whether one of a decision's notices is owed, or has failed and can still be retried."""
    return any(_is_due(notice, now) for notice in delivery_fields.unsent(deliveries))


def _is_due(notice: Delivery, now: float) -> bool:
    if notice.state == "failed":
        return not notice.asks and now - notice.at < limits.MAIL_RETENTION
    return notice.state == "owed"


class Approval(NamedTuple):
    """A person approved a call as it was asked, and this rule was offered with it."""

    scope_id: str
    decision_id: str
    at: float


class CallRow(NamedTuple):
    """Some columns of a tool call. `sql/columns.py` describes them."""

    id: str
    tool: str
    status: str
    authority: str | None
    interrupted: bool
    first_offer: str | None
    approved: bool | None
    ended_by: str | None
    seconds_to_answer: float | None


@dataclass
class Batch:
    """What one transaction saves."""

    decisions: list[DecisionRow] = field(default_factory=list)
    pointers: list[Pointer] = field(default_factory=list)
    work: list[Work] = field(default_factory=list)
    collected: list[tuple[str, str]] = field(default_factory=list)
    """The ID of a decision, and an agent that has fetched its answer."""
    registry: dict[str, Fields] = field(default_factory=dict)
    """The fields of each key. A string has one, whose name is empty. A set's values are empty."""
    entries: dict[str, list[StreamEntry]] = field(default_factory=dict)
    """Consecutive entries of each stream."""
    damaged: dict[str, DecideError] = field(default_factory=dict)
    """The keys that could not be read, and so are left out, each with its error."""


class Upload(NamedTuple):
    """A file in the archive."""

    id: str
    uploader: str
    uploaded_at: float
    name: str
    type: str
    content: bytes
