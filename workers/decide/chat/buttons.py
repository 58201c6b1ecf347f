"""Encodes and parses the data that a chat button sends back when it is pressed."""

from enum import StrEnum
from typing import NamedTuple, Self

from decide.chat.bot import Button
from decide.domain.errors import BadInput
from decide.domain.model import previews
from decide.domain.model.decision import ID_PREFIX, Decision
from decide.domain.text import shorten

_LABEL_CHARS = 48
"""With its number and its effect, a label stays within Slack's 75 characters."""


class Action(StrEnum):
    # On a question.
    CHOOSE = "choose"
    BOOLEAN = "boolean"
    ALWAYS = "always"
    REJECT_AND_STOP = "reject-stop"
    # On a session. The press has the session's key in place of a decision's ID.
    SESSION = "session"
    STOP = "stop"
    # On a digest.
    OPEN = "open"
    PAGE = "page"
    # On a draft.
    WITH_RATIONALE = "with"
    TICK = "tick"
    UNTICK = "untick"
    SEND = "send"
    OWN_WORDS = "words"
    COMMENT = "comment"
    OFFER_FOR_A_DAY = "offer-day"
    LASTING_OFFER = "offer"
    CONFIRM = "confirm"
    DROP = "drop"


class Press(NamedTuple):
    action: Action
    decision_id: str
    number: int = 0
    """Depends on the action: an option's number, a page, or an offered rule (0 for all).

    For BOOLEAN, 1 is yes. For OWN_WORDS, 1 lets the blocked work go ahead.
    """
    revision: int = 0
    draft: str = ""

    @property
    def session_key(self) -> str:
        return self.decision_id.removeprefix(ID_PREFIX)

    def button(self, label: str) -> Button:
        short = self.decision_id.removeprefix(ID_PREFIX)
        return Button(label, f"{self.action}:{short}:{self.number}:{self.revision}:{self.draft}")

    @classmethod
    def parse(cls, data: str) -> Self:
        try:
            action, short, number, revision, draft = data.split(":")
            return cls(
                Action(action), ID_PREFIX + short, abs(int(number)), abs(int(revision)), draft
            )
        except ValueError:
            raise BadInput("That button is not one of mine.") from None


def option_label(decision: Decision, number: int) -> str:
    label = f"{number}. {shorten(decision.option_labels[number - 1], _LABEL_CHARS)}"
    preview = previews.of_option(decision, number)
    if preview.affects == "work" and not preview.releases:
        return f"{label} (holds work)"
    return label
