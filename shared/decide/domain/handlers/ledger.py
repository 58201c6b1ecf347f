"""The unit of work for one command: the records that its handler reads and writes.

The ledger remembers what was read, so that the commit can check that none of it changed meanwhile.

A handler is rerun from the top when it reads a record that is not loaded yet, and when its commit
loses a race. So a handler must change nothing but its ledger.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar, cast

from decide.domain.handlers.capacity import Capacity
from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision
from decide.domain.model.events import Event, Happening
from decide.domain.model.team import Team, Visibility, no_such_decision
from decide.domain.model.work_graph import Graph
from decide.domain.stored import Record

R = TypeVar("R", bound=Record)
Ref = tuple[type[Record], str]
"""A record's type and ID."""


class Unloaded(Exception):
    """The handler needs these records. Load them and run it again."""

    def __init__(self, refs: list[Ref]) -> None:
        self.refs = refs


@dataclass(frozen=True)
class Environment:
    """What handlers need to know of the settings, the people and the work graph."""

    never_auto: tuple[str, ...] = ()
    """The operator's patterns for questions that only a person may answer."""
    team: Team = field(default_factory=Team)
    callbacks: frozenset[str] = frozenset()
    """The names of the callbacks that the settings register."""
    capacity: Capacity = field(default_factory=Capacity)
    bridged: bool = False
    """Whether blocks on work are copied into the Beads issue tracker."""
    graph: Graph = field(default_factory=Graph)
    data_folder: str | None = None
    """Where decide keeps its tokens on this machine."""


@dataclass
class Ledger:
    known: Mapping[Ref, Record | None]
    """The records loaded so far. None means that the store has no such record."""
    now: float
    actor: Actor
    seed: str
    """A string that is unique to the command, from which new IDs are derived."""
    env: Environment = field(default_factory=Environment)
    sent_at: float = 0
    """When the command entered its stream, which may be long before `now`."""
    traceparent: str | None = None
    """The span in which the command was sent."""
    read: set[Ref] = field(default_factory=set)
    written: dict[Ref, Record | None] = field(default_factory=dict)
    """What the commit will store. None deletes the record."""
    events: list[Event] = field(default_factory=list)
    unblocked: list[str] = field(default_factory=list)
    """The work that this command has left with no blocker."""
    related: list[str] = field(default_factory=list)
    """For a redaction: the decisions whose mail may hold the text."""
    rule_id: str | None = None
    """The last standing rule that this command has made or revoked."""
    replayed: bool = False
    """Whether the command only repeated an earlier request."""

    def need(self, refs: Iterable[Ref]) -> None:
        """Raises `Unloaded` for any that are missing, so that they load in one round trip."""
        if missing := [ref for ref in refs if ref not in self.known]:
            raise Unloaded(missing)

    def get(self, table: type[R], record_id: str) -> R | None:
        ref = (table, record_id)
        if ref in self.written:
            return cast(R | None, self.written[ref])
        self.need([ref])
        self.read.add(ref)
        return cast(R | None, self.known[ref])

    def decision(self, decision_id: str) -> Decision:
        """Gets a decision even if it is hidden from the sender. `dispatch` checks a command's own.

        For any other ID that the sender supplies, use `visible`.
        """
        if (stored := self.get(Decision, decision_id)) is None:
            raise no_such_decision(decision_id)
        return stored

    @property
    def visibility(self) -> Visibility:
        """What the command's sender may see."""
        return self.env.team.visibility(self.actor)

    def visible(self, decision_id: str) -> Decision:
        """Gets a decision, and raises `NotFound` if it is missing or hidden from the sender."""
        return self.visibility.checked(self.get(Decision, decision_id), decision_id)

    def decisions(self, ids: Sequence[str]) -> Iterator[Decision]:
        """Yields those that exist. Each is read lazily, so it reflects writes made in the loop."""
        self.need((Decision, decision_id) for decision_id in ids)
        return filter(None, (self.get(Decision, decision_id) for decision_id in ids))

    def put(self, record: Record) -> None:
        self.get(type(record), record.id)  # Reading it first subjects it to the version check.
        self.written[type(record), record.id] = record

    def delete(self, record: Record) -> None:
        self.written[type(record), record.id] = None

    def record(self, decision: Decision, what: Happening, by: str = "") -> Decision:
        """Stores a changed decision together with the event that says what changed."""
        decision = decision.but(events=decision.events + 1)
        self.put(decision)
        actor = by or self.actor.name
        self.events.append(Event(what, decision.id, decision.events, self.now, actor))
        return decision

    def roll_back(self) -> None:
        self.written.clear()
        self.events.clear()
        self.unblocked.clear()
