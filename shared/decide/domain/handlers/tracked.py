"""Saves and corrects tracked decisions, which `decide track` finds in conversation transcripts.

Each arrives as a row with an ID of its own, which a `Pointer` maps to the stored decision's ID. A
guess is a row that may not be a decision at all (`certain` is false). A row is taken back when the
conversation is rewound to before its message.

A person corrects a tracked decision with `decide mark`, which sets `marked_by`. No later scan
overwrites that. A tracked decision can supersede another tracked one, but never one that was asked.
"""

from decide.domain.errors import BadInput, Conflict
from decide.domain.handlers import ids
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import AGENTS_AND_PEOPLE, PEOPLE, handles
from decide.domain.masking import masked
from decide.domain.model import events
from decide.domain.model.bodies import TrackedBatch, TrackedRow
from decide.domain.model.commands import Change, Command
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import MarkState
from decide.domain.model.parts import Answer, Cancellation, Place, Requestor, Source
from decide.domain.stored import Pointer, digest
from decide.domain.text import one_line, shorten

_TICK = 1e-6
"""Seconds between the times given to a batch's decisions, so that lists keep their order."""


def key(project: str | None, row_id: str) -> str:
    """The ID of the `Pointer` that maps a row's ID in a transcript to its stored decision."""
    return digest("tracked", project, row_id)


class Save(Command, frozen=True):
    verb = "save"
    batch: TrackedBatch


@handles(Save, by=AGENTS_AND_PEOPLE, to="save decisions")
def save(ledger: Ledger, command: Save) -> None:
    """Stores new decisions, and withdraws those taken back. What a person has marked stays."""
    ledger.env.capacity.must_have_room(ledger.actor.name)
    batch = command.batch
    _prefetch(ledger, batch)

    def stored(row_id: str | None) -> Decision | None:
        pointer = ledger.get(Pointer, key(batch.project, row_id)) if row_id else None
        if not (pointer and row_id):
            return None
        decision = ledger.get(Decision, pointer.decision_id)  # None if it has been erased.
        return decision and ledger.visibility.checked(decision, row_id)

    for row_id in batch.taken_back:
        gone = stored(row_id)
        if gone and not gone.marked_by and gone.status != "cancelled":
            gone = _cancel_and_unlink(ledger, gone, "A rewind took its message back.")
            ledger.record(gone, events.Tracked(taken_back=True))
    for position, row in enumerate(batch.decisions):
        decision = stored(row.id)
        if decision is None and ledger.get(Pointer, key(batch.project, row.id)):
            continue  # What was erased is not saved again.
        if decision is None or _should_overwrite(decision, row):
            decision = _save_row(ledger, batch, row, decision, ledger.now + position * _TICK)
        # Link existing rows too: a later scan may find that one saved decision replaces another.
        old = stored(row.supersedes)
        if old and _may_supersede(ledger, decision, old):
            decision = decision.but(lineage=decision.lineage.but(supersedes=old.id))
            ledger.put(decision)
            ledger.record(
                old.but(status="superseded", lineage=old.lineage.but(superseded_by=decision.id)),
                events.Superseded(),
            )
        # The conversation abandoned the decision, with nothing in its place.
        dropped = row.state == "SUPERSEDED" and not row.superseded_by
        if dropped and decision.status == "resolved" and not decision.marked_by:
            ledger.record(decision.but(status="superseded"), events.Superseded())


def _prefetch(ledger: Ledger, batch: TrackedBatch) -> None:
    """Loads the batch's records together, since each read of an unloaded one reruns the handler."""
    row_ids = [row_id for row in batch.decisions for row_id in (row.id, row.supersedes) if row_id]
    pointer_ids = [key(batch.project, row_id) for row_id in (*row_ids, *batch.taken_back)]
    ledger.need((Pointer, pointer_id) for pointer_id in pointer_ids)
    pointers = (ledger.get(Pointer, pointer_id) for pointer_id in pointer_ids)
    saved_ids = [pointer.decision_id for pointer in pointers if pointer]
    # The ID that each row would get if it is new. `ids.new_id` reads it to see that it is free.
    new_ids = [next(ids.candidate_ids(pointer_id)) for pointer_id in pointer_ids]
    ledger.need((Decision, decision_id) for decision_id in (*saved_ids, *new_ids))


def _should_overwrite(stored: Decision, row: TrackedRow) -> bool:
    """Whether the row confirms a stored guess, or revives a cancelled or superseded decision."""
    if stored.marked_by or stored.lineage.superseded_by:
        return False
    if stored.status == "superseded":
        return row.state == "CURRENT"
    return stored.status == "cancelled" or (stored.is_a_guess and row.certain)


