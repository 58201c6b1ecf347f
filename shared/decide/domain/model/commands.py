"""What every command has in common. Each command is declared beside its handler, in `handlers/`."""

from typing import ClassVar

from pydantic import BaseModel

from decide.domain.immutable import Immutable
from decide.domain.model.decision import Decision
from decide.domain.stored import Receipt


class Command(BaseModel, frozen=True):
    """Something that a bead worker is asked to do."""

    verb: ClassVar[str]
    """What it is called on the commands stream."""


class Change(Command, frozen=True):
    """A command on a decision that exists."""

    decision_id: str


class Outcome(Immutable, frozen=True):
    """The reply to a command."""

    receipt: Receipt
    decision: Decision | None = None
    also_answered: tuple[str, ...] = ()
    """The waiting calls that a rule which it made went on to answer."""
