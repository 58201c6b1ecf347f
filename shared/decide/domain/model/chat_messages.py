"""What passes through a chat: presses and replies, the bot's posts, and answers not yet sent."""

from typing import Literal, NamedTuple

from decide.domain.model.bodies import Reply
from decide.domain.model.deliveries import ASKING_EVENTS
from decide.domain.model.events import EventName
from decide.domain.stored import Versioned


class Incoming(Versioned, frozen=True):
    """A press of a button, or something that was typed."""

    id: str
    """The same each time that the platform delivers it."""
    account: str
    conversation: str
    is_direct: bool
    """Whether the conversation is between the account and the bot alone."""
    message: str | None = None
    """The bot's message that was pressed or replied to."""
    button: str | None = None
    text: str = ""
    reply_under: str | None = None
    """The message under which the bot's response belongs."""


class Subject(NamedTuple):
    """The event of a decision that a post tells of."""

    decision_id: str
    event: EventName = "requested"
    number: int = 0

    @property
    def asks(self) -> bool:
        return self.event in ASKING_EVENTS


class Post(Versioned, frozen=True):
    """A message of the bot's. It holds no user's text, since it is drawn anew from its decision."""

    contact: str
    """The recipient that it was sent to, like `slack:ana`."""
    sent_to: str
    """What the contact's conversation was then. For a direct message, that is an account."""
    subjects: tuple[Subject, ...]
    conversation: str = ""
    message: str = ""
    digest: str = ""
    """For a digest, its heading."""
    page: int = 0
    draft: str | None = None
    """The ID of the draft that it shows, if it is a further step and not the question itself."""
    shown: str = ""
    """Equal for equal contents, so that a post which would not change is not edited."""


class Draft(Versioned, frozen=True):
    """What one person has begun in one conversation. A newer one takes its place."""

    id: str
    person: str
    step: Literal["compose", "rule", "confirm"]
    revision: int
    text: str = ""
    not_a_value: str = ""
    """For an input: why the text cannot be its value."""
    ticked: tuple[int, ...] = ()
    repeats_the_question: bool = False
    """Whether its step shows all of the question, since the person may not have seen that."""
    reply: Reply | None = None
    """The answer that awaits confirmation."""
    goes_ahead: bool = False
    """Whether that answer would let the work go ahead."""