def _may_supersede(ledger: Ledger, new: Decision, old: Decision) -> bool:
    """Whether a scan may link the two. It never changes a link, or what a person has marked."""
    if new.is_a_guess or new.marked_by or new.lineage.supersedes:
        return False
    if old.marked_by or old.lineage.superseded_by or old.status == "cancelled":
        return False
    newest = new
    while newest.lineage.superseded_by:
        newest = ledger.decision(newest.lineage.superseded_by)
    return newest.id != old.id  # Otherwise the chain would be a circle.


def _save_row(
    ledger: Ledger, batch: TrackedBatch, row: TrackedRow, earlier: Decision | None, moment: float
) -> Decision:
    """Stores a row as a new decision, or in place of the earlier one with its ID."""
    pointer_id = key(batch.project, row.id)
    content = masked(row.content)
    source = Source(
        name=batch.source,
        message_index=row.message_index,
        quote=masked(row.quote),
        certain=row.certain,
    )
    answer = Answer(
        text=content,
        rationale=masked(row.rationale),
        by=one_line(row.speaker) or ledger.actor.name,
        at=moment,
        authority="reported",
    )
    if earlier:
        decision = earlier.but(
            status="resolved", cancellation=None, question=content, source=source, answer=answer
        )
        return ledger.record(decision, events.Tracked())
    decision = Decision(
        id=ids.new_id(ledger, pointer_id),
        origin="tracked",
        status="resolved",
        question=content,
        place=Place(project=batch.project),
        source=source,
        requestors=(Requestor.of(ledger.actor),),
        created_at=moment,
        answer=answer,
    )
    ledger.put(Pointer(id=pointer_id, decision_id=decision.id, fingerprint=""))
    return ledger.record(decision, events.Tracked())


class Mark(Change, frozen=True):
    verb = "mark"
    state: MarkState
    content: str | None = None
    rationale: str | None = None
    revision: int | None = None


@handles(Mark, by=PEOPLE, to="correct a tracked decision")
def mark(ledger: Ledger, command: Mark) -> Decision:
    before = ledger.decision(command.decision_id)
    if not (before.source and before.answer):
        raise Conflict(f"{before.id} was asked, not tracked. To change it: decide reverse")
    is_outdated = command.revision is not None and command.revision < before.must_read
    if is_outdated and before.marked_by != ledger.actor.name:
        now = "dismissed" if before.cancellation else f"“{shorten(before.question, 200)}”"
        raise Conflict(
            f"{before.marked_by} has marked it since you read it, and it is now {now}. "
            "Load it again before you change it."
        )
    content = before.question if command.content is None else one_line(command.content)
    if not content:
        raise BadInput("The decision's wording is empty. To drop it, mark it as not a decision.")
    rationale = before.answer.rationale if command.rationale is None else command.rationale.strip()
    source = before.source
    if content != before.question:  # Keep the wording that the scan first found.
        source = source.but(found_as=source.found_as or before.question)
    if command.state != "not-a-decision":
        source = source.but(certain=True)
    decision = before.but(
        marked_by=ledger.actor.name,
        must_read=before.events + 1,
        question=content,
        source=source,
        answer=before.answer.but(text=content, rationale=rationale),
    )
    if command.state == "superseded":
        decision = decision.but(status="superseded", cancellation=None)
    elif command.state == "current":
        if decision.lineage.superseded_by:
            newer = ledger.decision(decision.lineage.superseded_by)
            ledger.record(newer.but(lineage=newer.lineage.but(supersedes=None)), events.Unlinked())
        decision = decision.but(
            status="resolved", cancellation=None, lineage=decision.lineage.but(superseded_by=None)
        )
    else:
        decision = _cancel_and_unlink(ledger, decision, "Not a decision.")
    reworded = (content, rationale) != (before.question, before.answer.rationale)
    return ledger.record(decision, events.Marked(state=command.state, reworded=reworded))


def _cancel_and_unlink(ledger: Ledger, decision: Decision, reason: str) -> Decision:
    """Cancels a decision, and joins up its neighbours in the chain of supersessions.

    If it was the newest, the one that it replaced is current again, unless a person marked that.
    """
    if decision.lineage.superseded_by:
        newer = ledger.decision(decision.lineage.superseded_by)
        ledger.record(
            newer.but(lineage=newer.lineage.but(supersedes=decision.lineage.supersedes)),
            events.Unlinked(),
        )
    if decision.lineage.supersedes:
        older = ledger.decision(decision.lineage.supersedes)
        status = older.status if decision.lineage.superseded_by or older.marked_by else "resolved"
        ledger.record(
            older.but(
                status=status,
                lineage=older.lineage.but(superseded_by=decision.lineage.superseded_by),
            ),
            events.Unlinked(),
        )
    ending = Cancellation(by=ledger.actor.name, at=ledger.now, reason=reason)
    return decision.but(
        status="cancelled",
        cancellation=ending,
        lineage=decision.lineage.but(supersedes=None, superseded_by=None),
    )
