"""The state that one command sees and changes.

Rules read through a ledger and write to it. It remembers what was read, so that the commit can
check that none of it changed meanwhile.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from decide.domain.errors import NotFound
from decide.domain.model import names
from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision, Event, Record
from decide.domain.model.work_graph import Graph
from decide.domain.rules.capacity import Capacity

R = TypeVar("R", bound=Record)
Ref = tuple[type[Record], str]


class Unloaded(Exception):
    """The rule needs these records. Load them and run it again."""

    def __init__(self, refs: list[Ref]) -> None:
        self.refs = refs


@dataclass(frozen=True)
class Policy:
    """What the settings, the list of people and the work graph contribute to the rules."""

    never_auto: tuple[str, ...] = ()
    people: frozenset[str] = frozenset()
    contacts: frozenset[str] = frozenset()
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    project_assignees: Mapping[str, Sequence[str]] = field(default_factory=dict)
    capacity: Capacity = field(default_factory=Capacity)
    bridged: bool = False
    """Whether a bridge is to carry each block into Beads."""
    graph: Graph = field(default_factory=Graph)

    def is_person(self, name: str) -> bool:
        """Whether the name is a person's or reserved, and so not one that an agent may claim."""
        return names.key(name) in names.RESERVED | self.people


@dataclass
class Ledger:
    known: Mapping[Ref, Record | None]
    now: float
    actor: Actor
    seed: str
    """Unique to the command; new IDs are derived from it."""
    policy: Policy = field(default_factory=Policy)
    sent_at: float = 0
    """When the command entered its stream, which may be long before `now`."""
    read: set[Ref] = field(default_factory=set)
    written: dict[Ref, Record | None] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    unblocked: list[str] = field(default_factory=list)
    related: list[str] = field(default_factory=list)

    def need(self, refs: Iterable[Ref]) -> None:
        """Asks for several records in one round trip."""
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
        if (found := self.get(Decision, decision_id)) is None:
            raise NotFound(f"There is no decision {decision_id}. See `decide list --all`.")
        return found

    def put(self, record: Record) -> None:
        self.get(type(record), record.id)
        self.written[type(record), record.id] = record

    def delete(self, record: Record) -> None:
        self.written[type(record), record.id] = None

    def record(self, decision: Decision, event: str, by: str = "", **data: Any) -> Decision:
        """Stores a changed decision together with the event that says what changed."""
        decision = decision.but(events=decision.events + 1)
        self.put(decision)
        self.events.append(
            Event(
                type=event,
                decision_id=decision.id,
                number=decision.events,
                at=self.now,
                actor=by or self.actor.name,
                data={name: value for name, value in data.items() if value},
            )
        )
        return decision

    def roll_back(self) -> None:
        self.written.clear()
        self.events.clear()
        self.unblocked.clear()
