"""Groups of related fields that are nested in a `Decision`. "It" below is that decision.

A reversal (a new decision that replaces an answer) copies the fields marked `Inherited`.
"""

from typing import Literal

from pydantic import Field

from decide.domain.fields import Identifier, Inherited
from decide.domain.immutable import Immutable
from decide.domain.model.parts import Answer, Mirror, Vote

Reason = Literal[
    "destructive", "action", "not_by", "unmarked", "comment", "vote", "premise", "joined", "erased",
    "fresh", "quorum", "project", "policy",
]  # fmt: skip
"""Why a question needs a person."""


class Timing(Immutable, frozen=True):
    """When it was put to people, its deadline, and its reminders."""

    window: float | None = None
    """Seconds that it gives people to answer, if it has a deadline."""
    deadline: float | None = None
    deadline_lifted: Reason | None = None
    """Why its deadline was removed, if it was."""
    opening_event: int = 0
    """The number of the event that put it to people."""
    opened_at: float | None = None
    noticed_at: float | None = None
    """When people were last asked or reminded. None while it waits for another decision."""
    reminders: int = 0


class Assignment(Immutable, frozen=True):
    """Who answers it."""

    assignees: Inherited[tuple[Identifier, ...]] = ()
    stand_ins: tuple[Identifier, ...] = ()
    """Colleagues whom a reminder has reached. They may answer as well as the assignees."""
    project_has_assignees: bool = False
    """Whether the settings name assignees for its project, even if the asker named others."""
    unknown_assignees: Inherited[tuple[Identifier, ...]] = ()
    """Assignees who were no known person when it was asked: agents, or typing mistakes."""
    unknown_not_by: tuple[Identifier, ...] = ()
    """The names in `not_by` (who may not approve) that matched no person when it was asked."""


class Voting(Immutable, frozen=True):
    votes: tuple[Vote, ...] = ()
    earlier_votes: tuple[Vote, ...] = ()
    """Votes that no longer count, kept for the history and the audit."""
    deadlocked: bool = False


class Lineage(Immutable, frozen=True):
    """The decisions that it replaces, and that replace it."""

    reverses: Identifier | None = None
    """The decision that it is meant to supersede, once it is answered."""
    standing_answer: Answer | None = None
    """The answer of the decision that it reverses, for those who are asked to agree."""
    reversals: tuple[Identifier, ...] = ()
    """Each attempt to reverse it."""
    supersedes: Identifier | None = None
    superseded_by: Identifier | None = None


class InBeads(Immutable, frozen=True):
    """Its state in the Beads issue tracker, where an issue is called a bead."""

    beads: dict[Identifier, Identifier] = Field(default_factory=dict)
    """The ID of the bead that mirrors this decision, by Beads database."""
    mirrors: dict[Identifier, Mirror] = Field(default_factory=dict)
    """For each piece of work that it blocks, whether Beads has that block."""
    reach: int | None = None
    """How much open work it holds up, directly or through other work."""
