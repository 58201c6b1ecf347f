"""The events in a decision's history. In their docstrings, "it" is the decision.

An event holds none of the users' text. That lives in the decision alone, where it can be redacted.
The bridge is the worker that mirrors each decision as a bead, an issue in the Beads tracker.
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
    "unlinked", "vote_lapsed", "work_moved", "used", "outcome", "instructed", "delivered",
    "announced",
]  # fmt: skip


class _EventData(Immutable, frozen=True):
    name: ClassVar[EventName]
    """What it is called in the store, the history and the API."""


class Requested(_EventData, frozen=True):
    """A question was asked."""

    name = "requested"
    claimed: bool = False
    """It was written straight to the Redis stream, so the sender's name is unverified."""
    quiet: bool = False
    """Nobody has to answer it now: it waits for another decision, or is answered at once."""
    local: bool = False
    """It was already settled at the agent's own prompt, or by the agent's default."""


class Joined(_EventData, frozen=True):
    """Another request on the topic now shares this decision."""

    name = "joined"
    urgent: bool = False
    """The request raised the urgency to high."""
    deadline_lifted: bool = False
    """Set only in events stored in format 1. Later formats record a `DeadlineLapsed`."""


class Opened(_EventData, frozen=True):
    """The last decision that it waited for was settled, so it can now be answered."""

    name = "opened"


class Assigned(_EventData, frozen=True):
    """It was reassigned."""

    name = "assigned"
    to: tuple[str, ...] = ()
    policy: str | None = None
    """The name of the policy that needs these people, if that is the reason."""
    edited: bool = False
    """The policy needs them because of an edit."""
    cover_for: str | None = None
    """If set, the assignees stay, and `to` has only begun to cover for this one of them."""


class Reminded(_EventData, frozen=True):
    """A reminder fell due."""

    name = "reminded"
    reminder: int


class Commented(_EventData, frozen=True):
    """Someone added a comment."""

    name = "commented"


class Voted(_EventData, frozen=True):
    """Someone cast or changed their vote."""

    name = "voted"
    choice: int


class VoteLapsed(_EventData, frozen=True):
    """A vote no longer counts, since its voter's access was revoked."""

    name = "vote_lapsed"
    of: str
    """The voter's name."""


class Deadlocked(_EventData, frozen=True):
    """No option can reach the quorum any more."""

    name = "deadlocked"


class DeadlineLapsed(_EventData, frozen=True):
    """Its deadline was removed, so no default applies and it waits for a person."""

    name = "deadline_lapsed"


class Resolved(_EventData, frozen=True):
    """It got its answer."""

    name = "resolved"
    authority: Authority
    unblocked: tuple[str, ...] = ()
    held: tuple[str, ...] = ()
    deadline: bool = False
    """Its deadline applied the default."""
    unreached: bool = False
    """No notice had been delivered to an external channel before the deadline."""
    local: bool = False
    """It was settled at the agent's own prompt, or by the agent's default."""
    quorum: bool = False
    tie_broken: bool = False


class Used(_EventData, frozen=True):
    """Its asker used the approval, and was about to run the call."""

    name = "used"


class Finished(_EventData, frozen=True):
    """Its asker reported the outcome of the run."""

    name = "outcome"
    ok: bool


class Cancelled(_EventData, frozen=True):
    """It was withdrawn without an answer."""

    name = "cancelled"
    unblocked: tuple[str, ...] = ()
    held: tuple[str, ...] = ()


class ReleaseAsked(_EventData, frozen=True):
    """A person asked to release its held work, and the quorum needs more of them."""

    name = "release_asked"


class Released(_EventData, frozen=True):
    """Its held work was let go ahead."""

    name = "released"
    unblocked: tuple[str, ...] = ()


class ReversalProposed(_EventData, frozen=True):
    """A new decision was made to reverse this one."""

    name = "reversal_proposed"
    reversal: str


class Superseded(_EventData, frozen=True):
    """Another decision took its place."""

    name = "superseded"


class PremiseReversed(_EventData, frozen=True):
    """A decision that it follows was reversed."""

    name = "premise_reversed"
    reversal: str


class _BridgeReport(_EventData, frozen=True):
    bead: str | None = None
    confirmed: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()


class Mirrored(_BridgeReport, frozen=True):
    """The bridge made its blocks in Beads, or failed to."""

    name = "mirrored"


class Restored(_BridgeReport, frozen=True):
    """Someone closed or deleted its bead, and the bridge put it back."""

    name = "restored"


class WorkMoved(_EventData, frozen=True):
    """Work that it blocked was renamed or deleted in Beads."""

    name = "work_moved"
    gone: tuple[str, ...] = ()
    renamed_to: tuple[str, ...] = ()


class Redacted(_EventData, frozen=True):
    """An admin erased text from it."""

    name = "redacted"


class Tracked(_EventData, frozen=True):
    """It was found in a transcript and saved, or withdrawn as the conversation was rewound."""

    name = "tracked"
    taken_back: bool = False


class Marked(_EventData, frozen=True):
    """A person corrected a tracked decision."""

    name = "marked"
    state: MarkState
    reworded: bool = False


class Unlinked(_EventData, frozen=True):
    """Its link to an older or newer tracked decision changed, as that one was corrected."""

    name = "unlinked"


class Instructed(_EventData, frozen=True):
    """A person told a session something, or to stop."""

    name = "instructed"
    session_key: str


class Delivered(_EventData, frozen=True):
    """The session took the instruction, to give it to its model."""

    name = "delivered"


class Announced(_EventData, frozen=True):
    """A session finished or was lost while its person was away."""

    name = "announced"


Happening = (
    Requested | Joined | Opened | Assigned | Reminded | Commented | Voted | Deadlocked
    | DeadlineLapsed | Resolved | Cancelled | ReleaseAsked | Released | ReversalProposed
    | Superseded | PremiseReversed | Mirrored | Restored | Redacted | Tracked | Marked | Unlinked
    | VoteLapsed | WorkMoved | Used | Finished | Instructed | Delivered | Announced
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
