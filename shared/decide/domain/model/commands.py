"""What every command has in common. Each command is declared beside its handler, in `handlers/`."""

from typing import ClassVar

from pydantic import BaseModel

from decide.domain.immutable import Immutable
from decide.domain.model.decision import Decision
from decide.domain.stored import Receipt


class Command(BaseModel, frozen=True):
    """A request to change the stored state, which the `beads` worker applies."""

    verb: ClassVar[str]
    """The command's type name on the commands stream, such as `resolve`."""


class Change(Command, frozen=True):
    """A command on a decision that exists."""

    decision_id: str


class Outcome(Immutable, frozen=True):
    """The reply to a command."""

    receipt: Receipt
    decision: Decision | None = None
    also_answered: tuple[str, ...] = ()
    """If the command made a standing rule: the pending decisions that the rule then answered."""
