"""A notice that is owed to someone, or has reached them."""

from typing import Literal

from decide.domain.model.events import EventName
from decide.domain.stored import Versioned

MAILBOX = "mail"
LOG = "log"
CALLBACK = "callback"
SIGN_IN = "sign-in"
"""The channel of e-mail that carries a link to sign in. It stands for a decision's ID there too."""
ASKING_EVENTS: tuple[EventName, ...] = ("requested", "reminded", "assigned", "opened", "joined")


class Delivery(Versioned, frozen=True):
    decision_id: str
    number: int
    """The number of the event that it tells of. For a sign-in link, its reader's generation."""
    event: EventName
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
    reached: tuple[str, ...] = ()
    """Where a channel has several recipients: a digest of each one who has it already."""
    refused: tuple[str, ...] = ()
    """The same for each one whom the server has refused for good."""
    invites: bool = False
    """For a sign-in link: whether an admin sent it, and its reader did not ask for it."""

    @property
    def contact(self) -> str:
        return f"{self.channel}:{self.to}"

    @property
    def outside(self) -> bool:
        """Whether it leaves the service."""
        return self.channel not in (MAILBOX, LOG)

    @property
    def asks(self) -> bool:
        """Whether it puts the question to its reader, as opposed to telling them some news."""
        return self.event in ASKING_EVENTS

    def asked_in(self, channel: str) -> bool:
        """Whether it has put the question to its reader in this channel."""
        return self.asks and self.state == "sent" and self.channel == channel
