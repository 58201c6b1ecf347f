"""Saves decisions that were found in conversations. They can supersede only each other."""

from decide.domain.errors import Conflict
from decide.domain.model import events
from decide.domain.model.bodies import TrackedBatch, TrackedRow
from decide.domain.model.commands import Change, Command
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import MarkState
from decide.domain.model.parts import Answer, Cancellation, Place, Requestor, Source
from decide.domain.model.stored import Pointer, digest
from decide.domain.rules import ids
from decide.domain.rules.ledger import Ledger
from decide.domain.rules.permissions import AGENTS_AND_PEOPLE, PEOPLE, handles
from decide.domain.text import one_line

_TICK = 1e-6
"""The decisions of one batch get successive times, so that lists keep their order."""


def key(project: str | None, found_id: str) -> str:
    return digest("tracked", project, found_id)


class Save(Command, frozen=True):
    verb = "save"
    batch: TrackedBatch


@handles(Save, by=AGENTS_AND_PEOPLE, to="save decisions")
def save(ledger: Ledger, command: Save) -> None:
    """Stores the new ones. One that is stored keeps its words, and any person's correction."""
    ledger.policy.capacity.must_have_room(ledger.actor.name)
    project, batch = command.batch.project, command.batch.decisions
    keys = [key(project, name) for each in batch for name in (each.id, each.supersedes) if name]
    ledger.need((Pointer, each) for each in keys)
    known = [pointer.decision_id for each in keys if (pointer := ledger.get(Pointer, each))]
    ledger.need((Decision, each) for each in (*known, *(next(ids.candidate_ids(k)) for k in keys)))

    def stored(found_id: str | None) -> Decision | None:
        pointer = ledger.get(Pointer, key(project, found_id)) if found_id else None
        if not (pointer and found_id):
            return None
        return ledger.sight.checked(ledger.get(Decision, pointer.decision_id), found_id)

    for position, found in enumerate(batch):
        old = stored(found.supersedes)
        if (decision := stored(found.id)) is None:
            decision = _added(ledger, command, found, ledger.now + position * _TICK)
            if old and not old.marked_by and old.id != decision.id and not old.superseded_by:
                ledger.put(decision := decision.but(supersedes=old.id))
                ledger.record(
                    old.but(status="superseded", superseded_by=decision.id), events.Superseded()
                )
        # Someone in the conversation marked it, with nothing in its place.
        dropped = found.state == "SUPERSEDED" and not found.superseded_by
        if dropped and decision.status == "resolved" and not decision.marked_by:
            ledger.record(decision.but(status="superseded"), events.Superseded())


def _added(ledger: Ledger, command: Save, found: TrackedRow, moment: float) -> Decision:
    name = key(command.batch.project, found.id)
    decision = Decision(
        id=ids.new_id(ledger, name),
        origin="tracked",
        status="resolved",
        question=found.content,
        place=Place(project=command.batch.project),
        source=Source(
            name=command.batch.source, message_index=found.message_index, quote=found.quote
        ),
        requestors=(Requestor.of(ledger.actor),),
        created_at=moment,
        answer=Answer(
            text=found.content,
            rationale=found.rationale,
            by=one_line(found.speaker) or ledger.actor.name,
            at=moment,
            authority="reported",
        ),
    )
    ledger.put(Pointer(id=name, decision_id=decision.id, fingerprint=""))
    return ledger.record(decision, events.Tracked())


class Mark(Change, frozen=True):
    verb = "mark"
    state: MarkState


@handles(Mark, by=PEOPLE, to="correct a tracked decision")
def mark(ledger: Ledger, command: Mark) -> Decision:
    decision, by = ledger.decision(command.decision_id), ledger.actor
    if decision.origin != "tracked":
        raise Conflict(f"{decision.id} was asked, not tracked. To change it: decide reverse")
    decision = decision.but(marked_by=by.name, cancellation=None)
    if command.state == "superseded":
        return ledger.record(decision.but(status="superseded"), events.Marked(state=command.state))
    older, newer = (
        ledger.decision(each) if each else None
        for each in (decision.supersedes, decision.superseded_by)
    )
    if command.state == "current":
        if newer:
            ledger.record(newer.but(supersedes=None), events.Unlinked())
        decision = decision.but(status="resolved", superseded_by=None)
    else:
        # It drops out of its chain, so what it seemed to replace stands again or passes on.
        if newer:
            ledger.record(newer.but(supersedes=decision.supersedes), events.Unlinked())
        if older:
            status = older.status if newer or older.marked_by else "resolved"
            ledger.record(
                older.but(status=status, superseded_by=decision.superseded_by), events.Unlinked()
            )
        ending = Cancellation(by=by.name, at=ledger.now, reason="Not a decision.")
        decision = decision.but(
            status="cancelled", cancellation=ending, supersedes=None, superseded_by=None
        )
    return ledger.record(decision, events.Marked(state=command.state))
