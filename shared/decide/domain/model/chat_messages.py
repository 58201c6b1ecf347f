"""Stored chat state: incoming button presses and replies, the bot's posts, and draft answers."""

from typing import Literal, NamedTuple

from decide.domain.model.bodies import Reply
from decide.domain.model.deliveries import ASKING_EVENTS
from decide.domain.model.events import EventName
from decide.domain.stored import Versioned


class Incoming(Versioned, frozen=True):
    """A press of a button, or something that was typed."""

    id: str
    """The same on each redelivery by the platform, so that duplicates can be dropped."""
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
    """The decision, and the event in its history, that a post is about."""

    decision_id: str
    event: EventName = "requested"
    number: int = 0
    """The event's position in the decision's history."""

    @property
    def asks(self) -> bool:
        """Whether the post asks for an answer, as opposed to reporting news."""
        return self.event in ASKING_EVENTS


class Post(Versioned, frozen=True):
    """A message that the bot sent. Its text is not stored, but rendered from the decision."""

    contact: str
    """The recipient that it was sent to, like `slack:ana`."""
    sent_to: str
    """The contact's address at the time: a group's ID, or a user's for a direct message."""
    subjects: tuple[Subject, ...]
    conversation: str = ""
    message: str = ""
    digest: str = ""
    """The heading, if the post is a digest of several notices."""
    page: int = 0
    draft: str | None = None
    """The ID of the `Draft` that the post shows, if it follows up on the question's own post."""
    shown: str = ""
    """A hash of the contents, so that an unchanged post is not edited."""
    session: str | None = None
    """For a post that has no subjects: the key of the session that it shows."""
    files: tuple[str, ...] = ()
    """The IDs of the files that were sent with it."""
    files_digest: str = ""
    """A hash of the question that they were made from. Empty if they could not be sent."""


class Draft(Versioned, frozen=True):
    """An answer that a person has begun in a conversation. A newer draft replaces it."""

    id: str
    person: str
    step: Literal["compose", "rule", "confirm"]
    revision: int
    text: str = ""
    not_a_value: str = ""
    """For a question that asks for a value: why `text` is not a valid one."""
    ticked: tuple[int, ...] = ()
    """The options that are selected so far, on a question that takes several."""
    repeats_the_question: bool = False
    """Whether its step shows all of the question, since the person may not have seen that."""
    reply: Reply | None = None
    """The answer that awaits confirmation."""
    goes_ahead: bool = False
    """Whether that answer would let the work go ahead."""
