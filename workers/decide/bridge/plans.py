"""Plans the writes that make a Beads (issue tracker) database agree with a decision.

A decision is mirrored as a bead (an issue) that blocks the beads of the work waiting for it.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from decide.bridge.bd import Bead, is_epic
from decide.domain.handlers.mirroring import UNKNOWN, MoveWork
from decide.domain.model import work_graph
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Mirror
from decide.domain.views import bead as format_
from decide.domain.views.record import decision_json

_TRIES = 5
_EPIC_SUFFIX = "-epic"


@dataclass
class Plan:
    bead: str | None = None
    """The ID of the decision's bead here, if it should have one."""
    create: list[Bead] = field(default_factory=list)
    update: list[Bead] = field(default_factory=list)
    link: list[tuple[str, str]] = field(default_factory=list)
    """Dependencies to add, as (work ID, ID of the bead that is to block it)."""
    close: list[Bead] = field(default_factory=list)
    comment_on: list[str] = field(default_factory=list)
    """Work that should carry a comment with the outcome."""
    blocks: dict[str, Mirror] = field(default_factory=dict)
    """For each work ID, whether its block is confirmed in bd or has failed."""
    restores: bool = False
    """Whether it puts back a bead that someone closed or deleted."""

    @property
    def writes(self) -> bool:
        return bool(self.create or self.update or self.link or self.close)


def candidate_ids(decision: Decision, prefix: str) -> list[str]:
    """The IDs that the decision's bead may have. The later ones serve if the first is taken."""
    first = format_.local_id(decision.id, prefix)
    ids = [first, *(f"{first}-{number}" for number in range(2, _TRIES))]
    return [*ids, *(each + _EPIC_SUFFIX for each in ids)]


def plan(
    decision: Decision,
    database: str,
    prefix: str,
    work: Collection[str],
    beads: Mapping[str, Bead],
    tree: work_graph.Graph,
) -> Plan:
    """Lists the writes that would make one database agree with the decision.

    `decision` has only the text that bd may hold. `work` is the blocked work that may live in the
    database. `beads` holds what the database has of that work, of its descendants, and of the
    decision's own beads.
    """
    result = Plan()
    blocking = decision.status == "pending" or bool(decision.work("held"))
    present = [each for each in work if each in beads]
    result.blocks = {
        each: Mirror(state="failed", error=UNKNOWN) for each in work if each not in beads
    }
    if decision.blocks and not present and database not in decision.in_beads.beads:
        return result

    def is_free(bead_id: str) -> bool:
        return bead_id not in beads or work_graph.decision_of(beads[bead_id]) == decision.id

    usable = (
        e
        for e in candidate_ids(decision, prefix)[: _TRIES - 1]
        if is_free(e) and is_free(e + _EPIC_SUFFIX)
    )
    result.bead = decision.in_beads.beads.get(database) or next(usable, None)
    if result.bead is None or not is_free(result.bead):
        result.blocks |= dict.fromkeys(
            present, Mirror(state="failed", error="the decision's ID is taken in bd")
        )
        result.bead = None
        return result

    def open_members(work_id: str) -> list[str]:
        below = tree.with_descendants([work_id]) if is_epic(beads[work_id]) else {work_id}
        return sorted(each for each in below if each in beads and beads[each]["status"] != "closed")

    affected = {each: open_members(each) for each in present}
    record = decision_json(decision)
    wanted = {result.bead: format_.as_bead(record, result.bead)}
    for work_id, members in affected.items():
        stays_blocked = decision.blocks[work_id] != "released"
        for member in members:
            # bd lets only an epic block an epic.
            blocker = result.bead + _EPIC_SUFFIX if is_epic(beads[member]) else result.bead
            wanted.setdefault(blocker, format_.as_epic(wanted[result.bead], blocker))
            if stays_blocked and blocker not in work_graph.edges(beads[member], "blocks"):
                result.link.append((member, blocker))
        closed = Mirror(state="failed", error="the bead is already closed")
        result.blocks[work_id] = Mirror(state="confirmed") if members else closed
        if decision.status in ("resolved", "cancelled"):
            result.comment_on += members
    if result.bead + _EPIC_SUFFIX in beads and is_free(result.bead + _EPIC_SUFFIX):
        wanted.setdefault(
            result.bead + _EPIC_SUFFIX,
            format_.as_epic(wanted[result.bead], result.bead + _EPIC_SUFFIX),
        )

    for bead_id, target in wanted.items():
        bead = beads.get(bead_id)
        was_closed = bead is not None and bead["status"] == "closed"
        if bead is None:
            result.create.append(target)
        elif (blocking and was_closed) or _differs(bead, target):
            state = {"reopen": blocking, "stays_closed": was_closed and not blocking}
            result.update.append(target | {"labels": _merge_labels(target, bead), **state})
        if not blocking and not was_closed:
            result.close.append(target)
        known = bead_id == decision.in_beads.beads.get(database)
        result.restores |= blocking and (was_closed or (known and bead is None))
    result.blocks = {
        work_id: mirror
        for work_id, mirror in result.blocks.items()
        if blocking and not _ended_since(decision, work_id, mirror, database)
    }
    return result


def _ended_since(decision: Decision, work_id: str, mirror: Mirror, database: str) -> bool:
    """Whether the work was closed, renamed or deleted after its block was confirmed here."""
    was_confirmed = decision.bridged(work_id) == "confirmed"
    return (
        was_confirmed
        and mirror.state != "confirmed"
        and decision.in_beads.mirrors[work_id].database == database
    )


def find_moved_work(
    decision: Decision, database: str, beads: Mapping[str, Bead], tree: work_graph.Graph
) -> MoveWork | None:
    """Finds blocked work that has gone from a database, and the beads that it was renamed to.

    bd keeps a renamed bead's dependencies. So a bead counts as renamed if the decision's bead
    blocks it, but the decision does not list it.
    """
    here = (name for name, each in decision.in_beads.mirrors.items() if each.database == database)
    gone = [e for e in here if decision.blocks.get(e, "released") != "released" and e not in beads]
    if not gone:
        return None
    ours = {decision.in_beads.beads.get(database, "") + end for end in ("", _EPIC_SUFFIX)}
    blocked = {name for name, e in beads.items() if ours & set(work_graph.edges(e, "blocks"))}
    below = {e for name in blocked for e in tree.with_descendants([name]) if e != name}
    renamed = sorted(
        e for e in blocked - below if e not in decision.blocks and not tree.is_finished(e)
    )
    return MoveWork(decision_id=decision.id, gone=tuple(gone), renamed_to=tuple(renamed))


def _merge_labels(target: Bead, existing: Bead) -> list[str]:
    """The labels that the bead should have, and any that someone added in bd."""
    added_in_bd = (e for e in existing.get("labels") or () if not format_.is_state_label(e))
    return sorted({*target["labels"], *added_in_bd})


def _differs(existing: Bead, target: Bead) -> bool:
    is_closed_or_deferred = (
        existing["status"] == "closed" or (existing.get("defer_until") or "")[:4] >= "2098"
    )
    same_labels = sorted(existing.get("labels") or ()) == _merge_labels(target, existing)
    return not (
        is_closed_or_deferred and same_labels and existing["metadata"] == target["metadata"]
    )
