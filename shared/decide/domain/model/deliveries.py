"""The delivery record of one notice (a message about a decision) to one recipient."""

from typing import Literal

from decide.domain.model.events import EventName
from decide.domain.stored import Versioned

# The built-in channels. Others, such as `email`, come from the settings.
MAILBOX = "mail"
LOG = "log"
CALLBACK = "callback"
SIGN_IN = "sign-in"
"""The channel for e-mails that carry a sign-in link.

Such an e-mail is about no decision, so its `Delivery.decision_id` holds this constant too.
"""
ASKING_EVENTS: tuple[EventName, ...] = ("requested", "reminded", "assigned", "opened", "joined")
"""The events whose notice asks for an answer. Notices of other events only report news."""


class Delivery(Versioned, frozen=True):
    decision_id: str
    number: int
    """The position of `event` in the decision's history, from 1.

    A sign-in e-mail has no history. There this holds `Person.generation`, the number of times that
    the recipient's access had been revoked, so that a later revocation voids the link.
    """
    event: EventName
    channel: str
    to: str
    state: Literal["owed", "sent", "failed", "skipped"] = "owed"
    """`owed` means queued: not yet tried, or waiting for a retry."""
    owed_at: float
    """When it was queued."""
    at: float
    """When it was last tried or changed."""
    attempts: int = 0
    first_failed_at: float | None = None
    held: bool = False
    """Whether quiet hours kept it back."""
    error: str | None = None
    reached: tuple[str, ...] = ()
    """For a channel with several addresses: a hash of each that has received it, for retries."""
    refused: tuple[str, ...] = ()
    """A hash of each address that the server has rejected permanently."""
    invites: bool = False
    """For a sign-in e-mail: whether it is an admin's invitation, and not the person's request."""
    then: str = ""
    """For a sign-in e-mail: the path of the page that its link opens."""
    traceparent: str | None = None
    """Its decision's, while it is to be sent on an external channel."""

    @property
    def contact(self) -> str:
        return f"{self.channel}:{self.to}"

    @property
    def outside(self) -> bool:
        """Whether it goes to an external channel, such as e-mail or Slack."""
        return self.channel not in (MAILBOX, LOG)

    @property
    def asks(self) -> bool:
        """Whether it asks its recipient for an answer."""
        return self.event in ASKING_EVENTS

    def asked_in(self, channel: str) -> bool:
        """Whether it asks for an answer, and was sent successfully on this channel."""
        return self.asks and self.state == "sent" and self.channel == channel
