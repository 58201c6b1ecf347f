"""A notice that is owed to someone, or has reached them."""

from typing import Literal

from decide.domain.model.decision import Versioned
from decide.domain.times import iso
from decide.domain.views.schemas import DeliveryJson

MAILBOX, LOG = "mail", "log"
ASKING_EVENTS = ("requested", "reminded", "assigned", "opened", "joined")


class Delivery(Versioned, frozen=True):
    decision_id: str
    number: int
    """The number of the event that it tells of."""
    event: str
    channel: str
    to: str
    state: Literal["owed", "sent", "failed", "skipped"] = "owed"
    owed_at: float
    at: float
    """When it was last tried or changed."""
    attempts: int = 0
    first_failed_at: float | None = None
    held: bool = False
    """Whether quiet hours kept it back."""
    error: str | None = None

    @property
    def contact(self) -> str:
        return f"{self.channel}:{self.to}"

    @property
    def outside(self) -> bool:
        """Whether it leaves the service."""
        return self.channel not in (MAILBOX, LOG)

    @property
    def asks(self) -> bool:
        return self.event in ASKING_EVENTS

    def json_view(self) -> DeliveryJson:
        return {
            "decision_id": self.decision_id,
            "event": self.event,
            "revision": self.number,
            "channel": self.channel,
            "to": self.to,
            "state": self.state,
            "at": iso(self.at),
            "attempts": self.attempts,
            "error": self.error,
        }
