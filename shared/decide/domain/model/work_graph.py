"""The dependency graph of work in the Beads issue tracker, with the semantics of its CLI, `bd`.

A bead is an issue there. The bridge is the worker that reads and writes Beads databases.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from decide.domain import times
from decide.domain.validation import AnyCase

OURS = "decide"
"""The metadata key that marks a bead as the mirror of a decision, and holds that decision's ID."""

_BLOCKING_EDGES = ("blocks", "conditional-blocks", "waits-for")
_FINISHED = ("closed", "tombstone", "pinned")
_NOT_WORK = ("merge-request", "gate", "molecule", "message", "agent", "role", "rig")


class Node(BaseModel):
    model_config = ConfigDict(frozen=True, str_max_length=2000, allow_inf_nan=False)

    id: str = Field(min_length=1)
    title: str = ""
    status: Annotated[str, AnyCase] = "open"
    type: Annotated[str, AnyCase] = "task"
    priority: int = 2
    hidden: bool = False
    """Ephemeral, pinned or a template, and so never offered as work."""
    deferred_until: float = 0
    blocked_by: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    source: str = ""
    """The database that the bridge read it from, if any."""

    @property
    def finished(self) -> bool:
        return self.status in _FINISHED


def edges(bead: Mapping[str, Any], *types: str) -> tuple[str, ...]:
    """The IDs that a bead depends on by these edge types, from `bd export` or `bd show`."""
    pairs = (
        edge.get("depends_on_id") or edge["id"]
        for edge in bead.get("dependencies") or ()
        if edge.get("type", edge.get("dependency_type", "blocks")) in types
    )
    return tuple(dict.fromkeys(pairs))


def decision_of(bead: Mapping[str, Any]) -> str | None:
    metadata = bead.get("metadata")
    return metadata.get(OURS) if isinstance(metadata, dict) else None


def node(bead: Mapping[str, Any], source: str = "") -> Node:
    """Reads one line of `bd export`."""
    if not bead.keys() & {"title", "status", "issue_type"}:
        raise KeyError("title")
    return Node(
        id=bead["id"],
        title=(bead.get("title") or "")[:500],
        status=bead.get("status") or "open",
        type=bead.get("issue_type") or "task",
        priority=2 if bead.get("priority") is None else bead["priority"],
        hidden=any(map(bead.get, ("ephemeral", "pinned", "is_template"))),
        deferred_until=times.epoch(bead["defer_until"]) if bead.get("defer_until") else 0,
        blocked_by=edges(bead, *_BLOCKING_EDGES),
        parents=edges(bead, "parent-child"),
        source=source,
    )


class Graph:
    """The beads and their dependencies. An edge to an unknown bead blocks nothing, as in `bd`."""

    def __init__(self, nodes: Iterable[Node] = ()) -> None:
        self.nodes: dict[str, Node] = {}
        self._children: dict[str, dict[str, None]] = {}
        self._dependents: dict[str, dict[str, None]] = {}
        for each in nodes:
            self.put(each.id, each)

    def put(self, name: str, node: Node | None) -> None:
        """Adds, replaces or removes one bead, at the cost of its own edges."""
        if old := self.nodes.pop(name, None):
            for reverse_index, others in self._indexes_for(old):
                for other in others:
                    reverse_index[other].pop(name, None)
        if node:
            self.nodes[name] = node
            for reverse_index, others in self._indexes_for(node):
                for other in others:
                    reverse_index.setdefault(other, {})[name] = None
        vars(self).pop("_blocked_by_beads", None)  # Clears the cached property.

    def _indexes_for(self, node: Node) -> list[tuple[dict[str, dict[str, None]], tuple[str, ...]]]:
        """Pairs each reverse index with the keys under which this bead is listed in it."""
        if node.finished:
            return []
        return [(self._children, node.parents), (self._dependents, node.blocked_by)]

    def is_finished(self, work: str) -> bool:
        return work in self.nodes and self.nodes[work].finished

    def all_closed(self, work: Collection[str]) -> bool:
        """Whether there is some work, and every piece of it is known to be closed."""
        closed = (each in self.nodes and self.nodes[each].status == "closed" for each in work)
        return bool(work) and all(closed)

    def _traverse(self, start: Iterable[str], step: Callable[[str], Iterable[str]]) -> set[str]:
        """The unfinished beads in `start`, and all that repeating `step` reaches from them."""
        reached = {each for each in start if not self.is_finished(each)}
        queue = list(reached)
        while queue:
            fresh = set(step(queue.pop())) - reached
            reached |= fresh
            queue += fresh
        return reached

    def with_descendants(self, work: Iterable[str]) -> set[str]:
        return self._traverse(work, lambda each: self._children.get(each, {}))

    def held_up_by(self, work: Iterable[str]) -> int:
        """How much open work cannot start until this does, itself included."""
        return len(
            self._traverse(work, lambda e: self._children.get(e, {}) | self._dependents.get(e, {}))
        )

    @cached_property
    def _blocked_by_beads(self) -> dict[str, list[str]]:
        blockers: defaultdict[str, list[str]] = defaultdict(list)
        for blocker, dependents in self._dependents.items():
            if blocker in self.nodes and not self.is_finished(blocker):
                for each in dependents:
                    blockers[each].append(blocker)
        return blockers

    def blocked(self, by_decisions: Iterable[str]) -> dict[str, list[str]]:
        """All blocked work, with the beads that block it. A blocked parent blocks its children."""
        blocked = self.with_descendants([*by_decisions, *self._blocked_by_beads])
        blockers = {}
        for each in blocked:
            parents = self.nodes[each].parents if each in self.nodes else ()
            blockers[each] = self._blocked_by_beads.get(each) or [
                e for e in parents if e in blocked
            ]
        return blockers

    def ready(self, blocked: Collection[str], now: float) -> list[Node]:
        later = self.with_descendants(e.id for e in self.nodes.values() if e.deferred_until > now)
        candidates = (
            each
            for each in self.nodes.values()
            if each.status == "open" and not each.hidden and each.type not in _NOT_WORK
            if each.id not in blocked and each.id not in later
        )
        return sorted(candidates, key=lambda each: (each.priority, each.id))
