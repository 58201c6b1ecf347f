"""A session is one run of an agent. Its hooks report its state, and its questions add to that."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from decide.domain import limits
from decide.domain.fields import Identifier
from decide.domain.immutable import Immutable
from decide.domain.model import names
from decide.domain.model.actors import Actor
from decide.domain.model.bodies import Name
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import SessionState
from decide.domain.model.parts import Place, Requestor
from decide.domain.model.team import Visibility
from decide.domain.stored import Record, digest
from decide.domain.validation import Input

SILENCE = 600
"""Seconds after its last question at which a session that reports nothing counts as idle."""
FINISHED = "The agent has finished."
LOST = "The agent was lost."
"""What the notices about a session say."""


def session_key(agent: Actor, session_id: str) -> str:
    """The ID of a session's record. One person's agents cannot write to another's sessions."""
    return digest(agent.owner or agent.credential or agent.name, agent.claimed, session_id)[:16]


class SessionReport(Input):
    """What an agent says about its session. A field that is left out stays as it was."""

    session: Annotated[Name, Field(min_length=1)]
    state: SessionState | None = None
    task: Annotated[str, Field(max_length=limits.TASK_CHARS)] = ""
    last_words: Annotated[str, Field(max_length=limits.LAST_WORDS_CHARS)] = ""
    finished: bool = False
    """Whether it has just ended its turn, which a person who is away is told."""
    can_be_woken: bool | None = None
    read: Annotated[list[Name], Field(max_length=limits.UNREAD_INSTRUCTIONS)] = []
    """The IDs of instructions that it has received. Until then, each report's reply has them."""
    project: Name | None = None
    branch: Name | None = None
    host: Name | None = None
    session_name: Name | None = None

    @property
    def place(self) -> Place:
        return Place(**self.model_dump(include=set(Place.model_fields)))


class Unread(Immutable, frozen=True):
    """An instruction that a session has yet to read."""

    decision_id: Identifier
    stop: bool


class Session(Record, frozen=True):
    table: ClassVar[str] = "session"
    lifetime: ClassVar[int | None] = limits.SESSION_RETENTION

    agent: Requestor
    place: Place
    task: str = ""
    last_words: str = ""
    reported: SessionState = "working"
    """Its state if it has no open question."""
    since: float
    """When its state last changed."""
    seen_at: float
    questions: tuple[Identifier, ...] = ()
    """The IDs of its pending decisions."""
    unread: tuple[Unread, ...] = ()
    instructed_at: float = 0
    """When its person last told it something."""
    reports: bool = False
    """Whether it reports its state and takes instructions, as an agent with hooks does."""
    can_be_woken: bool = False
    """Whether an instruction reaches it after its turn has ended."""
    is_announced: bool = False
    """Whether its person has been told of the end of this turn."""

    @property
    def state(self) -> SessionState:
        return "waiting" if self.questions and not self.is_over else self.reported

    @property
    def is_over(self) -> bool:
        return self.reported in ("ended", "lost")

    @property
    def name(self) -> str:
        place = self.place
        return names.session(place.session, place.session_name, place.branch, self.task)

    def changed(self, now: float, **fields: Any) -> Self:
        """A copy with these fields. If that changes its state, the time in it starts again."""
        new = self.but(**fields)
        return new if new.state == self.state else new.but(since=now)

    def at(self, now: float) -> Self:
        """The session as it is shown at this moment, when it may have been silent for long."""
        if self.reports or self.state != "working" or now < self.seen_at + SILENCE:
            return self
        return self.but(reported="idle", since=self.seen_at)

    def is_visible(self, visibility: Visibility) -> bool:
        is_own = visibility.actor.may_steer(self.agent.person)
        return is_own or visibility.sees_project(self.place.project)

    def why_unreachable(self) -> str | None:
        """Why it cannot be told anything now, or None if it can."""
        if self.reported == "ended":
            return "It has ended, so it can no longer be reached."
        if self.reported == "lost":
            return "It was lost, so it cannot be reached unless it comes back."
        if self.reports and self.reported == "idle" and not self.can_be_woken:
            return "Its turn is over, and it can no longer be woken from here. Use its terminal."
        return None

    @property
    def can_be_stopped(self) -> bool:
        """Whether it is in a turn. One whose turn is over may still wait for an answer."""
        return self.reported in ("working", "waiting")

    def draft(self, decision_id: str, question: str, now: float) -> Decision:
        """A decision about the session, such as an instruction. It is not yet answered."""
        return Decision(
            id=decision_id,
            question=question,
            task=self.task,
            kind="informational",
            routine=True,
            place=self.place,
            session_key=self.id,
            requestors=(self.agent,),
            created_at=now,
        )
