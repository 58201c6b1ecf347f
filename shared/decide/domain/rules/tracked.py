"""Decisions found in conversations join the log. They touch only each other."""

from decide.domain.errors import Conflict
from decide.domain.model.commands import Found, Mark, Save
from decide.domain.model.decision import (
    Answer,
    Cancellation,
    Decision,
    Place,
    Pointer,
    Requestor,
    Source,
)
from decide.domain.model.question import digest
from decide.domain.rules import ids
from decide.domain.rules.ledger import Ledger

_TICK = 1e-6


def key(project: str | None, found_id: str) -> str:
    return digest("tracked", project, found_id)


def save(ledger: Ledger, action: Save) -> None:
    """Adds what is new. What is there keeps its words, and any mark that a person gave it."""
    ledger.actor.must_not_be_viewer("save decisions")
    ledger.policy.capacity.must_have_room(ledger.actor.name)
    project, batch = action.batch.project, action.batch.decisions
    keys = [key(project, name) for each in batch for name in (each.id, each.supersedes) if name]
    ledger.need((Pointer, each) for each in keys)
    known = [pointer.decision_id for each in keys if (pointer := ledger.get(Pointer, each))]
    ledger.need((Decision, each) for each in (*known, *(next(ids.candidate_ids(k)) for k in keys)))

    def stored(found_id: str | None) -> Decision | None:
        pointer = ledger.get(Pointer, key(project, found_id)) if found_id else None
        return ledger.decision(pointer.decision_id) if pointer else None

    for position, found in enumerate(batch):
        old = stored(found.supersedes)
        if (decision := stored(found.id)) is None:
            decision = _added(ledger, action, found, ledger.now + position * _TICK)
            if old and not old.marked_by and old.id != decision.id and not old.superseded_by:
                ledger.put(decision := decision.but(supersedes=old.id))
                ledger.record(old.but(status="superseded", superseded_by=decision.id), "superseded")
        # Someone in the conversation marked it, with nothing in its place.
        dropped = found.state == "SUPERSEDED" and not found.superseded_by
        if dropped and decision.status == "resolved" and not decision.marked_by:
            ledger.record(decision.but(status="superseded"), "superseded")


def _added(ledger: Ledger, action: Save, found: Found, moment: float) -> Decision:
    name = key(action.batch.project, found.id)
    decision = Decision(
        id=ids.new_id(ledger, name),
        origin="tracked",
        status="resolved",
        question=found.content,
        place=Place(project=action.batch.project),
        source=Source(
            name=action.batch.source, message_index=found.message_index, quote=found.quote
        ),
        requestors=(Requestor(**dict(ledger.actor)),),
        created_at=moment,
        answer=Answer(
            text=found.content,
            rationale=found.rationale,
            by=ledger.actor.name,
            at=moment,
            authority="reported",
        ),
    )
    ledger.put(Pointer(id=name, decision_id=decision.id, fingerprint=""))
    return ledger.record(decision, "tracked")


def mark(ledger: Ledger, action: Mark) -> Decision:
    decision, by = ledger.decision(action.decision_id), ledger.actor
    by.must_be_person("correct a tracked decision")
    if decision.origin != "tracked":
        raise Conflict(f"{decision.id} was asked, not tracked. To change it: decide reverse")
    decision = decision.but(marked_by=by.name, cancellation=None)
    if action.state == "superseded":
        return ledger.record(decision.but(status="superseded"), "marked", state=action.state)
    older, newer = (
        ledger.decision(each) if each else None
        for each in (decision.supersedes, decision.superseded_by)
    )
    if action.state == "current":
        if newer:
            ledger.record(newer.but(supersedes=None), "unlinked")
        decision = decision.but(status="resolved", superseded_by=None)
    else:
        # It drops out of its chain, so what it seemed to replace stands again or passes on.
        if newer:
            ledger.record(newer.but(supersedes=decision.supersedes), "unlinked")
        if older:
            status = older.status if newer or older.marked_by else "resolved"
            ledger.record(
                older.but(status=status, superseded_by=decision.superseded_by), "unlinked"
            )
        ending = Cancellation(by=by.name, at=ledger.now, reason="Not a decision.")
        decision = decision.but(
            status="cancelled", cancellation=ending, supersedes=None, superseded_by=None
        )
    return ledger.record(decision, "marked", state=action.state)
