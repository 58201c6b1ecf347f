"""Everything that can happen to a decision.

An event holds none of the users' text. That lives in the decision alone, where it can be redacted.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, get_args

from pydantic import Field

from decide.domain.immutable import Immutable
from decide.domain.model.kinds import Authority, MarkState
from decide.domain.stored import FORMAT, Versioned

EventName = Literal[
    "requested", "joined", "opened", "assigned", "reminded", "commented", "voted", "deadlocked",
    "deadline_lapsed", "resolved", "cancelled", "release_asked", "released", "reversal_proposed",
    "superseded", "premise_reversed", "mirrored", "restored", "redacted", "tracked", "marked",
    "unlinked", "vote_lapsed", "work_moved",
]  # fmt: skip


class _Kind(Immutable, frozen=True):
    name: ClassVar[EventName]
    """What it is called in the store, the history and the API."""


class Requested(_Kind, frozen=True):
    """A question was asked."""

    name = "requested"
    claimed: bool = False
    """It came on the requests stream, where no credential vouches for the sender's name."""
    quiet: bool = False
    """Nobody has to answer it now: it waits for another decision, or is answered at once."""
    local: bool = False
    """It was already settled at the agent's own prompt, or by the agent's default."""


class Joined(_Kind, frozen=True):
    """Another request on the topic now shares this decision."""

    name = "joined"
    urgent: bool = False
    """The request raised the urgency to high."""
    deadline_lifted: bool = False
    """Only in format 1. A `DeadlineLapsed` now follows instead."""


class Opened(_Kind, frozen=True):
    """The last decision that it waited for was settled, so it can now be answered."""

    name = "opened"


class Assigned(_Kind, frozen=True):
    """It was handed over."""

    name = "assigned"
    to: tuple[str, ...] = ()


class Reminded(_Kind, frozen=True):
    """A reminder fell due."""

    name = "reminded"
    reminder: int


class Commented(_Kind, frozen=True):
    """Someone added a comment."""

    name = "commented"


class Voted(_Kind, frozen=True):
    """Someone cast or changed their vote."""

    name = "voted"
    choice: int


class VoteLapsed(_Kind, frozen=True):
    """A vote no longer counts, since its voter's access was revoked."""

    name = "vote_lapsed"
    of: str


class Deadlocked(_Kind, frozen=True):
    """No option can reach the quorum any more."""

    name = "deadlocked"


class DeadlineLapsed(_Kind, frozen=True):
    """Its deadline was lifted, so it waits for a person."""

    name = "deadline_lapsed"


class Resolved(_Kind, frozen=True):
    """It got its answer."""

    name = "resolved"
    authority: Authority
    unblocked: tuple[str, ...] = ()
    held: tuple[str, ...] = ()
    deadline: bool = False
    """Its deadline applied the default."""
    unreached: bool = False
    """By then no notice had left the service."""
    local: bool = False
    """It was settled at the agent's own prompt, or by the agent's default."""
    quorum: bool = False
    tie_broken: bool = False


class Cancelled(_Kind, frozen=True):
    """It was withdrawn without an answer."""

    name = "cancelled"
    unblocked: tuple[str, ...] = ()
    held: tuple[str, ...] = ()


class ReleaseAsked(_Kind, frozen=True):
    """A person asked to release its held work, and the quorum needs more of them."""

    name = "release_asked"


class Released(_Kind, frozen=True):
    """Its held work was let go ahead."""

    name = "released"
    unblocked: tuple[str, ...] = ()


class ReversalProposed(_Kind, frozen=True):
    """A new decision was made to reverse this one."""

    name = "reversal_proposed"
    reversal: str


class Superseded(_Kind, frozen=True):
    """Another decision took its place."""

    name = "superseded"


class PremiseReversed(_Kind, frozen=True):
    """A decision that it follows was reversed."""

    name = "premise_reversed"
    reversal: str


class _BridgeReport(_Kind, frozen=True):
    bead: str | None = None
    confirmed: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()


class Mirrored(_BridgeReport, frozen=True):
    """The bridge made its blocks in Beads, or failed to."""

    name = "mirrored"


class Restored(_BridgeReport, frozen=True):
    """Someone closed or deleted its bead, and the bridge put it back."""

    name = "restored"


class WorkMoved(_Kind, frozen=True):
    """Work that it blocked was renamed or deleted in Beads."""

    name = "work_moved"
    gone: tuple[str, ...] = ()
    renamed_to: tuple[str, ...] = ()


class Redacted(_Kind, frozen=True):
    """An admin erased text from it."""

    name = "redacted"


class Tracked(_Kind, frozen=True):
    """It was found in a conversation and saved, or a rewind there took it back."""

    name = "tracked"
    taken_back: bool = False


class Marked(_Kind, frozen=True):
    """A person corrected a tracked decision."""

    name = "marked"
    state: MarkState
    reworded: bool = False


class Unlinked(_Kind, frozen=True):
    """A correction to another tracked decision changed what this one replaces, or the reverse."""

    name = "unlinked"


Happening = (
    Requested | Joined | Opened | Assigned | Reminded | Commented | Voted | Deadlocked
    | DeadlineLapsed | Resolved | Cancelled | ReleaseAsked | Released | ReversalProposed
    | Superseded | PremiseReversed | Mirrored | Restored | Redacted | Tracked | Marked | Unlinked
    | VoteLapsed | WorkMoved
)  # fmt: skip
_BY_NAME: dict[EventName, type[Happening]] = {kind.name: kind for kind in get_args(Happening)}


class _StoredEvent(Versioned, frozen=True):
    type: EventName
    decision_id: str
    number: int
    at: float
    actor: str
    data: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class Event:
    """What happened to which decision, when, and by whom."""

    what: Happening
    decision_id: str
    number: int
    """Its place among the decision's events, from 1."""
    at: float
    actor: str
    format: int = FORMAT

    @property
    def name(self) -> EventName:
        return self.what.name

    def data(self) -> dict[str, Any]:
        return self.what.model_dump(mode="json", exclude_defaults=True)

    def stored(self) -> str:
        return _StoredEvent(
            type=self.name,
            decision_id=self.decision_id,
            number=self.number,
            at=self.at,
            actor=self.actor,
            data=self.data(),
        ).stored()

    @classmethod
    def parse(cls, stored: str) -> Self:
        """Reads an event's JSON, and raises `ValueError` if it is not one."""
        fields = _StoredEvent.model_validate_json(stored)
        what = _BY_NAME[fields.type].model_validate(fields.data)
        return cls(what, fields.decision_id, fields.number, fields.at, fields.actor, fields.format)
